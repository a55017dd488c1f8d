//! When an allocation waits for queued work, and the dropped storage that no pool keeps.

use std::collections::VecDeque;
use std::time::Duration;

use crate::order::{Parcel, Patience, Pending, ledger, poll_each, wait_for_any};
use crate::sync::{Rank, Ranked, RankedGuard, RankedMutex};
use crate::{ErrorKind, Result};

/// The dropped parcels of about one size that queued work may hold before an allocation waits for
/// it. With fewer, the device runs dry while the next batch is uploaded.
const BATCHES_AHEAD: usize = 3;

/// What small batches may come to, however many they are.
const BYTES_AHEAD: usize = 16 << 20;

/// How long a callback may run before an allocation takes more memory rather than wait for it.
pub const PATIENCE: Patience =
    Patience { callback: Duration::from_millis(250), wait: Duration::ZERO };

/// The same, before an allocation fails.
pub const LAST_PATIENCE: Patience =
    Patience { callback: Duration::from_secs(5), wait: Duration::from_secs(1) };

/// Whether so many dropped parcels, of so many bytes in all, are more than a few batches.
pub fn is_behind(count: usize, bytes: usize) -> bool {
    count >= BATCHES_AHEAD && bytes >= BYTES_AHEAD
}

pub fn is_full<T>(result: &Result<T>) -> bool {
    result.as_ref().is_err_and(|error| error.kind() == ErrorKind::OutOfMemory)
}

/// Host memory and imports that are freed once their work retires.
#[derive(Default)]
pub struct Leaving(RankedMutex<Queue>);

#[derive(Default)]
struct Queue {
    /// Each with its size, oldest first.
    parcels: VecDeque<(Pending, usize)>,
    bytes: usize,
}

impl Ranked for Queue {
    const RANK: Rank = Rank::Pool;
}

impl Leaving {
    fn unfreed(&self) -> RankedGuard<'_, Queue> {
        let (mut queue, ledger) = (self.0.lock(), ledger());
        while let Some((_, bytes)) =
            queue.parcels.pop_front_if(|(work, _)| ledger.is_retired(*work))
        {
            queue.bytes -= bytes;
        }
        queue
    }

    /// Notes that the last lease of a parcel has ended.
    pub fn add(&self, parcel: &Parcel) {
        let pending = ledger().any_pending(parcel.slot, None);
        if let Some(work) = pending {
            let mut queue = self.unfreed();
            queue.parcels.push_back((work, parcel.byte_len));
            queue.bytes += parcel.byte_len;
        }
    }

    /// The work that holds them.
    pub fn work(&self) -> Vec<Pending> {
        let (queue, ledger) = (self.unfreed(), ledger());
        queue
            .parcels
            .iter()
            .map(|(work, _)| *work)
            .filter(|work| !ledger.is_retired(*work))
            .collect()
    }

    /// Waits while they are more than a few batches.
    pub fn catch_up(&self) {
        loop {
            let queue = self.unfreed();
            let (Some(&(oldest, _)), Some(&(newest, _))) =
                (queue.parcels.front(), queue.parcels.back())
            else {
                return;
            };
            let must_wait = is_behind(queue.parcels.len(), queue.bytes);
            drop(queue);
            poll_each(&[oldest, newest]);
            if !must_wait || !wait_for_any(&[oldest], PATIENCE) {
                return;
            }
        }
    }

    /// Gets host memory from a driver, after waiting for these to be freed if it must.
    pub fn make_way_for<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        self.catch_up();
        loop {
            let result = allocate();
            if !is_full(&result) {
                return result;
            }
            if !wait_for_any(&self.work(), LAST_PATIENCE) {
                return allocate();
            }
        }
    }
}
