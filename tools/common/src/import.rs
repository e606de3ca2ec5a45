//! From export files to the import route.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use sodtori_exports::{Collection, ManagedExport, Slot, Spool};
use sodtori_protocol::document::ended_at_ms;
use sodtori_protocol::{ImportResults, Imported, MAX_MATCH_BYTES, Outcome};

use crate::output::{self, count};
use crate::{Client, input};

/// Small enough that live matches wait only a moment for their turn at the journal.
const BATCH_MATCHES: usize = 512;

pub const MATCHES: Collection = Collection {
    name: "matches",
    flag: "--matches-collection",
    marks: &["moves", "players"],
    time_ms: ended_at_ms,
    heading,
};

pub const USERS: Collection = Collection {
    name: "users",
    flag: "--users-collection",
    marks: &["uid", "displayName", "goop", "wins", "losses"],
    ..MATCHES
};

/// Most lines of an export are a match as the importer takes it. Spooling those as they are saves
/// building and printing each of their moves.
fn heading(line: &str) -> Option<Value> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Plain {
        id: String,
        ended_at: u64,
        #[serde(rename = "moves")]
        _moves: IgnoredAny,
    }
    let Plain { id, ended_at, .. } = serde_json::from_str(line).ok()?;
    (!id.is_empty()).then(|| json!({ "id": id, "endedAt": ended_at }))
}

/// Reads every file to its end before anything is imported, so that a broken one changes nothing.
pub fn read(paths: &[PathBuf], collection: Collection) -> Result<Spool> {
    let sizes = paths.iter().map(|path| {
        Some(
            path.metadata()
                .ok()
                .filter(|meta| meta.is_file() && ManagedExport::folder_of(path).is_none())?
                .len(),
        )
    });
    let progress = output::progress("reading", sizes.sum());
    let mut spool = Spool::new(collection).context("cannot make a temporary file")?;
    for path in paths {
        let name = input::name(path);
        spool.begin_file(name.clone());
        read_one(path, &mut spool, &progress)
            .with_context(|| format!("nothing was imported: cannot read {name}"))?;
    }
    spool.sort()?;
    Ok(spool)
}

fn read_one(path: &Path, spool: &mut Spool, progress: &ProgressBar) -> Result<()> {
    let Some(folder) = ManagedExport::folder_of(path) else {
        ensure!(
            !ManagedExport::is_output(path),
            "it is one file of a Firestore export: name the export's folder"
        );
        return sodtori_exports::read(input::open(path, progress)?, spool);
    };
    let export = ManagedExport::open(&folder)?;
    export.read(spool, |bytes| progress.inc(bytes))?;
    if !export.is_counted() {
        progress.suspend(|| output::note(format_args!(
            "warning: {} has no .overall_export_metadata, so a file that was cut between two documents would go unnoticed",
            folder.display()
        )));
    }
    Ok(())
}

/// Sends the spool in batches, and calls `each` with every document's result.
pub fn send(
    spool: &Spool,
    client: &Client,
    dry_run: Option<u32>,
    mut each: impl FnMut(&Slot, Imported) -> Result<()>,
) -> Result<()> {
    let progress = output::progress("importing", Some(spool.slots().len() as u64));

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
        let (more, resumes) = (slots.peek().is_some(), progress.position() > 0);
        write!(batch, r#"],"dryRun":{},"more":{more},"resumes":{resumes}}}"#, json!(dry_run))?;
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
