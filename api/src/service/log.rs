//! The transparency log, and the key that signs it.

use rand::RngExt;
use sodtori_auditor::proof::Export;
use sodtori_ledger::journal::{self, Entry};
use sodtori_ledger::store::Stored;
use sodtori_ledger::{Code, tlog};

use super::{Service, retry};
use crate::wire::{Consistency, Inclusion, Keys};
use crate::{Problem, ProblemCode};

fn base64(hashes: &[tlog::Hash]) -> Vec<String> {
    hashes.iter().map(ToString::to_string).collect()
}

impl Service {
    /// A signed note that covers all that the journal held when this was called, and its size.
    pub fn checkpoint(&self) -> Result<(String, u64), Problem> {
        retry(|| {
            self.settle_tree(journal::length(self.db())?)?;
            let head = self.tree.head(self.ledger.name())?;
            Ok((self.ledger.sign_checkpoint(&head)?, head.size))
        })
    }

    pub(crate) fn tile(&self, path: &str) -> Result<Vec<u8>, Problem> {
        let missing = || {
            ProblemCode::NoSuchTile
                .because("the log has no such tile yet: /log/checkpoint gives its size")
        };
        tlog::tile(self.db(), self.tree.position()?, path)?.ok_or_else(missing)
    }

    pub(crate) fn inclusion(&self, code: Code) -> Result<Inclusion, Problem> {
        let unsealed = || {
            ProblemCode::NotSealed
                .because(format!("match {code} is not in the journal: it is live, or it has undo"))
        };
        let index = self.log(code)?.entry().ok_or_else(unsealed)?;
        let (summary, (checkpoint, size)) =
            (journal::summary(self.db(), index)?, self.checkpoint()?);
        let (entry, hashes) = (
            const_hex::encode(Entry::Sealed(summary).to_bytes()),
            base64(&tlog::inclusion(self.db(), size, index)?),
        );
        Ok(Inclusion { code: summary.code, index, entry, size, hashes, checkpoint })
    }

    pub(crate) fn consistency(&self, from: u64, to: Option<u64>) -> Result<Consistency, Problem> {
        let (_, size) = self.checkpoint()?;
        let to = to.unwrap_or(size);
        if from == 0 || from > to || to > size {
            return Err(ProblemCode::BadRequest
                .because(format!("from and to must be sizes in order, from 1 to {size}")));
        }
        Ok(Consistency { from, to, hashes: base64(&tlog::consistency(self.db(), to, from)?) })
    }

    pub(crate) fn keys(&self) -> Keys {
        let (ledger, current) = (self.ledger.name().to_owned(), self.ledger.public_key());
        Keys {
            verifier_key: tlog::verifier_key(&ledger, current),
            ledger,
            current,
            keys: self.ledger.keys(),
        }
    }

    pub fn rotate_key(&self) -> Result<Keys, Problem> {
        let seed = self.rng().random();
        retry(|| Ok(self.ledger.rotate(seed, self.now_ms())?))?;
        self.settle()?;
        Ok(self.keys())
    }

    pub fn export(&self, season: &str) -> Result<Export, Problem> {
        let (note, size) = self.checkpoint()?;
        let calendar = self.calendar_now()?;
        let scope = self.one_season(&calendar, season)?;
        Ok(Export::new(scope, calendar, note, size))
    }

    pub fn export_piece(&self, export: &mut Export) -> Result<Option<Vec<u8>>, Problem> {
        Ok(export.next_piece(&self.ledger)?)
    }
}
