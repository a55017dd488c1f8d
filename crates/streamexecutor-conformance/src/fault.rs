//! A fault in queued work sticks to its stream, and taints what that would have written.

use std::sync::mpsc;

use streamexecutor::{Device, DeviceMemory, DeviceSliceMut, Dims, ErrorKind, Result, Stream};

use crate::case::Check;
use crate::kernels::{after_steps, step, step_into};
use crate::support::*;

part! {
    group: "fault",
    cases: [
        a_stream_keeps_its_first_fault,
        later_work_is_dropped_and_tainted,
        earlier_results_and_other_streams_are_unharmed,
        a_failed_download_leaves_the_slice_alone,
        a_fault_crosses_streams_through_a_wait,
        a_fault_crosses_streams_through_a_read,
        overwriting_does_not_carry_a_fault,
        writing_or_clearing_a_range_cleans_it,
        reused_storage_is_clean,
    ],
}

/// Queues a launch that writes `out`, and whose last thread reads past the end of its input.
pub fn queue_fault(device: &Device, stream: &Stream, out: DeviceSliceMut<'_, u32>) -> Result<()> {
    let (kernel, short) = (device.load(step_into())?, device.zeros::<u32>(out.len() - 1)?);
    stream.launch(&kernel, Dims::cover(out.len()), (out, &short, 1))?;
    Ok(())
}

/// Memory that a faulted launch was to write.
fn tainted(device: &Device) -> Result<DeviceMemory<u32>> {
    let mut memory = device.zeros::<u32>(LEN)?;
    queue_fault(device, &device.create_stream()?, memory.slice_mut(..)?)?;
    Ok(memory)
}

fn a_stream_keeps_its_first_fault(device: &Device) -> Check {
    #[track_caller]
    fn is_first<T>(result: Result<T>) {
        assert_fails(result, ErrorKind::Fault, &["step_into", "input", "776"]);
    }
    let stream = device.create_stream()?;
    let (mut first, mut second) = (device.zeros::<u32>(777)?, device.zeros::<u32>(333)?);
    let hold = Hold::new(&stream)?;
    queue_fault(device, &stream, first.slice_mut(..)?)?;
    queue_fault(device, &stream, second.slice_mut(..)?)?;
    let event = stream.record()?;
    hold.release();

    is_first(stream.synchronize());
    is_first(stream.synchronize());
    is_first(stream.status());
    is_first(event.synchronize());
    is_first(second.to_vec());
    is_first(stream.fill(&mut second, 0));
    is_first(stream.callback(|| ()));
    is_first(stream.launch(&device.load(step())?, Dims::cover(333), (&mut second, 1)));
    Ok(())
}

fn later_work_is_dropped_and_tainted(device: &Device) -> Check {
    let (stream, step) = (device.create_stream()?, device.load(step())?);
    let source = device.upload(&numbers(LEN, 1))?;
    let (mut out, mut stepped) = (device.zeros::<u32>(LEN)?, device.upload(&numbers(LEN, 2))?);
    let (mut filled, mut pinned) = (device.zeros::<u32>(LEN)?, device.alloc_host::<u32>(LEN)?);
    let (send, ran) = mpsc::channel();

    let hold = Hold::new(&stream)?;
    queue_fault(device, &stream, out.slice_mut(..)?)?;
    stream.launch(&step, Dims::cover(LEN), (&mut stepped, 1))?;
    stream.fill(&mut filled, 1)?.copy(&source, &mut pinned)?;
    stream.callback(move || _ = send.send(()))?;
    hold.release();

    // No call has seen the fault before these do.
    assert_faulted(pinned.read());
    assert_faulted(filled.to_vec());
    assert_faulted(stepped.slice(5..6)?.to_vec());
    assert_faulted(out.to_vec());
    assert!(ran.recv().is_err(), "a callback ran after the fault");
    stepped.clear_fault()?;
    assert_same(&stepped.to_vec()?, &numbers(LEN, 2));
    assert_same(&source.to_vec()?, &numbers(LEN, 1));
    Ok(())
}

fn earlier_results_and_other_streams_are_unharmed(device: &Device) -> Check {
    let (stream, other) = (device.create_stream()?, device.create_stream()?);
    let step = device.load(step())?;
    let (mut earlier, mut out) = (device.upload(&numbers(LEN, 1))?, device.zeros::<u32>(LEN)?);
    let before = stream.launch(&step, Dims::cover(LEN), (&mut earlier, 1))?.record()?;
    queue_fault(device, &stream, out.slice_mut(100..200)?)?;
    assert_faulted(stream.synchronize());

    before.synchronize()?;
    other.wait(&before)?.launch(&step, Dims::cover(LEN), (&mut earlier, 2))?.synchronize()?;
    assert_same(&earlier.to_vec()?, &after_steps(&numbers(LEN, 1), &[1, 2]));
    assert_same(&out.slice(..100)?.to_vec()?, &[0; 100]);
    assert_same(&out.slice(200..)?.to_vec()?, &[0; LEN - 200]);
    assert_faulted(out.slice(199..201)?.to_vec());
    Ok(())
}

