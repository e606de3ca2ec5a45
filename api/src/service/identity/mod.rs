//! Who is calling, and who is behind a player's id.

mod accounts;
mod firebase;
mod google_keys;
pub(super) mod names;
pub(super) mod players;
pub(super) mod secrets;
mod sign_in;
mod staff;

pub(super) use firebase::Firebase;
pub use sign_in::{Caller, Visit};
pub use staff::{Audience, Role};
