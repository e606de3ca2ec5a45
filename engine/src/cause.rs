use std::fmt;
use std::ops::Deref;

use arrayvec::ArrayVec;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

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
// Five bytes, so that `Causes` is small enough to be copied without a call.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Path {
    squares: [Square; 4],
    length: u8,
}

impl Path {
    pub(crate) fn push(&mut self, square: Square) {
        self.squares[usize::from(self.length)] = square;
        self.length += 1;
    }
}

impl Default for Path {
    fn default() -> Path {
        Path { squares: [Square::FIRST; 4], length: 0 }
    }
}

impl Deref for Path {
    type Target = [Square];

    fn deref(&self) -> &[Square] {
        &self.squares[..self.length.into()]
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl Serialize for Path {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Path {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Path, D::Error> {
        let mut path = Path::default();
        ArrayVec::<Square, 4>::deserialize(deserializer)?
            .into_iter()
            .for_each(|square| path.push(square));
        Ok(path)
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
pub struct Causes(pub(crate) ArrayVec<Cause, 15>);

impl Causes {
    /// How many Potuhs were captured.
    #[inline]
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
