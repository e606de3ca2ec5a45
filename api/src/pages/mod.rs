//! The web site, embedded in the binary. Lists are rendered here, from `templates/`. Whatever moves
//! is drawn by the modules in `assets/`, which use the public API like any other client.

mod assets;
mod clip;
mod growth;
mod home;
mod html;
mod pictures;
mod player;
mod replay;
mod rows;

use actix_web::guard::{self, GuardContext};
use actix_web::http::header;
use actix_web::web::{self, Data, ServiceConfig};
use askama::Template;

use self::html::{Refusal, Shown, page};
use crate::ProblemCode;

/// What the server's workers share.
#[derive(Clone, Default)]
pub(crate) struct Pages {
    studio: Data<pictures::Studio>,
}

impl Pages {
    pub(crate) fn routes(&self, config: &mut ServiceConfig) {
        // Chat apps ask for a link's headers before they fetch it.
        let read = || web::route().guard(guard::Any(guard::Get()).or(guard::Head()));
        config
            .app_data(self.studio.clone())
            .route("/", read().to(home::home))
            .route("/leaderboards/{season}/{board}", read().to(home::leaderboard))
            .route("/players/{id}", read().to(player::player))
            .route("/r", read().to(replay::look_up))
            .route("/r/{code}.gif", read().to(pictures::gif))
            .route("/r/{code}.png", read().to(pictures::card))
            .route("/r/{code}", read().to(replay::replay))
            .route("/play", read().to(replay::lobby))
            .route("/play/{code}", read().to(replay::table))
            .route("/review", read().to(async || page(&Review)))
            .route("/assets/{version}/{name:.+}", read().to(assets::asset))
            .route("/robots.txt", read().to(async || "User-agent: *\nDisallow: /review\n"))
            .service(web::resource("/{page}").guard(guard::fn_guard(wants_html)).to(lost));
    }
}

#[derive(Template)]
#[template(path = "review.html")]
struct Review;

/// A person who mistypes an address gets a page. A program still gets the API's own error.
fn wants_html(request: &GuardContext<'_>) -> bool {
    let accept = request.head().headers().get(header::ACCEPT);
    accept.is_some_and(|accept| accept.as_bytes().starts_with(b"text/html"))
}

async fn lost() -> Shown {
    Err(Refusal(ProblemCode::NoSuchRoute.because("there is no page at this address")))
}
