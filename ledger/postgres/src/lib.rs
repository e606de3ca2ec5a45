//! The store in PostgreSQL, which any number of nodes can share.
//!
//! An action swaps its own row. Any other commit takes one lock, reads what its batches expect, and
//! writes those that hold. So journal positions are ordinary rows, and no sequence leaves gaps.

mod any_name;
mod client;
mod connecting;
mod listening;
mod locks;
mod migrations;
mod pooler;
mod session;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use r2d2::{Pool, PooledConnection};
use sodtori_store::{
    Batch, Bytes, HALT_KEY, Job, Listener, Range, ReadOnlyStore, Result, RowKey, Rows, Store,
    StoreError, admit, excludes_swaps, failed,
};

use self::client::{TIMEOUT, silent};
use self::connecting::Connector;
use self::locks::{COMMIT_LOCK, LONG_IDLE, SHORT_IDLE};
use self::session::Session;

/// After a call has timed out, others fail at once for this long. Or those who wait their turn would each time out in a row.
const REST: Duration = Duration::from_secs(2);

pub struct PostgresStore {
    /// Taken on drop.
    pool: Option<Pool<Connector>>,
    connector: Connector,
    /// Tells this process's announcements from the others'.
    node: Arc<str>,
    commit_failed: AtomicBool,
    timed_out_at: Mutex<Option<Instant>>,
}

/// A connection in a transaction. Dropping it rolls back whatever is left.
struct Transaction(PooledConnection<Connector>, bool);

impl Drop for Transaction {
    fn drop(&mut self) {
        if !self.1 {
            self.0.roll_back();
        }
    }
}

impl PostgresStore {
    /// Connects, and brings the tables up to this release's version.
    pub fn open(url: &str, connections: u32) -> Result<PostgresStore> {
        let connector = Connector::new(url)?;
        let mut client = connector.client()?;
        pooler::refuse_transaction_mode(&mut client, &mut connector.client()?)?;
        migrations::run(&mut client)?;
        let pool = Pool::builder()
            .max_size(connections)
            .min_idle(Some(1))
            .test_on_check_out(false)
            .connection_timeout(TIMEOUT)
            .error_handler(Box::new(r2d2::NopErrorHandler))
            .build_unchecked(connector.clone());
        let node = format!("{:016x}", rand::random::<u64>()).into();
        Ok(PostgresStore {
            pool: Some(pool),
            connector,
            node,
            commit_failed: false.into(),
            timed_out_at: Mutex::default(),
        })
    }

    /// Whether `url` names only this machine. It does not connect.
    pub fn is_here(url: &str) -> Result<bool> {
        Ok(Connector::new(url)?.is_here())
    }

    /// Runs `work`, which must be safe to repeat: after PostgreSQL restarts, idle connections are
    /// found to be dead only by using them.
    fn with<T>(
        &self,
        work: impl Fn(&mut Session) -> Result<T>,
    ) -> Result<(T, PooledConnection<Connector>)> {
        let pool = self.pool.as_ref().ok_or_else(|| failed("the store is closed"))?;
        if self.timed_out_at.lock().is_some_and(|at| at.elapsed() < REST) {
            return Err(silent());
        }
        let mut spare = pool.state().idle_connections;
        loop {
            let mut session = pool
                .get()
                .map_err(|error| failed(format!("PostgreSQL is out of reach: {error}")))
                .inspect_err(|_| {
                    // A pool that is merely all in use is no sign of trouble.
                    if pool.state().connections == 0 {
                        self.noted(silent());
                    }
                })?;
            match work(&mut session) {
                Ok(output) => return Ok((output, session)),
                Err(error) => {
                    session.roll_back();
                    if !session.is_broken() || spare == 0 || error == silent() {
                        return Err(self.noted(error));
                    }
                    spare -= 1;
                }
            }
        }
    }

    fn noted(&self, error: StoreError) -> StoreError {
        if error == silent() {
            *self.timed_out_at.lock() = Some(Instant::now());
        }
        error
    }

    fn lock(&self, lock: i32, idle: &str) -> Result<Transaction> {
        Ok(Transaction(self.with(|session| locks::lock(&mut session.client, lock, idle))?.1, false))
    }

    /// Says of each batch whether it has committed as a swap. The others need the lock, if only to learn why not.
    fn swap(&self, batches: &[Batch]) -> Result<Vec<bool>> {
        let mut swaps = HashMap::new();
        for (index, swap) in
            batches.iter().enumerate().filter_map(|(index, batch)| Some((index, batch.as_swap()?)))
        {
            swaps.entry(swap.key).or_insert((index, swap));
        }
        let mut swapped = vec![false; batches.len()];
        if swaps.is_empty() {
            return Ok(swapped);
        }
        // A swap that may have landed is not repeated, as it would then be taken for a lost race.
        let mut session = self.with(|_| Ok(()))?.1;
        let keys = session.swap(swaps.values().map(|(_, swap)| swap))?;
        swaps.values().for_each(|(index, swap)| swapped[*index] = keys.contains(swap.key));
        let landed = batches.iter().zip(&swapped).filter(|(_, swapped)| **swapped);
        let notices =
            listening::notices(&self.node, landed.flat_map(|(batch, _)| &batch.announces));
        // Within a commit, NOTIFY would hold a lock on the whole database until the sync.
        if !notices.is_empty()
            && let Err(error) = session.notify(&notices)
        {
            tracing::debug!(%error, "the other nodes were not told");
        }
        Ok(swapped)
    }

