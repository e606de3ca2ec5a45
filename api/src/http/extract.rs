//! Reading requests.

use std::future::{Ready, ready};

use actix_web::dev::Payload;
use actix_web::http::header;
use actix_web::web::{self, Data};
use actix_web::{FromRequest, HttpRequest};
use futures_util::future::LocalBoxFuture;
use serde::de::DeserializeOwned;
use sodtori_ledger::Code;

use super::{call, guard};
use crate::service::{Caller, Role, Service, Visit};
use crate::wire::MAX_REQUEST_BYTES;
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
    serde_json::from_slice(if bytes.is_empty() { b"{}" } else { &bytes }).map_err(wrong_json)
}

/// An object of the usual size. `null` reads as `{}` too.
pub(super) async fn small_body<T: DeserializeOwned>(
    request: &HttpRequest,
    payload: web::Payload,
) -> Result<T, Problem> {
    let object: Option<serde_json::Map<_, _>> = body(request, payload, MAX_REQUEST_BYTES).await?;
    T::deserialize(object.unwrap_or_default()).map_err(wrong_json)
}

fn wrong_json(error: serde_json::Error) -> Problem {
    bad_request(format!("the body is not the JSON that this route takes: {error}"))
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

fn visit(request: &HttpRequest) -> Visit {
    let proxies = request
        .app_data::<Data<Service>>()
        .map_or(&[][..], |service| &service.settings.trusted_proxies);
    let device = request
        .headers()
        .get("x-device-id")
        .map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned());
    Visit { token: bearer(request), device, address: guard::address(request, proxies) }
}

impl FromRequest for Visit {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Ok(visit(request)))
    }
}

impl FromRequest for Caller {
    type Error = Problem;
    type Future = LocalBoxFuture<'static, Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let visit = visit(request);
        match request
            .app_data::<Data<Service>>()
            .filter(|service| service.knows_at_a_glance(&visit))
        {
            Some(service) => Box::pin(ready(service.caller(&visit))),
            None => check(request, move |service| service.caller(&visit)),
        }
    }
}

/// The `{code}` in a route, in any spelling that people use.
#[derive(Clone, Copy)]
pub(super) struct MatchCode(pub Code);

/// Describes [`MatchCode`] in the OpenAPI document.
#[derive(serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct InPath {
    /// A share code. Case, spaces and hyphens do not matter.
    code: String,
}

impl FromRequest for MatchCode {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let path = request.match_info().load::<InPath>().map_err(bad_request);
        ready(path.and_then(|path| {
            path.code
                .parse()
                .map(MatchCode)
                .map_err(|error| ProblemCode::NoSuchMatch.because(error))
        }))
    }
}

macro_rules! staff {
    ($($role:ident),*) => {$(
        /// The name of a caller whose token has at least this role. Loopback earns no trust.
        pub(super) struct $role(pub String);

        impl FromRequest for $role {
            type Error = Problem;
            type Future = LocalBoxFuture<'static, Result<Self, Problem>>;

            fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
                let token = bearer(request);
                check(request, move |service| service.authorize(token.as_deref(), Role::$role).map($role))
            }
        }
    )*};
}

staff!(Moderator, Operator);
