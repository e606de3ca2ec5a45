use actix_web::web::{Data, Json, Path, Payload};
use actix_web::{HttpRequest, HttpResponse, get, post};
use utoipa_actix_web::service_config::ServiceConfig;

use super::extract::{Operator, small_body};
use super::respond::made;
use super::{Answer, call};
use crate::Problem;
use crate::service::{Effect, Service};
use crate::wire::{NewToken, Page, StaffToken};

pub(super) fn routes(config: &mut ServiceConfig) {
    config.service(create_token).service(list_tokens).service(revoke_token);
}

/// Makes a named token. It is shown only in this answer.
#[utoipa::path(tag = "admin", security(("admin" = [])), request_body = NewToken, responses((status = 201, body = StaffToken)))]
#[post("/v1/admin/tokens")]
async fn create_token(
    service: Data<Service>,
    _: Operator,
    request: HttpRequest,
    payload: Payload,
) -> Result<HttpResponse, Problem> {
    let new: NewToken = small_body(&request, payload).await?;
    Ok(made(Effect::Made, call(&service, move |service| service.create_token(&new)).await?))
}

/// Every named token, revoked ones included.
#[utoipa::path(tag = "admin", security(("admin" = [])), responses((status = 200, body = Page<StaffToken>)))]
#[get("/v1/admin/tokens")]
async fn list_tokens(service: Data<Service>, _: Operator) -> Answer<Page<StaffToken>> {
    call(&service, Service::tokens).await.map(Page::whole).map(Json)
}

/// Revokes a token, at once.
#[utoipa::path(tag = "admin", security(("admin" = [])), responses((status = 200, body = StaffToken)))]
#[post("/v1/admin/tokens/{name}/revoke")]
async fn revoke_token(
    service: Data<Service>,
    _: Operator,
    name: Path<String>,
) -> Answer<StaffToken> {
    call(&service, move |service| service.revoke_token(&name)).await.map(Json)
}
