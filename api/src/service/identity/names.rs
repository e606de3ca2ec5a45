//! Display names. They are never part of a proof, so they can change or be erased.

use unicode_normalization::UnicodeNormalization;

use crate::wire::MAX_NAME_CHARS;
use crate::{Problem, ProblemCode};

/// Characters that steer a terminal or reorder the text around them, instead of showing.
pub fn is_control(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One spelling for text that looks the same.
pub(in crate::service) fn normal(name: &str) -> String {
    name.trim().nfc().collect()
}

/// The nearest allowed name. It may be empty.
pub(in crate::service) fn tidy(name: &str) -> String {
    let shown = name.trim().nfc().filter(|&letter| !is_control(letter));
    shown.take(MAX_NAME_CHARS).collect::<String>().trim().to_owned()
}

/// What a search by name compares.
pub(in crate::service) fn folded(name: &str) -> String {
    normal(name).to_lowercase()
}

/// A name that a player chose, which is refused rather than mended.
pub(super) fn checked(name: &str) -> Result<String, Problem> {
    let name = normal(name);
    let invisible = |letter: char| {
        letter.is_whitespace()
            || matches!(letter, '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{3164}' | '\u{feff}')
    };
    if name.chars().all(invisible) || name != tidy(&name) {
        let detail =
            format!("a name has 1 to {MAX_NAME_CHARS} characters, and no control characters");
        return Err(ProblemCode::BadName.because(detail));
    }
    Ok(name)
}
