//! Memory, threads and waits grow no faster than the job.

use std::pin::Pin;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Wake, Waker};
use std::time::Duration;

use streamexecutor::{
    Device, DeviceMemory, Dims, ErrorKind, Graph, In, InOut, KernelSpec, Result, Stream,
};

use crate::kernels::mix;
use crate::{is_alone_with, lazy};

const MIB: usize = 1 << 20;

/// Queues a host kernel that reads `input` and runs `body`.
fn queue(
    stream: &Stream,
    input: &DeviceMemory<u8>,
    body: impl Fn() + Send + Sync + 'static,
) -> Result<()> {
    let spec = KernelSpec::new("slow").host::<(In<u8>,)>(move |_, _| body());
    let kernel = stream.device().load_foreign::<(In<u8>,)>(&spec)?;
    // SAFETY: the kernel touches nothing.
    unsafe { stream.launch_foreign(&kernel, Dims::grid(1).block(1), (input,)) }.map(drop)
}

/// Long enough that a loop which queues it gets far ahead, unless it is held back.
fn nap() {
    std::thread::sleep(Duration::from_millis(5));
}

/// Queues a host kernel that writes `x`, and ends when the result is dropped.
fn queue_endless(stream: &Stream, x: &mut DeviceMemory<u32>) -> Result<mpsc::Sender<()>> {
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let spec = KernelSpec::new("endless")
        .host::<(InOut<u32>,)>(move |_, _| _ = released.lock().unwrap().recv());
    let kernel = stream.device().load_foreign::<(InOut<u32>,)>(&spec)?;
    // SAFETY: the kernel touches nothing.
    unsafe { stream.launch_foreign(&kernel, Dims::grid(1).block(1), (x,)) }?;
    Ok(release)
}

#[test]
fn a_loop_of_batches_holds_a_few() -> Result<()> {
    if !is_alone_with(&[]) {
        return Ok(());
    }
    let device = Device::open("host")?;
    let streams = [device.create_stream()?, device.create_stream()?];
    // The pool's budget for this would hold every batch.
    let _resident = device.alloc::<u8>(512 * MIB)?;
    let batch = |way: &str, round: usize| {
        let (stream, len) = (&streams[round % 2], 8 * MIB);
        match way {
            "alloc" => queue(stream, &device.alloc(len)?, nap),
            "uneven" => queue(stream, &device.alloc(len - round * 7919 % 13 * len / 26)?, nap),
            "another stream's" => queue(&streams[0], &streams[1].alloc(len)?, nap),
            "callback" => queue(stream.callback(nap)?, &device.alloc(len)?, || ()),
            _ => {
                let recording = Graph::record(&device)?;
                queue(&recording, &recording.alloc(len)?, nap)?;
                stream.replay(&recording.finish()?).map(drop)
            }
        }
    };
    for way in ["alloc", "uneven", "another stream's", "callback", "graph"] {
        for limit in [None, Some(520 * MIB)] {
            device.trim()?;
            device.set_memory_limit(limit);
            (0..30).try_for_each(|round| batch(way, round))?;
            streams.iter().try_for_each(Stream::synchronize)?;
            let held = device.memory_stats().peak_reserved_bytes / MIB - 512;
            assert!(held <= 64, "{way}: {held} MiB for batches of 8");
        }
    }
    Ok(())
}

#[test]
fn a_loop_of_pinned_batches_holds_a_few() -> Result<()> {
    if !is_alone_with(&[]) {
        return Ok(());
    }
    let device = Device::open("host")?;
    let (stream, mut x) = (device.create_stream()?, device.alloc::<u8>(1)?);
    let mut copied = Vec::new();
    for round in 0..30 {
        let batch = match round % 2 {
            0 => device.alloc_host::<u8>(8 * MIB)?,
            _ => device.register_host(vec![0; 8 * MIB])?,
        };
        queue(&stream, &x, nap)?;
        copied.push(stream.copy(batch.slice(..1)?, &mut x)?.record()?);
        assert!(round < 4 || copied[round - 4].is_done(), "batch {round} is far ahead");
    }
    stream.synchronize()
}

#[test]
fn an_allocation_gives_up_on_memory_that_a_callback_holds() -> Result<()> {
    if !is_alone_with(&[]) {
        return Ok(());
    }
    let device = Device::open("host")?;
    let (stream, (release, released)) = (device.create_stream()?, mpsc::channel::<()>());
    let (inner, (answer, answered)) = (device.clone(), mpsc::channel());
    stream.callback(move || {
        _ = released.recv();
        answer.send(inner.alloc::<u8>(8 * MIB).map(drop)).unwrap();
    })?;
    (0..8).try_for_each(|_| queue(&stream, &device.alloc(8 * MIB)?, || ()))?;
    device.set_memory_limit(Some(64 * MIB));
    assert_eq!(device.alloc::<u8>(8 * MIB).unwrap_err().kind(), ErrorKind::OutOfMemory);
    drop(release);
    assert_eq!(answered.recv().unwrap().unwrap_err().kind(), ErrorKind::OutOfMemory);
    device.alloc::<u8>(64 * MIB).map(drop)
}

