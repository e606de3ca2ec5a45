//! A match as server-sent events. The stream is pulled as the connection drains, so a reader who
//! stalls holds one page of events and delays nobody.

use std::time::Duration;

use actix_web::web::{Data, Query};
use actix_web::{HttpRequest, HttpResponse, Responder, get};
use actix_web_lab::sse;
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use sodtori_ledger::Code;
use utoipa::{IntoParams, ToSchema};

use super::call;
use super::extract::{InPath, MatchCode, bad_request, header_text};
use crate::Problem;
use crate::service::{Message, Resume, Sent, Service, Visit, Watch};

const RECONNECT_AFTER: Duration = Duration::from_secs(1);
/// A wake-up is only a courtesy: with none for this long, the stream reads the store anyway.
const READ_AT_LEAST_EVERY: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Beginning {
    Start,
    Snapshot,
}

#[derive(Deserialize, IntoParams)]
struct Where {
    /// The last `seq` that the client has. `Last-Event-ID` overrides it. -1 is none.
    #[param(minimum = -1)]
    after: Option<i64>,
    /// With neither of those: every event, or a `snapshot` of the board and then what follows.
    #[param(inline)]
    from: Option<Beginning>,
}

/// Follows a match.
///
/// Each of the match's events is a message whose `id` is its `seq`. `snapshot` and `reset` (after
/// an undo) carry a Frame to go on from, and `expired` says that the match is gone.
#[utoipa::path(
    tag = "matches", security((), ("player" = [])),
    params(InPath, Where, ("Last-Event-ID" = Option<u16>, Header, nullable = false)),
    responses((status = 200, content_type = "text/event-stream"), (status = 204, description = "Nothing more will come")),
)]
#[get("/v1/matches/{code}/events")]
pub(super) async fn events(
    service: Data<Service>,
    visit: Visit,
    code: MatchCode,
    query: Query<Where>,
    request: HttpRequest,
) -> Result<HttpResponse, Problem> {
    let last_id =
        header_text(&request, "last-event-id").filter(|id| !id.is_empty()).map(str::parse);
    let last_id =
        last_id.transpose().map_err(|_| bad_request("Last-Event-ID must be an event's seq"))?;
    let resume = match (last_id.or(query.after).map(u64::try_from), query.from) {
        (Some(Ok(seq)), _) => Resume::After(seq),
        (None, Some(Beginning::Snapshot)) => Resume::FromSnapshot,
        _ => Resume::FromStart,
    };
    let (watch, first) = call(&service, move |service| {
        Ok((service.watch(code.0, &visit)?, service.read_on(code.0, resume)?))
    })
    .await?;
    // A browser reconnects after anything but 204.
    if first.next.is_none() && first.messages.iter().all(|message| message.id.is_none()) {
        return Ok(HttpResponse::NoContent().finish());
    }
    let keep_alive = Duration::from_millis(service.settings.streams.keep_alive_ms.into());
    let follower =
        Follower { service, code: code.0, watch, next: first.next, behind: first.behind };
    let pages = stream::iter([first.messages]).chain(stream::unfold(follower, Follower::next_page));
    let body = sse::Sse::from_infallible_stream(pages.flat_map(stream::iter).map(to_sse));
    let body = body.with_keep_alive(keep_alive).with_retry_duration(RECONNECT_AFTER);
    // Or nginx would hold events back in its buffer.
    Ok(body
        .customize()
        .insert_header(("x-accel-buffering", "no"))
        .respond_to(&request)
        .map_into_boxed_body())
}

struct Follower {
    service: Data<Service>,
    code: Code,
    watch: Watch,
    next: Option<Resume>,
    behind: bool,
}

impl Follower {
    /// `None` ends the stream. After an error too: the client resumes, and is told of it then.
    async fn next_page(mut self) -> Option<(Vec<Message>, Follower)> {
        let (code, resume) = (self.code, self.next?);
        let news = match self.behind {
            true => None,
            false => tokio::time::timeout(READ_AT_LEAST_EVERY, self.watch.changed(resume))
                .await
                .unwrap_or(Ok(None))
                .ok()?,
        };
        let Sent { messages, next, behind } = match news {
            Some(sent) => sent,
            None => call(&self.service, move |service| service.read_on(code, resume)).await.ok()?,
        };
        Some((messages, Follower { next, behind, ..self }))
    }
}

fn to_sse(Message { id, name, data }: Message) -> sse::Event {
    let mut event = sse::Data::new(&*data);
    if let Some(id) = id {
        event.set_id(id.to_string());
    }
    if let Some(name) = name {
        event.set_event(name);
    }
    event.into()
}
