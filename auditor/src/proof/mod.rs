//! Proving a season, or a receipt, to someone who trusts only a public key.

mod bundle;
mod export;
mod matches;
mod receipts;
mod recount;
mod verify;

pub use bundle::{Frame, MAGIC, read_frame};
pub use export::Export;
pub use receipts::{ReceiptCheck, ReceiptOutcome, check_receipt};
pub use verify::{Leader, Verified, verify};
