//! Reading and writing stored matches. Live ones are kept apart from the archive, so that their
//! space comes back.

use sodtori_store::{Result, Txn, View};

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

/// Where a match is stored.
enum Located {
    Nowhere,
    Live(Record),
    Archive(u64),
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

    /// `find` for each code, in two round trips. One match's damage is its own error.
    pub fn find_each(&self, codes: &[Code]) -> Result<Vec<Result<Option<MatchLog>, LedgerError>>> {
        let log = |(record, &code): (Result<Option<Record>>, _)| {
            record?.map(|record| record.unpack(self, code)).transpose()
        };
        Ok(self.records(codes)?.into_iter().zip(codes).map(log).collect())
    }

    /// Keeps a claimed code for a match that will start later.
    pub fn reserve(&self, txn: &mut Txn<'_>, code: Code) {
        txn.put(&LIVE, &code, &Record(Vec::new()));
    }

    /// The stored record of a match. Sealing it drops its live record, in the same commit.
    pub fn record(&self, code: Code) -> Result<Option<Record>> {
        self.records(&[code])?.remove(0)
    }

    fn records(&self, codes: &[Code]) -> Result<Vec<Result<Option<Record>>>> {
        let next_key = self.keyring.read().keys.len() as u64;
        let keys = codes.iter().flat_map(|code| [LIVE.bytes_of(code), SEALED.bytes_of(code)]);
        let rows =
            self.db().fetch(keys.chain(codes.first().map(|_| LATER_KEYS.bytes_of(&next_key))))?;
        let locate = |code| {
            // In this order, a match that is sealed between the reads is still found.
            let Some(live) = rows.get(&LIVE, code)? else {
                return Ok(rows.get(&SEALED, code)?.map_or(Located::Nowhere, Located::Archive));
            };
            // So that writing it back needs no read of its own.
            if rows.get(&LATER_KEYS, &next_key)?.is_some() {
                self.follow_keys()?;
            }
            Ok(if live.0.is_empty() { Located::Nowhere } else { Located::Live(live) })
        };
        let located: Vec<Result<_>> = codes.iter().map(locate).collect();
        let archive = self.db().fetch(located.iter().filter_map(|located| match located {
            Ok(Located::Archive(position)) => Some(ARCHIVE.bytes_of(position)),
            _ => None,
        }))?;
        let record = |located: Result<Located>| match located? {
            Located::Nowhere => Ok(None),
            Located::Live(record) => Ok(Some(record)),
            Located::Archive(position) => archive
                .get(&ARCHIVE, &position)?
                .ok_or_else(|| ARCHIVE.damaged(&position))
                .map(Some),
        };
        Ok(located.into_iter().map(record).collect())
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
