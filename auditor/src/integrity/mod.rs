//! Is a log sound? Every audit folds from event 0, and reports all the faults that it finds.

mod document;
mod events;
mod fault;
mod stored;
mod sweep;

pub use document::{DocumentAudit, audit_document};
pub use fault::{Fault, FaultKind};
pub use stored::audit_stored;
pub use sweep::{Stage, Swept, sweep};
