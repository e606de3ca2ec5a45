//! End-to-end tests, which drive the real binary.

mod access;
mod accounts;
mod acting;
mod audits;
mod bad_imports;
mod commands;
mod crashes;
mod data_dirs;
mod doors;
mod firebase;
mod harness;
mod imports;
mod moderation;
mod pages;
mod players;
mod proofs;
mod read_api;
mod schemathesis;
mod streams;
