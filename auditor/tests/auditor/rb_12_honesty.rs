use sodtori_engine::Sides;
use sodtori_ledger::Mode;
use sodtori_ledger::journal::{FlagKind, Reason, Verdict};

use crate::world::*;

#[test]
fn a_match_gets_the_first_status_that_fits() {
    let self_play = Verdict::excluded(Sides { green: true, red: true }, vec![FlagKind::SelfPlay]);
    for (mode, players, turns, verdict) in [
        (Mode::Practice, [1, 1], 9, Verdict::set_aside(Reason::HasUndo)),
        (Mode::Cpu, [1, 0], 9, Verdict::set_aside(Reason::AgainstCpu)),
        (Mode::Play, [1, 1], 9, self_play),
        (Mode::Compete, [1, 2], 9, Verdict::set_aside(Reason::TooShort)),
        (Mode::Play, [1, 2], 10, Verdict::set_aside(Reason::NoCapture)),
        (Mode::Compete, [1, 2], 10, Verdict::COUNTED),
    ] {
        let world = World::new();
        let sealed = world.play(Sketch { mode, players, turns, ..Sketch::win(1, 2, OCTOBER) });
        assert_eq!(world.verdict(sealed), verdict);
    }
}

#[test]
fn self_play_keeps_its_summons_and_earns_no_steal_or_record() {
    let world = World::new();
    world.play(Sketch::win(1, 1, OCTOBER));
    assert_eq!((world.forever(1), world.row("all", 1)), (5, None));
}
