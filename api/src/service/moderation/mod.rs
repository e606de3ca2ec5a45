//! The moderator's side of rule XII. All of it is private, but for the status that a ruling journals.

mod appeals;
mod cases;
mod deeds;
mod disputes;
mod dossiers;
mod rulings;
mod sessions;

pub(super) use deeds::write as write_deed;

use crate::{Problem, ProblemCode};

const MAX_NOTE_CHARS: usize = 500;

/// A reason or a note, trimmed. `None` if it is blank.
fn note(what: &str, text: &str) -> Result<Option<String>, Problem> {
    if text.chars().count() > MAX_NOTE_CHARS {
        return Err(ProblemCode::BadRequest
            .because(format!("{what} has at most {MAX_NOTE_CHARS} characters")));
    }
    Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty()))
}

pub(super) fn reason(text: &str) -> Result<String, Problem> {
    note("a reason", text)?
        .ok_or_else(|| ProblemCode::BadRequest.because("give a reason: it goes in the history"))
}
