use std::num::NonZeroU16;

use crate::Fold;
use crate::stored::Snapshots;

/// An origin, the events after it, and a snapshot every so many events.
#[derive(Clone, Debug)]
pub struct Timeline<F: Fold> {
    origin: F,
    events: Vec<F::Event>,
    stored: Snapshots,
    mended: bool,
}

impl<F: Fold> Timeline<F> {
    pub fn new(origin: F, every: NonZeroU16) -> Self {
        Timeline::restore(origin, Vec::new(), &[], every)
    }

    /// Takes up stored events and their [`Timeline::snapshot_bytes`], which may be any bytes.
    /// Readable snapshots keep their own spacing, so `every` can change between runs.
    pub fn restore(origin: F, events: Vec<F::Event>, snapshots: &[u8], every: NonZeroU16) -> Self {
        let mut stored = Snapshots::from_bytes(&origin, snapshots, every);
        stored.truncate(events.len());
        Timeline { origin, events, stored, mended: false }
    }

    pub fn origin(&self) -> &F {
        &self.origin
    }

    pub fn events(&self) -> &[F::Event] {
        &self.events
    }

    pub fn snapshot_bytes(&self) -> Vec<u8> {
        self.stored.to_bytes()
    }

    /// Whether a snapshot had to be rebuilt, so that they are worth storing again.
    pub fn mended(&self) -> bool {
        self.mended
    }

    /// The state after `count` events, or after all of them if there are fewer.
    pub fn seek(&mut self, count: usize) -> Result<F, F::Error> {
        let count = count.min(self.events.len());
        let every = self.every();
        let nearest =
            (1..=count / every).rev().find_map(|n| Some((n * every, self.stored.get(n * every)?)));
        let (start, mut state) = nearest.unwrap_or_else(|| (0, self.origin.clone()));
        for (event, folded) in self.events[start..count].iter().zip(start + 1..) {
            state.fold(event)?;
            if folded.is_multiple_of(every) {
                self.stored.set(folded, &state);
                self.mended = true;
            }
        }
        Ok(state)
    }

    /// Appends `event` if it folds into `head`, which must be the state after the last event.
    pub fn push(&mut self, head: &mut F, event: F::Event) -> Result<F::Output, F::Error> {
        let output = head.fold(&event)?;
        self.events.push(event);
        if self.events.len().is_multiple_of(self.every()) {
            self.stored.set(self.events.len(), head);
        }
        Ok(output)
    }

    /// Drops every event after the first `count`, and gives the new head.
    pub fn undo_to(&mut self, count: usize) -> Result<F, F::Error> {
        let head = self.seek(count)?;
        self.events.truncate(count);
        self.stored.truncate(count);
        Ok(head)
    }

    /// Folds from the origin, trusting no snapshot. Gives the head, and the event count of each
    /// snapshot that was lost or wrong. Those are rebuilt.
    pub fn refold(&mut self) -> Result<(F, Vec<usize>), F::Error> {
        let (mut state, mut wrong) = (self.origin.clone(), Vec::new());
        let (every, mut folded) = (self.every(), 0);
        for events in self.events.chunks(every) {
            for event in events {
                state.fold(event)?;
            }
            folded += events.len();
            if events.len() == every && self.stored.set(folded, &state) {
                wrong.push(folded);
            }
        }
        self.mended |= !wrong.is_empty();
        Ok((state, wrong))
    }

    fn every(&self) -> usize {
        self.stored.every.get().into()
    }
}
