//! Seeded seasons in the import format. A season is planned first, then each match is played from
//! a seed of its own, so that matches can be played in parallel and written as they come.

mod cast;
mod community;
mod fixture;
mod pace;
mod style;

use std::io;

use cast::Plan;
use indicatif::ProgressBar;
use rayon::prelude::*;
use serde_json::Value;

pub const DAY_MS: u64 = 86_400_000;
const HOUR_MS: u64 = 3_600_000;
const MINUTE_MS: u64 = 60_000;

type Dice = rand::rngs::ChaCha8Rng;

#[derive(Clone, Copy)]
pub struct Shape {
    pub seed: u64,
    pub players: u32,
    pub matches: u32,
    pub start_ms: u64,
    pub days: u64,
}

pub struct Season(Plan);

impl Season {
    pub fn plan(shape: Shape) -> Season {
        let mut plan = Plan::new(shape);
        community::add(&mut plan);
        plan.fixtures.sort_by_key(|fixture| fixture.start_ms);
        Season(plan)
    }

    pub fn len(&self) -> u64 {
        self.0.fixtures.len() as u64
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
