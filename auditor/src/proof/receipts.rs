//! "The ledger shows something other than what I played."

use serde::Serialize;
use sodtori_ledger::{Code, Event, PublicKey, Receipt, Replay};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ReceiptOutcome {
    /// The match holds the very events that the receipt signed.
    Honoured,
    /// The receipt and the match's seal prove that the ledger signed two histories.
    TwoStories,
    /// The ledger signed an event that it does not show.
    Lost,
    /// It is not this ledger's receipt for this match, so it proves nothing.
    Invalid,
}

#[derive(Clone, Debug, Serialize)]
pub struct ReceiptCheck {
    pub seq: u16,
    pub outcome: ReceiptOutcome,
    pub detail: String,
}

/// `replay` must have passed an audit against `keys`. It is `None` if the ledger has no such match.
pub fn check_receipt(
    receipt: &Receipt,
    code: Code,
    replay: Option<&Replay>,
    keys: &[PublicKey],
) -> ReceiptCheck {
    use ReceiptOutcome::*;
    let Receipt { seq, sig, .. } = *receipt;
    let events = replay.map_or(&[][..], |replay| &replay.events);
    let (outcome, detail) = match (events.get(usize::from(seq)), events.last()) {
        _ if receipt.code != code => (Invalid, format!("it is for match {}", receipt.code)),
        _ if !keys.contains(&receipt.key) => {
            (Invalid, format!("its key {} is not this ledger's", receipt.key))
        }
        _ if !receipt.verifies() => {
            (Invalid, "its signature fails, so it was edited or forged".into())
        }
        (Some(event), _) if event.sig() == sig => {
            (Honoured, format!("events 0 to {seq} are exactly those that it signed"))
        }
        (Some(event), _) => (
            TwoStories,
            format!(
                "the ledger signed {sig} as event {seq}, and has sealed a match with {} there",
                event.sig()
            ),
        ),
        (None, Some(Event::End(end))) => (
            TwoStories,
            format!(
                "the ledger signed an event {seq}, and has sealed the match as ending at {}",
                end.seq
            ),
        ),
        (None, _) => {
            (Lost, format!("the ledger signed event {seq}, and now shows {} events", events.len()))
        }
    };
    ReceiptCheck { seq, outcome, detail }
}
