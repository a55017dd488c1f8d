//! Native graphs.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use streamexecutor::{Device, Dims, ErrorKind, Graph, Result};

use crate::harness::NVRTC;
use crate::sim;
use crate::support::*;

tests! {
    a_replay_is_one_graph_launch_on_any_stream[NVRTC],
    a_fault_is_blamed_on_its_own_replay_and_stream[NVRTC],
    pageable_memory_is_replayed_without_a_native_graph,
    each_kind_of_copy_and_fill_is_a_node_that_follows_the_last,
    another_thread_may_wait_for_the_device_during_a_first_replay,
}

fn a_replay_is_one_graph_launch_on_any_stream() -> Result<()> {
    let device = gpu()?;
    let (count, at) = (device.load(math::count())?, device.upload(&[1])?);
    let (mut counts, mut triples) = (device.zeros::<u32>(3)?, device.alloc::<[u8; 3]>(100)?);
    let mut pinned = device.alloc_host::<u32>(3)?;
    let recording = Graph::record(&device)?;
    for _ in 0..10 {
        recording.launch(&count, Dims::grid(1), (&mut counts, &at))?;
    }
    recording.fill(&mut triples, [1, 2, 3])?.copy(&counts, &mut pinned)?;
    let graph = recording.finish()?;

    let streams = [device.create_stream()?, device.create_stream()?];
    streams.iter().try_for_each(|stream| stream.replay(&graph).map(drop))?;
    let launches = sim::calls(Some(c"cuLaunchKernel"));
    streams.iter().cycle().take(4).try_for_each(|stream| stream.replay(&graph).map(drop))?;
    assert_eq!(*pinned.read()?, [0, 60, 0]);
    assert_eq!(triples.to_vec()?, [[1, 2, 3]; 100]);
    assert_eq!(sim::calls(Some(c"cuLaunchKernel")), launches);
    assert_eq!(sim::calls(Some(c"cuGraphLaunch")), 6);
    streams.iter().try_for_each(|stream| stream.synchronize())
}

fn a_fault_is_blamed_on_its_own_replay_and_stream() -> Result<()> {
    let device = gpu()?;
    let (count, mut at) = (device.load(math::count())?, device.upload(&[1])?);
    let (mut counts, mut before) = (device.zeros::<u32>(3)?, device.zeros::<u32>(3)?);
    let recording = Graph::record(&device)?;
    recording.launch(&count, Dims::grid(1), (&mut counts, &at))?;
    let graph = recording.finish()?;

    let (stream, other) = (device.create_stream()?, device.create_stream()?);
    other.replay(&graph)?.synchronize()?;
    stream.replay(&graph)?.replay(&graph)?.copy(&counts, &mut before)?;
    stream.fill(&mut at, 9)?.replay(&graph)?;
    // Either is refused if the fault has been seen already.
    let _ = stream.fill(&mut at, 2).and_then(|stream| stream.replay(&graph));
    assert_fails(stream.synchronize(), ErrorKind::Fault, &["count", "9"]);
    assert_eq!(before.to_vec()?, [0, 3, 0]);
    assert_fails(counts.to_vec(), ErrorKind::Fault, &[]);
    counts.clear_fault()?;
    assert_eq!(counts.to_vec()?, [0, 3, 0], "a replay after the fault ran");

    other.fill(&mut at, 0)?.replay(&graph)?.synchronize()?;
    assert_eq!(counts.to_vec()?, [1, 3, 0]);
    Ok(())
}

fn pageable_memory_is_replayed_without_a_native_graph() -> Result<()> {
    let device = gpu()?;
    let (from, mut pageable) =
        (device.upload(&[7, 8])?, Device::open("host")?.alloc_host::<u32>(2)?);
    let recording = Graph::record(&device)?;
    recording.copy(&from, &mut pageable)?;
    device.create_stream()?.replay(&recording.finish()?)?.synchronize()?;
    assert_eq!(*pageable.read()?, [7, 8]);
    assert_eq!(sim::calls(Some(c"cuGraphLaunch")), 0);
    Ok(())
}

fn each_kind_of_copy_and_fill_is_a_node_that_follows_the_last() -> Result<()> {
    let device = gpu()?;
    let (mut first, mut second) = (device.alloc::<u8>(24)?, device.alloc::<u8>(24)?);
    let (registered, mut pinned) = (device.register_host(vec![9u8; 3])?, device.alloc_host(24)?);
    let recording = Graph::record(&device)?;
    recording.fill(&mut first, 1)?.fill(first.slice_mut(2..)?.cast()?, [2u8, 3])?;
    recording.fill(first.slice_mut(8..)?.cast()?, [4u8, 5, 6, 7])?;
    recording.fill(first.slice_mut(13..19)?.cast()?, [10u8, 11, 12])?;
    recording.copy(&registered, first.slice_mut(21..)?)?.copy(&first, &mut second)?;
    recording.copy(&second, &mut pinned)?.fill(&mut second, 0)?;
    device.create_stream()?.replay(&recording.finish()?)?;
    let expected = [1, 1, 2, 3, 2, 3, 2, 3, 4, 5, 6, 7, 4, 10, 11, 12, 10, 11, 12, 7, 4, 9, 9, 9];
    assert_eq!(*pinned.read()?, expected);
    assert_eq!(sim::calls(Some(c"cuGraphLaunch")), 1);
    Ok(())
}

fn another_thread_may_wait_for_the_device_during_a_first_replay() -> Result<()> {
    let device = gpu()?;
    let (context, is_done) = (device.raw_context()?, AtomicBool::new(false));
    let (mut memory, recording) = (device.alloc::<u32>(1)?, Graph::record(&device)?);
    (0..2000).try_for_each(|value| recording.fill(&mut memory, value).map(drop))?;
    let graph = recording.finish()?;
    // SAFETY: the device keeps the context alive.
    let other_library = || unsafe {
        assert_eq!(sim::cuCtxSetCurrent(context.as_ptr()), 0);
        while !is_done.load(Relaxed) {
            assert_eq!(sim::cuCtxSynchronize(), 0);
        }
    };
    thread::scope(|scope| {
        scope.spawn(other_library);
        let replays =
            (0..20).try_for_each(|_| device.create_stream()?.replay(&graph)?.synchronize());
        is_done.store(true, Relaxed);
        replays
    })?;
    assert_eq!(memory.to_vec()?, [1999]);
    assert_eq!(sim::calls(Some(c"cuGraphLaunch")), 20);
    // The threads need not have met, but only a capture could have been in the way.
    assert_eq!(sim::calls(Some(c"cuStreamBeginCapture")), 0);
    Ok(())
}
