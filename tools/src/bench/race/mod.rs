//! Speed and size, each beside a peer in the same run. The ledger is the real binary as it is
//! served, with every sync and every check.

mod appends;
mod boards;
mod history;
mod load;
mod postgres;
mod stored;

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use self::postgres::Postgres;
use crate::Verdict;
use crate::output::{self, Output, cells};
use crate::simulate::{Game, repertoire};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Work {
    /// Whole matches over HTTP, and the disk that they take
    Appends,
    /// Import, replays and `audit --all`, on one ledger
    Stored,
    /// Leaderboards of a tenth of --matches players, and of ten times as many
    Boards,
    /// A ledger of ten times --matches, beside one of --matches. It needs --matches × 50 KB of disk
    Scale,
}

#[derive(clap::Args)]
pub struct Race {
    /// What to measure
    #[arg(long, value_enum, value_delimiter = ',', default_value = "appends,stored")]
    work: Vec<Work>,
    /// A PostgreSQL on this machine, as the peer and as a back end. It needs psql and pgbench on the
    /// PATH, and works in a schema of its own, which it drops
    #[arg(long, value_name = "postgres://…")]
    postgres: Option<String>,
    /// The size of the stored ledger, with a tenth as many players
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(100..=1_000_000))]
    matches: u32,
    /// For each load
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..=600))]
    seconds: u64,
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u64).range(1..=512))]
    clients: u64,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Figure {
    work: String,
    unit: &'static str,
    value: f64,
    peer: Option<&'static str>,
    peer_value: Option<f64>,
    ratio: Option<f64>,
}

fn figure(work: impl ToString, value: f64, unit: &'static str) -> Figure {
    Figure { work: work.to_string(), unit, value, peer: None, peer_value: None, ratio: None }
}

impl Figure {
    fn beside(self, peer: &'static str, value: impl Into<Option<f64>>) -> Figure {
        let peer_value = value.into();
        let ratio = peer_value.map(|value| self.value / value);
        Figure { peer: peer_value.map(|_| peer), peer_value, ratio, ..self }
    }
}

fn rounded(value: f64) -> String {
    format!("{value:.*}", if value < 10.0 { 2 } else { usize::from(value < 100.0) })
}

impl Race {
    pub fn run(self, out: &mut Output) -> Result<Verdict> {
        let postgres = self.postgres.as_deref().map(Postgres::open).transpose()?;
        if postgres.is_none() {
            output::note("note: with no --postgres, appends, replays and disk have no peer");
        }
        let mut figures = Vec::new();
        for work in &self.work {
            let _progress = output::progress("measuring", None);
            figures.extend(match work {
                Work::Appends => appends::race(&self, postgres.as_ref()),
                Work::Stored => stored::race(&self, postgres.as_ref()),
                Work::Boards => boards::race(&self),
                Work::Scale => stored::scale(&self),
            }?);
        }
        out.list(&figures, &["Work", ">Ledger", "", "Peer", ">", ">Ratio"], |row| {
            let [peer_value, ratio] =
                [row.peer_value, row.ratio].map(|value| value.map(rounded).unwrap_or_default());
            cells![
                row.work,
                rounded(row.value),
                row.unit,
                row.peer.unwrap_or(""),
                peer_value,
                ratio
            ]
        })?;
        Ok(Verdict::Fine)
    }

    /// Enough that a player seldom meets one twice, which the gate would flag.
    fn games(&self, turns: usize) -> Vec<Game> {
        repertoire(self.seed, u64::from(self.matches / 4).min(2048), turns)
    }

    fn duration(&self) -> Duration {
        Duration::from_secs(self.seconds)
    }
}
