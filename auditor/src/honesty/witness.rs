//! What the service saw of a match besides its moves. It is private, and outside the chain.

use serde::{Deserialize, Serialize};
use sodtori_engine::Sides;
use sodtori_ledger::store::Table;

/// By the match's journal position. A match with nothing to note has no row.
pub const WITNESSES: Table<u64, Witness> = Table::new(0x21, "device and network marks");

/// A keyed hash of a device id or a network address.
pub type Mark = [u8; 8];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Marks {
    pub device: Option<Mark>,
    pub network: Option<Mark>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Witness {
    pub marks: Sides<Marks>,
}

impl Marks {
    /// Two unknown devices are not the same one.
    pub fn shares_device(&self, other: &Marks) -> bool {
        self.device.is_some() && self.device == other.device
    }
}
