//! Three questions about the ledger. Is a log sound ([`integrity`])? Was it real play
//! ([`honesty`])? Who has the goop ([`standings`])?
//!
//! This crate is internal to `sodtori`, and its interface may change in any release.

pub mod honesty;
pub mod integrity;
mod season;
pub mod standings;

pub use season::{Scope, Season};