#[test]
fn the_next_batch_is_uploaded_while_a_kernel_has_the_last() -> Result<()> {
    if !is_alone_with(&[]) {
        return Ok(());
    }
    let device = Device::open("host")?;
    let _running = queue_endless(&device.create_stream()?, &mut device.alloc(16 * MIB)?)?;
    [16 * MIB, MIB, 1].into_iter().try_for_each(|len| device.alloc::<u32>(len).map(drop))
}

#[test]
fn the_pool_stays_near_its_use_while_sizes_grow() -> Result<()> {
    if !is_alone_with(&[]) {
        return Ok(());
    }
    let device = Device::open("host")?;
    let stream = device.create_stream()?;
    for (percent, live, is_queued) in
        [(1, 1, false), (3, 6, false), (10, 1, true), (10, 3, true), (30, 2, false), (60, 1, true)]
    {
        stream.synchronize()?;
        device.trim()?;
        let (mut len, mut kept) = (MIB, std::collections::VecDeque::new());
        while len < 40 * MIB {
            kept.truncate(live - 1);
            kept.push_front(device.alloc::<u8>(len)?);
            if is_queued {
                queue(&stream, &kept[0], nap)?;
            }
            let stats = device.memory_stats();
            let most = (stats.peak_used_bytes * 3 / 2).max(4 * MIB);
            assert!(stats.peak_reserved_bytes <= most, "by {percent}%: {stats:?}");
            len += len * percent / 100;
        }
    }
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn streams_that_wait_do_not_take_a_thread_each() -> Result<()> {
    struct Alarm(mpsc::Sender<()>);
    impl Wake for Alarm {
        fn wake(self: Arc<Self>) {
            _ = self.0.send(());
        }
    }

    if !is_alone_with(&[("STREAMEXECUTOR_HOST_THREADS", "2".as_ref())]) {
        return Ok(());
    }
    let device = Device::open("host")?;
    let (mut x, (alarm, alarms)) = (device.zeros::<u32>(1)?, mpsc::channel());
    let (running, mut futures) = (queue_endless(&device.create_stream()?, &mut x)?, Vec::new());
    for round in 0..1200 {
        let (stream, alarm) = (device.create_stream()?, alarm.clone());
        stream.copy(&x, &mut device.alloc::<u32>(1)?)?;
        if round % 3 == 0 {
            stream.callback(move || _ = alarm.send(()))?;
        } else if round % 3 == 1 {
            let (mut future, waker) = (stream.record()?, Waker::from(Arc::new(Alarm(alarm))));
            assert!(Pin::new(&mut future).poll(&mut Context::from_waker(&waker)).is_pending());
            futures.push(future);
        }
    }
    let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
    assert!(threads() < 200, "{} threads while the streams wait", threads());
    drop((running, alarm));
    assert_eq!(alarms.iter().take(800).count(), 800);
    assert!(threads() < 200, "{} threads once all were ready together", threads());
    Ok(())
}

#[test]
fn waits_do_not_grow_with_the_streams_that_share_a_buffer() -> Result<()> {
    const STREAMS: usize = 400;
    if !is_alone_with(&[]) {
        return Ok(());
    }
    let [device, _] = lazy::devices();
    let streams = (0..STREAMS).map(|_| device.create_stream()).collect::<Result<Vec<_>>>()?;
    let (kernel, x) = (device.load(mix())?, device.zeros::<u32>(STREAMS)?.into_arc());
    let outs = (0..STREAMS).map(|_| Ok(device.zeros::<u32>(STREAMS)?.into_arc()));
    let (outs, one) = (outs.collect::<Result<Vec<_>>>()?, device.upload(&[1])?);
    let write = |i: usize, part| {
        streams[i].launch(&kernel, Dims::grid(1).block(1), (&x.slice(part)?, &one, 0, 0))
    };
    let read = |i: usize| streams[i].copy(&x, &outs[i]);
    for way in ["writers", "a writer in ten", "slices", "slices, then readers"] {
        lazy::WAITS.store(0, Relaxed);
        for turn in 0..4 * STREAMS {
            let i = turn % STREAMS;
            match way {
                "writers" => write(i, 0..STREAMS),
                "a writer in ten" if i.is_multiple_of(10) => write(i, 0..STREAMS),
                "slices" => write(i, turn * 7 % (STREAMS - 2)..turn * 7 % (STREAMS - 2) + 2),
                "slices, then readers" if (turn / STREAMS).is_multiple_of(2) => write(i, i..i + 1),
                _ => read(i),
            }?;
        }
        let waits = lazy::WAITS.load(Relaxed);
        assert!(waits <= 3 * 4 * STREAMS, "{way}: {waits} waits");
        streams.iter().try_for_each(Stream::synchronize)?;
    }
    let last = x.to_vec()?;
    outs.iter().try_for_each(|out| out.to_vec().map(|out| assert_eq!(out, last)))
}
