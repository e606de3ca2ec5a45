//! The accounts of a season, and its calendar.

use rand::{RngExt, SeedableRng};
use sodtori_engine::Sides;
use sodtori_ledger::Mode;

use super::fixture::Fixture;
use super::pace::Pace;
use super::style::Style;
use super::{DAY_MS, Dice, HOUR_MS, MINUTE_MS, Shape};

const FIRST_WORDS: [&str; 12] = [
    "Crispy", "Mashed", "Loaded", "Sneaky", "Golden", "Muddy", "Sleepy", "Twice", "Salty", "Curly",
    "Tiny", "Grand",
];
const LAST_WORDS: [&str; 12] = [
    "Spud", "Russet", "Tuber", "Gnocchi", "Latke", "Wedge", "Sprout", "Rosti", "Tot", "Yam",
    "Hash", "Peel",
];

/// A seat's index in the plan's accounts.
pub(super) type Who = usize;

#[derive(Clone)]
pub(super) struct Account {
    pub uid: u64,
    pub device: u64,
    pub network: u64,
    pub style: Style,
    pub pace: Pace,
    /// The hour in UTC at which this person's evening begins.
    pub evening: u64,
    /// The farm or limit that the account is behind.
    pub label: Option<&'static str>,
}

impl Account {
    pub(super) fn uid(&self) -> String {
        format!("u{:012x}", self.uid >> 16)
    }

    pub(super) fn name(&self) -> String {
        let pick = |words: [&'static str; 12], shift: u32| words[(self.uid >> shift) as usize % 12];
        format!("{}{}{}", pick(FIRST_WORDS, 8), pick(LAST_WORDS, 20), self.uid % 1000)
    }
}

pub(super) struct Plan {
    pub shape: Shape,
    pub dice: Dice,
    pub accounts: Vec<Account>,
    pub fixtures: Vec<Fixture>,
    /// What is being planned now, such as `honest:couch`.
    pub label: &'static str,
}

impl Plan {
    pub(super) fn new(shape: Shape) -> Plan {
        Plan {
            shape,
            dice: Dice::seed_from_u64(shape.seed),
            accounts: Vec::new(),
            fixtures: Vec::new(),
            label: "",
        }
    }

    /// An honest person with a device and a network of their own, after `change`.
    pub(super) fn person(&mut self, change: impl FnOnce(&mut Account)) -> Who {
        let dice = &mut self.dice;
        let mut account = Account {
            uid: dice.random(),
            device: dice.random(),
            network: dice.random(),
            style: Style::Honest {
                skill: dice.random_range(0.0..1.0),
                patience: dice.random_range(2..7),
                eager: dice.random_ratio(1, 4),
            },
            pace: Pace::of_a_person(dice),
            evening: dice.random_range(14..22),
            label: None,
        };
        change(&mut account);
        self.accounts.push(account);
        self.accounts.len() - 1
    }

    /// Like `person`, and named in the labels as being behind what is being planned.
    pub(super) fn suspect(&mut self, change: impl FnOnce(&mut Account)) -> Who {
        let who = self.person(change);
        self.accounts[who].label = Some(self.label);
        who
    }

    /// One of the ordinary players, who are the first accounts.
    pub(super) fn stranger(&mut self) -> Who {
        self.dice.random_range(0..self.shape.players as usize)
    }

    /// Some time in that person's evening of `day`.
    pub(super) fn evening_of(&mut self, who: Who, day: u64) -> u64 {
        let midnight_ms =
            self.shape.start_ms.next_multiple_of(DAY_MS) + day % self.shape.days_of_play() * DAY_MS;
        midnight_ms + self.accounts[who].evening * HOUR_MS + self.dice.random_range(0..3 * HOUR_MS)
    }

    pub(super) fn any_day(&mut self) -> u64 {
        self.dice.random_range(0..self.shape.days_of_play())
    }

    /// Books a match with the colours drawn at random, and gives it back for adjusting.
    pub(super) fn book(
        &mut self,
        mode: Mode,
        [first, second]: [Who; 2],
        start_ms: u64,
    ) -> &mut Fixture {
        let (green, red) = if self.dice.random() { (first, second) } else { (second, first) };
        let seats = Sides { green, red };
        let styles = Sides::from_fn(|side| self.accounts[seats[side]].style);
        let (id, moves_seed) = self.dice.random();
        let last = self.fixtures.len();
        self.fixtures.push(Fixture {
            id,
            moves_seed,
            mode,
            seats,
            styles,
            start_ms,
            label: self.label,
            mirrored: false,
            recoloured: false,
        });
        &mut self.fixtures[last]
    }

    /// Compete matches in one sitting.
    pub(super) fn against_strangers(&mut self, who: Who, day: u64, count: u64) {
        for start_ms in self.sitting(who, day, count) {
            let stranger = self.stranger();
            self.book(Mode::Compete, [who, stranger], start_ms);
        }
    }

    /// Play matches on the evenings of `host`, so many to a sitting, between whoever `pair` names.
    pub(super) fn series(
        &mut self,
        host: Who,
        count: u64,
        per_sitting: u64,
        mut pair: impl FnMut(&mut Plan) -> [Who; 2],
    ) {
        let first_day = self.any_day();
        for (day, done) in (first_day..).zip((0..count).step_by(per_sitting as usize)) {
            for start_ms in self.sitting(host, day, per_sitting.min(count - done)) {
                let pair = pair(self);
                self.book(Mode::Play, pair, start_ms);
            }
        }
    }

    /// The starts of `count` matches in a row, on that person's evening.
    fn sitting(&mut self, who: Who, day: u64, count: u64) -> Vec<u64> {
        let start_ms = self.evening_of(who, day);
        (0..count)
            .map(|n| start_ms + n * 16 * MINUTE_MS + self.dice.random_range(0..3 * MINUTE_MS))
            .collect()
    }
}
