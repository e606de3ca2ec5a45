//! Ending all that was in play when a backup was taken. The lost history may have signed other
//! events for those matches, and a `START` for any invitation.

use sodtori_engine::Ending;
use sodtori_ledger::store::View;
use sodtori_ledger::{Code, LedgerError};

use super::bookings::{BOOKINGS, Stage};
use crate::Problem;
use crate::service::{Service, retry};

impl Service {
    /// Works while the ledger is halted. Gives the matches that it aborted.
    pub(in crate::service) fn abort_all(&self) -> Result<Vec<Code>, Problem> {
        let mut aborted = Vec::new();
        for row in self.db().scan(BOOKINGS.all()) {
            let (code, booking) = row?;
            if booking.stage == Stage::Waiting {
                let mut txn = self.db().txn();
                txn.despite_halt();
                self.expire(&mut txn, booking)?;
                txn.commit()?;
            } else if !booking.mode.has_undo() && retry(|| self.abort_halted(code))? {
                aborted.push(booking.code);
            }
            self.watchers.wake(code, None);
        }
        Ok(aborted)
    }

    fn abort_halted(&self, code: Code) -> Result<bool, Problem> {
        let held = match self.ledger.hold(code) {
            Err(LedgerError::Damaged { .. }) => None,
            held => held?,
        };
        let Some(mut held) = held.filter(|held| held.log.entry().is_none()) else {
            return Ok(false);
        };
        held.log.end(Ending::ABORTED, self.stamp_ms(&held.log))?;
        let mut appender = self.ledger.appender()?;
        appender.txn.despite_halt();
        held.expect_unchanged(&mut appender.txn);
        appender.seal(&mut held.log)?;
        appender.commit()?;
        self.sweeper.note_sealed(code);
        Ok(true)
    }
}
