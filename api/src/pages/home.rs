//! The front page, and a leaderboard at full length.

use actix_web::HttpRequest;
use actix_web::web::{Data, Path};
use askama::Template;
use serde::Deserialize;
use sodtori_auditor::standings::{Board, Empire};
use sodtori_engine::Position;

use super::html::{Shown, page, query};
use super::rows::{coins, day, figure};
use crate::Problem;
use crate::http::call;
use crate::service::{Audience, Service};
use crate::wire::{
    Leaderboard, LeaderboardRow, MatchFilter, MatchRow, MatchStatus, Paging, SeasonRow,
};

const LEADERS: usize = 10;
const RECENT: usize = 6;
/// How far back the front page looks for matches that are not excluded. It is no pillory.
const RECENT_AMONG: usize = 60;
const ROWS_PER_PAGE: usize = 50;

#[derive(Deserialize)]
struct Choice {
    season: Option<String>,
    cursor: Option<String>,
    around: Option<String>,
}

#[derive(Template)]
#[template(path = "home.html")]
struct Home {
    season: String,
    seasons: Vec<SeasonRow>,
    empire: Empire,
    boards: Vec<Leaderboard>,
    /// Each with its last board. A damaged match has none, and must not take the page down.
    recent: Vec<(MatchRow, Option<Position>)>,
}

impl Home {
    fn read(service: &Service, season: &str) -> Result<Home, Problem> {
        let first = |limit| Paging { limit: Some(limit), cursor: None };
        let gauge = service.empire(season)?;
        let board =
            |board: &Board| service.leaderboard(&gauge.season, board.id(), &first(LEADERS), None);
        let filter = MatchFilter { season: Some(gauge.season.clone()), status: None };
        let recent = service.matches(None, &filter, &first(RECENT_AMONG), Audience::Public)?.rows;
        let recent = recent.into_iter().filter(|row| row.status != MatchStatus::Excluded);
        let with_board = |row: MatchRow| {
            let last = service.frame(row.code, row.turns.into()).ok();
            (row, last.map(|frame| frame.position))
        };
        Ok(Home {
            boards: Board::ALL.iter().map(board).collect::<Result<_, _>>()?,
            recent: recent.take(RECENT).map(with_board).collect(),
            seasons: service.seasons()?.seasons,
            season: gauge.season,
            empire: gauge.totals,
        })
    }

    /// `None` for all time.
    fn shown_season(&self) -> Option<&SeasonRow> {
        self.seasons.iter().find(|row| row.id == self.season)
    }

    /// The gauge fills towards the next of 100, 200, 500, 1,000 and so on.
    fn milestone(&self) -> u64 {
        let mut marks = (2..18).flat_map(|power| [1, 2, 5].map(|lead| lead * 10u64.pow(power)));
        marks.find(|&mark| mark > self.empire.goop).unwrap_or(u64::MAX)
    }
}

trait BoardWords {
    fn id(&self) -> &'static str;
    /// Its heading, and what it says while it is empty.
    fn words(&self) -> (&'static str, &'static str);
}

impl BoardWords for Board {
    fn id(&self) -> &'static str {
        match self {
            Board::Goop => "goop",
            Board::Steals => "steals",
            Board::Wins => "wins",
        }
    }

    fn words(&self) -> (&'static str, &'static str) {
        match self {
            Board::Goop => ("Goopiest", "Not a drop yet. The first goop takes the lead."),
            Board::Steals => ("Stickiest fingers", "Nobody has pinched any goop. Suspicious."),
            Board::Wins => ("Top spuds", "No winners. Only potatoes."),
        }
    }
}

impl Leaderboard {
    fn score(&self, row: &LeaderboardRow) -> u64 {
        self.board.score(&row.total)
    }
}

pub(super) async fn home(service: Data<Service>, request: HttpRequest) -> Shown {
    let Choice { season, .. } = query(&request)?;
    page(
        &call(&service, move |service| Home::read(service, season.as_deref().unwrap_or("current")))
            .await?,
    )
}

#[derive(Template)]
#[template(path = "leaderboard.html")]
struct WholeBoard {
    board: Leaderboard,
    /// The id of the player to point out, or empty.
    around: String,
    from_top: bool,
}

pub(super) async fn leaderboard(
    service: Data<Service>,
    path: Path<(String, String)>,
    request: HttpRequest,
) -> Shown {
    let Choice { cursor, around, .. } = query(&request)?;
    let whole = call(&service, move |service| {
        let from_top = cursor.is_none() && around.is_none();
        let paging = Paging { limit: Some(ROWS_PER_PAGE), cursor };
        let board = service.leaderboard(&path.0, &path.1, &paging, around.as_deref())?;
        Ok(WholeBoard { board, around: around.unwrap_or_default(), from_top })
    });
    page(&whole.await?)
}
