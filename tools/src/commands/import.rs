use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use serde_json::json;
use sodtori_api::wire::{ImportResults, Imported, MAX_MATCH_BYTES, Outcome};

use super::import_users;
use crate::Verdict;
use crate::client::Client;
use crate::connect::{Connection, IfAbsent};
use crate::context::Context;
use crate::exports::{self, MATCHES, Slot, Spool, USERS};
use crate::output::{self, Output, cells, count};

/// Small enough that live matches wait only a moment for their turn at the journal.
const BATCH_MATCHES: usize = 256;
/// Past this many, codes and warnings are counted and not listed.
const LISTED: usize = 20;

#[derive(clap::Args)]
pub struct Import {
    /// Exports of the matches collection, gzipped or not; - is standard input
    #[arg(required_unless_present = "users", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// An export of the users collection. Give it with the last of the matches, or after them
    #[arg(long, value_name = "FILE")]
    users: Option<PathBuf>,
    /// Check everything and write nothing
    #[arg(long)]
    dry_run: bool,
}

impl Import {
    pub fn run(self, context: &Context, out: &mut Output) -> Result<Verdict> {
        let spool = exports::read(&self.files, MATCHES)?;
        let users = self.users.clone().map(|path| exports::read(&[path], USERS)).transpose()?;
        let client = Connection::open(
            context,
            if self.dry_run { IfAbsent::Empty } else { IfAbsent::Create },
        )?;
        let matches =
            if self.files.is_empty() { Verdict::Fine } else { self.matches(&spool, &client, out)? };
        let Some(users) = users else { return Ok(matches) };
        if self.dry_run && !self.files.is_empty() {
            output::note(
                "note: a dry run writes no match, so users are held against only those imported before",
            );
        }
        let users = import_users::run(&users, &client, self.dry_run, out)?;
        Ok(Verdict::fine_if([matches, users] == [Verdict::Fine; 2]))
    }

    fn matches(&self, spool: &Spool, client: &Client, out: &mut Output) -> Result<Verdict> {
        let (mut outcomes, mut warnings, mut codes) =
            (BTreeMap::<Outcome, u64>::new(), 0, Vec::new());
        send(spool, client, self.dry_run, |slot, mut result| {
            *outcomes.entry(result.outcome).or_default() += 1;
            let id = result
                .id
                .as_deref()
                .map_or("a match with no id".into(), |id| format!("match {id}"));
            let place = format!("{}, {id}", spool.source_of(slot));
            result.reason = result.reason.map(|why| format!("{place}: {why}"));
            for warning in &result.warnings {
                warnings += 1;
                if warnings <= LISTED {
                    output::note(format_args!("warning: {place}: {warning}"));
                }
            }
            match (&result.reason, result.code) {
                _ if out.json => out.object(&result)?,
                (_, Some(code)) if spool.slots().len() <= LISTED => {
                    codes.push(cells![result.id.unwrap_or_default(), code, result.outcome]);
                }
                (Some(why), _) if result.outcome != Outcome::Duplicate => {
                    out.line(format_args!("{}: {why}", result.outcome))?;
                }
                _ => {}
            }
            Ok(())
        })?;
        if warnings > LISTED {
            output::note(format_args!(
                "and {} more, which --json lists",
                count(warnings - LISTED, "warning")
            ));
        }
        if !out.json {
            if !codes.is_empty() {
                out.table(&["Id", "Code", "Outcome"], codes)?;
            }
            let tally: Vec<_> =
                outcomes.iter().map(|(outcome, number)| format!("{number} {outcome}")).collect();
            let tally =
                if tally.is_empty() { "nothing to import".into() } else { tally.join(", ") };
            let dry = if self.dry_run { " This was a dry run: nothing was written." } else { "" };
            out.line(format_args!("{}: {tally}.{dry}", count(spool.slots().len(), "match")))?;
        }
        Ok(Verdict::fine_if(!outcomes.contains_key(&Outcome::Refused)))
    }
}

/// Sends the spool in batches, and calls `each` with every document's result.
pub fn send(
    spool: &Spool,
    client: &Client,
    dry_run: bool,
    mut each: impl FnMut(&Slot, Imported) -> Result<()>,
) -> Result<()> {
    let progress = output::progress("importing", Some(spool.slots().len() as u64));
    let dry_run: Option<u32> = dry_run.then(rand::random);
    let mut slots = spool.slots().iter().peekable();
    while slots.peek().is_some() {
        // An ImportBatch, put together by hand so that no document is parsed on the way.
        let (mut batch, mut sent) = (Vec::from(r#"{"matches":["#), Vec::new());
        while let Some(slot) =
            slots.next_if(|_| sent.len() < BATCH_MATCHES && batch.len() < MAX_MATCH_BYTES)
        {
            match spool.fetch(slot)? {
                Ok(document) => {
                    let comma = if sent.is_empty() { "" } else { "," };
                    write!(
                        batch,
                        r#"{comma}{{"exportedAt":{},"document":"#,
                        json!(slot.exported_at_ms)
                    )?;
                    batch.extend(document);
                    batch.push(b'}');
                    sent.push(slot);
                }
                Err(why) => each(slot, Imported::left_out(slot.id.clone(), Outcome::Refused, why))?,
            }
        }
        write!(batch, r#"],"dryRun":{},"more":{}}}"#, json!(dry_run), slots.peek().is_some())?;
        let ImportResults { results } =
            client.post_json("/v1/admin/imports", batch).with_context(|| {
                format!(
                    "the import stopped after {}, and is safe to run again",
                    count(progress.position(), "match")
                )
            })?;
        ensure!(results.len() == sent.len(), "the server answered for only part of a batch");
        progress.inc(sent.len() as u64);
        progress.suspend(|| {
            sent.into_iter().zip(results).try_for_each(|(slot, result)| each(slot, result))
        })?;
    }
    Ok(())
}
