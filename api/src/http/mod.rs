//! The routes. A handler extracts its input, makes one call to the service, and responds.

mod accounts;
mod admin;
mod backups;
mod events;
mod extract;
mod guard;
mod health;
mod lobby;
mod log;
mod moderation;
mod observe;
mod openapi;
mod play;
mod replays;
mod respond;
mod seasons;
mod server;
mod standings;
mod tokens;

use actix_web::web::{self, Data, Json};
pub use server::{Purpose, Server};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::service::Service;
use crate::{Problem, ProblemCode};

type Answer<T> = Result<Json<T>, Problem>;

fn routes(config: &mut ServiceConfig) {
    // Routes are tried in turn, so the busiest come first.
    play::routes(config);
    replays::routes(config);
    standings::routes(config);
    accounts::routes(config);
    lobby::routes(config);
    config.service(events::events);
    moderation::routes(config);
    tokens::routes(config);
    log::routes(config);
    seasons::routes(config);
    admin::routes(config);
    backups::routes(config);
    health::routes(config);
}

/// Runs `work` on a thread that may block.
pub(crate) async fn call<T: Send + 'static>(
    service: &Data<Service>,
    work: impl FnOnce(&Service) -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    let (service, span) = (service.clone(), tracing::Span::current());
    let done = web::block(move || span.in_scope(|| work(&service))).await;
    done.map_err(|_| {
        ProblemCode::Internal.because("the request failed inside the server: tell its operator")
    })?
}

/// For `work` that reads a few rows and writes none. Changing threads would cost more than it does.
async fn glance<T: Send + 'static>(
    service: &Data<Service>,
    work: impl FnOnce(&Service) -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    if service.reads_are_quick() { work(service) } else { call(service, work).await }
}
