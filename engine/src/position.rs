use crate::{Side, Sides, Square};

/// What stands on a square.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Piece {
    /// A player's piece.
    Potuh {
        /// Whose it is.
        side: Side,
        /// Whether it has used its one summon.
        summoned: bool,
    },
    /// A summoned potato. It has no owner.
    Tato,
}

/// The board and the side to act.
///
/// Its text form, which JSON uses too, is eight rows from the top and then `green`, `red` or `-`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position {
    pub(crate) potuhs: Sides<u64>,
    pub(crate) summoned: u64,
    pub(crate) tatos: u64,
    pub(crate) to_act: Option<Side>,
}

impl Position {
    /// The board of rule I, with `first` to act.
    pub const fn opening(first: Side) -> Position {
        let potuhs = Sides { green: 0xff << 56, red: 0xff };
        Position { potuhs, summoned: 0, tatos: 0, to_act: Some(first) }
    }

    /// Builds any position, square by square.
    pub fn from_fn(to_act: Option<Side>, mut piece: impl FnMut(Square) -> Option<Piece>) -> Self {
        let mut position = Position { potuhs: Sides::default(), summoned: 0, tatos: 0, to_act };
        for square in Square::all() {
            position.set(square, piece(square));
        }
        position
    }

    /// The side to act, or `None` once play is over.
    pub const fn to_act(&self) -> Option<Side> {
        self.to_act
    }

    /// What stands on `square`.
    #[inline]
    pub fn at(&self, square: Square) -> Option<Piece> {
        let bit = square.bit();
        if self.tatos & bit != 0 {
            return Some(Piece::Tato);
        }
        let side = Side::BOTH.into_iter().find(|&side| self.potuhs[side] & bit != 0)?;
        Some(Piece::Potuh { side, summoned: self.summoned & bit != 0 })
    }

    /// Where a side's Potuhs stand, row by row from the top.
    pub fn potuhs(&self, side: Side) -> impl Iterator<Item = Square> + use<> {
        Square::each_in(self.potuhs[side])
    }

    pub(crate) fn set(&mut self, square: Square, piece: Option<Piece>) {
        let bit = square.bit();
        self.potuhs.green &= !bit;
        self.potuhs.red &= !bit;
        self.summoned &= !bit;
        self.tatos &= !bit;
        match piece {
            None => {}
            Some(Piece::Tato) => self.tatos |= bit,
            Some(Piece::Potuh { side, summoned }) => {
                self.potuhs[side] |= bit;
                self.summoned |= if summoned { bit } else { 0 };
            }
        }
    }

    /// Moves whatever is on `from` to `to`, summon mark included, replacing what was there.
    pub(crate) fn shift(&mut self, from: Square, to: Square) {
        for bits in
            [&mut self.potuhs.green, &mut self.potuhs.red, &mut self.summoned, &mut self.tatos]
        {
            *bits = *bits & !(from.bit() | to.bit()) | (*bits >> from.index() & 1) << to.index();
        }
    }
}
