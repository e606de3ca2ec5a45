use std::num::NonZeroU16;

use parking_lot::Mutex;
use rand::Rng;
use serde::{Deserialize, Serialize};
use sodtori_engine::Sides;
use utoipa::ToSchema;

use crate::journal::{Appender, Entry, JOURNAL};
use crate::live::LIVE;
use crate::store::{Db, StoreError, Table, Txn, View};
use crate::{
    Code, LedgerError, MatchLog, PublicKey, REPLAY_FORMAT, Receipt, Record, Replay, Seal,
    SecretKey, Start,
};

/// Every sealed match.
pub const ARCHIVE: Table<Code, Record> = Table::new(0x01, "archive");

/// A key that the ledger has signed with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeyUse {
    pub key: PublicKey,
    /// The journal entry that brought it in.
    pub from_entry: u64,
    pub at: u64,
}

/// The only writer of matches and of the journal.
pub struct Ledger {
    db: Db,
    name: String,
    secret: SecretKey,
    keys: Vec<KeyUse>,
    pub(crate) snapshot_every: NonZeroU16,
    /// Keeps this process's appenders from racing. Preconditions guard against any other.
    pub(crate) appending: Mutex<()>,
}

impl Ledger {
    /// Opens the ledger in `db`, or starts one there.
    pub fn open(
        db: Db,
        secret: SecretKey,
        snapshot_every: NonZeroU16,
        now_ms: u64,
    ) -> Result<Ledger, LedgerError> {
        let found = secret.public();
        if db.first(JOURNAL.all())?.is_none() {
            let name = format!("sodtori-{}", const_hex::encode(&found.0[..8]));
            let mut txn = db.txn();
            txn.insert(&JOURNAL, &0, &Entry::Opened { name, key: found, at_ms: now_ms });
            txn.commit()?;
        }
        let Some(Entry::Opened { name, key, at_ms }) = db.get(&JOURNAL, &0)? else {
            return Err(JOURNAL.damaged(&0).into());
        };
        if key != found {
            return Err(LedgerError::WrongKey { expected: key, found });
        }
        let keys = vec![KeyUse { key, from_entry: 0, at: at_ms }];
        Ok(Ledger { db, name, secret, keys, snapshot_every, appending: Mutex::new(()) })
    }

    pub fn db(&self) -> &Db {
        &self.db
    }

    /// Every `START` binds this name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Oldest first.
    pub fn keys(&self) -> &[KeyUse] {
        &self.keys
    }

    pub fn public_key(&self) -> PublicKey {
        self.secret.public()
    }

    /// A match that holds only its `START`. Nothing is stored yet.
    pub fn start(&self, code: Code, start: Start) -> MatchLog {
        MatchLog::new(&self.name, code, start, self.snapshot_every)
    }

    /// Begins a commit that adds to the journal.
    pub fn appender(&self) -> Result<Appender<'_>, StoreError> {
        Appender::new(self)
    }

    /// Whether `code` is unused. If so, `txn` commits only while it still is.
    pub fn claim(&self, txn: &mut Txn<'_>, code: Code) -> Result<bool, StoreError> {
        let free = txn.get(&LIVE, &code)?.is_none() && txn.get(&ARCHIVE, &code)?.is_none();
        if free {
            txn.expect(&LIVE, &code, None);
            txn.expect(&ARCHIVE, &code, None);
        }
        Ok(free)
    }

    /// Claims a new random code.
    pub fn new_code(&self, txn: &mut Txn<'_>, rng: &mut impl Rng) -> Result<Code, StoreError> {
        for _ in 0..64 {
            let code = Code::random(rng);
            if self.claim(txn, code)? {
                return Ok(code);
            }
        }
        Err(StoreError::Failed("no share code is free".into()))
    }

    /// A match, sealed or live.
    pub fn find(&self, code: Code) -> Result<Option<MatchLog>, LedgerError> {
        Ok(self.hold(code)?.map(|held| held.log))
    }

    /// The replay document of a stored match, folded from event 0.
    pub fn replay(&self, log: &mut MatchLog, names: Sides<String>) -> Result<Replay, LedgerError> {
        let events = log.events_from(0)?;
        let Receipt { code, seq, key, signature, .. } = self.signed_head(log);
        Ok(Replay {
            format: REPLAY_FORMAT,
            code,
            names,
            events,
            seal: Seal { key, seq, signature },
        })
    }

    /// The receipt for event `seq` of a stored match. Tutorial and Practice give none.
    pub fn receipt(&self, log: &mut MatchLog, seq: u16) -> Result<Option<Receipt>, LedgerError> {
        if log.start.mode.has_undo() {
            return Ok(None);
        }
        if seq == log.head.seq {
            return Ok(Some(self.signed_head(log)));
        }
        let frame = log.frame(seq)?;
        Ok(Some(self.secret.sign_head(log.code, frame.seq, frame.sig)))
    }

    /// Stores a sealed match's rebuilt snapshots. Its events and its seal stay as they are.
    pub fn mend(&self, txn: &mut Txn<'_>, log: &mut MatchLog) {
        if log.entry.is_some() && log.mended() {
            let record = self.pack(log);
            txn.put(&ARCHIVE, &log.code, &record);
        }
    }

    fn signed_head(&self, log: &mut MatchLog) -> Receipt {
        *log.signed
            .get_or_insert_with(|| self.secret.sign_head(log.code, log.head.seq, log.head.sig))
    }

    pub(crate) fn pack(&self, log: &mut MatchLog) -> Record {
        let signed = self.signed_head(log);
        let key = self.keys.iter().position(|used| used.key == signed.key).unwrap_or_default();
        Record::pack(log, &signed, key as u32)
    }
}
