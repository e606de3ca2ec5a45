use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};

use super::live_shelf::{LiveFile, LiveRows};
use super::shelf::Shelf;
use super::snapshot::{self, Moment};
use super::{
    Batch, Bytes, FIRST_LIVE_TABLE, Load, Range, Rows, Store, StoreError, Writes, admit, failed,
    is_live,
};

const ARCHIVE_CACHE_BYTES: u64 = 128 << 20;

/// The store in a data directory: sled for what lasts, and a file of their own for live tables.
pub struct SledStore {
    dir: PathBuf,
    archive: Arc<Shelf>,
    live: RwLock<LiveRows>,
    /// Whoever holds this is the one writer.
    live_file: Mutex<LiveFile>,
    /// After a failed write or sync nobody knows what the disk holds, so the first one is final.
    stopped: OnceLock<StoreError>,
}

impl SledStore {
    pub fn open(dir: &Path) -> Result<SledStore, StoreError> {
        let archive = Arc::new(Shelf::open(&dir.join("archive"), ARCHIVE_CACHE_BYTES)?);
        let count = archive.count()?;
        let (mut live_file, live) = LiveFile::open(&dir.join("live"), count == 0)?;
        // sled takes damage for a torn write, and drops all that follows without a word.
        if count < live_file.archive_count {
            return Err(failed(format!(
                "{} is damaged, and has lost the last {} of its {} commits: restore a backup",
                dir.join("archive").display(),
                live_file.archive_count - count,
                live_file.archive_count
            )));
        }
        live_file.archive_count = count;
        let (live, live_file) = (RwLock::new(live), Mutex::new(live_file));
        Ok(SledStore { dir: dir.into(), archive, live, live_file, stopped: OnceLock::new() })
    }

    /// The archive goes first: live clean-up must never outlast the seal that allowed it.
    fn write(&self, file: &mut LiveFile, mut lasting: Writes) -> Result<(), StoreError> {
        let live = lasting.split_off([FIRST_LIVE_TABLE].as_slice());
        if !lasting.is_empty() {
            self.archive.write(lasting, file.archive_count + 1)?;
            file.archive_count += 1;
            file.vouch().map_err(failed)?;
        }
        if live.is_empty() { Ok(()) } else { file.write(&self.live, live).map_err(failed) }
    }
}

impl Store for SledStore {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>, StoreError> {
        if is_live(key) { Ok(self.live.read().get(key).cloned()) } else { self.archive.get(key) }
    }

    fn scan(&self, range: &Range, limit: usize) -> Result<Rows, StoreError> {
        match is_live(&range.start) {
            true => Ok(range.page_of(&self.live.read(), limit)),
            false => self.archive.scan(range, limit),
        }
    }

    fn commit(&self, batches: Vec<Batch>) -> Vec<Result<(), StoreError>> {
        let mut file = self.live_file.lock();
        if let Err(stopped) = self.health() {
            return vec![Err(stopped); batches.len()];
        }
        let (writes, mut results) = admit(batches, |key| self.get(key));
        if let Err(error) = self.write(&mut file, writes) {
            tracing::error!(%error, "a write failed, so the store takes no more until a restart");
            results.fill(Err(self.stopped.get_or_init(|| error).clone()));
        }
        results
    }

    fn health(&self) -> Result<(), StoreError> {
        self.stopped.get().cloned().map_or(Ok(()), Err)
    }

    fn snapshot(&self) -> Result<Arc<dyn Store>, StoreError> {
        let _writing = self.live_file.lock();
        let (archive, live) = (Arc::clone(&self.archive), self.live.read().clone());
        Ok(snapshot::of(Past { old: archive.remember(), archive, live }))
    }

    fn load(&self) -> Load {
        let disk = rustix::fs::statvfs(&self.dir).ok();
        let disk =
            disk.map(|disk| [disk.f_bavail, disk.f_blocks].map(|blocks| blocks * disk.f_frsize));
        Load { disk, ..Load::default() }
    }
}

impl Drop for SledStore {
    fn drop(&mut self) {
        if self.health().is_ok() {
            // Without it, damage to the last frame would pass for a torn write.
            let _ = self.live_file.get_mut().vouch();
        }
    }
}

/// sled has no snapshots, so this reads the archive through the old values of what has changed.
struct Past {
    archive: Arc<Shelf>,
    old: Arc<RwLock<Writes>>,
    live: LiveRows,
}

impl Moment for Past {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>, StoreError> {
        if is_live(key) {
            return Moment::get(&self.live, key);
        }
        let old = self.old.read();
        old.get(key).map_or_else(|| self.archive.get(key), |value| Ok(value.clone()))
    }

    fn scan(&self, range: &Range, limit: usize) -> Result<Rows, StoreError> {
        if is_live(&range.start) {
            return self.live.scan(range, limit);
        }
        range.scan_with(&self.old.read(), limit, |limit| self.archive.scan(range, limit))
    }
}
