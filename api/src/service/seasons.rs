//! Defining, closing and reopening seasons, and the winner's claim.

use std::collections::BTreeSet;

use sodtori_auditor::standings::{BY_END, CALENDAR, EMPIRE, Outcome};
use sodtori_auditor::{Calendar, Scope};
use sodtori_ledger::journal::{self, Certificate, Definition, Entry};
use sodtori_ledger::store::{StoreError, View};
use sodtori_ledger::{PlayerId, Signature};

use super::moderation::{self, write_deed};
use super::{Service, retry};
use crate::wire::{Claim, DeedKind, Prize, SeasonOrder, SeasonRow, Seasons};
use crate::{Problem, ProblemCode};

fn refused(why: impl ToString) -> Problem {
    ProblemCode::SeasonRefused.because(why)
}

/// The order's reason, as the end of a sentence.
fn note(order: &SeasonOrder) -> Result<String, Problem> {
    let reason = order.reason.as_deref().map(moderation::reason).transpose()?;
    Ok(reason.map(|reason| format!(": {reason}")).unwrap_or_default())
}

impl Service {
    /// As far as the standings have got.
    pub(super) fn calendar(&self) -> Result<Calendar, Problem> {
        Ok(self.db().get(&CALENDAR, &())?.unwrap_or_default())
    }

    /// Brings the standings up with the journal first. With an appender held, they then stay so.
    pub(super) fn calendar_now(&self) -> Result<Calendar, Problem> {
        self.settle_standings(journal::length(self.db())?)?;
        self.calendar()
    }

    /// A season's id, `current` or `all`.
    pub(super) fn scope(&self, season: &str) -> Result<Scope, Problem> {
        self.calendar()?
            .find(season, self.now_ms())
            .map_err(|error| ProblemCode::NoSuchSeason.because(error))
    }

    pub(super) fn one_season(&self, calendar: &Calendar, season: &str) -> Result<Scope, Problem> {
        match calendar
            .find(season, self.now_ms())
            .map_err(|error| ProblemCode::NoSuchSeason.because(error))?
        {
            Scope::AllTime => Err(ProblemCode::BadRequest.because("name one season, and not all")),
            scope => Ok(scope),
        }
    }

    pub(crate) fn seasons(&self) -> Result<Seasons, Problem> {
        let calendar = self.calendar()?;
        let current = calendar.season_at(self.now_ms());
        let named = calendar
            .defined
            .iter()
            .map(|defined| &defined.id)
            .chain(calendar.certificates.iter().map(|closed| &closed.season));
        let mut scopes: BTreeSet<Scope> =
            named.filter_map(|id| id.parse().ok()).chain([current]).collect();
        for row in self.db().scan(EMPIRE.all()) {
            scopes.extend(Some(row?.0).filter(|&scope| scope != Scope::AllTime));
        }
        let mut seasons = scopes
            .into_iter()
            .map(|scope| self.season_row(&calendar, scope))
            .collect::<Result<Vec<_>, _>>()?;
        seasons.sort_by_key(|season| std::cmp::Reverse(season.starts_at));
        Ok(Seasons { current: current.to_string(), seasons })
    }

    fn season_row(&self, calendar: &Calendar, scope: Scope) -> Result<SeasonRow, Problem> {
        let (span, certificate) = (calendar.span_ms(scope), calendar.certificate(scope).cloned());
        Ok(SeasonRow {
            id: scope.to_string(),
            starts_at: span.start,
            ends_at: span.end,
            imports: calendar.takes_imports(scope),
            empire: self.db().get(&EMPIRE, &scope)?.unwrap_or_default(),
            winner: certificate
                .as_ref()
                .and_then(|closed| closed.winner)
                .map(|winner| self.account(winner))
                .transpose()?,
            certificate,
        })
    }

    pub fn define_season(&self, new: &Definition) -> Result<SeasonRow, Problem> {
        retry(|| {
            let mut appender = self.ledger.appender()?;
            let played = self.calendar_now().and_then(|calendar| {
                let played =
                    self.db().first(BY_END.all().from(&new.starts_at).before(&new.ends_at))?;
                Ok(calendar.objection(new).or(played.map(|_| {
                    "a match has already ended in that span, and none may change its season".into()
                })))
            })?;
            if let Some(why) = played {
                return Err(refused(format!("the season cannot be defined: {why}")));
            }
            appender.define(new.clone());
            Ok(appender.commit()?)
        })?;
        self.settled_row(&new.id)
    }

