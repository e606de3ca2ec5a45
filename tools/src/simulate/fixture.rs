//! One planned match, and playing it out.

use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use sodtori_engine::{Ending, HouseRules, Match, Position, RuleSet, Side, Sides};
use sodtori_ledger::Mode;

use super::Dice;
use super::cast::{Plan, Who};
use super::style::Style;

pub(super) struct Fixture {
    /// Also seeds the think times.
    pub id: u64,
    pub moves_seed: u64,
    pub mode: Mode,
    pub seats: Sides<Who>,
    pub styles: Sides<Style>,
    pub start_ms: u64,
}

impl Fixture {
    pub(super) fn play(&self, plan: &Plan) -> Value {
        let (mut moves_dice, mut clock_dice) =
            (Dice::seed_from_u64(self.moves_seed), Dice::seed_from_u64(self.id));
        let accounts = Sides::from_fn(|side| &plan.accounts[self.seats[side]]);
        let first = if moves_dice.random() { Side::Green } else { Side::Red };
        let house = HouseRules::new(None, Some(100));
        let mut game =
            Match::start(RuleSet::RULEBOOK, Position::opening(first), house, self.start_ms);
        let (mut moves, mut at_ms) = (Vec::new(), self.start_ms);
        let ending = loop {
            let (None, Some(side)) = (game.forced_ending(), game.position().to_act()) else {
                break game.forced_ending().unwrap_or(Ending::STALLED);
            };
            at_ms += accounts[side].pace.think_ms(&mut clock_dice);
            let chosen = self.styles[side].choose(&game, side, &mut moves_dice);
            let Some(action) = chosen.filter(|&action| game.act(action, at_ms).is_ok()) else {
                break Ending::resigned(side);
            };
            let (verb, target) =
                (action.verb.to_string().to_lowercase(), action.from.step(action.dir));
            moves.push(json!({ "n": game.turns(), "by": side, "verb": verb, "potuh": action.from, "target": target, "at": at_ms }));
        };
        let players = Sides::from_fn(|side| {
            let (account, hex) = (accounts[side], |id: u64| format!("{:012x}", id >> 16));
            json!({
                "uid": format!("u{}", hex(account.uid)), "displayName": account.name(),
                "device": hex(account.device), "network": hex(account.network),
            })
        });
        let mut document = json!({
            "id": format!("m{:016x}", self.id), "mode": self.mode, "players": players, "firstMove": first,
            "createdAt": self.start_ms, "endedAt": at_ms, "matchGoop": game.summons(),
            "winner": ending.winner.map_or("draw".into(), |side| side.to_string()),
        });
        document["moves"] = moves.into();
        document
    }
}
