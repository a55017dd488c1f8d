//! Running a range of items a little at a time, so that the thread can leave in between.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::kernel::Locals;

/// How long a slice should take. Shorter makes way sooner, and reads the clock more often.
const SLICE: Duration = Duration::from_millis(1);

/// Runs some items, and says whether to go on. It does not unwind.
pub type Body<'a> = &'a (dyn Fn(Range<usize>, &mut Locals) -> bool + Sync);

/// Why a thread is not running a range any more.
pub enum End {
    Finished,
    /// The body said not to go on.
    Stopped,
    /// The thread is wanted elsewhere. These items, if any, have not run.
    Left(Range<usize>),
}

/// One thread's way through one job.
pub struct Slices<'a> {
    body: Body<'a>,
    len: usize,
    /// Bounds a slice in case later items are slower. Slices that reach it are no longer timed.
    max_len: usize,
}

impl<'a> Slices<'a> {
    pub fn new(body: Body<'a>, max_len: usize) -> Self {
        Self { body, len: 1, max_len }
    }

    /// Runs the items, and asks `leave` after each slice.
    pub fn run(
        &mut self,
        mut items: Range<usize>,
        locals: &mut Locals,
        mut leave: impl FnMut() -> bool,
    ) -> End {
        while !items.is_empty() {
            let len = self.len.min(items.len());
            let start = (len < items.len().min(self.max_len)).then(Instant::now);
            if !(self.body)(items.start..items.start + len, locals) {
                return End::Stopped;
            }
            items.start += len;
            if let Some(start) = start {
                let fitting = len as f32 * SLICE.div_duration_f32(start.elapsed());
                self.len = (fitting as usize).clamp(1, self.max_len);
            }
            if leave() {
                return End::Left(items);
            }
        }
        End::Finished
    }
}
