//! Reading requests.

use actix_web::dev::Payload;
use actix_web::http::header;
use actix_web::web::{self, Data};
use actix_web::{FromRequest, HttpRequest};
use futures_util::future::LocalBoxFuture;
use serde::de::DeserializeOwned;

use super::call;
use crate::service::{Role, Service};
use crate::{Problem, ProblemCode};

/// A JSON body of at most `limit` bytes, whatever its declared type. No body reads as `{}`.
/// Handlers call this after their extractors, so a stranger's body is never read.
pub(super) async fn body<T: DeserializeOwned>(
    request: &HttpRequest,
    payload: web::Payload,
    limit: usize,
) -> Result<T, Problem> {
    let too_large = || {
        let limit = if limit >= 1 << 20 {
            format!("{} MiB", limit >> 20)
        } else {
            format!("{} KiB", limit >> 10)
        };
        ProblemCode::TooLarge.because(format!("the body of this request may be at most {limit}"))
    };
    let declared = header_text(request, header::CONTENT_LENGTH.as_str())
        .and_then(|length| length.parse().ok());
    if declared.is_some_and(|length: u64| length > limit as u64) {
        return Err(too_large());
    }
    let bytes =
        payload.to_bytes_limited(limit).await.map_err(|_| too_large())?.map_err(bad_request)?;
    serde_json::from_slice(if bytes.is_empty() { b"{}" } else { &bytes }).map_err(|error| {
        bad_request(format!("the body is not the JSON that this route takes: {error}"))
    })
}

pub(super) fn bad_request(error: impl ToString) -> Problem {
    ProblemCode::BadRequest.because(error.to_string().chars().take(400).collect::<String>())
}

pub(super) fn header_text<'a>(request: &'a HttpRequest, name: &str) -> Option<&'a str> {
    request.headers().get(name)?.to_str().ok()
}

pub(super) fn bearer(request: &HttpRequest) -> Option<String> {
    let (scheme, token) = header_text(request, header::AUTHORIZATION.as_str())?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().to_owned())
}

/// Runs a blocking check of the caller, for an extractor.
pub(super) fn check<T: Send + 'static>(
    request: &HttpRequest,
    work: impl FnOnce(&Service) -> Result<T, Problem> + Send + 'static,
) -> LocalBoxFuture<'static, Result<T, Problem>> {
    let service = request.app_data::<Data<Service>>().cloned();
    Box::pin(async move {
        call(&service.ok_or_else(|| ProblemCode::Internal.because("the app has no service"))?, work)
            .await
    })
}

macro_rules! staff {
    ($($role:ident),*) => {$(
        /// A caller whose token has at least this role. Loopback earns no trust.
        pub(super) struct $role;

        impl FromRequest for $role {
            type Error = Problem;
            type Future = LocalBoxFuture<'static, Result<Self, Problem>>;

            fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
                let token = bearer(request);
                check(request, move |service| service.authorize(token.as_deref(), Role::$role).map(|()| $role))
            }
        }
    )*};
}

staff!(Moderator, Operator);
