//! The sled database. It is written by one thread, and only with keys that no reader looks for here.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{MappedRwLockReadGuard, RwLock, RwLockReadGuard};
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use sled::IVec;

use super::sled_calls::{await_lock, call, damaged, hush_panics};
use super::sled_files::{self, Copy};
use super::sled_load::Load;
use super::sled_runs::{checksum, is_in_pieces, join, run_for};
use crate::{Bytes, Range, Result, RowKey, Rows, Writes, failed, runs};

/// For a small archive, and for a large one, whose keys need the memory. sled counts bytes as they
/// are on disk, and holds several times that.
const CACHE_BYTES: [u64; 2] = [48 << 20, 24 << 20];
/// Likewise. Single rows take less room than sled's nodes, and less time to find.
const ROW_CACHE_BYTES: [u64; 2] = [144 << 20, 24 << 20];
/// sled frees one segment each time it wakes. At its usual 500 ms, an import's file is twice the size.
const CLEAN_EVERY_MS: u64 = 15;
/// What was written over a longer time may have been damaged before its end, and is tried at the next start.
const TRUSTED_FOR: Duration = Duration::from_secs(1800);
const SNAPSHOT_AT_STOP_BYTES: usize = 256 << 10;

/// Holds the number of loads so far. Every piece's key is longer.
const COUNT_KEY: &[u8] = &[0xff];

/// Holds the sum of all other rows' checksums, except during a load.
const SUM_KEY: &[u8] = &[0xff, 0];

/// Fields drop in order, so that sled has let go before its files are looked at.
pub(super) struct SledTree {
    /// Locked to split a run, and to start sled again. `None` if that failed.
    tree: RwLock<Option<sled::Db>>,
    files: Files,
    /// Rows that were found, and keys that have none.
    rows: Cache<RowKey, Option<Bytes>, RowWeight>,
    /// As of the last load.
    is_small: AtomicBool,
}

struct Files {
    path: PathBuf,
    /// sled's own flush stops at `sync_file_range`, which a power cut defeats.
    db: File,
    copy: Option<Copy>,
    opened_at: Instant,
    /// Since the last snapshot.
    loaded_bytes: AtomicUsize,
}

impl Drop for Files {
    fn drop(&mut self) {
        if !await_lock(&self.db) || self.copy.is_some() {
            return;
        }
        let trusted = self.opened_at.elapsed() < TRUSTED_FOR;
        if trusted && self.loaded_bytes.load(Ordering::Relaxed) > SNAPSHOT_AT_STOP_BYTES {
            // Damage to what a snapshot covers costs only a page.
            let _ = call(&[], || sled::Config::new().path(&self.path).flush_every_ms(None).open());
        }
        if await_lock(&self.db) {
            let _ = self.db.sync_data().and_then(|()| sled_files::note_closed(&self.path, trusted));
        }
    }
}

fn number(bytes: Option<sled::IVec>) -> Option<u64> {
    (*bytes?).try_into().ok().map(u64::from_be_bytes)
}

#[derive(Clone)]
struct RowWeight;

impl Weighter<RowKey, Option<Bytes>> for RowWeight {
    fn weight(&self, key: &RowKey, value: &Option<Bytes>) -> u64 {
        weight(key, value.as_ref()) as u64
    }
}

fn unusable(path: &Path, error: std::io::Error) -> crate::StoreError {
    failed(format!("cannot use {}: {error}", path.display()))
}

fn by_size([small, large]: [u64; 2], path: &Path) -> u64 {
    if path.join("db").exists() && !sled_files::is_small(path) { large } else { small }
}

fn start(path: &Path, is_copy: bool) -> Result<sled::Db> {
    if File::open(path.join("db")).is_ok_and(|db| !await_lock(&db)) {
        return Err(unusable(path, std::io::ErrorKind::ResourceBusy.into()));
    }
    sled_files::note_open(path);
    // Cleaning moves pages, which is no work for a copy.
    let cleaning = (!is_copy).then_some(CLEAN_EVERY_MS);
    let config = sled::Config::new()
        .path(path)
        .cache_capacity(by_size(CACHE_BYTES, path))
        .flush_every_ms(cleaning);
    let tree = call(&[], || config.open().and_then(|tree| tree.flush().map(|_| tree)))?;
    // What a killed process wrote but never synced is readable now, so it must become durable.
    for name in ["db", "conf", ".", ".."].into_iter().filter(|_| !is_copy) {
        File::open(path.join(name))
            .and_then(|file| file.sync_all())
            .map_err(|error| unusable(path, error))?;
    }
    Ok(tree)
}

fn count_in(tree: &sled::Db) -> Result<u64> {
    Ok(number(call(COUNT_KEY, || tree.get(COUNT_KEY))?).unwrap_or(0))
}

impl SledTree {
    /// `copy` is kept for as long as the tree is open.
    pub(super) fn open(path: &Path, copy: Option<Copy>) -> Result<SledTree> {
        hush_panics();
        let tree = RwLock::new(Some(start(path, copy.is_some())?));
        let bytes = by_size(ROW_CACHE_BYTES, path);
        let rows = Cache::with_weighter(bytes as usize / 256, bytes, RowWeight);
        let files = Files {
            path: path.into(),
            db: File::open(path.join("db")).map_err(|error| unusable(path, error))?,
            copy,
            opened_at: Instant::now(),
            loaded_bytes: 0.into(),
        };
        Ok(SledTree { tree, files, rows, is_small: sled_files::is_small(path).into() })
    }

