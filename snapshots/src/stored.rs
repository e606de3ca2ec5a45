//! The stored form of a timeline's snapshots.

use std::num::NonZeroU16;

use bincode::config::{Config, standard};

use crate::Fold;

const CHECKSUM_BYTES: usize = 8;

/// The limit keeps a damaged length from asking for gigabytes.
fn config() -> impl Config {
    standard().with_limit::<{ 8 << 20 }>()
}

/// Frame `i` is the state after `(i + 1) * every` events, then a checksum. An empty one is lost.
#[derive(Clone, Debug)]
pub(crate) struct Snapshots {
    pub(crate) every: NonZeroU16,
    stored: Vec<Vec<u8>>,
    /// As the checksums cover it.
    origin: Vec<u8>,
}

impl Snapshots {
    /// Reads what `to_bytes` wrote. Anything else counts as no snapshots at all.
    pub(crate) fn from_bytes(
        origin: &impl Fold,
        bytes: &[u8],
        fallback_every: NonZeroU16,
    ) -> Snapshots {
        let decoded = bincode::decode_from_slice(bytes, config());
        let ((every, stored), _) = decoded.unwrap_or(((fallback_every, Vec::new()), 0));
        Snapshots { every, stored, origin: encode(origin) }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        bincode::encode_to_vec((self.every, &self.stored), config()).unwrap_or_default()
    }

    /// The state after `count` events, which must be a positive multiple of `every`.
    pub(crate) fn get<F: Fold>(&self, count: usize) -> Option<F> {
        let snapshot = self.stored.get(self.index(count))?;
        let (state, sum) = snapshot.split_last_chunk::<CHECKSUM_BYTES>()?;
        if *sum != self.checksum(count, state) {
            return None;
        }
        bincode::serde::decode_from_slice(state, config()).ok().map(|(state, _)| state)
    }

    /// Says whether that changed it.
    pub(crate) fn set<F: Fold>(&mut self, count: usize, state: &F) -> bool {
        let index = self.index(count);
        let mut snapshot = encode(state);
        snapshot.extend(self.checksum(count, &snapshot));
        if self.stored.len() <= index {
            self.stored.resize(index + 1, Vec::new());
        }
        std::mem::replace(&mut self.stored[index], snapshot) != self.stored[index]
    }

    /// Drops the snapshots that cover more than `count` events.
    pub(crate) fn truncate(&mut self, count: usize) {
        self.stored.truncate(count / usize::from(self.every.get()));
    }

    fn index(&self, count: usize) -> usize {
        count / usize::from(self.every.get()) - 1
    }

    /// Covers the origin and the count, so a snapshot from another match or place is damage too.
    fn checksum(&self, count: usize, state: &[u8]) -> [u8; CHECKSUM_BYTES] {
        let mut sum = [0; CHECKSUM_BYTES];
        let mut hasher = blake3::Hasher::new();
        hasher.update(b"sodtori/snapshot/1").update(&(count as u64).to_be_bytes());
        hasher.update(&self.origin).update(state).finalize_xof().fill(&mut sum);
        sum
    }
}

fn encode(state: &impl Fold) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(128);
    let _ = bincode::serde::encode_into_std_write(state, &mut bytes, config());
    bytes
}
