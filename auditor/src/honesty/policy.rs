//! The one place where evidence becomes a status.

use sodtori_engine::{EndReason, Sides};
use sodtori_ledger::Mode;
use sodtori_ledger::journal::{FlagKind, Reason, Status, Summary, Verdict};

use super::{Notes, Strength};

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

/// The first status that fits. Doubts change nothing here: they only open a case.
pub(super) fn verdict(sealed: &Summary, notes: &Notes) -> Verdict {
    let settled = || notes.findings.iter().filter(|finding| finding.strength == Strength::Settled);
    if settled().next().is_none() {
        let plain = plain_verdict(sealed);
        return notes
            .limit
            .filter(|_| plain.status == Status::Counted)
            .map_or(plain, Verdict::set_aside);
    }
    // Friends choose each other. In Compete, only two who keep meeting answer for each other.
    let together = sealed.mode == Mode::Play || notes.limit.is_some();
    let at_fault = Sides::from_fn(|side| {
        together
            || settled()
                .any(|finding| finding.both || sealed.players[side] == finding.player.into())
    });
    Verdict::excluded(at_fault, settled().map(|finding| finding.detector.kind()).collect())
}

/// Whether a moderator should look at the match.
pub(super) fn opens_case(verdict: &Verdict, notes: &Notes) -> bool {
    !notes.ruled
        && !notes.findings.is_empty()
        && matches!(verdict.status, Status::Counted | Status::Excluded)
}
