//! The audit of a match in the ledger's own store.

use sodtori_ledger::journal::{Entry, JOURNAL};
use sodtori_ledger::store::{StoreError, View};
use sodtori_ledger::{Code, Ledger, MatchLog, Receipt, Record};

use super::{Fault, FaultKind};

/// Refolds a record, and checks its signature and its journal entry. Gives the match too, unless
/// it is damaged beyond reading.
pub fn audit_stored(
    ledger: &Ledger,
    code: Code,
    record: &Record,
) -> Result<(Option<MatchLog>, Vec<Fault>), StoreError> {
    let log = match record.refold(ledger, code) {
        Ok((log, _)) => log,
        Err(damage) => return Ok((None, vec![Fault::new(FaultKind::Record, damage)])),
    };
    let mut faults = Vec::from_iter(log.signed_head().as_ref().and_then(seal_fault));
    if let Some(position) = log.entry() {
        let entry = match ledger.db().get(&JOURNAL, &position) {
            Err(StoreError::Damaged { .. }) => None,
            entry => entry?,
        };
        faults.extend(journal_fault(&log, position, entry.as_ref()));
    }
    Ok((Some(log), faults))
}

pub(super) fn seal_fault(head: &Receipt) -> Option<Fault> {
    let detail = "the stored signature does not cover the stored events";
    (!head.verifies()).then(|| Fault::new(FaultKind::Seal, detail).at(head.seq))
}

pub(super) fn journal_fault(log: &MatchLog, position: u64, entry: Option<&Entry>) -> Option<Fault> {
    let expected = log.summary().map(Entry::Sealed);
    let what = format!("journal entry {position}");
    if log.entry() != Some(position) {
        return Some(Fault::differs(
            FaultKind::Journal,
            "the match's entry",
            position,
            log.entry(),
        ));
    }
    let shown = |entry: Option<&Entry>| entry.map(|entry| format!("{entry:?}"));
    (expected.as_ref() != entry || entry.is_none())
        .then(|| Fault::differs(FaultKind::Journal, &what, shown(expected.as_ref()), shown(entry)))
}
