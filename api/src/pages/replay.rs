//! Where a share code leads: to a replay, or to an invitation that still has a free seat.

use actix_web::http::header;
use actix_web::web::{Data, Path};
use actix_web::{HttpRequest, HttpResponse};
use askama::Template;
use serde::Deserialize;
use sodtori_engine::Position;
use sodtori_ledger::{Code, Event, Replay};

use super::clip::{Asked, Clip};
use super::html::{Shown, page, query};
use super::rows::{counted, door, result};
use crate::http::call;
use crate::service::Service;
use crate::wire::{MatchState, Phase};
use crate::{Problem, ProblemCode};

/// What a chat app shows for a link.
struct Unfurl {
    title: String,
    words: String,
    url: String,
    image: String,
}

impl Unfurl {
    fn new(
        request: &HttpRequest,
        code: Code,
        clip: Option<Clip>,
        title: String,
        words: String,
    ) -> Unfurl {
        // A forged host misleads only its sender, as no cache may reuse the page.
        let reached = request.connection_info();
        let link = format!("{}://{}/r/{code}", reached.scheme(), reached.host());
        let range = clip.as_ref().map(Clip::query).unwrap_or_default();
        Unfurl { title, words, url: format!("{link}{range}"), image: format!("{link}.png{range}") }
    }
}

#[derive(Template)]
#[template(path = "replay.html")]
struct ReplayPage {
    replay: Replay,
    /// Sent along, so that the browser need not know how a match is set up.
    opening: Position,
    clip: Option<Clip>,
    unfurl: Unfurl,
}

#[derive(Template)]
#[template(path = "play.html")]
struct PlayPage {
    /// `None` in the lobby.
    at_table: Option<(Code, Unfurl)>,
}

pub(super) fn code_in(text: &str) -> Result<Code, Problem> {
    text.parse().map_err(|error| ProblemCode::NoSuchMatch.because(error))
}

pub(super) async fn replay(
    service: Data<Service>,
    code: Path<String>,
    request: HttpRequest,
) -> Shown {
    let (code, asked) = (code_in(&code)?, query::<Asked>(&request)?);
    let state = state_of(&service, code).await?;
    if state.state == Phase::Waiting {
        return at_table(&request, &state);
    }
    let (replay, opening) = call(&service, move |service| {
        Ok((service.replay(code)?, service.frame(code, 0)?.position))
    })
    .await?;
    let clip = asked.within(&replay)?;
    let turns = replay.events.iter().filter(|event| matches!(event, Event::Action(_))).count();
    let turns = counted(turns as u64, "turn", "turns");
    let mut words = match replay.events.last() {
        Some(Event::End(end)) => {
            format!("{} after {turns}.", result(end.winner, end.reason, &replay.names))
        }
        _ => format!("Live now, after {turns}."),
    };
    if let Some(Clip { from, to }) = clip {
        words = format!("A clip of events {from} to {to}. {words}");
    }
    let title = format!("{} vs {}", replay.names.green, replay.names.red);
    let unfurl = Unfurl::new(&request, replay.code, clip, title, words);
    page(&ReplayPage { replay, opening, clip, unfurl })
}

pub(super) async fn lobby() -> Shown {
    page(&PlayPage { at_table: None })
}

pub(super) async fn table(
    service: Data<Service>,
    code: Path<String>,
    request: HttpRequest,
) -> Shown {
    at_table(&request, &state_of(&service, code_in(&code)?).await?)
}

async fn state_of(service: &Data<Service>, code: Code) -> Result<MatchState, Problem> {
    let state = call(service, move |service| service.match_state(code, None)).await?;
    if state.state == Phase::Expired {
        let detail = format!("match {code} was cancelled or has expired: ask for a new link");
        return Err(ProblemCode::Expired.because(detail));
    }
    Ok(state)
}

fn at_table(request: &HttpRequest, state: &MatchState) -> Shown {
    let (title, words) = match (&state.host, &state.names) {
        (Some(host), _) => (format!("{} invites you", host.name), "Take the free seat.".to_owned()),
        (None, names) => (
            names.iter().map(|names| format!("{} vs {}", names.green, names.red)).collect(),
            format!("A {} match.", door(state.mode)),
        ),
    };
    page(&PlayPage {
        at_table: Some((state.code, Unfurl::new(request, state.code, None, title, words))),
    })
}

#[derive(Deserialize)]
struct Typed {
    #[serde(default)]
    code: String,
}

/// The box for a code. A pasted clip link keeps its range.
pub(super) async fn look_up(request: HttpRequest) -> Shown {
    let Typed { code: typed } = query(&request)?;
    let is_bound = |pair: &&str| matches!(pair.split_once('='), Some(("from" | "to", seq)) if seq.parse::<u16>().is_ok());
    let range: Vec<_> = typed.trim().split(['?', '&', '#']).filter(is_bound).take(2).collect();
    let mark = if range.is_empty() { "" } else { "?" };
    let link = format!("/r/{}{mark}{}", code_in(&typed)?, range.join("&"));
    Ok(HttpResponse::SeeOther().insert_header((header::LOCATION, link)).finish())
}
