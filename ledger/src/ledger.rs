use std::num::NonZeroU16;

use rand::Rng;
use sodtori_engine::Sides;

use crate::journal::{Appender, Entry, JOURNAL};
use crate::keyring::{self, Keyring};
use crate::live::LIVE;
use crate::store::{Db, StoreError, Table, Turns, Txn, View, failed};
use crate::tlog::Checkpoint;
use crate::{
    Code, LedgerError, MatchLog, PublicKey, REPLAY_FORMAT, Receipt, Record, Replay, Seal,
    SecretKey, Start,
};

/// Every sealed match, by its place in the journal. In that order, sled never rewrites old pages.
pub const ARCHIVE: Table<u64, Record> = Table::new(0x01, "archive");
pub const SEALED: Table<Code, u64> = Table::new(0x06, "archive by code");

/// The only writer of matches and of the journal.
pub struct Ledger {
    db: Db,
    name: String,
    pub(crate) keyring: Keyring,
    pub(crate) snapshot_every: NonZeroU16,
    pub(crate) appending: Turns,
}

/// Writes entry 0, and says so, unless another node got there first.
pub(crate) fn found(db: &Db, key: PublicKey, at_ms: u64) -> Result<bool, StoreError> {
    let (name, mut txn) = (format!("sodtori-{}", const_hex::encode(&key.0[..8])), db.txn());
    txn.insert(&JOURNAL, &0, &Entry::Opened { name, key, at_ms });
    match txn.commit() {
        Err(StoreError::Conflict) => Ok(false),
        written => written.map(|()| true),
    }
}

impl Ledger {
    /// Opens the ledger in `db`, or starts one there.
    pub fn open(
        db: Db,
        secret: SecretKey,
        snapshot_every: NonZeroU16,
        now_ms: u64,
    ) -> Result<Ledger, LedgerError> {
        crate::backup::refuse_half_restored(&db)?;
        let key = secret.public();
        if db.first(JOURNAL.all())?.is_none() {
            found(&db, key, now_ms)?;
        }
        let ledger = Ledger::with(db, Some(secret), snapshot_every)?;
        match ledger.public_key() {
            expected if expected == key => Ok(ledger),
            expected => Err(LedgerError::WrongKey { expected, found: key }),
        }
    }

    /// The ledger in `db`, to be read and audited. It can sign nothing.
    pub fn unsigned(db: Db, snapshot_every: NonZeroU16) -> Result<Ledger, StoreError> {
        Ledger::with(db, None, snapshot_every)
    }

    fn with(
        db: Db,
        secret: Option<SecretKey>,
        snapshot_every: NonZeroU16,
    ) -> Result<Ledger, StoreError> {
        let (name, keys) = keyring::history(&db)?.ok_or_else(|| JOURNAL.damaged(&0))?;
        let keyring = Keyring::new(keys, secret);
        Ok(Ledger { db, name, keyring, snapshot_every, appending: Turns::default() })
    }

    /// A conflict if the tree lacks the latest handover, as the new key must not vouch for it.
    pub fn sign_checkpoint(&self, head: &Checkpoint) -> Result<String, StoreError> {
        self.follow_keys()?;
        let signer = self.signer()?;
        if self.keys().iter().any(|used| used.from_entry >= head.size) {
            return Err(StoreError::Conflict);
        }
        head.sign(&signer).ok_or_else(|| failed("the ledger's name cannot head a checkpoint"))
    }

    pub fn db(&self) -> &Db {
        &self.db
    }

    /// Every `START` binds this name.
    pub fn name(&self) -> &str {
        &self.name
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
        let free = txn.get(&LIVE, &code)?.is_none() && txn.get(&SEALED, &code)?.is_none();
        if free {
            txn.expect(&LIVE, &code, None);
            txn.expect(&SEALED, &code, None);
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

    /// The match that the journal sealed at `position`.
    pub fn archived(&self, position: u64, code: Code) -> Result<MatchLog, LedgerError> {
        let missing = || LedgerError::Damaged { code, why: "the archive lacks it".into() };
        self.db.get(&ARCHIVE, &position)?.ok_or_else(missing)?.unpack(self, code)
    }

    /// The replay document of a stored match, folded from event 0.
    pub fn replay(&self, log: &mut MatchLog, names: Sides<String>) -> Result<Replay, LedgerError> {
        let events = log.events_from(0)?;
        let Receipt { code, seq, key, signature, .. } = self.signed_head(log)?;
        Ok(Replay {
            format: REPLAY_FORMAT,
            code,
            names,
            events,
            seal: Seal { key, seq, signature },
            keys: Some(self.keys()).filter(|keys| keys.len() > 1).unwrap_or_default(),
        })
    }

    /// The receipt for event `seq` of a stored match. Tutorial and Practice give none.
    pub fn receipt(&self, log: &mut MatchLog, seq: u16) -> Result<Option<Receipt>, LedgerError> {
        if log.start.mode.has_undo() {
            return Ok(None);
        }
        if seq == log.head.seq {
            return Ok(Some(self.signed_head(log)?));
        }
        let frame = log.frame(seq)?;
        Ok(Some(self.signer()?.sign_head(log.code, frame.seq, frame.sig)))
    }

    /// Stores a sealed match's rebuilt snapshots. Its events and its seal stay as they are.
    pub fn mend(&self, txn: &mut Txn<'_>, log: &mut MatchLog) {
        let Some((signed, entry)) = log.signed.zip(log.entry).filter(|_| log.mended()) else {
            return;
        };
        if let Some(place) = self.keys().iter().position(|used| used.key == signed.key) {
            txn.put(&ARCHIVE, &entry, &Record::pack(log, &signed, place as u32));
        }
    }

    fn signed_head(&self, log: &MatchLog) -> Result<Receipt, StoreError> {
        let sign = || Ok(self.signer()?.sign_head(log.code, log.head.seq, log.head.sig));
        log.signed.map_or_else(sign, Ok)
    }

    /// Signs the head with the key in force, for `txn` to store.
    pub(crate) fn pack(&self, txn: &mut Txn<'_>, log: &mut MatchLog) -> Result<Record, StoreError> {
        let (signer, place) = self.signer_for(txn)?;
        let signed = signer.sign_head(log.code, log.head.seq, log.head.sig);
        log.signed = Some(signed);
        Ok(Record::pack(log, &signed, place))
    }
}
