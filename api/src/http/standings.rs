use actix_web::get;
use actix_web::web::{Data, Json, Path, Query};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Answer, call};
use crate::service::{Audience, Service};
use crate::wire::{EmpireGauge, Leaderboard, MatchFilter, MatchRow, Page, Paging, Player, Seasons};

pub(super) fn routes(config: &mut ServiceConfig) {
    config
        .service(leaderboard)
        .service(player)
        .service(player_matches)
        .service(empire)
        .service(seasons);
}

#[derive(Deserialize, IntoParams)]
struct Around {
    /// A player's id, to put in the middle of the page.
    around: Option<String>,
}

/// A page of a leaderboard.
///
/// `season` is a season's id, `current` or `all`. `board` is `goop`, `steals` or `wins`.
#[utoipa::path(tag = "standings", params(Paging, Around), responses((status = 200, body = Leaderboard)))]
#[get("/v1/leaderboards/{season}/{board}")]
async fn leaderboard(
    service: Data<Service>,
    path: Path<(String, String)>,
    paging: Query<Paging>,
    around: Query<Around>,
) -> Answer<Leaderboard> {
    call(&service, move |service| {
        service.leaderboard(&path.0, &path.1, &paging, around.around.as_deref())
    })
    .await
    .map(Json)
}

/// A player's counter and standings.
#[utoipa::path(tag = "standings", responses((status = 200, body = Player)))]
#[get("/v1/players/{id}")]
async fn player(service: Data<Service>, id: Path<String>) -> Answer<Player> {
    call(&service, move |service| service.player(service.known_player(&id)?)).await.map(Json)
}

/// The matches that add up to a player's counter, newest first.
#[utoipa::path(tag = "standings", params(MatchFilter, Paging), responses((status = 200, body = Page<MatchRow>)))]
#[get("/v1/players/{id}/matches")]
async fn player_matches(
    service: Data<Service>,
    id: Path<String>,
    filter: Query<MatchFilter>,
    paging: Query<Paging>,
) -> Answer<Page<MatchRow>> {
    call(&service, move |service| {
        service.matches(Some(service.known_player(&id)?), &filter, &paging, Audience::Public)
    })
    .await
    .map(Json)
}

#[derive(Deserialize, IntoParams)]
struct InSeason {
    /// A season's id or `current`. `all` by default.
    season: Option<String>,
}

/// The community's totals.
#[utoipa::path(tag = "standings", params(InSeason), responses((status = 200, body = EmpireGauge)))]
#[get("/v1/empire")]
async fn empire(service: Data<Service>, query: Query<InSeason>) -> Answer<EmpireGauge> {
    call(&service, move |service| service.empire(query.season.as_deref().unwrap_or("all")))
        .await
        .map(Json)
}

/// The seasons.
#[utoipa::path(tag = "standings", responses((status = 200, body = Seasons)))]
#[get("/v1/seasons")]
async fn seasons(service: Data<Service>) -> Answer<Seasons> {
    call(&service, Service::seasons).await.map(Json)
}
