//! Reading Firestore exports, in any of their shapes, without holding a file in memory.

mod bounded;
mod firestore;
mod lines;
mod plain;
mod spool;
mod walk;

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;
pub use spool::{Slot, Spool};

use crate::{input, output};

/// A Firestore collection, and the fields by which its documents are known.
#[derive(Clone, Copy)]
pub struct Collection {
    name: &'static str,
    marks: &'static [&'static str],
}

pub const MATCHES: Collection = Collection { name: "matches", marks: &["moves", "players"] };

pub const USERS: Collection =
    Collection { name: "users", marks: &["uid", "displayName", "goop", "wins", "losses"] };

impl Collection {
    fn marks(self, key: &str) -> bool {
        self.marks.contains(&key) || firestore::ENVELOPE_MARKS.contains(&key)
    }

    fn holds(self, value: &Value) -> bool {
        value.as_object().is_some_and(|object| object.keys().any(|key| self.marks(key)))
    }
}

/// Reads every file to its end before anything is imported, so that a broken one changes nothing.
pub fn read(paths: &[PathBuf], collection: Collection) -> Result<Spool> {
    let sizes =
        paths.iter().map(|path| Some(path.metadata().ok().filter(|meta| meta.is_file())?.len()));
    let progress = output::progress("reading", sizes.sum());
    let mut spool = Spool::new(collection).context("cannot make a temporary file")?;
    for path in paths {
        let name = input::name(path);
        spool.begin_file(name.clone());
        let read = input::open(path, &progress)
            .map_err(Into::into)
            .and_then(|file| lines::read(file, &mut spool));
        read.with_context(|| format!("nothing was imported: cannot read {name}"))?;
    }
    spool.sort()?;
    Ok(spool)
}
