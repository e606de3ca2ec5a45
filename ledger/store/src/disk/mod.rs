//! The store in a data directory. A commit goes to a file of commits, and from there, in bulk and
//! in the background, to sled. Live tables never get that far: nearly every write to them replaces
//! a row that is seconds old, and sled does not give that space back.

mod commit_file;
mod layers;
mod opening;
mod recent;
mod sled_calls;
mod sled_files;
mod sled_load;
mod sled_runs;
mod sled_tree;
mod synced_length;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, OnceLock, Weak};
use std::thread::JoinHandle;

use parking_lot::{Mutex, MutexGuard, RwLock};

use self::commit_file::{CommitFile, listed};
use self::layers::Layers;
use self::opening::Opened;
use self::recent::Recent;
use super::snapshot::ReadOnlyStore;
use super::{Batch, Bytes, Range, Rows, Store, StoreError, Usage, Writes, admit, failed};
use crate::commits::POSITION_KEY;
use crate::{Commits, Position, Result, Stored};

const LOAD_BYTES: usize = 16 << 20;
const LOADS_PER_SNAPSHOT: usize = 16;

pub struct DiskStore {
    dir: PathBuf,
    load_bytes: usize,
    layers: Arc<Layers>,
    /// `Err` says what is wrong with a store that is open for salvage.
    writer: Result<Mutex<Writer>, Vec<String>>,
    recent: Mutex<Recent>,
    /// An order is taken only between loads. Dropping it ends the thread.
    loader: Option<(SyncSender<()>, JoinHandle<()>)>,
    /// After a failed write or sync nobody knows what the disk holds, so the first one is final.
    stopped: Arc<OnceLock<StoreError>>,
}

struct Writer {
    file: CommitFile,
    written: bool,
    /// For each open snapshot, what the keys written since then held at the time.
    snapshots: Vec<Weak<RwLock<Writes>>>,
}

fn stop(stopped: &OnceLock<StoreError>, error: StoreError) -> StoreError {
    tracing::error!(%error, "a write failed, so the store takes no more until a restart");
    stopped.get_or_init(|| error).clone()
}

fn load_when_told(layers: &Layers, orders: &Receiver<()>, load_bytes: usize) -> Result<()> {
    // Nobody is waiting for this work, so players' requests go first. Linux lowers only this thread.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(5);
    orders.iter().try_for_each(|()| {
        layers.load(&layers.begin_load())?;
        layers.tree.snapshot_after(LOADS_PER_SNAPSHOT * load_bytes.max(256 << 10))
    })
}

impl DiskStore {
    pub fn open(dir: &Path) -> Result<DiskStore> {
        DiskStore::loading_after(dir, LOAD_BYTES)
    }

    /// With `load_bytes` waiting, or twice that while sled is small, it is given a load. With
    /// `load_bytes` more, commits wait for it.
    pub fn loading_after(dir: &Path, load_bytes: usize) -> Result<DiskStore> {
        DiskStore::new(dir, load_bytes, opening::whole(dir)?)
    }

    /// What can still be read of a store that `open` refuses. It takes no writes, and changes no file.
    pub fn salvage(dir: &Path) -> Result<DiskStore> {
        DiskStore::new(dir, LOAD_BYTES, opening::for_salvage(dir)?)
    }

    fn new(
        dir: &Path,
        load_bytes: usize,
        Opened { layers, recent, file }: Opened,
    ) -> Result<DiskStore> {
        let written = !layers.loading.read().writes.is_empty();
        let (layers, stopped) = (Arc::new(layers), Arc::default());
        let ((order, orders), shared) =
            (sync_channel(0), (Arc::clone(&layers), Arc::clone(&stopped)));
        let loader = std::thread::Builder::new().name("loader".into()).spawn(move || {
            let _ = load_when_told(&shared.0, &orders, load_bytes)
                .map_err(|error| stop(&shared.1, error));
        });
        let writer = file.map(|file| Mutex::new(Writer { file, written, snapshots: Vec::new() }));
        let (loader, recent) = (Some((order, loader.map_err(failed)?)), Mutex::new(recent));
        Ok(DiskStore { dir: dir.into(), load_bytes, layers, writer, recent, loader, stopped })
    }

