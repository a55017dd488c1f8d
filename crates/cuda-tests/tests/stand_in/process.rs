//! Exits and forks. The stand-in reports any call that comes after one.

use std::sync::{Mutex, mpsc};
use std::time::Duration;
use std::{process, thread};

use streamexecutor::{Device, Dims, ErrorKind, InOut, KernelSpec, Result, Stream};

use crate::harness::Child;
use crate::sim;
use crate::support::*;

tests! {
    nothing_is_called_once_main_has_returned => leaks,
    nothing_is_called_once_another_thread_exits => leaks,
    nothing_is_called_once_a_callback_exits => leaks,
    an_exit_waits_for_a_call_in_progress => leaks,
    a_forked_child_drops_its_handles_without_a_call,
}

fn leaks(child: &mut Child) {
    child.leaks = true;
}

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> i32;
}

/// Work that library threads take up when `release` is dropped.
struct Waiting {
    release: mpsc::Sender<()>,
    stream: Stream,
    handles: Box<dyn Send>,
}

static WAITING: Mutex<Option<Waiting>> = Mutex::new(None);

/// Another library's object, whose destructor calls the driver.
struct Attached;

impl Drop for Attached {
    fn drop(&mut self) {
        sim::current_context();
    }
}

fn queue_behind_a_callback() -> Result<Waiting> {
    let device = gpu()?;
    device.attachment(|| Attached)?;
    let (stream, dropped) = (device.create_stream()?, device.create_stream()?);
    let store = KernelSpec::new("store").ptx((7, 5), STORE_PTX);
    let store = device.load_foreign::<(InOut<u32>, u32)>(&store)?;
    let (mut memory, mut registered) = (device.zeros(1)?, device.register_host(vec![0u32])?);
    let ((release, released), (started, has_started)) = (mpsc::channel(), mpsc::channel());
    stream.callback(move || _ = started.send(()).map(|()| released.recv()))?;
    // SAFETY: it writes one element.
    unsafe { stream.launch_foreign(&store, Dims::grid(1).block(1), (&mut memory, 1)) }?;
    dropped.copy(&memory, &mut registered)?;
    has_started.recv().unwrap();
    let handles = Box::new((store, memory, device.alloc_host::<u8>(1)?, device));
    Ok(Waiting { release, stream, handles })
}

/// Gives the library's threads work during the exit, and checks that the driver sees none of it.
extern "C" fn provoke() {
    let before = sim::calls(None);
    let Waiting { release, stream, handles } = WAITING.lock().unwrap().take().unwrap();
    drop(release);
    assert_fails(stream.synchronize(), ErrorKind::Unavailable, &["exiting"]);
    drop((stream, handles));
    // Freeing is done on a thread that nothing can wait for.
    thread::sleep(Duration::from_millis(100));
    assert_eq!(sim::calls(None), before);
}

fn nothing_is_called_once_main_has_returned() -> Result<()> {
    *WAITING.lock().unwrap() = Some(queue_behind_a_callback()?);
    // The handler that is installed last runs first, as would one of the driver's own.
    atexit(provoke);
    Ok(())
}

/// Without the main thread's help, an exit is seen only by the library's own handlers.
fn prepare_for_an_exit_elsewhere() -> Result<()> {
    atexit(provoke);
    *WAITING.lock().unwrap() = Some(queue_behind_a_callback()?);
    Ok(())
}

fn nothing_is_called_once_another_thread_exits() -> Result<()> {
    prepare_for_an_exit_elsewhere()?;
    thread::spawn(|| process::exit(0)).join().unwrap()
}

fn nothing_is_called_once_a_callback_exits() -> Result<()> {
    prepare_for_an_exit_elsewhere()?;
    gpu()?.create_stream()?.callback(|| process::exit(0))?;
    loop {
        thread::park();
    }
}

fn an_exit_waits_for_a_call_in_progress() -> Result<()> {
    let (device, waits) = (gpu()?, || sim::calls(Some(c"cuEventSynchronize")));
    let (stream, mut memory) = (device.create_stream()?, device.alloc::<u8>(32 << 20)?);
    // The stand-in runs work inside the wait for it, which a library thread makes for a callback.
    let (before, (ran, has_run)) = (waits(), mpsc::channel());
    stream.fill(&mut memory, 1)?.callback(move || _ = ran.send(()))?;
    while waits() == before && has_run.try_recv().is_err() {
        thread::yield_now();
    }
    process::exit(0)
}

fn a_forked_child_drops_its_handles_without_a_call() -> Result<()> {
    unsafe extern "C" {
        fn fork() -> i32;
        safe fn waitpid(child: i32, status: &mut i32, options: i32) -> i32;
    }
    let waiting = queue_behind_a_callback()?;
    // SAFETY: the child uses only this library and the allocator.
    let child = unsafe { fork() };
    if child == 0 {
        assert_fails(Device::open("cuda"), ErrorKind::Unavailable, &["fork"]);
        drop((waiting.stream, waiting.handles));
        process::exit(0);
    }
    let mut status = -1;
    assert_eq!((waitpid(child, &mut status, 0), status), (child, 0));
    drop(waiting.release);
    waiting.stream.synchronize()
}
