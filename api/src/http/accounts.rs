use actix_web::web::{Data, Json, Payload};
use actix_web::{HttpRequest, HttpResponse, delete, get, patch, post};
use serde_json::Value;
use utoipa_actix_web::service_config::ServiceConfig;

use super::extract::{body, small_body};
use super::respond::made;
use super::{Answer, call};
use crate::Problem;
use crate::service::{Caller, Effect, Service, Visit};
use crate::wire::{Guest, MAX_MATCH_BYTES, Me, NewGuest, Outcome, Rename, Uploaded};

pub(super) fn routes(config: &mut ServiceConfig) {
    config.service(new_guest).service(me).service(rename).service(erase).service(upload);
}

/// Makes a guest account.
#[utoipa::path(tag = "accounts", request_body = Option<NewGuest>, responses((status = 201, body = Guest)))]
#[post("/v1/guests")]
async fn new_guest(
    service: Data<Service>,
    visit: Visit,
    request: HttpRequest,
    payload: Payload,
) -> Result<HttpResponse, Problem> {
    let guest: NewGuest = small_body(&request, payload).await?;
    Ok(made(Effect::Made, call(&service, move |service| service.new_guest(&visit, &guest)).await?))
}

/// The caller's profile and open matches.
#[utoipa::path(tag = "accounts", security(("player" = [])), responses((status = 200, body = Me)))]
#[get("/v1/me")]
async fn me(service: Data<Service>, caller: Caller) -> Answer<Me> {
    call(&service, move |service| service.me(&caller)).await.map(Json)
}

/// Renames the caller.
#[utoipa::path(tag = "accounts", security(("player" = [])), request_body = Rename, responses((status = 200, body = Me)))]
#[patch("/v1/me")]
async fn rename(
    service: Data<Service>,
    caller: Caller,
    request: HttpRequest,
    payload: Payload,
) -> Answer<Me> {
    let Rename { name } = small_body(&request, payload).await?;
    call(&service, move |service| {
        service.rename(caller.player, &name).and_then(|()| service.me(&caller))
    })
    .await
    .map(Json)
}

/// Erases the caller's account, and resigns their live matches.
#[utoipa::path(tag = "accounts", security(("player" = [])), responses((status = 204, description = "Erased")))]
#[delete("/v1/me")]
async fn erase(service: Data<Service>, caller: Caller) -> Result<HttpResponse, Problem> {
    call(&service, move |service| service.erase(&caller)).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Uploads a finished match against the CPU.
#[utoipa::path(
    tag = "accounts", security(("player" = [])), request_body(content = Object, description = "An import document"),
    responses((status = 201, body = Uploaded), (status = 200, body = Uploaded, description = "It was there already")),
)]
#[post("/v1/uploads")]
async fn upload(
    service: Data<Service>,
    caller: Caller,
    request: HttpRequest,
    payload: Payload,
) -> Result<HttpResponse, Problem> {
    let document: Value = body(&request, payload, MAX_MATCH_BYTES).await?;
    let uploaded = call(&service, move |service| service.upload(&caller, &document)).await?;
    Ok(made(
        if uploaded.outcome == Outcome::Imported { Effect::Made } else { Effect::Repeated },
        uploaded,
    ))
}
