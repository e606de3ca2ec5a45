//! The one function that turns journal entries into standings. It reads only the journal and its
//! own tables, so anyone with the journal gets the same numbers.

use std::collections::BTreeSet;

use sodtori_engine::{Side, Sides};
use sodtori_ledger::journal::{self, Entry, Judge, Summary, Verdict};
use sodtori_ledger::store::{StoreError, Txn, View};
use sodtori_ledger::{Origin, PlayerId};

use super::tables::*;
use super::{Board, Share};
use crate::Scope;

/// Applies the entry at `position`. `log` holds the journal, and `txn` the standings.
pub(super) fn apply(
    txn: &mut Txn<'_>,
    log: &impl View,
    position: u64,
    entry: &Entry,
) -> Result<(), StoreError> {
    match *entry {
        Entry::Opened { .. } => Ok(()),
        Entry::Sealed(ref summary) => sealed(txn, position, summary),
        Entry::Judged { sealed, judge, ref verdict } => {
            judged(txn, log, position, sealed, judge, verdict)
        }
        Entry::Withdrew { player } => withdrew(txn, player),
        Entry::OpeningBalance { player, goop } => txn.update(&COUNTERS, &player, |counter| {
            counter.forever += goop;
            counter.opening += goop;
        }),
    }
}

fn sealed(txn: &mut Txn<'_>, position: u64, summary: &Summary) -> Result<(), StoreError> {
    txn.put(&TALLIES, &position, &Tally::default());
    txn.put(&BY_END, &(summary.ended_at_ms, position), &());
    for (side, player) in summary.humans() {
        txn.put(&HISTORY, &(player, summary.ended_at_ms, position), &());
        let summons = Share::summons_for_ever(summary, side);
        txn.update(&COUNTERS, &player, |counter| {
            counter.forever += summons;
            counter.uploaded += if summary.origin == Origin::Uploaded { summons } else { 0 };
        })?;
    }
    Ok(())
}

fn judged(
    txn: &mut Txn<'_>,
    log: &impl View,
    position: u64,
    sealed: u64,
    judge: Judge,
    verdict: &Verdict,
) -> Result<(), StoreError> {
    let summary = journal::summary(log, sealed)?;
    let mut tally = txn.get(&TALLIES, &sealed)?.ok_or_else(|| TALLIES.damaged(&sealed))?;
    if tally.ruled && judge == Judge::Gate {
        return Ok(());
    }
    let old = Sides::from_fn(|side| Share::of(&summary, tally.verdict.as_ref(), side));
    let new = Sides::from_fn(|side| Share::of(&summary, Some(verdict), side));
    (tally.verdict, tally.ruled) = (Some(verdict.clone()), judge == Judge::Moderator);
    for (side, player) in summary.humans() {
        if let Some(Share { steals: steal @ 1.., .. }) = new[side]
            && tally.steal_paid == 0
        {
            txn.update(&COUNTERS, &player, |counter| counter.forever += steal)?;
            tally.steal_paid = steal as u8;
        }
    }
    txn.put(&TALLIES, &sealed, &tally);
    if old == new {
        return Ok(());
    }
    let change =
        Sides::from_fn(|side| i8::from(new[side].is_some()) - i8::from(old[side].is_some()));
    if change != Sides::default() {
        txn.put(&SESSIONS, &position, &SessionChange { sealed, change });
    }
    let counts = |shares: Sides<Option<Share>>| i64::from(shares != Sides::default());
    for scope in Scope::of(summary.ended_at_ms) {
        let mut empire = txn.get(&EMPIRE, &scope)?.unwrap_or_default();
        empire.matches = empire.matches.saturating_add_signed(counts(new) - counts(old));
        for (side, player) in summary.humans() {
            let seat = Reseat { player, scope, ended_at_ms: summary.ended_at_ms };
            seat.replace(txn, log, &mut empire, old[side], new[side])?;
        }
        txn.put(&EMPIRE, &scope, &empire);
    }
    Ok(())
}

/// One player's row in one scope, as a match of theirs changes its worth.
struct Reseat {
    player: PlayerId,
    scope: Scope,
    ended_at_ms: u64,
}

impl Reseat {
    fn replace(
        &self,
        txn: &mut Txn<'_>,
        log: &impl View,
        empire: &mut Empire,
        old: Option<Share>,
        new: Option<Share>,
    ) -> Result<(), StoreError> {
        if old == new {
            return Ok(());
        }
        let key = (self.scope, self.player);
        let stored = txn.get(&ROWS, &key)?;
        let mut row = stored.unwrap_or_default();
        if stored.is_none() {
            row.withdrawn =
                txn.get(&COUNTERS, &self.player)?.is_some_and(|counter| counter.withdrawn);
        }
        let sessions = i64::from(new.is_some()) - i64::from(old.is_some());
        let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
        row.total.replace(old, new);
        row.sessions = row.sessions.saturating_add_signed(sessions);
        for board in Board::ALL {
            let reached = &mut row.reached_at_ms[board as usize];
            if board.score(&new) > 0 {
                *reached = self.ended_at_ms.max(*reached);
            } else if board.score(&row.total) == 0 {
                *reached = 0;
            } else if board.score(&old) > 0 && *reached == self.ended_at_ms {
                *reached = self.last_raise(txn, log, board)?;
            }
        }
        empire.goop = (empire.goop + new.goop).saturating_sub(old.goop);
        empire.sessions = empire.sessions.saturating_add_signed(sessions);
        empire.players =
            (empire.players + u64::from(row.sessions > 0)).saturating_sub(stored.is_some().into());
        if row.sessions > 0 {
            txn.put(&ROWS, &key, &row)
        } else {
            txn.delete(&ROWS, &key)
        }
        Ok(())
    }

    /// The end of the latest match, up to this one, that still raises the score.
    fn last_raise(&self, txn: &Txn<'_>, log: &impl View, board: Board) -> Result<u64, StoreError> {
        let span = HISTORY.under(&self.player).from(&(self.player, self.scope.span_ms().start));
        for row in txn.scan(span.before(&(self.player, self.ended_at_ms + 1)).reversed()) {
            let ((_, ended_at_ms, sealed), ()) = row?;
            let summary = journal::summary(log, sealed)?;
            let verdict = txn.get(&TALLIES, &sealed)?.and_then(|tally| tally.verdict);
            let raises = |side: Side| {
                summary.players[side].player() == Some(self.player)
                    && Share::of(&summary, verdict.as_ref(), side)
                        .is_some_and(|share| board.score(&share) > 0)
            };
            if Side::BOTH.into_iter().any(raises) {
                return Ok(ended_at_ms);
            }
        }
        Ok(0)
    }
}

fn withdrew(txn: &mut Txn<'_>, player: PlayerId) -> Result<(), StoreError> {
    txn.update(&COUNTERS, &player, |counter| counter.withdrawn = true)?;
    let mut scopes = BTreeSet::new();
    for row in txn.scan(HISTORY.under(&player)) {
        let ((_, ended_at_ms, _), ()) = row?;
        scopes.extend(Scope::of(ended_at_ms));
    }
    for scope in scopes {
        if let Some(row) = txn.get(&ROWS, &(scope, player))? {
            txn.put(&ROWS, &(scope, player), &Row { withdrawn: true, ..row });
        }
    }
    Ok(())
}