    fn writer(&self) -> Result<MutexGuard<'_, Writer>> {
        let salvaging = |_| failed("it is damaged, and is open only to be read");
        self.writer.as_ref().map(Mutex::lock).map_err(salvaging)
    }

    fn write(&self, writer: &mut Writer, mut writes: Writes) -> Result<()> {
        if writes.is_empty() {
            return Ok(());
        }
        let position = self.recent.lock().position;
        writes.insert(POSITION_KEY.into(), Some([position, position.next()].to_bytes()));
        writer.snapshots.retain(|old| old.strong_count() > 0);
        for old in writer.snapshots.iter().filter_map(Weak::upgrade) {
            let mut old = old.write();
            for key in writes.keys() {
                if !old.contains_key(key) {
                    old.insert(key.clone(), self.get(key)?);
                }
            }
        }
        if writer.file.is_bloated() {
            self.rewrite(&mut writer.file)?;
        }
        writer.written = true;
        let body = writer.file.write(&writes).map_err(failed)?;
        self.recent.lock().push(body, &writes);
        self.layers.newest.write().apply(writes);
        let waiting = self.layers.newest.read().bytes;
        // A larger load writes each run fewer times.
        let load_bytes = self.load_bytes * if self.layers.tree.is_small() { 2 } else { 1 };
        // If the loader has failed, it has said so in `stopped`.
        match &self.loader {
            Some((order, _)) if waiting >= load_bytes + self.load_bytes => _ = order.send(()),
            Some((order, _)) if waiting >= load_bytes => _ = order.try_send(()),
            _ => {}
        }
        Ok(())
    }

    fn rewrite(&self, file: &mut CommitFile) -> Result<()> {
        let (loading, newest) = (self.layers.loading.read(), self.layers.newest.read());
        let live = newest.live.iter().filter(|(key, _)| key[..] != *POSITION_KEY);
        let live = live.map(|(key, value)| (key.as_slice(), Some(value))).collect();
        let (rows, commits) = (
            [listed(&loading.writes), listed(&newest.lasting), live].concat(),
            self.recent.lock().take_to_repeat(),
        );
        file.rewrite(loading.after, &rows, &commits).map_err(failed)
    }

    /// Leaves all that lasts in sled, so that the next start has nothing to recover.
    fn close(&self) -> Result<()> {
        self.health()?;
        for _unfinished_then_newest in 0..2 {
            self.layers.load(&self.layers.begin_load())?;
        }
        self.rewrite(&mut self.writer()?.file)
    }
}

impl Store for DiskStore {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        self.layers.get(key)
    }

    fn scan(&self, range: &Range, limit: usize) -> Result<Rows> {
        self.layers.scan(range, limit)
    }

    fn commit(&self, batches: Vec<Batch>) -> Vec<Result<()>> {
        let mut writer = match self.writer().and_then(|writer| self.health().map(|()| writer)) {
            Ok(writer) => writer,
            Err(stopped) => return vec![Err(stopped); batches.len()],
        };
        let (writes, mut results) = admit(batches, |key| self.get(key));
        if let Err(error) = self.write(&mut writer, writes) {
            results.fill(Err(stop(&self.stopped, error)));
        }
        results
    }

    fn health(&self) -> Result<()> {
        let dead = self.loader.as_ref().is_some_and(|(_, thread)| thread.is_finished());
        let dead =
            dead.then(|| failed("the thread that loads sled has stopped: restart the server"));
        self.stopped.get().cloned().or(dead).map_or(Ok(()), Err)
    }

    fn snapshot(&self) -> Result<Arc<dyn Store>> {
        let old = Arc::default();
        self.writer.iter().for_each(|writer| writer.lock().snapshots.push(Arc::downgrade(&old)));
        Ok(DiskSnapshot { layers: Arc::clone(&self.layers), old }.into_store())
    }

    fn commits_after(&self, position: Position) -> Result<Option<(Commits, Option<u64>)>> {
        let kept = self.recent.lock().after(position);
        Ok(kept.map(|kept| {
            (recent::merged(position, &kept), kept.first().map(|([_, to], _)| to.at_ms))
        }))
    }

    fn usage(&self) -> Usage {
        let disk = rustix::fs::statvfs(&self.dir).ok();
        let disk =
            disk.map(|disk| [disk.f_bavail, disk.f_blocks].map(|blocks| blocks * disk.f_frsize));
        let (set_aside, damage) = (
            commit_file::set_aside(&self.dir),
            self.writer.as_ref().err().cloned().unwrap_or_default(),
        );
        Usage { disk, set_aside, damage, queued: 0 }
    }
}

impl Drop for DiskStore {
    fn drop(&mut self) {
        if let Some((order, thread)) = self.loader.take() {
            drop(order);
            let _ = thread.join();
        }
        if self.writer().is_ok_and(|writer| writer.written) {
            // The file of commits still holds whatever this fails to move.
            let _ = self.close();
        }
    }
}

/// sled has no snapshots, so this reads the store through the old values of what has changed.
struct DiskSnapshot {
    layers: Arc<Layers>,
    old: Arc<RwLock<Writes>>,
}

impl ReadOnlyStore for DiskSnapshot {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        let old = self.old.read();
        old.get(key).map_or_else(|| self.layers.get(key), |value| Ok(value.clone()))
    }

    fn scan(&self, range: &Range, limit: usize) -> Result<Rows> {
        let old = self.old.read();
        range
            .merge(range.changes(&old, limit), limit, |range, limit| self.layers.scan(range, limit))
    }
}
