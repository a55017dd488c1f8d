//! Streams and events. A stream has a library thread while it has work.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::kernel::Launch;
use super::memory::Extent;
use crate::Result;
use crate::backend::{self, Command, Fault, Region, downcast};
use crate::error::error;
use crate::sync::{lock, spawn};

#[derive(Default)]
pub struct Stream(Arc<Steps>);

/// It is given the stream's gate.
type Step = Box<dyn FnOnce(&OnceLock<Fault>) + Send>;

#[derive(Default)]
struct Steps {
    state: Mutex<State>,
    finished_more: Condvar,
    fault: OnceLock<Fault>,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Step>,
    pushed: u64,
    finished: u64,
}

impl Steps {
    fn push(self: &Arc<Self>, step: impl FnOnce(&OnceLock<Fault>) + Send + 'static) -> Result<()> {
        let mut state = lock(&self.state);
        if state.finished == state.pushed {
            let steps = self.clone();
            spawn(move || steps.run())?;
        }
        state.waiting.push_back(Box::new(step));
        state.pushed += 1;
        Ok(())
    }

    fn run(&self) {
        let mut state = lock(&self.state);
        while let Some(step) = state.waiting.pop_front() {
            drop(state);
            step(&self.fault);
            state = lock(&self.state);
            state.finished += 1;
            self.finished_more.notify_all();
        }
    }

    fn pushed(&self) -> u64 {
        lock(&self.state).pushed
    }

    fn wait_for(&self, count: u64) {
        let waited =
            self.finished_more.wait_while(lock(&self.state), |state| state.finished < count);
        drop(waited.unwrap_or_else(PoisonError::into_inner));
    }
}

impl backend::Stream for Stream {
    unsafe fn submit(&self, command: &Command<'_>, tag: u32) -> Result<()> {
        match *command {
            Command::Launch(ref launch) => {
                let launch = Launch::new(launch);
                self.0.push(move |gate| {
                    if gate.get().is_none()
                        // SAFETY: the contract of `submit` holds until the step has finished.
                        && let Some(fault) = unsafe { launch.run(tag) }
                    {
                        gate.get_or_init(|| fault);
                    }
                })
            }
            Command::Copy { from, to, byte_len } => {
                let (from, to) = (Extent::at(from, byte_len), Extent::at(to, byte_len));
                // SAFETY: as for a launch.
                self.0.push(move |_| unsafe { to.copy_from(&from) })
            }
            Command::CopyBox { from, to, shape: &shape } => {
                let from = Extent::at(from, shape.from.span(shape.size));
                let (to, width) = (Extent::at(to, shape.to.span(shape.size)), shape.size[0]);
                // SAFETY: as for a launch, and no two rows have a byte in common.
                let copy = move |(source, target)| unsafe {
                    to.part(target, width).copy_from(&from.part(source, width))
                };
                self.0.push(move |_| shape.rows().for_each(copy))
            }
            Command::Fill { to, pattern } => {
                let (to, pattern) = (Extent::of(to), pattern.to_vec());
                // SAFETY: as for a launch.
                self.0.push(move |_| unsafe { to.fill(&pattern) })
            }
        }
    }

    unsafe fn discard(&self, region: Region<'_>) -> Result<()> {
        let extent = Extent::of(region);
        self.0.push(move |_| extent.mark(false))
    }

    fn create_event(&self, timed: bool) -> Result<Box<dyn backend::Event>> {
        Ok(Box::new(Event {
            steps: self.0.clone(),
            count: Mutex::new(0),
            time: timed.then(Arc::default),
        }))
    }

    unsafe fn record(&self, event: &dyn backend::Event) -> Result<()> {
        let event = downcast::<Event>(event);
        if let Some(time) = event.time.clone() {
            self.0.push(move |_| *lock(&time) = Some(Instant::now()))?;
        }
        *lock(&event.count) = self.0.pushed();
        Ok(())
    }

    unsafe fn wait(&self, event: &dyn backend::Event) -> Result<()> {
        let event = downcast::<Event>(event);
        let (other, count) = (event.steps.clone(), event.count());
        self.0.push(move |_| other.wait_for(count))
    }

    fn synchronize(&self) -> Result<Option<Fault>> {
        self.0.wait_for(self.0.pushed());
        Ok(self.0.fault.get().cloned())
    }
}

struct Event {
    steps: Arc<Steps>,
    /// The steps before it.
    count: Mutex<u64>,
    time: Option<Arc<Mutex<Option<Instant>>>>,
}

impl Event {
    fn count(&self) -> u64 {
        *lock(&self.count)
    }
}

impl backend::Event for Event {
    fn is_done(&self) -> Result<bool> {
        Ok(self.count() <= lock(&self.steps.state).finished)
    }

    fn synchronize(&self) -> Result<()> {
        self.steps.wait_for(self.count());
        Ok(())
    }

    fn fault(&self) -> Option<Fault> {
        self.steps.fault.get().cloned()
    }

    fn elapsed_since(&self, start: &dyn backend::Event) -> Result<Duration> {
        let time = |event: &Self| *lock(event.time.as_ref()?);
        let times = time(self).zip(time(downcast(start)));
        times.map(|(end, start)| end - start).ok_or_else(|| error!(Driver, "an event has no time"))
    }
}
