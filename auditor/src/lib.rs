//! Three questions about the ledger. Is a log sound ([`integrity`])? Was it real play
//! ([`honesty`])? Who has the goop ([`standings`])? And [`proof`] lets an outsider ask the first and last.
//!
//! This crate is internal to `sodtori`, and its interface may change in any release.

mod calendar;
pub mod honesty;
pub mod integrity;
pub mod proof;
mod season;
pub mod standings;

pub use calendar::Calendar;
pub use season::{Scope, Season};
