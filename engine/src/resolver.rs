//! What a legal action sets off: rules VII, VIII and X. Nothing here allocates.

use serde::Serialize;

use crate::illegal::Why;
use crate::legal::{ActionKind, Seen};
use crate::{
    Action, Cause, Causes, Dir, Illegal, Path, Piece, PieceKind, Position, RuleSet, Side, Square,
};

const LAUNCH_REACH: usize = 3;
const WALK_REACH: usize = 4;

/// The outcome of one action.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Resolution {
    /// All that it set off.
    pub causes: Causes,
    /// The position that follows.
    pub after: Position,
}

impl Position {
    /// Plays `action` for the side to act. A preview and the real turn are both this call.
    pub fn resolve(&self, rules: RuleSet, action: Action) -> Result<Resolution, Illegal> {
        let mut out = Resolution { causes: Causes::default(), after: *self };
        out.after.play(rules, action, &mut out.causes)?;
        Ok(out)
    }

    /// In place, which spares a fold the copies. An illegal action changes nothing.
    pub(crate) fn play(
        &mut self,
        rules: RuleSet,
        action: Action,
        causes: &mut Causes,
    ) -> Result<(), Illegal> {
        let illegal = |why| Illegal { action, why };
        let side = self.to_act.ok_or(illegal(Why::PlayOver))?;
        let (effect, target) = self.effect(side, rules, action).map_err(illegal)?;
        match effect {
            ActionKind::Step => self.shift(action.from, target),
            ActionKind::Summon => {
                self.set(action.from, Some(Piece::Potuh { side, summoned: true }));
                self.set(target, Some(Piece::Tato));
            }
            ActionKind::Capture => {
                self.set(target, None);
                causes.0.push(Cause::Capture { at: target, pc: PieceKind::Potuh });
            }
            ActionKind::Launch => self.fly(side, rules, target, action.dir, LAUNCH_REACH, causes),
            ActionKind::WalkInto => {
                self.fly(side, rules, target, action.dir, WALK_REACH, causes);
                self.shift(action.from, target);
            }
        }
        self.to_act = self.next_after(side, rules);
        causes.0.push(Cause::TurnEnd { next: self.to_act });
        Ok(())
    }

    fn next_after(&self, actor: Side, rules: RuleSet) -> Option<Side> {
        if self.potuhs[!actor] == 0 {
            return None;
        }
        [!actor, actor].into_iter().find(|&side| self.can_act(side, rules))
    }

    /// Flies the piece on `from`, then each later link. Every link starts further along the line.
    fn fly(
        &mut self,
        side: Side,
        rules: RuleSet,
        mut from: Square,
        dir: Dir,
        mut reach: usize,
        causes: &mut Causes,
    ) {
        loop {
            let (path, contact) = self.trace(side, from, dir, reach);
            if let Some(&rest) = path.last() {
                let tato = self.at(from) == Some(Piece::Tato);
                let pc = if tato { PieceKind::Tato } else { PieceKind::Potuh };
                self.shift(from, rest);
                causes.0.push(Cause::Launch { pc, from, path });
            }
            from = match contact {
                Some((Seen::Enemy, at)) => {
                    causes.0.push(Cause::Capture { at, pc: PieceKind::Potuh });
                    if !rules.momentum() {
                        return;
                    }
                    at
                }
                Some((Seen::Tato, at)) => {
                    causes.0.push(Cause::Chain { at });
                    at
                }
                _ => return,
            };
            reach = LAUNCH_REACH;
        }
    }

    /// The squares that one link enters, and the piece that it meets within its reach.
    fn trace(
        &self,
        side: Side,
        from: Square,
        dir: Dir,
        reach: usize,
    ) -> (Path, Option<(Seen, Square)>) {
        let mut path = Path::default();
        for square in std::iter::successors(from.step(dir), |at| at.step(dir)).take(reach) {
            let seen = self.seen_by(side, square);
            if matches!(seen, Seen::Empty | Seen::Enemy) {
                path.push(square);
            }
            if seen != Seen::Empty {
                return (path, Some((seen, square)));
            }
        }
        (path, None)
    }
}
