//! The one row that stops every write, on every node.

use serde::{Deserialize, Serialize};

use super::Table;

pub(super) const KEY: &[u8] = &[0];
pub const HALT: Table<(), Halt> = Table::new(KEY[0], "halt");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Halt {
    /// `attempt` tells one restore from another.
    #[error("a restore into this store is under way, or was cut short and must be run again")]
    Restoring { attempt: u64 },
    #[error(
        "this ledger was restored from a backup, and is read-only until its operator runs `sodtori restore --confirm`"
    )]
    Restored { copied_at_ms: u64 },
    /// The restore is journalled, and live matches are being aborted.
    #[error("this ledger is read-only until `sodtori restore --confirm` has run to its end")]
    Aborting,
    #[error("this ledger has moved: `backup --final` retired this copy, which is read-only")]
    Retired { at_ms: u64 },
}
