//! Lists of sealed matches, with what each is worth.

use sodtori_auditor::honesty::OPEN;
use sodtori_auditor::standings::{BY_END, HISTORY, Share, TALLIES};
use sodtori_engine::Sides;
use sodtori_ledger::PlayerId;
use sodtori_ledger::journal::{self, Status, Verdict};
use sodtori_ledger::store::View;

use super::import::IMPORT_IDS_BY_MATCH;
use super::{Audience, Service};
use crate::Problem;
use crate::wire::{MatchFilter, MatchRow, MatchStatus, Page, Paging};

/// A filter that few matches pass gives short pages, rather than one slow answer.
const SCANNED_PER_PAGE: usize = 5000;

impl Service {
    /// Newest first.
    pub fn matches(
        &self,
        player: Option<PlayerId>,
        filter: &MatchFilter,
        paging: &Paging,
        audience: Audience,
    ) -> Result<Page<MatchRow>, Problem> {
        let limit = paging.limit()?;
        let (calendar, scope) =
            (self.calendar()?, self.scope(filter.season.as_deref().unwrap_or("all"))?);
        let span = calendar.span_ms(scope);
        let cursor = paging.cursor(|cursor| {
            let (ended_at_ms, sealed) = cursor.split_once('.')?;
            Some((ended_at_ms.parse().ok()?, sealed.parse().ok()?))
        })?;
        let scanned = if filter.status.is_some() { SCANNED_PER_PAGE } else { limit + 1 };
        let keys: Vec<(u64, u64)> = match player {
            Some(player) => {
                let rows = HISTORY
                    .all()
                    .from(&(player, span.start))
                    .before(&(player, span.end))
                    .reversed();
                let cursor = cursor.map(|(ended_at_ms, sealed)| (player, ended_at_ms, sealed));
                let rows = self.db().page(rows.resume(cursor.as_ref()), scanned)?;
                rows.into_iter()
                    .map(|((_, ended_at_ms, sealed), ())| (ended_at_ms, sealed))
                    .collect()
            }
            None => {
                let rows = BY_END.all().from(&span.start).before(&span.end).reversed();
                self.db()
                    .page(rows.resume(cursor.as_ref()), scanned)?
                    .into_iter()
                    .map(|(key, ())| key)
                    .collect()
            }
        };
        let mut page = Page { rows: Vec::new(), next: None };
        for (index, &(ended_at_ms, sealed)) in keys.iter().enumerate() {
            let wanted = filter.status.map_or(Ok(true), |wanted| {
                let verdict = self.db().get(&TALLIES, &sealed)?.and_then(|tally| tally.verdict);
                Ok::<_, Problem>(self.status_of(sealed, verdict.as_ref(), audience)? == wanted)
            })?;
            if wanted && calendar.holds(scope, ended_at_ms) {
                page.rows.push(self.match_row(sealed, audience)?);
            }
            if (page.rows.len() == limit && index + 1 < keys.len()) || index + 1 == scanned {
                page.next = Some(format!("{ended_at_ms}.{sealed}"));
                break;
            }
        }
        Ok(page)
    }

    pub(super) fn match_row(&self, sealed: u64, audience: Audience) -> Result<MatchRow, Problem> {
        let summary = journal::summary(self.db(), sealed)?;
        let tally = self.db().get(&TALLIES, &sealed)?.unwrap_or_default();
        let verdict = tally.verdict.as_ref();
        let winner = summary.ending.winner;
        let forever = |side| match summary.players[side].player() {
            Some(_) if winner == Some(side) => {
                Share::summons_for_ever(&summary, side) + u64::from(tally.steal_paid)
            }
            Some(_) => Share::summons_for_ever(&summary, side),
            None => 0,
        };
        Ok(MatchRow {
            code: summary.code,
            import_id: if audience == Audience::Staff {
                self.db().get(&IMPORT_IDS_BY_MATCH, &sealed)?
            } else {
                None
            },
            status: self.status_of(sealed, verdict, audience)?,
            reason: verdict.and_then(|verdict| verdict.reason),
            at_fault: verdict.map(Verdict::sides_at_fault).unwrap_or_default(),
            flags: self.flags_of(sealed, summary.code, verdict, audience)?,
            ruled: tally.ruled,
            season: self.calendar()?.season_at(summary.ended_at_ms).to_string(),
            mode: summary.mode,
            origin: summary.origin,
            rules: summary.rules,
            players: summary.players,
            names: self.names_of(summary.players)?,
            winner,
            end_reason: summary.ending.reason,
            turns: summary.turns,
            match_goop: summary.summons,
            forever: Sides::from_fn(forever),
            standings: Sides::from_fn(|side| {
                Share::of(&summary, verdict, side).unwrap_or_default()
            }),
            started_at: summary.started_at_ms,
            ended_at: summary.ended_at_ms,
        })
    }

    pub(super) fn status_of(
        &self,
        sealed: u64,
        verdict: Option<&Verdict>,
        audience: Audience,
    ) -> Result<MatchStatus, Problem> {
        let status = verdict.map_or(MatchStatus::Pending, |verdict| public_status(verdict.status));
        let doubted = (status, audience) == (MatchStatus::Counted, Audience::Staff)
            && self.db().get(&OPEN, &sealed)?.is_some();
        Ok(if doubted { MatchStatus::Review } else { status })
    }
}

pub(super) fn public_status(status: Status) -> MatchStatus {
    match status {
        Status::Counted => MatchStatus::Counted,
        Status::Unranked => MatchStatus::Unranked,
        Status::NoContest => MatchStatus::NoContest,
        Status::Excluded => MatchStatus::Excluded,
    }
}
