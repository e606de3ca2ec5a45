//! Bounds what pictures can cost: one is drawn at a time, few may wait, and the rest are kept.

use std::sync::Arc;

use actix_web::web::{self, Bytes};
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tokio::sync::Semaphore;

use crate::{Problem, ProblemCode};

const KEPT_BYTES: u64 = 32 << 20;
/// Only a hint, from which the cache sizes its tables. A low one keeps its shards few and large.
const KEPT_PICTURES: usize = 128;
const WAITING: usize = 16;

#[derive(Clone)]
struct BySize;

impl Weighter<blake3::Hash, Bytes> for BySize {
    fn weight(&self, _: &blake3::Hash, picture: &Bytes) -> u64 {
        picture.len() as u64
    }
}

pub(in crate::pages) struct Studio {
    kept: Arc<Cache<blake3::Hash, Bytes, BySize>>,
    queue: Semaphore,
    easel: Arc<Semaphore>,
}

impl Default for Studio {
    fn default() -> Studio {
        Studio {
            kept: Arc::new(Cache::with_weighter(KEPT_PICTURES, KEPT_BYTES, BySize)),
            queue: Semaphore::new(WAITING),
            easel: Arc::new(Semaphore::new(1)),
        }
    }
}

impl Studio {
    /// `subject` must stand for all that `draw` depends on.
    pub(super) async fn picture(
        &self,
        subject: blake3::Hash,
        draw: impl FnOnce() -> Result<Vec<u8>, Problem> + Send + 'static,
    ) -> Result<Bytes, Problem> {
        if let Some(picture) = self.kept.get(&subject) {
            return Ok(picture);
        }
        let _place = self.queue.try_acquire().map_err(|_| {
            let detail = format!("{WAITING} pictures are waiting to be drawn: try again shortly");
            ProblemCode::Busy.because(detail).retry_after(2)
        })?;
        let easel = Arc::clone(&self.easel).acquire_owned().await.map_err(failed)?;
        let kept = Arc::clone(&self.kept);
        // The thread holds the easel and fills the cache, so hanging up neither frees nor wastes it.
        let drawn = web::block(move || {
            let _easel = easel;
            kept.get_or_insert_with(&subject, || {
                draw().map(|bytes| bytes.into_boxed_slice().into())
            })
        });
        drawn.await.map_err(failed)?
    }
}

pub(super) fn failed(error: impl std::fmt::Display) -> Problem {
    ProblemCode::Internal.because(format!("the picture could not be drawn: {error}"))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use futures_util::future::join_all;

    use super::*;

    fn subject(number: usize) -> blake3::Hash {
        blake3::hash(&number.to_be_bytes())
    }

    #[actix_web::test]
    async fn a_crowd_that_wants_one_picture_has_it_drawn_once() {
        let (studio, drawn) = (Studio::default(), Arc::new(AtomicUsize::new(0)));
        let asks = (0..WAITING).map(|_| {
            let drawn = Arc::clone(&drawn);
            studio.picture(subject(0), move || Ok(vec![drawn.fetch_add(1, Ordering::SeqCst) as u8]))
        });
        assert!(join_all(asks).await.into_iter().all(|picture| picture.unwrap() == [0][..]));
        assert_eq!(drawn.load(Ordering::SeqCst), 1);
    }

    #[actix_web::test]
    async fn a_full_queue_refuses_new_pictures_and_still_serves_kept_ones() {
        let studio = Studio::default();
        studio.picture(subject(0), || Ok(vec![7])).await.unwrap();
        let _full = studio.queue.try_acquire_many(WAITING as u32).unwrap();
        let refused = studio.picture(subject(1), || Ok(vec![8])).await.unwrap_err();
        assert_eq!((refused.code, refused.retry_after_s), (ProblemCode::Busy, Some(2)));
        assert_eq!(studio.picture(subject(0), || Ok(vec![9])).await.unwrap(), [7][..]);
    }

    #[actix_web::test]
    async fn what_is_kept_has_a_bound() {
        let studio = Studio::default();
        for number in 0..100 {
            studio.picture(subject(number), || Ok(vec![0; 1 << 20])).await.unwrap();
        }
        assert!((1 << 20..=KEPT_BYTES).contains(&studio.kept.weight()));
    }
}
