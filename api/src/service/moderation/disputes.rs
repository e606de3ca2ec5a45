//! What an audit adds to settle a dispute: think times, the deadline, evidence and rulings.

use sodtori_auditor::honesty::{Finding, NOTES, Times, think_times_ms};
use sodtori_engine::EndReason;
use sodtori_ledger::journal::{self, Verdict};
use sodtori_ledger::store::View;
use sodtori_ledger::{Code, MatchLog, Step};

use crate::Problem;
use crate::service::{Audience, Service};
use crate::wire::{Audit, Downtime, Evidence, Flag, SidesThinkTimes, ThinkTimes, Timeout};

impl Service {
    pub(in crate::service) fn add_dispute(
        &self,
        audit: &mut Audit,
        log: &MatchLog,
        audience: Audience,
    ) -> Result<(), Problem> {
        let times = think_times_ms(log);
        let shown = |Times { moves, median_ms, slowest_ms, spread, .. }| ThinkTimes {
            moves,
            median_ms,
            slowest_ms,
            spread,
        };
        let [green, red] = [&times.green, &times.red].map(|times| Times::of(times).map(shown));
        audit.think_times = SidesThinkTimes { green, red };
        audit.timeout = self.timeout_of(log)?;
        if let (Some(sealed), Audience::Staff) = (log.entry(), audience) {
            audit.rulings = self.rulings_on(sealed)?;
            audit.appeals = self.appeals_of(sealed)?;
        }
        Ok(())
    }

    fn timeout_of(&self, log: &MatchLog) -> Result<Option<Timeout>, Problem> {
        let timed_out =
            log.game().ending().is_some_and(|ending| ending.reason == EndReason::Timeout);
        let Some(turn_limit_ms) = log.start().house.turn_limit_ms.filter(|_| timed_out) else {
            return Ok(None);
        };
        let turn_began_at = match log.steps() {
            [.., Step::Act { at_ms, .. }, _] => *at_ms,
            _ => log.start().at_ms,
        };
        let (deadline_at, stretches) = self.extended(turn_began_at, turn_limit_ms)?;
        let downtime = stretches.into_iter().map(|(from, to)| Downtime { from, to }).collect();
        Ok(Some(Timeout { turn_began_at, turn_limit_ms, deadline_at, downtime }))
    }

    /// In public, the kinds that the journal names. For staff, every finding, doubts included.
    pub(in crate::service) fn flags_of(
        &self,
        sealed: u64,
        code: Code,
        verdict: Option<&Verdict>,
        audience: Audience,
    ) -> Result<Vec<Flag>, Problem> {
        if audience == Audience::Public {
            return Ok(verdict
                .iter()
                .flat_map(|verdict| &verdict.flags)
                .map(|&kind| Flag { kind, evidence: None })
                .collect());
        }
        let findings = self.db().get(&NOTES, &sealed)?.unwrap_or_default().findings;
        findings.into_iter().map(|finding| self.flag(code, finding)).collect()
    }

    pub(super) fn flag(&self, code: Code, finding: Finding) -> Result<Flag, Problem> {
        let Finding { detector, strength, player, sentence, matches, .. } = finding;
        let matches = matches
            .into_iter()
            .map(|sealed| Ok(journal::summary(self.db(), sealed)?.code))
            .collect::<Result<_, Problem>>()?;
        let evidence = Evidence {
            detector,
            strength,
            player,
            name: self.name_of(player)?,
            code,
            sentence,
            matches,
        };
        Ok(Flag { kind: detector.kind(), evidence: Some(evidence) })
    }
}
