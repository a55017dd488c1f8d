//! What many cases share.

use std::fmt::Debug;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use streamexecutor::{Device, ErrorKind, Event, Result, Stream};

use crate::case::{Check, skip};

/// Enough elements that a missing wait shows, and no multiple of any block or vector.
pub const LEN: usize = 10_007;

/// Time for work that should be waiting to go ahead wrongly. No passing case depends on it.
const GRACE: Duration = Duration::from_millis(20);

/// Numbers with no symmetry, different for each seed.
pub fn numbers(len: usize, seed: u64) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.u32(..)).collect()
}

/// Keeps a stream's later work from starting, until released or dropped.
pub struct Hold(Sender<()>);

impl Hold {
    pub fn new(stream: &Stream) -> Result<Self> {
        let (release, released) = mpsc::channel();
        stream.callback(move || _ = released.recv())?;
        Ok(Self(release))
    }

    pub fn release(self) {
        _ = self.0.send(());
    }

    /// Releases the stream while `wait`, which must block on it, runs.
    pub fn release_during<R>(self, wait: impl FnOnce() -> R) -> R {
        thread::scope(|scope| {
            scope.spawn(|| {
                thread::sleep(GRACE);
                self.release();
            });
            wait()
        })
    }
}

/// Asserts that an event behind a [`Hold`] is not done, and stays so.
#[track_caller]
pub fn assert_pending(event: &Event) {
    thread::sleep(GRACE);
    assert!(!event.is_done(), "work ran ahead of what it must wait for");
}

/// Like `assert_eq!`, but names only the first difference.
#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(got: &[T], expected: &[T]) {
    assert_eq!(got.len(), expected.len(), "the lengths differ");
    if let Some(i) = got.iter().zip(expected).position(|(a, b)| a != b) {
        panic!("element {i} of {} is {:?} instead of {:?}", got.len(), got[i], expected[i]);
    }
}

/// Asserts that a call failed with this kind of error, and that its message has all these words.
#[track_caller]
pub fn assert_fails<T>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let Err(error) = result else { panic!("the call succeeded instead of giving {kind:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "the message lacks {word:?}: {error}");
    }
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>) {
    assert_fails(result, ErrorKind::InvalidArgument, &[]);
}

#[track_caller]
pub fn assert_faulted<T>(result: Result<T>) {
    assert_fails(result, ErrorKind::Fault, &[]);
}

pub fn is_debug(device: &Device) -> bool {
    device.platform().name() == "Debug"
}

pub fn is_host(device: &Device) -> bool {
    device.platform().name() == "Host"
}

/// Allocates, overwrites and frees, so that storage which was freed too early is spoilt.
pub fn churn(device: &Device) -> Result<()> {
    let junk = vec![0xBAD_u32; LEN];
    for _ in 0..4 {
        let on_device = (0..4).map(|_| device.upload(&junk)).collect::<Result<Vec<_>>>()?;
        let mut pinned = device.alloc_host::<u32>(LEN)?;
        pinned.write()?.copy_from_slice(&junk);
        drop((on_device, pinned, std::hint::black_box(junk.clone())));
    }
    Ok(())
}

/// The devices to pair with this one: another of its platform, and the host.
pub fn other_devices(device: &Device) -> Check<Vec<Device>> {
    let mut others = Device::all();
    others.retain(|other| other != device);
    let sibling = others.iter().find(|other| other.platform() == device.platform());
    let stranger = others.iter().find(|other| other.platform() != device.platform());
    let found: Vec<Device> = sibling.into_iter().chain(stranger).cloned().collect();
    if found.is_empty() { skip("there is no second device") } else { Ok(found) }
}
