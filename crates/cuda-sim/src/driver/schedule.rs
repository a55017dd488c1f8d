//! Decides when queued work runs, which is as late as it can.
//!
//! A thread that waits for a point runs the work before that point itself, on whichever streams it
//! depends on, and nothing else. Workers do the same for points that were polled or whose alarm
//! rang, and only they call host functions. A stream has at most one worker, and gives it up
//! while it waits for another stream. There is no limit on workers, so a host function that blocks
//! holds up only what depends on it.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeBounds;
use std::sync::Condvar;
use std::time::{Duration, Instant};

use super::stream::{Point, Role};
use super::work::Work;
use super::{Driver, Handle, State};

/// How long work that the host may be awaiting, outside the driver, stays queued.
const SHORT_DELAY: Duration = Duration::from_millis(1);
/// How often a stream that waits for a value looks at it. The host can write it at any time.
const POLL: Duration = Duration::from_micros(500);

/// Signalled when an item finishes.
static PROGRESS: Condvar = Condvar::new();
static JOBS: Condvar = Condvar::new();
static ALARMS: Condvar = Condvar::new();

#[derive(Default)]
pub struct Threads {
    /// Streams that need a worker.
    jobs: VecDeque<Handle>,
    /// Streams that need one once another stream has finished that many items.
    parked: BTreeMap<(Handle, u64), Vec<Handle>>,
    /// Workers that are asleep or starting.
    idle_workers: usize,
    waiters: usize,
    has_timer: bool,
    next_alarm: Option<Instant>,
}

fn spawn(body: fn()) {
    let thread = std::thread::Builder::new().name("cuda-sim".into());
    thread.spawn(body).expect("the stand-in driver cannot start a thread");
}

fn worker() {
    let mut driver = Driver::lock();
    loop {
        let Some(handle) = driver.threads.jobs.pop_front() else {
            driver.sleep(&JOBS, None);
            continue;
        };
        driver.threads.idle_workers -= 1;
        while let Some(stream) = driver.streams.get_mut(&handle) {
            if stream.finished >= stream.wanted {
                stream.has_worker = false;
                break;
            }
            if let Some(point) = driver.awaited_by(handle) {
                driver.threads.parked.entry((point.stream, point.count)).or_default().push(handle);
                driver.start(point);
                break;
            }
            // The item may take any time.
            driver.call_worker();
            driver.step(handle, true);
        }
        driver.threads.idle_workers += 1;
    }
}

fn timer() {
    let mut driver = Driver::lock();
    loop {
        let (now, mut due) = (Instant::now(), Vec::new());
        for (&handle, stream) in driver.streams.iter_mut() {
            let rung = stream.alarms.iter_mut().filter_map(|it| it.take_if(|alarm| alarm.0 <= now));
            due.extend(rung.map(|(_, count)| Point { stream: handle, count }));
        }
        due.into_iter().for_each(|point| driver.start(point));
        let alarms = driver.streams.values().flat_map(|stream| stream.alarms).flatten();
        let next = alarms.map(|alarm| alarm.0).min();
        driver.threads.next_alarm = next;
        // A look goes through every stream, so alarms that are close together share one.
        driver.sleep(&ALARMS, next.map(|next| SHORT_DELAY.max(next - now)));
    }
}

impl State {
    pub(super) fn wake_waiters(&self) {
        if self.threads.waiters > 0 {
            PROGRESS.notify_all();
        }
    }

    /// Sees that the point is reached in the end, even if nobody asks for it.
    pub(super) fn set_alarm(&mut self, point: Point, soon: bool) {
        let Some(stream) = self.streams.get_mut(&point.stream) else { return };
        let alarm = &mut stream.alarms[usize::from(!soon)];
        if let Some((_, count)) = alarm {
            *count = point.count;
            return;
        }
        let time = Instant::now() + if soon { SHORT_DELAY } else { self.settings.delay };
        *alarm = Some((time, point.count));
        if !std::mem::replace(&mut self.threads.has_timer, true) {
            spawn(timer);
        }
        if self.threads.next_alarm.is_none_or(|next| time < next) {
            self.threads.next_alarm = Some(time);
            ALARMS.notify_one();
        }
    }

