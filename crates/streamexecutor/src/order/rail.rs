//! A back end's stream, with the runtime's state for it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::Instant;

use super::alarm::Alarm;
use super::backlog::Step;
use super::crew::{self, Job};
use super::ledger::{Points, ledger};
use super::print::Printer;
use super::watch::Watch;
use crate::backend::{self, MAX_IN_FLIGHT, initial_capacity};
use crate::sync::{Rank, Ranked, RankedGuard, RankedMutex};
use crate::trace::{Label, Track};
use crate::{Error, Result};

/// Submissions between the markers that hold a fast producer back. Each costs one driver call.
pub(super) const MILESTONE: usize = 1024;

/// Milestones that may be unretired before a submission blocks.
pub(super) const MILESTONES_AHEAD: usize = MAX_IN_FLIGHT / MILESTONE - 2;

pub struct Rail {
    /// Its place in the ledger, which another rail takes once this one is closed.
    pub(super) index: u32,
    pub(super) device: Arc<dyn backend::Device>,
    pub(super) stream: Box<dyn backend::Stream>,
    pub(super) inherits_faults: bool,
    pub(super) queue: RankedMutex<Queue>,
    pub(super) issued_more: Condvar,
    /// The ledger's count, for reading without its lock.
    pub(super) retired: AtomicU64,
    /// The first fault that was seen, and the earliest submission known to have failed.
    pub(super) fault: OnceLock<(AtomicU64, Error)>,
    pub(super) alarm: Arc<Alarm>,
    pub(super) watch: Mutex<Watch>,
    pub(super) track: Option<Track>,
    pub(super) printer: OnceLock<Printer>,
}

/// The state of a rail's submissions. Holding its lock is the right to make queueing calls.
pub(super) struct Queue {
    pub booked: u64,
    pub issued: u64,
    /// Some thread is working on submission `issued + 1`. Later ones go to the backlog.
    pub held: bool,
    pub backlog: VecDeque<Step>,
    /// What the thread that holds the rail is waiting for.
    pub blocked_on: Points,
    /// When that thread began to run a user's code, if it is doing so.
    pub in_callback_since: Option<Instant>,
    /// The least number that a thread or a job is waiting to see issued.
    pub wake_at: u64,
    /// The jobs to run once each number is issued.
    pub parked: BTreeMap<u64, Vec<Job>>,
    /// In the order of recording. The oldest are recorded again once they are surely done with.
    markers: VecDeque<Arc<Marker>>,
    /// The one event that other rails wait for, where it may be recorded again at once.
    relay: Option<Arc<Marker>>,
    pub milestones: VecDeque<u64>,
    pub since_milestone: usize,
}

impl Ranked for Queue {
    const RANK: Rank = Rank::Rail;
}

pub(super) type Locked<'a> = RankedGuard<'a, Queue>;

/// A back end's event that follows the submissions up to `seq`.
pub(super) struct Marker {
    pub rail: u32,
    pub seq: u64,
    pub event: Box<dyn backend::Event>,
}

/// The submissions of a rail up to a number.
#[derive(Clone)]
pub struct Point {
    pub rail: Arc<Rail>,
    pub seq: u64,
}

impl Point {
    pub fn is_retired(&self) -> bool {
        self.rail.retired() >= self.seq
    }

    /// The fault among those submissions, as far as they have retired.
    pub fn status(&self) -> Result<()> {
        self.rail.status_at(self.seq)
    }
}

