use actix_web::web::Data;
use actix_web::{HttpResponse, get};
use utoipa_actix_web::service_config::ServiceConfig;

use super::call;
use crate::Problem;
use crate::service::Service;

pub(super) fn routes(config: &mut ServiceConfig) {
    config.service(healthz).service(readyz).service(metrics);
}

/// The process is up.
#[utoipa::path(tag = "health", responses((status = 200, body = String)))]
#[get("/healthz")]
async fn healthz() -> &'static str {
    "ok\n"
}

/// The store takes writes.
#[utoipa::path(tag = "health", responses((status = 200, body = String)))]
#[get("/readyz")]
async fn readyz(service: Data<Service>) -> Result<&'static str, Problem> {
    call(&service, Service::ready).await.map(|()| "ok\n")
}

/// Metrics for Prometheus.
#[utoipa::path(tag = "health", responses((status = 200, body = String)))]
#[get("/metrics")]
async fn metrics(service: Data<Service>) -> Result<HttpResponse, Problem> {
    let text = call(&service, Service::scrape).await?;
    Ok(HttpResponse::Ok().content_type(prometheus::TEXT_FORMAT).body(text))
}
