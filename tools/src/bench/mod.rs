//! Benchmarks: seeded, bounded, and on loopback only.

mod farming;
mod honesty;
mod judged;
mod process;
mod streams;
mod think_times;
mod verify;

use anyhow::Result;

use crate::Verdict;
use crate::context::Context;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Bench {
    /// Score the gate on a labelled season, and on files of think times
    Honesty(honesty::Honesty),
    /// What farms built to slip past the gate still earn
    Farming(farming::Farming),
    /// Time and memory of `verify` on a simulated season (Linux)
    Verify(verify::VerifyBench),
    /// Memory and latency with many spectators, against a server that it starts (Linux)
    Streams(streams::Streams),
}

impl Bench {
    pub fn run(self, context: &Context, out: &mut Output) -> Result<Verdict> {
        match self {
            Bench::Honesty(bench) => bench.run(context, out),
            Bench::Farming(bench) => bench.run(context, out),
            Bench::Verify(bench) => bench.run(context, out),
            Bench::Streams(bench) => bench.run(out),
        }
    }
}
