//! End-to-end tests, which drive the real binary.

mod audits;
mod bad_imports;
mod commands;
mod data_dirs;
mod harness;
mod imports;
mod read_api;
