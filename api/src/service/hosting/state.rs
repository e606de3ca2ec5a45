//! A match as a client sees it now.

use sodtori_auditor::honesty::{Marks, limit_reached};
use sodtori_auditor::standings::{COUNTERS, Counter};
use sodtori_engine::{Side, Sides};
use sodtori_ledger::journal::Reason;
use sodtori_ledger::store::View;
use sodtori_ledger::{Code, MatchLog, Mode, PlayerId};

use super::acting::side_of;
use super::bookings::{BOOKINGS, Booking};
use crate::Problem;
use crate::service::{Audience, Caller, Service};
use crate::wire::{Legal, MatchState, MatchVerdict, Phase, Preview};

impl Service {
    pub fn match_state(&self, code: Code, caller: Option<&Caller>) -> Result<MatchState, Problem> {
        let (mut state, booking) = match self.look_up(code)? {
            Ok(held) => {
                let booking = self.db().get(&BOOKINGS, &code)?;
                (self.started_state(&held.log, booking.as_ref(), caller)?, booking)
            }
            Err(booking) => (self.unstarted_state(&booking)?, Some(booking)),
        };
        if let (Some(caller), Some(mut booking), Phase::Waiting | Phase::Live) =
            (caller, booking, state.state)
        {
            if state.state == Phase::Waiting && booking.host() != Some(caller.player) {
                booking.people.push((caller.player, caller.marks));
            }
            state.cannot_count = self.known_obstacle(booking.mode, &booking.people)?;
            let one_device = matches!(booking.people[..], [(_, a), (_, b)] if a.shares_device(&b));
            state.can_count = Some(state.cannot_count.is_none() && !one_device);
        }
        Ok(state)
    }

    fn known_obstacle(
        &self,
        mode: Mode,
        people: &[(PlayerId, Marks)],
    ) -> Result<Option<Reason>, Problem> {
        Ok(match mode {
            Mode::Tutorial | Mode::Practice => Some(Reason::HasUndo),
            Mode::Cpu => Some(Reason::AgainstCpu),
            Mode::Play | Mode::Compete => {
                let players: Vec<_> = people.iter().map(|(player, _)| *player).collect();
                limit_reached(self.db(), &self.settings.honesty, mode, &players, self.now_ms())?
            }
        })
    }

    fn unstarted_state(&self, booking: &Booking) -> Result<MatchState, Problem> {
        let waiting = self.is_open_invitation(booking);
        let host = booking.host().map(|player| self.account(player));
        Ok(MatchState {
            code: booking.code,
            state: if waiting { Phase::Waiting } else { Phase::Expired },
            mode: booking.mode,
            rules: booking.rules,
            turn_limit_ms: booking.turn_limit_ms,
            seq: None,
            position: None,
            to_act: None,
            players: None,
            names: None,
            host: host.transpose()?,
            match_goop: Sides::default(),
            winner: None,
            end_reason: None,
            deadline_at: None,
            expires_at: waiting.then_some(booking.due_ms),
            now: self.now_ms(),
            you: None,
            can_count: None,
            cannot_count: None,
            verdict: None,
        })
    }

    fn started_state(
        &self,
        log: &MatchLog,
        booking: Option<&Booking>,
        caller: Option<&Caller>,
    ) -> Result<MatchState, Problem> {
        let (start, game) = (log.start(), log.game());
        Ok(MatchState {
            code: log.code(),
            state: if game.ending().is_some() { Phase::Ended } else { Phase::Live },
            mode: start.mode,
            rules: start.rules,
            turn_limit_ms: start.house.turn_limit_ms,
            seq: Some(log.head().seq),
            position: Some(game.position()),
            to_act: game.position().to_act(),
            players: Some(start.players),
            names: Some(self.names_of(start.players)?),
            host: None,
            match_goop: game.summons(),
            winner: game.ending().and_then(|ending| ending.winner),
            end_reason: game.ending().map(|ending| ending.reason),
            deadline_at: self.turn_deadline_ms(game)?,
            expires_at: booking
                .filter(|_| start.mode.has_undo())
                .map(|booking| self.expiry_ms(booking, log)),
            now: self.now_ms(),
            you: caller.and_then(|caller| side_of(log, caller)),
            can_count: None,
            cannot_count: None,
            verdict: log.entry().map(|sealed| self.verdict_for(sealed, caller)).transpose()?,
        })
    }

    fn verdict_for(&self, sealed: u64, caller: Option<&Caller>) -> Result<MatchVerdict, Problem> {
        let row = self.match_row(sealed, Audience::Public)?;
        let appeal = self
            .appeals_of(sealed)?
            .into_iter()
            .find(|appeal| Some(appeal.player) == caller.map(|caller| caller.player));
        let flags = row.flags.iter().map(|flag| flag.kind).collect();
        Ok(MatchVerdict {
            status: row.status,
            reason: row.reason,
            flags,
            at_fault: row.at_fault,
            appeal,
        })
    }

    /// When a Practice or Tutorial match is dropped, if nobody touches it.
    pub(super) fn expiry_ms(&self, booking: &Booking, log: &MatchLog) -> u64 {
        log.game().last_at_ms().max(booking.undone_at_ms.unwrap_or(0))
            + u64::from(self.settings.matches.practice_ms)
    }

    /// Each legal action, resolved by the same call that will play it.
    pub fn legal(&self, code: Code) -> Result<Legal, Problem> {
        let head = *self.hold(code)?.log.head();
        let (position, rules) = (head.game.position(), head.game.rules());
        let preview = |action| {
            position.resolve(rules, action).ok().map(|out| Preview {
                action,
                causes: out.causes,
                after: out.after,
            })
        };
        Ok(Legal {
            seq: head.seq + 1,
            actions: position.legal_actions(rules).filter_map(preview).collect(),
        })
    }

    /// A player's stored counter, and their summons in matches that it does not include yet.
    /// Their sum never falls, as a match passes from the one to the other.
    pub(in crate::service) fn counter_of(
        &self,
        player: PlayerId,
    ) -> Result<(Counter, u64), Problem> {
        crate::service::retry(|| {
            let (counter, mut live) = (self.db().get(&COUNTERS, &player)?, 0);
            for code in self.open_codes(player)? {
                let Some(log) = self.ledger.find(code)?.filter(|log| !log.start().mode.has_undo())
                else {
                    continue;
                };
                let next = log.entry().map(|_| self.standings.position()).transpose()?;
                if next <= log.entry() {
                    let own = Side::BOTH
                        .into_iter()
                        .filter(|&side| log.start().players[side] == player.into());
                    live += own.map(|side| u64::from(log.game().summons()[side])).sum::<u64>();
                }
            }
            if self.db().get(&COUNTERS, &player)? != counter {
                return Err(sodtori_ledger::store::StoreError::Conflict.into());
            }
            Ok((counter.unwrap_or_default(), live))
        })
    }
}
