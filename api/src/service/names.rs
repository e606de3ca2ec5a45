//! Display names. They are never part of a proof, so they can change or be erased.

use unicode_normalization::UnicodeNormalization;

use crate::wire::MAX_NAME_CHARS;

/// Characters that steer a terminal or reorder the text around them, instead of showing.
pub fn is_control(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One spelling for text that looks the same.
pub(super) fn normal(name: &str) -> String {
    name.trim().nfc().collect()
}

/// The nearest allowed name. It may be empty.
pub(super) fn tidy(name: &str) -> String {
    let shown = name.trim().nfc().filter(|&letter| !is_control(letter));
    shown.take(MAX_NAME_CHARS).collect::<String>().trim().to_owned()
}

/// What a search by name compares.
pub(super) fn folded(name: &str) -> String {
    normal(name).to_lowercase()
}
