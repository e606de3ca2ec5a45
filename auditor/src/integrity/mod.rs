//! Is a log sound? Every audit folds from event 0, and reports all the faults that it finds.

mod derived;
mod document;
mod events;
mod fault;
mod stored;
mod sweep;
mod trust;

pub use document::{DocumentAudit, audit_document};
pub use fault::{Fault, FaultKind};
pub use stored::audit_stored;
pub(crate) use stored::status_fault;
pub use sweep::{Stage, Swept, sweep};
pub use trust::Trust;
