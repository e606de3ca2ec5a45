//! What the routes do. Everything here is synchronous and knows nothing of HTTP.

mod audits;
mod backups;
mod clock;
mod followers;
mod hosting;
mod identity;
pub mod import;
mod leaderboards;
mod limits;
mod log;
mod matches;
mod metrics;
mod moderation;
mod replays;
mod seasons;

use std::sync::Arc;

pub use clock::{Clock, SystemClock};
pub use followers::Timers;
pub(crate) use hosting::Watch;
pub use hosting::{Effect, Message, Resume, Sent, Spot};
pub use identity::names::is_control;
use identity::secrets;
pub use identity::{Audience, Caller, Role, Visit};
use parking_lot::{Mutex, MutexGuard};
use rand::SeedableRng;
use rand::rngs::ChaCha12Rng;
use sodtori_auditor::honesty::Gate;
use sodtori_auditor::standings::{Boards, Standings};
use sodtori_ledger::store::{self, Db};
use sodtori_ledger::tlog::Tree;
use sodtori_ledger::{Ledger, SecretKey};

use crate::{Problem, ProblemCode, Settings};

pub struct Service {
    pub(crate) settings: Settings,
    pub(crate) metrics: metrics::Metrics,
    pub(crate) limits: limits::Limits,
    ledger: Arc<Ledger>,
    gate: Gate,
    standings: Standings,
    tree: Tree,
    boards: Boards,
    secret: secrets::Secret,
    clock: Arc<dyn Clock>,
    rng: Mutex<ChaCha12Rng>,
    /// Lasts as long as this process, for the commands on its machine.
    operator_token: String,
    dry_runs: Mutex<import::DryRuns>,
    bell: followers::Bell,
    firebase: Option<identity::Firebase>,
    watchers: hosting::Watchers,
    sweeper: hosting::Sweeper,
    /// Keeps this process from racing itself to pair the queue.
    pairing: Mutex<()>,
}

impl Service {
    /// Codes, ids, tokens and coin flips all come from `seed`, so outside tests it must be secret.
    pub fn open(
        (db, key): (Db, SecretKey),
        settings: Settings,
        clock: Arc<dyn Clock>,
        seed: [u8; 32],
    ) -> Result<Arc<Service>, Problem> {
        let mut rng = ChaCha12Rng::from_seed(seed);
        let ledger =
            Arc::new(Ledger::open(db.clone(), key, settings.snapshot_every, clock.now_ms())?);
        let service = Service {
            metrics: metrics::Metrics::new(clock.now_ms())
                .map_err(|error| ProblemCode::Internal.because(error))?,
            gate: Gate::new(Arc::clone(&ledger), settings.honesty.clone()),
            standings: Standings::new(db.clone()),
            tree: Tree::new(db.clone()),
            secret: retry(|| Ok(secrets::Secret::load(&db, &mut rng)?))?,
            boards: Boards::new(db),
            operator_token: secrets::new_token("op", &mut rng),
            rng: Mutex::new(rng),
            dry_runs: Mutex::default(),
            bell: followers::Bell::default(),
            limits: limits::Limits::new(&settings.limits),
            firebase: identity::Firebase::new(&settings.firebase),
            watchers: hosting::Watchers::default(),
            sweeper: hosting::Sweeper::default(),
            pairing: Mutex::default(),
            ledger,
            settings,
            clock,
        };
        // A damaged ledger must still open, or nobody could audit or rebuild it.
        if let Err(problem) = service.settle() {
            tracing::warn!(%problem, "statuses and standings are behind the journal");
        }
        Ok(Arc::new(service))
    }

    pub fn operator_token(&self) -> &str {
        &self.operator_token
    }

    /// `Err` unless this node could take an action.
    pub fn ready(&self) -> Result<(), Problem> {
        self.db().health()?;
        self.ledger.follow_keys()?;
        Ok(self.ledger.signer().map(drop)?)
    }

    /// Whether a few reads are over in microseconds, so that a thread may do them between requests.
    pub(crate) fn reads_are_quick(&self) -> bool {
        !self.db().store().is_remote()
    }

    fn db(&self) -> &Db {
        self.ledger.db()
    }

    fn now_ms(&self) -> u64 {
        self.clock.now_ms()
    }

    fn rng(&self) -> MutexGuard<'_, ChaCha12Rng> {
        self.rng.lock()
    }
}

/// Runs `attempt` again, on fresh reads, while another writer beats it to the commit.
fn retry<T>(attempt: impl FnMut() -> Result<T, Problem>) -> Result<T, Problem> {
    store::retry(|problem: &Problem| problem.code == ProblemCode::Contended, attempt)
}
