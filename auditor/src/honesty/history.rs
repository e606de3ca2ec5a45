//! A player's recent matches. It is bounded, so the gate's cost per match is too.

use serde::{Deserialize, Serialize};
use sodtori_engine::Side;
use sodtori_ledger::store::Table;
use sodtori_ledger::{Mode, PlayerId};

use super::measure::{Loss, Times};

pub(super) const HISTORIES: Table<PlayerId, History> = Table::new(0x24, "recent matches");

/// For each door, so that Compete matches cannot push Play matches out of sight.
pub(super) const KEPT_PER_DOOR: usize = 16;
pub(super) const HOUR_MS: u64 = 3_600_000;

/// One match, from one player's seat.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Sighting {
    pub sealed: u64,
    pub mode: Mode,
    pub side: Side,
    pub opponent: PlayerId,
    /// The opponent had played nobody else, and at most twice.
    pub opponent_new: bool,
    pub won: bool,
    pub times: Option<Times>,
    /// How the match was lost, by whichever side.
    pub loss: Option<Loss>,
    pub game: [Option<u32>; 2],
}

/// A stretch of play with no break long enough to sleep in.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Waking {
    pub from_ms: u64,
    pub to_ms: u64,
    pub first_sealed: u64,
    pub matches: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct History {
    /// Oldest first.
    pub sightings: Vec<Sighting>,
    pub waking: Waking,
}

impl History {
    pub(super) fn is_new_to_all_but(&self, player: PlayerId) -> bool {
        self.sightings.len() < 3 && self.sightings.iter().all(|seen| seen.opponent == player)
    }

    pub(super) fn see(&mut self, sighting: Sighting, ended_at_ms: u64, sleep_hours: u64) {
        let same_door = |seen: &Sighting| seen.mode == sighting.mode;
        if self.sightings.iter().filter(|seen| same_door(seen)).count() >= KEPT_PER_DOOR
            && let Some(oldest) = self.sightings.iter().position(same_door)
        {
            self.sightings.remove(oldest);
        }
        // An import from before the stretch says nothing about it, and starts one of its own.
        if !(self.waking.to_ms..self.waking.to_ms + sleep_hours.saturating_mul(HOUR_MS))
            .contains(&ended_at_ms)
        {
            self.waking = Waking {
                from_ms: ended_at_ms,
                to_ms: ended_at_ms,
                first_sealed: sighting.sealed,
                matches: 0,
            };
        }
        self.waking.to_ms = ended_at_ms;
        self.waking.matches += 1;
        self.sightings.push(sighting);
    }

    /// Newest first.
    pub(super) fn recent(&self) -> impl Iterator<Item = &Sighting> + Clone {
        self.sightings.iter().rev()
    }
}
