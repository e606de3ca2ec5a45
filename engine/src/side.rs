use std::fmt;
use std::ops::{Index, IndexMut, Not};

use serde::{Deserialize, Serialize};

/// One of the two sides. `!side` is its opponent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "internal-openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// Starts on the bottom row.
    Green,
    /// Starts on the top row.
    Red,
}

impl Side {
    /// Green, then red.
    pub const BOTH: [Side; 2] = [Side::Green, Side::Red];
}

impl Not for Side {
    type Output = Side;

    fn not(self) -> Side {
        match self {
            Side::Green => Side::Red,
            Side::Red => Side::Green,
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Side::Green => "green",
            Side::Red => "red",
        })
    }
}

/// A value for each side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "internal-openapi", derive(utoipa::ToSchema))]
pub struct Sides<T> {
    /// Green's value.
    pub green: T,
    /// Red's value.
    pub red: T,
}

impl<T> Sides<T> {
    /// Calls `value` for green, then for red.
    pub fn from_fn(mut value: impl FnMut(Side) -> T) -> Self {
        Sides { green: value(Side::Green), red: value(Side::Red) }
    }

    /// Like [`Sides::from_fn`], but stops at the first error.
    pub fn try_from_fn<E>(mut value: impl FnMut(Side) -> Result<T, E>) -> Result<Self, E> {
        Ok(Sides { green: value(Side::Green)?, red: value(Side::Red)? })
    }
}

impl<T> Index<Side> for Sides<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Green => &self.green,
            Side::Red => &self.red,
        }
    }
}

impl<T> IndexMut<Side> for Sides<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        match side {
            Side::Green => &mut self.green,
            Side::Red => &mut self.red,
        }
    }
}