impl Rail {
    /// Enters a rail in the ledger, which keeps it until [`Rail::close`].
    pub fn open(
        device: Arc<dyn backend::Device>,
        stream: Box<dyn backend::Stream>,
        track: Option<Track>,
    ) -> Arc<Self> {
        let mut ledger = ledger();
        let index = ledger.timelines.claim();
        let timeline = &mut ledger.timelines[index];
        // Skipping a number makes a marker numbered zero a spare one.
        timeline.retired += 1;
        timeline.followed.clear();
        timeline.doubts.reopen();
        let queue = Queue {
            booked: timeline.retired,
            issued: timeline.retired,
            held: false,
            backlog: VecDeque::new(),
            blocked_on: Points::new(),
            in_callback_since: None,
            wake_at: u64::MAX,
            parked: BTreeMap::new(),
            markers: VecDeque::new(),
            relay: None,
            milestones: VecDeque::new(),
            since_milestone: 0,
        };
        let rail = Arc::new(Self {
            index,
            device,
            inherits_faults: stream.inherits_faults(),
            stream,
            queue: RankedMutex::new(queue),
            issued_more: Condvar::new(),
            retired: AtomicU64::new(timeline.retired),
            fault: OnceLock::new(),
            alarm: Arc::default(),
            watch: Mutex::default(),
            track,
            printer: OnceLock::new(),
        });
        timeline.rail = Some(rail.clone());
        rail
    }

    /// Makes room for a queue of usual launches, so that submitting does not allocate.
    pub fn reserve(&self) -> Result<()> {
        let mut queue = self.lock();
        queue.milestones.reserve(MILESTONES_AHEAD + 1);
        for _ in 0..MILESTONES_AHEAD + 2 {
            queue.markers.push_front(self.spare_marker()?);
        }
        let timelines = &mut ledger().timelines;
        let capacity = initial_capacity(timelines.claimed());
        timelines[self.index].entries.reserve(capacity);
        timelines[self.index].uses.reserve(4 * capacity);
        Ok(())
    }

    /// Takes the rail out of the ledger once its work has finished. Nothing more is submitted.
    pub fn close(self: &Arc<Self>) {
        let end = self.end();
        if end.poll() {
            return self.leave_ledger();
        }
        let rail = self.clone();
        end.then(move || rail.leave_ledger());
    }

    fn leave_ledger(&self) {
        self.flush(self.retired());
        let mut ledger = ledger();
        let timeline = &mut ledger.timelines[self.index];
        (timeline.entries, timeline.uses) = Default::default();
        // The caller has a reference too, so nothing is destroyed under the lock.
        timeline.rail = None;
        ledger.timelines.vacate(self.index);
    }

