//! What every store must do.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use sodtori_store::*;

pub const BLOBS: Table<u64, Vec<u8>> = Table::new(0x70, "blobs");
pub const COUNTS: Table<(String, u64), u64> = Table::new(0x71, "counts");
pub const PASSING: Table<u64, Vec<u8>> = Table::new(0xf0, "passing");

pub fn put(
    db: &Db,
    table: &Table<u64, Vec<u8>>,
    key: u64,
    value: Vec<u8>,
) -> Result<(), StoreError> {
    let mut txn = db.txn();
    txn.put(table, &key, &value);
    txn.commit()
}

macro_rules! suite {
    ($(#[$mark:meta])* $store:ident: $with:path) => {
        mod $store {
            suite!(@ $(#[$mark])* $with, a_failed_precondition_writes_nothing);
            suite!(@ $(#[$mark])* $with, one_batch_writes_live_and_lasting_tables);
            suite!(@ $(#[$mark])* $with, each_key_gets_its_own_value);
            suite!(@ $(#[$mark])* $with, racing_increments_are_neither_lost_nor_doubled);
            suite!(@ $(#[$mark])* $with, a_reader_never_sees_half_of_a_commit);
            suite!(@ $(#[$mark])* $with, a_snapshot_stays_as_it_was);
            suite!(@ $(#[$mark])* $with, a_halt_stops_all_but_those_who_know_of_it);
            suite!(@ $(#[$mark])* $with, swaps_and_other_commits_lose_no_increment_and_stop_at_a_halt);
            suite!(@ $(#[$mark])* $with, scans_match_a_model_before_and_after_each_commit);
        }
    };
    (@ $(#[$mark:meta])* $with:path, $test:ident) => {
        #[test]
        $(#[$mark])*
        fn $test() {
            $with(crate::suite::$test);
        }
    };
}

pub fn a_failed_precondition_writes_nothing(db: Db) {
    put(&db, &PASSING, 1, vec![1]).unwrap();
    let mut txn = db.txn();
    assert_eq!(txn.guard(&PASSING, &1).unwrap(), Some(vec![1]));
    txn.put(&BLOBS, &2, &vec![2]);
    put(&db, &PASSING, 1, vec![9]).unwrap();
    assert_eq!(txn.commit(), Err(StoreError::Conflict));
    assert_eq!(db.get(&BLOBS, &2).unwrap(), None);
}

pub fn one_batch_writes_live_and_lasting_tables(db: Db) {
    let mut txn = db.txn();
    txn.put(&BLOBS, &1, &vec![]);
    txn.put(&PASSING, &1, &vec![]);
    txn.commit().unwrap();
    assert_eq!(
        [&BLOBS, &PASSING].map(|table| db.get(table, &1).unwrap()),
        [Some(vec![]), Some(vec![])]
    );
}

pub fn each_key_gets_its_own_value(db: Db) {
    (1..3).for_each(|key| put(&db, &BLOBS, key, vec![key as u8]).unwrap());
    let values = db.get_each(&BLOBS, &[2, 9, 1, 2]).unwrap();
    assert_eq!(values, [Some(vec![2]), None, Some(vec![1]), Some(vec![2])]);
    assert!(db.get_each(&BLOBS, &[]).unwrap().is_empty());
}

pub fn racing_increments_are_neither_lost_nor_doubled(db: Db) {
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
}

pub fn a_reader_never_sees_half_of_a_commit(db: Db) {
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for round in 1..60u8 {
                let mut txn = db.txn();
                (0..4)
                    .for_each(|key| txn.put(&BLOBS, &key, &vec![round; 300 * usize::from(round)]));
                txn.commit().unwrap();
            }
        });
        while !writer.is_finished() {
            let rows = db.page(BLOBS.all(), 9).unwrap();
            assert!(
                rows.is_empty() || (rows.len() == 4 && rows.iter().all(|row| row.1 == rows[0].1))
            );
        }
    });
}

pub fn a_snapshot_stays_as_it_was(db: Db) {
    for table in [&BLOBS, &PASSING] {
        (1..4).for_each(|key| put(&db, table, key, vec![1; 5000]).unwrap());
        let (snapshot, then) = (db.snapshot().unwrap(), db.page(table.all(), 9).unwrap());
        for round in 2..4 {
            let mut txn = db.txn();
            [0, 2, 7].iter().for_each(|key| txn.put(table, key, &vec![round]));
            txn.delete(table, &1);
            txn.commit().unwrap();
        }
        assert_eq!(snapshot.page(table.all(), 9).unwrap(), then);
        assert_eq!(snapshot.first(table.all().reversed()).unwrap().as_ref(), then.last());
        assert_eq!(
            [0, 1].map(|key| snapshot.get(table, &key).unwrap()),
            [None, Some(vec![1; 5000])]
        );
        assert!(put(&snapshot, table, 5, vec![]).is_err());
    }
}

pub fn a_halt_stops_all_but_those_who_know_of_it(db: Db) {
    let (halt, mut txn) = (Halt::Retired { at_ms: 7 }, db.txn());
    txn.put(&HALT, &(), &halt);
    txn.commit().unwrap();
    for refused in [put(&db, &BLOBS, 1, vec![]), put(&db, &PASSING, 1, vec![]), db.health()] {
        assert_eq!(refused, Err(StoreError::Halted(halt)));
    }
    let mut txn = db.txn();
    txn.despite_halt();
    txn.delete(&HALT, &());
    txn.commit().unwrap();
    put(&db, &BLOBS, 1, vec![]).and(db.health()).unwrap();
}

pub fn swaps_and_other_commits_lose_no_increment_and_stop_at_a_halt(db: Db) {
    const TALLIES: Table<u64, u64> = Table::new(0xf1, "tallies");
    let total = || db.page(TALLIES.all(), 9).unwrap().iter().map(|row| row.1).sum::<u64>();
    let halt = |halt: Option<Halt>| {
        let mut txn = db.txn();
        txn.despite_halt();
        txn.write_bytes(HALT_KEY, halt.map(|halt| halt.to_bytes()));
        txn.commit().unwrap();
    };
    // One key is a swap, and two are not.
    let add_until_halted = |keys: &[u64]| {
        let attempts = std::iter::repeat_with(|| {
            let mut txn = db.txn();
            for key in keys {
                let tally = txn.guard(&TALLIES, key).unwrap().unwrap_or(0);
                txn.put(&TALLIES, key, &(tally + 1));
            }
            txn.commit()
        });
        let attempts = attempts.take_while(|result| !matches!(result, Err(StoreError::Halted(_))));
        (attempts.filter(Result::is_ok).count() * keys.len()) as u64
    };
    let mut acknowledged = 0;
    for _ in 0..10 {
        let (at_halt, added) = std::thread::scope(|scope| {
            let writers = [&[0][..], &[0], &[1], &[2], &[1, 2]]
                .map(|keys| scope.spawn(|| add_until_halted(keys)));
            while total() < acknowledged + 20 {}
            halt(Some(Halt::Aborting));
            (total(), writers.map(|writer| writer.join().unwrap()))
        });
        acknowledged += added.iter().sum::<u64>();
        assert_eq!([at_halt, total()], [acknowledged; 2]);
        halt(None);
    }
}

pub fn scans_match_a_model_before_and_after_each_commit(db: Db) {
    let value = prop::sample::select(&[0, 1, 1, 40, 40, 40, 200, 3997, 3998, 9000][..])
        .prop_map(|size| vec![7; size]);
    let changes = prop::collection::vec((0..40u64, prop::option::of(value)), 0..50);
    for table in [&BLOBS, &PASSING] {
        let config =
            ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(3), ..Default::default() };
        let model = std::cell::RefCell::new(BTreeMap::new());
        let round = |(changes, from, to, limit): (Vec<(u64, Option<Bytes>)>, _, _, _)| {
            let (mut txn, mut model) = (db.txn(), model.borrow_mut());
            for (key, value) in changes {
                match &value {
                    Some(value) => txn.put(table, &key, value),
                    None => txn.delete(table, &key),
                }
                model.insert(key, value);
                // A scan between two writes, of a page that they may fill by themselves.
                if key % 8 == 0 {
                    let rows = model.iter().filter_map(|(key, value)| Some((*key, value.clone()?)));
                    assert_eq!(txn.page(table.all(), 2).unwrap(), Vec::from_iter(rows.take(2)));
                }
            }
            let rows = model.iter().filter_map(|(key, value)| Some((*key, value.clone()?)));
            let rows: Vec<_> = rows.filter(|(key, _)| (from..to).contains(key)).collect();
            let last: Vec<_> = rows.iter().rev().take(limit).cloned().collect();
            let span = || table.all().from(&from).before(&to);
            assert_eq!(txn.page(span().reversed(), limit).unwrap(), last);
            assert_eq!(txn.scan(span()).map(Result::unwrap).collect::<Vec<_>>(), rows);
            txn.commit().unwrap();
            assert_eq!(db.page(span().reversed(), limit).unwrap(), last);
            assert_eq!(db.scan(span()).map(Result::unwrap).collect::<Vec<_>>(), rows);
            let keys = Vec::from_iter(0..41);
            let values = keys.iter().map(|key| model.get(key).cloned().flatten());
            assert_eq!(db.get_each(table, &keys).unwrap(), Vec::from_iter(values));
            Ok(())
        };
        TestRunner::new(config).run(&(&changes, 0..40u64, 0..45u64, 1..30usize), round).unwrap();
    }
}
