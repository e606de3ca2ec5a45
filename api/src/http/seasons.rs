use actix_web::web::{Data, Json, Path, Payload};
use actix_web::{HttpRequest, HttpResponse, get, post};
use sodtori_ledger::journal::Definition;
use utoipa_actix_web::service_config::ServiceConfig;

use super::extract::{Moderator, Operator, small_body};
use super::respond::{in_pieces, made};
use super::{Answer, call};
use crate::Problem;
use crate::service::{Effect, Service};
use crate::wire::{Claim, ClaimCode, SeasonOrder, SeasonRow};

pub(super) fn routes(config: &mut ServiceConfig) {
    config
        .service(define_season)
        .service(close_season)
        .service(reopen_season)
        .service(bundle)
        .service(claim);
}

/// Defines a named season.
#[utoipa::path(tag = "admin", security(("admin" = [])), request_body = Definition, responses((status = 201, body = SeasonRow)))]
#[post("/v1/admin/seasons")]
async fn define_season(
    service: Data<Service>,
    _: Operator,
    request: HttpRequest,
    payload: Payload,
) -> Result<HttpResponse, Problem> {
    let new: Definition = small_body(&request, payload).await?;
    Ok(made(Effect::Made, call(&service, move |service| service.define_season(&new)).await?))
}

/// Certifies a season that has ended, and freezes its boards.
#[utoipa::path(tag = "admin", security(("admin" = [])), request_body = Option<SeasonOrder>, responses((status = 200, body = SeasonRow)))]
#[post("/v1/admin/seasons/{season}/close")]
async fn close_season(
    service: Data<Service>,
    by: Operator,
    season: Path<String>,
    request: HttpRequest,
    payload: Payload,
) -> Answer<SeasonRow> {
    let order: SeasonOrder = small_body(&request, payload).await?;
    call(&service, move |service| service.close_season(&by.0, &season, &order)).await.map(Json)
}

/// Withdraws a season's certificate. Its boards catch up with the rulings since.
#[utoipa::path(tag = "admin", security(("admin" = [])), request_body = Option<SeasonOrder>, responses((status = 200, body = SeasonRow)))]
#[post("/v1/admin/seasons/{season}/reopen")]
async fn reopen_season(
    service: Data<Service>,
    by: Operator,
    season: Path<String>,
    request: HttpRequest,
    payload: Payload,
) -> Answer<SeasonRow> {
    let order: SeasonOrder = small_body(&request, payload).await?;
    call(&service, move |service| service.reopen_season(&by.0, &season, &order)).await.map(Json)
}

/// A season's bundle. It holds nothing private, but is too costly to offer to all.
#[utoipa::path(tag = "admin", security(("admin" = [])), responses((status = 200, content_type = "application/octet-stream")))]
#[get("/v1/admin/seasons/{season}/bundle")]
async fn bundle(
    service: Data<Service>,
    _: Moderator,
    season: Path<String>,
) -> Result<HttpResponse, Problem> {
    let export = call(&service, move |service| service.export(&season)).await?;
    Ok(in_pieces(service, export, Service::export_piece))
}

/// Checks a winner's claim code.
#[utoipa::path(tag = "admin", security(("admin" = [])), request_body = ClaimCode, responses((status = 200, body = Claim)))]
#[post("/v1/admin/seasons/{season}/claims")]
async fn claim(
    service: Data<Service>,
    _: Moderator,
    season: Path<String>,
    request: HttpRequest,
    payload: Payload,
) -> Answer<Claim> {
    let ClaimCode { claim_code } = small_body(&request, payload).await?;
    call(&service, move |service| service.check_claim(&season, &claim_code)).await.map(Json)
}
