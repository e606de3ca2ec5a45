//! Driving the journal's followers: at once for a command, and by a thread while serving.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use sodtori_auditor::honesty::drop_old_marks;
use sodtori_ledger::journal;

use super::{Service, retry};
use crate::{Problem, ProblemCode};

/// The bell only saves waiting: a follower that misses it looks again after this long.
const POLL: Duration = Duration::from_millis(250);
const SWEEP_EVERY: Duration = Duration::from_millis(100);
const TIDY_EVERY: Duration = Duration::from_secs(60);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Bell {
    rung: Mutex<bool>,
    heard: Condvar,
}

impl Bell {
    pub(super) fn ring(&self) {
        *self.rung.lock() = true;
        self.heard.notify_all();
    }

    fn wait(&self) {
        let mut rung = self.rung.lock();
        self.heard.wait_while_for(&mut rung, |rung| !*rung, POLL);
        *rung = false;
    }
}

impl Service {
    /// Forgets what has had its time, and says whether there may be more.
    pub fn tidy(&self) -> Result<bool, Problem> {
        self.limits.forget_idle();
        let kept_ms = u64::from(self.settings.honesty.marks_kept_days) * 86_400_000;
        Ok(drop_old_marks(self.db(), self.gate.position()?, self.now_ms(), kept_ms)?)
    }

    /// Returns once statuses, standings and the log include all that the journal holds now.
    pub fn settle(&self) -> Result<(), Problem> {
        let sealed = journal::length(self.db())?;
        follow(|| Ok(self.gate.position()? < sealed && self.gate.step()?))?;
        let judged = journal::length(self.db())?;
        self.settle_standings(judged)?;
        self.settle_tree(judged)
    }

    pub(super) fn settle_standings(&self, entries: u64) -> Result<(), Problem> {
        follow(|| Ok(!self.standings.includes(entries)? && self.standings.step()?))
    }

    pub(super) fn settle_tree(&self, entries: u64) -> Result<(), Problem> {
        follow(|| Ok(self.tree.position()? < entries && self.tree.step()?))?;
        self.metrics.log_level_at_ms.store(self.now_ms(), Ordering::Relaxed);
        Ok(())
    }
}

/// Steps for as long as there is more. A read-only ledger is served as far as its followers got.
fn follow(step: impl Fn() -> Result<bool, Problem>) -> Result<(), Problem> {
    while unless_read_only(retry(&step))? {}
    Ok(())
}

fn unless_read_only<T: Default>(result: Result<T, Problem>) -> Result<T, Problem> {
    match result {
        Err(problem) if problem.code == ProblemCode::ReadOnly => Ok(T::default()),
        result => result,
    }
}

/// The threads of a serving process. Dropping this stops them.
pub struct Timers {
    service: Arc<Service>,
    stopping: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl Timers {
    pub fn start(service: &Arc<Service>) -> std::io::Result<Timers> {
        let mut timers =
            Timers { service: Arc::clone(service), stopping: Arc::default(), threads: Vec::new() };
        service.hear_other_nodes();
        timers.repeat("followers", |service| {
            service.ledger.follow_keys()?;
            service.settle().map(|()| service.bell.wait())
        })?;
        // Downtime is recorded before anyone can be told a deadline.
        if let Err(problem) = service.ready().and_then(|()| service.tick()) {
            tracing::error!(%problem, "the ledger takes no writes");
        }
        timers.repeat("sweeper", |service| {
            if !unless_read_only(service.tick())? {
                std::thread::park_timeout(SWEEP_EVERY);
            }
            Ok(())
        })?;
        timers.repeat("tidier", |service| {
            if !unless_read_only(service.tidy())? {
                std::thread::park_timeout(TIDY_EVERY);
            }
            Ok(())
        })?;
        Ok(timers)
    }

    fn repeat(
        &mut self,
        name: &'static str,
        work: fn(&Service) -> Result<(), Problem>,
    ) -> std::io::Result<()> {
        let (service, stopping) = (Arc::clone(&self.service), Arc::clone(&self.stopping));
        self.threads.push(std::thread::Builder::new().name(name.into()).spawn(move || {
            while !stopping.load(Ordering::Relaxed) {
                if let Err(problem) = work(&service) {
                    tracing::error!(%problem, "{name} failed, and will try again");
                    std::thread::park_timeout(PAUSE_AFTER_ERROR);
                }
            }
        })?);
        Ok(())
    }
}

impl Drop for Timers {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::Relaxed);
        self.service.bell.ring();
        for thread in self.threads.drain(..) {
            thread.thread().unpark();
            let _ = thread.join();
        }
    }
}
