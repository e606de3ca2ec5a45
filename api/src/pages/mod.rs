//! The web site, embedded in the binary.

use actix_web::web::{self, ServiceConfig};

#[derive(Clone, Default)]
pub(crate) struct Pages {}

impl Pages {
    pub(crate) fn routes(&self, config: &mut ServiceConfig) {
        config.route("/robots.txt", web::get().to(async || "User-agent: *\nDisallow: /review\n"));
    }
}
