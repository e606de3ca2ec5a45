use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Dir, Square};

/// What a Potuh does with its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "internal-openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum Verb {
    /// Capture or launch a neighbour.
    Boop,
    /// Summon a Tato.
    Goop,
    /// Take one step.
    Move,
}

impl Verb {
    /// Boop, Goop, Move.
    pub const ALL: &'static [Verb] = &[Verb::Boop, Verb::Goop, Verb::Move];
}

impl fmt::Display for Verb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Verb::Boop => "Boop",
            Verb::Goop => "Goop",
            Verb::Move => "Move",
        })
    }
}

/// One turn's choice: the Potuh on `from` does `verb` towards `dir`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "internal-openapi", derive(utoipa::ToSchema))]
pub struct Action {
    /// What it does.
    #[serde(rename = "type")]
    pub verb: Verb,
    /// Where the Potuh stands.
    pub from: Square,
    /// Which neighbouring square it acts on.
    pub dir: Dir,
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.verb, self.from, self.dir)
    }
}
