//! Rule XII: was it real play? The gate follows the journal and gives each match a status.

mod gate;
mod plain;
mod witness;

pub use gate::Gate;
pub use plain::plain_verdict;
pub use witness::{Mark, Marks, WITNESSES, Witness};
