//! The JSON of the routes. Keys are camelCase, and times are milliseconds since 1970 in UTC.

mod audits;
mod backups;
mod hosting;
mod imports;
mod matches;
mod moderation;
mod proofs;
mod standings;

pub use audits::*;
pub use backups::*;
pub use hosting::*;
pub use imports::*;
pub use matches::*;
pub use moderation::*;
pub use proofs::*;
use serde::{Deserialize, Serialize};
pub use standings::*;
use utoipa::ToSchema;

use crate::{Problem, ProblemCode};

pub const MAX_PAGE_ROWS: usize = 1000;
pub const MAX_REQUEST_BYTES: usize = 64 << 10;
pub const MAX_MATCH_BYTES: usize = 4 << 20;
pub const MAX_NAME_CHARS: usize = 32;

/// Part of a list. It goes on for as long as `next` is not null, even past an empty page.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    pub rows: Vec<T>,
    /// The `cursor` of the next page.
    pub next: Option<String>,
}

impl<T> Page<T> {
    pub(crate) fn whole(rows: Vec<T>) -> Page<T> {
        Page { rows, next: None }
    }
}

#[derive(Clone, Debug, Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// Rows on the page. 100 by default.
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<usize>,
    /// The last page's `next`.
    pub cursor: Option<String>,
}

impl Paging {
    pub(crate) fn limit(&self) -> Result<usize, Problem> {
        match self.limit.unwrap_or(100) {
            limit @ 1..=MAX_PAGE_ROWS => Ok(limit),
            limit => Err(ProblemCode::BadRequest
                .because(format!("limit is {limit}, but a page has 1 to {MAX_PAGE_ROWS} rows"))),
        }
    }

    pub(crate) fn cursor<T>(
        &self,
        read: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, Problem> {
        self.cursor
            .as_deref()
            .map(|cursor| read(cursor).ok_or_else(Problem::bad_cursor))
            .transpose()
    }
}

/// An error, as RFC 9457 lays it out.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Problem)]
pub struct ProblemBody {
    pub title: String,
    pub status: u16,
    /// Stable, for programs.
    #[schema(value_type = ProblemCode)]
    pub code: String,
    /// A sentence that says what to do.
    pub detail: String,
    /// The rulebook's number for a broken rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
}
