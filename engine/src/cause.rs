use std::fmt;
use std::ops::Deref;

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use crate::{Side, Square};

/// Which kind of piece flew or was captured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "internal-openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum PieceKind {
    /// A summoned potato.
    Tato,
    /// A player's piece.
    Potuh,
}

/// The squares that a flying piece entered, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Path(pub(crate) ArrayVec<Square, 4>);

impl Deref for Path {
    type Target = [Square];

    fn deref(&self) -> &[Square] {
        &self.0
    }
}

/// One thing that an action set off.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "internal-openapi", derive(utoipa::ToSchema))]
#[serde(tag = "t", rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Cause {
    /// A piece flew.
    Launch {
        /// What flew.
        pc: PieceKind,
        /// Where it stood.
        from: Square,
        /// Every square that it entered, a captured one included.
        #[cfg_attr(feature = "internal-openapi", schema(value_type = Vec<Square>))]
        path: Path,
    },
    /// A Potuh was captured.
    Capture {
        /// Where it stood.
        at: Square,
        /// What was captured.
        pc: PieceKind,
    },
    /// A Tato was struck. Its launch follows if it moved.
    Chain {
        /// Where it stood.
        at: Square,
    },
    /// Always last.
    TurnEnd {
        /// The side to act, the same side after a skip, or null when play is over.
        next: Option<Side>,
    },
}

/// All that an action set off, in order. It displays as `launch 3 → capture e5`.
// The longest list is a launch and a capture on each of six squares, then the turn's end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Causes(pub(crate) ArrayVec<Cause, 16>);

impl Causes {
    /// How many Potuhs were captured.
    pub fn captures(&self) -> usize {
        self.iter().filter(|cause| matches!(cause, Cause::Capture { .. })).count()
    }
}

impl Deref for Causes {
    type Target = [Cause];

    fn deref(&self) -> &[Cause] {
        &self.0
    }
}

impl fmt::Display for Causes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, cause) in self.iter().enumerate() {
            let arrow = if index == 0 { "" } else { " → " };
            match cause {
                Cause::Launch { path, .. } => write!(f, "{arrow}launch {}", path.len())?,
                Cause::Capture { at, .. } => write!(f, "{arrow}capture {at}")?,
                Cause::Chain { at } => write!(f, "{arrow}chain {at}")?,
                Cause::TurnEnd { .. } => {}
            }
        }
        Ok(())
    }
}
