//! A match as a GIF, and as a card for chat apps.

mod canvas;
mod card;
mod coins;
mod film;
mod reel;
mod scene;
mod studio;

use actix_web::http::header::{self, ETag, EntityTag, IfNoneMatch};
use actix_web::web::{Data, Path};
use actix_web::{HttpMessage, HttpRequest, HttpResponse};
pub(super) use coins::{coin_sheet, icon};
use sodtori_ledger::{Code, Replay};
pub(super) use studio::Studio;

use self::scene::scenes;
use self::studio::failed;
use super::clip::{Asked, Clip};
use super::html::{Shown, query};
use super::replay::code_in;
use crate::Problem;
use crate::http::call;
use crate::service::Service;
use crate::wire::Phase;

pub(super) async fn gif(
    service: Data<Service>,
    studio: Data<Studio>,
    code: Path<String>,
    request: HttpRequest,
) -> Shown {
    let (replay, clip, subject) = clip_of(&service, code_in(&code)?, &request).await?;
    respond(&studio, &request, "image/gif", &subject, move || {
        let shown = usize::from(clip.from.saturating_sub(1))..=clip.to.into();
        film::film(&replay.names, &scenes(&replay)?[shown]).map_err(failed)
    })
    .await
}

pub(super) async fn card(
    service: Data<Service>,
    studio: Data<Studio>,
    code: Path<String>,
    request: HttpRequest,
) -> Shown {
    let code = code_in(&code)?;
    let state = call(&service, move |service| service.match_state(code, None)).await?;
    if let (Phase::Waiting, Some(host)) = (state.state, state.host) {
        let subject = format!("{} invitation {}", state.code, host.name);
        let draw = move || card::of_invitation(state.code, &host.name).png().map_err(failed);
        return respond(&studio, &request, "image/png", &subject, draw).await;
    }
    let (replay, clip, subject) = clip_of(&service, code, &request).await?;
    respond(&studio, &request, "image/png", &subject, move || {
        let last = scenes(&replay)?[usize::from(clip.to)];
        card::of_match(replay.code, &replay.names, &last).png().map_err(failed)
    })
    .await
}

/// Also gives words that stand for all that a picture of the clip depends on.
async fn clip_of(
    service: &Data<Service>,
    code: Code,
    request: &HttpRequest,
) -> Result<(Replay, Clip, String), Problem> {
    let asked: Asked = query(request)?;
    let replay = call(service, move |service| service.replay(code)).await?;
    let clip = asked.within(&replay)?.unwrap_or(Clip::whole(&replay));
    // An event's `sig` covers all before it, so a clip of a live match stays cached as play goes on.
    let subject =
        format!("{} {} {:?}", clip.from, replay.events[usize::from(clip.to)].sig(), replay.names);
    Ok((replay, clip, subject))
}

async fn respond(
    studio: &Studio,
    request: &HttpRequest,
    kind: &'static str,
    subject: &str,
    draw: impl FnOnce() -> Result<Vec<u8>, Problem> + Send + 'static,
) -> Shown {
    let subject =
        blake3::hash(format!("{} {kind} {subject}", env!("CARGO_PKG_VERSION")).as_bytes());
    let tag = EntityTag::new_weak(subject.to_hex()[..24].to_owned());
    let held = matches!(request.get_header(), Some(IfNoneMatch::Items(held)) if held.iter().any(|held| held.weak_eq(&tag)));
    let mut response = if held { HttpResponse::NotModified() } else { HttpResponse::Ok() };
    // A name can be changed or erased, so caches must ask again.
    response.insert_header(ETag(tag)).insert_header((header::CACHE_CONTROL, "no-cache"));
    Ok(if held {
        response.finish()
    } else {
        response.content_type(kind).body(studio.picture(subject, draw).await?)
    })
}
