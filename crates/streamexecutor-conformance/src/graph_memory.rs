//! The memory of a graph: what its allocations share, and what a fault leaves in it.

use streamexecutor::{Device, DeviceMemory, Dims, Graph, Recording, Result};

use crate::case::Check;
use crate::fault::queue_fault;
use crate::kernels::{after_steps, step, step_into};
use crate::support::*;

part! {
    group: "graph",
    cases: [
        an_allocation_that_is_kept_shares_nothing_with_temporaries,
        what_a_graph_does_not_write_of_an_allocation_is_kept,
        an_allocation_that_is_filled_from_outside_may_be_dropped,
        an_allocation_may_feed_another_graph,
        temporaries_share_storage_beside_allocations_that_are_kept,
        a_spoilt_input_that_the_recording_allocated_is_not_read,
        a_graph_is_used_again_after_a_fault_in_its_scratch,
        spoilt_values_without_a_handle_are_not_taken_for_scratch,
        a_running_total_is_not_taken_for_scratch,
    ],
    kernels: [faulty::quotients()],
}

/// Records work on a temporary, whose storage is then free for the next allocation.
fn record_temporary(recording: &Recording, out: &mut DeviceMemory<u32>, value: u32) -> Result<()> {
    let mut temporary = recording.zeros::<u32>(LEN)?;
    let step = recording.device().load(step())?;
    recording.launch(&step, Dims::cover(LEN), (&mut temporary, value))?.copy(&temporary, out)?;
    Ok(())
}

fn an_allocation_that_is_kept_shares_nothing_with_temporaries(device: &Device) -> Check {
    let (stream, step) = (device.create_stream()?, device.load(step())?);
    let (mut out, mut side) = (device.zeros::<u32>(LEN)?, device.zeros::<u32>(LEN)?);
    let recording = Graph::record(device)?;
    record_temporary(&recording, &mut side, 1)?;
    let mut input = recording.alloc::<u32>(LEN)?;
    record_temporary(&recording, &mut side, 2)?;
    let mut in_place = recording.alloc::<u32>(LEN)?;
    recording.copy(&input, &mut out)?.launch(&step, Dims::cover(LEN), (&mut in_place, 3))?;
    record_temporary(&recording, &mut side, 4)?;
    let mut unused = recording.alloc::<u32>(LEN)?;
    let graph = recording.finish()?;

    input.copy_from_slice(&numbers(LEN, 1))?;
    in_place.copy_from_slice(&numbers(LEN, 2))?;
    unused.copy_from_slice(&numbers(LEN, 3))?;
    stream.replay(&graph)?.replay(&graph)?;
    assert_same(&out.to_vec()?, &numbers(LEN, 1));
    assert_same(&in_place.to_vec()?, &after_steps(&numbers(LEN, 2), &[3, 3]));
    assert_same(&unused.to_vec()?, &numbers(LEN, 3));
    assert_same(&side.to_vec()?, &[4; LEN]);
    Ok(())
}

fn what_a_graph_does_not_write_of_an_allocation_is_kept(device: &Device) -> Check {
    let (recording, mut out) = (Graph::record(device)?, device.zeros::<u32>(LEN)?);
    record_temporary(&recording, &mut out, 1)?;
    let mut partly = recording.alloc::<u32>(LEN)?;
    recording.fill(partly.slice_mut(..9)?, 5)?.copy(&partly, &mut out)?;
    let graph = recording.finish()?;
    let mut expected = numbers(LEN, 1);
    partly.copy_from_slice(&expected)?;
    drop(partly);
    device.create_stream()?.replay(&graph)?;
    expected[..9].fill(5);
    assert_same(&out.to_vec()?, &expected);
    Ok(())
}

