//! Filling a ledger, reading it and auditing it, at one size and at ten times that.

use std::fs::File;
use std::hint::black_box;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::Deserialize;
use sodtori_api::wire::MatchRow;
use sodtori_ledger::{Receipt, SecretKey, Sig};

use super::history::{self, History, TURNS};
use super::load::{self, Measured};
use super::{Figure, Postgres, Race, appends, figure};
use crate::bench::process::{Process, Served};

#[derive(Deserialize)]
pub(super) struct Audited {
    matches: u64,
    pub events: u64,
    #[serde(skip)]
    per_second: f64,
}

pub(super) fn race(race: &Race, postgres: Option<&Postgres>) -> Result<Vec<Figure>> {
    let (home, matches) = (tempfile::tempdir()?, f64::from(race.matches));
    let export = History::new(race, race.matches / 10, TURNS).export(0..race.matches)?;
    let imported = matches / history::import(home.path(), export.path())?;
    let parsed = matches / parse_seconds(export.path())?;
    let server = Served::start(home.path(), None)?;
    let (audited, hashed) = (audit(home.path())?, matches / cryptography_seconds(race.matches)?);
    ensure!(
        audited.matches == u64::from(race.matches),
        "only {} matches were imported",
        audited.matches
    );
    let routes = replay_routes(&server)?;
    let (crowd, alone) =
        (replays(&server, race, race.clients, &routes)?, replays(&server, race, 1, &routes)?);
    let peer = postgres.map(|postgres| postgres.reads(race)).transpose()?;
    let mut figures = vec![
        figure("import", imported, "matches/s").beside("parsing", parsed),
        figure("audit --all", audited.per_second, "matches/s").beside("cryptography", hashed),
        figure("replays", crowd.per_second, "/s").beside("pgbench", peer),
        figure("replays, p99", crowd.p99_ms, "ms"),
        figure("one client's replay, p50", alone.p50_ms, "ms"),
    ];
    if let Some(postgres) = postgres {
        let (url, there) = (postgres.emptied()?, tempfile::tempdir()?);
        let backup = export.path();
        sodtori(
            Process::command()?.args(["backup", "--with-key", "--out"]).arg(backup),
            home.path(),
        )?;
        sodtori(
            Process::command()?.env("SODTORI_DATABASE", &url).arg("restore").arg(backup),
            there.path(),
        )?;
        sodtori(
            Process::command()?.env("SODTORI_DATABASE", &url).args(["restore", "--confirm"]),
            there.path(),
        )?;
        let shared =
            replays(&Served::start(there.path(), Some(&url))?, race, race.clients, &routes)?;
        figures
            .push(figure("replays on PostgreSQL", shared.per_second, "/s").beside("pgbench", peer));
    }
    Ok(figures)
}

pub(super) fn scale(race: &Race) -> Result<Vec<Figure>> {
    let (small, large) = (at_size(race, race.matches)?, at_size(race, 10 * race.matches)?);
    Ok(large
        .into_iter()
        .zip(small)
        .map(|(large, small)| large.beside("a tenth the size", small.value))
        .collect())
}

/// One server takes every import and every load, and is then killed.
fn at_size(race: &Race, matches: u32) -> Result<Vec<Figure>> {
    let (home, games) = (tempfile::tempdir()?, race.games(TURNS));
    let server = Served::start(home.path(), None)?;
    let imported =
        History::new(race, matches / 10, TURNS).fill(home.path(), matches, race.matches)?;
    server.client.download("/v1/leaderboards/all/goop")?;
    let replayed = replays(&server, race, race.clients, &replay_routes(&server)?)?;
    let played = appends::play(&server, race, race.clients, &games)?;
    let serving_mib = server.process.peak_mib()?;
    drop(server);
    let server = Served::start(home.path(), None)?;
    let audited = audit(home.path())?;
    let at = |what: &str| format!("{matches} matches: {what}");
    Ok(vec![
        figure(at("peak memory"), serving_mib, "MiB"),
        figure(at("ready after a kill"), server.ready_seconds, "s"),
        figure(at("import"), 1e6 / imported, "µs a match"),
        figure(at("replay"), 1e6 / replayed.per_second, "µs"),
        figure(at("append"), 1e6 / played.per_second, "µs"),
        figure(at("audit --all"), 1e6 / audited.per_second, "µs a match"),
        figure(at("peak memory to restart and audit"), server.process.peak_mib()?, "MiB"),
        figure(
            at("disk per event"),
            appends::disk_bytes(home.path())? as f64 / audited.events as f64,
            "bytes",
        ),
    ])
}

/// The output of a command that must succeed.
fn sodtori(command: &mut std::process::Command, dir: &Path) -> Result<Vec<u8>> {
    let ran = command.arg("--data").arg(dir).output()?;
    ensure!(
        ran.status.success(),
        "{}",
        String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat())
    );
    Ok(ran.stdout)
}

pub(super) fn audit(dir: &Path) -> Result<Audited> {
    let started = Instant::now();
    let audited: Audited = serde_json::from_slice(&sodtori(
        Process::command()?.args(["audit", "--all", "--json"]),
        dir,
    )?)?;
    Ok(Audited { per_second: audited.matches as f64 / started.elapsed().as_secs_f64(), ..audited })
}

fn replay_routes(server: &Served) -> Result<Vec<String>> {
    let mut routes = Vec::new();
    server.client.pages("/v1/admin/matches", &[], usize::MAX, |rows: Vec<MatchRow>| {
        routes.extend(rows.iter().map(|row| format!("GET /v1/replays/{}", row.code)));
        Ok(())
    })?;
    Ok(routes)
}

fn replays(server: &Served, race: &Race, clients: u64, routes: &[String]) -> Result<Measured> {
    load::read(server, (race.seed, clients, race.duration()), routes)
}

fn parse_seconds(path: &Path) -> Result<f64> {
    let started = Instant::now();
    for line in BufReader::with_capacity(1 << 16, File::open(path)?).lines() {
        black_box(serde_json::from_str::<serde_json::Value>(&line?)?);
    }
    Ok(started.elapsed().as_secs_f64())
}

/// One block of BLAKE3 for each event and one batched signature for each match, on every core.
fn cryptography_seconds(matches: u32) -> Result<f64> {
    let (key, code) = (SecretKey::from_seed([1; 32]), "PEER".parse()?);
    let seals: Vec<_> = (0..256).map(|seq| key.sign_head(code, seq, Sig([0; 32]))).collect();
    let (batches, started) = (matches.div_ceil(256), Instant::now());
    let batch = |_| {
        let mut block = [0; 52];
        for _ in 0..seals.len() * (TURNS + 2) {
            let sig = blake3::hash(black_box(&block));
            block[..32].copy_from_slice(sig.as_bytes());
        }
        Receipt::all_verify(&seals)
    };
    ensure!((0..batches).into_par_iter().all(batch));
    Ok(started.elapsed().as_secs_f64() * f64::from(matches) / f64::from(batches * 256))
}
