//! The one function that turns journal entries into standings. It reads only the journal and its
//! own tables, so anyone with the journal gets the same numbers.

use std::collections::BTreeSet;

use sodtori_engine::Sides;
use sodtori_ledger::journal::{self, Entry, Judge, Summary, Verdict};
use sodtori_ledger::store::{Db, StoreError, Txn, View};
use sodtori_ledger::{Origin, PlayerId};

use super::Share;
use super::rows::Reprice;
use super::tables::*;
use crate::{Calendar, Scope};

pub(super) struct Fold<'a, 'txn> {
    /// The standings.
    pub txn: &'a mut Txn<'txn>,
    /// The journal.
    pub log: &'a Db,
    /// The stretch of it that is being applied.
    pub stretch: &'a [(u64, Entry)],
    pub calendar: Calendar,
}

pub(super) fn shares(summary: &Summary, verdict: Option<&Verdict>) -> Sides<Option<Share>> {
    Sides::from_fn(|side| Share::of(summary, verdict, side))
}

impl Fold<'_, '_> {
    pub(super) fn apply(&mut self, position: u64, entry: &Entry) -> Result<(), StoreError> {
        if self.calendar.apply(entry) {
            self.txn.put(&CALENDAR, &(), &self.calendar);
        }
        match *entry {
            Entry::Sealed(ref summary) => self.sealed(position, summary),
            Entry::Judged { sealed, judge, ref verdict } => {
                self.judged(position, sealed, judge, verdict)
            }
            Entry::Withdrew { player } => self.withdrew(player),
            Entry::OpeningBalance { player, goop } => {
                self.txn.update(&COUNTERS, &player, |counter| {
                    counter.forever = counter.forever.saturating_add(goop);
                    counter.opening = counter.opening.saturating_add(goop);
                })
            }
            Entry::Reopened { ref season, .. } => {
                season.parse().map_or(Ok(()), |scope| self.thaw(scope))
            }
            Entry::Opened { .. }
            | Entry::Restored { .. }
            | Entry::Rotated { .. }
            | Entry::Defined(_)
            | Entry::Closed(_) => Ok(()),
        }
    }

    fn sealed(&mut self, position: u64, summary: &Summary) -> Result<(), StoreError> {
        self.txn.put(&TALLIES, &position, &Tally::default());
        self.txn.put(&BY_END, &(summary.ended_at_ms, position), &());
        for (side, player) in summary.humans() {
            self.txn.put(&HISTORY, &(player, summary.ended_at_ms, position), &());
            let summons = Share::summons_for_ever(summary, side);
            self.txn.update(&COUNTERS, &player, |counter| {
                counter.forever = counter.forever.saturating_add(summons);
                counter.uploaded += if summary.origin == Origin::Uploaded { summons } else { 0 };
            })?;
        }
        Ok(())
    }

    fn judged(
        &mut self,
        position: u64,
        sealed: u64,
        judge: Judge,
        verdict: &Verdict,
    ) -> Result<(), StoreError> {
        let near = self.stretch.binary_search_by_key(&sealed, |(position, _)| *position);
        let summary = match near.map(|index| &self.stretch[index].1) {
            Ok(Entry::Sealed(summary)) => *summary,
            _ => journal::summary(self.log, sealed)?,
        };
        let mut tally = self.txn.get(&TALLIES, &sealed)?.ok_or_else(|| TALLIES.damaged(&sealed))?;
        if tally.ruled && judge == Judge::Gate {
            return Ok(());
        }
        let (old, new) =
            (shares(&summary, tally.verdict.as_ref()), shares(&summary, Some(verdict)));
        (tally.verdict, tally.ruled) = (Some(verdict.clone()), judge == Judge::Moderator);
        for (side, player) in summary.humans() {
            if let Some(Share { steals: steal @ 1.., .. }) = new[side]
                && tally.steal_paid == 0
            {
                self.txn.update(&COUNTERS, &player, |counter| {
                    counter.forever = counter.forever.saturating_add(steal)
                })?;
                tally.steal_paid = steal as u8;
            }
        }
        self.txn.put(&TALLIES, &sealed, &tally);
        let change =
            Sides::from_fn(|side| i8::from(new[side].is_some()) - i8::from(old[side].is_some()));
        if change != Sides::default() {
            self.txn.put(&SESSIONS, &position, &SessionChange { sealed, change });
        }
        for scope in [self.calendar.season_at(summary.ended_at_ms), Scope::AllTime] {
            if old == new || !self.calendar.ranks(scope, &summary) {
                continue;
            } else if self.calendar.certificate(scope).is_none() {
                Reprice { fold: self, scope, summary: &summary }.run(old, new)?;
            } else if self.txn.get(&FROZEN, &(scope, sealed))?.is_none() {
                self.txn.put(&FROZEN, &(scope, sealed), &old);
            }
        }
        Ok(())
    }

    /// A closed season keeps the row, nameless.
    fn withdrew(&mut self, player: PlayerId) -> Result<(), StoreError> {
        self.txn.update(&COUNTERS, &player, |counter| counter.withdrawn = true)?;
        let mut scopes = BTreeSet::from([Scope::AllTime]);
        for row in self.txn.scan(HISTORY.under(&player)) {
            scopes.insert(self.calendar.season_at(row?.0.1));
        }
        for scope in scopes.into_iter().filter(|&scope| self.calendar.certificate(scope).is_none())
        {
            if let Some(row) = self.txn.get(&ROWS, &(scope, player))? {
                self.txn.put(&ROWS, &(scope, player), &Row { withdrawn: true, ..row });
            }
        }
        Ok(())
    }

    /// Brings a reopened season's boards up with the rulings and erasures that they missed.
    fn thaw(&mut self, scope: Scope) -> Result<(), StoreError> {
        for (key @ (_, sealed), old) in
            self.txn.scan(FROZEN.under(&scope)).collect::<Result<Vec<_>, _>>()?
        {
            let summary = journal::summary(self.log, sealed)?;
            let new = shares(
                &summary,
                self.txn.get(&TALLIES, &sealed)?.and_then(|tally| tally.verdict).as_ref(),
            );
            Reprice { fold: self, scope, summary: &summary }.run(old, new)?;
            self.txn.delete(&FROZEN, &key);
        }
        for (key @ (_, player), row) in
            self.txn.scan(ROWS.under(&scope)).collect::<Result<Vec<_>, _>>()?
        {
            if self.txn.get(&COUNTERS, &player)?.is_some_and(|counter| counter.withdrawn) {
                self.txn.put(&ROWS, &key, &Row { withdrawn: true, ..row });
            }
        }
        Ok(())
    }
}
