use anyhow::{Context as _, Result};
use serde_json::json;
use sodtori_api::wire::{MatchRow, Player};
use sodtori_engine::Side;
use sodtori_ledger::PlayerId;

use super::matches::status_text;
use crate::Verdict;
use crate::client::Client;
use crate::connect::{Connection, IfAbsent};
use crate::context::Context;
use crate::output::{Output, cells, count, utc};

#[derive(clap::Args)]
pub struct ShowPlayer {
    #[arg(value_name = "ID|UID|NAME")]
    who: String,
}

pub fn find(client: &Client, who: &str) -> Result<Player> {
    if client.has_token() {
        return client.get("/v1/admin/players", &[("player", Some(who.to_owned()))]);
    }
    let id: PlayerId =
        who.parse().context("finding a player by uid or name needs an admin token")?;
    client.get(&format!("/v1/players/{id}"), &[])
}

impl ShowPlayer {
    pub fn run(self, context: &Context, out: &mut Output) -> Result<Verdict> {
        let client = Connection::open(context, IfAbsent::Fail)?;
        let player = find(&client, &self.who)?;
        let id = player.player;
        let matches: Vec<MatchRow> = if client.has_token() {
            client.list("/v1/admin/matches", &[("player", Some(id.to_string()))], usize::MAX)?
        } else {
            client.list(&format!("/v1/players/{id}/matches"), &[], usize::MAX)?
        };
        if out.json {
            let mut statement = json!(player);
            statement["matches"] = json!(matches);
            out.object(&statement)?;
        } else {
            show(&player, &matches, out)?;
        }
        Ok(Verdict::Fine)
    }
}

fn show(player: &Player, matches: &[MatchRow], out: &mut Output) -> Result<()> {
    out.line(format_args!(
        "{} ({}) has {} goop for ever, with {}.",
        player.name,
        player.player,
        player.forever,
        count(matches.len(), "match")
    ))?;
    for (goop, source) in
        [(player.opening, "an opening balance"), (player.live, "from matches still being played")]
    {
        if goop > 0 {
            out.line(format_args!("Of that, {goop} is {source}."))?;
        }
    }
    if !matches.is_empty() {
        let mut counter = player.opening;
        let rows = matches.iter().rev().map(|row| {
            let sides: Vec<_> = Side::BOTH
                .into_iter()
                .filter(|&side| row.players[side] == player.player.into())
                .collect();
            let added: u64 = sides.iter().map(|&side| row.forever[side]).sum();
            let standing: u64 = sides.iter().map(|&side| row.standings[side].goop).sum();
            let (opponent, result) = match (&sides[..], row.winner) {
                ([side], None) => (row.names[!*side].as_str(), "no winner"),
                ([side], Some(winner)) => {
                    (row.names[!*side].as_str(), if winner == *side { "won" } else { "lost" })
                }
                _ => ("(both seats)", ""),
            };
            counter += added;
            cells![
                utc(row.ended_at),
                row.code,
                row.mode,
                opponent,
                result,
                format!("+{added}"),
                counter,
                standing,
                status_text(row)
            ]
        });
        out.line("")?;
        out.table(
            &[
                "Ended (UTC)",
                "Code",
                "Mode",
                "Against",
                "Result",
                ">Goop",
                ">Counter",
                ">Standings",
                "Status",
            ],
            rows,
        )?;
    }
    if !player.standings.is_empty() {
        let rows = player.standings.iter().map(|row| {
            cells![row.season, row.total.goop, row.total.steals, row.total.wins, row.total.losses]
        });
        out.line("")?;
        out.table(&["Standings", ">Goop", ">Steals", ">Wins", ">Losses"], rows)?;
    }
    Ok(())
}
