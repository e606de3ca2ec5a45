//! One suite for every store, and then what is particular to each.

#[macro_use]
mod suite;
mod files;
#[path = "../../../tests/postgres.rs"]
mod server;
mod shared;

use std::sync::{Arc, Barrier, mpsc};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sodtori_ledger::store::*;

const BLOBS: Table<u64, Vec<u8>> = Table::new(0x70, "blobs");
const COUNTS: Table<(String, u64), u64> = Table::new(0x71, "counts");
const PASSING: Table<u64, Vec<u8>> = Table::new(0xf0, "passing");

suite!(memory: crate::in_memory);
suite!(on_disk: crate::on_disk);
suite!(#[ignore = "needs PostgreSQL"] postgres: crate::shared::in_postgres);

fn in_memory(check: fn(Db)) {
    check(Db::new(Arc::new(MemoryStore::default())));
}

fn on_disk(check: fn(Db)) {
    check(sled(tempfile::tempdir().unwrap().path()));
}

fn sled(dir: &std::path::Path) -> Db {
    Db::new(Arc::new(GroupCommit::new(Arc::new(SledStore::open(dir).unwrap()), 64).unwrap()))
}

fn put(db: &Db, table: &Table<u64, Vec<u8>>, key: u64, value: Vec<u8>) -> Result<(), StoreError> {
    let mut txn = db.txn();
    txn.put(table, &key, &value);
    txn.commit()
}

#[test]
fn injected_faults_strike_with_or_without_the_write() {
    for (fault, left) in [(Fault::BeforeWrite, None), (Fault::AfterWrite, Some(vec![2]))] {
        let store = Arc::new(MemoryStore::default());
        let db = Db::new(store.clone());
        store.fail_after(1, fault);
        put(&db, &BLOBS, 1, vec![1]).unwrap();
        assert!(put(&db, &BLOBS, 2, vec![2]).is_err());
        assert_eq!(db.get(&BLOBS, &2).unwrap(), left);
    }
}

/// Holds its first commit until told to go on.
struct Stuck(Barrier, std::sync::Once);

impl Store for Stuck {
    fn get(&self, _: &[u8]) -> Result<Option<Bytes>, StoreError> {
        Ok(None)
    }
    fn scan(&self, _: &Range, _: usize) -> Result<Rows, StoreError> {
        Ok(vec![])
    }
    fn commit(&self, batches: Vec<Batch>) -> Vec<Result<(), StoreError>> {
        self.1.call_once(|| [(); 2].iter().for_each(|_| _ = self.0.wait()));
        vec![Ok(()); batches.len()]
    }
    fn health(&self) -> Result<(), StoreError> {
        Ok(())
    }
    fn snapshot(&self) -> Result<Arc<dyn Store>, StoreError> {
        MemoryStore::default().snapshot()
    }
}

#[test]
fn a_full_queue_refuses_instead_of_growing() {
    let stuck = Arc::new(Stuck(Barrier::new(2), std::sync::Once::new()));
    let db = Db::new(Arc::new(GroupCommit::new(stuck.clone(), 2).unwrap()));
    let (report, results) = mpsc::channel();
    std::thread::scope(|scope| {
        let write = || report.send(put(&db, &BLOBS, 1, vec![])).unwrap();
        scope.spawn(write);
        stuck.0.wait();
        (0..3).for_each(|_| _ = scope.spawn(write));
        assert_eq!(results.recv().unwrap(), Err(StoreError::Busy));
        stuck.0.wait();
    });
    assert_eq!(results.try_iter().collect::<Vec<_>>(), vec![Ok(()); 3]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(3), ..Default::default() })]

    #[test]
    fn key_bytes_round_trip_and_sort_as_the_keys_do(keys in prop::collection::vec(("[a\\x00é]{0,3}", any::<u64>()), 30)) {
        for (a, b) in keys.iter().zip(&keys[1..]) {
            prop_assert_eq!(&COUNTS.key_of(&COUNTS.bytes_of(a)).unwrap(), a);
            prop_assert_eq!(COUNTS.bytes_of(a).cmp(&COUNTS.bytes_of(b)), a.cmp(b));
        }
    }
}
