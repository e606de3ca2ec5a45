//! A span, a log line and metrics for each request.

use std::time::Instant;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::header::{self, HeaderName, HeaderValue};
use actix_web::middleware::Next;
use actix_web::web::Data;
use tracing::Instrument;

use crate::service::Service;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

pub(super) async fn observe(
    service: Data<Service>,
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let started = Instant::now();
    let id = format!("{:016x}", rand::random::<u64>());
    // The path has no token in it. Neither the query nor any header is logged.
    let span =
        tracing::info_span!("request", %id, method = %request.method(), path = ?request.path());
    let mut response = next.call(request).instrument(span.clone()).await?;
    let (status, elapsed) = (response.status(), started.elapsed());
    // Patterns, unlike paths, are few enough to be labels.
    let route = response.request().match_pattern().unwrap_or_else(|| "none".to_owned());
    service.metrics.requests.with_label_values(&[&route, status.as_str()]).inc();
    service.metrics.request_seconds.with_label_values(&[&route]).observe(elapsed.as_secs_f64());
    match response.response().error().filter(|_| status.is_server_error()) {
        Some(error) => tracing::error!(parent: &span, status = status.as_u16(), ?elapsed, %error),
        None => tracing::debug!(parent: &span, status = status.as_u16(), ?elapsed),
    }
    response.headers_mut().insert(REQUEST_ID, HeaderValue::from_str(&id)?);
    response
        .headers_mut()
        .insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    Ok(response)
}
