//! What readers see: the live tables, and sled under the durable writes that it has yet to take.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;

use super::sled_tree::{SledTree, weight};
use crate::range::is_live;
use crate::{Bytes, FIRST_LIVE_TABLE, Range, Result, RowKey, Rows, Writes};

pub(super) struct Layers {
    pub tree: SledTree,
    /// Locked before `newest`. A reader of sled holds it, so that sled changes only under these keys.
    pub loading: RwLock<Loading>,
    pub newest: RwLock<Newest>,
}

pub(super) struct Loading {
    pub writes: Arc<Writes>,
    /// How many loads sled held before this one.
    pub after: u64,
}

#[derive(Default)]
pub(super) struct Newest {
    pub live: BTreeMap<RowKey, Bytes>,
    pub lasting: Writes,
    /// Roughly the memory that `lasting` takes.
    pub bytes: usize,
}

impl Newest {
    pub(super) fn apply(&mut self, writes: Writes) {
        for (key, value) in writes {
            match (is_live(&key), value) {
                (true, Some(value)) => _ = self.live.insert(key, value),
                (true, None) => _ = self.live.remove(&key),
                (false, value) => {
                    let bare = weight(&key, None);
                    self.bytes += weight(&key, value.as_ref());
                    self.bytes -= self
                        .lasting
                        .insert(key, value)
                        .map_or(0, |old| bare + old.map_or(0, |old| old.len()));
                }
            }
        }
    }
}

impl Layers {
    /// `recovered` may be half loaded into sled already, so it is the first load.
    pub(super) fn new(tree: SledTree, after: u64, mut recovered: Writes) -> Layers {
        let mut newest = Newest::default();
        newest.apply(recovered.split_off([FIRST_LIVE_TABLE].as_slice()));
        let loading = RwLock::new(Loading { writes: Arc::new(recovered), after });
        Layers { tree, loading, newest: RwLock::new(newest) }
    }

    pub(super) fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        if is_live(key) {
            return Ok(self.newest.read().live.get(key).cloned());
        }
        let loading = self.loading.read();
        let recent = self.newest.read().lasting.get(key).or(loading.writes.get(key)).cloned();
        recent.map_or_else(|| self.tree.get(key), Ok)
    }

    pub(super) fn scan(&self, range: &Range, limit: usize) -> Result<Rows> {
        if is_live(&range.start) {
            return Ok(range.page_of(&self.newest.read().live, limit));
        }
        let loading = self.loading.read();
        // Copied, so that a long scan holds up no commit.
        let newest = range.changes(&self.newest.read().lasting, limit);
        range.merge(newest, limit, |range, limit| {
            range.merge(range.changes(&loading.writes, limit), limit, |range, limit| {
                self.tree.scan(range, limit, &loading.writes)
            })
        })
    }

    /// Makes the newest writes the next load, unless one is unfinished.
    pub(super) fn begin_load(&self) -> Arc<Writes> {
        let mut loading = self.loading.write();
        if loading.writes.is_empty() {
            let mut newest = self.newest.write();
            (loading.writes, newest.bytes) = (Arc::new(std::mem::take(&mut newest.lasting)), 0);
        }
        Arc::clone(&loading.writes)
    }

    pub(super) fn load(&self, writes: &Writes) -> Result<()> {
        if !writes.is_empty() {
            let after = self.tree.load(writes)?;
            *self.loading.write() = Loading { writes: Arc::default(), after };
        }
        Ok(())
    }
}
