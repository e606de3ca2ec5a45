//! The doors into a match.

use actix_web::web::{Data, Json, Payload};
use actix_web::{HttpRequest, HttpResponse, delete, get, post};
use utoipa_actix_web::service_config::ServiceConfig;

use super::extract::{InPath, MatchCode, small_body};
use super::respond::made;
use super::{Answer, call};
use crate::Problem;
use crate::service::{Caller, Service};
use crate::wire::{JoinQueue, MatchState, NewMatch, QueueState};

pub(super) fn routes(config: &mut ServiceConfig) {
    config.service(create).service(join).service(cancel);
    config.service(join_queue).service(poll_queue).service(leave_queue);
}

/// Makes an invitation to Play, or starts a CPU, Practice or Tutorial match.
#[utoipa::path(
    tag = "matches", security(("player" = [])), request_body = NewMatch,
    params(("Idempotency-Key" = Option<String>, Header, nullable = false, description = "Makes a retry safe for 24 hours")),
    responses((status = 201, body = MatchState), (status = 200, body = MatchState, description = "A repeat")),
)]
#[post("/v1/matches")]
async fn create(
    service: Data<Service>,
    caller: Caller,
    request: HttpRequest,
    payload: Payload,
) -> Result<HttpResponse, Problem> {
    let new: NewMatch = small_body(&request, payload).await?;
    let key = request.headers().get("idempotency-key").filter(|key| !key.is_empty());
    let key = key.map(|key| String::from_utf8_lossy(key.as_bytes()).into_owned());
    let (effect, state) = call(&service, move |service| {
        let (code, effect) = service.create(&caller, &new, key.as_deref())?;
        Ok((effect, service.match_state(code, Some(&caller))?))
    })
    .await?;
    Ok(made(effect, state))
}

/// Takes the free seat, flips the coin and starts the match.
#[utoipa::path(tag = "matches", security(("player" = [])), params(InPath), responses((status = 200, body = MatchState)))]
#[post("/v1/matches/{code}/join")]
async fn join(service: Data<Service>, caller: Caller, code: MatchCode) -> Answer<MatchState> {
    let joined = call(&service, move |service| {
        service.join(&caller, code.0).and_then(|()| service.match_state(code.0, Some(&caller)))
    });
    joined.await.map(Json)
}

/// Cancels an invitation, or discards a Practice or Tutorial match.
#[utoipa::path(tag = "matches", security(("player" = [])), params(InPath), responses((status = 204, description = "Cancelled")))]
#[delete("/v1/matches/{code}")]
async fn cancel(
    service: Data<Service>,
    caller: Caller,
    code: MatchCode,
) -> Result<HttpResponse, Problem> {
    call(&service, move |service| service.cancel(&caller, code.0)).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Joins the Compete queue.
#[utoipa::path(tag = "queue", security(("player" = [])), request_body = Option<JoinQueue>, responses((status = 200, body = QueueState)))]
#[post("/v1/queue")]
async fn join_queue(
    service: Data<Service>,
    caller: Caller,
    request: HttpRequest,
    payload: Payload,
) -> Answer<QueueState> {
    let JoinQueue { rules } = small_body(&request, payload).await?;
    call(&service, move |service| service.join_queue(&caller, rules)).await.map(Json)
}

/// Asks whether there is a match yet, and keeps the caller's place.
#[utoipa::path(tag = "queue", security(("player" = [])), responses((status = 200, body = QueueState)))]
#[get("/v1/queue")]
async fn poll_queue(service: Data<Service>, caller: Caller) -> Answer<QueueState> {
    call(&service, move |service| service.poll_queue(&caller)).await.map(Json)
}

/// Leaves the queue. Too late, it gives the match.
#[utoipa::path(tag = "queue", security(("player" = [])), responses((status = 200, body = QueueState)))]
#[delete("/v1/queue")]
async fn leave_queue(service: Data<Service>, caller: Caller) -> Answer<QueueState> {
    call(&service, move |service| service.leave_queue(&caller)).await.map(Json)
}
