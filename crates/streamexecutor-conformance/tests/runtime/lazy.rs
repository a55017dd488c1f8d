//! A back end written outside the library, whose streams run nothing until they must.
//!
//! So a missing wait gives a wrong answer every time, rather than once in a while. It
//! uses documented calls alone, and runs `#[kernel]` functions in the IR's interpreter.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use streamexecutor::backend::ir::interpret::{Argument, Program};
use streamexecutor::backend::{
    self, Arg, Command, Compiled, Fault, FaultRecord, KernelLimits, Launch, Place, Region, Tags,
    downcast,
};
use streamexecutor::{Device, DeviceInfo, DeviceKind, Platform, Priority, RawHandle, Result};

thread_local! {
    /// Makes the back end ignore the next wait that this thread asks for.
    pub static IGNORE_NEXT_WAIT: Cell<bool> = const { Cell::new(false) };
    /// How long after an event this thread's waits for it return, as on a busy machine.
    pub static WAKE_DELAY: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

const SHARED_BYTES: usize = 64 << 10;

/// How many waits its streams have been given.
pub static WAITS: AtomicUsize = AtomicUsize::new(0);

/// Its two devices, which are each other's peers. Only the first passes faults between streams.
pub fn devices() -> [Device; 2] {
    static PLATFORM: LazyLock<Platform> = LazyLock::new(|| Platform::register(Lazy).unwrap());
    PLATFORM.devices().try_into().unwrap()
}

pub struct Lazy;

impl backend::Platform for Lazy {
    fn name(&self) -> &str {
        "Lazy"
    }

    fn probe(&self) -> Result<Vec<DeviceInfo>> {
        let mut info = DeviceInfo::new("lazy", DeviceKind::Other);
        (info.memory_bytes, info.max_alloc_bytes) = (1 << 30, 1 << 30);
        (info.max_block_threads, info.max_block) = (1024, [1024; 3]);
        (info.max_shared_bytes, info.exact_math) = (SHARED_BYTES, true);
        (info.has_f64, info.has_atomics64) = (true, true);
        Ok(vec![info; 2])
    }

    fn open(&self, ordinal: usize) -> Result<Box<dyn backend::Device>> {
        Ok(Box::new(Opened { inherits_faults: ordinal == 0 }))
    }
}

struct Opened {
    inherits_faults: bool,
}

// SAFETY: a stream runs its steps in order, and has run them before it reports them finished.
// `IGNORE_NEXT_WAIT` breaks that promise, which is harmless without host memory: steps run one at a
// time and own the device memory that they touch.
unsafe impl backend::Device for Opened {
    fn create_stream(&self, _priority: Priority) -> Result<Box<dyn backend::Stream>> {
        Ok(Box::new(Stream(Arc::default(), self.inherits_faults)))
    }

    fn alloc(&self, byte_len: usize) -> Result<Box<dyn backend::Memory>> {
        let mut lines = vec![Line([0xCD; _]); byte_len.div_ceil(size_of::<Line>())];
        Ok(Box::new(Memory { start: RawHandle::from_ptr(lines.as_mut_ptr()), owner: lines.into() }))
    }

    fn load(&self, kernel: &Compiled) -> Result<Box<dyn backend::Kernel>> {
        Ok(Box::new(Kernel(Arc::new(Program::new(kernel.ir()).unwrap()))))
    }

    fn is_peer(&self, other: &dyn backend::Device) -> bool {
        (other as &dyn std::any::Any).is::<Self>()
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Line([u8; backend::MAX_ALIGN]);

#[derive(Clone)]
struct Memory {
    start: RawHandle,
    owner: Arc<Vec<Line>>,
}

impl backend::Memory for Memory {
    fn raw_handle(&self) -> RawHandle {
        self.start
    }
}

impl Memory {
    /// A handle of the start of a place.
    fn at(place: Place<'_>) -> Self {
        match place {
            Place::Host(start) => Self { start: RawHandle::from_ptr(start), owner: Arc::default() },
            Place::Device(Region { memory, byte_offset, .. }) => {
                let Self { start, owner } = downcast::<Self>(memory).clone();
                Self { start: RawHandle::from_u64(start.as_u64() + byte_offset as u64), owner }
            }
        }
    }

    fn ptr(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

struct Kernel(Arc<Program>);

impl backend::Kernel for Kernel {
    fn limits(&self) -> KernelLimits {
        KernelLimits::new(1024, SHARED_BYTES)
    }
}

type Step = Box<dyn FnOnce(&mut Option<Fault>) + Send>;

#[derive(Default)]
struct Queue {
    steps: VecDeque<Step>,
    finished: usize,
    fault: Option<Fault>,
}

/// Held while steps run. A step can be a wait, which runs another queue's steps.
static RUNNING: Mutex<()> = Mutex::new(());

/// Runs steps until `count` have finished. `RUNNING` is held.
fn run_until(queue: &Mutex<Queue>, count: usize) {
    loop {
        let mut locked = queue.lock().unwrap();
        if locked.finished >= count {
            return;
        }
        let (step, mut fault) = (locked.steps.pop_front().unwrap(), locked.fault.clone());
        drop(locked);
        step(&mut fault);
        let mut locked = queue.lock().unwrap();
        (locked.finished, locked.fault) = (locked.finished + 1, fault);
    }
}

/// A queue, and whether it inherits faults.
struct Stream(Arc<Mutex<Queue>>, bool);

impl Stream {
    /// Returns the number of steps so far.
    fn push(&self, step: impl FnOnce(&mut Option<Fault>) + Send + 'static) -> usize {
        let _running = RUNNING.lock().unwrap();
        let mut queue = self.0.lock().unwrap();
        queue.steps.push_back(Box::new(step));
        queue.finished + queue.steps.len()
    }

    fn launch(&self, &Launch { kernel, grid, block, args, .. }: &Launch<'_>, tag: u32) {
        let program = downcast::<Kernel>(kernel).0.clone();
        let own = |arg: &Arg<'_>| match *arg {
            Arg::Value(bytes) => Owned::Value(bytes.to_vec()),
            Arg::Slice { region, len, writable } => {
                let bytes =
                    region.map(|region| (Memory::at(Place::Device(region)), region.byte_len));
                Owned::Slice { bytes, len, writable }
            }
            Arg::Shared { len, .. } => Owned::Shared(len),
            _ => unreachable!("there is no other kind of argument"),
        };
        let args: Vec<_> = args.iter().map(own).collect();
        self.push(move |fault| {
            if fault.is_none()
                && let Err(stop) = program.run(grid, block, args.iter().map(Owned::bind).collect())
            {
                let record = FaultRecord { tag, ..stop.record };
                *fault = Some(
                    stop.finding
                        .map_or(Fault::Check(record), |message| Fault::Found { record, message }),
                );
            }
        });
    }
}

/// An argument of a launch that has yet to run.
enum Owned {
    Value(Vec<u8>),
    Slice { bytes: Option<(Memory, usize)>, len: usize, writable: bool },
    Shared(usize),
}

impl Owned {
    fn bind(&self) -> Argument<'_> {
        match *self {
            Owned::Value(ref bytes) => Argument::Value(bytes),
            Owned::Slice { bytes: None, len, .. } => Argument::SliceMut(&mut [], len, None),
            // SAFETY: this owns the memory, steps run one at a time, and the runtime has checked
            // that a writable slice overlaps no other argument.
            Owned::Slice { bytes: Some((ref memory, byte_len)), len, writable } => unsafe {
                let bytes = std::ptr::slice_from_raw_parts_mut(memory.ptr(), byte_len);
                match writable {
                    true => Argument::SliceMut(&mut *bytes, len, None),
                    false => Argument::Slice(&*bytes, len, None),
                }
            },
            Owned::Shared(len) => Argument::Shared(len),
        }
    }
}

impl backend::Stream for Stream {
    unsafe fn submit(&self, command: &Command<'_>, tag: u32) -> Result<()> {
        match *command {
            Command::Launch(launch) => self.launch(&launch, tag),
            Command::Copy { from, to, byte_len } => {
                let (from, to) = (Memory::at(from), Memory::at(to));
                // SAFETY: the caller keeps both ranges valid until the step has run.
                self.push(move |_| unsafe { to.ptr().copy_from(from.ptr(), byte_len) });
            }
            Command::Fill { to, pattern } => {
                let bytes = pattern.repeat(to.byte_len / pattern.len());
                let to = Memory::at(Place::Device(to));
                // SAFETY: the step owns the memory, and the bytes are as many as its range has.
                self.push(move |_| unsafe { to.ptr().copy_from(bytes.as_ptr(), bytes.len()) });
            }
            _ => {
                return Err(streamexecutor::Error::new(
                    streamexecutor::ErrorKind::Unsupported,
                    "a new command",
                ));
            }
        }
        Ok(())
    }

    fn create_event(&self, _timed: bool) -> Result<Box<dyn backend::Event>> {
        let time = Arc::new(Mutex::new(Instant::now()));
        Ok(Box::new(Event { queue: self.0.clone(), count: Mutex::new(0), time }))
    }

    unsafe fn record(&self, event: &dyn backend::Event) -> Result<()> {
        let event = downcast::<Event>(event);
        let time = event.time.clone();
        let count = self.push(move |_| *time.lock().unwrap() = Instant::now());
        *event.count.lock().unwrap() = count;
        Ok(())
    }

    unsafe fn wait(&self, event: &dyn backend::Event) -> Result<()> {
        let event = downcast::<Event>(event);
        let (queue, count) = (event.queue.clone(), event.count());
        WAITS.fetch_add(1, Relaxed);
        if !IGNORE_NEXT_WAIT.take() {
            self.push(move |_| run_until(&queue, count));
        }
        Ok(())
    }

    fn inherits_faults(&self) -> bool {
        self.1
    }

    unsafe fn inherit_fault(
        &self,
        source: &dyn backend::Stream,
        tags: Tags,
        tag: u32,
    ) -> Result<()> {
        let source = downcast::<Self>(source).0.clone();
        self.push(move |fault| {
            if source.lock().unwrap().fault.as_ref().is_some_and(|first| tags.contains(first.tag()))
            {
                fault.get_or_insert(Fault::Check(FaultRecord { tag, ..Default::default() }));
            }
        });
        Ok(())
    }

    fn synchronize(&self) -> Result<Option<Fault>> {
        let count = self.push(|_| ());
        let _running = RUNNING.lock().unwrap();
        run_until(&self.0, count);
        Ok(self.0.lock().unwrap().fault.clone())
    }
}

struct Event {
    queue: Arc<Mutex<Queue>>,
    count: Mutex<usize>,
    time: Arc<Mutex<Instant>>,
}

impl Event {
    fn count(&self) -> usize {
        *self.count.lock().unwrap()
    }
}

impl backend::Event for Event {
    /// Runs one step, the least that lets a polling caller finish.
    fn is_done(&self) -> Result<bool> {
        let _running = RUNNING.lock().unwrap();
        let next = self.queue.lock().unwrap().finished + 1;
        run_until(&self.queue, next.min(self.count()));
        Ok(next >= self.count())
    }

    fn synchronize(&self) -> Result<()> {
        let _running = RUNNING.lock().unwrap();
        run_until(&self.queue, self.count());
        std::thread::sleep(WAKE_DELAY.get());
        Ok(())
    }

    fn fault(&self) -> Option<Fault> {
        self.queue.lock().unwrap().fault.clone()
    }

    fn elapsed_since(&self, start: &dyn backend::Event) -> Result<Duration> {
        let start = *downcast::<Self>(start).time.lock().unwrap();
        Ok(*self.time.lock().unwrap() - start)
    }
}