fn an_allocation_that_is_filled_from_outside_may_be_dropped(device: &Device) -> Check {
    let (stream, source) = (device.create_stream()?, device.upload(&numbers(LEN, 1))?);
    for is_blocking in [false, true] {
        let (mut out, mut side) = (device.zeros::<u32>(LEN)?, device.zeros::<u32>(LEN)?);
        let recording = Graph::record(device)?;
        record_temporary(&recording, &mut side, 1)?;
        let mut weights = recording.alloc::<u32>(LEN)?;
        match is_blocking {
            true => weights.copy_from_device(&source)?,
            false => drop(stream.copy(&source, &mut weights)?),
        }
        recording.copy(&weights, &mut out)?;
        drop(weights);
        record_temporary(&recording, &mut side, 2)?;
        let graph = recording.finish()?;
        stream.replay(&graph)?.replay(&graph)?;
        assert_same(&out.to_vec()?, &numbers(LEN, 1));
        assert_same(&side.to_vec()?, &[2; LEN]);
    }
    Ok(())
}

fn an_allocation_may_feed_another_graph(device: &Device) -> Check {
    let (mut out, mut side) = (device.zeros::<u32>(LEN)?, device.zeros::<u32>(LEN)?);
    let (consumer, producer) = (Graph::record(device)?, Graph::record(device)?);
    record_temporary(&consumer, &mut side, 1)?;
    let mut between = consumer.alloc::<u32>(LEN)?;
    producer.fill(&mut between, 6)?;
    consumer.copy(&between, &mut out)?;
    drop(between);
    record_temporary(&consumer, &mut side, 2)?;
    let (producer, both) = (producer.finish()?, Graph::record(device)?);
    both.replay(&producer)?.replay(&consumer.finish()?)?;
    device.create_stream()?.replay(&both.finish()?)?;
    assert_same(&out.to_vec()?, &[6; LEN]);
    Ok(())
}

fn temporaries_share_storage_beside_allocations_that_are_kept(device: &Device) -> Check {
    let mut sides = (0..12).map(|_| device.zeros::<u32>(LEN)).collect::<Result<Vec<_>>>()?;
    let (before, recording) = (device.memory_stats().used_bytes, Graph::record(device)?);
    let mut kept = Vec::new();
    for (side, value) in sides.iter_mut().zip(0..) {
        record_temporary(&recording, side, value)?;
        kept.push(recording.zeros::<u32>(LEN)?);
    }
    let graph = recording.finish()?;
    let grown = device.memory_stats().used_bytes - before;
    assert!(grown <= 13 * 4 * LEN, "twelve allocations and a temporary take {grown} bytes");
    device.create_stream()?.replay(&graph)?;
    for ((side, kept), value) in sides.iter().zip(&kept).zip(0..) {
        assert_same(&side.to_vec()?, &[value; LEN]);
        assert_same(&kept.to_vec()?, &[0; LEN]);
    }
    Ok(())
}

fn a_spoilt_input_that_the_recording_allocated_is_not_read(device: &Device) -> Check {
    let (recording, mut out) = (Graph::record(device)?, device.zeros::<u32>(LEN)?);
    let mut input = recording.alloc::<u32>(LEN)?;
    recording.launch(&device.load(step())?, Dims::cover(LEN), (&mut input, 1))?;
    recording.copy(&input, &mut out)?;
    let graph = recording.finish()?;
    queue_fault(device, &device.create_stream()?, input.slice_mut(..)?)?;
    drop(input);
    for _ in 0..2 {
        assert_faulted(device.create_stream()?.replay(&graph)?.synchronize());
        assert_faulted(out.to_vec());
    }
    Ok(())
}

#[streamexecutor::kernels]
mod faulty {
    use streamexecutor::thread::*;

    /// Faults if the divisor is zero.
    #[kernel]
    pub fn quotients(out: &mut [u32], x: u32, by: &[u32]) {
        let i = global_idx().x;
        if i < out.len() {
            out[i] = x / by[0];
        }
    }
}

