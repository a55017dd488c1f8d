//! Corners of the protocol, on the host device.

use std::pin::pin;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use super::ledger;
use crate::error::error;
use crate::{ArgList, Device, ErrorKind, Event, Result, Stream};

fn stream() -> Result<Stream> {
    Device::open("host")?.create_stream()
}

/// Holds a stream until the result is dropped.
fn hold(stream: &Stream) -> Result<mpsc::Sender<()>> {
    let (release, released) = mpsc::channel();
    stream.callback(move || _ = released.recv())?;
    Ok(release)
}

fn poll(event: Event) -> Poll<Result<()>> {
    pin!(event).poll(&mut Context::from_waker(Waker::noop()))
}

/// What `call` gives in a callback, for an event that is queued behind that callback.
fn in_callback<T: Send + 'static>(call: impl FnOnce(Event) -> T + Send + 'static) -> Result<T> {
    let (stream, (give, event), (answer, answered)) = (stream()?, mpsc::channel(), mpsc::channel());
    stream.callback(move || answer.send(call(event.recv().unwrap())).unwrap())?;
    give.send(stream.record()?).unwrap();
    Ok(answered.recv_timeout(Duration::from_secs(120)).expect("the callback hangs"))
}

#[test]
fn a_callback_that_awaits_its_own_stream_gets_an_error() -> Result<()> {
    let polled = in_callback(poll)?.map_err(|error| error.kind());
    assert_eq!(polled, Poll::Ready(Err(ErrorKind::InvalidArgument)));
    Ok(())
}

#[test]
fn a_callback_cannot_wait_for_its_stream_from_within_external_work() -> Result<()> {
    let waited = in_callback(|event| {
        stream()?.with_raw_handles(&ArgList::new(), |_, _| event.synchronize())
    });
    assert_eq!(waited??.unwrap_err().kind(), ErrorKind::InvalidArgument);
    Ok(())
}

#[test]
fn a_waker_that_comes_just_too_late_does_not_wait_for_a_later_callback() -> Result<()> {
    #[derive(Default)]
    struct Woken(AtomicBool);
    impl Wake for Woken {
        fn wake(self: Arc<Self>) {
            self.0.store(true, Relaxed);
        }
    }

    let (stream, woken) = (stream()?, Arc::<Woken>::default());
    let (early, _held, late) = (stream.record()?, hold(&stream)?, stream.record()?);
    early.synchronize()?;
    late.point.wake_when_retired(&mut None, Waker::noop().clone())?;
    early.point.wake_when_retired(&mut None, woken.clone().into())?;
    assert!(woken.0.load(Relaxed));
    Ok(())
}

#[test]
fn lost_work_is_not_hidden_by_a_later_failure_that_was_seen_first() -> Result<()> {
    let stream = stream()?;
    let (before, lost, refused) = (stream.record()?, stream.record()?, stream.record()?);
    before.synchronize()?;
    let rail = stream.rail("test")?;
    rail.fail(refused.point.seq, error!(Driver, "a replay was refused"));
    rail.retire(lost.point.seq, Err(error!(Driver, "the context is lost")));
    assert!(lost.synchronize().is_err());
    before.synchronize()
}

#[test]
fn a_new_rail_follows_nothing_that_the_last_in_its_place_did() -> Result<()> {
    let (first, second) = (stream()?, stream()?);
    let held = hold(&first)?;
    second.wait(&first.record()?)?;
    drop(held);
    second.synchronize()?;
    drop(second);
    let third = stream()?;
    let index = third.rail("test")?.index;
    assert!(ledger().timelines[index].followed.is_empty());
    Ok(())
}

#[cfg(debug_assertions)]
#[test]
#[should_panic = "lock order: Pool"]
fn a_pool_cannot_be_locked_under_the_ledger() {
    let device = Device::open("host").unwrap();
    let _ledger = super::ledger();
    device.memory_stats();
}

#[cfg(debug_assertions)]
#[test]
#[should_panic = "lock order: Rail"]
fn a_rail_cannot_be_locked_under_the_ledger() {
    let stream = Device::open("host").unwrap().create_stream().unwrap();
    let _ledger = super::ledger();
    _ = stream.record();
}
