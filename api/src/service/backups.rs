//! Taking a backup, and going on from one.

use sodtori_ledger::backup::Copying;
use sodtori_ledger::store::{HALT, Halt};

use super::{Service, retry};
use crate::wire::{BackupOrder, Confirmed};
use crate::{Problem, ProblemCode};

impl Service {
    pub fn backup(&self, order: &BackupOrder) -> Result<Copying, Problem> {
        // A store that has stopped taking writes is the one most in need of a backup.
        if let Err(problem) = self.settle() {
            tracing::warn!(%problem, "the backup's statuses and standings are behind its journal");
        }
        if order.is_final {
            if order.with_key {
                self.ledger.follow_keys().and_then(|()| self.ledger.signer())?;
            }
            self.ledger.retire(self.now_ms())?;
        }
        retry(|| Ok(self.ledger.copy(self.now_ms(), order.is_final, order.with_key)?))
    }

    /// Journals the restore, aborts what was live, and only then takes writes again. If it is cut
    /// short, it is safe to call again.
    pub fn confirm_restore(&self) -> Result<Confirmed, Problem> {
        retry(|| {
            let mut appender = self.ledger.appender()?;
            let copied_at_ms = match appender.txn.guard(&HALT, &())? {
                Some(Halt::Restored { copied_at_ms }) => copied_at_ms,
                // The copy that it moved to may have signed anything since.
                Some(Halt::Retired { at_ms }) => at_ms,
                Some(Halt::Aborting) => return Ok(()),
                Some(Halt::Restoring { .. }) | None => {
                    return Err(ProblemCode::NotRestored.because(
                        "this ledger is not read-only, so there is no restore to confirm",
                    ));
                }
            };
            self.ledger.signer()?;
            appender.txn.despite_halt();
            appender.txn.put(&HALT, &(), &Halt::Aborting);
            appender.note_restore(copied_at_ms, self.now_ms());
            Ok(appender.commit()?)
        })?;
        let (aborted, mut txn) = (self.abort_all()?, self.db().txn());
        txn.despite_halt();
        txn.expect(&HALT, &(), Some(&Halt::Aborting));
        txn.delete(&HALT, &());
        txn.commit()?;
        self.settle().map(|()| Confirmed { aborted })
    }
}
