use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::ParseError;

/// A published version of the rules. It never changes: a different ruling gets a new id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RuleSet(&'static Row);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Row {
    id: &'static str,
    switches: u8,
}

const BOOP_ENEMY: u8 = 1;
const BOOP_FRIEND: u8 = 2;
const WALK_TATO: u8 = 4;
const WALK_FRIEND: u8 = 8;
const MOMENTUM: u8 = 16;

impl RuleSet {
    /// `i`, the rulebook.
    pub const RULEBOOK: RuleSet = RuleSet(&Row { id: "i", switches: BOOP_ENEMY | BOOP_FRIEND });

    /// Every published rule set.
    pub const ALL: &'static [RuleSet] = &[
        RuleSet::RULEBOOK,
        RuleSet(&Row { id: "i-momentum", switches: BOOP_ENEMY | BOOP_FRIEND | MOMENTUM }),
        RuleSet(&Row { id: "i-s1", switches: 0 }),
        RuleSet(&Row { id: "i-s2", switches: WALK_TATO }),
        RuleSet(&Row { id: "i-s3", switches: WALK_TATO | BOOP_FRIEND }),
        RuleSet(&Row { id: "i-s4", switches: WALK_TATO | BOOP_FRIEND | WALK_FRIEND }),
    ];

    /// The id that a match records, such as `i-s2`.
    pub const fn id(self) -> &'static str {
        self.0.id
    }

    /// Whether a Boop captures a neighbouring enemy.
    pub const fn boop_captures(self) -> bool {
        self.0.switches & BOOP_ENEMY != 0
    }

    /// Whether a Boop launches a friendly Potuh.
    pub const fn boop_friend(self) -> bool {
        self.0.switches & BOOP_FRIEND != 0
    }

    /// Whether a Move at a Tato launches it.
    pub const fn walk_into_tato(self) -> bool {
        self.0.switches & WALK_TATO != 0
    }

    /// Whether a Move at a friendly Potuh launches it.
    pub const fn walk_into_friend(self) -> bool {
        self.0.switches & WALK_FRIEND != 0
    }

    /// Whether a piece flies on after it captures.
    pub const fn momentum(self) -> bool {
        self.0.switches & MOMENTUM != 0
    }
}

impl FromStr for RuleSet {
    type Err = ParseError;

    fn from_str(id: &str) -> Result<Self, ParseError> {
        let found = RuleSet::ALL.iter().find(|rules| rules.id().eq_ignore_ascii_case(id.trim()));
        found.copied().ok_or_else(|| {
            let known: Vec<_> = RuleSet::ALL.iter().map(|rules| rules.id()).collect();
            let id: String = id.chars().take(32).collect();
            ParseError(format!("unknown rule set {id:?}: use one of {}", known.join(", ")))
        })
    }
}

impl fmt::Display for RuleSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}

impl Serialize for RuleSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.id())
    }
}

impl<'de> Deserialize<'de> for RuleSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
