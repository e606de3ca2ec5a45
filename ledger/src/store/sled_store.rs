use std::path::Path;
use std::sync::OnceLock;

use parking_lot::Mutex;

use super::shelf::Shelf;
use super::{Batch, Bytes, FIRST_LIVE_TABLE, Range, Store, StoreError, Writes, is_live};

const ARCHIVE_CACHE_BYTES: u64 = 128 << 20;
const LIVE_CACHE_BYTES: u64 = 32 << 20;

/// Two sled databases: one for what lasts, and one for live tables, whose churn would bloat it.
pub struct SledStore {
    archive: Shelf,
    live: Shelf,
    writing: Mutex<()>,
    /// After a failed write or sync nobody knows what the disk holds, so the first one is final.
    stopped: OnceLock<StoreError>,
}

impl SledStore {
    pub fn open(dir: &Path) -> Result<SledStore, StoreError> {
        Ok(SledStore {
            archive: Shelf::open(&dir.join("archive"), ARCHIVE_CACHE_BYTES)?,
            live: Shelf::open(&dir.join("live"), LIVE_CACHE_BYTES)?,
            writing: Mutex::new(()),
            stopped: OnceLock::new(),
        })
    }

    fn shelf(&self, key: &[u8]) -> &Shelf {
        if is_live(key) { &self.live } else { &self.archive }
    }
}

impl Store for SledStore {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>, StoreError> {
        self.shelf(key).get(key)
    }

    fn scan(&self, range: &Range, limit: usize) -> Result<Vec<(Bytes, Bytes)>, StoreError> {
        self.shelf(&range.start).scan(range, limit)
    }

    fn commit(&self, batches: Vec<Batch>) -> Vec<Result<(), StoreError>> {
        let _writing = self.writing.lock();
        if let Err(stopped) = self.health() {
            return vec![Err(stopped); batches.len()];
        }
        let mut writes = Writes::new();
        let mut results = Vec::with_capacity(batches.len());
        for batch in batches {
            let current =
                |key: &[u8]| writes.get(key).map_or_else(|| self.get(key), |new| Ok(new.clone()));
            let checked = batch.check(current);
            results.push(checked.map(|()| writes.extend(batch.writes)));
        }
        // The archive goes first: live clean-up must never outlast the seal that allowed it.
        let live = writes.split_off([FIRST_LIVE_TABLE].as_slice());
        if let Err(error) = self.archive.write(writes).and_then(|()| self.live.write(live)) {
            tracing::error!(%error, "a write failed, so the store takes no more until a restart");
            results.fill(Err(self.stopped.get_or_init(|| error).clone()));
        }
        results
    }

    fn health(&self) -> Result<(), StoreError> {
        self.stopped.get().cloned().map_or(Ok(()), Err)
    }
}
