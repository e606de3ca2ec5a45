//! One module for each command: its arguments, and a `run` that prints its answer.

mod audit;
mod demo;
mod engine;
mod import;
mod import_users;
mod leaderboard;
mod matches;
mod player;
mod replay;
mod serve;
mod simulate;
mod upkeep;

use anyhow::Result;

use crate::Verdict;
use crate::context::Context;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve a simulated season from a throwaway ledger
    Demo(serve::Listen),
    /// Serve the API
    Serve(serve::Listen),
    /// Import matches from Firestore exports
    Import(import::Import),
    /// Show a match's moves and its board
    Replay(replay::ShowReplay),
    /// Check a stored match, a replay file or the whole ledger
    Audit(audit::RunAudit),
    /// List matches, newest first
    Matches(matches::Matches),
    /// Show a leaderboard
    Leaderboard(leaderboard::ShowLeaderboard),
    /// Show a player's counter and the matches that add up to it
    Player(player::ShowPlayer),
    /// The ledger's signing key
    #[command(subcommand)]
    Key(upkeep::Key),
    /// End a live match as a no_contest
    Abort(upkeep::Abort),
    /// Refold the snapshots and the standings from the events
    Rebuild,
    /// Resolve {rules, position, action} lines, to test another engine
    Resolve(engine::Resolve),
    /// Count action sequences, to test another engine
    Perft(engine::Perft),
    /// Write a seeded season in the import format
    Simulate(simulate::Simulate),
    /// Run a benchmark
    #[command(subcommand)]
    Bench(crate::bench::Bench),
}

impl Command {
    pub fn run(self, context: &Context, out: &mut Output) -> Result<Verdict> {
        match self {
            Command::Demo(listen) => demo::run(listen, context, out),
            Command::Serve(listen) => serve::run(listen, context, out),
            Command::Import(command) => command.run(context, out),
            Command::Replay(command) => command.run(context, out),
            Command::Audit(command) => command.run(context, out),
            Command::Matches(command) => command.run(context, out),
            Command::Leaderboard(command) => command.run(context, out),
            Command::Player(command) => command.run(context, out),
            Command::Key(command) => command.run(context, out),
            Command::Abort(command) => command.run(context, out),
            Command::Bench(bench) => bench.run(out),
            Command::Rebuild => upkeep::rebuild(context, out),
            Command::Resolve(command) => command.run(),
            Command::Perft(command) => command.run(context, out),
            Command::Simulate(command) => command.run(),
        }
    }
}
