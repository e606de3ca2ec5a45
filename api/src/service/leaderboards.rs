//! Reading the standings.

use sodtori_auditor::Scope;
use sodtori_auditor::standings::{EMPIRE, ROWS, Ranked, Start};
use sodtori_ledger::PlayerId;
use sodtori_ledger::store::View;

use super::Service;
use crate::wire::{EmpireGauge, Leaderboard, LeaderboardRow, Paging, Player, PlayerStanding};
use crate::{Problem, ProblemCode};

impl Service {
    pub fn leaderboard(
        &self,
        season: &str,
        board: &str,
        paging: &Paging,
        around: Option<&str>,
    ) -> Result<Leaderboard, Problem> {
        let scope = self.scope(season)?;
        let board = board.parse().map_err(|error| ProblemCode::NoSuchBoard.because(error))?;
        // A cursor wins, so that a client can keep `around` in the URL as it pages on.
        let start = match (paging.cursor(|cursor| cursor.parse().ok())?, around) {
            (Some(place), _) => Start::After(place),
            (None, Some(player)) => Start::Around(self.known_player(player)?),
            (None, None) => Start::Top,
        };
        let (ranked, more) =
            self.boards.page(scope, board, start, paging.limit()?)?.ok_or_else(|| {
                let detail =
                    format!("that player has no match that counts in {scope}: leave out `around`");
                ProblemCode::NoSuchPlayer.because(detail)
            })?;
        let names =
            self.name_of_each(&Vec::from_iter(ranked.iter().map(|row| row.place.player)))?;
        let row = |(&Ranked { rank, place, total }, name)| LeaderboardRow {
            rank,
            player: place.player,
            name,
            total,
        };
        Ok(Leaderboard {
            season: scope.to_string(),
            board,
            rows: ranked.iter().zip(names).map(row).collect(),
            next: ranked.last().filter(|_| more).map(|last| last.place.to_string()),
        })
    }

    pub fn player(&self, player: PlayerId) -> Result<Player, Problem> {
        let (counter, live) = self.counter_of(player)?;
        let mut standings = Vec::new();
        let seasons =
            self.seasons()?.seasons.into_iter().filter_map(|season| season.id.parse().ok());
        for scope in [Scope::AllTime].into_iter().chain(seasons) {
            if let Some(row) = self.db().get(&ROWS, &(scope, player))?.filter(|row| !row.withdrawn)
            {
                standings.push(PlayerStanding { season: scope.to_string(), total: row.total });
            }
        }
        Ok(Player {
            player,
            name: self.name_of(player)?,
            forever: counter.forever + live,
            opening: counter.opening,
            live,
            uploaded: counter.uploaded,
            standings,
        })
    }

    pub(crate) fn empire(&self, season: &str) -> Result<EmpireGauge, Problem> {
        let scope = self.scope(season)?;
        Ok(EmpireGauge {
            season: scope.to_string(),
            totals: self.db().get(&EMPIRE, &scope)?.unwrap_or_default(),
        })
    }
}
