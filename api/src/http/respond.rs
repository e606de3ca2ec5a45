use actix_web::http::{StatusCode, header};
use actix_web::web::{Bytes, Data};
use actix_web::{HttpResponse, ResponseError};
use futures_util::stream;

use super::call;
use crate::Problem;
use crate::service::{Effect, Service};
use crate::wire::ProblemBody;

pub(super) const PROBLEM_JSON: &str = "application/problem+json";

/// 201, or 200 for a repeat.
pub(super) fn made(effect: Effect, body: impl serde::Serialize) -> HttpResponse {
    if effect == Effect::Made { HttpResponse::Created() } else { HttpResponse::Ok() }.json(body)
}

type NextPiece<S> = fn(&Service, &mut S) -> Result<Option<Vec<u8>>, Problem>;

/// A file that is made as fast as it is read. An error cuts the connection.
pub(super) fn in_pieces<S: Send + 'static>(
    service: Data<Service>,
    source: S,
    next: NextPiece<S>,
) -> HttpResponse {
    let pieces = stream::try_unfold(source, move |mut source| {
        let service = service.clone();
        async move {
            let piece = call(&service, move |service| {
                Ok(next(service, &mut source)?.map(|piece| (Bytes::from(piece), source)))
            });
            piece.await.inspect_err(|problem| tracing::error!(%problem, "a download was cut short"))
        }
    });
    HttpResponse::Ok().content_type("application/octet-stream").streaming(pieces)
}

impl ResponseError for Problem {
    fn status_code(&self) -> StatusCode {
        use crate::ProblemCode::*;
        match self.code {
            BadRequest => StatusCode::BAD_REQUEST,
            Unauthorized => StatusCode::UNAUTHORIZED,
            Forbidden | GuestsOff | NotSeated => StatusCode::FORBIDDEN,
            NoSuchRoute | NoSuchMatch | NoSuchEvent | NoSuchPlayer | NoSuchSeason | NoSuchBoard
            | NoSuchCase | NoSuchTile | NoSuchToken => StatusCode::NOT_FOUND,
            MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            AmbiguousPlayer | NameTaken | NotSealed | SeasonRefused | OpenCases | CannotRule
            | NothingToAppeal | AlreadyAppealed | MatchOver | NotStarted | AlreadyStarted
            | MatchFull | OwnInvitation | SeqTaken | SeqAhead | NotYourTurn | NoUndo
            | NothingToUndo | NotRestored => StatusCode::CONFLICT,
            Expired => StatusCode::GONE,
            RateLimited | TooManyMatches | TooManyStreams => StatusCode::TOO_MANY_REQUESTS,
            TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            IllegalAction | BadMatch | BadName | KeyReused => StatusCode::UNPROCESSABLE_ENTITY,
            SignInUnavailable | Contended | Busy | StoreFailed | ReadOnly => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            Damaged | Internal => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    fn error_response(&self) -> HttpResponse {
        let status = self.status_code();
        let mut response = HttpResponse::build(status);
        if let Some(seconds) = self.retry_after_s {
            response.insert_header((header::RETRY_AFTER, seconds));
        }
        if status == StatusCode::UNAUTHORIZED {
            response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
        }
        response.content_type(PROBLEM_JSON).json(ProblemBody {
            title: status.canonical_reason().unwrap_or_default().to_owned(),
            status: status.as_u16(),
            code: self.code.to_string(),
            detail: self.detail.clone(),
            rule: self.rule.map(str::to_owned),
        })
    }
}
