//! The `sodtori` binary. A command that touches a ledger is a client of the HTTP API.

mod args;
mod bench;
mod client;
mod commands;
mod connect;
mod context;
mod exports;
mod input;
mod output;
mod simulate;
mod whole_file;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;

use crate::args::Args;
use crate::context::Context;
use crate::output::Output;

/// The system's allocator takes a third of an import's time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How a command that ran to its end went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verdict {
    Fine,
    /// Something was unsound or refused, and the output says what.
    Faulty,
}

impl Verdict {
    fn fine_if(fine: bool) -> Verdict {
        if fine { Verdict::Fine } else { Verdict::Faulty }
    }
}

/// An error in the call itself, and not in what it was called on.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct WrongCall(String);

fn main() -> ExitCode {
    let Args { global, command } = Args::parse();
    let mut output = Output::new(global.json);
    let result = Context::load(global).and_then(|context| command.run(&context, &mut output));
    let printed = output.print();
    let reader_left = |error: &anyhow::Error| {
        error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    };
    match result.and_then(|verdict| printed.map(|()| verdict).map_err(Into::into)) {
        Ok(Verdict::Fine) => ExitCode::SUCCESS,
        Ok(Verdict::Faulty) => ExitCode::from(1),
        Err(error) if reader_left(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {}", output::plain(&format!("{error:#}")));
            ExitCode::from(if error.is::<WrongCall>() { 2 } else { 1 })
        }
    }
}
