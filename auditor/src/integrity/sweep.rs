//! The audit of the whole ledger, a page at a time, so that a caller can show progress.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sodtori_ledger::journal::{self, Entry, JOURNAL, Summary};
use sodtori_ledger::store::{StoreError, Stored, View};
use sodtori_ledger::{ARCHIVE, Code, KeyUse, Ledger, Receipt, tlog};

use super::stored::{journal_fault, key_fault, seal_fault, status_fault};
use super::{Fault, FaultKind, audit_stored};
use crate::standings::Standings;

const PAGE_ROWS: usize = 8192;
const SIGNATURES_PER_BATCH: usize = 256;
/// Past this, one fault says how many more rows differ.
const LISTED_DIFFERENCES: u64 = 10_000;

/// How far a sweep has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// Each entry from this position, and the match that it seals.
    Journal(u64),
    /// Archived matches after this code, for any that the journal lacks.
    Archive(Option<Code>),
    Live(Option<Code>),
    Tree,
    Standings,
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
    match stage {
        Stage::Journal(from) => sweep_journal(ledger, from, strict),
        Stage::Archive(after) => sweep_archive(ledger, after),
        Stage::Live(after) => sweep_live(ledger, after),
        Stage::Tree => {
            let differs = |entries: std::ops::Range<u64>| {
                let detail = format!(
                    "entries {} to {} are not those that the log's checkpoints sign",
                    entries.start,
                    entries.end.saturating_sub(1)
                );
                Fault::new(FaultKind::Checkpoint, detail)
            };
            let faults = tlog::first_difference(ledger.db())?.map(differs).into_iter().collect();
            Ok(Swept { faults, next: Some(Stage::Standings), ..Swept::default() })
        }
        Stage::Standings => Ok(Swept { faults: standings_faults(standings)?, ..Swept::default() }),
    }
}

fn sweep_journal(ledger: &Ledger, from: u64, strict: bool) -> Result<Swept, StoreError> {
    let mut swept = Swept { next: Some(Stage::Archive(None)), ..Swept::default() };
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
    for (position, entry) in entries {
        match *entry {
            Entry::Sealed(ref summary) => {
                heads.extend(swept.check_sealed(ledger, *position, summary)?)
            }
            Entry::Rotated { key, at_ms, handover } => {
                let (new, keys) = (
                    KeyUse { key, from_entry: *position, at: at_ms, handover: Some(handover) },
                    ledger.keys(),
                );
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
                if KeyUse::in_force(&ledger.keys(), *position)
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
        position: u64,
        summary: &Summary,
    ) -> Result<Option<Receipt>, StoreError> {
        let code = summary.code;
        self.matches += 1;
        let Some(record) = ledger.db().get(&ARCHIVE, &code)? else {
            let detail = format!("entry {position} seals a match that the archive lacks");
            self.faults.push(Fault::new(FaultKind::Journal, detail).of(code));
            return Ok(None);
        };
        let (log, wrong_snapshots) = match record.refold(ledger, code) {
            Ok(refolded) => refolded,
            Err(damage) => {
                self.faults.push(Fault::new(FaultKind::Record, damage).of(code));
                return Ok(None);
            }
        };
        self.events += u64::from(log.head().seq) + 1;
        let entry = Entry::Sealed(*summary);
        let faults = [journal_fault(&log, position, Some(&entry)), key_fault(&log, &ledger.keys())];
        self.faults.extend(faults.into_iter().flatten().map(|fault| fault.of(code)));
        self.faults.extend(wrong_snapshots.into_iter().map(|seq| {
            let detail =
                "the snapshot is lost or is not the fold of the events; `rebuild` mends it";
            Fault::new(FaultKind::Snapshot, detail).at(seq as u64).of(code)
        }));
        Ok(log.signed_head())
    }
}

fn sweep_archive(ledger: &Ledger, after: Option<Code>) -> Result<Swept, StoreError> {
    let rows = ledger.db().page(ARCHIVE.all().resume(after.as_ref()), PAGE_ROWS)?;
    let strays = rows.par_iter().filter(|(code, record)| {
        let sealed =
            record.claimed_entry().and_then(|entry| journal::summary(ledger.db(), entry).ok());
        sealed.is_none_or(|summary| summary.code != *code)
    });
    let detail = "the archive holds a record that no journal entry vouches for";
    let faults = strays.map(|(code, _)| Fault::new(FaultKind::Journal, detail).of(*code)).collect();
    let next =
        rows.get(PAGE_ROWS - 1).map_or(Stage::Live(None), |(last, _)| Stage::Archive(Some(*last)));
    Ok(Swept { faults, next: Some(next), ..Swept::default() })
}

fn sweep_live(ledger: &Ledger, after: Option<Code>) -> Result<Swept, StoreError> {
    let codes = ledger.live_codes(after, PAGE_ROWS)?;
    let next = codes.get(PAGE_ROWS - 1).map_or(Stage::Tree, |last| Stage::Live(Some(*last)));
    let mut swept = Swept { next: Some(next), ..Swept::default() };
    for code in codes {
        let Some(record) = ledger.record(code)?.filter(|record| record.claimed_entry().is_none())
        else {
            continue;
        };
        let (log, faults) = audit_stored(ledger, code, &record)?;
        swept.matches += 1;
        swept.events += log.map_or(0, |log| u64::from(log.head().seq) + 1);
        swept.faults.extend(faults.into_iter().map(|fault| fault.of(code)));
    }
    Ok(swept)
}

fn standings_faults(standings: &Standings) -> Result<Vec<Fault>, StoreError> {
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
