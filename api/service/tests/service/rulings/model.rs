//! Random matches, findings and rulings, against a plain model of what a ruling may do.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt, SeedableRng};
use serde_json::{Value, from_value, json};
use sodtori_engine::{Side, Sides};
use sodtori_ledger::journal::Reason;
use sodtori_ledger::{Code, Mode, PlayerId};
use sodtori_protocol::{MatchRow, MatchStatus, ProblemCode, Ruling};
use sodtori_service::{Audience, Service};

use super::{PAGE, games, import, row, rule};
use crate::rig::*;

const PAIR_LIMIT: usize = 3;
const PLAY_LIMIT: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Standing {
    /// What keeps it from counting, accused or not.
    barred: Option<Reason>,
    at_fault: Sides<bool>,
    ruled: bool,
}

struct Played {
    first_seen: MatchRow,
    now: Standing,
    /// The rulings in force, each with what it replaced, and whether a case was open.
    rulings: Vec<(String, Standing, bool)>,
    steal_paid: bool,
}

impl Played {
    fn steal(&self, side: Side) -> u64 {
        u64::from(self.first_seen.winner == Some(side))
            * u64::from(self.first_seen.match_goop[!side])
    }

    fn counts(&self, side: Side) -> bool {
        self.now.barred.is_none() && !self.now.at_fault[side]
    }

    fn seats(&self, player: PlayerId) -> Sides<bool> {
        Sides::from_fn(|side| self.first_seen.players[side] == player.into())
    }
}

struct Model {
    service: Arc<Service>,
    matches: Vec<(Code, Played)>,
    players: Vec<PlayerId>,
    /// The door and players of each match that has used up a place.
    places: Vec<(Mode, Sides<PlayerId>)>,
    ruling_ids: Vec<String>,
    seen: BTreeMap<&'static str, usize>,
}

impl Model {
    fn play(&mut self, rng: &mut impl Rng, games: &[Value]) {
        let uids = [(); 2].map(|()| ["a", "b", "c", "d"].choose(rng).unwrap());
        let shared = rng.random_ratio(1, 8);
        let seats =
            uids.map(|uid| json!({ "uid": uid, "device": if shared { "tablet" } else { uid } }));
        let mode = ["play", "compete", "compete"].choose(rng).unwrap();
        let code =
            import(&self.service, self.matches.len(), games.choose(rng).unwrap(), mode, seats);
        let first_seen = row(&self.service, code);
        let (mode, pair) =
            (first_seen.mode, Sides::from_fn(|side| first_seen.players[side].player().unwrap()));
        let meetings = self
            .places
            .iter()
            .filter(|(_, other)| [pair, Sides::from_fn(|side| pair[!side])].contains(other));
        let in_play = |player| {
            self.places.iter().filter(move |(mode, other)| {
                *mode == Mode::Play && [other.green, other.red].contains(&player)
            })
        };
        let barred = if first_seen.turns < 10 {
            Some(Reason::TooShort)
        } else if meetings.count() >= PAIR_LIMIT {
            Some(Reason::PairSeasonLimit)
        } else if mode == Mode::Play
            && Side::BOTH.iter().any(|&side| in_play(pair[side]).count() >= PLAY_LIMIT)
        {
            Some(Reason::PlaySeasonLimit)
        } else {
            self.places.push((mode, pair));
            None
        };
        self.players.extend([pair.green, pair.red]);
        let now = Standing { barred, at_fault: Sides::default(), ruled: false };
        self.matches
            .push((code, Played { first_seen, now, rulings: Vec::new(), steal_paid: false }));
    }

    fn open_matches(&self) -> Vec<Code> {
        let cases = self.service.moderation.cases(None, None, &PAGE).unwrap().rows;
        cases.iter().flat_map(|case| &case.matches).map(|open| open.code).collect()
    }

    /// Each player's all-time goop and forever counter, as the ledger has them.
    fn totals(&self) -> BTreeMap<PlayerId, (i64, i64)> {
        let board = self.service.reading.leaderboard("all", "goop", &PAGE, None).unwrap().rows;
        let goop =
            |player| board.iter().find(|row| row.player == player).map_or(0, |row| row.total.goop);
        let forever = |player| self.service.reading.player(player).unwrap().forever;
        self.players
            .iter()
            .map(|&player| (player, (goop(player) as i64, forever(player) as i64)))
            .collect()
    }

