//! The host device's streams, events and graphs.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::batch::{Batch, Stamp, Step};
use super::device::Workers;
use super::queue::Queue;
use crate::backend::{self, Command, Fault, Tags, downcast, initial_capacity};
use crate::error::error;
use crate::sync::lock;
use crate::{Priority, Result};

pub struct Stream {
    workers: Arc<Workers>,
    queue: Arc<Queue>,
}

struct Event {
    queue: Arc<Queue>,
    /// The steps before it.
    count: AtomicU64,
    stamp: Option<Arc<Stamp>>,
}

impl backend::Graph for Batch {}

impl Stream {
    pub fn new(workers: Arc<Workers>, priority: Priority) -> Self {
        // Each stream has a reference.
        let capacity = initial_capacity(Arc::strong_count(&workers));
        Self { queue: Queue::new(workers.engine.clone(), priority, capacity), workers }
    }
}

impl backend::Stream for Stream {
    unsafe fn submit(&self, command: &Command<'_>, tag: u32) -> Result<()> {
        self.queue.push(|batch| batch.push(command, tag));
        Ok(())
    }

    // On the caller's thread, so that it does not wait for workers that other streams keep busy.
    unsafe fn run(&self, command: &Command<'_>) -> Result<()> {
        let mut batch = Batch::default();
        batch.push(command, 0);
        batch.seal();
        // SAFETY: the batch is sealed, and the caller answers for the command.
        self.workers.engine.as_caller(|me| unsafe { batch.run_step(0, 0, &OnceLock::new(), me) });
        Ok(())
    }

    fn create_event(&self, timed: bool) -> Result<Box<dyn backend::Event>> {
        let (queue, stamp) = (self.queue.clone(), timed.then(Arc::default));
        Ok(Box::new(Event { queue, count: AtomicU64::new(0), stamp }))
    }

    unsafe fn record(&self, event: &dyn backend::Event) -> Result<()> {
        let event = downcast::<Event>(event);
        if let Some(stamp) = &event.stamp {
            self.queue.push(|batch| batch.push_step(Step::Stamp(stamp.clone())));
        }
        event.count.store(self.queue.pushed(), Relaxed);
        Ok(())
    }

    unsafe fn wait(&self, event: &dyn backend::Event) -> Result<()> {
        let Event { queue, count, .. } = downcast(event);
        self.queue.push(|batch| batch.push_step(Step::Wait(queue.clone(), count.load(Relaxed))));
        Ok(())
    }

    fn inherits_faults(&self) -> bool {
        true
    }

    unsafe fn inherit_fault(
        &self,
        source: &dyn backend::Stream,
        tags: Tags,
        tag: u32,
    ) -> Result<()> {
        let source = downcast::<Self>(source).queue.clone();
        self.queue.push(|batch| batch.push_step(Step::Inherit { source, tags, tag }));
        Ok(())
    }

    fn synchronize(&self) -> Result<Option<Fault>> {
        self.queue.wait_for(self.queue.pushed());
        Ok(self.queue.fault.get().cloned())
    }

    unsafe fn build_graph(
        &self,
        commands: &[Command<'_>],
    ) -> Result<Option<Box<dyn backend::Graph>>> {
        let mut batch = Batch::default();
        commands.iter().zip(0..).for_each(|(command, tag)| batch.push(command, tag));
        batch.seal();
        Ok(Some(Box::new(batch)))
    }

    unsafe fn replay(&self, graph: &dyn backend::Graph, first_tag: u32) -> Result<()> {
        let graph = downcast::<Batch>(graph);
        self.queue.push(|batch| batch.push_step(Step::Replay { graph, first_tag }));
        Ok(())
    }
}

impl backend::Event for Event {
    fn is_done(&self) -> Result<bool> {
        Ok(self.queue.has_finished(self.count.load(Relaxed)))
    }

    fn synchronize(&self) -> Result<()> {
        self.queue.wait_for(self.count.load(Relaxed));
        Ok(())
    }

    fn fault(&self) -> Option<Fault> {
        self.queue.fault.get().cloned()
    }

    fn elapsed_since(&self, start: &dyn backend::Event) -> Result<Duration> {
        let time = |event: &Self| *lock(event.stamp.as_ref()?);
        let times = time(self).zip(time(downcast(start)));
        times.map(|(end, start)| end - start).ok_or_else(|| error!(Driver, "an event has no time"))
    }
}
