//! Creating, joining and cancelling matches.

use rand::RngExt;
use sodtori_engine::{HouseRules, Position, RuleSet, Side, Sides};
use sodtori_ledger::store::{Table, Txn};
use sodtori_ledger::{Code, Held, MatchLog, Mode, Origin, Seat, Start};

use super::Effect;
use super::bookings::{BOOKINGS, Booking, Stage};
use crate::service::identity::secrets::Digest;
use crate::service::{Caller, Service, retry};
use crate::settings::TURN_LIMITS_MS;
use crate::wire::{NewMatch, Opponent};
use crate::{Problem, ProblemCode};

/// By a hash of the player and the key: the match that it made, and a hash of the request.
pub(super) const IDEMPOTENCY_KEYS: Table<Digest, (Code, Digest)> =
    Table::new(0x94, "idempotency keys");
pub(super) const KEY_EXPIRIES: Table<(u64, Digest), ()> =
    Table::new(0x95, "idempotency keys by expiry");

const KEY_KEPT_MS: u64 = 86_400_000;
const STALL_TURNS: u16 = 100;

impl Service {
    pub fn create(
        &self,
        caller: &Caller,
        new: &NewMatch,
        key: Option<&str>,
    ) -> Result<(Code, Effect), Problem> {
        let rules = new.rules.unwrap_or(self.settings.default_rules);
        check(new, rules).map_err(|why| ProblemCode::BadMatch.because(why))?;
        let key =
            key.map(|key| self.secret.digest("idempotency key", format!("{}{key}", caller.player)));
        let request = self.secret.digest("request", serde_json::json!(new).to_string());
        retry(|| {
            let mut txn = self.db().txn();
            match key.map(|key| txn.guard(&IDEMPOTENCY_KEYS, &key)).transpose()?.flatten() {
                Some((code, first)) if first == request => return Ok((code, Effect::Repeated)),
                Some(_) => {
                    return Err(ProblemCode::KeyReused
                        .because("this Idempotency-Key came with another request: use a new one"));
                }
                None => {}
            }
            self.make_room(&mut txn, caller)?;
            self.limits.new_matches.admit(&caller.player)?;
            let code = self.ledger.new_code(&mut txn, &mut *self.rng())?;
            let turn_limit_ms = new
                .turn_limit_ms
                .or((!new.mode.has_undo()).then_some(self.settings.matches.play_turn_ms));
            let mut booking = Booking::new(code, new.mode, rules, turn_limit_ms);
            booking.admit(&mut txn, caller)?;
            if new.mode == Mode::Play {
                self.ledger.reserve(&mut txn, code);
                booking
                    .file(&mut txn, self.now_ms() + u64::from(self.settings.matches.invitation_ms));
            } else {
                let against_cpu = new.mode == Mode::Cpu || new.opponent == Some(Opponent::Cpu);
                let red = if against_cpu { Seat::CPU } else { caller.player.into() };
                let seats = Sides { green: caller.player.into(), red };
                self.begin(&mut txn, &mut booking, seats, new.position, Held::claimed)?;
            }
            if let Some(key) = key {
                txn.put(&IDEMPOTENCY_KEYS, &key, &(code, request));
                txn.put(&KEY_EXPIRIES, &(self.now_ms() + KEY_KEPT_MS, key), &());
            }
            txn.commit()?;
            Ok((code, Effect::Made))
        })
    }

    /// Takes the free seat. Joining a match in which one is already seated changes nothing.
    pub fn join(&self, caller: &Caller, code: Code) -> Result<(), Problem> {
        retry(|| {
            let mut txn = self.db().txn();
            let booking = txn.guard(&BOOKINGS, &code)?;
            let Some(mut booking) = booking.filter(|booking| self.is_open_invitation(booking))
            else {
                let seats = self.hold(code)?.log.start().players;
                if [seats.green, seats.red].contains(&caller.player.into()) {
                    return Ok(());
                }
                return Err(ProblemCode::MatchFull.because(format!(
                    "both seats of match {code} are taken, but you can watch it"
                )));
            };
            let Some(host) = booking.host().filter(|&host| host != caller.player) else {
                return Err(ProblemCode::OwnInvitation
                    .because("this is your own invitation: share its code with a friend"));
            };
            self.make_room(&mut txn, caller)?;
            booking.admit(&mut txn, caller)?;
            let seats = Sides { green: host.into(), red: caller.player.into() };
            self.begin(&mut txn, &mut booking, seats, None, Held::reserved)?;
            txn.commit()?;
            self.watchers.wake(code, None);
            Ok(())
        })
    }