    /// Whom the gate blames is the model's input. All else must follow from it.
    fn check(&mut self) {
        let mut totals = BTreeMap::<PlayerId, (i64, i64)>::new();
        for (code, played) in &mut self.matches {
            let row = row(&self.service, *code);
            let at_fault = Sides::from_fn(|side| row.at_fault.contains(&side));
            if !played.now.ruled {
                played.now.at_fault = at_fault;
            }
            assert_eq!((at_fault, row.ruled), (played.now.at_fault, played.now.ruled), "{code}");
            assert_eq!(row.status == MatchStatus::Excluded, !row.at_fault.is_empty());
            if row.at_fault.len() < 2 {
                assert_eq!(row.reason, played.now.barred, "{code}");
            }
            if row.at_fault.len() == 1 && row.reason.is_some() {
                *self.seen.entry("a barred innocent").or_default() += 1;
            }
            played.steal_paid |= row.winner.is_some_and(|side| played.counts(side));
            for side in Side::BOTH {
                let (summons, steal) = (i64::from(row.match_goop[side]), played.steal(side) as i64);
                let (goop, forever) =
                    totals.entry(row.players[side].player().unwrap()).or_default();
                *goop += i64::from(played.counts(side)) * (summons + steal);
                *forever += summons + i64::from(played.steal_paid) * steal;
            }
        }
        assert_eq!(self.totals(), totals);
    }

    fn rule(&mut self, rng: &mut impl Rng) {
        let decision =
            *["exclude", "exclude", "count", "count", "void", "dismiss"].choose(rng).unwrap();
        let (codes, open) =
            (Vec::from_iter(self.matches.iter().map(|(code, _)| *code)), self.open_matches());
        let (code, player) = (*codes.choose(rng).unwrap(), *self.players.choose(rng).unwrap());
        let cases = self.service.moderation.cases(None, None, &PAGE).unwrap().rows;
        let case = cases.choose(rng).filter(|_| rng.random_ratio(1, 4));
        let by_code = case.is_none() && rng.random();
        let side =
            Side::BOTH.choose(rng).filter(|_| decision == "exclude" && by_code && rng.random());
        let with_opponents = decision == "exclude" && side.is_none() && rng.random_ratio(1, 4);
        let mut asked = match case {
            Some(case) => json!({ "case": case.id, "ifVersion": case.version }),
            None if by_code => {
                json!({ "codes": [code], "side": side, "ifVersion": self.service.reading.audit(code, Audience::Staff).unwrap().version })
            }
            None => {
                json!({ "player": player, "ifVersion": self.service.moderation.dossier(player, "all").unwrap().version })
            }
        };
        (asked["decision"], asked["withOpponents"], asked["dryRun"]) =
            (json!(decision), json!(with_opponents), json!(true));
        let before = self.totals();
        let dry = match rule(&self.service, asked.clone()) {
            Err(refusal) => {
                return assert_eq!(
                    (refusal.code, decision != "exclude" || !by_code),
                    (ProblemCode::CannotRule, true)
                );
            }
            Ok(dry) => dry,
        };
        assert_eq!(
            (self.totals(), self.open_matches()),
            (before.clone(), open.clone()),
            "a dry run"
        );
        asked["dryRun"] = json!(false);
        let made = rule(&self.service, asked.clone()).unwrap();
        assert_eq!(rule(&self.service, asked).unwrap_err().code, ProblemCode::StaleVersion);
        assert_eq!(json!([&dry.changes, &dry.notes]), json!([&made.changes, &made.notes]));
        self.check_changes(&before, &made);
        assert!(
            decision == "count"
                || side.is_some()
                || made.changes.iter().all(|change| change.all_time <= 0 && change.forever == 0)
        );

        let (id, ruled) =
            (made.ruling.unwrap(), Vec::from_iter(made.rows.iter().flat_map(|deed| deed.code)));
        for (code, played) in &mut self.matches {
            let (old, seats) = (played.now, played.seats(player));
            if !ruled.contains(code) {
                let theirs = |side: &Side| {
                    seats[*side]
                        && if decision == "count" {
                            old.at_fault[*side]
                        } else {
                            played.counts(*side)
                        }
                };
                assert!(
                    by_code
                        || case.is_some()
                        || decision == "dismiss"
                        || !Side::BOTH.iter().any(theirs),
                    "{code} was passed over"
                );
                continue;
            }
            let in_case = |side| {
                case.is_some_and(|case| {
                    case.accounts.iter().any(|account| played.seats(account.player)[side])
                })
            };
            let deed = made.rows.iter().find(|deed| deed.code == Some(*code)).unwrap();
            let at_fault = Sides::from_fn(|each| match (decision, side) {
                ("dismiss", _) => old.at_fault[each],
                ("count", _) if by_code => false,
                // A case that evidence opened after a ruling is not about those whom it blamed.
                ("count", _) if case.is_some() => {
                    old.at_fault[each] && (old.ruled || !in_case(each))
                }
                ("count", _) => old.at_fault[each] && !seats[each],
                ("void", _) => false,
                (_, Some(&side)) => side == each,
                // Whom else a case or a code blames depends on the findings.
                _ if by_code || case.is_some() => {
                    old.at_fault[each] || with_opponents || deed.at_fault.contains(&each)
                }
                _ => old.at_fault[each] || with_opponents || seats[each],
            });
            let barred = match decision {
                "void" => Some(Reason::Voided),
                "count" if by_code => None,
                _ => old.barred,
            };
            assert!(decision != "exclude" || at_fault != Sides::default());
            assert_eq!(
                old.barred.is_some() && barred.is_none(),
                made.notes.iter().any(|note| note.contains("This overrides"))
            );
            played.rulings.push((id.clone(), old, open.contains(code)));
            played.now = Standing { barred, at_fault, ruled: old.ruled || decision != "dismiss" };
        }
        assert!(self.open_matches().iter().all(|code| !ruled.contains(code)));
        *self.seen.entry(if case.is_some() { "a case" } else { decision }).or_default() += 1;
        self.ruling_ids.push(id);
    }

