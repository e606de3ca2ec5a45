use std::sync::Arc;

use sodtori_ledger::journal::{self, Entry, Judge};
use sodtori_ledger::store::{Table, View};
use sodtori_ledger::{Ledger, LedgerError};

use super::plain_verdict;

const CURSOR: Table<(), u64> = Table::new(0x20, "gate cursor");
const ENTRIES_PER_STEP: usize = 512;

pub struct Gate {
    ledger: Arc<Ledger>,
}

impl Gate {
    pub fn new(ledger: Arc<Ledger>) -> Gate {
        Gate { ledger }
    }

    /// The first journal entry that the gate has not seen.
    pub fn position(&self) -> Result<u64, LedgerError> {
        Ok(self.ledger.db().get(&CURSOR, &())?.unwrap_or(0))
    }

    /// Judges some matches, in one commit with the cursor. Says whether there were new entries.
    pub fn step(&self) -> Result<bool, LedgerError> {
        let mut appender = self.ledger.appender()?;
        let from = appender.txn.guard(&CURSOR, &())?.unwrap_or(0);
        let entries = journal::read(self.ledger.db(), from, ENTRIES_PER_STEP)?;
        if entries.is_empty() {
            return Ok(false);
        }
        for (position, entry) in &entries {
            if let Entry::Sealed(summary) = entry {
                appender.judge(*position, Judge::Gate, plain_verdict(summary));
            }
        }
        appender.txn.put(&CURSOR, &(), &(from + entries.len() as u64));
        appender.commit()?;
        Ok(true)
    }
}
