use std::sync::Arc;

use sodtori_ledger::journal::{self, Judge};
use sodtori_ledger::store::{Job, Table, Turns, View};
use sodtori_ledger::{Ledger, LedgerError};

use super::Thresholds;
use super::judging::Bench;

pub(super) const CURSOR: Table<(), u64> = Table::new(0x20, "gate cursor");
pub(super) const ENTRIES_PER_STEP: usize = 512;

pub struct Gate {
    pub(super) ledger: Arc<Ledger>,
    pub(super) limits: Thresholds,
    pub(super) stepping: Turns,
}

impl Gate {
    pub fn new(ledger: Arc<Ledger>, limits: Thresholds) -> Gate {
        Gate { ledger, limits, stepping: Turns::default() }
    }

    /// The first journal entry that the gate has not seen.
    pub fn position(&self) -> Result<u64, LedgerError> {
        Ok(self.ledger.db().get(&CURSOR, &())?.unwrap_or(0))
    }

    /// Judges some entries. The statuses, the gate's state and its cursor are one commit, so a
    /// crash neither skips nor doubles a verdict. Says whether there were any entries.
    pub fn step(&self) -> Result<bool, LedgerError> {
        let _stepping = self.stepping.take(self.ledger.db(), Job::Judge)?;
        let mut txn = self.ledger.db().txn();
        let from = txn.guard(&CURSOR, &())?.unwrap_or(0);
        let entries = journal::read(self.ledger.db(), from, ENTRIES_PER_STEP)?;
        if entries.is_empty() {
            return Ok(false);
        }
        let mut bench = Bench {
            ledger: &self.ledger,
            limits: &self.limits,
            txn: &mut txn,
            verdicts: Vec::new(),
        };
        bench.hear(&entries)?;
        let (verdicts, mut next) = (bench.verdicts, from + entries.len() as u64);
        // Only now is the journal locked, so that judging never holds up a match's end.
        let mut appender = self.ledger.appender()?;
        appender.txn = txn;
        for (sealed, verdict) in verdicts {
            // The gate need not read back its own entries, if they come straight after the last.
            next += u64::from(appender.judge(sealed, Judge::Gate, verdict) == next);
        }
        appender.txn.put(&CURSOR, &(), &next);
        appender.commit()?;
        Ok(true)
    }
}
