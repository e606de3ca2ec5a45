//! Matches, rulings and restarts on two nodes, over a store that fails. A seed decides everything.
//! `SEEDS=0..10000` runs more than the usual few, and `SEEDS=77` runs one.

mod disk;
mod witness;
mod world;

use std::collections::BTreeMap;
use std::ops::Range;

use sodtori_ledger::store::Db;

use crate::disk::Mishap;
use crate::world::World;

const STEPS: usize = 500;

#[derive(Debug, PartialEq)]
struct Run {
    trace: Vec<String>,
    mishaps: Vec<Mishap>,
    steals: usize,
}

fn run(seed: u64) -> Run {
    let world = World::new(seed);
    (0..STEPS).for_each(|_| world.step());
    world.disk.weather.lock().failures = 0;
    world.disk.cut_power();
    let (nodes, mut witness) = ([world.node(0), world.node(1)], world.witness.lock());
    nodes[0].settle().unwrap();
    let (db, trace) = (Db::new(world.disk.durable.clone()), witness.trace.clone());
    let players: Vec<_> = world.players.iter().map(|caller| caller.player).collect();
    let steals = witness.hold_to_account(&db, [&nodes[0], &nodes[1]], &players);
    Run { trace, mishaps: world.disk.weather.lock().mishaps.clone(), steals }
}

fn seeds() -> Range<u64> {
    let Ok(seeds) = std::env::var("SEEDS") else { return 0..48 };
    let number = |text: &str| text.parse::<u64>().expect("SEEDS is a number, or like 0..100");
    match seeds.split_once("..") {
        Some((first, end)) => number(first)..number(end),
        None => number(&seeds)..number(&seeds) + 1,
    }
}

#[test]
fn whatever_fails_the_ledger_keeps_its_word() {
    let (mut mishaps, mut steals, mut failed) = (BTreeMap::<Mishap, usize>::new(), 0, Vec::new());
    for seed in seeds() {
        match std::panic::catch_unwind(|| run(seed)) {
            Ok(run) => {
                run.mishaps.into_iter().for_each(|mishap| *mishaps.entry(mishap).or_default() += 1);
                steals += run.steals;
            }
            Err(_) => failed.push(seed),
        }
    }
    println!("seeds {:?}: {steals} steals, {mishaps:?}", seeds());
    assert_eq!(failed, [0; 0], "run one of these again with SEEDS");
    assert!(
        seeds().count() < 48 || (mishaps.len() == 6 && steals > 48),
        "the seeds tried too little"
    );
}

#[test]
fn a_seed_reproduces() {
    assert_eq!(run(8), run(8));
    assert_ne!(run(8), run(9));
}

/// A forever counter fell there, after a failed read or a rebuild that moved the cursor back.
#[test]
fn seeds_that_once_failed() {
    [3534, 8709].into_iter().for_each(|seed| _ = run(seed));
}
