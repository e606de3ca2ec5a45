use std::fmt;

use crate::{Action, RuleSet, Side, Verb};

/// Why an action is not allowed. It displays as a sentence that names the rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Illegal {
    pub(crate) action: Action,
    pub(crate) why: Why,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Why {
    PlayOver,
    NoPotuhOf(Side),
    OffTheBoard,
    Occupied,
    AlreadySummoned,
    NothingThere,
    NoBoopOfEnemy(RuleSet),
    NoBoopOfFriend(RuleSet),
    NoRoomBehind,
}

impl Illegal {
    /// The rulebook's number for the rule that forbids the action, such as `IX`.
    pub fn rule(&self) -> &'static str {
        match (self.why, self.action.verb) {
            (Why::PlayOver, _) => "X",
            (Why::NoPotuhOf(_), _) => "III",
            (Why::NoRoomBehind, _) => "IX",
            (_, Verb::Move) => "IV",
            (_, Verb::Goop) => "V",
            (_, Verb::Boop) => "VI",
        }
    }
}

impl fmt::Display for Illegal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Action { from, dir, .. } = self.action;
        let target = from.step(dir).unwrap_or(from);
        write!(f, "{} breaks rule {}: ", self.action, self.rule())?;
        match self.why {
            Why::PlayOver => write!(f, "play is over"),
            Why::NoPotuhOf(side) => write!(f, "{side} is to act and has no Potuh on {from}"),
            Why::OffTheBoard => write!(f, "that is off the board"),
            Why::Occupied => write!(f, "{target} is not empty"),
            Why::AlreadySummoned => write!(f, "the Potuh on {from} has already summoned"),
            Why::NothingThere => write!(f, "{target} holds nothing to Boop"),
            Why::NoBoopOfEnemy(rules) => write!(f, "rule set {rules} has no Boop of an enemy"),
            Why::NoBoopOfFriend(rules) => write!(f, "rule set {rules} has no Boop of a friend"),
            Why::NoRoomBehind => {
                write!(f, "the square behind {target} must be empty or hold an enemy Potuh")
            }
        }
    }
}

impl std::error::Error for Illegal {}
