//! Holding what is derived from the journal against it.

use std::hash::{BuildHasher, RandomState};
use std::panic::resume_unwind;

use sodtori_ledger::journal::{self, Entry};
use sodtori_ledger::{Code, JOURNAL, SEALED, tlog};
use sodtori_store::{Db, Result, StoreError, View};

use super::{Fault, FaultKind};
use crate::standings::Standings;

/// Past this, one fault says how many more rows differ.
const LISTED_DIFFERENCES: u64 = 10_000;

/// The standings take longest, and are refolded on one thread, so the rest gets another.
pub(super) fn faults(db: &Db, standings: &Standings) -> Result<Vec<Fault>> {
    std::thread::scope(|scope| {
        let rest = scope.spawn(|| index_and_tree_faults(db));
        let of_standings = standings_faults(standings);
        Ok([rest.join().unwrap_or_else(|panic| resume_unwind(panic))?, of_standings?].concat())
    })
}

fn index_and_tree_faults(db: &Db) -> Result<Vec<Fault>> {
    let mut faults = index_faults(&db.snapshot()?)?;
    faults.extend(tlog::first_difference(db)?.map(|entries| {
        let (first, last) = (entries.start, entries.end.saturating_sub(1));
        let detail =
            format!("entries {first} to {last} are not those that the log's checkpoints sign");
        Fault::new(FaultKind::Checkpoint, detail)
    }));

    Ok(faults)
}

/// Rows that can be read. The journal's own audit reports the rest.
fn readable<T>(row: Result<T>) -> Option<Result<T>> {
    Some(row).filter(|row| !matches!(row, Err(StoreError::Damaged { .. })))
}

fn index_faults(snapshot: &Db) -> Result<Vec<Fault>> {
    let journalled = || {
        snapshot.scan(JOURNAL.all()).filter_map(readable).filter_map(|row| match row {
            Ok((position, Entry::Sealed(summary))) => Some(Ok((summary.code, position))),
            other => other.err().map(Err),
        })
    };
    let indexed = || snapshot.scan(SEALED.all()).filter_map(readable);
    // Two scans and a sum under a random key spare a sound ledger a look-up for each match.
    let key = RandomState::new();
    let add =
        |sum: u64, row: Result<(Code, u64), _>| row.map(|row| sum.wrapping_add(key.hash_one(row)));
    let mut faults = Vec::new();
    if journalled().try_fold(0, add)? == indexed().try_fold(0, add)? {
        return Ok(faults);
    }
    for row in journalled().chain(indexed()) {
        let (code, position) = row?;
        let sealed = readable(journal::summary(snapshot, position)).transpose()?;
        let found = readable(snapshot.get(&SEALED, &code)).transpose()?.flatten();
        if found != Some(position) || sealed.is_none_or(|sealed| sealed.code != code) {
            let detail = format!("the index of codes and entry {position} disagree on this match");
            faults.push(Fault::new(FaultKind::Journal, detail).of(code));
        }
    }
    Ok(faults)
}

fn standings_faults(standings: &Standings) -> Result<Vec<Fault>> {
    let (mut faults, mut differences) = (Vec::new(), 0);
    let checked = standings.check(|difference| {
        differences += 1;
        if differences <= LISTED_DIFFERENCES {
            faults.push(Fault::differs(
                FaultKind::Standings,
                &difference.row,
                difference.expected,
                difference.found,
            ));
        }
        Ok(())
    });
    let detail = match checked {
        Err(damage @ StoreError::Damaged { .. }) => {
            format!("the standings cannot be refolded: {damage}")
        }
        Err(error) => return Err(error),
        Ok(()) if differences <= LISTED_DIFFERENCES => return Ok(faults),
        Ok(()) => format!("{} more rows differ", differences - LISTED_DIFFERENCES),
    };
    faults.push(Fault::new(FaultKind::Standings, detail));
    Ok(faults)
}
