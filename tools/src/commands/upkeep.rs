//! `key`, `checkpoint`, `abort`, `rebuild` and `completions`.

use anyhow::Result;
use clap::CommandFactory;
use sodtori_api::wire::{Keys, MatchState, Rebuilt};
use sodtori_ledger::Code;

use crate::Verdict;
use crate::connect::{Connection, IfAbsent};
use crate::context::Context;
use crate::output::{self, Output, count};

#[derive(clap::Subcommand)]
pub enum Key {
    /// Print the public key
    Show,
    /// Retire the key for a new one, and print the new public key
    Rotate,
}

impl Key {
    pub fn run(self, context: &Context, out: &mut Output) -> Result<Verdict> {
        let keys: Keys = match self {
            Key::Show => Connection::open(context, IfAbsent::Create)?.get("/v1/keys", &[])?,
            Key::Rotate => {
                let keys =
                    Connection::open(context, IfAbsent::Fail)?.post("/v1/admin/keys", &[], &())?;
                output::note("The old key is retired. Make a new copy of signing.key.");
                keys
            }
        };
        if out.json {
            out.object(&keys)?
        } else {
            out.line(keys.current)?
        }
        Ok(Verdict::Fine)
    }
}

#[derive(clap::Args)]
pub struct Abort {
    /// A share code, or a link with one
    code: String,
}

impl Abort {
    pub fn run(self, context: &Context, out: &mut Output) -> Result<Verdict> {
        let path = format!("/v1/admin/matches/{}/abort", self.code.parse::<Code>()?);
        let state: MatchState = Connection::open(context, IfAbsent::Fail)?.post(&path, &[], &())?;
        if out.json {
            out.object(&state)?
        } else {
            out.line(format_args!("Match {} is aborted. Its summons are kept.", state.code))?
        }
        Ok(Verdict::Fine)
    }
}

pub fn checkpoint(context: &Context, out: &mut Output) -> Result<Verdict> {
    let client = Connection::open(context, IfAbsent::Fail)?;
    let note = std::io::read_to_string(client.download("/log/checkpoint")?)?;
    if out.json {
        out.object(&serde_json::json!({ "checkpoint": note }))?
    } else {
        note.lines().try_for_each(|line| out.line(line))?
    }
    Ok(Verdict::Fine)
}

pub fn rebuild(context: &Context, out: &mut Output) -> Result<Verdict> {
    let client = Connection::open(context, IfAbsent::Fail)?;
    let _progress = output::progress("rebuilding", None);
    let rebuilt: Rebuilt = client.post("/v1/admin/rebuild", &[], &())?;
    if out.json {
        out.object(&rebuilt)?;
    } else {
        out.line(format_args!(
            "Refolded {}. Mended {} of the standings, and the snapshots of {}.",
            count(rebuilt.entries, "journal entry"),
            count(rebuilt.rows_mended, "row"),
            count(rebuilt.snapshots_mended, "match"),
        ))?;
        for code in &rebuilt.damaged {
            out.line(format_args!("Match {code} is damaged, and only a backup can mend it."))?;
        }
    }
    Ok(Verdict::fine_if(rebuilt.damaged.is_empty()))
}

pub fn completions(shell: clap_complete::Shell, out: &mut Output) -> Result<Verdict> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut crate::args::Args::command(), "sodtori", &mut script);
    out.verbatim(&script)?;
    Ok(Verdict::Fine)
}
