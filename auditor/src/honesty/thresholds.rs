use serde::{Deserialize, Serialize};

/// The `[honesty]` settings. `docs/honesty.md` gives the reason for each default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// A match with fewer timed moves says nothing by itself.
    pub timed_moves: u16,
    /// Too even: spread over mean is under this, and the slowest move is under `even_slowest` medians.
    pub even_spread: f32,
    pub even_slowest: f32,
    /// The same, with the slowest tenth of moves left out, so that a few pauses hide nothing.
    pub steady_spread: f32,
    pub steady_slowest: f32,
    /// Too fast: nine moves in ten take less than this.
    pub fast_ms: u32,
    /// This many scripted-looking matches among the last `scripted_of` exclude. One fewer is a doubt.
    pub scripted_matches: usize,
    pub scripted_of: usize,
    /// A pause is a move of this many medians. `unpaused_moves` in a row without one exclude.
    pub pause_medians: f32,
    pub unpaused_moves: u32,
    /// The same game this often in a player's history excludes. Once fewer is a doubt.
    pub repeats: usize,
    /// Play for this long with no break of `sleep_hours` excludes. Half as long is a doubt.
    pub sleepless_hours: u64,
    pub sleep_hours: u64,
    /// A loser who summoned less than this was not farming.
    pub thrown_summons: u8,
    /// A loss is quick if it took at most this many of the loser's turns for each summon.
    pub quick_turns_per_summon: u16,
    /// Passing up this many captures, and making none, is throwing.
    pub passed_captures: u16,
    /// Points over ten matches: 20 for a thrown one, 10 for a hollow one, 7 for a shutout.
    pub farmed_points: u32,
    pub farmed_doubt_points: u32,
    /// Beating this many accounts that share one device excludes.
    pub accounts_on_one_device: usize,
    /// This many wins against new accounts, in a player's history, can raise a doubt.
    pub new_accounts: usize,
    /// The volume limits. 0 is no limit.
    pub pair_day_limit: u32,
    pub pair_season_limit: u32,
    pub play_season_limit: u32,
    /// How long device and network marks outlive their season.
    pub marks_kept_days: u32,
}

impl Default for Thresholds {
    fn default() -> Thresholds {
        Thresholds {
            timed_moves: 15,
            even_spread: 0.36,
            even_slowest: 1.95,
            steady_spread: 0.27,
            steady_slowest: 1.55,
            fast_ms: 300,
            scripted_matches: 4,
            scripted_of: 5,
            pause_medians: 2.3,
            unpaused_moves: 240,
            repeats: 4,
            sleepless_hours: 72,
            sleep_hours: 4,
            thrown_summons: 4,
            quick_turns_per_summon: 4,
            passed_captures: 3,
            farmed_points: 90,
            farmed_doubt_points: 70,
            accounts_on_one_device: 5,
            new_accounts: 14,
            pair_day_limit: 10,
            pair_season_limit: 50,
            play_season_limit: 100,
            marks_kept_days: 90,
        }
    }
}

impl Thresholds {
    /// Refuses values that would accuse everyone.
    pub fn check(&self) -> Result<(), &'static str> {
        let counts =
            [self.scripted_matches, self.repeats, self.accounts_on_one_device, self.new_accounts];
        let amounts = [
            self.farmed_points,
            self.farmed_doubt_points,
            self.unpaused_moves,
            self.timed_moves.into(),
        ];
        if counts.iter().any(|&count| count < 2) {
            Err(
                "honesty.scripted_matches, repeats, accounts_on_one_device and new_accounts must be at least 2",
            )
        } else if amounts.contains(&0) || self.sleepless_hours < 2 || self.passed_captures == 0 {
            Err("honesty's points, moves, hours and captures must be above 0")
        } else {
            Ok(())
        }
    }
}