    /// Has a worker take the stream to the point.
    pub fn start(&mut self, point: Point) {
        let Some(stream) = self.streams.get_mut(&point.stream) else { return };
        stream.wanted = stream.wanted.max(point.count);
        if stream.finished >= stream.wanted || std::mem::replace(&mut stream.has_worker, true) {
            return;
        }
        self.threads.jobs.push_back(point.stream);
        self.call_worker();
    }

    /// Sees that a worker will look at the jobs, if there are any.
    fn call_worker(&mut self) {
        if self.threads.jobs.is_empty() {
            return;
        }
        if self.threads.idle_workers == 0 {
            self.threads.idle_workers = 1;
            spawn(worker);
        }
        JOBS.notify_one();
    }

    /// A point that the next item of a stream is waiting for.
    fn awaited_by(&self, handle: Handle) -> Option<Point> {
        let item = self.streams.get(&handle).filter(|stream| !stream.is_running)?.queue.front()?;
        item.after.iter().copied().find(|point| !self.has_reached(*point))
    }

    /// Gives workers back to the streams that were waiting for these points, if they are reached.
    pub(super) fn unpark(&mut self, points: impl RangeBounds<(Handle, u64)>) {
        let is_reached = |&(stream, count): &(Handle, u64), _: &mut _| {
            self.streams.get(&stream).is_none_or(|stream| stream.finished >= count)
        };
        let Threads { parked, jobs, .. } = &mut self.threads;
        jobs.extend(parked.extract_if(points, is_reached).flat_map(|(_, waiting)| waiting));
        self.call_worker();
    }

    fn finish_item(&mut self, handle: Handle) {
        if let Some(stream) = self.streams.get_mut(&handle) {
            (stream.is_running, stream.finished) = (false, stream.finished + 1);
            let finished = stream.finished;
            if stream.is_idle() {
                stream.alarms = [None; 2];
                if stream.role == Role::Destroyed {
                    self.streams.remove(&handle);
                }
            }
            self.unpark((handle, 0)..=(handle, finished));
        }
        self.wake_waiters();
    }
}

impl Driver {
    /// Blocks the caller until the point is reached, or its stream is gone with its context.
    pub fn wait(&mut self, point: Point) {
        // Each point is the first thing that the one before it needs.
        let mut needed = vec![point];
        while let Some(&next) = needed.last() {
            if self.has_reached(next) || self.has_reached(point) {
                needed.pop();
            } else if let Some(earlier) = self.awaited_by(next.stream) {
                needed.push(earlier);
            } else {
                self.step(next.stream, false);
            }
        }
    }

    /// Runs the next item of a stream that waits for no other, or lets another thread get on with it.
    fn step(&mut self, handle: Handle, is_worker: bool) {
        let stream = &self.streams[&handle];
        let (context, next) = (stream.context, stream.finished + 1);
        let is_healthy = self.check_health(context).is_ok();
        match stream.queue.front().filter(|_| !stream.is_running).map(|item| &item.work) {
            None => self.await_progress(None),
            Some(work) if is_healthy && !work.is_ready() => self.await_progress(Some(POLL)),
            Some(Work::Host(_)) if !is_worker => {
                self.start(Point { stream: handle, count: next });
                self.await_progress(None);
            }
            Some(_) => self.run_next(handle, context),
        }
    }

    fn run_next(&mut self, handle: Handle, context: Handle) {
        let Some(stream) = self.streams.get_mut(&handle) else { return };
        let Some(item) = stream.queue.pop_front() else { return };
        stream.is_running = true;
        // A stream that is gone took its context with it, and the context may be in use afresh.
        if let Err(error) = self.perform(&item.work, context)
            && self.streams.contains_key(&handle)
        {
            let status = self.record("queued work", error);
            self.contexts.get_mut(&context).map(|context| context.fault.get_or_insert(status));
        }
        self.finish_item(handle);
    }

    fn await_progress(&mut self, limit: Option<Duration>) {
        self.threads.waiters += 1;
        self.sleep(&PROGRESS, limit);
        self.threads.waiters -= 1;
    }
}
