//! Taking in matches that were played elsewhere. A match is read, folded, and only then written.

mod draft;
mod intake;
mod moves;
mod played;
mod players;
mod uploads;
mod users;
mod values;

pub use draft::{ended_at_ms, id_of};
pub(super) use intake::{DryRuns, IMPORT_IDS_BY_MATCH};
pub use values::time as read_time;