fn a_failed_download_leaves_the_slice_alone(device: &Device) -> Check {
    let stream = device.create_stream()?;
    let mut out = device.zeros::<u32>(LEN)?;
    let hold = Hold::new(&stream)?;
    queue_fault(device, &stream, out.slice_mut(..)?)?;
    let mut slice = vec![0; LEN];
    assert_faulted(hold.release_during(|| out.copy_to_slice(&mut slice)));

    slice.fill(7);
    assert_faulted(stream.synchronize());
    churn(device)?;
    assert_same(std::hint::black_box(&slice), &[7; LEN]);
    Ok(())
}

fn a_fault_crosses_streams_through_a_wait(device: &Device) -> Check {
    let (stream, waiter) = (device.create_stream()?, device.create_stream()?);
    let (mut out, mut later) = (device.zeros::<u32>(LEN)?, device.upload(&numbers(LEN, 1))?);
    let hold = Hold::new(&stream)?;
    queue_fault(device, &stream, out.slice_mut(..)?)?;
    let event = stream.record()?;
    waiter.wait(&event)?.launch(&device.load(step())?, Dims::cover(LEN), (&mut later, 1))?;
    hold.release();
    assert_faulted(later.to_vec());
    assert_fails(waiter.synchronize(), ErrorKind::Fault, &["step_into"]);

    // The same once the fault is known, when either call may report it.
    assert_faulted(device.create_stream()?.wait(&event).and_then(Stream::synchronize));
    Ok(())
}

fn a_fault_crosses_streams_through_a_read(device: &Device) -> Check {
    let (stream, kernel) = (device.create_stream()?, device.load(step_into())?);
    let (second, third) = (device.create_stream()?, device.create_stream()?);
    let (mut out, mut derived) = (device.zeros::<u32>(LEN)?, device.zeros::<u32>(LEN)?);
    let mut pinned = device.alloc_host::<u32>(LEN)?;
    let hold = Hold::new(&stream)?;
    queue_fault(device, &stream, out.slice_mut(..)?)?;
    second.launch(&kernel, Dims::cover(LEN), (&mut derived, &out, 1))?;
    third.copy(&derived, &mut pinned)?;
    hold.release();
    assert_faulted(pinned.read());
    assert_faulted(second.synchronize());
    assert_faulted(third.synchronize());

    let mut copy = device.zeros::<u32>(LEN)?;
    assert_faulted(copy.copy_from_device(&out).and_then(|()| copy.to_vec()));
    // A kernel may read what it is given to write.
    let (fresh, step) = (device.create_stream()?, device.load(step())?);
    let launched = fresh.launch(&step, Dims::cover(LEN), (&mut out, 1));
    assert_faulted(launched.and_then(Stream::synchronize));
    Ok(())
}

fn overwriting_does_not_carry_a_fault(device: &Device) -> Check {
    let (stream, other) = (device.create_stream()?, device.create_stream()?);
    let (mut out, mut input) = (device.zeros::<u32>(LEN)?, device.zeros::<u32>(LEN - 1)?);
    let hold = Hold::new(&stream)?;
    stream.launch(&device.load(step_into())?, Dims::cover(LEN), (&mut out, &input, 1))?;
    // Both wait for the launch, but neither reads what it wrote.
    other.fill(&mut input, 4)?.fill(&mut out, 5)?;
    hold.release();
    other.synchronize()?;
    assert_same(&input.to_vec()?, &[4; LEN - 1]);
    assert_same(&out.to_vec()?, &[5; LEN]);
    assert_faulted(stream.synchronize());
    assert_same(&out.to_vec()?, &[5; LEN]);
    Ok(())
}

fn writing_or_clearing_a_range_cleans_it(device: &Device) -> Check {
    let (stream, mut memory) = (device.create_stream()?, tainted(device)?);
    let source = device.upload(&[3u32; 10])?;
    stream.fill(memory.slice_mut(10..20)?, 1)?;
    memory.slice_mut(20..30)?.copy_from_slice(&[2; 10])?;
    stream.copy(&source, memory.slice_mut(30..40)?)?;
    memory.slice_mut(40..50)?.copy_from_device(&source)?;
    assert_eq!(memory.slice(10..50)?.to_vec()?, [[1; 10], [2; 10], [3; 10], [3; 10]].concat());
    assert_faulted(memory.slice(9..50)?.to_vec());
    assert_faulted(memory.slice(10..51)?.to_vec());

    memory.slice_mut(100..200)?.clear_fault()?;
    assert_eq!(memory.slice(100..200)?.to_vec()?.len(), 100);
    assert_faulted(memory.slice(100..201)?.to_vec());
    stream.synchronize()?;
    Ok(())
}

fn reused_storage_is_clean(device: &Device) -> Check {
    let step = device.load(step())?;
    for _ in 0..4 {
        assert_faulted(tainted(device)?.to_vec());
        let stream = device.create_stream()?;
        for mut memory in [device.alloc::<u32>(LEN)?, stream.alloc::<u32>(LEN)?] {
            let before = memory.to_vec()?;
            if is_debug(device) {
                // It would report that nothing has written the memory.
                memory.copy_from_slice(&before)?;
            }
            stream.launch(&step, Dims::cover(LEN), (&mut memory, 1))?;
            assert_same(&memory.to_vec()?, &after_steps(&before, &[1]));
        }
    }
    Ok(())
}
