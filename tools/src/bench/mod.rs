//! Benchmarks: seeded, bounded, and on loopback only.

mod streams;

use anyhow::Result;

use crate::Verdict;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Bench {
    /// Memory and latency with many spectators, against a server that it starts (Linux)
    Streams(streams::Streams),
}

impl Bench {
    pub fn run(self, out: &mut Output) -> Result<Verdict> {
        match self {
            Bench::Streams(bench) => bench.run(out),
        }
    }
}
