//! The trace that `STREAMEXECUTOR_TRACE` asks for, in the Trace Event format.

mod clock;

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use tinyjson::JsonValue;

use self::clock::Clock;
pub use self::clock::Clocks;
use crate::Result;
use crate::backend::{Event, Stream};
use crate::error::error;
use crate::sync::lock;

const OPENING: &[u8] = br#"{"traceEvents":[
{"ph":"M","pid":1,"name":"process_name","args":{"name":"streamexecutor"}}"#;
const CLOSING: &[u8] = b"\n]}\n";

static TRACE: LazyLock<Result<Option<Trace>>> = LazyLock::new(|| {
    let path = std::env::var_os("STREAMEXECUTOR_TRACE").filter(|path| !path.is_empty());
    let Some(path) = path else { return Ok(None) };
    Trace::create(File::create(&path)).map(Some).map_err(|cause| {
        error!(InvalidArgument, "cannot write STREAMEXECUTOR_TRACE to {}: {cause}", path.display())
    })
});

/// A JSON object of literal keys and values.
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        JsonValue::Object([$((String::from($key), JsonValue::from($value))),*].into())
    };
}

fn text(text: &str) -> JsonValue {
    JsonValue::String(text.into())
}

fn numbers(values: [usize; 3]) -> JsonValue {
    JsonValue::Array(values.map(|value| JsonValue::Number(value as f64)).into())
}

/// The file is whole after every write, because no code of ours runs at exit.
struct Trace {
    file: Mutex<File>,
    origin: Instant,
    track_count: AtomicU64,
}

impl Trace {
    fn create(file: io::Result<File>) -> io::Result<Self> {
        let mut file = file?;
        file.write_all(OPENING)?;
        file.write_all(CLOSING)?;
        Ok(Self { file: Mutex::new(file), origin: Instant::now(), track_count: AtomicU64::new(0) })
    }

    fn append(&self, events: &[JsonValue]) {
        let write = || {
            let mut text = Vec::new();
            for event in events {
                text.extend(b",\n");
                event.write_to(&mut text)?;
            }
            text.extend(CLOSING);
            let mut file = lock(&self.file);
            file.seek(SeekFrom::End(-(CLOSING.len() as i64)))?;
            file.write_all(&text)
        };
        if let Err(cause) = write() {
            log::warn!("cannot add to the trace: {cause}");
        }
    }

    fn add_track(&self, device: &str, role: &str) -> u64 {
        let id = self.track_count.fetch_add(1, Relaxed) + 1;
        let args = object! {"name": format!("{device} {role} {id}")};
        self.append(&[object! {
            "ph": text("M"), "pid": 1.0, "tid": id as f64, "name": text("thread_name"), "args": args,
        }]);
        id
    }
}

/// What a bar of the trace shows.
pub struct Label {
    name: String,
    category: &'static str,
    args: JsonValue,
}

impl Label {
    fn new(name: &str, category: &'static str, args: JsonValue) -> Self {
        Self { name: name.into(), category, args }
    }

    pub fn launch(kernel: &str, grid: [usize; 3], block: [usize; 3]) -> Self {
        Self::new(kernel, "kernel", object! {"grid": numbers(grid), "block": numbers(block)})
    }

    pub fn transfer(name: &str, byte_len: usize) -> Self {
        Self::new(name, "memory", object! {"bytes": byte_len as f64})
    }

    pub fn wait(other: Option<&Track>, asked_for: bool) -> Self {
        let name = if asked_for { "wait" } else { "added wait" };
        let other =
            other.map_or(text("a blocking call"), |track| format!("stream {}", track.id).into());
        Self::new(name, "wait", object! {"for": other})
    }

    pub fn callback(name: &str) -> Self {
        Self::new(name, "host", object! {})
    }

    pub fn external() -> Self {
        Self::new("external work", "kernel", object! {})
    }

    fn into_event(self, track: u64, start: Duration, length: Duration) -> JsonValue {
        let micros = |time: Duration| time.as_nanos() as f64 / 1e3;
        object! {
            "ph": text("X"), "pid": 1.0, "tid": track as f64, "ts": micros(start),
            "dur": micros(length), "name": self.name, "cat": text(self.category), "args": self.args,
        }
    }
}

/// The bars of one stream, timed by its device.
pub struct Track {
    trace: &'static Trace,
    id: u64,
    clock: Arc<Clock>,
    bars: Mutex<VecDeque<Bar>>,
}

struct Bar {
    seq: u64,
    label: Label,
    start: Box<dyn Event>,
    end: Box<dyn Event>,
}

impl Track {
    /// Starts the track of a new stream, if a trace was asked for.
    pub fn start(device: &str, clocks: &Clocks, stream: &mut dyn Stream) -> Result<Option<Self>> {
        let Some(trace) = TRACE.as_ref().map_err(Clone::clone)? else { return Ok(None) };
        let clock = clocks.of(stream, trace.origin)?;
        let id = trace.add_track(device, "stream");
        Ok(Some(Self { trace, id, clock, bars: Mutex::default() }))
    }

    /// Records a timed event. A failure costs only the bar.
    ///
    /// # Safety
    ///
    /// The caller may make queueing calls on `stream`.
    #[cold]
    pub unsafe fn stamp(&self, stream: &dyn Stream) -> Option<Box<dyn Event>> {
        let event = stream.create_event(true).ok()?;
        // SAFETY: the caller may queue, and the event is new.
        unsafe { stream.record(&*event) }.ok().map(|()| event)
    }

    pub fn push(&self, seq: u64, label: Label, start: Box<dyn Event>, end: Box<dyn Event>) {
        lock(&self.bars).push_back(Bar { seq, label, start, end });
    }

    /// Writes the bars of the submissions up to `finished`.
    pub fn flush(&self, finished: u64) {
        let (mut bars, mut events) = (lock(&self.bars), Vec::new());
        while let Some(bar) = bars.pop_front_if(|bar| bar.seq <= finished) {
            if let Ok((start, length)) = self.clock.bar(&*bar.start, bar.end) {
                events.push(bar.label.into_event(self.id, start, length));
            }
        }
        if !events.is_empty() {
            self.trace.append(&events);
        }
    }
}

/// The blocking calls of one rail, timed by the host.
#[derive(Clone, Copy)]
pub struct HostTrack(Option<(&'static Trace, u64)>);

impl HostTrack {
    pub fn start(device: &str) -> Result<Self> {
        let trace = TRACE.as_ref().map_err(Clone::clone)?.as_ref();
        Ok(Self(trace.map(|trace| (trace, trace.add_track(device, "blocking calls")))))
    }

    pub fn time<T>(&self, label: impl FnOnce() -> Label, work: impl FnOnce() -> T) -> T {
        let Some((trace, id)) = self.0 else { return work() };
        let start = trace.origin.elapsed();
        let result = work();
        trace.append(&[label().into_event(id, start, trace.origin.elapsed() - start)]);
        result
    }
}
