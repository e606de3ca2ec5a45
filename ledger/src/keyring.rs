//! The ledger's keys, and the secret that this process signs with. Another node may rotate the key
//! at any time, so every commit that carries a signature expects the history to be as we know it.

use std::sync::Arc;

use parking_lot::RwLock;

use crate::journal::{Entry, JOURNAL};
use crate::store::{StoreError, Table, Txn, View, failed};
use crate::{KeyUse, Ledger, PublicKey, SecretKey};

/// By their place in the history. The first key is in entry 0.
pub(crate) const LATER_KEYS: Table<u64, KeyUse> = Table::new(0x03, "keys");

pub(crate) struct Keyring(RwLock<Ring>);

struct Ring {
    /// Oldest first.
    keys: Vec<KeyUse>,
    /// It may have been retired.
    secret: Option<Arc<SecretKey>>,
}

/// The name of the ledger in a store, and its keys. `None` if there is none.
pub(crate) fn history(view: &impl View) -> Result<Option<(String, Vec<KeyUse>)>, StoreError> {
    let (name, key, at) = match view.first(JOURNAL.all())? {
        None => return Ok(None),
        Some((0, Entry::Opened { name, key, at_ms })) => (name, key, at_ms),
        Some(_) => return Err(JOURNAL.damaged(&0)),
    };
    let first = KeyUse { key, from_entry: 0, at, handover: None };
    let later = view.scan(LATER_KEYS.all()).map(|row| row.map(|(_, used)| used));
    Ok(Some((name, [Ok(first)].into_iter().chain(later).collect::<Result<_, _>>()?)))
}

impl Keyring {
    pub(crate) fn new(keys: Vec<KeyUse>, secret: Option<SecretKey>) -> Keyring {
        Keyring(RwLock::new(Ring { keys, secret: secret.map(Arc::new) }))
    }
}

impl Ring {
    fn current(&self) -> PublicKey {
        self.keys[self.keys.len() - 1].key
    }

    fn signer(&self) -> Result<Arc<SecretKey>, StoreError> {
        self.secret.clone().filter(|secret| secret.public() == self.current()).ok_or_else(|| {
            failed("the key was rotated on another node: copy its signing.key to this one")
        })
    }
}

impl Ledger {
    /// Oldest first.
    pub fn keys(&self) -> Vec<KeyUse> {
        self.keyring.0.read().keys.clone()
    }

    pub fn public_key(&self) -> PublicKey {
        self.keyring.0.read().current()
    }

    /// Learns of rotations by other nodes, and looks for the new key in this node's key file.
    pub fn follow_keys(&self) -> Result<(), StoreError> {
        let known = self.keyring.0.read().keys.len();
        let later = self.db().page(LATER_KEYS.all().from(&(known as u64)), usize::MAX)?;
        if later.is_empty() && self.signer().is_ok() {
            return Ok(());
        }
        let mut ring = self.keyring.0.write();
        let learnt = ring.keys.len() - known;
        ring.keys.extend(later.into_iter().skip(learnt).map(|(_, used)| used));
        let file = ring.secret.as_ref().and_then(|secret| secret.file.as_ref());
        if let Some(secret) = file.and_then(|file| file.load(Some(ring.current()))) {
            ring.secret = Some(Arc::new(secret));
        }
        Ok(())
    }

    /// Journals a new key under the signatures of the old and the new. The old one is destroyed.
    pub fn rotate(&self, seed: [u8; 32], now_ms: u64) -> Result<(), StoreError> {
        let mut appender = self.appender()?;
        let (old, place) = self.signer_for(&mut appender.txn)?;
        let new = SecretKey::from_seed(seed).kept_in(old.file.clone());
        if let Some(file) = &new.file {
            file.stage(&new)
                .map_err(|error| failed(format!("the key file cannot be written: {error}")))?;
        }
        let used = KeyUse::handed_over(self.name(), &old, &new, appender.position(), now_ms);
        appender.hand_over(&used);
        appender.txn.put(&LATER_KEYS, &(u64::from(place) + 1), &used);
        // Held across the commit, so that no thread finds the handover before its key.
        let mut ring = self.keyring.0.write();
        appender.commit()?;
        ring.keys.push(used);
        let promoted = new.file.as_ref().and_then(|file| file.load(Some(used.key)));
        ring.secret = Some(Arc::new(promoted.unwrap_or(new)));
        Ok(())
    }

    /// The key in force, for signing what is durable already.
    pub fn signer(&self) -> Result<Arc<SecretKey>, StoreError> {
        self.keyring.0.read().signer()
    }

    /// The key in force and its place in the history. `txn` commits only while it still is.
    pub(crate) fn signer_for(
        &self,
        txn: &mut Txn<'_>,
    ) -> Result<(Arc<SecretKey>, u32), StoreError> {
        let known = self.keyring.0.read().keys.len() as u64;
        if self.db().get(&LATER_KEYS, &known)?.is_some() || self.signer().is_err() {
            self.follow_keys()?;
        }
        let ring = self.keyring.0.read();
        txn.expect(&LATER_KEYS, &(ring.keys.len() as u64), None);
        Ok((ring.signer()?, ring.keys.len() as u32 - 1))
    }

    pub(crate) fn key_at(&self, place: u32) -> Result<Option<PublicKey>, StoreError> {
        let known = || self.keyring.0.read().keys.get(place as usize).map(|used| used.key);
        known().map_or_else(|| self.follow_keys().map(|()| known()), |key| Ok(Some(key)))
    }
}
