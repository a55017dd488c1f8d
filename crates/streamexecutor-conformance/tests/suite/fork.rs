//! Forks. Each scenario is a process of its own, whose children must exit normally.

use std::pin::Pin;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Barrier, mpsc};
use std::task::{Context, Poll, Waker};
use std::{process, thread};

use streamexecutor::{ArgList, Device, Dims, ErrorKind, Graph, KernelSpec, Platform, Result};

use crate::Test;
use crate::process::{exits_silently, work};

pub const TESTS: &[(&str, Test)] = &[
    ("fork::a_child_from_before_the_first_use_works", |on| exits_silently(on, "fork first")),
    ("fork::a_later_child_gets_errors_and_drops_its_handles", |on| {
        exits_silently(on, "fork later")
    }),
    ("fork::other_threads_may_be_at_work", |on| exits_silently(on, "fork busy")),
    ("fork::a_callbacks_child_ends_with_the_callback", |on| exits_silently(on, "fork callback")),
];

unsafe extern "C" {
    fn fork() -> i32;
    safe fn alarm(seconds: u32) -> u32;
    safe fn waitpid(child: i32, status: &mut i32, options: i32) -> i32;
}

pub fn act(scenario: &str) -> Result<()> {
    match scenario {
        "first" => first(),
        "later" => later(),
        "busy" => busy(),
        "callback" => callback(),
        _ => unreachable!("there is no scenario {scenario}"),
    }
}

/// Returns true in a new child, and false in the parent once that has exited with 0.
fn is_child() -> bool {
    // SAFETY: the children use only this library and the allocator.
    let child = unsafe { fork() };
    if child == 0 {
        alarm(120);
        return true;
    }
    let mut status = -1;
    assert_eq!((waitpid(child, &mut status, 0), status), (child, 0));
    false
}

#[track_caller]
fn assert_refused<T>(result: Result<T>) {
    let error = result.err().expect("a forked child's call succeeded");
    assert!(error.kind() == ErrorKind::Unavailable && error.message().contains("fork"), "{error}");
}

fn use_the_library() -> Result<()> {
    let device = Device::best()?;
    let (stream, kernel) = (device.create_stream()?, device.load(work::double_all())?);
    let mut x = device.upload(&[3; 1000])?;
    stream.callback(|| ())?.launch(&kernel, Dims::cover(x.len()), (&mut x,))?;
    assert_eq!(x.to_vec()?, [6; 1000]);
    Ok(())
}

fn first() -> Result<()> {
    Platform::by_name("host")?;
    // Both go on from here.
    is_child();
    use_the_library()
}