    pub fn close_season(
        &self,
        by: &str,
        season: &str,
        order: &SeasonOrder,
    ) -> Result<SeasonRow, Problem> {
        let note = note(order)?;
        retry(|| {
            self.settle().map_err(|problem| {
                refused(format!("the season's matches still await the gate: {problem}"))
            })?;
            let mut appender = self.ledger.appender()?;
            let (calendar, now_ms) = (self.calendar_now()?, self.now_ms());
            let scope = self.one_season(&calendar, season)?;
            let span = calendar.span_ms(scope);
            if calendar.certificate(scope).is_some() {
                return Err(refused(format!("season {scope} is already closed")));
            } else if now_ms < span.end {
                return Err(refused(format!(
                    "season {scope} runs for another {} hours: close it after its end",
                    (span.end - now_ms).div_ceil(3_600_000)
                )));
            }
            let unseen = journal::read(self.db(), self.gate.position()?, usize::MAX)?;
            if unseen.iter().any(|(_, entry)| matches!(entry, Entry::Sealed(sealed) if calendar.holds(scope, sealed.ended_at_ms))) {
                return Err(StoreError::Conflict.into());
            }
            let outcome = Outcome::of(self.db(), scope)?;
            let cases = self.cases_among_leaders(scope, &outcome)?.join("; ");
            if !cases.is_empty() && !order.force {
                return Err(ProblemCode::OpenCases.because(format!("cases are open among the leaders, so rule on them or force the closing: {cases}")));
            }
            appender.close(Certificate {
                season: scope.to_string(),
                starts_at: span.start,
                ends_at: span.end,
                journal_size: 0,
                standings_hash: outcome.hash,
                winner: outcome.winner(),
                at: now_ms,
                signature: Signature(Default::default()),
            })?;
            let over = if cases.is_empty() { String::new() } else { " over open cases".into() };
            write_deed(
                &mut appender.txn,
                None,
                &self.deed(by, DeedKind::CloseSeason, format!("closed {scope}{over}{note}")),
            )?;
            Ok(appender.commit()?)
        })?;
        self.settled_row(season)
    }

    pub fn reopen_season(
        &self,
        by: &str,
        season: &str,
        order: &SeasonOrder,
    ) -> Result<SeasonRow, Problem> {
        let note = note(order)?;
        retry(|| {
            let mut appender = self.ledger.appender()?;
            let calendar = self.calendar_now()?;
            let scope = self.one_season(&calendar, season)?;
            calendar
                .certificate(scope)
                .ok_or_else(|| refused(format!("season {scope} is not closed")))?;
            appender.reopen(scope.to_string(), self.now_ms());
            write_deed(
                &mut appender.txn,
                None,
                &self.deed(by, DeedKind::ReopenSeason, format!("reopened {scope}{note}")),
            )?;
            Ok(appender.commit()?)
        })?;
        self.settled_row(season)
    }

    fn settled_row(&self, season: &str) -> Result<SeasonRow, Problem> {
        self.settle()?;
        self.season_row(&self.calendar()?, self.scope(season)?)
    }

    pub(super) fn prizes(&self, player: PlayerId) -> Result<Vec<Prize>, Problem> {
        let won = self
            .calendar()?
            .certificates
            .into_iter()
            .filter(|closed| closed.winner == Some(player));
        Ok(won
            .map(|closed| Prize {
                claim_code: self.claim_code(&closed.season, player),
                season: closed.season,
            })
            .collect())
    }

    pub(crate) fn check_claim(&self, season: &str, code: &str) -> Result<Claim, Problem> {
        let calendar = self.calendar()?;
        let scope = self.one_season(&calendar, season)?;
        let closed = calendar
            .certificate(scope)
            .ok_or_else(|| refused(format!("season {scope} is not closed, so it has no winner")))?;
        let typed = |code: &str| {
            blake3::hash(
                code.to_uppercase()
                    .replace([' ', '-'], "")
                    .replace('O', "0")
                    .replace(['I', 'L'], "1")
                    .as_bytes(),
            )
        };
        let player = closed
            .winner
            .filter(|&winner| typed(&self.claim_code(&closed.season, winner)) == typed(code));
        Ok(Claim { season: scope.to_string(), valid: player.is_some(), player })
    }

    /// Derived from the ledger's secret, so that there is nothing to store.
    fn claim_code(&self, season: &str, winner: PlayerId) -> String {
        let digest: [u8; 8] = self.secret.digest("claim code", format!("{season} {winner}"));
        digest.chunks(2).map(const_hex::encode_upper).collect::<Vec<_>>().join("-")
    }
}
