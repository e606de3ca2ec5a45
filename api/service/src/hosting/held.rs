//! Matches between two people, as this node last wrote them, so that the next action need not read
//! and fold its match again. One may be stale: a commit expects the record that it came from.

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use sodtori_ledger::{Code, LoadedMatch, Mode};

const HELD_BYTES: u64 = 16 << 20;
const MATCH_BYTES: u64 = 1024;
const EVENT_BYTES: u64 = 48;

#[derive(Clone)]
struct ByEvents;

impl Weighter<Code, Box<LoadedMatch>> for ByEvents {
    fn weight(&self, _: &Code, loaded: &Box<LoadedMatch>) -> u64 {
        MATCH_BYTES + EVENT_BYTES * u64::from(loaded.log.head().seq)
    }
}

pub(super) struct HeldMatches(Cache<Code, Box<LoadedMatch>, ByEvents>);

impl HeldMatches {
    pub(super) fn new() -> HeldMatches {
        HeldMatches(Cache::with_weighter(
            (HELD_BYTES / MATCH_BYTES / 4) as usize,
            HELD_BYTES,
            ByEvents,
        ))
    }

    /// It must be durable.
    pub(super) fn keep(&self, loaded: Box<LoadedMatch>) {
        if matches!(loaded.log.start().mode, Mode::Play | Mode::Compete)
            && loaded.log.entry().is_none()
        {
            self.0.insert(loaded.log.code(), loaded);
        }
    }

    pub(super) fn take(&self, code: Code) -> Option<Box<LoadedMatch>> {
        self.0.remove(&code).map(|(_, loaded)| loaded)
    }
}
