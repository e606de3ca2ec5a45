//! How a side chooses its moves.

use rand::RngExt;
use rand::seq::IndexedRandom;
use sodtori_engine::{Action, Match, Position, Side, Verb};

use super::Dice;

#[derive(Clone, Copy)]
pub(super) enum Style {
    /// Plays to win. `skill` runs from 0 to 1.
    Honest { skill: f64 },
}

/// The side to act, and what it can do.
struct Choices<'a> {
    game: &'a Match,
    side: Side,
    legal: Vec<Action>,
}

impl Style {
    /// `None` resigns.
    pub(super) fn choose(self, game: &Match, side: Side, dice: &mut Dice) -> Option<Action> {
        let choices =
            Choices { game, side, legal: game.position().legal_actions(game.rules()).collect() };
        match self {
            Style::Honest { skill } => choices.honest(skill, dice),
        }
    }
}

impl Choices<'_> {
    fn honest(&self, skill: f64, dice: &mut Dice) -> Option<Action> {
        let captures = self.game.captures();
        if captures[!self.side] >= captures[self.side] + 4 && dice.random_ratio(1, 8) {
            return None;
        }
        if let Some(capture) =
            self.captures().choose(dice).filter(|_| dice.random_bool(0.7 + 0.29 * skill))
        {
            return Some(*capture);
        }
        // Better players look at more ideas before they settle for one that gives a Potuh away.
        let mut idea = self.idea(dice);
        while idea.is_some_and(|idea| self.gives_away(idea)) && dice.random_bool(0.45 + 0.4 * skill)
        {
            idea = self.idea(dice);
        }
        idea
    }

    fn idea(&self, dice: &mut Dice) -> Option<Action> {
        let wish = match dice.random_range(0..100) {
            0..16 => self.those(|action| action.verb == Verb::Goop),
            16..26 => self.those(|action| action.verb == Verb::Boop),
            26..88 => self.those(|action| self.closes_in(action)),
            _ => Vec::new(),
        };
        wish.choose(dice).or(self.legal.choose(dice)).copied()
    }

    fn those(&self, wanted: impl Fn(Action) -> bool) -> Vec<Action> {
        self.legal.iter().copied().filter(|&action| wanted(action)).collect()
    }

    fn captures(&self) -> Vec<Action> {
        self.those(|action| self.takes(self.game.position(), action))
    }

    fn takes(&self, position: Position, action: Action) -> bool {
        action.verb == Verb::Boop
            && position
                .resolve(self.game.rules(), action)
                .is_ok_and(|out| out.causes.captures() > 0)
    }

    fn gives_away(&self, action: Action) -> bool {
        self.game.position().resolve(self.game.rules(), action).is_ok_and(|out| {
            out.after.to_act() == Some(!self.side)
                && out
                    .after
                    .legal_actions(self.game.rules())
                    .any(|reply| self.takes(out.after, reply))
        })
    }

    fn closes_in(&self, action: Action) -> bool {
        let gap =
            |from| self.game.position().potuhs(!self.side).map(|enemy| enemy.distance(from)).min();
        action.verb == Verb::Move
            && action.from.step(action.dir).is_some_and(|to| gap(to) < gap(action.from))
    }
}
