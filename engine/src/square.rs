use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A square of the board: `[x, y]` in JSON and `e5` in text, where `[0, 7]` is a1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Square(u8);

impl Square {
    pub(crate) const FIRST: Square = Square(0);

    /// The square in column `x` and row `y`, if both are 0 to 7. Row 0 is the top.
    pub const fn new(x: u8, y: u8) -> Option<Square> {
        if x < 8 && y < 8 { Some(Square(y * 8 + x)) } else { None }
    }

    /// The square with this [`Square::index`].
    pub const fn from_index(index: u8) -> Option<Square> {
        if index < 64 { Some(Square(index)) } else { None }
    }

    /// Every square, row by row from the top.
    pub fn all() -> impl Iterator<Item = Square> {
        (0..64).map(Square)
    }

    /// The column, from the left.
    pub const fn x(self) -> u8 {
        self.0 % 8
    }

    /// The row, from the top.
    pub const fn y(self) -> u8 {
        self.0 / 8
    }

    /// `y * 8 + x`.
    pub const fn index(self) -> u8 {
        self.0
    }

    /// The neighbour in that direction, unless the edge is there.
    pub const fn step(self, dir: Dir) -> Option<Square> {
        let (x, y) = (self.x(), self.y());
        match dir {
            Dir::Up => Square::new(x, y.wrapping_sub(1)),
            Dir::Down => Square::new(x, y + 1),
            Dir::Left => Square::new(x.wrapping_sub(1), y),
            Dir::Right => Square::new(x + 1, y),
        }
    }

    /// The number of steps between two squares on an empty board.
    pub const fn distance(self, other: Square) -> u8 {
        self.x().abs_diff(other.x()) + self.y().abs_diff(other.y())
    }

    pub(crate) const fn bit(self) -> u64 {
        1 << self.0
    }

    pub(crate) fn each_in(mut bits: u64) -> impl Iterator<Item = Square> {
        std::iter::from_fn(move || {
            let lowest = Square::from_index(bits.trailing_zeros() as u8)?;
            bits &= bits - 1;
            Some(lowest)
        })
    }
}

impl fmt::Display for Square {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", char::from(b'a' + self.x()), 8 - self.y())
    }
}

impl fmt::Debug for Square {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Square {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [self.x(), self.y()].serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Square {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let [x, y] = <[u8; 2]>::deserialize(deserializer)?;
        Square::new(x, y).ok_or_else(|| {
            de::Error::custom(format_args!("[{x},{y}] is off the board: x and y run from 0 to 7"))
        })
    }
}

/// A direction, as green sees the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "internal-openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "UPPERCASE")]
pub enum Dir {
    /// Lowers y.
    Up,
    /// Raises y.
    Down,
    /// Lowers x.
    Left,
    /// Raises x.
    Right,
}

impl Dir {
    /// Up, down, left, right.
    pub const ALL: [Dir; 4] = [Dir::Up, Dir::Down, Dir::Left, Dir::Right];

    /// The direction of the one step from `from` to `to`, if they are neighbours.
    pub fn between(from: Square, to: Square) -> Option<Dir> {
        Dir::ALL.into_iter().find(|&dir| from.step(dir) == Some(to))
    }
}

impl fmt::Display for Dir {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Dir::Up => "up",
            Dir::Down => "down",
            Dir::Left => "left",
            Dir::Right => "right",
        })
    }
}