    fn commit_locked(&self, batches: Vec<Batch>) -> Result<Vec<Result<()>>> {
        let expected = batches.iter().flat_map(|batch| &batch.expects);
        let keys: Vec<_> = expected.map(|(key, _)| key.as_slice()).chain([HALT_KEY]).collect();
        let words = batches.iter().flat_map(|batch| &batch.announces);
        let notices = listening::notices(&self.node, words);
        let mut open = self.lock(COMMIT_LOCK, SHORT_IDLE)?;
        if batches.iter().any(|batch| excludes_swaps(&batch.writes)) {
            open.0.client.run("SET LOCAL lock_timeout = 0; LOCK sodtori_live IN EXCLUSIVE MODE")?;
        }
        let stored = HashMap::<_, _>::from_iter(open.0.hold(&keys)?);
        let (writes, results) = admit(batches, |key| Ok(stored.get(key).cloned()));
        if !writes.is_empty() {
            open.0.write(&writes, &notices)?;
            open.0.client.run("COMMIT")?;
            open.1 = true;
        }
        Ok(results)
    }

    fn doubt(&self, error: StoreError, batches: usize) -> Vec<Result<()>> {
        self.commit_failed.store(true, Ordering::Relaxed);
        vec![Err(self.noted(error)); batches]
    }
}

impl Store for PostgresStore {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        Ok(self.get_each(&[key.into()])?.pop().flatten())
    }

    fn get_each(&self, keys: &[RowKey]) -> Result<Vec<Option<Bytes>>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let rows = HashMap::<_, _>::from_iter(self.with(|session| session.get_many(keys))?.0);
        Ok(keys.iter().map(|key| rows.get(&key[..]).cloned()).collect())
    }

    fn scan(&self, range: &Range, limit: usize) -> Result<Rows> {
        Ok(self.with(|session| session.scan(range, limit))?.0)
    }

    /// A commit that fails may have landed. Unlike sled, PostgreSQL knows which, so work goes on.
    fn commit(&self, batches: Vec<Batch>) -> Vec<Result<()>> {
        let swapped = match self.swap(&batches) {
            Ok(swapped) => swapped,
            Err(error) => return self.doubt(error, batches.len()),
        };
        let rest = Vec::from_iter(
            batches.into_iter().zip(&swapped).filter_map(|(batch, done)| (!done).then_some(batch)),
        );
        let mut rest = match rest.len() {
            0 => Vec::new(),
            count => self.commit_locked(rest).unwrap_or_else(|error| self.doubt(error, count)),
        }
        .into_iter();
        swapped
            .into_iter()
            .filter_map(|done| if done { Some(Ok(())) } else { rest.next() })
            .collect()
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn health(&self) -> Result<()> {
        // A full disk or a standby still answers reads, so only a write can clear a failure.
        let doubted = self.commit_failed.load(Ordering::Relaxed);
        let probe = if doubted { migrations::TOUCH } else { "SELECT" };
        self.with(|session| session.client.run(probe))?;
        self.commit_failed.fetch_and(!doubted, Ordering::Relaxed);
        Ok(())
    }

    fn snapshot(&self) -> Result<Arc<dyn Store>> {
        let sql = locks::begin("REPEATABLE READ READ ONLY", LONG_IDLE) + "; SELECT";
        let open = Transaction(self.with(|session| session.client.run(&sql))?.1, false);
        Ok(PostgresSnapshot(Some(Mutex::new(open))).into_store())
    }

    fn lock_job(&self, job: Job) -> Result<Box<dyn Send>> {
        Ok(Box::new(match job {
            Job::Append => self.lock(1, SHORT_IDLE),
            Job::Judge => self.lock(2, SHORT_IDLE),
            Job::Rejudge => self.lock(2, LONG_IDLE),
            Job::Rebuild => self.lock(3, LONG_IDLE),
        }?))
    }

    fn listen(&self, listener: Listener) {
        listening::start(self.connector.clone(), Arc::downgrade(&self.node), listener);
    }
}

/// Closing a connection blocks, which an async thread may not do, and any thread may be the last
/// to hold a store.
fn drop_aside(connections: impl Send) {
    std::thread::scope(|scope| _ = scope.spawn(move || drop(connections)));
}

impl Drop for PostgresStore {
    fn drop(&mut self) {
        drop_aside(self.pool.take());
    }
}

struct PostgresSnapshot(Option<Mutex<Transaction>>);

impl PostgresSnapshot {
    fn read<T>(&self, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let open = self.0.as_ref().ok_or_else(|| failed("the snapshot is closed"))?;
        work(&mut open.lock().0)
    }
}

impl ReadOnlyStore for PostgresSnapshot {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        Ok(self.read(|session| session.get_many(&[key]))?.pop().map(|(_, value)| value))
    }

    fn scan(&self, range: &Range, limit: usize) -> Result<Rows> {
        self.read(|session| session.scan(range, limit))
    }
}

impl Drop for PostgresSnapshot {
    fn drop(&mut self) {
        drop_aside(self.0.take());
    }
}