fn later() -> Result<()> {
    let device = Device::best()?;
    let (stream, kernel) = (device.create_stream()?, device.load(work::double_all())?);
    let (mut x, mut pinned) = (device.upload(&[1; 1000])?, device.alloc_host(1000)?);
    let (freed, given_up) = (device.zeros::<u8>(1)?, device.zeros::<u8>(1)?);
    let (registered, dims) = (device.register_host(vec![5u8])?, Dims::cover(x.len()));
    let (recording, open) = (Graph::record(&device)?, Graph::record(&device)?);
    recording.launch(&kernel, dims, (&mut x,))?;
    let (graph, _lent, _guard) = (recording.finish()?, open.zeros::<u8>(1)?, registered.read()?);
    let (release, released) = mpsc::channel::<()>();
    stream.replay(&graph)?.callback(move || _ = released.recv())?;
    let mut event = stream.replay(&graph)?.copy(&x, &mut pinned)?.record()?;
    let mut poll = || Pin::new(&mut event).poll(&mut Context::from_waker(Waker::noop()));
    assert!(poll().is_pending());

    if !is_child() {
        drop(release);
        assert_eq!(*pinned.read()?, [4; 1000]);
        return use_the_library();
    }
    // The channel is the parent's too.
    std::mem::forget(release);
    let Poll::Ready(polled) = poll() else { panic!("a future would never be woken") };
    assert_refused(polled);
    assert_refused(event.synchronize());
    assert!(event.is_done());

    assert_refused(Device::best());
    assert_refused(Device::open("host"));
    assert_refused(device.platform().status());
    assert_eq!(Device::all(), []);
    assert_refused(device.create_stream());
    assert_refused(device.load(work::double_all()));
    assert_refused(device.load_untyped(&KernelSpec::new("absent")));
    assert_refused(device.raw_handle());
    assert_refused(device.raw_context());
    assert_refused(device.alloc::<u8>(1));
    assert_refused(device.zeros::<u8>(1));
    assert_refused(device.upload(&[1u8]));
    assert_refused(device.alloc_host::<u8>(1));
    assert_refused(device.register_host(vec![1u8]));
    assert_refused(device.trim());
    assert_refused(Graph::record(&device));
    device.set_memory_limit(Some(0));
    assert_eq!(device.memory_stats().reserved_bytes, 0);

    for stream in [&stream, &open] {
        assert_refused(stream.launch(&kernel, dims, (&mut x,)));
        assert_refused(stream.copy(&x, &mut pinned));
        assert_refused(stream.fill(&mut x, 0));
        assert_refused(stream.replay(&graph));
        assert_refused(stream.alloc::<u8>(1));
        assert_refused(stream.callback(|| ()));
        assert_refused(stream.wait(&event));
        assert_refused(stream.record());
        assert_refused(stream.status());
        assert_refused(stream.synchronize());
        assert_refused(stream.time(|_| Ok(())));
        assert_refused(stream.with_raw_handles(&ArgList::new(), |_, _| ()));
    }
    assert_refused(graph.clone().clear_fault());
    let described =
        format!("{:?}", (&device, &stream, &kernel, &graph, &open, &event, &x, &pinned));
    assert!(described.contains("double_all"), "{described}");
    assert_refused(open.finish());

    assert_refused(x.to_vec());
    assert_refused(x.copy_from_slice(&[0; 1000]));
    assert_refused(x.copy_from_device(&pinned));
    assert_refused(x.clear_fault());
    assert_refused(freed.free());
    assert_refused(given_up.into_raw());
    assert_refused(pinned.read());
    assert_refused(pinned.write());
    assert_refused(pinned.clear_fault());
    assert_refused(pinned.into_vec());
    Ok(())
}

fn busy() -> Result<()> {
    const THREADS: usize = 3;
    use_the_library()?;
    let (started, is_done) = (Barrier::new(THREADS + 1), AtomicBool::new(false));
    let hammer = || {
        started.wait();
        while !is_done.load(Relaxed) {
            use_the_library().unwrap();
            // Unless the host is open already, this starts and ends threads.
            Device::open("host").unwrap();
        }
    };
    let forks = || {
        let device = Device::best()?;
        let (stream, mut pinned) = (device.create_stream()?, device.alloc_host::<u8>(1)?);
        for _ in 0..50 {
            let mut x = device.alloc(1)?;
            let event = stream.fill(&mut x, 1)?.copy(&x, &mut pinned)?.record()?;
            if is_child() {
                assert_refused(use_the_library());
                assert_refused(event.synchronize());
                drop((x, event, pinned, stream, device));
                process::exit(0);
            }
        }
        stream.synchronize()
    };
    thread::scope(|scope| {
        (0..THREADS).for_each(|_| drop(scope.spawn(hammer)));
        started.wait();
        let forked = std::panic::catch_unwind(forks);
        is_done.store(true, Relaxed);
        forked.unwrap()
    })
}

fn callback() -> Result<()> {
    let device = Device::best()?;
    let (stream, parent) = (device.create_stream()?, process::id());
    let (release, released) = mpsc::channel::<()>();
    stream.callback(move || _ = released.recv())?.callback(|| _ = is_child())?;
    stream.callback(move || assert_eq!(process::id(), parent))?;
    drop(release);
    stream.synchronize()
}
