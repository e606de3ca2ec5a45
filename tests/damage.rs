//! A data directory that was harmed at rest is whole, or says clearly that it is not.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use sodtori_ledger::DataDir;
use sodtori_store::View;

use crate::harness::*;
use crate::players::*;
use crate::proofs::later_match;

fn copy_of(home: &Home) -> Home {
    let (copy, mut command) = (Home::new(), Command::new("cp"));
    command.arg("-r").args([home.path("sodtori-data"), copy.path("")]);
    finish(command, b"").exits(0);
    copy
}

fn files(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                files(&path)
            } else {
                [(path.clone(), fs::read(path).unwrap())].into()
            }
        })
        .collect()
}

/// Every row that lasts, and the live matches. `None` if some cannot be read.
fn rows(home: &Home) -> Option<Vec<(Vec<u8>, Vec<u8>)>> {
    let dir = DataDir::lock(&home.path("sodtori-data")).ok()?;
    let db = dir.store(1).ok()?;
    sodtori_store::Range::everything()
        .into_iter()
        .flat_map(|range| db.rows(range))
        .collect::<Result<_, _>>()
        .ok()
}

/// A ledger as a kill left it, and the same after a clean stop.
fn killed_and_stopped() -> [Home; 2] {
    let home = Home::new();
    home.run(&["simulate", "--cast", "strangers", "--matches", "60", "--out", "season"]).exits(0);
    home.run(&["import", "season"]).exits(0);
    home.run(&["import", &data("imports/matches.jsonl")]).exits(0);
    let server = home.serve(&["screening.pause_ms=0"]);
    for turns in [usize::MAX, 12] {
        let (path, players) = duel(&server.api);
        play(&path, &players, turns);
    }
    home.run(&["checkpoint"]).exits(0);
    drop(server);
    let stopped = copy_of(&home);
    stopped.run(&["key", "show"]).exits(0);
    [home, stopped]
}

/// `DAMAGE_SEEDS=50` runs it for longer.
#[test]
fn whatever_happens_to_any_file_the_ledger_is_whole_or_says_that_it_is_not() {
    let seeds = std::env::var("DAMAGE_SEEDS").map_or(1, |seeds| seeds.parse().unwrap());
    let mut outcomes = BTreeMap::<&str, usize>::new();
    for home in killed_and_stopped() {
        let reference = copy_of(&home);
        reference.run(&["audit", "--all"]).exits(0);
        let (whole, sound) = (rows(&reference), files(&home.path("sodtori-data")));
        let cases = sound
            .iter()
            .flat_map(|file| ["flip", "cut", "zero", "remove"].map(|harm| (file, harm)));
        for (number, ((path, bytes), harm)) in (0..).zip((0..seeds).flat_map(|_| cases.clone())) {
            let (copy, mut rng, mut bytes) =
                (copy_of(&home), StdRng::seed_from_u64(number), bytes.clone());
            let Some(used) = bytes.iter().rposition(|&byte| byte != 0) else { continue };
            let (name, at) =
                (path.strip_prefix(home.path("")).unwrap(), rng.random_range(0..=used));
            match harm {
                "flip" => bytes[at] ^= 1 << rng.random_range(0..8),
                "cut" => bytes.truncate(at),
                _ => bytes[at..].iter_mut().take(4096).for_each(|byte| *byte = 0),
            }
            if harm == "remove" {
                fs::remove_file(copy.path(name))
            } else {
                fs::write(copy.path(name), bytes)
            }
            .unwrap();
            let case = format!("{harm} {name:?} at {at}");
            let (before, start) = (files(&copy.path("sodtori-data")), copy.run(&["key", "show"]));
            let outcome = if start.status != 0 {
                let file_name = name.file_name().unwrap().to_str().unwrap();
                let file_name = if file_name.starts_with("snap.") { "snap." } else { file_name };
                assert!(
                    start.status == 1
                        && (start.err.contains(file_name) || start.err.contains("key")),
                    "{case}: {start:?}"
                );
                let (after, data) = (files(&copy.path("sodtori-data")), ["commits", "archive/db"]);
                let same = |name| {
                    before.get(&copy.path("sodtori-data").join(name))
                        == after.get(&copy.path("sodtori-data").join(name))
                };
                assert!(
                    data.into_iter().all(same)
                        || file_name == "signing.key"
                        || !start.err.contains("Nothing was changed"),
                    "{case}"
                );
                copy.run(&["audit", "--all"]).exits(1);
                "refused"
            } else if copy.run(&["audit", "--all"]).status == 0 {
                assert!(rows(&copy) == whole, "{case} went unnoticed");
                "whole"
            } else {
                copy.run(&["backup", "--out", "rest"]).exits(1).says("cannot be read");
                "named"
            };
            *outcomes.entry(outcome).or_default() += 1;
        }
    }
    assert!(outcomes["refused"] > 20 && outcomes["whole"] > 10, "{outcomes:?}");
}

