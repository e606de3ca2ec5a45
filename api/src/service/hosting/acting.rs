//! What a seated player can do: act, resign and undo.

use std::time::Instant;

use sodtori_engine::{Action, EndReason, Ending, Side};
use sodtori_ledger::store::Answer;
use sodtori_ledger::{Code, Event, Folded, Held, LedgerError, MatchLog, Seat};

use super::Effect;
use super::bookings::BOOKINGS;
use crate::service::{Caller, Service, retry};
use crate::wire::{Appended, NewAction};
use crate::{Problem, ProblemCode};

/// An action that is folded in, and not yet known to be durable.
pub(crate) struct Played {
    held: Held,
    before: Folded,
    event: Event,
    then: Vec<Event>,
    began: Instant,
}

/// The caller's side. With both seats, the side to act.
pub(super) fn side_of(log: &MatchLog, caller: &Caller) -> Option<Side> {
    let mut sides = log.game().position().to_act().into_iter().chain(Side::BOTH);
    sides.find(|&side| log.start().players[side] == caller.player.into())
}

fn seated(log: &MatchLog, caller: &Caller) -> Result<Side, Problem> {
    side_of(log, caller).ok_or_else(|| {
        ProblemCode::NotSeated.because(format!("you have no seat in match {}", log.code()))
    })
}

fn over(log: &MatchLog) -> Result<(), Problem> {
    let over =
        |ending| ProblemCode::MatchOver.because(format!("match {} is over: {ending}", log.code()));
    log.game().ending().map_or(Ok(()), |ending| Err(over(ending)))
}

impl Service {
    /// Compare-and-append: the action lands at `new.seq` or not at all.
    pub fn act(
        &self,
        caller: &Caller,
        code: Code,
        new: NewAction,
    ) -> Result<(Appended, Effect), Problem> {
        retry(|| match self.play(caller, code, new)? {
            Err(repeat) => Ok((repeat, Effect::Repeated)),
            Ok(mut played) => {
                self.save(&mut played.held, played.before)?;
                Ok((self.answer(played)?, Effect::Made))
            }
        })
    }

    /// `act` for a thread that must not block, in the usual case: a new action that ends nothing.
    /// `durable` is told how its commit went, and `acted` then answers. `None` leaves it to `act`.
    pub(crate) fn begin_act(
        &self,
        caller: &Caller,
        code: Code,
        new: NewAction,
        durable: Answer,
    ) -> Result<Option<Played>, Problem> {
        let played = self.play(caller, code, new)?.ok();
        let Some(mut played) = played.filter(|played| played.held.log.game().ending().is_none())
        else {
            return Ok(None);
        };
        let mut txn = self.db().txn();
        self.ledger.keep_live(&mut txn, &mut played.held)?;
        txn.submit(durable);
        Ok(Some(played))
    }

    pub(crate) fn acted(&self, mut played: Played) -> Result<Appended, Problem> {
        self.saved(&mut played.held.log, played.before, played.began);
        self.answer(played)
    }

    fn answer(&self, Played { mut held, event, then, .. }: Played) -> Result<Appended, Problem> {
        Ok(Appended { receipt: self.ledger.receipt(&mut held.log, event.seq())?, event, then })
    }

    /// Folds the action in, or else gives the answer that it had before.
    fn play(
        &self,
        caller: &Caller,
        code: Code,
        new: NewAction,
    ) -> Result<Result<Played, Appended>, Problem> {
        let (NewAction { seq, verb, from, dir }, began) = (new, Instant::now());
        let (action, mut held) = (Action { verb, from, dir }, self.hold(code)?);
        let (side, last) = (seated(&held.log, caller)?, held.log.head().seq);
        if seq <= last {
            return self.repeat(&mut held.log, caller, seq, action).map(Err);
        }
        over(&held.log)?;
        if seq - 1 > last {
            let detail = format!(
                "the match is at seq {last}, so the next action is {}, not {seq}",
                last + 1
            );
            return Err(ProblemCode::SeqAhead.because(detail));
        }
        if held.log.game().position().to_act() != Some(side) {
            return Err(ProblemCode::NotYourTurn
                .because(format!("you are {side}, and {} is to act", !side)));
        }
        let before = *held.log.head();
        let event = held.log.act(action, self.stamp_ms(&held.log))?;
        let then = self.play_on(&mut held.log)?;
        Ok(Ok(Played { held, before, event, then, began }))
    }

