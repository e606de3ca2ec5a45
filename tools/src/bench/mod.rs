//! Benchmarks: seeded, bounded, and on loopback only.

mod farming;
mod honesty;
mod judged;
mod process;
mod race;
mod streams;
mod think_times;
mod verify;

use anyhow::Result;

use crate::Verdict;
use crate::context::Context;
use crate::output::Output;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Bench {
    #[command(subcommand)]
    other: Option<Other>,
    #[command(flatten)]
    race: race::Race,
}

#[derive(clap::Subcommand)]
enum Other {
    /// Score the gate on a labelled season, and on files of think times
    Honesty(honesty::Honesty),
    /// What farms built to slip past the gate still earn
    Farming(farming::Farming),
    /// Time and memory of `verify` on a simulated season
    Verify(verify::VerifyBench),
    /// Memory and latency with many spectators
    Streams(streams::Streams),
}

impl Bench {
    pub fn run(self, context: &Context, out: &mut Output) -> Result<Verdict> {
        match self.other {
            None => self.race.run(out),
            Some(Other::Honesty(bench)) => bench.run(context, out),
            Some(Other::Farming(bench)) => bench.run(context, out),
            Some(Other::Verify(bench)) => bench.run(context, out),
            Some(Other::Streams(bench)) => bench.run(out),
        }
    }
}
