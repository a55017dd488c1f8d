//! Driver calls that fail, and kernels that take the context with them.

use std::pin::pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;

use streamexecutor::{Device, Dims, ErrorKind, Graph, InOut, KernelSpec, Layout, Result, Stream};

use crate::harness::NVRTC;
use crate::sim;
use crate::support::*;

tests! {
    any_call_may_fail[NVRTC],
    any_call_may_run_out_of_memory[NVRTC],
    a_crash_wakes_a_pending_future,
    a_crash_drops_a_pending_callback,
}

const OUT_OF_MEMORY: i32 = 2;
const UNKNOWN: i32 = 999;

struct Signal(mpsc::Sender<()>);

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        let _ = self.0.send(());
    }
}

/// Polls only when woken, so a lost wake-up hangs. `pending` runs after the first poll.
fn block_on<F: IntoFuture>(future: F, pending: impl FnOnce()) -> F::Output {
    let (signal, woken) = mpsc::channel();
    let waker = Waker::from(Arc::new(Signal(signal)));
    let (mut future, mut pending) = (pin!(future.into_future()), Some(pending));
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return output;
        }
        pending.take().into_iter().for_each(|pending| pending());
        woken.recv().unwrap();
    }
}

/// Uses every part of the back end, and checks each result that it is given.
fn workload() -> Result<()> {
    let (device, peer) = (gpu()?, Device::open("cuda:1")?);
    let (first, second) = (device.create_stream()?, device.create_stream()?);
    let count = device.load(math::count())?;
    let (mut counts, mut at) = (first.zeros::<u32>(3)?, device.alloc::<u32>(1)?);
    let (registered, mut pinned) =
        (device.register_host(vec![2u32])?, device.alloc_host::<u32>(3)?);
    first.copy(&registered, &mut at)?.launch(&count, Dims::grid(1), (&mut counts, &at))?;
    second.callback(|| ())?.time(|stream| stream.copy(&counts, &mut pinned).map(drop))?;
    assert_eq!(*pinned.read()?, [0, 0, 1]);

    let (rows, mut column) = (Layout::new((2, 2)), device.zeros::<u32>(2)?);
    first.copy_box((&counts, rows), (&mut column, Layout::PACKED), (1, 2))?;
    assert_eq!(column.to_vec()?, [0, 1]);
    let ptx = STORE_PTX.replace(".visible .entry", ".global .u32 seen = 4;\n.visible .entry");
    let store = device.load_foreign::<(InOut<u32>, u32)>(
        &KernelSpec::new("store").ptx((7, 5), ptx).cooperative(),
    )?;
    assert_eq!(store.variable::<u32>("seen")?.to_vec()?, [4]);
    // SAFETY: it writes one element.
    unsafe { first.launch_foreign(&store, Dims::grid(1).block(1), (&mut column, 9))? };
    assert_eq!(column.to_vec()?, [9, 1]);

    let mut triples = device.alloc::<[u8; 3]>(3)?;
    let recording = Graph::record(&device)?;
    recording.launch(&count, Dims::grid(1), (&mut counts, &at))?.fill(&mut triples, [1, 2, 3])?;
    block_on(second.replay(&recording.finish()?)?.record()?, || ())?;
    assert_eq!(triples.to_vec()?, [[1, 2, 3]; 3]);
    assert_eq!(first.fill(&mut triples, [4, 5, 6]).and_then(|_| triples.to_vec())?, [[4, 5, 6]; 3]);

    let mut far = peer.alloc::<u32>(3)?;
    far.copy_from_device(&counts)?;
    assert_eq!(far.to_vec()?, [0, 0, 2]);
    assert_eq!(run_store(&peer, &KernelSpec::new("store").ptx((7, 5), STORE_PTX))?, 77);
    far.free()?;
    peer.trim()
}

fn fail_each_call(code: i32) -> Result<()> {
    let (mut errors, mut n) = (0, 0);
    loop {
        n += 1;
        let injected = sim::injected_failures();
        sim::fail_call(None, n, code);
        // A new thread has no current context, whatever a failed call left on the last one.
        let result = thread::spawn(workload).join().unwrap();
        let failed = sim::injected_failures() > injected;
        assert!(failed || result.is_ok(), "{result:?}");
        errors += u64::from(result.is_err());

        // Work that was queued when the error came still has to end.
        assert!(sim::frees_every_handle(), "call {n} leaked: {result:?}");
        assert_eq!(sim::violations(), "", "after call {n}: {result:?}");
        if !failed {
            // The others are failures to give something back, which are only logged.
            assert!(n > 100 && errors > n / 2, "{errors} errors from {n} calls");
            println!("{errors} errors from {n} calls");
            return Ok(());
        }
    }
}

fn any_call_may_fail() -> Result<()> {
    fail_each_call(UNKNOWN)
}

fn any_call_may_run_out_of_memory() -> Result<()> {
    fail_each_call(OUT_OF_MEMORY)
}

/// Queues a crash behind a callback, which returns when the result is dropped.
fn queue_crash(device: &Device, stream: &Stream) -> Result<mpsc::Sender<()>> {
    let wild = STORE_PTX.replace("[%rd2]", "[%rd2+1073741824]");
    let kernel =
        device.load_foreign::<(InOut<u32>, u32)>(&KernelSpec::new("store").ptx((7, 5), wild))?;
    let mut out = device.zeros::<u32>(1)?;
    let (release, released) = mpsc::channel();
    stream.callback(move || _ = released.recv())?;
    // SAFETY: the stand-in refuses the store, which is far outside any allocation.
    unsafe { stream.launch_foreign(&kernel, Dims::grid(1).block(1), (&mut out, 1)) }?;
    Ok(release)
}

fn assert_crashed<T>(result: Result<T>) {
    assert_fails(result, ErrorKind::Fault, &["CUDA_ERROR_ILLEGAL_ADDRESS", "restart"]);
}

fn a_crash_wakes_a_pending_future() -> Result<()> {
    let device = gpu()?;
    let (stream, bystander) = (device.create_stream()?, device.upload(&[1u32])?);
    let release = queue_crash(&device, &stream)?;
    assert_crashed(block_on(stream.record()?, || drop(release)));
    assert_crashed(stream.synchronize());
    assert_crashed(bystander.to_vec());
    assert_crashed(device.create_stream());
    assert_eq!(Device::open("cuda:1")?.upload(&[5u32])?.to_vec()?, [5]);
    Ok(())
}

fn a_crash_drops_a_pending_callback() -> Result<()> {
    let device = gpu()?;
    let stream = device.create_stream()?;
    let release = queue_crash(&device, &stream)?;
    let (ran, outcome) = mpsc::channel();
    stream.callback(move || ran.send(()).unwrap())?;
    drop(release);
    assert_eq!(outcome.recv(), Err(mpsc::RecvError));
    assert_crashed(stream.synchronize());
    Ok(())
}
