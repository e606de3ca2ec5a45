use anyhow::{Context as _, Result};
use serde_json::json;
use sodtori_api::service::{Clock, SystemClock};
use sodtori_api::wire::{LeaderboardRow, MatchRow, Seasons};
use sodtori_ledger::DataDir;

use super::import;
use super::serve::{self, Listen};
use crate::Verdict;
use crate::client::Client;
use crate::context::Context;
use crate::output::{Output, count};
use crate::simulate::{Cast, DAY_MS, Season, Shape};

const DAYS: u64 = 28;

pub fn run(listen: Listen, context: &Context, out: &mut Output) -> Result<Verdict> {
    let listener = listen.bind(context)?;
    let home = tempfile::tempdir().context("cannot make a temporary directory")?;
    serve::serve(DataDir::lock(home.path())?, listener, context, |client| {
        let start_ms = SystemClock.now_ms() - DAYS * DAY_MS;
        let season = Season::plan(Shape {
            seed: 1,
            players: 120,
            matches: 500,
            start_ms,
            days: DAYS,
            cast: Cast::Farms,
        });
        import::send(&season.spool()?, client, false, |_, _| Ok(()))?;
        invite(client, &home.path().display().to_string(), season.len(), out)
    })
}

/// Prints what is worth trying, with codes and names from the season just played.
fn invite(client: &Client, data: &str, matches: u64, out: &mut Output) -> Result<()> {
    let seasons = client.get::<Seasons>("/v1/seasons", &[])?.seasons;
    let season =
        &seasons.iter().max_by_key(|season| season.empire.matches).context("no season")?.id;
    let board = format!("/v1/leaderboards/{season}/goop");
    let leader = client.list::<LeaderboardRow>(&board, &[], 1)?.pop().context("no leader")?.player;
    let latest = |status: &str| -> Result<_> {
        let rows =
            client.list::<MatchRow>("/v1/admin/matches", &[("status", Some(status.into()))], 1)?;
        Ok(rows.first().with_context(|| format!("no match is {status}"))?.code)
    };
    let (code, excluded, url) = (latest("counted")?, latest("excluded")?, client.url());
    let links = [
        format!("{url}{board}?limit=10"),
        format!("{url}/v1/replays/{code}"),
        format!("{url}/v1/replays/{excluded}/audit"),
        format!("{url}/v1/players/{leader}"),
        format!("{url}/v1/empire"),
        format!("{url}/openapi.json"),
    ];
    // The program as it was called, so that the commands work before it is installed.
    let program = std::env::args_os().next().unwrap_or("sodtori".into());
    let sodtori = format!("{} --data {}", quoted(&program.to_string_lossy()), quoted(data));
    let commands = [
        format!("{sodtori} leaderboard --season {season}"),
        format!("{sodtori} replay {code}"),
        format!("{sodtori} player {leader}"),
        format!("{sodtori} flags"),
        format!("{sodtori} audit {excluded}"),
        format!("{sodtori} dossier --season {season} --top 1"),
        format!("{sodtori} audit --all"),
    ];
    if out.json {
        out.object(&json!({ "url": url, "data": data, "links": links, "commands": commands }))?;
        return Ok(out.print()?);
    }
    out.line(format_args!(
        "The goop is fresh: {}, simulated, served at {url}",
        count(matches, "match")
    ))?;
    for (heading, lines) in [("Open these:", &links[..]), ("Or, in another terminal:", &commands)] {
        out.line("")?;
        out.line(heading)?;
        lines.iter().try_for_each(|line| out.line(format_args!("  {line}")))?;
    }
    out.line("")?;
    out.line("Ctrl-C stops the demo and throws its ledger away.")?;
    Ok(out.print()?)
}

fn quoted(word: &str) -> String {
    let safe = word.chars().all(|letter| letter.is_alphanumeric() || "/._-".contains(letter));
    if safe { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
