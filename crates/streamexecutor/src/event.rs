//! Points in a stream.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use crate::error::error;
use crate::order::Point;
use crate::process::fork::{self, ParentOwned};
use crate::{Result, backend};

/// The work that a stream had been given when [`Stream::record`](crate::Stream::record) was called.
///
/// An event is also a future, for any executor. A library thread does the waiting, and dropping
/// the future does not affect the work. A callback that polls an event behind itself gets an error.
///
/// ```
/// let device = streamexecutor::Device::best()?;
/// let (first, second) = (device.create_stream()?, device.create_stream()?);
/// let greeted = first.callback(|| println!("hello"))?.record()?;
/// second.wait(&greeted)?.callback(|| println!("goodbye"))?.synchronize()?;
/// assert!(greeted.synchronize().is_ok() && greeted.is_done());
/// # Ok::<(), streamexecutor::Error>(())
/// ```
///
/// ```
/// use streamexecutor::{DeviceMemory, Result, Stream};
///
/// async fn clear(stream: &Stream, memory: &mut DeviceMemory<f32>) -> Result<()> {
///     stream.fill(memory, 0.0)?.record()?.await
/// }
/// ```
pub struct Event {
    pub(crate) point: ParentOwned<Point>,
    timer: Option<ParentOwned<Arc<dyn backend::Event>>>,
    /// Names the waker that the last poll left.
    waker_key: Option<u64>,
}

impl Event {
    pub(crate) fn new(point: Point, timer: Option<Arc<dyn backend::Event>>) -> Self {
        Self { point: ParentOwned::new(point), timer: timer.map(ParentOwned::new), waker_key: None }
    }

    /// Whether the work has ended, with or without a fault. It does not block.
    #[doc(alias("PollForStatus", "query"))]
    pub fn is_done(&self) -> bool {
        fork::is_cut_off() || self.point.poll()
    }

    /// Waits for the work, and returns the stream's fault if it came before the event.
    pub fn synchronize(&self) -> Result<()> {
        fork::check()?;
        self.point.wait()?;
        self.point.status()
    }

    /// The time from `start` to this by the device's clock, or zero if another stream reached
    /// `start` later. Both come from [`record_timed`](crate::Stream::record_timed) on one device.
    ///
    /// The caller waits for the two events, unless they [are done](Self::is_done). No stream is held up,
    /// and later work is not waited for. A fault before either is returned.
    #[doc(alias("cudaEventElapsedTime", "elapsed"))]
    pub fn elapsed_since(&self, start: &Self) -> Result<Duration> {
        let refuse = |why| Err(error!(InvalidArgument, "elapsed_since: {why}"));
        let (Some(end_timer), Some(start_timer)) = (&self.timer, &start.timer) else {
            return refuse("an event has no time; make both with `record_timed`");
        };
        if !self.point.rail.has_device_of(&start.point.rail) {
            return refuse("the events are of two devices, which have no clock in common");
        }
        if Arc::ptr_eq(&self.point.rail, &start.point.rail) && self.point.seq < start.point.seq {
            return refuse("the start was recorded after the end; swap them");
        }
        self.synchronize()?;
        start.synchronize()?;
        end_timer.elapsed_since(&***start_timer)
    }
}

impl Future for Event {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        fork::check()?;
        let Self { point, waker_key, .. } = self.get_mut();
        if point.poll() {
            return Poll::Ready(point.status());
        }
        point.check_not_behind_caller()?;
        point.wake_when_retired(waker_key, context.waker().clone())?;
        Poll::Pending
    }
}

impl IntoFuture for &Event {
    type Output = Result<()>;
    type IntoFuture = Event;

    fn into_future(self) -> Event {
        self.clone()
    }
}

impl Clone for Event {
    fn clone(&self) -> Self {
        Self::new(Point::clone(&self.point), self.timer.as_deref().cloned())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if let Some(key) = self.waker_key
            && !fork::is_cut_off()
        {
            self.point.forget_waker(key);
        }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").field("submission", &self.point.seq).finish_non_exhaustive()
    }
}
