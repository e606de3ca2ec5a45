//! Changing statuses: by a moderator's ruling, or by judging a season again.

use std::collections::BTreeMap;

use sodtori_auditor::honesty::{Change, NOTES, plain_verdict};
use sodtori_auditor::standings::{HISTORY, Share};
use sodtori_engine::{Side, Sides};
use sodtori_ledger::journal::{self, Judge, Reason, Status, Summary, Verdict};
use sodtori_ledger::store::{Txn, View};
use sodtori_ledger::{Mode, PlayerId};

use super::{appeals, deeds};
use crate::service::matches::public_status;
use crate::service::{Service, retry};
use crate::wire::{Decision, Deed, DeedKind, MatchStatus, NewRuling, Rejudge, Rejudged};
use crate::{Problem, ProblemCode};

/// Matches by journal position, each with the sides that the ruling's wording points at.
type Docket = BTreeMap<u64, (Summary, Sides<bool>)>;

fn rankable(summary: &Summary) -> bool {
    matches!(summary.mode, Mode::Play | Mode::Compete)
}

impl Service {
    /// Rules on all the matches in one commit, and returns once the standings have moved.
    pub fn rule(&self, by: &str, ruling: &NewRuling) -> Result<Vec<Deed>, Problem> {
        let reason = super::reason(&ruling.reason)?;
        if ruling.side.is_some()
            && (ruling.decision != Decision::Exclude
                || ruling.case.is_some()
                || ruling.player.is_some())
        {
            return Err(ProblemCode::BadRequest
                .because("a side goes only with excluding matches by their codes"));
        }
        self.settle()?;
        let mut verdicts = Vec::new();
        for (sealed, (summary, pointed_at)) in self.docket(ruling)? {
            let (action, verdict) = match ruling.decision {
                Decision::Count => (DeedKind::Count, Verdict::COUNTED),
                Decision::Void => (DeedKind::Void, Verdict::set_aside(Reason::Voided)),
                Decision::Exclude => {
                    let both = summary.mode == Mode::Play || pointed_at == Sides::default();
                    let at_fault = Sides::from_fn(|side| {
                        ruling.side.map_or(both || pointed_at[side], |named| named == side)
                    });
                    let findings = self.db().get(&NOTES, &sealed)?.unwrap_or_default().findings;
                    (
                        DeedKind::Exclude,
                        Verdict::excluded(
                            at_fault,
                            findings.iter().map(|found| found.detector.kind()).collect(),
                        ),
                    )
                }
            };
            let deed = Deed {
                code: Some(summary.code),
                at_fault: verdict.sides_at_fault(),
                ..self.deed(by, action, reason.clone())
            };
            verdicts.push((sealed, verdict, deed));
        }
        retry(|| {
            let mut appender = self.ledger.appender()?;
            for (sealed, verdict, deed) in &verdicts {
                appender.judge(*sealed, Judge::Moderator, verdict.clone());
                deeds::write(&mut appender.txn, Some(*sealed), deed)?;
                appeals::close(&mut appender.txn, *sealed)?;
            }
            Ok(appender.commit()?)
        })?;
        self.settle()?;
        Ok(verdicts.into_iter().map(|(.., deed)| deed).collect())
    }

    fn docket(&self, ruling: &NewRuling) -> Result<Docket, Problem> {
        let (scope, mut docket) =
            (self.scope(ruling.season.as_deref().unwrap_or("all"))?, Docket::new());
        let cannot = |why: String| ProblemCode::CannotRule.because(why);
        for &code in &ruling.codes {
            let log = self.hold(code)?.log;
            let ranked = log.entry().zip(log.summary().filter(rankable));
            let (sealed, summary) = ranked.ok_or_else(|| {
                cannot(format!("match {code} is not a Play or Compete match that has ended"))
            })?;
            docket.insert(sealed, (summary, self.suspected(sealed, &summary)?));
        }
        if let Some(code) = ruling.case {
            let case = self
                .open_cases(scope)?
                .into_iter()
                .find(|case| case.iter().any(|open| open.summary.code == code));
            let case = case.ok_or_else(|| {
                ProblemCode::NoSuchCase.because(format!("no open case holds match {code}"))
            })?;
            docket
                .extend(case.into_iter().map(|open| (open.sealed, (open.summary, open.involved))));
        }
        if let Some(player) =
            ruling.player.as_deref().map(|who| self.find_player(who)).transpose()?
        {
            let calendar = self.calendar()?;
            let span = calendar.span_ms(scope);
            for row in self
                .db()
                .scan(HISTORY.all().from(&(player, span.start)).before(&(player, span.end)))
            {
                let sealed = row?.0.2;
                let summary = journal::summary(self.db(), sealed)?;
                // Whoever else the match already accuses is not let off by this.
                let blamed = self.blamed(sealed)?;
                let seats =
                    Sides::from_fn(|side| blamed[side] || summary.players[side] == player.into());
                // A ruling on a player must not rank what was set aside for other reasons, for
                // them or for an innocent opponent.
                let concerned = calendar.holds(scope, summary.ended_at_ms)
                    && plain_verdict(&summary).status == Status::Counted
                    && (ruling.decision != Decision::Count
                        || self.accuses(sealed, &summary, player)?);
                docket.extend(concerned.then_some((sealed, (summary, seats))));
            }
        }
        if docket.is_empty() {
            return Err(cannot(
                "there is no match to rule on: name codes, a case, or a player with such matches"
                    .into(),
            ));
        }
        Ok(docket)
    }

    fn accuses(&self, sealed: u64, summary: &Summary, player: PlayerId) -> Result<bool, Problem> {
        let suspected = self.suspected(sealed, summary)?;
        Ok(summary.humans().any(|(side, seated)| seated == player && suspected[side]))
    }

    /// What the thresholds now in force would change in a season, or have changed with `apply`.
    pub fn rejudge(&self, by: &str, asked: &Rejudge) -> Result<Vec<Rejudged>, Problem> {
        let calendar = self.calendar_now()?;
        let season = self.one_season(&calendar, &asked.season)?;
        if calendar.certificate(season).is_some() {
            return Err(ProblemCode::SeasonRefused
                .because(format!("season {season} is closed: reopen it first")));
        }
        self.settle()?;
        let note = |txn: &mut Txn<'_>, changes: &[Change]| {
            let reason = format!(
                "judged {season} again under the thresholds in force; matches changed: {}",
                changes.len()
            );
            deeds::write(txn, None, &self.deed(by, DeedKind::Rejudge, reason))
        };
        let changes = retry(|| Ok(self.gate.rejudge(season, asked.apply.then_some(note))?))?;
        self.settle()?;
        Ok(changes.iter().map(rejudged).collect())
    }
}

fn rejudged(Change { summary, from, to }: &Change) -> Rejudged {
    let status = |(verdict, open): &(Verdict, bool)| match verdict.status {
        Status::Counted if *open => MatchStatus::Review,
        status => public_status(status),
    };
    let goop = |verdict| {
        Side::BOTH
            .iter()
            .filter_map(|&side| Share::of(summary, Some(verdict), side))
            .map(|share| share.goop as i64)
            .sum::<i64>()
    };
    Rejudged {
        code: summary.code,
        from: status(from),
        to: status(to),
        at_fault: to.0.sides_at_fault(),
        goop_change: goop(&to.0) - goop(&from.0),
    }
}
