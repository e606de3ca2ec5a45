//! Play around the clock.

use super::{Evidence, strength};
use crate::honesty::history::{HOUR_MS, History, Waking};
use crate::honesty::{Detector, Thresholds};

pub(super) fn detect(history: &History, limits: &Thresholds) -> Option<Evidence> {
    let Waking { from_ms, to_ms, first_sealed, matches } = history.waking;
    let (hours, needed) = ((to_ms - from_ms) / HOUR_MS, limits.sleepless_hours);
    // Slow matches can time out through the night, so a thin trickle of endings is not waking.
    let strength = strength(hours, needed / 2, needed).filter(|_| matches >= hours)?;
    let pooled = format!(
        "finished {matches} matches in {hours} hours with no break of {} hours ({needed} hours exclude)",
        limits.sleep_hours
    );
    let awake = history.recent().filter(|seen| seen.sealed >= first_sealed);
    Some(Evidence::new(Detector::NoSleep, strength, pooled, awake, |_| {
        "it ended in that stretch".into()
    }))
}
