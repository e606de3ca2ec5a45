use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::thread::JoinHandle;

use super::{Batch, Bytes, Job, Listener, Load, Range, Rows, Store, StoreError, failed};

type Waiting = (Batch, SyncSender<Result<(), StoreError>>);

/// Puts one writer thread in front of a store, so that all who are waiting share one sync.
pub struct GroupCommit {
    store: Arc<dyn Store>,
    /// Taken on drop, which ends the writer.
    writer: Option<(SyncSender<Waiting>, JoinHandle<()>)>,
    queued: AtomicUsize,
}

impl GroupCommit {
    /// A commit that finds `queue_limit` others waiting fails as [`StoreError::Busy`].
    pub fn new(store: Arc<dyn Store>, queue_limit: usize) -> Result<GroupCommit, StoreError> {
        let (queue, jobs) = sync_channel(queue_limit);
        let written = Arc::clone(&store);
        let thread = std::thread::Builder::new().name("writer".into());
        let thread = thread.spawn(move || drain(&*written, &jobs, queue_limit)).map_err(failed)?;
        Ok(GroupCommit { store, writer: Some((queue, thread)), queued: AtomicUsize::new(0) })
    }

    fn commit_one(&self, batch: Batch) -> Result<(), StoreError> {
        let (queue, _) = self.writer.as_ref().ok_or_else(writer_gone)?;
        let (reply, result) = sync_channel(1);
        queue.try_send((batch, reply)).map_err(|error| match error {
            TrySendError::Full(_) => StoreError::Busy,
            TrySendError::Disconnected(_) => writer_gone(),
        })?;
        self.queued.fetch_add(1, Ordering::Relaxed);
        let result = result.recv();
        self.queued.fetch_sub(1, Ordering::Relaxed);
        result.map_err(|_| writer_gone())?
    }
}

fn writer_gone() -> StoreError {
    failed("the writer has stopped")
}

fn drain(store: &dyn Store, jobs: &Receiver<Waiting>, group_limit: usize) {
    while let Ok(first) = jobs.recv() {
        let group = std::iter::once(first).chain(jobs.try_iter().take(group_limit));
        let (batches, replies): (Vec<_>, Vec<_>) = group.unzip();
        for (result, reply) in store.commit(batches).into_iter().zip(replies) {
            // A caller that has gone needs no answer.
            let _ = reply.send(result);
        }
    }
}

impl Store for GroupCommit {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>, StoreError> {
        self.store.get(key)
    }

    fn scan(&self, range: &Range, limit: usize) -> Result<Rows, StoreError> {
        self.store.scan(range, limit)
    }

    fn commit(&self, batches: Vec<Batch>) -> Vec<Result<(), StoreError>> {
        batches.into_iter().map(|batch| self.commit_one(batch)).collect()
    }

    fn health(&self) -> Result<(), StoreError> {
        match &self.writer {
            Some((_, thread)) if !thread.is_finished() => self.store.health(),
            _ => Err(writer_gone()),
        }
    }

    fn snapshot(&self) -> Result<Arc<dyn Store>, StoreError> {
        self.store.snapshot()
    }

    fn turn(&self, job: Job) -> Result<Box<dyn Send>, StoreError> {
        self.store.turn(job)
    }

    fn listen(&self, listener: Listener) {
        self.store.listen(listener);
    }

    fn load(&self) -> Load {
        Load { queued: self.queued.load(Ordering::Relaxed), ..self.store.load() }
    }
}

impl Drop for GroupCommit {
    fn drop(&mut self) {
        if let Some((queue, thread)) = self.writer.take() {
            drop(queue);
            let _ = thread.join();
        }
    }
}
