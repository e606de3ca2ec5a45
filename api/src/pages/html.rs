//! What every page's answer has in common, errors included.

use actix_web::http::{StatusCode, header};
use actix_web::web::Query;
use actix_web::{HttpRequest, HttpResponse, ResponseError};
use askama::Template;
use serde::de::DeserializeOwned;

use crate::{Problem, ProblemCode};

/// Nothing inline and nothing from elsewhere. Trusted Types also forbids `innerHTML` and its kin,
/// so no script can turn a name into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

pub(super) type Shown = Result<HttpResponse, Refusal>;

pub(super) fn page(template: &impl Template) -> Shown {
    let html = template.render().map_err(|error| ProblemCode::Internal.because(error))?;
    Ok(HttpResponse::Ok()
        .content_type("text/html; charset=utf-8")
        .insert_header((header::CONTENT_SECURITY_POLICY, POLICY))
        .insert_header((header::REFERRER_POLICY, "same-origin"))
        .insert_header((header::CACHE_CONTROL, "no-cache"))
        .body(html))
}

/// Read here and not by an extractor, whose error would be JSON.
pub(super) fn query<T: DeserializeOwned>(request: &HttpRequest) -> Result<T, Problem> {
    let query = Query::from_query(request.query_string());
    query.map(Query::into_inner).map_err(|error| ProblemCode::BadRequest.because(error))
}

/// A problem, told as a page.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub(super) struct Refusal(#[from] pub Problem);

#[derive(Template)]
#[template(path = "refusal.html")]
struct Apology<'a> {
    heading: &'a str,
    detail: &'a str,
}

impl ResponseError for Refusal {
    fn status_code(&self) -> StatusCode {
        self.0.status_code()
    }

    fn error_response(&self) -> HttpResponse {
        let heading = match self.status_code() {
            StatusCode::NOT_FOUND => "No goop here",
            StatusCode::GONE => "This goop has dried up",
            status if status.is_client_error() => "That link is lumpy",
            _ => "The goop is stuck",
        };
        let Ok(mut response) = page(&Apology { heading, detail: &self.0.detail }) else {
            return self.0.error_response();
        };
        *response.status_mut() = self.status_code();
        if let Some(seconds) = self.0.retry_after_s {
            response.headers_mut().insert(header::RETRY_AFTER, seconds.into());
        }
        response
    }
}
