use std::sync::Arc;

use super::{Batch, Bytes, Range, RowKey, Rows, Store, StoreError, failed};

/// A store at one moment.
pub(super) trait Moment: Send + Sync + 'static {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>, StoreError>;
    fn scan(&self, range: &Range, limit: usize) -> Result<Rows, StoreError>;
}

struct Snapshot(Arc<dyn Moment>);

pub(super) fn of(moment: impl Moment) -> Arc<dyn Store> {
    Arc::new(Snapshot(Arc::new(moment)))
}

impl Store for Snapshot {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>, StoreError> {
        self.0.get(key)
    }

    fn scan(&self, range: &Range, limit: usize) -> Result<Rows, StoreError> {
        self.0.scan(range, limit)
    }

    fn commit(&self, batches: Vec<Batch>) -> Vec<Result<(), StoreError>> {
        vec![self.health(); batches.len()]
    }

    fn health(&self) -> Result<(), StoreError> {
        Err(failed("a snapshot takes no writes"))
    }

    fn snapshot(&self) -> Result<Arc<dyn Store>, StoreError> {
        Ok(Arc::new(Snapshot(Arc::clone(&self.0))))
    }
}

impl Moment for std::collections::BTreeMap<RowKey, Bytes> {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>, StoreError> {
        Ok(Self::get(self, key).cloned())
    }

    fn scan(&self, range: &Range, limit: usize) -> Result<Rows, StoreError> {
        Ok(range.page_of(self, limit))
    }
}
