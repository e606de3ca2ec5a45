//! The same game again and again, mirrored or with colours swapped too.

use super::{Evidence, strength};
use crate::honesty::history::{History, Sighting};
use crate::honesty::{Detector, Thresholds};

pub(super) fn detect(
    history: &History,
    newest: &Sighting,
    limits: &Thresholds,
) -> Option<Evidence> {
    let shares = |seen: &Sighting, which: usize| {
        seen.game[which].is_some() && seen.game[which] == newest.game[which]
    };
    let same = history.recent().filter(|seen| shares(seen, 0) || shares(seen, 1));
    let (count, needed) = (same.clone().count(), limits.repeats);
    let strength = strength(count, (needed - 1).max(2), needed)?;
    let pooled = format!(
        "played the same game {count} times in their last {} matches, mirrored or with colours swapped too ({needed} exclude)",
        history.sightings.len()
    );
    let measured = |seen: &Sighting| {
        if shares(seen, 0) { "the same moves, up to turn 40" } else { "the same final position" }
            .to_owned()
    };
    Some(Evidence::new(Detector::RepeatedGame, strength, pooled, same, measured))
}
