//! Who plays whom, and when.

use rand::RngExt;
use sodtori_ledger::Mode;

use super::cast::Plan;

pub(super) fn add(plan: &mut Plan) {
    let crowd = plan.shape.players as usize;
    (0..crowd).for_each(|_| _ = plan.person(|_| {}));
    for _ in 0..plan.shape.matches {
        let first = plan.dice.random_range(0..crowd);
        let second = (first + plan.dice.random_range(1..crowd)) % crowd;
        let day = plan.any_day();
        let start_ms = plan.evening_of(first, day);
        plan.book(Mode::Compete, [first, second], start_ms);
    }
    let (loner, day) = (plan.person(|_| {}), plan.any_day());
    for start_ms in plan.sitting(loner, day, 6) {
        plan.book(Mode::Play, [loner, loner], start_ms);
    }
}