#[test]
fn what_is_left_of_a_refused_ledger_can_be_audited_saved_and_restored() {
    let [home, _] = killed_and_stopped();
    let (commits, copy) = (home.path("sodtori-data/commits"), Home::new());
    let bytes = fs::read(&commits).unwrap();
    fs::write(&commits, &bytes[..bytes.iter().rposition(|&byte| byte != 0).unwrap() * 99 / 100])
        .unwrap();
    home.run(&["serve", "--listen", "127.0.0.1:0"]).exits(1).says("commits is cut short");
    home.run(&["audit", "--all"]).exits(1).says("UNSOUND").says("commits is cut short");
    let file = home.path("rest").display().to_string();
    home.run(&["backup", "--with-key", "--out", &file]).exits(1).says("commits is cut short");
    copy.run(&["restore", &file]).exits(1).says("--despite-faults");
    copy.run(&["restore", &file, "--despite-faults"]).exits(0).says("read-only");
    copy.run(&["restore", "--confirm"]).exits(0);
    copy.run(&["audit", "--all"]).exits(0);
}

#[test]
fn what_a_crash_leaves_behind_is_no_obstacle_and_is_reported() {
    let home = Home::with_history();
    assert!(home.path("sodtori-data/archive/closed").exists(), "the import closed its store");
    home.write("sodtori-data/archive/snap.00000000FFFFFFFF.generating", "");
    let commits = fs::read(home.path("sodtori-data/commits")).unwrap();
    home.write("sodtori-data/commits", [&commits[..], b"\xf0sod half a frame"].concat());
    let server = home.serve(&[]);
    home.run(&["audit", "--all"]).exits(0).says("commits.torn-");
    assert!(text(&server.api.get("/metrics").is(200)).contains("sodtori_torn_commits 1"));
    assert!(fs::read_to_string(home.path("server.log")).unwrap().contains("commits.torn-"));
}

#[test]
fn any_one_row_of_the_gate_can_be_damaged_and_judging_goes_on() {
    let home = Home::new();
    home.run(&["season", "define", "cup", "--from", "2030-01-01", "--to", "2030-02-01"]).exits(0);
    home.import(&history());
    drop(home.serve(&[]));
    // The kill can leave the gate an entry behind, and it would mend its rows as it caught up.
    home.run(&["matches"]).exits(0);
    let all = rows(&home).unwrap();
    let of_the_gate =
        all.iter().map(|(key, _)| key[0]).filter(|table| (0x20..0x30).contains(table));
    let mut next = history().remove(0);
    (next["id"], next["code"], next["endedAt"]) =
        (json!("next"), Value::Null, json!("2025-12-01T00:00:00Z"));
    for table in std::collections::BTreeSet::from_iter(of_the_gate) {
        let copy = copy_of(&home);
        {
            let dir = DataDir::lock(&copy.path("sodtori-data")).unwrap();
            let db = dir.store(1).unwrap();
            let mut txn = db.txn();
            all.iter()
                .filter(|(key, _)| key[0] == table)
                .for_each(|(key, _)| txn.write_bytes(key, Some(vec![0xff])));
            txn.commit().unwrap();
        }
        // The cursor is mended as the ledger opens.
        if table != 0x20 {
            copy.run(&["backup", "--out", "rest"]).exits(1).says("cannot be read");
            copy.run(&["audit", "--all"]).exits(1).says("cannot be read").says("13 matches");
        }
        copy.import(&[next.clone(), later_match("other", "2025-12-02T00:00:00Z")]);
        let statuses =
            Vec::from_iter(copy.json(&["matches"]).iter().take(2).map(|row| row["status"].clone()));
        assert_eq!(statuses, ["counted"; 2], "table {table:#x}");
    }
}