fn a_graph_is_used_again_after_a_fault_in_its_scratch(device: &Device) -> Check {
    let (quotients, step_into) = (device.load(faulty::quotients())?, device.load(step_into())?);
    for is_nested in [false, true] {
        let (mut by, mut out) = (device.zeros::<u32>(1)?, device.zeros::<u32>(LEN)?);
        let (recording, dims) = (Graph::record(device)?, Dims::cover(LEN));
        let (mut first, mut second) = (device.alloc::<u32>(LEN)?, recording.alloc::<u32>(LEN)?);
        let mut third = recording.alloc::<u32>(LEN)?;
        recording.launch(&quotients, dims, (&mut first, 12, &by))?;
        recording.launch(&step_into, dims, (&mut second, &first, 1))?;
        recording.launch(&step_into, dims, (&mut third, &second, 2))?.copy(&third, &mut out)?;
        drop(second);
        let mut graph = recording.finish()?;
        if is_nested {
            let outer = Graph::record(device)?;
            outer.replay(&graph)?;
            graph = outer.finish()?;
        }

        assert_faulted(device.create_stream()?.replay(&graph)?.synchronize());
        by.copy_from_slice(&[4])?;
        // While it has a handle, it is the caller's to mend.
        assert_faulted(device.create_stream()?.replay(&graph)?.synchronize());
        drop(first);
        device.create_stream()?.replay(&graph)?.synchronize()?;
        assert_same(&out.to_vec()?, &after_steps(&[3; LEN], &[1, 2]));

        // Nor need the fault have been seen yet.
        let (failing, next) = (device.create_stream()?, device.create_stream()?);
        failing.fill(&mut by, 0)?.replay(&graph)?;
        next.fill(&mut by, 6)?.replay(&graph)?.synchronize()?;
        assert_same(&third.to_vec()?, &after_steps(&[2; LEN], &[1, 2]));
        assert_faulted(failing.synchronize());
    }
    Ok(())
}

fn spoilt_values_without_a_handle_are_not_taken_for_scratch(device: &Device) -> Check {
    let (mut by, mut out) = (device.zeros::<u32>(1)?, device.zeros::<u32>(LEN)?);
    let (recording, mut carried) = (Graph::record(device)?, device.zeros::<u32>(LEN)?);
    recording.copy(&carried, &mut out)?;
    recording.launch(
        &device.load(faulty::quotients())?,
        Dims::cover(LEN),
        (&mut carried, 12, &by),
    )?;
    drop(carried);
    let graph = recording.finish()?;
    assert_faulted(device.create_stream()?.replay(&graph)?.synchronize());
    by.copy_from_slice(&[4])?;
    assert_faulted(device.create_stream()?.replay(&graph)?.synchronize());
    graph.clear_fault()?;
    device.create_stream()?.replay(&graph)?.replay(&graph)?;
    assert_same(&out.to_vec()?, &[3; LEN]);
    Ok(())
}

fn a_running_total_is_not_taken_for_scratch(device: &Device) -> Check {
    let (quotients, step) = (device.load(faulty::quotients())?, device.load(step())?);
    for is_kept in [true, false] {
        let (mut by, mut out) = (device.zeros::<u32>(1)?, device.zeros::<u32>(LEN)?);
        let (recording, dims) = (Graph::record(device)?, Dims::cover(LEN));
        let (mut scratch, mut total) = (recording.alloc::<u32>(LEN)?, recording.alloc::<u32>(LEN)?);
        total.copy_from_slice(&numbers(LEN, 1))?;
        recording.launch(&quotients, dims, (&mut scratch, 12, &by))?;
        recording.launch(&step, dims, (&mut total, 5))?.copy(&total, &mut out)?;
        let (graph, mut total) = (recording.finish()?, is_kept.then_some(total));

        assert_faulted(device.create_stream()?.replay(&graph)?.synchronize());
        by.copy_from_slice(&[4])?;
        assert_faulted(device.create_stream()?.replay(&graph)?.synchronize());
        total.as_mut().map_or_else(|| graph.clear_fault(), |total| total.clear_fault())?;
        device.create_stream()?.replay(&graph)?;
        assert_same(&out.to_vec()?, &after_steps(&numbers(LEN, 1), &[5]));
    }
    Ok(())
}
