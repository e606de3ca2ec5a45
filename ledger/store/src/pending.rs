//! A transaction's writes. A fold reads and writes single rows far more often than it scans, so they
//! are hashed, and a table's are put in order only when it is scanned.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use parking_lot::{Mutex, MutexGuard};

use crate::range::changes;
use crate::{Bytes, Range, RowKey, Writes};

#[derive(Default)]
struct TableWrites {
    rows: IndexMap<RowKey, Option<Bytes>, RandomState>,
    /// The places in `rows` of the keys that were there at the last scan.
    ordered: Mutex<BTreeMap<RowKey, usize>>,
}

/// By a key's first byte.
#[derive(Default)]
pub(crate) struct Pending(BTreeMap<Option<u8>, TableWrites>);

impl Pending {
    pub(crate) fn get(&self, key: &[u8]) -> Option<&Option<Bytes>> {
        self.0.get(&key.first().copied())?.rows.get(key)
    }

    /// `None` deletes.
    pub(crate) fn insert(&mut self, key: RowKey, value: Option<Bytes>) {
        self.0.entry(key.first().copied()).or_default().rows.insert(key, value);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// As [`Range::changes`].
    pub(crate) fn changes(&self, range: &Range, limit: usize) -> Vec<(Bytes, Option<Bytes>)> {
        let within = |(table, _): &(&Option<u8>, _)| {
            range.start.first() <= table.as_ref() && *table.as_slice() < *range.end
        };
        let tables = self.0.iter().filter(within).map(|(_, table)| (table.ordered(), table));
        let mut tables = Vec::from_iter(tables);
        if range.reversed {
            tables.reverse();
        }
        let rows = tables.iter().flat_map(|(ordered, table)| {
            range.over(ordered).map(|(key, &place)| (key, &table.rows[place]))
        });
        changes(rows, limit)
    }

    pub(crate) fn into_writes(self) -> Writes {
        self.0
            .into_values()
            .flat_map(|table| table.rows.sorted_unstable_by(|a, _, b, _| order(a, b)))
            .collect()
    }
}

impl TableWrites {
    fn ordered(&self) -> MutexGuard<'_, BTreeMap<RowKey, usize>> {
        let mut ordered = self.ordered.lock();
        let known = ordered.len();
        ordered.extend(self.rows[known..].keys().cloned().zip(known..));
        ordered
    }
}

/// For two keys of one table, as slices compare. Most keys differ within a word, which needs no call.
fn order(a: &[u8], b: &[u8]) -> Ordering {
    let word = |key: &[u8]| key.get(1..)?.first_chunk().copied().map(u64::from_be_bytes);
    match word(a).zip(word(b)) {
        Some((first, second)) if first != second => first.cmp(&second),
        _ => a.cmp(b),
    }
}
