use sodtori_auditor::standings::{Share, TALLIES};
use sodtori_engine::Side;
use sodtori_ledger::store::{StoreError, Table, Txn, View};
use sodtori_ledger::{Code, Mode};

use crate::service::{Caller, Service, retry};
use crate::wire::{Appeal, NewAppeal};
use crate::{Problem, ProblemCode};

/// By match. Each player has at most one.
pub(super) const APPEALS: Table<u64, Vec<Appeal>> = Table::new(0x40, "appeals");
pub(super) const OPEN_APPEALS: Table<u64, ()> = Table::new(0x41, "open appeals");

/// A ruling answers every appeal made before it.
pub(super) fn close(txn: &mut Txn<'_>, sealed: u64) -> Result<(), StoreError> {
    if let Some(mut appeals) = txn.guard(&APPEALS, &sealed)? {
        appeals.iter_mut().for_each(|appeal| appeal.open = false);
        txn.put(&APPEALS, &sealed, &appeals);
        txn.delete(&OPEN_APPEALS, &sealed);
    }
    Ok(())
}

impl Service {
    pub fn appeal(&self, caller: &Caller, code: Code, new: &NewAppeal) -> Result<Appeal, Problem> {
        let note = super::note("a note", new.note.as_deref().unwrap_or_default())?;
        let log = self.hold(code)?.log;
        let side =
            Side::BOTH.into_iter().find(|&side| log.start().players[side] == caller.player.into());
        let side = side.ok_or_else(|| {
            ProblemCode::NotSeated.because(format!("you have no seat in match {code}"))
        })?;
        let needless = |why: &str| {
            ProblemCode::NothingToAppeal
                .because(format!("match {code} {why}, so there is nothing to appeal"))
        };
        if !matches!(log.start().mode, Mode::Play | Mode::Compete) {
            return Err(needless("is of a kind that is never ranked"));
        }
        let (sealed, summary) =
            log.entry().zip(log.summary()).ok_or_else(|| needless("has not ended"))?;
        self.settle()?;
        let verdict = self.db().get(&TALLIES, &sealed)?.and_then(|tally| tally.verdict);
        if Share::of(&summary, verdict.as_ref(), side).is_some() {
            return Err(needless("counts for you"));
        }
        retry(|| {
            let mut txn = self.db().txn();
            let mut appeals = txn.guard(&APPEALS, &sealed)?.unwrap_or_default();
            if appeals.iter().any(|appeal| appeal.player == caller.player) {
                return Err(ProblemCode::AlreadyAppealed
                    .because(format!("you have appealed match {code}, which can be done once")));
            }
            let appeal = Appeal {
                code: summary.code,
                player: caller.player,
                note: note.clone(),
                at: self.now_ms(),
                open: true,
            };
            appeals.push(appeal.clone());
            txn.put(&APPEALS, &sealed, &appeals);
            txn.put(&OPEN_APPEALS, &sealed, &());
            txn.commit()?;
            Ok(appeal)
        })
    }

    pub(in crate::service) fn appeals_of(&self, sealed: u64) -> Result<Vec<Appeal>, Problem> {
        Ok(self.db().get(&APPEALS, &sealed)?.unwrap_or_default())
    }
}