    /// Cancels an invitation, or discards a Practice or Tutorial match.
    pub fn cancel(&self, caller: &Caller, code: Code) -> Result<(), Problem> {
        retry(|| {
            let mut txn = self.db().txn();
            let started = || {
                ProblemCode::AlreadyStarted
                    .because(format!("match {code} has started, so it can only be resigned"))
            };
            let Some(booking) = txn.guard(&BOOKINGS, &code)? else {
                return self.log(code).and(Err(started()));
            };
            if booking.people.iter().all(|(player, _)| *player != caller.player) {
                return Err(ProblemCode::NotSeated
                    .because(format!("only its host can cancel match {code}")));
            }
            match booking.stage {
                Stage::Expired => return Ok(()),
                Stage::Started if !booking.mode.has_undo() => return Err(started()),
                Stage::Started | Stage::Waiting => self.expire(&mut txn, booking)?,
            }
            txn.commit()?;
            self.watchers.wake(code, None);
            Ok(())
        })
    }

    /// Cancels the match if it can be, and else resigns it.
    pub(in crate::service) fn walk_away(&self, caller: &Caller, code: Code) -> Result<(), Problem> {
        let left = match self.cancel(caller, code) {
            Err(problem) if problem.code == ProblemCode::AlreadyStarted => {
                self.resign(caller, code).map(drop)
            }
            cancelled => cancelled,
        };
        left.or_else(
            |problem| if problem.code == ProblemCode::MatchOver { Ok(()) } else { Err(problem) },
        )
    }

    pub(super) fn is_open_invitation(&self, booking: &Booking) -> bool {
        booking.stage == Stage::Waiting && self.now_ms() < booking.due_ms
    }

    /// Flips the coin, unless a position says who is to act, and writes `START`.
    pub(super) fn begin(
        &self,
        txn: &mut Txn<'_>,
        booking: &mut Booking,
        players: Sides<Seat>,
        position: Option<Position>,
        hold: fn(MatchLog) -> Held,
    ) -> Result<(), Problem> {
        let coin = if self.rng().random() { Side::Green } else { Side::Red };
        let first_move = position.and_then(|position| position.to_act()).unwrap_or(coin);
        let house = HouseRules::new(booking.turn_limit_ms, Some(STALL_TURNS));
        let Booking { rules, mode, .. } = *booking;
        let start = Start {
            rules,
            mode,
            origin: Origin::Hosted,
            players,
            first_move,
            position,
            house,
            at_ms: self.now_ms(),
        };
        let mut held = hold(self.ledger.start(booking.code, start));
        self.play_on(&mut held.log)?;
        self.ledger.keep_live(txn, &mut held)?;
        booking.stage = Stage::Started;
        booking
            .file(txn, held.log.game().deadline_ms().unwrap_or(self.expiry_ms(booking, &held.log)));
        Ok(())
    }
}

fn check(new: &NewMatch, rules: RuleSet) -> Result<(), &'static str> {
    let undo = new.mode.has_undo();
    let potuhs = |position: Position| {
        Side::BOTH.iter().all(|&side| (1..=8).contains(&position.potuhs(side).count()))
    };
    let failed = [
        (new.mode == Mode::Compete, "the server pairs Compete matches: use POST /v1/queue"),
        (
            !undo && (new.position.is_some() || new.opponent.is_some()),
            "only Practice and Tutorial take a position or an opponent",
        ),
        (undo && new.turn_limit_ms.is_some(), "Practice and Tutorial have no turn limit"),
        (
            new.turn_limit_ms.is_some_and(|ms| !TURN_LIMITS_MS.contains(&ms)),
            "turnLimitMs must be from 100 ms to 30 days",
        ),
        (
            new.position.is_some_and(|position| !potuhs(position)),
            "the position needs 1 to 8 Potuhs on each side",
        ),
        (
            new.position.is_some_and(|position| position.legal_actions(rules).next().is_none()),
            "the position's side to act has no legal action",
        ),
    ];
    failed.into_iter().find(|(failed, _)| *failed).map_or(Ok(()), |(_, why)| Err(why))
}