    fn check_changes(&self, before: &BTreeMap<PlayerId, (i64, i64)>, made: &Ruling) {
        let mut foretold = before.clone();
        for change in &made.changes {
            let (goop, forever) = foretold.get_mut(&change.account.player).unwrap();
            (*goop, *forever) = (*goop + change.all_time, *forever + change.forever as i64);
        }
        assert_eq!(self.totals(), foretold);
    }

    fn undo(&mut self, rng: &mut impl Rng) {
        let Some(id) = self.ruling_ids[self.ruling_ids.len().saturating_sub(3)..].choose(rng)
        else {
            return;
        };
        let ruled = |played: &&mut Played| played.rulings.iter().any(|(made, ..)| made == id);
        let undone = self.service.moderation.undo(
            "bea",
            id,
            &from_value(json!({ "reason": "a slip" })).unwrap(),
            None,
        );
        let open = self.open_matches();
        let ruled: Vec<_> =
            self.matches.iter_mut().map(|(_, played)| played).filter(ruled).collect();
        if ruled.is_empty() || ruled.iter().any(|played| played.rulings.last().unwrap().0 != *id) {
            *self.seen.entry("a refused undo").or_default() += 1;
            return assert_eq!(undone.unwrap_err().code, ProblemCode::CannotRule);
        }
        assert_eq!(undone.unwrap().rows.len(), ruled.len());
        for played in ruled {
            let ((_, old, was_open), code) =
                (played.rulings.pop().unwrap(), played.first_seen.code);
            assert!(open.contains(&code) || !was_open, "the case of {code} stayed closed");
            let blamed = row(&self.service, code).at_fault;
            assert!(Side::BOTH.iter().all(|side| blamed.contains(side) || !old.at_fault[*side]));
            played.now = old;
        }
        *self.seen.entry("an undo").or_default() += 1;
    }
}

#[test]
fn any_mix_of_matches_findings_and_rulings_agrees_with_the_model() {
    let (games, mut seen) = (games(), BTreeMap::new());
    for seed in 0..std::env::var("RULING_SEEDS").map_or(12, |seeds| seeds.parse().unwrap()) {
        println!("seed {seed}");
        let rig = Rig::with(
            json!({ "honesty": { "pair_season_limit": PAIR_LIMIT, "play_season_limit": PLAY_LIMIT, "repeats": 3 } }),
        );
        let (rng, service) = (&mut StdRng::seed_from_u64(seed), rig.service.clone());
        let mut model = Model {
            service,
            matches: Vec::new(),
            players: Vec::new(),
            places: Vec::new(),
            ruling_ids: Vec::new(),
            seen,
        };
        for step in 0..60 {
            match rng.random_range(0..10) {
                roll if roll < 4 || step < 4 => model.play(rng, &games),
                ..8 => model.rule(rng),
                _ => model.undo(rng),
            }
            model.check();
        }
        let rejudge = from_value(json!({ "season": "2025-q4" })).unwrap();
        assert_eq!(json!(rig.service.moderation.rejudge("op", &rejudge).unwrap()), json!([]));
        rig.assert_sound();
        seen = model.seen;
    }
    assert_eq!(seen.len(), 8, "some kind of step never happened: {seen:?}");
}
