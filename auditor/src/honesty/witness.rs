//! What the service saw of a match besides its moves. It is private, and outside the chain.

use serde::{Deserialize, Serialize};
use sodtori_engine::Sides;
use sodtori_ledger::store::{Db, StoreError, Table, View};

use crate::Season;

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
    /// When the match entered the ledger.
    pub noted_at_ms: u64,
}

impl Marks {
    /// Two unknown devices are not the same one.
    pub fn shares_device(&self, other: &Marks) -> bool {
        self.device.is_some() && self.device == other.device
    }
}

/// Drops some marks whose season ended over `kept_ms` ago, and says whether there were any. Marks
/// of matches from `unjudged` on stay, as the gate has yet to see them.
pub fn drop_old_marks(
    db: &Db,
    unjudged: u64,
    now_ms: u64,
    kept_ms: u64,
) -> Result<bool, StoreError> {
    let mut txn = db.txn();
    let old = |(_, witness): &(u64, Witness)| {
        Season::quarter_at(witness.noted_at_ms)
            .quarter_span_ms()
            .is_some_and(|span| span.end + kept_ms <= now_ms)
    };
    let oldest = db.page(WITNESSES.all().before(&unjudged), 1024)?;
    let dropped =
        oldest.into_iter().filter(old).map(|(sealed, _)| txn.delete(&WITNESSES, &sealed)).count();
    txn.commit().map(|()| dropped > 0)
}
