//! The lasting tables: one sled database, made durable.

use std::fs::File;
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::{Mutex, RwLock};

use super::{Bytes, Range, Rows, StoreError, Writes, failed};

/// sled moves a tree node of over 128 KiB into a file that it never syncs. A node holds some 16
/// values, so longer values are cut into pieces of this size.
const PIECE_BYTES: usize = 4000;
/// Holds the number of writes so far. Every piece's key is longer.
const COUNT_KEY: &[u8] = &[0xff];

pub(super) struct Shelf {
    tree: sled::Db,
    /// sled's own flush stops at `sync_file_range`, which a power cut defeats.
    file: File,
    /// What the keys being written held before. Readers see this until the sync is done.
    before: RwLock<Writes>,
    /// For each open snapshot, what the keys written since then held at the time.
    snapshots: Mutex<Vec<Weak<RwLock<Writes>>>>,
}

impl Shelf {
    pub(super) fn open(path: &Path, cache_bytes: u64) -> Result<Shelf, StoreError> {
        let config = sled::Config::new().path(path).cache_capacity(cache_bytes);
        let mut opened = config.open();
        // sled's threads can hold its lock for a moment after the last handle is dropped.
        for _ in 0..100 {
            if !opened.as_ref().is_err_and(|error| error.to_string().contains("acquire lock")) {
                break;
            }
            std::thread::sleep(Duration::from_millis(20));
            opened = config.open();
        }
        let tree = opened.map_err(failed)?;
        tree.flush().map_err(failed)?;
        // What a killed process wrote but never synced is readable now, so it must become durable.
        for name in ["db", "conf", ".", ".."] {
            File::open(path.join(name)).and_then(|file| file.sync_all()).map_err(failed)?;
        }
        Ok(Shelf {
            tree,
            file: File::open(path.join("db")).map_err(failed)?,
            before: <_>::default(),
            snapshots: <_>::default(),
        })
    }

    /// How many writes the database holds.
    pub(super) fn count(&self) -> Result<u64, StoreError> {
        let bytes = self.tree.get(COUNT_KEY).map_err(failed)?;
        Ok(bytes.and_then(|bytes| (*bytes).try_into().ok()).map_or(0, u64::from_be_bytes))
    }

    /// From now on, the answer collects the old value of each key that is written.
    pub(super) fn remember(&self) -> Arc<RwLock<Writes>> {
        let old = Arc::default();
        self.snapshots.lock().push(Arc::downgrade(&old));
        old
    }

    pub(super) fn get(&self, key: &[u8]) -> Result<Option<Bytes>, StoreError> {
        let before = self.before.read();
        before.get(key).map_or_else(|| self.read(key), |value| Ok(value.clone()))
    }

    pub(super) fn scan(&self, range: &Range, limit: usize) -> Result<Rows, StoreError> {
        if range.start >= range.end {
            return Ok(Vec::new());
        }
        let before = self.before.read();
        range.scan_with(&before, limit, |limit| {
            let mut rows = self.tree.range(range.start.as_slice()..range.end.as_slice());
            let mut found = Vec::new();
            while found.len() < limit {
                let Some(row) = (if range.reversed { rows.next_back() } else { rows.next() })
                else {
                    break;
                };
                let (key, first) = row.map_err(failed)?;
                if !before.contains_key(&*key) {
                    found.push((key.to_vec(), self.join(&key, &first)?));
                }
            }
            Ok(found)
        })
    }

    /// Writes atomically and durably. After an error, readers go on seeing the old values.
    pub(super) fn write(&self, writes: Writes, count: u64) -> Result<(), StoreError> {
        let (mut batch, mut before) = (sled::Batch::default(), Writes::new());
        batch.insert(COUNT_KEY, &count.to_be_bytes());
        for (key, value) in writes {
            let old = self.read(&key)?;
            for piece in 1..old.as_ref().map_or(0, |old| old.len().div_ceil(PIECE_BYTES)) {
                batch.remove(piece_key(&key, piece));
            }
            match value {
                Some(value) => cut(&mut batch, &key, &value),
                None => batch.remove(key.as_slice()),
            }
            before.insert(key, old);
        }
        self.snapshots.lock().retain(|snapshot| {
            let Some(snapshot) = snapshot.upgrade() else { return false };
            let mut kept = snapshot.write();
            for (key, old) in &before {
                kept.entry(key.clone()).or_insert_with(|| old.clone());
            }
            true
        });
        *self.before.write() = before;
        self.tree.apply_batch(batch).map_err(failed)?;
        self.tree.flush().map_err(failed)?;
        self.file.sync_data().map_err(failed)?;
        self.before.write().clear();
        Ok(())
    }

    fn read(&self, key: &[u8]) -> Result<Option<Bytes>, StoreError> {
        self.tree.get(key).map_err(failed)?.map(|first| self.join(key, &first)).transpose()
    }

    /// Each piece ends with a byte that says whether another follows.
    fn join(&self, key: &[u8], first: &[u8]) -> Result<Bytes, StoreError> {
        let mut value = first.to_vec();
        let mut piece = 0;
        while value.pop() == Some(1) {
            piece += 1;
            let next = self.tree.get(piece_key(key, piece)).map_err(failed)?;
            value.extend(&*next.ok_or_else(|| failed("a piece of a long value is missing"))?);
        }
        Ok(value)
    }
}

fn cut(batch: &mut sled::Batch, key: &[u8], value: &[u8]) {
    let pieces = value.len().div_ceil(PIECE_BYTES).max(1);
    for piece in 0..pieces {
        let bytes = &value[piece * PIECE_BYTES..value.len().min((piece + 1) * PIECE_BYTES)];
        let bytes = [bytes, &[u8::from(piece + 1 < pieces)]].concat();
        batch.insert(if piece == 0 { key.to_vec() } else { piece_key(key, piece) }, bytes);
    }
}

fn piece_key(key: &[u8], piece: usize) -> Bytes {
    [&[0xff], key, &(piece as u32).to_be_bytes()].concat()
}
