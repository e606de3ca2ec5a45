//! Chained and signed matches, the journal, and the store beneath them.
//!
//! Every event is folded by the engine before it is appended, whether it was played here, imported
//! or uploaded.
//!
//! This crate is internal to `sodtori`, and its interface may change in any release.

pub mod backup;
mod canonical;
mod chain;
mod code;
mod data_dir;
mod error;
mod event;
mod ids;
pub mod journal;
mod key_file;
mod key_history;
mod keyring;
mod keys;
mod ledger;
mod live;
mod match_log;
mod portable;
mod record;
mod replay;
mod replay_json;
pub mod store;
mod text;
pub mod tlog;

pub use canonical::{action_sig, end_sig, start_sig};
pub use chain::{Folded, Start, Step};
pub use code::Code;
pub use data_dir::{DataDir, DataDirError, make_private_dir, write_private};
pub use error::LedgerError;
pub use event::{ActionEvent, EndEvent, Event, Mode, Origin, StartEvent};
pub use ids::{PlayerId, Seat};
pub use key_file::KeyFile;
pub use key_history::{Handover, KeyUse};
pub use keys::{PublicKey, Receipt, SecretKey, Sig, Signature};
pub use ledger::{ARCHIVE, Ledger, SEALED};
pub use live::Held;
pub use match_log::{MAX_EVENTS, MatchLog};
pub use record::Record;
pub use replay::{REPLAY_FORMAT, Replay, Seal};
pub use text::{TextError, excerpt};
