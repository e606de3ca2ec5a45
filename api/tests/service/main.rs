//! The service on a clock that the test moves, over a store that fails when told to.

mod clocks;
mod faults;
mod rig;
