//! Taking turns at a job. Preconditions keep a job right without this, but a long attempt could
//! then lose every race to short ones.

use parking_lot::{Mutex, MutexGuard};

use super::{Db, StoreError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    Append,
    Judge,
    /// Keeps out `Judge` too.
    Rejudge,
    Rebuild,
}

#[derive(Default)]
pub struct Turns(Mutex<()>);

/// Ends when dropped.
pub struct Turn<'a> {
    _among_processes: Box<dyn Send>,
    _among_threads: MutexGuard<'a, ()>,
}

impl Turns {
    pub fn take(&self, db: &Db, job: Job) -> Result<Turn<'_>, StoreError> {
        let _among_threads = self.0.lock();
        Ok(Turn { _among_processes: db.store().turn(job)?, _among_threads })
    }
}
