use serde_json::Value;
use sodtori_auditor::integrity::{self, DocumentAudit, Stage, Swept, Trust};
use sodtori_ledger::store::View;
use sodtori_ledger::{ARCHIVE, Code, MatchLog, journal};

use super::{Audience, Service};
use crate::wire::{Audit, MatchStatus, Rebuilt, Sweep, SweepPart};
use crate::{Problem, ProblemCode};

impl Service {
    /// A stored match that is still live is sound, though not complete.
    pub fn audit(&self, code: Code, audience: Audience) -> Result<Audit, Problem> {
        let record = self.ledger.record(code)?.ok_or_else(|| Problem::no_match(code))?;
        let (log, faults) = integrity::audit_stored(&self.ledger, code, &record)?;
        self.metrics.audit_faults.inc_by(faults.len() as u64);
        let log = log.as_ref();
        let audit = DocumentAudit {
            code: Some(log.map_or(code, MatchLog::code)),
            events: log.map_or(0, |log| log.steps().len() + 1),
            head: None,
            complete: log.is_some_and(|log| log.game().ending().is_some()),
            faults,
        };
        self.with_status(audit.into(), log, audience)
    }

    pub(crate) fn audit_document(
        &self,
        document: &Value,
        allow_live: bool,
    ) -> Result<Audit, Problem> {
        let audit =
            integrity::audit_document(document, Trust::History(&self.ledger.keys()), allow_live);
        // A sound document stands on its own, even if the stored match is damaged.
        let stored = audit.code.and_then(|code| self.ledger.find(code).ok()?);
        let same = stored.filter(|log| Some(log.head().sig) == audit.head);
        self.with_status(audit.into(), same.as_ref(), Audience::Public)
    }

    fn with_status(
        &self,
        mut audit: Audit,
        log: Option<&MatchLog>,
        audience: Audience,
    ) -> Result<Audit, Problem> {
        let Some(log) = log.filter(|_| audit.sound && audit.complete) else { return Ok(audit) };
        audit.row = log.entry().map(|sealed| self.match_row(sealed, audience)).transpose()?;
        // A match that ended and is not in the journal was Tutorial or Practice.
        audit.status = Some(audit.row.as_ref().map_or(MatchStatus::Unranked, |row| row.status));
        audit.flags = audit.row.iter().flat_map(|row| row.flags.clone()).collect();
        self.add_dispute(&mut audit, log, audience)?;
        Ok(audit)
    }

    pub fn sweep(
        &self,
        part: Option<SweepPart>,
        cursor: Option<&str>,
        strict: bool,
    ) -> Result<Sweep, Problem> {
        let first = if part == Some(SweepPart::Derived) { Stage::Derived } else { Stage::FIRST };
        let stage =
            cursor.map_or(Ok(first), serde_json::from_str).map_err(|_| Problem::bad_cursor())?;
        let Swept { matches, events, faults, next } =
            integrity::sweep(&self.ledger, &self.standings, stage, strict)?;
        self.metrics.audit_faults.inc_by(faults.len() as u64);
        let next = next.filter(|&next| part.is_none() || next != Stage::Derived);
        let entries = journal::length(self.db())?;
        let checked = if let Some(Stage::Journal(position)) = next { position } else { entries };
        let next = next.as_ref().map(serde_json::to_string).transpose();
        let next = next.map_err(|error| ProblemCode::Internal.because(error))?;
        Ok(Sweep { matches, events, faults, checked, entries, next })
    }

    /// Refolds the snapshots and the standings, and stores what differs.
    pub fn rebuild(&self) -> Result<Rebuilt, Problem> {
        let (mut snapshots_mended, mut damaged) = (0, Vec::new());
        let mut txn = self.db().txn();
        for row in self.db().scan(ARCHIVE.all()) {
            let (position, record) = row?;
            let code = journal::summary(self.db(), position)?.code;
            match record.refold(&self.ledger, code) {
                Ok((mut log, _)) if log.mended() => {
                    self.ledger.mend(&mut txn, &mut log);
                    snapshots_mended += 1;
                    if snapshots_mended % 1000 == 0 {
                        std::mem::replace(&mut txn, self.db().txn()).commit()?;
                    }
                }
                Ok(_) => {}
                Err(_) => damaged.push(code),
            }
        }
        txn.commit()?;
        let rows_mended = self.standings.rebuild()?;
        Ok(Rebuilt { entries: self.standings.position()?, rows_mended, snapshots_mended, damaged })
    }
}
