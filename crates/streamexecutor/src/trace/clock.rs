//! Puts a device's events on the host's time line.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::Result;
use crate::backend::{Event, Stream};
use crate::sync::lock;

/// How often a new clock is read. The host learns of an event late, so the promptest reading counts.
const READINGS: usize = 8;

/// The clocks of one device. Its streams share one, so that their tracks agree on what came first,
/// unless the back end cannot compare their events.
#[derive(Default)]
pub struct Clocks(Mutex<Vec<Arc<Clock>>>);

impl Clocks {
    /// The clock of a new stream. A new clock counts from `origin`.
    pub(super) fn of(&self, stream: &mut dyn Stream, origin: Instant) -> Result<Arc<Clock>> {
        // A stream from outside may be busy, so the first wait is not made under the lock.
        let mut anchor = Anchor::read(stream, origin)?;
        let mut clocks = lock(&self.0);
        if let Some(clock) = clocks.iter().find(|c| lock(&c.0).time_of(&*anchor.event).is_ok()) {
            return Ok(clock.clone());
        }
        for _ in 1..READINGS {
            let mut next = Anchor::read(stream, origin)?;
            next.time = next.time.min(anchor.time_of(&*next.event).unwrap_or(next.time));
            anchor = next;
        }
        Ok(clocks.push_mut(Arc::new(Clock(Mutex::new(anchor)))).clone())
    }
}

/// Measures from the latest event that it has seen, because CUDA gives intervals as `f32`.
pub(super) struct Clock(Mutex<Anchor>);

impl Clock {
    /// The start and the length of the bar between two events, which have been reached.
    pub fn bar(&self, start: &dyn Event, end: Box<dyn Event>) -> Result<(Duration, Duration)> {
        let mut anchor = lock(&self.0);
        let (time, length) = (anchor.time_of(start)?, end.elapsed_since(start)?);
        if time + length > anchor.time {
            *anchor = Anchor { event: end, time: time + length };
        }
        Ok((time, length))
    }
}

/// An event whose time is known.
struct Anchor {
    event: Box<dyn Event>,
    time: Duration,
}

impl Anchor {
    /// A new event, with the time at which the host learnt that it was reached.
    fn read(stream: &mut dyn Stream, origin: Instant) -> Result<Self> {
        let event = stream.create_event(true)?;
        // SAFETY: the stream is borrowed exclusively, and the event is new.
        unsafe { stream.record(&*event) }?;
        event.synchronize()?;
        Ok(Self { event, time: origin.elapsed() })
    }

    fn time_of(&self, event: &dyn Event) -> Result<Duration> {
        Ok(match event.elapsed_since(&*self.event)? {
            Duration::ZERO => self.time.saturating_sub(self.event.elapsed_since(event)?),
            later => self.time + later,
        })
    }
}
