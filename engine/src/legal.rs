//! Which actions are allowed: rules III to VI and IX.

use crate::illegal::Why;
use crate::{Action, Dir, Piece, Position, RuleSet, Side, Square, Verb};

/// What a legal action does to the neighbouring square.
#[derive(Clone, Copy)]
pub(crate) enum ActionKind {
    Step,
    Summon,
    Capture,
    Launch,
    WalkInto,
}

/// A square's contents as the acting side sees them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Seen {
    Empty,
    Tato,
    Friend,
    Enemy,
}

impl Position {
    /// Every legal action of the side to act, in a fixed order.
    pub fn legal_actions(&self, rules: RuleSet) -> impl Iterator<Item = Action> + use<> {
        let position = *self;
        self.to_act.into_iter().flat_map(move |side| position.actions_of(side, rules))
    }

    pub(crate) fn actions_of(self, side: Side, rules: RuleSet) -> impl Iterator<Item = Action> {
        self.potuhs(side)
            .flat_map(|from| Verb::ALL.iter().map(move |&verb| (from, verb)))
            .flat_map(|(from, verb)| Dir::ALL.map(|dir| Action { verb, from, dir }))
            .filter(move |&action| self.effect(side, rules, action).is_ok())
    }

    /// Every action that captures, among a few that do not or are not legal: each is aimed at an
    /// enemy, or at a piece with an enemy somewhere behind it.
    pub(crate) fn attacks(self, side: Side, rules: RuleSet) -> impl Iterator<Item = Action> {
        const LEFT_EDGE: u64 = 0x0101_0101_0101_0101;
        let (own, enemy) = (self.potuhs[side], self.potuhs[!side]);
        let walks = rules.walk_into_tato() || rules.walk_into_friend();
        let verbs: &[Verb] = if walks { &[Verb::Boop, Verb::Move] } else { &[Verb::Boop] };
        Dir::ALL.into_iter().flat_map(move |dir| {
            let behind = |squares: u64| match dir {
                Dir::Up => squares << 8,
                Dir::Down => squares >> 8,
                Dir::Left => squares << 1 & !LEFT_EDGE,
                Dir::Right => (squares & !LEFT_EDGE) >> 1,
            };
            let in_line = (0..6).fold(enemy, |line, _| line | behind(line));
            Square::each_in(own & behind(in_line & (own | enemy | self.tatos)))
                .flat_map(move |from| verbs.iter().map(move |&verb| Action { verb, from, dir }))
        })
    }

    pub(crate) fn can_act(&self, side: Side, rules: RuleSet) -> bool {
        // Nearly always some Potuh can step up or down, which two shifts show.
        let empty = !(self.potuhs.green | self.potuhs.red | self.tatos);
        let own = self.potuhs[side];
        (own << 8 | own >> 8) & empty != 0 || self.actions_of(side, rules).next().is_some()
    }

    pub(crate) fn seen_by(&self, side: Side, square: Square) -> Seen {
        match self.at(square) {
            None => Seen::Empty,
            Some(Piece::Tato) => Seen::Tato,
            Some(Piece::Potuh { side: owner, .. }) if owner == side => Seen::Friend,
            Some(Piece::Potuh { .. }) => Seen::Enemy,
        }
    }

    /// The one place that decides whether `side` may take `action`.
    #[inline]
    pub(crate) fn effect(
        &self,
        side: Side,
        rules: RuleSet,
        Action { verb, from, dir }: Action,
    ) -> Result<(ActionKind, Square), Why> {
        if self.seen_by(side, from) != Seen::Friend {
            return Err(Why::NoPotuhOf(side));
        }
        let target = from.step(dir).ok_or(Why::OffTheBoard)?;
        let given_room = |effect| match target.step(dir).map(|behind| self.seen_by(side, behind)) {
            Some(Seen::Empty | Seen::Enemy) => Ok(effect),
            _ => Err(Why::NoRoomBehind),
        };
        let effect = match (verb, self.seen_by(side, target)) {
            (Verb::Move, Seen::Empty) => Ok(ActionKind::Step),
            (Verb::Move, Seen::Tato) if rules.walk_into_tato() => given_room(ActionKind::WalkInto),
            (Verb::Move, Seen::Friend) if rules.walk_into_friend() => {
                given_room(ActionKind::WalkInto)
            }
            (Verb::Goop, _) if self.summoned & from.bit() != 0 => Err(Why::AlreadySummoned),
            (Verb::Goop, Seen::Empty) => Ok(ActionKind::Summon),
            (Verb::Move | Verb::Goop, _) => Err(Why::Occupied),
            (Verb::Boop, Seen::Empty) => Err(Why::NothingThere),
            (Verb::Boop, Seen::Enemy) if rules.boop_captures() => Ok(ActionKind::Capture),
            (Verb::Boop, Seen::Enemy) => Err(Why::NoBoopOfEnemy(rules)),
            (Verb::Boop, Seen::Friend) if !rules.boop_friend() => Err(Why::NoBoopOfFriend(rules)),
            (Verb::Boop, Seen::Friend | Seen::Tato) => given_room(ActionKind::Launch),
        };
        Ok((effect?, target))
    }
}

/// The number of action sequences of each length from 1 to `depth`. A skip is not an action.
pub fn perft(position: Position, rules: RuleSet, depth: usize) -> Vec<u64> {
    fn count(position: Position, rules: RuleSet, nodes: &mut [u64]) {
        let Some((here, deeper)) = nodes.split_first_mut() else { return };
        position.legal_actions(rules).for_each(|action| {
            *here += 1;
            if !deeper.is_empty()
                && let Ok(resolution) = position.resolve(rules, action)
            {
                count(resolution.after, rules, deeper);
            }
        });
    }
    let mut nodes = vec![0; depth];
    count(position, rules, &mut nodes);
    nodes
}
