//! What an event stream sends next. The store is its source: news only saves each of a match's
//! spectators from reading the same event.

use std::sync::Arc;

use serde::Serialize;
use sodtori_ledger::store::View;
use sodtori_ledger::{Code, Folded, MatchLog, Sig};

use super::Watch;
use super::bookings::BOOKINGS;
use crate::service::replays::frame_of;
use crate::service::{Service, Visit};
use crate::{Problem, ProblemCode};

/// Bounds what one stream holds in memory.
const EVENTS_PER_READ: usize = 64;

/// The last event that a stream sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spot {
    pub(super) seq: u16,
    sig: Sig,
}

impl From<Folded> for Spot {
    fn from(Folded { seq, sig, .. }: Folded) -> Spot {
        Spot { seq, sig }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resume {
    FromStart,
    /// With the board as it is now.
    FromSnapshot,
    /// After the `seq` that a client names.
    After(u64),
    At(Spot),
}

/// One server-sent event. A match's own events have no name.
#[derive(Clone, Debug)]
pub struct Message {
    pub id: Option<u16>,
    pub name: Option<&'static str>,
    pub data: Arc<str>,
}

#[derive(Clone, Debug)]
pub struct Sent {
    pub messages: Vec<Message>,
    /// `None` once the stream is over.
    pub next: Option<Resume>,
    /// There is more to send without waiting.
    pub behind: bool,
}

/// The events of one commit.
pub(super) struct News {
    from: Spot,
    pub(super) to: Spot,
    sent: Sent,
}

fn message(id: Option<u16>, name: Option<&'static str>, data: &impl Serialize) -> Message {
    Message { id, name, data: serde_json::to_string(data).unwrap_or_default().into() }
}

fn events_from(log: &mut MatchLog, first: u16) -> Result<Sent, Problem> {
    let mut events = log.events_from(first)?;
    events.truncate(EVENTS_PER_READ);
    let spot = events
        .last()
        .map_or((*log.head()).into(), |last| Spot { seq: last.seq(), sig: last.sig() });
    let behind = spot.seq < log.head().seq;
    let messages = events.iter().map(|event| message(Some(event.seq()), None, event)).collect();
    Ok(Sent {
        messages,
        next: (behind || log.game().ending().is_none()).then_some(Resume::At(spot)),
        behind,
    })
}

/// The board as it is, for a reader who has no events to build on. An `END` is sent after it.
fn board(log: &mut MatchLog, name: &'static str) -> Result<Sent, Problem> {
    let seq = log.head().seq - u16::from(log.game().ending().is_some());
    let mut sent = events_from(log, seq + 1)?;
    sent.messages.insert(0, message(Some(seq), Some(name), &frame_of(log.code(), log.frame(seq)?)));
    Ok(sent)
}

impl Service {
    /// Takes a place among a match's watchers. Read only after this, or an event could slip by.
    pub(crate) fn watch(&self, code: Code, visit: &Visit) -> Result<Watch, Problem> {
        let player = self.viewer(visit)?.map(|caller| caller.player);
        self.watchers.open(code, visit.address, player, &self.settings.limits)
    }

    pub fn read_on(&self, code: Code, resume: Resume) -> Result<Sent, Problem> {
        let log = &mut match self.look_up(code)? {
            Ok(held) => held.log,
            Err(booking) if self.is_open_invitation(&booking) => {
                return Ok(Sent {
                    messages: Vec::new(),
                    next: Some(Resume::FromStart),
                    behind: false,
                });
            }
            Err(_) => {
                let expired = message(None, Some("expired"), &serde_json::json!({ "code": code }));
                return Ok(Sent { messages: vec![expired], next: None, behind: false });
            }
        };
        let (last, ended) = (log.head().seq, log.game().ending().is_some());
        match resume {
            Resume::FromStart => events_from(log, 0),
            Resume::FromSnapshot => board(log, "snapshot"),
            Resume::At(spot) if Spot::from(log.frame(spot.seq)?) == spot => {
                events_from(log, spot.seq + 1)
            }
            Resume::At(_) => board(log, "reset"),
            Resume::After(seq) if ended && seq >= last.into() => events_from(log, last + 1),
            // A bare seq cannot say which branch it was on.
            Resume::After(_)
                if self
                    .db()
                    .get(&BOOKINGS, &code)?
                    .is_some_and(|booking| booking.undone_at_ms.is_some()) =>
            {
                board(log, "reset")
            }
            Resume::After(seq) if seq <= last.into() => events_from(log, seq as u16 + 1),
            Resume::After(seq) => Err(ProblemCode::SeqAhead
                .because(format!("the match is at seq {last}, so nothing comes after {seq} yet"))),
        }
    }

    /// Tells the watchers of the events after `before`, which must be durable.
    pub(super) fn announce(&self, log: &mut MatchLog, before: Folded) {
        if self.watchers.any(log.code()) {
            let sent =
                events_from(log, before.seq + 1).ok().filter(|_| !log.start().mode.has_undo());
            self.watchers.wake(
                log.code(),
                sent.map(|sent| News { from: before.into(), to: (*log.head()).into(), sent }),
            );
        }
    }

    /// Wakes this node's streams when another node changes their match.
    pub(in crate::service) fn hear_other_nodes(&self) {
        let watchers = self.watchers.clone();
        self.db().store().listen(Box::new(move |word| match word.map(str::parse) {
            Some(Ok(code)) => watchers.wake(code, None),
            _ => watchers.wake_all(),
        }));
    }

    pub(crate) fn end_streams(&self) {
        self.watchers.close();
    }
}

impl Watch {
    /// Waits for the match to change. Gives what to send if the news follows on from `resume`, and
    /// `Err` if the server is stopping.
    pub(crate) async fn changed(&mut self, resume: Resume) -> Result<Option<Sent>, ()> {
        self.news.changed().await.map_err(drop)?;
        let latest = self.news.borrow_and_update();
        Ok(latest
            .news
            .as_ref()
            .filter(|news| resume == Resume::At(news.from))
            .map(|news| news.sent.clone()))
    }
}
