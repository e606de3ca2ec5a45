use std::cell::Cell;
use std::num::NonZeroU16;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::{Deserialize, Serialize};
use sodtori_engine::{Action, HouseRules, Match, Position, Refusal, RuleSet, Side};
use sodtori_snapshots::{Fold, Timeline};

thread_local!(static FOLDS: Cell<usize> = const { Cell::new(0) });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Counted(Match);

impl Fold for Counted {
    type Event = Action;
    type Output = ();
    type Error = Refusal;

    fn fold(&mut self, action: &Action) -> Result<(), Refusal> {
        FOLDS.set(FOLDS.get() + 1);
        self.0.act(*action, 0).map(drop)
    }
}

fn origin(first: Side) -> Counted {
    Counted(Match::start(RuleSet::RULEBOOK, Position::opening(first), HouseRules::default(), 0))
}

/// Plays on from the last of `states`, which holds the state after each count of events.
fn play(timeline: &mut Timeline<Counted>, states: &mut Vec<Counted>, picks: &[usize]) {
    let mut head = states.last().unwrap().clone();
    for pick in picks {
        let legal: Vec<_> = head.0.position().legal_actions(RuleSet::RULEBOOK).collect();
        let Some(&action) = legal.get(pick % legal.len().max(1)) else { break };
        timeline.push(&mut head, action).unwrap();
        states.push(head.clone());
    }
}

fn played(first: Side, every: NonZeroU16, picks: &[usize]) -> (Timeline<Counted>, Vec<Counted>) {
    let (mut timeline, mut states) = (Timeline::new(origin(first), every), vec![origin(first)]);
    play(&mut timeline, &mut states, picks);
    (timeline, states)
}

fn restored(timeline: &Timeline<Counted>, snapshots: &[u8]) -> Timeline<Counted> {
    let every = NonZeroU16::new(5).unwrap();
    Timeline::restore(timeline.origin().clone(), timeline.events().to_vec(), snapshots, every)
}

fn picks() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(0..999usize, 0..90)
}

fn every() -> impl Strategy<Value = NonZeroU16> {
    (1..40u16).prop_map(|n| NonZeroU16::new(n).unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(2), ..Default::default() })]

    #[test]
    fn seeking_equals_folding_from_zero_at_a_bounded_cost(every in every(), picks in picks()) {
        let (timeline, states) = played(Side::Green, every, &picks);
        let mut timeline = restored(&timeline, &timeline.snapshot_bytes());
        for (count, state) in states.iter().enumerate() {
            FOLDS.set(0);
            prop_assert_eq!(&timeline.seek(count).unwrap(), state);
            prop_assert!(FOLDS.get() < every.get().into());
        }
        prop_assert!(!timeline.mended());
    }

    #[test]
    fn undo_forgets_the_old_branch(every in every(), first in picks(), second in picks(), keep in 0..90usize) {
        let (mut timeline, mut states) = played(Side::Green, every, &first);
        states.truncate(keep + 1);
        FOLDS.set(0);
        prop_assert_eq!(&timeline.undo_to(keep).unwrap(), states.last().unwrap());
        prop_assert!(FOLDS.get() < every.get().into());
        play(&mut timeline, &mut states, &second);
        for (count, state) in states.iter().enumerate() {
            prop_assert_eq!(&timeline.seek(count).unwrap(), state);
        }
    }

    #[test]
    fn damage_changes_no_answer_and_is_mended(
        every in every(), picks in picks(), at: usize, flip in 1..=255u8, cut: bool,
    ) {
        let (timeline, states) = played(Side::Green, every, &picks);
        let mut bytes = timeline.snapshot_bytes();
        let at = at % bytes.len();
        if cut { bytes.truncate(at) } else { bytes[at] ^= flip }
        let mut damaged = restored(&timeline, &bytes);
        for (count, state) in states.iter().enumerate().rev() {
            prop_assert_eq!(&damaged.seek(count).unwrap(), state);
        }
        let (_, wrong) = restored(&timeline, &damaged.snapshot_bytes()).refold().unwrap();
        prop_assert!(wrong.is_empty());
    }
}

#[test]
fn another_matchs_snapshots_are_not_believed() {
    let every = NonZeroU16::new(4).unwrap();
    let (ours, states) = played(Side::Green, every, &[3; 10]);
    let (theirs, _) = played(Side::Red, every, &[7; 10]);
    assert_eq!(restored(&ours, &theirs.snapshot_bytes()).seek(9).unwrap(), states[9]);
    assert_eq!(restored(&ours, &theirs.snapshot_bytes()).refold().unwrap().1, [4, 8]);
}
