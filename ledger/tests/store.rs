//! One suite for every store.

use std::collections::BTreeMap;
use std::sync::{Arc, Barrier, mpsc};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sodtori_ledger::store::*;

const BLOBS: Table<u64, Vec<u8>> = Table::new(0x70, "blobs");
const COUNTS: Table<(String, u64), u64> = Table::new(0x71, "counts");
const PASSING: Table<u64, Vec<u8>> = Table::new(0xf0, "passing");

fn each_store(check: impl Fn(Db)) {
    check(Db::new(Arc::new(MemoryStore::default())));
    let dir = tempfile::tempdir().unwrap();
    check(sled(dir.path()));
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
fn a_failed_precondition_writes_nothing() {
    each_store(|db| {
        put(&db, &PASSING, 1, vec![1]).unwrap();
        let mut txn = db.txn();
        assert_eq!(txn.guard(&PASSING, &1).unwrap(), Some(vec![1]));
        txn.put(&BLOBS, &2, &vec![2]);
        put(&db, &PASSING, 1, vec![9]).unwrap();
        assert_eq!(txn.commit(), Err(StoreError::Conflict));
        assert_eq!(db.get(&BLOBS, &2).unwrap(), None);
    });
}

#[test]
fn one_batch_cannot_write_live_and_lasting_tables() {
    each_store(|db| {
        let mut txn = db.txn();
        txn.put(&BLOBS, &1, &vec![]);
        txn.put(&PASSING, &1, &vec![]);
        assert!(matches!(txn.commit(), Err(StoreError::Failed(_))));
    });
}

#[test]
fn racing_increments_are_neither_lost_nor_doubled() {
    each_store(|db| {
        let key = ("goop".to_owned(), 0);
        let increment = || {
            let mut txn = db.txn();
            let count = txn.guard(&COUNTS, &key)?.unwrap_or(0);
            txn.put(&COUNTS, &key, &(count + 1));
            txn.commit()
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| (0..20).for_each(|_| while increment().is_err() {}));
            }
        });
        assert_eq!(db.get(&COUNTS, &key).unwrap(), Some(160));
    });
}

#[test]
fn a_reader_never_sees_half_of_a_commit() {
    each_store(|db| {
        std::thread::scope(|scope| {
            let writer = scope.spawn(|| {
                for round in 1..60u8 {
                    let mut txn = db.txn();
                    (0..4).for_each(|key| {
                        txn.put(&BLOBS, &key, &vec![round; 300 * usize::from(round)])
                    });
                    txn.commit().unwrap();
                }
            });
            while !writer.is_finished() {
                let rows = db.page(BLOBS.all(), 9).unwrap();
                assert!(
                    rows.is_empty()
                        || (rows.len() == 4 && rows.iter().all(|row| row.1 == rows[0].1))
                );
            }
        });
    });
}

#[test]
fn long_values_survive_a_reopening_and_never_become_sled_blobs() {
    let dir = tempfile::tempdir().unwrap();
    let long = |key: u64| (0..300_000).map(|n| (n ^ key) as u8).collect::<Vec<_>>();
    let db = sled(dir.path());
    (0..4).for_each(|key| put(&db, &BLOBS, key, long(key)).unwrap());
    drop(db);
    assert_eq!(std::fs::read_dir(dir.path().join("archive/blobs")).unwrap().count(), 0);
    let db = sled(dir.path());
    assert!((0..4).all(|key| db.get(&BLOBS, &key).unwrap() == Some(long(key))));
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
    fn scan(&self, _: &Range, _: usize) -> Result<Vec<(Bytes, Bytes)>, StoreError> {
        Ok(vec![])
    }
    fn commit(&self, batches: Vec<Batch>) -> Vec<Result<(), StoreError>> {
        self.1.call_once(|| [(); 2].iter().for_each(|_| _ = self.0.wait()));
        vec![Ok(()); batches.len()]
    }
    fn health(&self) -> Result<(), StoreError> {
        Ok(())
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

type Changes = Vec<(u64, Option<Vec<u8>>)>;

fn changes() -> impl Strategy<Value = Changes> {
    let value = prop::sample::select(&[0, 1, 3997, 3998, 9000][..]).prop_map(|size| vec![7; size]);
    prop::collection::vec((0..40u64, prop::option::of(value)), 0..50)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(3), ..Default::default() })]

    #[test]
    fn scans_match_a_model_before_and_after_each_commit(
        rounds in prop::collection::vec(changes(), 3), from in 0..40u64, to in 0..45u64, limit in 1..30usize,
    ) {
        each_store(|db| {
            let mut model = BTreeMap::new();
            for round in &rounds {
                let mut txn = db.txn();
                for (key, value) in round {
                    match value {
                        Some(value) => { txn.put(&BLOBS, key, value); model.insert(*key, value.clone()) }
                        None => { txn.delete(&BLOBS, key); model.remove(key) }
                    };
                }
                let rows: Vec<_> = model.clone().into_iter().filter(|(key, _)| (from..to).contains(key)).collect();
                let last: Vec<_> = rows.iter().rev().take(limit).cloned().collect();
                let span = || BLOBS.all().from(&from).before(&to);
                assert_eq!(txn.page(span().reversed(), limit).unwrap(), last);
                assert_eq!(txn.scan(span()).map(Result::unwrap).collect::<Vec<_>>(), rows);
                txn.commit().unwrap();
                assert_eq!(db.page(span().reversed(), limit).unwrap(), last);
                assert_eq!(db.scan(span()).map(Result::unwrap).collect::<Vec<_>>(), rows);
            }
        });
    }

    #[test]
    fn key_bytes_round_trip_and_sort_as_the_keys_do(keys in prop::collection::vec(("[a\\x00é]{0,3}", any::<u64>()), 30)) {
        for (a, b) in keys.iter().zip(&keys[1..]) {
            prop_assert_eq!(&COUNTS.key_of(&COUNTS.bytes_of(a)).unwrap(), a);
            prop_assert_eq!(COUNTS.bytes_of(a).cmp(&COUNTS.bytes_of(b)), a.cmp(b));
        }
    }
}
