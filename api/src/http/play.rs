//! A match in progress.

use actix_web::web::{Data, Json, Payload};
use actix_web::{HttpRequest, HttpResponse, get, post};
use sodtori_ledger::store::StoreError;
use utoipa_actix_web::service_config::ServiceConfig;

use super::extract::{InPath, MatchCode, small_body};
use super::respond::made;
use super::{Answer, call};
use crate::Problem;
use crate::service::{Caller, Effect, Service, Visit};
use crate::wire::{Appended, Legal, MatchState, NewAction, Undo};

pub(super) fn routes(config: &mut ServiceConfig) {
    config.service(act).service(state).service(legal).service(resign).service(undo);
}

/// Where a match stands.
#[utoipa::path(tag = "matches", security((), ("player" = [])), params(InPath), responses((status = 200, body = MatchState)))]
#[get("/v1/matches/{code}")]
async fn state(service: Data<Service>, visit: Visit, code: MatchCode) -> Answer<MatchState> {
    call(&service, move |service| service.match_state(code.0, service.viewer(&visit)?.as_ref()))
        .await
        .map(Json)
}

/// Each legal action of the side to act, with what it would set off.
#[utoipa::path(tag = "matches", params(InPath), responses((status = 200, body = Legal)))]
#[get("/v1/matches/{code}/legal")]
async fn legal(service: Data<Service>, code: MatchCode) -> Answer<Legal> {
    call(&service, move |service| service.legal(code.0)).await.map(Json)
}

/// Takes a turn. The answer comes once the event is on disk.
#[utoipa::path(
    tag = "matches", security(("player" = [])), params(InPath), request_body = NewAction,
    responses((status = 201, body = Appended), (status = 200, body = Appended, description = "A repeat")),
)]
#[post("/v1/matches/{code}/actions")]
async fn act(
    service: Data<Service>,
    caller: Caller,
    code: MatchCode,
    request: HttpRequest,
    payload: Payload,
) -> Result<HttpResponse, Problem> {
    let action: NewAction = small_body(&request, payload).await?;
    if service.reads_are_quick() {
        // A task of its own, so that watchers are told even if the player hangs up.
        let quick = actix_web::rt::spawn(act_in_place(service.clone(), caller, code, action));
        if let Some(appended) = quick.await.unwrap_or(Ok(None))? {
            return Ok(made(Effect::Made, appended));
        }
    }
    let (appended, effect) =
        call(&service, move |service| service.act(&caller, code.0, action)).await?;
    Ok(made(effect, appended))
}

/// Waits for the commit without holding a thread. `None` if the action is not the usual case.
async fn act_in_place(
    service: Data<Service>,
    caller: Caller,
    code: MatchCode,
    action: NewAction,
) -> Result<Option<Appended>, Problem> {
    let (tell, durable) = tokio::sync::oneshot::channel();
    let tell = Box::new(move |result| _ = tell.send(result));
    let Some(played) = service.begin_act(&caller, code.0, action, tell)? else { return Ok(None) };
    match durable.await {
        Ok(Err(StoreError::Conflict)) | Err(_) => Ok(None),
        Ok(committed) => {
            committed.map_err(Problem::from).and_then(|()| service.acted(played).map(Some))
        }
    }
}

/// Resigns, on either side's turn.
#[utoipa::path(tag = "matches", security(("player" = [])), params(InPath), responses((status = 200, body = Appended)))]
#[post("/v1/matches/{code}/resign")]
async fn resign(service: Data<Service>, caller: Caller, code: MatchCode) -> Answer<Appended> {
    call(&service, move |service| service.resign(&caller, code.0)).await.map(Json)
}

/// Takes back actions, in Tutorial and Practice.
#[utoipa::path(tag = "matches", security(("player" = [])), params(InPath), request_body = Option<Undo>, responses((status = 200, body = MatchState)))]
#[post("/v1/matches/{code}/undo")]
async fn undo(
    service: Data<Service>,
    caller: Caller,
    code: MatchCode,
    request: HttpRequest,
    payload: Payload,
) -> Answer<MatchState> {
    let Undo { seq } = small_body(&request, payload).await?;
    let undone = call(&service, move |service| {
        service.undo(&caller, code.0, seq).and_then(|()| service.match_state(code.0, Some(&caller)))
    });
    undone.await.map(Json)
}
