//! Taking jobs from a queue in groups, which then share one sync or one round trip.

use std::sync::mpsc::Receiver;
use std::time::Duration;

const LONGEST_WAIT: Duration = Duration::from_millis(1);

/// Before it takes a group, it waits `patience` for each job in the last, so that more can join.
/// A lone caller never waits.
pub(crate) fn groups<T>(
    jobs: &Receiver<T>,
    patience: Duration,
    most: usize,
) -> impl Iterator<Item = Vec<T>> {
    let mut last = 0;
    jobs.iter().map(move |first| {
        if last > 1 {
            std::thread::sleep(patience.saturating_mul(last).min(LONGEST_WAIT));
        }
        let group = Vec::from_iter(std::iter::once(first).chain(jobs.try_iter().take(most)));
        last = group.len() as u32;
        group
    })
}
