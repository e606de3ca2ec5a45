//! The ledger as a service: [`service`] holds the synchronous operations, [`http`] the routes over
//! them, and [`wire`] the JSON that the routes and the command line share. `pages` is the web site.
//!
//! This crate is internal to `sodtori`, and its interface may change in any release.

pub mod http;
mod pages;
mod problem;
pub mod service;
mod settings;
pub mod wire;

pub use problem::{Problem, ProblemCode};
pub use settings::Settings;
