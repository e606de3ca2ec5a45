use std::num::NonZeroU16;

use parking_lot::{Mutex, RwLock};
use rand::Rng;
use sodtori_engine::Sides;

use crate::journal::{Appender, Entry, JOURNAL};
use crate::key_file::KeyFile;
use crate::live::LIVE;
use crate::store::{Db, StoreError, Table, Txn, View};
use crate::tlog::Checkpoint;
use crate::{
    Code, KeyUse, LedgerError, MatchLog, PublicKey, REPLAY_FORMAT, Receipt, Record, Replay, Seal,
    SecretKey, Signature, Start,
};

/// Every sealed match.
pub const ARCHIVE: Table<Code, Record> = Table::new(0x01, "archive");

/// The keys after the first, which is in entry 0.
pub(crate) const LATER_KEYS: Table<u64, KeyUse> = Table::new(0x03, "keys");

/// The only writer of matches and of the journal.
pub struct Ledger {
    db: Db,
    name: String,
    /// The key in force, and all keys, oldest first.
    signer: RwLock<(SecretKey, Vec<KeyUse>)>,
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
        let first = KeyUse { key, from_entry: 0, at: at_ms, handover: None };
        let later = db.scan(LATER_KEYS.all()).map(|row| row.map(|(_, used)| used));
        let keys: Vec<_> = [Ok(first)].into_iter().chain(later).collect::<Result<_, _>>()?;
        let expected = keys[keys.len() - 1].key;
        if expected != found {
            return Err(LedgerError::WrongKey { expected, found });
        }
        Ok(Ledger {
            db,
            name,
            signer: RwLock::new((secret, keys)),
            snapshot_every,
            appending: Mutex::new(()),
        })
    }

    /// Journals a new key under the signatures of the old and the new. The old one is destroyed.
    pub fn rotate(&self, seed: [u8; 32], now_ms: u64) -> Result<(), StoreError> {
        let failed = |error: std::io::Error| {
            StoreError::Failed(format!("the key file cannot be written: {error}"))
        };
        let mut appender = self.appender()?;
        // Held across the commit, so that the old key signs nothing after the handover.
        let (secret, keys) = &mut *self.signer.write();
        let new = SecretKey::from_seed(seed).kept_in(secret.1.clone());
        new.1.as_ref().map_or(Ok(()), |file| file.stage(seed)).map_err(failed)?;
        let used = KeyUse::handed_over(&self.name, secret, &new, appender.position(), now_ms);
        appender.hand_over(&used);
        appender.commit()?;
        keys.push(used);
        *secret = new;
        secret.1.as_ref().map_or(Ok(()), KeyFile::promote).map_err(failed)
    }

    /// `None` for a tree that lacks the latest handover, which this key must not vouch for.
    pub fn sign_checkpoint(&self, head: &Checkpoint) -> Option<String> {
        let (secret, keys) = &*self.signer.read();
        head.sign(secret).filter(|_| keys.last().is_some_and(|used| used.from_entry < head.size))
    }

    pub(crate) fn sign(&self, message: &[u8]) -> Signature {
        self.signer.read().0.sign(message)
    }

    pub(crate) fn key_at(&self, index: usize) -> Option<PublicKey> {
        self.signer.read().1.get(index).map(|used| used.key)
    }

    pub fn db(&self) -> &Db {
        &self.db
    }

    /// Every `START` binds this name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Oldest first.
    pub fn keys(&self) -> Vec<KeyUse> {
        self.signer.read().1.clone()
    }

    pub fn public_key(&self) -> PublicKey {
        self.signer.read().0.public()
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
            keys: Some(self.keys()).filter(|keys| keys.len() > 1).unwrap_or_default(),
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
        Ok(Some(self.signer.read().0.sign_head(log.code, frame.seq, frame.sig)))
    }

    /// Stores a sealed match's rebuilt snapshots. Its events and its seal stay as they are.
    pub fn mend(&self, txn: &mut Txn<'_>, log: &mut MatchLog) {
        if log.entry.is_some() && log.mended() {
            let record = self.pack(log);
            txn.put(&ARCHIVE, &log.code, &record);
        }
    }

    fn signed_head(&self, log: &mut MatchLog) -> Receipt {
        *log.signed.get_or_insert_with(|| {
            self.signer.read().0.sign_head(log.code, log.head.seq, log.head.sig)
        })
    }

    pub(crate) fn pack(&self, log: &mut MatchLog) -> Record {
        let signed = self.signed_head(log);
        let key =
            self.signer.read().1.iter().position(|used| used.key == signed.key).unwrap_or_default();
        Record::pack(log, &signed, key as u32)
    }
}
