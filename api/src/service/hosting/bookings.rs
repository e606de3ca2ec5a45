//! What the service keeps beside a hosted match's events, from its creation until its clean-up.

use serde::{Deserialize, Serialize};
use sodtori_auditor::honesty::{Mark, Marks};
use sodtori_engine::RuleSet;
use sodtori_ledger::store::{Table, Txn, View};
use sodtori_ledger::{Code, Mode, PlayerId};

use crate::service::limits::below;
use crate::service::{Caller, Service};
use crate::{Problem, ProblemCode};

pub(super) const BOOKINGS: Table<Code, Booking> = Table::new(0x90, "bookings");
const OPEN_BY_PLAYER: Table<PlayerId, Vec<Code>> = Table::new(0x91, "open matches by player");
const OPEN_BY_ADDRESS: Table<(Mark, Code), ()> = Table::new(0x92, "open matches by address");
/// When to look at a booking next. An action does not move this: the sweep finds that the match
/// has gone on, and files it again.
pub(super) const DUE: Table<(u64, Code), ()> = Table::new(0x93, "deadlines");

/// How long an expired match still answers as such.
const EXPIRED_KEPT_MS: u64 = 7 * 86_400_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Stage {
    /// An invitation, which expires when it is due.
    Waiting,
    Started,
    Expired,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Booking {
    pub code: Code,
    pub stage: Stage,
    pub mode: Mode,
    pub rules: RuleSet,
    pub turn_limit_ms: Option<u32>,
    /// The host first.
    pub people: Vec<(PlayerId, Marks)>,
    pub due_ms: u64,
    pub undone_at_ms: Option<u64>,
}

impl Booking {
    pub(super) fn new(
        code: Code,
        mode: Mode,
        rules: RuleSet,
        turn_limit_ms: Option<u32>,
    ) -> Booking {
        let (stage, people) = (Stage::Waiting, Vec::new());
        Booking { code, stage, mode, rules, turn_limit_ms, people, due_ms: 0, undone_at_ms: None }
    }

    pub(super) fn host(&self) -> Option<PlayerId> {
        self.people.first().map(|(host, _)| *host)
    }

    pub(super) fn marks_of(&self, player: Option<PlayerId>) -> Marks {
        self.people
            .iter()
            .find(|(seated, _)| Some(*seated) == player)
            .map(|(_, marks)| *marks)
            .unwrap_or_default()
    }

    pub(super) fn admit(&mut self, txn: &mut Txn<'_>, caller: &Caller) -> Result<(), Problem> {
        let mut open = txn.guard(&OPEN_BY_PLAYER, &caller.player)?.unwrap_or_default();
        open.push(self.code);
        txn.put(&OPEN_BY_PLAYER, &caller.player, &open);
        txn.put(&OPEN_BY_ADDRESS, &(caller.address(), self.code), &());
        self.people.push((caller.player, caller.marks));
        Ok(())
    }

    /// Stores the booking, to be looked at again at `due_ms`.
    pub(super) fn file(&mut self, txn: &mut Txn<'_>, due_ms: u64) {
        txn.delete(&DUE, &(self.due_ms, self.code));
        self.due_ms = due_ms;
        txn.put(&DUE, &(due_ms, self.code), &());
        txn.put(&BOOKINGS, &self.code, self);
    }

    /// Takes the match off its people's lists.
    fn release(&self, txn: &mut Txn<'_>) -> Result<(), Problem> {
        for (player, marks) in &self.people {
            let mut open = txn.guard(&OPEN_BY_PLAYER, player)?.unwrap_or_default();
            open.retain(|code| *code != self.code);
            if open.is_empty() {
                txn.delete(&OPEN_BY_PLAYER, player)
            } else {
                txn.put(&OPEN_BY_PLAYER, player, &open)
            }
            txn.delete(&OPEN_BY_ADDRESS, &(marks.network.unwrap_or_default(), self.code));
        }
        Ok(())
    }
}

impl Service {
    /// Also holds matches that have ended, until they are cleaned up.
    pub(in crate::service) fn open_codes(&self, player: PlayerId) -> Result<Vec<Code>, Problem> {
        Ok(self.db().get(&OPEN_BY_PLAYER, &player)?.unwrap_or_default())
    }

    /// Refuses a caller who may open no more matches. A finished Practice match gives way.
    pub(super) fn make_room(&self, txn: &mut Txn<'_>, caller: &Caller) -> Result<(), Problem> {
        let limits = &self.settings.limits;
        let codes = txn.guard(&OPEN_BY_PLAYER, &caller.player)?.unwrap_or_default();
        let mut open = codes.len();
        for code in codes {
            if open < limits.open_matches_per_player as usize {
                break;
            }
            let Some(log) = self.ledger.find(code)?.filter(|log| log.game().ending().is_some())
            else {
                continue;
            };
            if let Some(booking) = txn.guard(&BOOKINGS, &code)?.filter(|_| log.entry().is_none()) {
                self.expire(txn, booking)?;
            }
            open -= 1;
        }
        let full = ProblemCode::TooManyMatches;
        below(
            open,
            limits.open_matches_per_player,
            full,
            "open matches for one player: finish or cancel one",
        )?;
        let at_address = txn.page(
            OPEN_BY_ADDRESS.under(&caller.address()),
            limits.open_matches_per_address as usize,
        )?;
        below(
            at_address.len(),
            limits.open_matches_per_address,
            full,
            "open matches from one address",
        )
    }

    /// Drops an invitation or a match with undo, and remembers for a while that it was there.
    pub(super) fn expire(&self, txn: &mut Txn<'_>, mut booking: Booking) -> Result<(), Problem> {
        self.ledger.clear_live(txn, booking.code)?;
        booking.release(txn)?;
        booking.people.iter_mut().for_each(|(_, marks)| *marks = Marks::default());
        booking.stage = Stage::Expired;
        booking.file(txn, self.now_ms() + EXPIRED_KEPT_MS);
        Ok(())
    }

    /// Drops all that is left of a match that is sealed, or that expired long ago.
    pub(super) fn forget(&self, txn: &mut Txn<'_>, booking: &Booking) -> Result<(), Problem> {
        if booking.stage != Stage::Expired {
            self.ledger.clear_live(txn, booking.code)?;
            booking.release(txn)?;
        }
        txn.delete(&DUE, &(booking.due_ms, booking.code));
        txn.delete(&BOOKINGS, &booking.code);
        Ok(())
    }
}
