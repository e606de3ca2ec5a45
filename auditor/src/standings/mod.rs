//! Who has the goop: a fold over the journal, kept in tables that can be thrown away.

mod apply;
mod board;
mod boards;
mod follower;
mod outcome;
mod refold;
mod rows;
mod share;
mod tables;

pub use board::{Board, Place, Ranked};
pub use boards::{Boards, Start};
pub use follower::Standings;
pub use outcome::Outcome;
pub use refold::Difference;
pub use share::Share;
pub use tables::{
    BY_END, CALENDAR, COUNTERS, Counter, EMPIRE, Empire, HISTORY, ROWS, Row, SESSIONS,
    SessionChange, TALLIES, Tally,
};
