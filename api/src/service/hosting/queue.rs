//! The Compete queue. A player has one ticket, or one live Compete match, at a time.

use sodtori_auditor::standings::HISTORY;
use sodtori_engine::{RuleSet, Sides};
use sodtori_ledger::journal;
use sodtori_ledger::store::{Table, Txn, View};
use sodtori_ledger::{Code, Held, Mode, PlayerId};

use super::bookings::Booking;
use super::pairing::{Ticket, pairs};
use crate::service::{Caller, Service, retry};
use crate::wire::{QueuePhase, QueueState};
use crate::{Problem, ProblemCode};

pub(super) const TICKETS: Table<PlayerId, Ticket> = Table::new(0x97, "queue tickets");

/// Meeting again within this long of a match's end is an instant rematch.
const REMATCH_MS: u64 = 10 * 60_000;

const IDLE: QueueState = QueueState { state: QueuePhase::Idle, code: None };
const WAITING: QueueState = QueueState { state: QueuePhase::Waiting, code: None };

fn matched(code: Code) -> QueueState {
    QueueState { state: QueuePhase::Matched, code: Some(code) }
}

impl Service {
    pub fn join_queue(
        &self,
        caller: &Caller,
        rules: Option<RuleSet>,
    ) -> Result<QueueState, Problem> {
        let (Caller { player, marks }, rules) =
            (*caller, rules.unwrap_or(self.settings.default_rules));
        retry(|| {
            let (mut txn, now_ms) = (self.db().txn(), self.now_ms());
            let held = txn.guard(&TICKETS, &player)?;
            if self.live_compete(player)?.is_some()
                || held.is_some_and(|held| held.matched.is_none() && held.rules == rules)
            {
                return Ok(());
            }
            self.make_room(&mut txn, caller)?;
            self.limits.new_matches.admit(&player)?;
            let (counter, live) = self.counter_of(player)?;
            let goop = counter.forever + live - counter.uploaded;
            let last_opponent = self.last_opponent(player, now_ms)?;
            let ticket = Ticket {
                player,
                marks,
                rules,
                goop,
                last_opponent,
                joined_ms: now_ms,
                polled_ms: now_ms,
                matched: None,
            };
            txn.put(&TICKETS, &player, &ticket);
            Ok(txn.commit()?)
        })?;
        self.pair(self.now_ms())?;
        self.poll_queue(caller)
    }

    /// Keeps the caller's place.
    pub fn poll_queue(&self, caller: &Caller) -> Result<QueueState, Problem> {
        self.with_ticket(caller.player, |txn, ticket| {
            let now_ms = self.now_ms();
            // Most polls need no write.
            if now_ms.abs_diff(ticket.polled_ms) > u64::from(self.settings.queue.ticket_ms) / 8 {
                txn.put(&TICKETS, &caller.player, &Ticket { polled_ms: now_ms, ..ticket });
            }
            WAITING
        })
    }

    /// Leaving too late gives the match.
    pub fn leave_queue(&self, caller: &Caller) -> Result<QueueState, Problem> {
        self.with_ticket(caller.player, |txn, _| {
            txn.delete(&TICKETS, &caller.player);
            IDLE
        })
    }

    fn with_ticket(
        &self,
        player: PlayerId,
        waiting: impl Fn(&mut Txn<'_>, Ticket) -> QueueState,
    ) -> Result<QueueState, Problem> {
        retry(|| {
            let mut txn = self.db().txn();
            let state = match txn.guard(&TICKETS, &player)? {
                None => self.live_compete(player)?.map_or(IDLE, matched),
                Some(Ticket { matched: Some(code), .. }) => {
                    txn.delete(&TICKETS, &player);
                    matched(code)
                }
                Some(ticket) => waiting(&mut txn, ticket),
            };
            txn.commit()?;
            Ok(state)
        })
    }

    /// Drops those who left, and starts a match for each pair that fits.
    pub(super) fn pair(&self, now_ms: u64) -> Result<(), Problem> {
        let _pairing = self.pairing.lock();
        let ticket_ms = self.settings.queue.ticket_ms;
        let mut present = Vec::new();
        for row in self.db().scan(TICKETS.all()) {
            let (player, ticket) = row?;
            if now_ms < ticket.polled_ms + u64::from(ticket_ms) {
                present.extend(ticket.matched.is_none().then_some(ticket));
            } else if self.extended(ticket.polled_ms, ticket_ms)?.0 <= now_ms {
                let mut txn = self.db().txn();
                txn.expect(&TICKETS, &player, Some(&ticket));
                txn.delete(&TICKETS, &player);
                unless_beaten(txn.commit().map_err(Problem::from))?;
            }
        }
        pairs(&present, &self.settings.queue, now_ms)
            .into_iter()
            .try_for_each(|pair| unless_beaten(self.seat(pair)))
    }

    fn seat(&self, pair: [&Ticket; 2]) -> Result<(), Problem> {
        let mut txn = self.db().txn();
        let code = self.ledger.new_code(&mut txn, &mut *self.rng())?;
        let mut booking = Booking::new(
            code,
            Mode::Compete,
            pair[0].rules,
            Some(self.settings.matches.compete_turn_ms),
        );
        for ticket in pair {
            txn.expect(&TICKETS, &ticket.player, Some(ticket));
            txn.put(&TICKETS, &ticket.player, &Ticket { matched: Some(code), ..ticket.clone() });
            booking.admit(&mut txn, &Caller { player: ticket.player, marks: ticket.marks })?;
        }
        let seats = Sides { green: pair[0].player.into(), red: pair[1].player.into() };
        self.begin(&mut txn, &mut booking, seats, None, Held::claimed)?;
        Ok(txn.commit()?)
    }

    fn live_compete(&self, player: PlayerId) -> Result<Option<Code>, Problem> {
        for code in self.open_codes(player)? {
            if self
                .ledger
                .find(code)?
                .is_some_and(|log| log.start().mode == Mode::Compete && log.entry().is_none())
            {
                return Ok(Some(code));
            }
        }
        Ok(None)
    }

    fn last_opponent(&self, player: PlayerId, now_ms: u64) -> Result<Option<PlayerId>, Problem> {
        // A match leaves the open list only after it is in the history, so this order misses none.
        let mut ended = Vec::new();
        for code in self.open_codes(player)? {
            ended.extend(self.ledger.find(code)?.and_then(|log| log.summary()));
        }
        let recent =
            HISTORY.under(&player).from(&(player, now_ms.saturating_sub(REMATCH_MS))).reversed();
        for ((_, _, sealed), ()) in self.db().page(recent, 8)? {
            ended.push(journal::summary(self.db(), sealed)?);
        }
        let last = ended
            .into_iter()
            .filter(|summary| summary.mode == Mode::Compete)
            .max_by_key(|summary| summary.ended_at_ms);
        Ok(last.and_then(|summary| {
            summary.humans().map(|(_, seated)| seated).find(|&seated| seated != player)
        }))
    }
}

/// A ticket that changed meanwhile is looked at again by the next sweep.
fn unless_beaten(result: Result<(), Problem>) -> Result<(), Problem> {
    result.or_else(
        |problem| if problem.code == ProblemCode::Contended { Ok(()) } else { Err(problem) },
    )
}
