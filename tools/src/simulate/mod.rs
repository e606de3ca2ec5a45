//! Seeded seasons in the import format. A season is planned first, then each match is played from
//! a seed of its own, so that matches can be played in parallel and written as they come.

mod cast;
mod community;
mod cunning;
mod farms;
mod fixture;
mod pace;
mod repertoire;
mod style;

use std::collections::BTreeMap;
use std::io;

use cast::Plan;
use indicatif::ProgressBar;
use rayon::prelude::*;
pub use repertoire::{Game, repertoire};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::exports::{MATCHES, Spool};
use crate::output;

pub const DAY_MS: u64 = 86_400_000;
const HOUR_MS: u64 = 3_600_000;
const MINUTE_MS: u64 = 60_000;

pub type Dice = rand::rngs::ChaCha8Rng;

#[derive(Clone, Copy)]
pub struct Shape {
    pub seed: u64,
    pub players: u32,
    pub matches: u32,
    pub start_ms: u64,
    pub days: u64,
    pub cast: Cast,
}

impl Shape {
    /// The first day may be a part of one, and the last two are left for play to end in.
    pub fn days_of_play(&self) -> u64 {
        self.days - 3
    }
}

/// Who plays.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Cast {
    /// Only ordinary players, in Compete
    Strangers,
    /// Also keen players, friends, a streamer and a marathon pair
    Honest,
    /// Also eleven plain farms
    Farms,
    /// The honest cast, and farms built to slip past the gate
    Cunning,
}

/// Where each match came from, by id, and the accounts behind the farms and the marathon, by uid.
#[derive(Serialize, Deserialize)]
pub struct Labels {
    pub matches: BTreeMap<String, String>,
    #[serde(default)]
    pub accounts: BTreeMap<String, String>,
}

pub struct Season(Plan);

impl Season {
    pub fn plan(shape: Shape) -> Season {
        let mut plan = Plan::new(shape);
        community::add(&mut plan);
        match shape.cast {
            Cast::Strangers | Cast::Honest => {}
            Cast::Farms => farms::add(&mut plan),
            Cast::Cunning => cunning::add(&mut plan),
        }
        plan.fixtures.sort_by_key(|fixture| fixture.start_ms);
        Season(plan)
    }

    pub fn len(&self) -> u64 {
        self.0.fixtures.len() as u64
    }

    pub fn labels(&self) -> Labels {
        let kind = |label: &str| label.rsplit(':').next().unwrap_or(label).to_owned();
        Labels {
            matches: self
                .0
                .fixtures
                .iter()
                .map(|fixture| (fixture.import_id(), fixture.label.to_owned()))
                .collect(),
            accounts: self
                .0
                .accounts
                .iter()
                .filter_map(|account| Some((account.uid(), kind(account.label?))))
                .collect(),
        }
    }

    /// The season, ready to import.
    pub fn spool(&self) -> io::Result<Spool> {
        let mut spool = Spool::new(MATCHES)?;
        spool.begin_file("the simulated season".into());
        self.play(&output::progress("simulating", Some(self.len())), |document| {
            spool.push(document, None, false)
        })?;
        spool.sort().map(|()| spool)
    }

    /// Calls `each` with every match's import document, in order of their starts.
    pub fn play(
        &self,
        progress: &ProgressBar,
        mut each: impl FnMut(Value) -> io::Result<()>,
    ) -> io::Result<()> {
        for fixtures in self.0.fixtures.chunks(256) {
            let documents: Vec<_> =
                fixtures.par_iter().map(|fixture| fixture.play(&self.0)).collect();
            documents.into_iter().try_for_each(&mut each)?;
            progress.inc(fixtures.len() as u64);
        }
        Ok(())
    }
}
