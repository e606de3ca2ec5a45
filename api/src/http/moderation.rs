use actix_web::web::{Data, Json, Payload, Query};
use actix_web::{HttpRequest, HttpResponse, get, post};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use super::extract::{InPath, MatchCode, Moderator, Operator, small_body};
use super::respond::made;
use super::{Answer, call};
use crate::Problem;
use crate::service::{Caller, Effect, Service};
use crate::wire::{
    Appeal, Case, Deed, Dossier, NameReset, NewAppeal, NewRuling, Page, Paging, Rejudge, Rejudged,
    Sessions,
};

pub(super) fn routes(config: &mut ServiceConfig) {
    config.service(appeal).service(sessions).service(cases).service(rule).service(history);
    config.service(dossier).service(reset_name).service(rejudge);
}

/// Asks a moderator to look at a match that did not count. Each player can do so once.
#[utoipa::path(tag = "matches", security(("player" = [])), params(InPath), request_body = Option<NewAppeal>, responses((status = 201, body = Appeal)))]
#[post("/v1/matches/{code}/appeal")]
async fn appeal(
    service: Data<Service>,
    caller: Caller,
    code: MatchCode,
    request: HttpRequest,
    payload: Payload,
) -> Result<HttpResponse, Problem> {
    let new: NewAppeal = small_body(&request, payload).await?;
    Ok(made(
        Effect::Made,
        call(&service, move |service| service.appeal(&caller, code.0, &new)).await?,
    ))
}

/// Honest play sessions, as they are counted and taken back.
#[utoipa::path(tag = "standings", params(Paging), responses((status = 200, body = Sessions)))]
#[get("/v1/sessions")]
async fn sessions(service: Data<Service>, paging: Query<Paging>) -> Answer<Sessions> {
    call(&service, move |service| service.sessions(&paging)).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
struct OfSeason {
    /// A season's id or `current`. `all` by default.
    season: Option<String>,
}

/// Open cases, with the most goop at stake first.
#[utoipa::path(tag = "admin", security(("admin" = [])), params(OfSeason, Paging), responses((status = 200, body = Page<Case>)))]
#[get("/v1/admin/cases")]
async fn cases(
    service: Data<Service>,
    _: Moderator,
    of: Query<OfSeason>,
    paging: Query<Paging>,
) -> Answer<Page<Case>> {
    call(&service, move |service| service.cases(of.season.as_deref(), &paging)).await.map(Json)
}

/// Rules on matches. The answer comes once the standings have moved.
#[utoipa::path(tag = "admin", security(("admin" = [])), request_body = NewRuling, responses((status = 200, body = Page<Deed>)))]
#[post("/v1/admin/rulings")]
async fn rule(
    service: Data<Service>,
    by: Moderator,
    request: HttpRequest,
    payload: Payload,
) -> Answer<Page<Deed>> {
    let ruling: NewRuling = small_body(&request, payload).await?;
    call(&service, move |service| service.rule(&by.0, &ruling)).await.map(Page::whole).map(Json)
}

/// Who ruled what and why, newest first.
#[utoipa::path(tag = "admin", security(("admin" = [])), params(Paging), responses((status = 200, body = Page<Deed>)))]
#[get("/v1/admin/rulings")]
async fn history(
    service: Data<Service>,
    _: Moderator,
    paging: Query<Paging>,
) -> Answer<Page<Deed>> {
    call(&service, move |service| service.deeds(&paging)).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
struct Subject {
    /// A player's id, uid or name.
    player: String,
    /// A season's id or `all`. `current` by default.
    season: Option<String>,
}

/// Where a player's goop came from.
#[utoipa::path(tag = "admin", security(("admin" = [])), params(Subject), responses((status = 200, body = Dossier)))]
#[get("/v1/admin/dossiers")]
async fn dossier(service: Data<Service>, _: Moderator, of: Query<Subject>) -> Answer<Dossier> {
    let season = of.season.clone().unwrap_or_else(|| "current".into());
    call(&service, move |service| service.dossier(service.find_player(&of.player)?, &season))
        .await
        .map(Json)
}

/// Takes away an offensive name.
#[utoipa::path(tag = "admin", security(("admin" = [])), request_body = NameReset, responses((status = 200, body = Deed)))]
#[post("/v1/admin/name-resets")]
async fn reset_name(
    service: Data<Service>,
    by: Moderator,
    request: HttpRequest,
    payload: Payload,
) -> Answer<Deed> {
    let reset: NameReset = small_body(&request, payload).await?;
    call(&service, move |service| service.reset_name(&by.0, &reset)).await.map(Json)
}

/// Judges a season again under the thresholds in force, and lists what changes.
#[utoipa::path(tag = "admin", security(("admin" = [])), request_body = Rejudge, responses((status = 200, body = Page<Rejudged>)))]
#[post("/v1/admin/rejudge")]
async fn rejudge(
    service: Data<Service>,
    by: Operator,
    request: HttpRequest,
    payload: Payload,
) -> Answer<Page<Rejudged>> {
    let asked: Rejudge = small_body(&request, payload).await?;
    call(&service, move |service| service.rejudge(&by.0, &asked)).await.map(Page::whole).map(Json)
}