    /// The first answer again, if event `seq` is this caller's same action.
    fn repeat(
        &self,
        log: &mut MatchLog,
        caller: &Caller,
        seq: u16,
        action: Action,
    ) -> Result<Appended, Problem> {
        let (seats, mut events) = (log.start().players, log.events_from(seq)?.into_iter());
        let taken_by = match events.next() {
            Some(Event::Action(acted))
                if acted.action() == action && seats[acted.actor] == caller.player.into() =>
            {
                let then = events.take_while(|event| match event {
                    Event::Action(reply) => seats[reply.actor] == Seat::CPU,
                    Event::End(end) => {
                        matches!(end.reason, EndReason::Captured | EndReason::Stalled)
                    }
                    Event::Start(_) => false,
                });
                return Ok(Appended {
                    event: Event::Action(acted),
                    receipt: self.ledger.receipt(log, seq)?,
                    then: then.collect(),
                });
            }
            Some(Event::Action(acted)) => format!("{}'s {}", acted.actor, acted.action()),
            Some(Event::End(end)) => format!("the END ({})", end.ending()),
            _ => "the START".to_owned(),
        };
        let detail = format!(
            "seq {seq} is taken by {taken_by}, and the match is at seq {}: catch up first",
            log.head().seq
        );
        Err(ProblemCode::SeqTaken.because(detail))
    }

    /// A repeat gets the same answer.
    pub fn resign(&self, caller: &Caller, code: Code) -> Result<Appended, Problem> {
        retry(|| {
            let mut held = self.hold(code)?;
            let side = seated(&held.log, caller)?;
            let seats = held.log.start().players;
            let own = |loser| {
                seats[loser] == seats[side]
                    && held.log.game().ending() == Some(Ending::resigned(loser))
            };
            if !Side::BOTH.into_iter().any(own) {
                over(&held.log)?;
                self.finish(&mut held, Ending::resigned(side))?;
            }
            let seq = held.log.head().seq;
            let event = held.log.events_from(seq)?.pop().ok_or(LedgerError::NotEnded(code))?;
            Ok(Appended {
                event,
                receipt: self.ledger.receipt(&mut held.log, seq)?,
                then: Vec::new(),
            })
        })
    }

    /// The operator ends a live match as a `no_contest`.
    pub fn abort(&self, code: Code) -> Result<(), Problem> {
        retry(|| {
            let mut held = self.hold(code)?;
            over(&held.log)?;
            self.finish(&mut held, Ending::ABORTED)
        })
    }

    /// Keeps the events up to `keep`, or else up to just before the caller's last action.
    pub fn undo(&self, caller: &Caller, code: Code, keep: Option<u16>) -> Result<(), Problem> {
        retry(|| {
            let (mut held, mut txn) = (self.hold(code)?, self.db().txn());
            seated(&held.log, caller)?;
            if !held.log.start().mode.has_undo() {
                return Err(LedgerError::NoUndo.into());
            }
            let keep = keep.map_or_else(|| before_own_event(&mut held.log), Ok)?;
            if keep >= held.log.head().seq {
                return Ok(());
            }
            held.log.undo_to(keep)?;
            self.play_on(&mut held.log)?;
            self.ledger.keep_live(&mut txn, &mut held)?;
            let mut booking =
                txn.guard(&BOOKINGS, &code)?.ok_or_else(|| Problem::no_match(code))?;
            booking.undone_at_ms = Some(self.now_ms());
            txn.put(&BOOKINGS, &code, &booking);
            txn.commit()?;
            self.watchers.wake(code, None);
            Ok(())
        })
    }
}

/// The latest earlier `seq` at which it was for a person to choose.
fn before_own_event(log: &mut MatchLog) -> Result<u16, Problem> {
    for seq in (0..log.head().seq).rev() {
        let game = log.frame(seq)?.game;
        let chooser = game.position().to_act().filter(|_| game.forced_ending().is_none());
        if chooser.is_some_and(|side| log.start().players[side] != Seat::CPU) {
            return Ok(seq);
        }
    }
    Err(ProblemCode::NothingToUndo.because("you have not acted yet, so there is nothing to undo"))
}
