use actix_web::http::header::{self, ContentType, ETag, EntityTag, IfNoneMatch};
use actix_web::web::{Data, Json, Path, Payload, Query};
use actix_web::{HttpMessage, HttpRequest, HttpResponse, get, post};
use serde::Deserialize;
use serde_json::Value;
use sodtori_ledger::Replay;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use super::extract::{InPath, MatchCode, body};
use super::{Answer, call, glance};
use crate::service::{Audience, Service, Visit};
use crate::wire::{Audit, Frame, Keys, MAX_MATCH_BYTES, Rules};
use crate::{Problem, ProblemCode};

pub(super) fn routes(config: &mut ServiceConfig) {
    config.service(replay).service(frame).service(audit).service(audit_document);
    config.service(keys).service(rules);
}

/// A match's replay document.
#[utoipa::path(tag = "replays", params(InPath), responses((status = 200, body = Replay), (status = 304, description = "The ETag still holds")))]
#[get("/v1/replays/{code}")]
async fn replay(
    service: Data<Service>,
    code: MatchCode,
    request: HttpRequest,
) -> Result<HttpResponse, Problem> {
    let replay = glance(&service, move |service| service.replay(code.0)).await?;
    // Weak, as it is the same for every compression. Names can change, so caches must ask again.
    let state = format!("{}{:?}{}", replay.seal.signature, replay.names, replay.keys.len());
    let tag = EntityTag::new_weak(blake3::hash(state.as_bytes()).to_hex()[..24].to_owned());
    let held = request.get_header::<IfNoneMatch>().is_some_and(|held| match held {
        IfNoneMatch::Any => true,
        IfNoneMatch::Items(held) => held.iter().any(|held| held.weak_eq(&tag)),
    });
    let mut response = if held { HttpResponse::NotModified() } else { HttpResponse::Ok() };
    response.insert_header(ETag(tag)).insert_header((header::CACHE_CONTROL, "no-cache"));
    if held {
        return Ok(response.finish());
    }
    let json = replay.to_json().map_err(|error| ProblemCode::Internal.because(error))?;
    Ok(response.content_type(ContentType::json()).body(json))
}

/// The board after one event.
#[utoipa::path(tag = "replays", responses((status = 200, body = Frame)))]
#[get("/v1/replays/{code}/frames/{seq}")]
async fn frame(
    service: Data<Service>,
    code: MatchCode,
    path: Path<(String, u64)>,
) -> Answer<Frame> {
    call(&service, move |service| service.frame(code.0, path.1)).await.map(Json)
}

/// The audit of a stored match.
#[utoipa::path(tag = "replays", params(InPath), responses((status = 200, body = Audit)))]
#[get("/v1/replays/{code}/audit")]
async fn audit(service: Data<Service>, code: MatchCode) -> Answer<Audit> {
    call(&service, move |service| service.audit(code.0, Audience::Public)).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
struct AuditOptions {
    /// Do not count a missing `END` as a fault.
    allow_live: Option<bool>,
}

/// The audit of a replay document, against this ledger's keys.
#[utoipa::path(tag = "replays", params(AuditOptions), request_body(content = Object, description = "A replay document, sound or not"), responses((status = 200, body = Audit)))]
#[post("/v1/audits")]
async fn audit_document(
    service: Data<Service>,
    visit: Visit,
    options: Query<AuditOptions>,
    request: HttpRequest,
    payload: Payload,
) -> Answer<Audit> {
    if !visit.token.is_some_and(|token| service.is_operator_token(&token)) {
        service.limits.audits.admit(&visit.address)?;
    }
    let document: Value = body(&request, payload, MAX_MATCH_BYTES).await?;
    call(&service, move |service| {
        service.audit_document(&document, options.allow_live == Some(true))
    })
    .await
    .map(Json)
}

/// The ledger's public keys.
#[utoipa::path(tag = "replays", responses((status = 200, body = Keys)))]
#[get("/v1/keys")]
async fn keys(service: Data<Service>) -> Json<Keys> {
    Json(service.keys())
}

/// The rule sets.
#[utoipa::path(tag = "replays", responses((status = 200, body = Rules)))]
#[get("/v1/rules")]
async fn rules(service: Data<Service>) -> Json<Rules> {
    Json(service.rules())
}
