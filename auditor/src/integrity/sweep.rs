//! The audit of the whole ledger, a page at a time, so that a caller can show progress.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sodtori_ledger::journal::{Entry, JOURNAL, Summary};
use sodtori_ledger::store::{StoreError, Stored, View};
use sodtori_ledger::{ARCHIVE, Code, KeyUse, Ledger, Receipt, Record};

use super::stored::{journal_fault, key_fault, seal_fault, status_fault};
use super::{Fault, FaultKind, audit_stored, derived};
use crate::standings::Standings;

const PAGE_ROWS: usize = 8192;
const SIGNATURES_PER_BATCH: usize = 256;

/// How far a sweep has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// Each entry from this position, and the match that it seals.
    Journal(u64),
    Live(Option<Code>),
    /// The index of codes, the tree and the standings.
    Derived,
}

impl Stage {
    pub const FIRST: Stage = Stage::Journal(0);
}

#[derive(Debug, Default)]
pub struct Swept {
    pub matches: u64,
    pub events: u64,
    pub faults: Vec<Fault>,
    pub next: Option<Stage>,
}

/// Audits one page. Unless `strict`, signatures are batched.
pub fn sweep(
    ledger: &Ledger,
    standings: &Standings,
    stage: Stage,
    strict: bool,
) -> Result<Swept, StoreError> {
    ledger.follow_keys()?;
    match stage {
        Stage::Journal(from) => sweep_journal(ledger, from, strict),
        Stage::Live(after) => sweep_live(ledger, after),
        Stage::Derived => {
            Ok(Swept { faults: derived::faults(ledger.db(), standings)?, ..Swept::default() })
        }
    }
}

fn sweep_journal(ledger: &Ledger, from: u64, strict: bool) -> Result<Swept, StoreError> {
    let mut swept = Swept { next: Some(Stage::Live(None)), ..Swept::default() };
    let rows = ledger.db().scan_bytes(&JOURNAL.all().from(&from).range, PAGE_ROWS)?;
    let (full, mut expected, mut entries) = (rows.len() == PAGE_ROWS, from, Vec::new());
    for (key, bytes) in rows {
        let position = JOURNAL.key_of(&key)?;
        if position != expected {
            swept.faults.push(Fault::differs(
                FaultKind::Journal,
                "the next entry",
                expected,
                position,
            ));
        }
        expected = position.saturating_add(1);
        match Entry::from_bytes(bytes) {
            Some(entry) => entries.push((position, entry)),
            None => swept.faults.push(Fault::new(FaultKind::Journal, JOURNAL.damaged(&position))),
        }
    }
    let pages = entries
        .par_chunks(SIGNATURES_PER_BATCH)
        .map(|entries| check_entries(ledger, entries, strict));
    for page in pages.collect::<Result<Vec<_>, _>>()? {
        swept.matches += page.matches;
        swept.events += page.events;
        swept.faults.extend(page.faults);
    }
    swept.next = full.then_some(Stage::Journal(expected)).or(swept.next);
    Ok(swept)
}

fn check_entries(
    ledger: &Ledger,
    entries: &[(u64, Entry)],
    strict: bool,
) -> Result<Swept, StoreError> {
    let (mut swept, mut heads) = (Swept::default(), Vec::new());
    let (Some((first, _)), Some((last, _))) = (entries.first(), entries.last()) else {
        return Ok(swept);
    };
    let span = ARCHIVE.all().from(first).before(&last.saturating_add(1));
    let (mut records, keys) =
        (BTreeMap::from_iter(ledger.db().page(span, usize::MAX)?), ledger.keys());
    for (position, entry) in entries {
        match *entry {
            Entry::Sealed(ref summary) => heads.extend(swept.check_sealed(
                ledger,
                &keys,
                (*position, summary),
                records.remove(position),
            )),
            Entry::Rotated { key, at_ms, handover } => {
                let new =
                    KeyUse { key, from_entry: *position, at: at_ms, handover: Some(handover) };
                if !keys
                    .windows(2)
                    .any(|pair| pair[1] == new && new.follows(ledger.name(), &pair[0]))
                {
                    swept.faults.push(Fault::new(
                        FaultKind::Key,
                        format!("entry {position} is no handover between the ledger's keys"),
                    ));
                }
            }
            Entry::Closed(ref certificate) => {
                if KeyUse::in_force(&keys, *position)
                    .is_none_or(|key| !certificate.is_signed_by(ledger.name(), key))
                {
                    swept.faults.push(Fault::new(
                        FaultKind::Certificate,
                        format!("entry {position} is not signed by the key in force"),
                    ));
                }
            }
            _ => swept.faults.extend(status_fault(ledger.db(), *position, entry)),
        }
    }
    swept.faults.extend(records.keys().map(|position| {
        Fault::new(
            FaultKind::Journal,
            format!("the archive holds a record at {position}, where no entry seals one"),
        )
    }));
    if strict || !Receipt::all_verify(&heads) {
        swept.faults.extend(heads.iter().filter_map(|head| Some(seal_fault(head)?.of(head.code))));
    }
    Ok(swept)
}

impl Swept {
    /// Checks all but the signature, which it returns.
    fn check_sealed(
        &mut self,
        ledger: &Ledger,
        keys: &[KeyUse],
        (position, summary): (u64, &Summary),
        record: Option<Record>,
    ) -> Option<Receipt> {
        let code = summary.code;
        self.matches += 1;
        let Some(record) = record else {
            let detail = format!("entry {position} seals a match that the archive lacks");
            self.faults.push(Fault::new(FaultKind::Journal, detail).of(code));
            return None;
        };
        let (log, wrong_snapshots) = match record.refold(ledger, code) {
            Ok(refolded) => refolded,
            Err(damage) => {
                self.faults.push(Fault::new(FaultKind::Record, damage).of(code));
                return None;
            }
        };
        self.events += u64::from(log.head().seq) + 1;
        let entry = Entry::Sealed(*summary);
        let faults = [journal_fault(&log, position, Some(&entry)), key_fault(&log, keys)];
        self.faults.extend(faults.into_iter().flatten().map(|fault| fault.of(code)));
        self.faults.extend(wrong_snapshots.into_iter().map(|seq| {
            let detail =
                "the snapshot is lost or is not the fold of the events; `rebuild` mends it";
            Fault::new(FaultKind::Snapshot, detail).at(seq as u64).of(code)
        }));
        log.signed_head()
    }
}

fn sweep_live(ledger: &Ledger, after: Option<Code>) -> Result<Swept, StoreError> {
    let codes = ledger.live_codes(after, PAGE_ROWS)?;
    let next = codes.get(PAGE_ROWS - 1).map_or(Stage::Derived, |last| Stage::Live(Some(*last)));
    let mut swept = Swept { next: Some(next), ..Swept::default() };
    for code in codes {
        let Some(record) = ledger.record(code)? else { continue };
        let (log, faults) = audit_stored(ledger, code, &record)?;
        if log.as_ref().is_some_and(|log| log.entry().is_some()) {
            continue;
        }
        swept.matches += 1;
        swept.events += log.map_or(0, |log| u64::from(log.head().seq) + 1);
        swept.faults.extend(faults.into_iter().map(|fault| fault.of(code)));
    }
    Ok(swept)
}
