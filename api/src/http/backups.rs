use actix_web::web::{Data, Json, Payload};
use actix_web::{HttpRequest, HttpResponse, post};
use utoipa_actix_web::service_config::ServiceConfig;

use super::extract::{Operator, bearer, small_body};
use super::respond::in_pieces;
use super::{Answer, call};
use crate::service::Service;
use crate::wire::{BackupOrder, Confirmed};
use crate::{Problem, ProblemCode};

pub(super) fn routes(config: &mut ServiceConfig) {
    config.service(backup).service(confirm_restore);
}

/// A consistent copy of the whole ledger, private data included.
#[utoipa::path(tag = "admin", security(("admin" = [])), request_body = Option<BackupOrder>, responses((status = 200, content_type = "application/octet-stream")))]
#[post("/v1/admin/backups")]
async fn backup(
    service: Data<Service>,
    _: Operator,
    request: HttpRequest,
    payload: Payload,
) -> Result<HttpResponse, Problem> {
    let order: BackupOrder = small_body(&request, payload).await?;
    // A named token can be revoked, and a key that it had taken could not.
    if order.with_key && !bearer(&request).is_some_and(|token| service.is_operator_token(&token)) {
        return Err(ProblemCode::Forbidden.because(
            "a named token cannot take the signing key: use the data directory, or admin_token",
        ));
    }
    let copying = call(&service, move |service| service.backup(&order)).await?;
    Ok(in_pieces(service, copying, |_, copying| Ok(copying.next_piece()?)))
}

/// Journals a restore, aborts the matches that were live, and takes writes again.
#[utoipa::path(tag = "admin", security(("admin" = [])), responses((status = 200, body = Confirmed)))]
#[post("/v1/admin/restores")]
async fn confirm_restore(service: Data<Service>, _: Operator) -> Answer<Confirmed> {
    call(&service, Service::confirm_restore).await.map(Json)
}
