use sodtori_auditor::honesty::Thresholds;
use sodtori_engine::RuleSet;
use sodtori_ledger::{Code, Folded, MatchLog, Replay};

use super::Service;
use crate::wire::{Frame, RuleSetRow, Rules, VolumeLimits};
use crate::{Problem, ProblemCode};

pub(super) fn frame_of(code: Code, Folded { game, seq, sig }: Folded) -> Frame {
    let (turn, position, at) = (game.turns(), game.position(), game.last_at_ms());
    Frame {
        code,
        seq,
        turn,
        position,
        match_goop: game.summons(),
        captures: game.captures(),
        at,
        sig,
    }
}

impl Service {
    pub fn replay(&self, code: Code) -> Result<Replay, Problem> {
        let mut log = self.log(code)?;
        let names = self.names_of(log.start().players)?;
        Ok(self.ledger.replay(&mut log, names)?)
    }

    pub fn frame(&self, code: Code, seq: u64) -> Result<Frame, Problem> {
        let mut log = self.log(code)?;
        let last = log.head().seq;
        let seq = u16::try_from(seq).ok().filter(|&seq| seq <= last).ok_or_else(|| {
            ProblemCode::NoSuchEvent
                .because(format!("match {code} has events 0 to {last}, and no event {seq}"))
        })?;
        let folded = log.frame(seq)?;
        let mut txn = self.db().txn();
        self.ledger.mend(&mut txn, &mut log);
        if let Err(error) = txn.commit() {
            tracing::warn!(%code, %error, "a rebuilt snapshot was not stored");
        }
        Ok(frame_of(log.code(), folded))
    }

    pub(crate) fn rules(&self) -> Rules {
        let row = |&id: &RuleSet| RuleSetRow {
            id,
            boop_captures: id.boop_captures(),
            boop_friend: id.boop_friend(),
            walk_into_tato: id.walk_into_tato(),
            walk_into_friend: id.walk_into_friend(),
            momentum: id.momentum(),
        };
        let Thresholds { pair_day_limit, pair_season_limit, play_season_limit, .. } =
            self.settings.honesty;
        let limits = VolumeLimits {
            pair_per_day: pair_day_limit,
            pair_per_season: pair_season_limit,
            play_per_season: play_season_limit,
        };
        Rules {
            limits,
            default: self.settings.default_rules,
            rules: RuleSet::ALL.iter().map(row).collect(),
        }
    }

    pub(super) fn log(&self, code: Code) -> Result<MatchLog, Problem> {
        self.ledger.find(code)?.ok_or_else(|| Problem::no_match(code))
    }
}