    pub fn has_device_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.device, &other.device)
    }

    /// The back end's stream. Queueing calls need the rail to be locked or unshared.
    pub fn backend(&self) -> &dyn backend::Stream {
        &*self.stream
    }

    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(super) fn lock(&self) -> Locked<'_> {
        self.queue.lock()
    }

    pub(super) fn at(self: &Arc<Self>, seq: u64) -> Point {
        Point { rail: self.clone(), seq }
    }

    /// Everything submitted so far.
    pub fn end(self: &Arc<Self>) -> Point {
        self.at(self.lock().booked)
    }

    #[inline]
    pub(super) fn retired(&self) -> u64 {
        self.retired.load(Acquire)
    }

    /// The fault that has been seen, if any.
    #[inline]
    pub fn status(&self) -> Result<()> {
        self.status_at(u64::MAX)
    }

    #[inline]
    pub(super) fn status_at(&self, seq: u64) -> Result<()> {
        match self.fault.get() {
            Some((first, fault)) if first.load(Relaxed) <= seq => Err(fault.clone()),
            _ => Ok(()),
        }
    }

    /// A refused replay fails at once, so an earlier failure can come to light after a later one.
    pub(super) fn fail(&self, seq: u64, fault: Error) {
        // First, so that a thread which sees the fault finds it in the alarm too.
        self.alarm.raise(&fault);
        self.fault.get_or_init(|| (seq.into(), fault)).0.fetch_min(seq, Relaxed);
    }

    pub fn alarm(&self) -> &Arc<Alarm> {
        &self.alarm
    }

    #[inline]
    pub(super) fn set_issued(&self, queue: &mut Queue, seq: u64) {
        queue.issued = seq;
        if seq >= queue.wake_at {
            self.wake(queue);
        }
    }

    #[cold]
    fn wake(&self, queue: &mut Queue) {
        while let Some(jobs) = queue.parked.first_entry().filter(|jobs| *jobs.key() <= queue.issued)
        {
            jobs.remove().into_iter().for_each(crew::run);
        }
        // Sleeping threads that want more ask again.
        queue.wake_at = queue.parked.first_key_value().map_or(u64::MAX, |(seq, _)| *seq);
        self.issued_more.notify_all();
    }

    /// Whether a thread is still working on one of its submissions.
    pub fn is_held(&self) -> bool {
        self.lock().held
    }

    /// The earliest marker that follows an issued submission, recorded now if there is none.
    pub(super) fn marker_after(&self, queue: &mut Queue, seq: u64) -> Result<Arc<Marker>> {
        let found = queue.markers.partition_point(|marker| marker.seq < seq);
        match queue.markers.get(found) {
            Some(marker) => Ok(marker.clone()),
            None => self.mark(queue, queue.issued).cloned(),
        }
    }

    /// A marker for another rail to wait for at once, while this one is locked, and the last
    /// submission that it follows.
    pub(super) fn marker_for_wait(
        &self,
        queue: &mut Queue,
        seq: u64,
    ) -> Result<(Arc<Marker>, u64)> {
        let is_marked = queue.markers.back().is_some_and(|last| last.seq >= seq);
        if is_marked || !self.stream.waits_copy_events() {
            let marker = self.marker_after(queue, seq)?;
            let seq = marker.seq;
            return Ok((marker, seq));
        }
        // Streams that take turns would otherwise keep an event for each unfinished wait.
        let relay = match &mut queue.relay {
            Some(relay) => relay,
            none => none.insert(self.spare_marker()?),
        };
        // SAFETY: the rail is locked, and the event is this stream's and is only ever waited for.
        unsafe { self.stream.record(&*relay.event) }?;
        Ok((relay.clone(), queue.issued))
    }

    fn spare_marker(&self) -> Result<Arc<Marker>> {
        Ok(Arc::new(Marker { rail: self.index, seq: 0, event: self.stream.create_event(false)? }))
    }

    /// Records a marker that follows the submissions up to `seq`, all that the back end has.
    pub(super) fn mark<'q>(&self, queue: &'q mut Queue, seq: u64) -> Result<&'q Arc<Marker>> {
        // A marker has surely been reached once a submission after it has retired.
        let retired = self.retired();
        let spare = std::iter::from_fn(|| queue.markers.pop_front_if(|old| old.seq < retired))
            .find(|old| Arc::strong_count(old) == 1);
        let mut marker = match spare {
            Some(spare) => spare,
            None => self.spare_marker()?,
        };
        let unshared = Arc::get_mut(&mut marker).expect("markers are cloned only from the list");
        unshared.seq = seq;
        // SAFETY: the rail is locked, the event is this stream's, and it is new or has been reached.
        // Each unfinished wait for it would hold a reference, and there is no other.
        unsafe { self.stream.record(&*unshared.event) }?;
        Ok(queue.markers.push_back_mut(marker))
    }

    /// Makes queueing calls for a submission, and puts them in the trace if one is kept.
    #[inline]
    pub(super) fn traced<T>(
        &self,
        queue: &mut Queue,
        seq: u64,
        label: impl FnOnce() -> Label,
        calls: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let start = self.start_bar(queue);
        let result = calls();
        self.end_bar(queue, start, seq, label);
        result
    }

    #[inline]
    pub(super) fn start_bar(&self, _locked: &mut Queue) -> Option<Box<dyn backend::Event>> {
        // SAFETY: the rail is locked.
        unsafe { self.track.as_ref()?.stamp(self.backend()) }
    }

    #[inline]
    pub(super) fn end_bar(
        &self,
        locked: &mut Queue,
        start: Option<Box<dyn backend::Event>>,
        seq: u64,
        label: impl FnOnce() -> Label,
    ) {
        if let (Some(track), Some(start)) = (&self.track, start)
            && let Some(end) = self.start_bar(locked)
        {
            track.push(seq, label(), start, end);
        }
    }

    /// Writes out the trace and the printing of the submissions that have finished.
    #[inline]
    pub(super) fn flush(&self, finished: u64) {
        if let Some(track) = &self.track {
            track.flush(finished);
        }
        if let Some(printer) = self.printer.get() {
            printer.flush(finished);
        }
    }
}
