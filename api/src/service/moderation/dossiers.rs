//! Where a player's goop came from: a moderator's look at the leaders, for what no detector sees.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use sodtori_auditor::standings::{HISTORY, Share, TALLIES};
use sodtori_ledger::store::View;
use sodtori_ledger::{PlayerId, journal};

use crate::Problem;
use crate::service::{Audience, Service};
use crate::wire::{Dossier, OpponentSource, Source};

const LISTED_OPPONENTS: usize = 10;
const NEW_ACCOUNT_MATCHES: usize = 3;
/// An opponent with more matches than this, all against one player, shows in the list instead.
const MATCHES_LOOKED_AT: usize = 16;

impl Source {
    fn add(&mut self, other: Source) {
        (self.goop, self.matches, self.wins) =
            (self.goop + other.goop, self.matches + other.matches, self.wins + other.wins);
    }
}

impl Service {
    pub(crate) fn dossier(&self, player: PlayerId, season: &str) -> Result<Dossier, Problem> {
        let scope = self.scope(season)?;
        let mut dossier = Dossier {
            player,
            name: self.name_of(player)?,
            season: scope.to_string(),
            total: Source::default(),
            by_door: BTreeMap::new(),
            by_opponent: Vec::new(),
            opponents: 0,
            from_new_accounts: Source::default(),
            by_hour: vec![0; 24],
            statuses: BTreeMap::new(),
        };
        let calendar = self.calendar()?;
        let (span, mut opponents) = (calendar.span_ms(scope), BTreeMap::<PlayerId, Source>::new());
        for row in
            self.db().scan(HISTORY.all().from(&(player, span.start)).before(&(player, span.end)))
        {
            let ((_, ended_at_ms, sealed), ()) = row?;
            let summary = journal::summary(self.db(), sealed)?;
            if !calendar.ranks(scope, &summary) {
                continue;
            }
            let verdict = self.db().get(&TALLIES, &sealed)?.and_then(|tally| tally.verdict);
            *dossier
                .statuses
                .entry(self.status_of(sealed, verdict.as_ref(), Audience::Staff)?.to_string())
                .or_default() += 1;
            for (side, _) in summary.humans().filter(|(_, seated)| *seated == player) {
                let share = Share::of(&summary, verdict.as_ref(), side);
                let Some((Share { goop, wins, .. }, opponent)) =
                    share.zip(summary.players[!side].player())
                else {
                    continue;
                };
                let source = Source { goop, matches: 1, wins };
                dossier.total.add(source);
                dossier.by_door.entry(summary.mode.to_string()).or_default().add(source);
                dossier.by_hour[(ended_at_ms / 3_600_000 % 24) as usize] += goop;
                opponents.entry(opponent).or_default().add(source);
            }
        }
        let mut opponents: Vec<_> = opponents.into_iter().collect();
        opponents.sort_by_key(|(_, source)| Reverse(source.goop));
        dossier.opponents = opponents.len() as u64;
        for (place, (opponent, source)) in opponents.into_iter().enumerate() {
            if self.is_new_account(opponent, player)? {
                dossier.from_new_accounts.add(source);
            }
            if place < LISTED_OPPONENTS {
                dossier
                    .by_opponent
                    .push(OpponentSource { account: self.account(opponent)?, source });
            }
        }
        Ok(dossier)
    }

    fn is_new_account(&self, account: PlayerId, winner: PlayerId) -> Result<bool, Problem> {
        let played = self.db().page(HISTORY.under(&account), MATCHES_LOOKED_AT)?;
        let mut elsewhere = played.len() == MATCHES_LOOKED_AT;
        for ((_, _, sealed), ()) in &played {
            elsewhere = elsewhere
                || journal::summary(self.db(), *sealed)?
                    .humans()
                    .all(|(_, seated)| seated != winner);
        }
        Ok(played.len() <= NEW_ACCOUNT_MATCHES || !elsewhere)
    }
}
