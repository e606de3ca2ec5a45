//! All that happens with no client's help: timeouts, expiry, pairing and clean-up.

use parking_lot::Mutex;
use sodtori_engine::Ending;
use sodtori_ledger::Code;
use sodtori_ledger::store::View;

use super::bookings::{BOOKINGS, DUE, Stage};
use super::downtime::Pulse;
use super::lobby::{IDEMPOTENCY_KEYS, KEY_EXPIRIES};
use super::queue::TICKETS;
use crate::service::{Service, retry};
use crate::{Problem, ProblemCode};

const BOOKINGS_PER_SWEEP: usize = 256;
const NOTED_LIMIT: usize = 100_000;
/// One match that cannot be read must not hold up those behind it.
const DAMAGED_PAUSE_MS: u64 = 3_600_000;

#[derive(Default)]
pub(in crate::service) struct Sweeper {
    pulse: Mutex<Pulse>,
    /// Only to clean up sooner: a match that is forgotten here is met at its last deadline.
    sealed: Mutex<Vec<Code>>,
}

impl Sweeper {
    pub(super) fn note_sealed(&self, code: Code) {
        let mut sealed = self.sealed.lock();
        if sealed.len() < NOTED_LIMIT {
            sealed.push(code);
        }
    }
}

impl Service {
    /// Does a bounded share of what is due, and says whether more is.
    pub fn tick(&self) -> Result<bool, Problem> {
        let mut pulse = self.sweeper.pulse.lock();
        // One reading of the clock serves throughout, so a jump is recorded before it is acted on.
        let now_ms = self.now_ms();
        let anything_open =
            self.db().first(DUE.all())?.is_some() || self.db().first(TICKETS.all())?.is_some();
        self.beat(&mut pulse, now_ms, anything_open)?;
        let due = self.db().page(DUE.all().before(&(now_ms + 1)), BOOKINGS_PER_SWEEP)?;
        let sealed: Vec<_> = {
            let mut noted = self.sweeper.sealed.lock();
            let taken = noted.len().min(BOOKINGS_PER_SWEEP);
            noted.drain(..taken).collect()
        };
        for code in due.iter().map(|((_, code), ())| code).chain(&sealed) {
            retry(|| self.attend(*code, now_ms))?;
        }
        let mut txn = self.db().txn();
        // What is still filed here belongs to no booking.
        due.iter().for_each(|(key, ())| txn.delete(&DUE, key));
        for (key, ()) in self.db().page(KEY_EXPIRIES.all().before(&now_ms), BOOKINGS_PER_SWEEP)? {
            txn.delete(&KEY_EXPIRIES, &key);
            txn.delete(&IDEMPOTENCY_KEYS, &key.1);
        }
        txn.commit()?;
        self.pair(now_ms)?;
        Ok(due.len().max(sealed.len()) == BOOKINGS_PER_SWEEP)
    }

    /// Takes a booking one step on, and files it for a time after `now_ms` unless it is gone.
    fn attend(&self, code: Code, now_ms: u64) -> Result<(), Problem> {
        let mut txn = self.db().txn();
        let Some(mut booking) = txn.guard(&BOOKINGS, &code)? else { return Ok(()) };
        let held = match self.ledger.hold(code).map_err(Problem::from) {
            Err(problem) if problem.code == ProblemCode::Damaged => {
                tracing::error!(%problem);
                booking.file(&mut txn, now_ms + DAMAGED_PAUSE_MS);
                return Ok(txn.commit()?);
            }
            held => held?,
        };
        match (booking.stage, held) {
            // Another node has attended to it since it came due.
            (Stage::Expired, _) if booking.due_ms > now_ms => return Ok(()),
            (Stage::Expired, _) => self.forget(&mut txn, &booking)?,
            (_, None) => self.expire(&mut txn, booking)?,
            (_, Some(held)) if booking.mode.has_undo() => match self.expiry_ms(&booking, &held.log)
            {
                expiry_ms if expiry_ms > now_ms => booking.file(&mut txn, expiry_ms),
                _ => {
                    held.expect_unchanged(&mut txn);
                    self.expire(&mut txn, booking)?;
                }
            },
            (_, Some(mut held)) => {
                let deadline_ms = self.turn_deadline_ms(held.log.game())?;
                if let Some(late) =
                    held.log.game().position().to_act().filter(|_| deadline_ms <= Some(now_ms))
                {
                    self.finish(&mut held, Ending::timeout(late))?;
                }
                // Until the standings have a match, its booking is how its summons are found.
                match held.log.entry() {
                    Some(sealed) if self.standings.position()? > sealed => {
                        self.forget(&mut txn, &booking)?
                    }
                    Some(_) => booking.file(&mut txn, now_ms + 500),
                    None => booking.file(&mut txn, deadline_ms.unwrap_or(0).max(now_ms + 1)),
                }
                return Ok(txn.commit()?);
            }
        }
        txn.commit()?;
        self.watchers.wake(code, None);
        Ok(())
    }
}
