use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

use crate::snapshot::ReadOnlyStore;
use crate::{Batch, Bytes, Range, Result, RowKey, Rows, Store, StoreError, Writes, runs};

/// How an injected failure meets a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InjectedFailure {
    /// It fails, and nothing was written.
    BeforeWrite,
    /// It fails, though all was written.
    AfterWrite,
}

/// The store in memory: for scratch folds, and for tests that inject faults.
#[derive(Default)]
pub struct MemoryStore {
    rows: RwLock<Runs>,
    planned: Mutex<Option<(usize, InjectedFailure)>>,
}

#[derive(Clone, Default)]
struct Runs(BTreeMap<RowKey, Bytes>);

impl Runs {
    fn between<'a>(
        &'a self,
        start: &[u8],
        end: &[u8],
    ) -> std::collections::btree_map::Range<'a, RowKey, Bytes> {
        self.0.range::<[u8], _>((Bound::Included(start), Bound::Excluded(end)))
    }

    fn holding(&self, key: &[u8]) -> Option<(&[u8], &[u8])> {
        let (last, run) =
            self.0.range::<[u8], _>((Bound::Included(key), Bound::Unbounded)).next()?;
        (last.first() == key.first()).then_some((last, run))
    }

    fn write(&mut self, writes: &Writes) {
        let mut writes = writes.iter().peekable();
        while let Some((first, _)) = writes.peek() {
            let old = self.holding(first);
            let new = runs::repack(old, &runs::take_changes(&mut writes, old.unzip().0));
            old.map(|(last, _)| RowKey::from_slice(last)).and_then(|last| self.0.remove(&last));
            self.0.extend(new);
        }
    }
}

impl ReadOnlyStore for Runs {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        Ok(self.holding(key).and_then(|(last, run)| runs::find(key, last, run)))
    }

    fn scan(&self, range: &Range, limit: usize) -> Result<Rows> {
        runs::scan(
            range,
            limit,
            |start, end| self.between(start, end).map(Ok),
            |_, run| Ok(Some(run)),
            |_| true,
        )
    }
}

impl MemoryStore {
    /// Lets `spared` more commits through, and fails the one after.
    pub fn fail_after(&self, spared: usize, fault: InjectedFailure) {
        *self.planned.lock() = Some((spared, fault));
    }

    /// Drops the planned fault, and says whether it was still to come.
    pub fn disarm(&self) -> bool {
        self.planned.lock().take().is_some()
    }

    fn commit_one(&self, batch: Batch) -> Result<()> {
        let mut rows = self.rows.write();
        batch.check(|key| rows.get(key))?;
        let mut planned = self.planned.lock();
        let fault = planned.take_if(|(spared, _)| *spared == 0).map(|(_, fault)| fault);
        if let Some((spared, _)) = planned.as_mut() {
            *spared -= 1;
        }
        if fault != Some(InjectedFailure::BeforeWrite) {
            rows.write(&batch.writes);
        }
        fault.map_or(Ok(()), |fault| Err(StoreError::Failed(format!("injected {fault:?}"))))
    }
}

impl Store for MemoryStore {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        self.rows.read().get(key)
    }

    fn scan(&self, range: &Range, limit: usize) -> Result<Rows> {
        self.rows.read().scan(range, limit)
    }

    fn commit(&self, batches: Vec<Batch>) -> Vec<Result<()>> {
        batches.into_iter().map(|batch| self.commit_one(batch)).collect()
    }

    fn health(&self) -> Result<()> {
        Ok(())
    }

    fn snapshot(&self) -> Result<Arc<dyn Store>> {
        Ok(self.rows.read().clone().into_store())
    }
}