    /// Whether its keys leave memory to spare.
    pub(super) fn is_small(&self) -> bool {
        self.is_small.load(Ordering::Relaxed)
    }

    fn tree(&self) -> Result<MappedRwLockReadGuard<'_, sled::Db>> {
        RwLockReadGuard::try_map(self.tree.read(), Option::as_ref)
            .map_err(|_| failed("the archive could not be opened again: restart the server"))
    }

    /// How many loads it holds.
    pub(super) fn count(&self) -> Result<u64> {
        count_in(&*self.tree()?)
    }

    /// Whether every row can be read, and none is lost or stale as far as the sum can tell.
    pub(super) fn is_whole(&self, progress: &AtomicU64) -> bool {
        let stored = self.tree().and_then(|tree| call(SUM_KEY, || tree.get(SUM_KEY))).map(number);
        stored.is_ok_and(|stored| {
            self.sum(progress).is_ok_and(|sum| stored.is_none_or(|stored| stored == sum))
        })
    }

    fn sum(&self, progress: &AtomicU64) -> Result<u64> {
        let add = |sum: u64, row: sled::Result<(IVec, IVec)>| {
            progress.fetch_add(1, Ordering::Relaxed);
            row.map(|(key, value)| {
                if [COUNT_KEY, SUM_KEY].contains(&&*key) {
                    sum
                } else {
                    sum.wrapping_add(checksum(&key, &value))
                }
            })
        };
        let tree = self.tree()?;
        call(&[], || tree.iter().try_fold(0, add))
    }

    pub(super) fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        if let Some(value) = self.rows.get(key) {
            return Ok(value);
        }
        let tree = self.tree()?;
        let value = match run_for(&tree, key)? {
            Some((last, first)) if last == key => runs::find(key, key, &join(&tree, key, first)?),
            found => found.and_then(|(last, run)| runs::find(key, &last, &run)),
        };
        self.rows.insert(key.into(), value.clone());
        Ok(value)
    }

    /// Leaves out the keys of `loading`, whose values may be half written.
    pub(super) fn scan(&self, range: &Range, limit: usize, loading: &Writes) -> Result<Rows> {
        let tree = self.tree()?;
        let wanted = |key: &[u8]| !loading.contains_key(key);
        let between =
            |start: &[u8], end: &[u8]| tree.range(start..end).map(|run| call(&range.start, || run));
        let whole = |last: &[u8], first: IVec| {
            let is_needed = !is_in_pieces(&first) || (wanted(last) && *last < *range.end);
            is_needed.then(|| join(&tree, last, first)).transpose()
        };
        call(&range.start, || Ok(runs::scan(range, limit, between, whole, wanted)))?
    }

    /// Durable, but not atomic: sled's batches stop every reader, and a load can be done again.
    pub(super) fn load(&self, writes: &Writes) -> Result<u64> {
        let tree = self.tree()?.clone();
        let sum = number(call(SUM_KEY, || tree.remove(SUM_KEY))?);
        // Readers find these keys in the load until it ends, so none sees the cache change.
        for (key, value) in writes.iter().filter(|(key, _)| self.rows.contains_key(*key)) {
            self.rows.insert(key.clone(), value.clone());
        }
        let Load { bytes, added, .. } = Load::of(writes, &tree, &self.tree)?;
        self.files.loaded_bytes.fetch_add(bytes, Ordering::Relaxed);
        let sum = sum.map(|sum| sum.wrapping_add(added));
        let is_small = sled_files::is_small(&self.files.path);
        self.is_small.store(is_small, Ordering::Relaxed);
        self.rows.set_capacity(by_size(ROW_CACHE_BYTES, &self.files.path));
        // A crash in a load leaves no sum, and the first release kept none.
        let sum = sum.or_else(|| is_small.then(|| self.sum(&0.into()).ok())?);
        let count = count_in(&tree)? + 1;
        call(COUNT_KEY, move || {
            sum.map(|sum| tree.insert(SUM_KEY, &sum.to_be_bytes())).transpose()?;
            tree.insert(COUNT_KEY, &count.to_be_bytes()).and_then(|_| tree.flush())
        })?;
        self.files.db.sync_data().map_err(failed).map(|()| count)
    }

    /// sled takes a snapshot only as it starts, and first reads all that was written since the last. So
    /// this starts it again, if it has taken `bytes` since. Readers that miss the cache of rows wait.
    pub(super) fn snapshot_after(&self, bytes: usize) -> Result<()> {
        if self.files.loaded_bytes.load(Ordering::Relaxed) < bytes {
            return Ok(());
        }
        let count = self.count()?;
        let (mut tree, began) = (self.tree.write(), Instant::now());
        *tree = None;
        let started = start(&self.files.path, false)?;
        if count_in(&started)? != count {
            return Err(damaged(COUNT_KEY));
        }
        *tree = Some(started);
        self.files.loaded_bytes.store(0, Ordering::Relaxed);
        tracing::info!(took = ?began.elapsed(), "sled has taken a snapshot");
        Ok(())
    }
}

/// Roughly the memory that a row takes.
pub(super) fn weight(key: &[u8], value: Option<&Bytes>) -> usize {
    100 + key.len() + value.map_or(0, Vec::len)
}
