use sodtori_engine::{EndReason, Sides};
use sodtori_ledger::Mode;
use sodtori_ledger::journal::{FlagKind, Reason, Summary, Verdict};

const FEWEST_TURNS: u16 = 10;

/// The status that follows from the journal entry alone, with no history and no thresholds.
pub fn plain_verdict(sealed: &Summary) -> Verdict {
    Verdict::set_aside(match sealed.mode {
        Mode::Tutorial | Mode::Practice => Reason::HasUndo,
        Mode::Cpu => Reason::AgainstCpu,
        _ if sealed.players.green == sealed.players.red => {
            return Verdict::excluded(Sides { green: true, red: true }, vec![FlagKind::SelfPlay]);
        }
        _ if sealed.ending.reason == EndReason::Aborted => Reason::Aborted,
        _ if sealed.turns < FEWEST_TURNS => Reason::TooShort,
        Mode::Play if sealed.captures == Sides::default() => Reason::NoCapture,
        Mode::Play | Mode::Compete => return Verdict::COUNTED,
    })
}
