//! A labelled season, imported into a ledger in memory and judged by the real gate.

use std::collections::HashMap;

use anyhow::{Context as _, Result, ensure};
use sodtori_api::wire::{LeaderboardRow, MatchRow, Outcome, Player};
use sodtori_ledger::PlayerId;

use crate::commands::import;
use crate::connect::{Connection, Home};
use crate::context::Context;
use crate::exports::Spool;
use crate::simulate::{Cast, Labels, Season, Shape};

/// Four weeks from the start of 2025-q4.
pub(super) const SHAPE: Shape = Shape {
    seed: 1,
    players: 200,
    matches: 1200,
    start_ms: 1_759_276_800_000,
    days: 28,
    cast: Cast::Farms,
};

pub(super) struct Judged {
    /// Each match with its label.
    pub matches: Vec<(String, MatchRow)>,
    /// What each labelled account is behind.
    pub suspects: HashMap<PlayerId, String>,
    /// The goop board, whole.
    pub board: Vec<LeaderboardRow>,
}

impl Judged {
    pub(super) fn simulated(seed: u64, cast: Cast, context: &Context) -> Result<Judged> {
        let season = Season::plan(Shape { seed, cast, ..SHAPE });
        Judged::of(&season.spool()?, &season.labels(), context)
    }

    pub(super) fn of(spool: &Spool, labels: &Labels, context: &Context) -> Result<Judged> {
        let client = Connection::private(Home::Memory, &context.settings)?;
        import::send(spool, &client, false, |_, result| {
            let (id, why) = (result.id.unwrap_or_default(), result.reason.unwrap_or_default());
            ensure!(
                result.outcome == Outcome::Imported,
                "match {id} of the season was not imported: {why}"
            );
            Ok(())
        })?;
        let label = |row: MatchRow| {
            let id = row.import_id.clone().unwrap_or_default();
            Ok((
                labels
                    .matches
                    .get(&id)
                    .with_context(|| format!("match {id} has no label"))?
                    .clone(),
                row,
            ))
        };
        let suspect = |(uid, kind): (&String, &String)| {
            Ok((
                client.get::<Player>("/v1/admin/players", &[("player", Some(uid.clone()))])?.player,
                kind.clone(),
            ))
        };
        Ok(Judged {
            matches: client
                .list("/v1/admin/matches", &[], usize::MAX)?
                .into_iter()
                .map(label)
                .collect::<Result<_>>()?,
            suspects: labels.accounts.iter().map(suspect).collect::<Result<_>>()?,
            board: client.list("/v1/leaderboards/all/goop", &[], usize::MAX)?,
        })
    }
}
