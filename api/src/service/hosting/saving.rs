//! Reading a hosted match, playing what follows by itself, and writing it back.

use std::time::Instant;

use rand::RngExt;
use sodtori_auditor::honesty::{WITNESSES, Witness};
use sodtori_engine::{Ending, Sides, greedy_action};
use sodtori_ledger::store::View;
use sodtori_ledger::{Code, Event, Folded, Held, MatchLog, Seat};

use super::bookings::{BOOKINGS, Booking};
use crate::service::Service;
use crate::{Problem, ProblemCode};

impl Service {
    /// The match, or else its booking if it has not started or has expired.
    pub(super) fn look_up(&self, code: Code) -> Result<Result<Held, Booking>, Problem> {
        if let Some(held) = self.ledger.hold(code)? {
            return Ok(Ok(held));
        }
        let booking = self.db().get(&BOOKINGS, &code)?;
        // It may have started between the two reads.
        match self.ledger.hold(code)? {
            Some(held) => Ok(Ok(held)),
            None => booking.map(Err).ok_or_else(|| Problem::no_match(code)),
        }
    }

    pub(in crate::service) fn hold(&self, code: Code) -> Result<Held, Problem> {
        self.look_up(code)?.map_err(|booking| match self.is_open_invitation(&booking) {
            true => ProblemCode::NotStarted
                .because(format!("match {code} is waiting for its second player")),
            false => ProblemCode::Expired
                .because(format!("match {code} was cancelled or has expired: start a new one")),
        })
    }

    /// The time for a match's next event, which never goes back, even if the clock does.
    pub(super) fn stamp_ms(&self, log: &MatchLog) -> u64 {
        self.now_ms().max(log.game().last_at_ms())
    }

    /// Plays the CPU's turns, and ends the match if the board or the stall limit has.
    pub(super) fn play_on(&self, log: &mut MatchLog) -> Result<Vec<Event>, Problem> {
        let mut events = Vec::new();
        loop {
            let (game, at_ms) = (*log.game(), self.stamp_ms(log));
            if let Some(ending) = game.forced_ending() {
                events.push(log.end(ending, at_ms)?);
            }
            let to_act = log
                .game()
                .position()
                .to_act()
                .filter(|&side| log.start().players[side] == Seat::CPU);
            let seed = to_act.map(|_| self.rng().random());
            match seed.and_then(|seed| greedy_action(game.position(), game.rules(), seed)) {
                Some(action) => events.push(log.act(action, at_ms)?),
                None => return Ok(events),
            }
        }
    }

    pub(super) fn finish(&self, held: &mut Held, ending: Ending) -> Result<(), Problem> {
        let before = *held.log.head();
        held.log.end(ending, self.stamp_ms(&held.log))?;
        self.save(held, before)
    }

    /// Makes the events after `before` durable, and only then tells those who watch.
    pub(super) fn save(&self, held: &mut Held, before: Folded) -> Result<(), Problem> {
        let (code, start) = (held.log.code(), *held.log.start());
        let began = Instant::now();
        if held.log.game().ending().is_none() || start.mode.has_undo() {
            let mut txn = self.db().txn();
            self.ledger.keep_live(&mut txn, held)?;
            txn.commit()?;
        } else {
            let booking = self.db().get(&BOOKINGS, &code)?;
            let marks = |side| {
                booking.as_ref().map(|booking| booking.marks_of(start.players[side].player()))
            };
            let witness = Witness {
                marks: Sides::from_fn(|side| marks(side).unwrap_or_default()),
                noted_at_ms: self.now_ms(),
            };
            let mut appender = self.ledger.appender()?;
            held.expect_unchanged(&mut appender.txn);
            let sealed = appender.seal(&mut held.log)?;
            appender.txn.put(&WITNESSES, &sealed, &witness);
            appender.commit()?;
            self.sweeper.note_sealed(code);
            self.bell.ring();
        }
        self.saved(&mut held.log, before, began);
        Ok(())
    }

    pub(super) fn saved(&self, log: &mut MatchLog, before: Folded, began: Instant) {
        self.metrics.append_seconds.observe(began.elapsed().as_secs_f64());
        self.announce(log, before);
    }
}
