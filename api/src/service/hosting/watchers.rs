//! Who is watching what. A channel holds one value, so a reader who lags costs no memory.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use sodtori_ledger::{Code, PlayerId};
use tokio::sync::watch;

use super::streams::News;
use crate::service::limits::below;
use crate::settings::LimitSettings;
use crate::{Problem, ProblemCode};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Anyone,
    Address(IpAddr),
    Player(PlayerId),
}

#[derive(Default)]
pub(super) struct Latest {
    pub news: Option<Arc<News>>,
    /// Writers announce after their commits, and so not always in order.
    highest_seq: u16,
}

#[derive(Default)]
struct Audience {
    channels: HashMap<Code, watch::Sender<Latest>>,
    streams: HashMap<Holder, usize>,
    closed: bool,
}

#[derive(Clone, Default)]
pub(in crate::service) struct Watchers(Arc<Mutex<Audience>>);

/// One open stream. Dropping it frees its place.
pub(crate) struct Watch {
    audience: Arc<Mutex<Audience>>,
    code: Code,
    holders: Vec<Holder>,
    pub(super) news: watch::Receiver<Latest>,
}

impl Watchers {
    pub(super) fn open(
        &self,
        code: Code,
        address: IpAddr,
        player: Option<PlayerId>,
        limits: &LimitSettings,
    ) -> Result<Watch, Problem> {
        let mut audience = self.0.lock();
        if audience.closed {
            return Err(ProblemCode::Busy
                .because("the server is stopping: try again shortly")
                .retry_after(1));
        }
        let mut bounds = vec![
            (Holder::Anyone, limits.streams, "open streams on this server"),
            (
                Holder::Address(address),
                limits.streams_per_address,
                "open streams from one address: close one",
            ),
        ];
        bounds.extend(player.map(|player| {
            (
                Holder::Player(player),
                limits.streams_per_player,
                "open streams for one player: close one",
            )
        }));
        for (holder, limit, words) in &bounds {
            below(
                audience.streams.get(holder).copied().unwrap_or(0),
                *limit,
                ProblemCode::TooManyStreams,
                words,
            )?;
        }
        let holders: Vec<_> = bounds.into_iter().map(|(holder, ..)| holder).collect();
        holders.iter().for_each(|holder| *audience.streams.entry(*holder).or_default() += 1);
        let news = audience.channels.entry(code).or_default().subscribe();
        Ok(Watch { audience: Arc::clone(&self.0), code, holders, news })
    }

    pub(super) fn any(&self, code: Code) -> bool {
        self.0.lock().channels.contains_key(&code)
    }

    /// With no `news`, or with news that was overtaken, the streams read the store.
    pub(super) fn wake(&self, code: Code, news: Option<News>) {
        let Some(channel) = self.0.lock().channels.get(&code).cloned() else { return };
        channel.send_modify(|latest| {
            let fresh = news.filter(|news| news.to.seq > latest.highest_seq);
            latest.highest_seq = fresh.as_ref().map_or(latest.highest_seq, |news| news.to.seq);
            latest.news = fresh.map(Arc::new);
        });
    }

    pub(super) fn wake_all(&self) {
        self.0
            .lock()
            .channels
            .values()
            .for_each(|channel| channel.send_modify(|latest| latest.news = None));
    }

    pub(in crate::service) fn count(&self) -> usize {
        self.0.lock().streams.get(&Holder::Anyone).copied().unwrap_or(0)
    }

    /// Ends every stream, so that the server can stop. Clients resume by themselves.
    pub(super) fn close(&self) {
        let mut audience = self.0.lock();
        audience.closed = true;
        audience.channels.clear();
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut audience = self.audience.lock();
        for holder in &self.holders {
            match audience.streams.get_mut(holder) {
                Some(count @ 2..) => *count -= 1,
                _ => _ = audience.streams.remove(holder),
            }
        }
        // Our own receiver outlives this lock, so it is moved off the channel first.
        self.news = watch::channel(Latest::default()).1;
        if audience.channels.get(&self.code).is_some_and(|channel| channel.receiver_count() == 0) {
            audience.channels.remove(&self.code);
        }
    }
}
