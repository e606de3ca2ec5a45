use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::date;
use jiff::tz::Offset;
use sodtori_ledger::store::Key;
use sodtori_ledger::{TextError, excerpt};

/// A prize period: a calendar quarter in UTC.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Season {
    year: i16,
    quarter: i8,
}

/// The last year whose every quarter has an end that can be written down.
const LAST_YEAR: i16 = 9998;

impl Season {
    /// The season of a match that ended at this time.
    pub fn at(at_ms: u64) -> Season {
        let time = i64::try_from(at_ms).ok().and_then(|ms| Timestamp::from_millisecond(ms).ok());
        let day = Offset::UTC.to_datetime(time.unwrap_or(Timestamp::MAX));
        Season { year: day.year().min(LAST_YEAR), quarter: (day.month() + 2) / 3 }
    }

    pub fn span_ms(self) -> Range<u64> {
        let start_ms = |year, quarter| {
            let start = Offset::UTC.to_timestamp(date(year, quarter * 3 - 2, 1).at(0, 0, 0, 0));
            start.map_or(0, |start| start.as_millisecond().unsigned_abs())
        };
        let Season { year, quarter } = self;
        start_ms(year, quarter)..start_ms(year + i16::from(quarter / 4), quarter % 4 + 1)
    }
}

impl fmt::Display for Season {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-q{}", self.year, self.quarter)
    }
}

/// What a leaderboard covers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Season(Season),
    AllTime,
}

impl Scope {
    /// The two scopes that a match counts in.
    pub fn of(ended_at_ms: u64) -> [Scope; 2] {
        [Scope::Season(Season::at(ended_at_ms)), Scope::AllTime]
    }

    pub fn span_ms(self) -> Range<u64> {
        match self {
            Scope::Season(season) => season.span_ms(),
            Scope::AllTime => 0..u64::MAX,
        }
    }

    /// Also reads `current`.
    pub fn parse(text: &str, now_ms: u64) -> Result<Scope, TextError> {
        if text.trim().eq_ignore_ascii_case("current") {
            return Ok(Scope::Season(Season::at(now_ms)));
        }
        text.parse()
    }
}

impl FromStr for Scope {
    type Err = TextError;

    fn from_str(text: &str) -> Result<Scope, TextError> {
        let id = text.trim().to_ascii_lowercase();
        if id == "all" {
            return Ok(Scope::AllTime);
        }
        match id.split_once("-q").map(|(year, quarter)| (year.parse(), quarter.parse())) {
            Some((Ok(year @ 1970..=LAST_YEAR), Ok(quarter @ 1..=4))) => {
                Ok(Scope::Season(Season { year, quarter }))
            }
            _ => Err(TextError(format!(
                "there is no season {}: name a quarter such as 2026-q4, or current, or all",
                excerpt(text)
            ))),
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Scope::Season(season) => season.fmt(f),
            Scope::AllTime => f.write_str("all"),
        }
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Key for Scope {
    fn write(&self, out: &mut Vec<u8>) {
        self.to_string().write(out);
    }

    fn read(bytes: &mut &[u8]) -> Option<Scope> {
        String::read(bytes)?.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_season_includes_its_start_and_not_its_end() {
        let span = "2025-Q4".parse::<Scope>().unwrap().span_ms();
        assert_eq!(span, 1_759_276_800_000..1_767_225_600_000);
        let ids = [span.start - 1, span.start, span.end - 1, span.end]
            .map(|ms| Season::at(ms).to_string());
        assert_eq!(ids, ["2025-q3", "2025-q4", "2025-q4", "2026-q1"]);
    }

    #[test]
    fn other_names_are_no_season() {
        for text in ["2025-q5", "2025-q0", "1969-q4", "9999-q4", "autumn", "2025", ""] {
            assert!(text.parse::<Scope>().is_err(), "{text}");
        }
        assert!(!Season::at(u64::MAX).span_ms().is_empty());
    }
}
