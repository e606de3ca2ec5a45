//! A small store over bytes, and the typed tables that features declare on it.

mod disk;
mod group_commit;
mod halt;
mod key;
mod memory;
mod postgres;
mod snapshot;
mod table;
mod turn;
mod txn;

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

pub use disk::SledStore;
pub use group_commit::GroupCommit;
pub use halt::{HALT, Halt};
pub use key::Key;
pub use memory::{Fault, MemoryStore};
pub use table::{Span, Stored, Table};
pub(crate) use table::{decode_prefix, encode};
pub use turn::{Job, Turn, Turns};
pub use txn::{Db, Txn, View, retry};

pub use self::postgres::PostgresStore;

pub type Bytes = Vec<u8>;

/// A key in a map. Nearly all fit inline, so a search follows no pointers.
pub type RowKey = smallvec::SmallVec<[u8; 32]>;

pub type Rows = Vec<(Bytes, Bytes)>;

/// Is told how a commit went. It must not block.
pub type Answer = Box<dyn FnOnce(Result<(), StoreError>) + Send>;

/// Hears what another process's commit announced. `None` means that some may have been missed.
pub type Listener = Box<dyn Fn(Option<&str>) + Send>;

/// Keys with their new values. `None` deletes.
pub type Writes = BTreeMap<RowKey, Option<Bytes>>;

/// Keys from this first byte up are short-lived. A store may keep them apart from the rest.
pub const FIRST_LIVE_TABLE: u8 = 0x80;

pub trait Store: Send + Sync {
    /// Reads only what is durable.
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>, StoreError>;

    /// A value for each key, in one round trip.
    fn get_each(&self, keys: &[RowKey]) -> Result<Vec<Option<Bytes>>, StoreError> {
        keys.iter().map(|key| self.get(key)).collect()
    }

    /// At most `limit` rows, all live or all lasting, in the range's order.
    fn scan(&self, range: &Range, limit: usize) -> Result<Rows, StoreError>;

    /// Commits each batch in order, whole or not at all, with one result for each.
    /// `Ok` means that the batch would survive a power cut.
    fn commit(&self, batches: Vec<Batch>) -> Vec<Result<(), StoreError>>;

    /// Like `commit`, but a store with a writer of its own answers without blocking the caller.
    fn submit(&self, batch: Batch, answer: Answer) {
        answer(self.commit(vec![batch]).into_iter().collect());
    }

    /// Whether every read is a round trip to a server.
    fn is_remote(&self) -> bool {
        false
    }

    /// `Err` once the store takes no more writes.
    fn health(&self) -> Result<(), StoreError>;

    /// The store as it is now, whatever is committed later. It takes no writes.
    fn snapshot(&self) -> Result<Arc<dyn Store>, StoreError>;

    /// Keeps other processes from `job` until the answer is dropped. It only saves retries.
    fn turn(&self, _job: Job) -> Result<Box<dyn Send>, StoreError> {
        Ok(Box::new(()))
    }

    /// Only a store that processes share has anything to tell.
    fn listen(&self, _listener: Listener) {}

    fn load(&self) -> Load {
        Load::default()
    }
}

/// How near a store is to its limits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    /// Commits that are waiting.
    pub queued: usize,
    /// The free and total bytes of its disk, if that is on this machine.
    pub disk: Option<[u64; 2]>,
}

