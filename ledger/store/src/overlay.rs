use std::sync::Arc;

use parking_lot::RwLock;

use crate::{Batch, Bytes, Db, HALT_KEY, Range, Result, RowKey, Rows, Store, View, Writes, failed};

/// A snapshot that takes writes, and keeps them in memory: for trying something out.
pub struct Overlay {
    snapshot: Db,
    writes: RwLock<Writes>,
}

impl Overlay {
    /// It takes writes even if `db` is halted.
    pub fn on(db: &Db) -> Result<Db> {
        let writes = RwLock::new(Writes::from([(RowKey::from_slice(HALT_KEY), None)]));
        Ok(Db::new(Arc::new(Overlay { snapshot: db.snapshot()?, writes })))
    }

    fn read(&self, writes: &Writes, key: &[u8]) -> Result<Option<Bytes>> {
        writes.get(key).map_or_else(|| self.snapshot.get_bytes(key), |value| Ok(value.clone()))
    }
}

impl Store for Overlay {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        self.read(&self.writes.read(), key)
    }

    fn scan(&self, range: &Range, limit: usize) -> Result<Rows> {
        let writes = self.writes.read();
        range.merge(range.changes(&writes, limit), limit, |range, limit| {
            self.snapshot.scan_bytes(range, limit)
        })
    }

    fn commit(&self, batches: Vec<Batch>) -> Vec<Result<()>> {
        let mut writes = self.writes.write();
        let (admitted, results) = crate::admit(batches, |key| self.read(&writes, key));
        writes.extend(admitted);
        results
    }

    fn health(&self) -> Result<()> {
        Ok(())
    }

    fn snapshot(&self) -> Result<Arc<dyn Store>> {
        Err(failed("an overlay has no snapshots"))
    }
}
