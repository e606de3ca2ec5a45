use serde::{Deserialize, Serialize};
use tlog_tiles::{EMPTY_HASH, Hash, node_hash, record_hash};

/// The roots of the complete subtrees that make up a tree, largest first. That is enough to go on
/// appending to it, so a journal of any length can be hashed as it streams by.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frontier {
    size: u64,
    peaks: Vec<[u8; 32]>,
}

impl Frontier {
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Appends an entry. `completed` gets the level, index and hash of each node that it finishes.
    pub fn push(&mut self, entry: &[u8], mut completed: impl FnMut(u8, u64, Hash)) {
        let (mut hash, mut level) = (record_hash(entry), 0);
        while let Some(left) = self.peaks.pop_if(|_| self.size >> level & 1 == 1) {
            (hash, level) = (node_hash(Hash(left), hash), level + 1);
            completed(level, self.size >> level, hash);
        }
        self.peaks.push(hash.0);
        self.size += 1;
    }

    pub fn root(&self) -> Hash {
        self.peaks
            .iter()
            .rev()
            .map(|peak| Hash(*peak))
            .reduce(|right, left| node_hash(left, right))
            .unwrap_or(EMPTY_HASH)
    }
}