/// From `start` up to, but not including, `end`.
#[derive(Clone, Debug)]
pub struct Range {
    pub start: Bytes,
    pub end: Bytes,
    pub reversed: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// What these keys must hold for the batch to commit. `None` is absent.
    pub expects: Vec<(RowKey, Option<Bytes>)>,
    pub writes: Writes,
    /// Words for other processes' listeners, with no spaces.
    pub announces: Vec<String>,
    /// It commits even while the ledger is halted.
    pub despite_halt: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    #[error("another write got there first")]
    Conflict,
    #[error("the write queue is full")]
    Busy,
    #[error(transparent)]
    Halted(Halt),
    #[error("the store failed: {0}")]
    Failed(String),
    #[error("the table \"{table}\" is damaged at {key}")]
    Damaged { table: &'static str, key: String },
}

pub(crate) fn failed(error: impl ToString) -> StoreError {
    StoreError::Failed(error.to_string())
}

/// The writes of those `batches` whose preconditions hold, in order, and each batch's result.
fn admit(
    batches: Vec<Batch>,
    stored: impl Fn(&[u8]) -> Result<Option<Bytes>, StoreError>,
) -> (Writes, Vec<Result<(), StoreError>>) {
    let (mut writes, mut results) = (Writes::new(), Vec::with_capacity(batches.len()));
    let halt = stored(halt::KEY);
    for batch in batches {
        let checked = batch.check(|key| match writes.get(key) {
            Some(new) => Ok(new.clone()),
            None if key == halt::KEY => halt.clone(),
            None => stored(key),
        });
        match checked {
            Ok(()) if writes.is_empty() => writes = batch.writes,
            Ok(()) => writes.extend(batch.writes),
            Err(_) => {}
        }
        results.push(checked);
    }
    (writes, results)
}

fn is_live(key: &[u8]) -> bool {
    key.first().is_some_and(|&table| table >= FIRST_LIVE_TABLE)
}

impl Batch {
    /// Whether the batch may commit, given a way to read the current values.
    fn check(
        &self,
        current: impl Fn(&[u8]) -> Result<Option<Bytes>, StoreError>,
    ) -> Result<(), StoreError> {
        if !self.despite_halt
            && let Some(halt) = current(halt::KEY)?
        {
            return Err(StoreError::Halted(HALT.value_of(&(), halt)?));
        }
        for (key, expected) in &self.expects {
            if current(key)? != *expected {
                return Err(StoreError::Conflict);
            }
        }
        Ok(())
    }
}

impl Range {
    /// Every table, in the two ranges that a store can scan.
    pub fn everything() -> [Range; 2] {
        [(0, FIRST_LIVE_TABLE), (FIRST_LIVE_TABLE, 0xff)].map(|(start, end)| Range {
            start: vec![start],
            end: vec![end],
            reversed: false,
        })
    }

    fn page_of(&self, map: &BTreeMap<RowKey, Bytes>, limit: usize) -> Rows {
        self.over(map).take(limit).map(|(key, value)| (key.to_vec(), value.clone())).collect()
    }

    fn over<'a, V>(
        &self,
        map: &'a BTreeMap<RowKey, V>,
    ) -> Box<dyn Iterator<Item = (&'a RowKey, &'a V)> + 'a> {
        let (start, end) = (self.start.as_slice(), self.end.as_slice());
        let rows = map.range::<[u8], _>((Bound::Included(start), Bound::Excluded(end.max(start))));
        if self.reversed { Box::new(rows.rev()) } else { Box::new(rows) }
    }

    /// All of `overlay` that can matter to a scan: its first `limit` rows, and the deletions among them.
    fn changes(&self, overlay: &Writes, limit: usize) -> Vec<(Bytes, Option<Bytes>)> {
        let mut kept = 0;
        let wanted = self.over(overlay).take_while(|(_, value)| {
            let wanted = kept < limit;
            kept += usize::from(value.is_some());
            wanted
        });
        wanted.map(|(key, value)| (key.to_vec(), value.clone())).collect()
    }

    /// A scan of `base` as it would be with `changes` written on top.
    fn merge(
        &self,
        changes: Vec<(Bytes, Option<Bytes>)>,
        limit: usize,
        base: impl FnOnce(usize) -> Result<Rows, StoreError>,
    ) -> Result<Rows, StoreError> {
        if changes.is_empty() {
            return base(limit);
        }
        let deleted = changes.iter().filter(|(_, value)| value.is_none()).count();
        let mut base = base(limit.saturating_add(deleted))?.into_iter().peekable();
        let mut rows = Vec::with_capacity(base.len() + changes.len());
        for (key, value) in changes {
            let earlier = |(other, _): &(Bytes, Bytes)| {
                if self.reversed { *other > key } else { *other < key }
            };
            rows.extend(std::iter::from_fn(|| base.next_if(earlier)));
            base.next_if(|(other, _)| *other == key);
            rows.extend(value.map(|value| (key, value)));
        }
        rows.extend(base);
        rows.truncate(limit);
        Ok(rows)
    }
}
