//! A thread that runs steps, and how it pauses a long one to make way for another queue.

use std::cmp::Ordering;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::engine::Engine;
use super::job::Task;
use super::kernel::Locals;
use super::slices::{Body, End, Slices};
use crate::{Priority, backend};

/// How long a step goes on while a queue of its own priority has no worker. Shorter is fairer, and
/// has long grids push each other out of the cache.
const PATIENCE: Duration = Duration::from_millis(1);

pub struct Worker<'a> {
    engine: &'a Engine,
    /// Its place to offer work, if it has one.
    job: Option<usize>,
    pub locals: Locals,
    /// A caller that copies on its own thread has none, and never pauses.
    tenure: Option<Tenure>,
    /// Where the running step left off last time, until it has been taken up there.
    resume: Option<Bookmark>,
    /// Where the running step is leaving off.
    pause: Option<Bookmark>,
}

/// A worker's time with one queue.
struct Tenure {
    priority: Priority,
    /// When it first saw a queue of that priority waiting.
    contested_since: Option<Instant>,
}

/// Where a paused step goes on.
pub struct Bookmark {
    /// The command, if the step is a replay.
    command: usize,
    /// The items of that command that have yet to run, or none if it has not started.
    items: Vec<Range<usize>>,
}

impl Tenure {
    #[inline]
    fn must_end(&mut self, engine: &Engine) -> bool {
        match engine.most_urgent_ready().cmp(&Some(self.priority)) {
            Ordering::Less => {
                self.contested_since = None;
                false
            }
            Ordering::Equal => {
                self.contested_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE
            }
            Ordering::Greater => true,
        }
    }
}

impl<'a> Worker<'a> {
    pub fn new(engine: &'a Engine, job: Option<usize>) -> Self {
        Self { engine, job, locals: Locals::default(), tenure: None, resume: None, pause: None }
    }

    /// Starts on a queue.
    pub fn take_up(&mut self, priority: Priority) {
        self.tenure = Some(Tenure { priority, contested_since: None });
    }

    /// Runs a step from its bookmark, if it has one, and leaves it one if it pauses.
    #[inline]
    pub fn resume(&mut self, bookmark: &mut Option<Bookmark>, step: impl FnOnce(&mut Self)) {
        self.resume = bookmark.take();
        step(self);
        (self.resume, *bookmark) = (None, self.pause.take());
    }

    /// Runs the `count` commands of a replay in order. It may pause in or after any of them.
    #[inline]
    pub fn each_command(&mut self, count: usize, mut run: impl FnMut(usize, &mut Self)) {
        for command in self.resume.as_ref().map_or(0, |resume| resume.command)..count {
            run(command, self);
            self.resume = None;
            if let Some(pause) = &mut self.pause {
                pause.command = command;
                return;
            }
            if command + 1 < count
                && self.tenure.as_mut().is_some_and(|own| own.must_end(self.engine))
            {
                self.pause = Some(Bookmark { command: command + 1, items: Vec::new() });
                return;
            }
        }
    }

    /// Runs `body` over `0..len` on as many threads as are free, `max_slice` items at a time or
    /// fewer. It may pause, so a command calls it once, last, and alike each time that it is run.
    #[inline]
    pub fn share(&mut self, len: usize, max_slice: usize, body: Body<'_>) {
        if len == 1 {
            body(0..1, &mut self.locals);
        } else {
            self.share_many(len, max_slice, body);
        }
    }

    fn share_many(&mut self, len: usize, max_slice: usize, body: Body<'_>) {
        let mut left = self.resume.take().map_or(Vec::new(), |resume| resume.items);
        let mut items = left.pop().unwrap_or(0..len);
        loop {
            self.offer(items, max_slice, body, &mut left);
            if !left.is_empty() && self.tenure.as_mut().is_some_and(|own| own.must_end(self.engine))
            {
                self.pause = Some(Bookmark { command: 0, items: left });
                return;
            }
            let Some(next) = left.pop() else { return };
            items = next;
        }
    }

    /// Runs items, and adds those to `left` that a thread gave up for other work.
    fn offer(
        &mut self,
        items: Range<usize>,
        max_slice: usize,
        body: Body<'_>,
        left: &mut Vec<Range<usize>>,
    ) {
        let Self { engine, job, locals, tenure, .. } = self;
        let priority = tenure.as_ref().map_or(Priority::Normal, |own| own.priority);
        let leave = || tenure.as_mut().is_some_and(|own| own.must_end(engine));
        let threads = engine.threads().min(items.len());
        if let Some(job) = job.filter(|_| threads > 1) {
            let task = Task { body, items, max_slice, threads, priority };
            engine.run_job(job, &task, locals, leave, left);
        } else if let End::Left(rest) = Slices::new(body, max_slice).run(items, locals, leave)
            && !rest.is_empty()
        {
            left.push(rest);
        }
    }
}

impl backend::Workers for Worker<'_> {
    fn count(&self) -> usize {
        self.engine.threads()
    }

    /// A task has its state on this thread's stack, so only its helpers make way for other work.
    fn repeat(&mut self, times: usize, body: &(dyn Fn() -> bool + Sync)) {
        let body: Body<'_> = &|mut items, _| items.all(|_| body());
        let priority = self.tenure.as_ref().map_or(Priority::Normal, |own| own.priority);
        let (mut next, mut left) = (Some(0..times), Vec::new());
        while let Some(items) = next {
            let threads = self.engine.threads().min(items.len());
            if let Some(job) = self.job.filter(|_| threads > 1) {
                let task = Task { body, items, max_slice: 1, threads, priority };
                self.engine.run_job(job, &task, &mut self.locals, || false, &mut left);
            } else {
                body(items, &mut self.locals);
            }
            next = left.pop();
        }
    }
}
