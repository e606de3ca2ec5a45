//! Reading and writing stored matches. Live ones are kept apart from the archive, so that their
//! space comes back.

use sodtori_store::{Result, StoreError, Txn, View};

use crate::tables::{LATER_KEYS, LIVE};
use crate::{ARCHIVE, Code, Ledger, LedgerError, MatchLog, Record, SEALED};

/// A match, with the record that it was read from. Writing it back fails with a conflict if
/// anyone else has written meanwhile: this is the compare of compare-and-append.
#[derive(Clone, Debug)]
pub struct LoadedMatch {
    pub log: MatchLog,
    read: Option<Record>,
}

impl LoadedMatch {
    /// A match that starts under a code that was only just claimed.
    pub fn claimed(log: MatchLog) -> LoadedMatch {
        LoadedMatch { log, read: None }
    }

    /// A match that starts under a reserved code.
    pub fn reserved(log: MatchLog) -> LoadedMatch {
        LoadedMatch { log, read: Some(Record(Vec::new())) }
    }

    /// Makes `txn` commit only if the match is still as it was read, which a sealed one never is.
    pub fn expect_unchanged(&self, txn: &mut Txn<'_>) {
        txn.expect(&LIVE, &self.log.code, self.read.as_ref());
    }
}

fn unless_damaged<T>(row: Result<Option<T>>) -> Result<Option<T>> {
    match row {
        Err(StoreError::Damaged { .. }) => Ok(None),
        row => row,
    }
}

impl Ledger {
    /// Stores a sealed match's rebuilt snapshots. Its events and its seal stay as they are.
    pub fn mend(&self, txn: &mut Txn<'_>, log: &mut MatchLog) {
        let Some((signed, entry)) = log.signed.zip(log.entry).filter(|_| log.mended()) else {
            return;
        };
        if let Some(place) = self.keys().iter().position(|used| used.key == signed.key) {
            txn.put(&ARCHIVE, &entry, &Record::pack(log, &signed, place as u32));
        }
    }

    /// A match, sealed or live.
    pub fn find(&self, code: Code) -> Result<Option<MatchLog>, LedgerError> {
        Ok(self.load(code)?.map(|loaded| loaded.log))
    }

    /// The match that the journal sealed at `position`.
    pub fn archived(&self, position: u64, code: Code) -> Result<MatchLog, LedgerError> {
        let missing = || LedgerError::Damaged { code, why: "the archive lacks it".into() };
        self.db().get(&ARCHIVE, &position)?.ok_or_else(missing)?.unpack(self, code)
    }

    /// In two round trips. `None` for a match that is not sealed, or is damaged.
    pub fn sealed_each(&self, codes: &[Code]) -> Result<Vec<Option<MatchLog>>> {
        let index = self.db().fetch(codes.iter().map(|code| SEALED.bytes_of(code)))?;
        let positions = codes.iter().map(|code| unless_damaged(index.get(&SEALED, code)));
        let positions = positions.collect::<Result<Vec<_>>>()?;
        let records = self
            .db()
            .fetch(positions.iter().flatten().map(|position| ARCHIVE.bytes_of(position)))?;
        let log = |(&code, position): (&Code, Option<u64>)| {
            let Some(position) = position else { return Ok(None) };
            let record = unless_damaged(records.get(&ARCHIVE, &position))?;
            Ok(record.and_then(|record| record.unpack(self, code).ok()))
        };
        codes.iter().zip(positions).map(log).collect()
    }

    /// Keeps a claimed code for a match that will start later.
    pub fn reserve(&self, txn: &mut Txn<'_>, code: Code) {
        txn.put(&LIVE, &code, &Record(Vec::new()));
    }

    /// The stored record of a match. Sealing it drops its live record, in the same commit.
    pub fn record(&self, code: Code) -> Result<Option<Record>> {
        let next_key = self.keyring.read().keys.len() as u64;
        let rows = self.db().fetch([
            LIVE.bytes_of(&code),
            SEALED.bytes_of(&code),
            LATER_KEYS.bytes_of(&next_key),
        ])?;
        // In this order, a match that is sealed between the reads is still found.
        if let Some(live) = rows.get(&LIVE, &code)? {
            // So that writing it back needs no read of its own.
            if rows.get(&LATER_KEYS, &next_key)?.is_some() {
                self.follow_keys()?;
            }
            return Ok(Some(live).filter(|record| !record.0.is_empty()));
        }
        let Some(position) = rows.get(&SEALED, &code)? else { return Ok(None) };
        self.db().get(&ARCHIVE, &position)?.ok_or_else(|| ARCHIVE.damaged(&position)).map(Some)
    }

    /// Up to `limit` codes that are live or reserved, in order, from just after `after`.
    pub fn live_codes(&self, after: Option<Code>, limit: usize) -> Result<Vec<Code>> {
        let rows = self.db().page(LIVE.all().resume(after.as_ref()), limit)?;
        Ok(rows.into_iter().map(|(code, _)| code).collect())
    }

    /// Reads a match in order to append to it.
    pub fn load(&self, code: Code) -> Result<Option<LoadedMatch>, LedgerError> {
        let Some(record) = self.record(code)? else { return Ok(None) };
        Ok(Some(LoadedMatch { log: record.unpack(self, code)?, read: Some(record) }))
    }

    /// Signs the head and writes the match back as live.
    pub fn keep_live(&self, txn: &mut Txn<'_>, loaded: &mut LoadedMatch) -> Result<()> {
        loaded.expect_unchanged(txn);
        if loaded.read.as_ref().is_none_or(|read| read.0.is_empty()) {
            self.follow_keys()?;
        }
        let record = self.pack(txn, &mut loaded.log)?;
        txn.put(&LIVE, &loaded.log.code, &record);
        txn.announce(loaded.log.code);
        loaded.read = Some(record);
        Ok(())
    }

    /// Drops a reservation, or a match with undo. A match that gave receipts stays.
    pub fn clear_live(&self, txn: &mut Txn<'_>, code: Code) -> Result<(), LedgerError> {
        let Some(record) = txn.guard(&LIVE, &code)? else { return Ok(()) };
        let spent = record.0.is_empty() || record.unpack(self, code)?.start.mode.has_undo();
        if !spent {
            return Err(LedgerError::NotEnded(code));
        }
        txn.delete(&LIVE, &code);
        txn.announce(code);
        Ok(())
    }
}
