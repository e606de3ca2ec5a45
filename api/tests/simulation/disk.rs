//! A store that fails in every way that a real one can.

use std::sync::Arc;
use std::thread::ThreadId;

use parking_lot::Mutex;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use sodtori_ledger::store::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mishap {
    ReadFailed,
    NotWritten,
    /// The answer was lost on its way back.
    WrittenUnanswered,
    UnsyncedLost,
    UnsyncedKept,
    /// Another node got in between a commit's reads and its write.
    Raced,
}

pub struct Weather {
    pub dice: ChaCha8Rng,
    /// Of a thousand commits, how many fail.
    pub failures: u32,
    pub mishaps: Vec<Mishap>,
    /// Written, but its sync failed. Nothing more is taken until a crash decides its fate.
    unsynced: Option<Batch>,
}

pub struct Disk {
    pub durable: Arc<MemoryStore>,
    pub weather: Mutex<Weather>,
    /// Runs just before the next commit.
    pub meanwhile: Mutex<Option<Box<dyn FnOnce() + Send>>>,
    /// The gate also reads on other threads, whose order no seed decides.
    owner: ThreadId,
}

fn injected<T>() -> Result<T, StoreError> {
    Err(StoreError::Failed("injected".into()))
}

impl Disk {
    pub fn new(dice: ChaCha8Rng) -> Disk {
        let weather =
            Mutex::new(Weather { dice, failures: 0, mishaps: Vec::new(), unsynced: None });
        Disk {
            durable: Arc::default(),
            weather,
            meanwhile: Mutex::default(),
            owner: std::thread::current().id(),
        }
    }

    pub fn cut_power(&self) {
        let weather = &mut *self.weather.lock();
        let Some(batch) = weather.unsynced.take() else { return };
        let kept = weather.dice.random() && self.durable.commit(vec![batch])[0].is_ok();
        weather.mishaps.push(if kept { Mishap::UnsyncedKept } else { Mishap::UnsyncedLost });
    }

    fn read(&self) -> Result<(), StoreError> {
        let weather = &mut *self.weather.lock();
        if std::thread::current().id() == self.owner
            && weather.dice.random_ratio(weather.failures, 30_000)
        {
            weather.mishaps.push(Mishap::ReadFailed);
            return injected();
        }
        Ok(())
    }

    fn commit_one(&self, batch: Batch) -> Result<(), StoreError> {
        let meanwhile = self.meanwhile.lock().take();
        let raced = meanwhile.map(|other_node| other_node()).is_some();
        self.health()?;
        let weather = &mut *self.weather.lock();
        if !weather.dice.random_ratio(weather.failures, 1000) {
            let result = self.durable.commit(vec![batch]).remove(0);
            weather
                .mishaps
                .extend((raced && result == Err(StoreError::Conflict)).then_some(Mishap::Raced));
            return result;
        }
        match weather.dice.random_range(0..5) {
            0 => weather.unsynced = Some(batch),
            1 | 2 => weather.mishaps.push(Mishap::NotWritten),
            _ => {
                self.durable.commit(vec![batch]).remove(0)?;
                weather.mishaps.push(Mishap::WrittenUnanswered);
            }
        }
        injected()
    }
}

impl Store for Disk {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>, StoreError> {
        self.read().and_then(|()| self.durable.get(key))
    }

    fn scan(&self, range: &Range, limit: usize) -> Result<Rows, StoreError> {
        self.read().and_then(|()| self.durable.scan(range, limit))
    }

    fn commit(&self, batches: Vec<Batch>) -> Vec<Result<(), StoreError>> {
        batches.into_iter().map(|batch| self.commit_one(batch)).collect()
    }

    fn health(&self) -> Result<(), StoreError> {
        if self.weather.lock().unsynced.is_some() { injected() } else { Ok(()) }
    }

    fn snapshot(&self) -> Result<Arc<dyn Store>, StoreError> {
        self.durable.snapshot()
    }
}
