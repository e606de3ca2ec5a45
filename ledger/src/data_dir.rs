//! The directory that holds a ledger: its format marker, its lock, its key and its store.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::SecretKey;
use crate::journal::JOURNAL;
use crate::key_file::KeyFile;
use crate::ledger::LATER_KEYS;
use crate::store::{Db, GroupCommit, SledStore, StoreError, View};

const FORMAT: u32 = 1;
const FORMAT_FILE: &str = "format";
const FORMAT_PREFIX: &str = "sodtori data directory, format ";
const LOCK_FILE: &str = "lock";
const KEY_FILE: &str = "signing.key";
const TEMPORARY_PREFIX: &str = ".sodtori-";

#[derive(Debug, thiserror::Error)]
pub enum DataDirError {
    #[error("{0} is not a sodtori data directory, and it is not empty: choose another with --data")]
    NotOurs(PathBuf),
    #[error(
        "{0} has data format {1}, and this sodtori reads only format {FORMAT}: use a newer sodtori"
    )]
    Newer(PathBuf, u32),
    #[error("another sodtori is using {0}")]
    InUse(PathBuf),
    #[error("the signing key {0} is missing or unreadable: put it back, as no other will do")]
    NoKey(PathBuf),
    #[error("{0} is missing, though the ledger's key is there: put it back from a copy")]
    NoStore(PathBuf),
    #[error("cannot use {0}: {1}")]
    Io(PathBuf, io::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// A data directory, locked against other processes for as long as this lives.
pub struct DataDir {
    path: PathBuf,
    _lock: File,
}

impl DataDir {
    /// Whether `path` holds a ledger. If not, it is absent or empty. Nothing is written.
    pub fn exists(path: &Path) -> Result<bool, DataDirError> {
        let io = |error| DataDirError::Io(path.into(), error);
        let names: Vec<_> = match fs::read_dir(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
            entries => entries.and_then(Iterator::collect).map_err(io)?,
        };
        let names: Vec<_> = names.iter().map(fs::DirEntry::file_name).collect();
        if !names.iter().any(|name| name == FORMAT_FILE) {
            let harmless = |name: &str| {
                [LOCK_FILE, "lost+found", ".DS_Store"].contains(&name)
                    || name.starts_with(TEMPORARY_PREFIX)
            };
            let empty = names.iter().all(|name| harmless(&name.to_string_lossy()));
            return if empty { Ok(false) } else { Err(DataDirError::NotOurs(path.into())) };
        }
        let marker = fs::read(path.join(FORMAT_FILE)).map_err(io)?;
        let marker = String::from_utf8_lossy(&marker);
        match marker.trim().strip_prefix(FORMAT_PREFIX).and_then(|number| number.parse().ok()) {
            Some(FORMAT) => Ok(true),
            Some(newer) if newer > FORMAT => Err(DataDirError::Newer(path.into(), newer)),
            _ => Err(DataDirError::NotOurs(path.into())),
        }
    }

    /// Locks the directory, and makes it if need be.
    pub fn lock(path: &Path) -> Result<DataDir, DataDirError> {
        let io = |error| DataDirError::Io(path.into(), error);
        DataDir::exists(path)?;
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(path).map_err(io)?;
        let lock = File::create(path.join(LOCK_FILE)).map_err(io)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => DataDirError::InUse(path.into()),
            TryLockError::Error(error) => io(error),
        })?;
        if !DataDir::exists(path)? {
            write_private(&path.join(FORMAT_FILE), &format!("{FORMAT_PREFIX}{FORMAT}\n"))
                .map_err(io)?;
            File::open(path.join("..")).and_then(|parent| parent.sync_all()).map_err(io)?;
        }
        Ok(DataDir { path: path.into(), _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The store and the signing key. A key is made only for a store that is still empty.
    pub fn open(&self, write_queue: usize) -> Result<(Db, SecretKey), DataDirError> {
        let (key_path, store_path) = (self.path.join(KEY_FILE), self.path.join("archive/db"));
        // Starting again under the old key would sign a second history.
        if key_path.exists() && !store_path.exists() {
            return Err(DataDirError::NoStore(store_path));
        }
        let store = GroupCommit::new(Arc::new(SledStore::open(&self.path)?), write_queue)?;
        let db = Db::new(Arc::new(store));
        let (file, io) =
            (KeyFile(key_path.clone()), |error| DataDirError::Io(key_path.clone(), error));
        if !key_path.exists() && db.first(JOURNAL.all())?.is_none() {
            file.create().map_err(io)?;
        }
        let latest = db.first(LATER_KEYS.all().reversed())?.map(|(_, used)| used.key);
        let key = file.load(latest).map_err(io)?;
        Ok((db, key.ok_or(DataDirError::NoKey(key_path))?))
    }
}

/// Replaces a file atomically and durably, with mode 0600.
pub fn write_private(path: &Path, text: &str) -> io::Result<()> {
    let dir = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::NamedTempFile::with_prefix_in(TEMPORARY_PREFIX, dir)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(dir)?.sync_all()
}
