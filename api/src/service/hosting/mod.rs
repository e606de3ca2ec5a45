//! Live matches. Invitations, tickets and deadlines are stored records, so a restart loses nothing.

mod aborting;
mod acting;
mod bookings;
mod downtime;
mod lobby;
mod pairing;
mod queue;
mod saving;
mod state;
mod streams;
mod sweep;
mod watchers;

pub use streams::{Message, Resume, Sent, Spot};
pub(super) use sweep::Sweeper;
pub(crate) use watchers::Watch;
pub(super) use watchers::Watchers;

/// Whether a request made something, or repeated one that had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Made,
    Repeated,
}
