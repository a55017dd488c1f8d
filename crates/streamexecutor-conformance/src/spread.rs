//! No kernel runs on memory that a fault spoilt, and no other kernel is stopped.
//!
//! These cases hold no stream unless they say so, because a held stream takes another path.

use streamexecutor::{Device, DeviceMemory, DeviceSlice, Dims, ErrorKind, Graph, Result, Stream};

use crate::case::Check;
use crate::fault::queue_fault;
use crate::kernels::{after_steps, step, step_into};
use crate::support::*;

part! {
    group: "fault",
    cases: [
        a_kernel_does_not_run_on_what_another_stream_spoils,
        a_kernel_does_not_run_after_a_wait_for_a_fault,
        a_kernel_does_not_run_on_a_fault_that_was_returned,
        a_fault_stops_a_chain_of_kernels_and_copies,
        a_fault_stops_a_reader_that_had_waited_for_another_reason,
        a_fault_stops_kernels_on_other_devices,
        a_panic_in_a_callback_stops_readers,
        a_replay_stops_at_the_first_spoilt_input,
        a_fault_in_a_replay_stops_readers,
        a_later_fault_does_not_stop_a_reader,
        a_fault_does_not_stop_a_reader_of_other_or_mended_bytes,
    ],
}

const SHORT: usize = 300;

/// The output of a kernel, which shows afterwards whether that ran.
pub struct Witness(pub DeviceMemory<u32>);

impl Witness {
    pub fn new(device: &Device) -> Result<Self> {
        device.load(step_into())?;
        device.upload(&[77; SHORT]).map(Self)
    }

    /// Queues the kernel. A stream may refuse it, if its fault has been seen already.
    fn read(&mut self, stream: &Stream, input: DeviceSlice<'_, u32>) -> Result<()> {
        let kernel = stream.device().load(step_into())?;
        unless_faulted(stream.launch(&kernel, Dims::cover(SHORT), (&mut self.0, input, 5)))
    }

    #[track_caller]
    pub fn assert_stopped(&mut self, stream: &Stream) -> Check {
        assert_fails(stream.synchronize(), ErrorKind::Fault, &[]);
        self.0.clear_fault()?;
        assert_same(&self.0.to_vec()?, &[77; SHORT]);
        Ok(())
    }

    #[track_caller]
    fn assert_read(&self, stream: &Stream, value: u32) -> Check {
        stream.synchronize()?;
        assert_same(&self.0.to_vec()?, &after_steps(&[value; SHORT], &[5]));
        Ok(())
    }
}

fn unless_faulted<T>(result: Result<T>) -> Result<()> {
    match result {
        Err(error) if error.kind() != ErrorKind::Fault => Err(error),
        _ => Ok(()),
    }
}

fn streams<const N: usize>(device: &Device) -> Result<[Stream; N]> {
    let streams = (0..N).map(|_| device.create_stream()).collect::<Result<Vec<_>>>()?;
    Ok(streams.try_into().expect("there are that many"))
}

/// Queues a launch that can fault but does not, and that sets `out` to `value`.
fn queue_sound(
    stream: &Stream,
    out: &mut DeviceMemory<u32>,
    zeros: &DeviceMemory<u32>,
    value: u32,
) -> Result<()> {
    let kernel = stream.device().load(step_into())?;
    stream.launch(&kernel, Dims::cover(out.len()), (out, zeros, value)).map(drop)
}

fn a_kernel_does_not_run_on_what_another_stream_spoils(device: &Device) -> Check {
    for is_held in [false, true] {
        let ([first, second], mut x) = (streams(device)?, device.zeros::<u32>(SHORT)?);
        let (mut reader, mut later) = (Witness::new(device)?, Witness::new(device)?);
        let sound = device.zeros::<u32>(SHORT)?;
        let hold = is_held.then(|| Hold::new(&first)).transpose()?;
        queue_fault(device, &first, x.slice_mut(..)?)?;
        reader.read(&second, x.slice(..)?)?;
        later.read(&second, sound.slice(..)?)?;
        drop(hold);
        assert_fails(second.synchronize(), ErrorKind::Fault, &["step_into", "299"]);
        reader.assert_stopped(&second)?;
        later.assert_stopped(&second)?;
    }
    Ok(())
}

fn a_kernel_does_not_run_after_a_wait_for_a_fault(device: &Device) -> Check {
    let ([first, second, third], mut x) = (streams(device)?, device.zeros::<u32>(SHORT)?);
    let (mut direct, mut relayed) = (Witness::new(device)?, Witness::new(device)?);
    let sound = device.zeros::<u32>(SHORT)?;
    queue_fault(device, &first, x.slice_mut(..)?)?;
    let relay = second.wait(&first.record()?)?.record()?;
    third.wait(&relay)?;
    direct.read(&second, sound.slice(..)?)?;
    relayed.read(&third, sound.slice(..)?)?;
    relayed.assert_stopped(&third)?;
    direct.assert_stopped(&second)
}

fn a_kernel_does_not_run_on_a_fault_that_was_returned(device: &Device) -> Check {
    let ([first, direct, copier, mender], mut x) = (streams(device)?, device.zeros::<u32>(SHORT)?);
    let (mut copy, mut witness) = (device.zeros::<u32>(SHORT)?, Witness::new(device)?);
    queue_fault(device, &first, x.slice_mut(..)?)?;
    assert_faulted(first.synchronize());
    drop(first);

    witness.read(&direct, x.slice(..)?)?;
    witness.assert_stopped(&direct)?;
    witness.read(copier.copy(&x, &mut copy)?, copy.slice(..)?)?;
    witness.assert_stopped(&copier)?;
    witness.read(mender.fill(&mut x, 4)?, x.slice(..)?)?;
    witness.assert_read(&mender, 4)
}

fn a_fault_stops_a_chain_of_kernels_and_copies(device: &Device) -> Check {
    // Each bit says whether one link is a copy, through pinned memory, rather than a kernel.
    for copies in 0..4 {
        let (streams, mut pinned) = (streams::<4>(device)?, device.alloc_host::<u32>(SHORT)?);
        let mut links = (0..4).map(|_| Witness::new(device)).collect::<Result<Vec<_>>>()?;
        let is_copy = |link: usize| copies >> (link - 1) & 1 == 1;
        queue_fault(device, &streams[0], links[0].0.slice_mut(..)?)?;
        for (link, stream) in streams.iter().enumerate().skip(1) {
            let ([.., from], [to, ..]) = links.split_at_mut(link) else { unreachable!() };
            if is_copy(link) {
                device.create_stream()?.copy(&from.0, &mut pinned)?;
                stream.copy(&pinned, &mut to.0)?;
            } else {
                to.read(stream, from.0.slice(..)?)?;
            }
        }
        for link in (1..4).rev().filter(|&link| !is_copy(link)) {
            links[link].assert_stopped(&streams[link])?;
        }
    }
    Ok(())
}

fn a_fault_stops_a_reader_that_had_waited_for_another_reason(device: &Device) -> Check {
    let ([first, second], mut witness) = (streams(device)?, Witness::new(device)?);
    let (mut x, mut short) = (device.zeros::<u32>(SHORT)?, device.zeros::<u32>(SHORT - 1)?);
    queue_sound(&first, &mut x, &short, 1)?;
    witness.read(second.fill(&mut short, 2)?, x.slice(..)?)?;
    witness.assert_stopped(&second)
}

fn a_fault_stops_kernels_on_other_devices(device: &Device) -> Check {
    for other in other_devices(device)? {
        for (near, far) in [(device, &other), (&other, device)] {
            let ([first], [second, third]) = (streams(near)?, streams(far)?);
            let (mut x, mut copy) = (near.zeros::<u32>(SHORT)?, far.zeros::<u32>(SHORT)?);
            let (mut reader, mut waiter) = (Witness::new(far)?, Witness::new(far)?);
            let sound = far.zeros::<u32>(SHORT)?;
            queue_fault(near, &first, x.slice_mut(..)?)?;
            waiter.read(third.wait(&first.record()?)?, sound.slice(..)?)?;
            reader.read(second.copy(&x, &mut copy)?, copy.slice(..)?)?;
            reader.assert_stopped(&second)?;
            waiter.assert_stopped(&third)?;
        }
    }
    Ok(())
}

fn a_panic_in_a_callback_stops_readers(device: &Device) -> Check {
    let ([first, second], mut x) = (streams(device)?, device.zeros::<u32>(SHORT)?);
    let (mut witness, hold) = (Witness::new(device)?, Hold::new(&first)?);
    first.callback(|| std::panic::resume_unwind(Box::new("on purpose")))?.fill(&mut x, 1)?;
    witness.read(&second, x.slice(..)?)?;
    hold.release();
    witness.assert_stopped(&second)
}

fn a_replay_stops_at_the_first_spoilt_input(device: &Device) -> Check {
    let (mut x, sound) = (device.zeros::<u32>(SHORT)?, device.upload(&[3; SHORT])?);
    let [mut before, mut reader, mut after] = [(); 3].map(|()| Witness::new(device).unwrap());
    let recording = Graph::record(device)?;
    before.read(&recording, sound.slice(..)?)?;
    reader.read(&recording, x.slice(..)?)?;
    after.read(&recording, sound.slice(..)?)?;
    let (graph, [first, second, third, idle]) = (recording.finish()?, streams(device)?);

    queue_fault(device, &first, x.slice_mut(..)?)?;
    // First while the fault is still to come, and then once it is known.
    for stream in [second, third] {
        before.0.copy_from_slice(&[0; SHORT])?;
        stream.replay(&graph)?;
        reader.assert_stopped(&stream)?;
        after.assert_stopped(&stream)?;
        before.assert_read(&idle, 3)?;
    }
    Ok(())
}

fn a_fault_in_a_replay_stops_readers(device: &Device) -> Check {
    let (mut early, mut x) = (device.zeros::<u32>(SHORT)?, device.zeros::<u32>(SHORT)?);
    let [mut sound, mut reader, mut waiter] = [(); 3].map(|()| Witness::new(device).unwrap());
    let (recording, zeros) = (Graph::record(device)?, device.zeros::<u32>(SHORT)?);
    queue_sound(&recording, &mut early, &zeros, 6)?;
    queue_fault(device, &recording, x.slice_mut(..)?)?;
    let [first, second, third, fourth] = streams(device)?;
    let event = first.replay(&recording.finish()?)?.record()?;
    waiter.read(fourth.wait(&event)?, zeros.slice(..)?)?;
    sound.read(&second, early.slice(..)?)?;
    reader.read(&third, x.slice(..)?)?;
    sound.assert_read(&second, 6)?;
    reader.assert_stopped(&third)?;
    waiter.assert_stopped(&fourth)
}

fn a_later_fault_does_not_stop_a_reader(device: &Device) -> Check {
    for in_graph in [false, true] {
        let ([first, second, third], zeros) = (streams(device)?, device.zeros::<u32>(SHORT)?);
        let (mut x, mut y) = (device.zeros::<u32>(SHORT)?, device.zeros::<u32>(SHORT)?);
        let (mut reader, mut waiter) = (Witness::new(device)?, Witness::new(device)?);
        let (short, kernel) = (device.zeros::<u32>(1)?, device.load(step())?);
        let (sound, faulty) = (Graph::record(device)?, Graph::record(device)?);
        sound.launch(&kernel, Dims::cover(SHORT), (&mut y, 1))?;
        queue_sound(&sound, &mut y, &zeros, 1)?;
        queue_sound(&faulty, &mut y, &short, 1)?;
        let (sound, faulty) = (sound.finish()?, faulty.finish()?);

        queue_sound(first.replay(&sound)?, &mut x, &zeros, 8)?;
        let before = first.record()?;
        match in_graph {
            true => drop(first.replay(&faulty)?),
            false => queue_sound(&first, &mut y, &short, 1)?,
        }
        let after = first.record()?;
        // The fills make the readers' streams wait until the fault has happened.
        waiter.read(third.wait(&before)?.fill(&mut y, 0)?, zeros.slice(..)?)?;
        reader.read(second.fill(&mut y, 0)?, x.slice(..)?)?;
        reader.assert_read(&second, 8)?;
        waiter.assert_read(&third, 0)?;
        assert_faulted(after.synchronize());
    }
    Ok(())
}

fn a_fault_does_not_stop_a_reader_of_other_or_mended_bytes(device: &Device) -> Check {
    let [first, mender, second, third, fourth] = streams(device)?;
    let [mut mended, mut beside, mut reader] = [(); 3].map(|()| Witness::new(device).unwrap());
    let mut x = device.upload(&[2u32; 3 * SHORT])?;
    queue_fault(device, &first, x.slice_mut(..2 * SHORT)?)?;
    mender.fill(x.slice_mut(..SHORT)?, 9)?;
    mended.read(&second, x.slice(..SHORT)?)?;
    beside.read(&third, x.slice(2 * SHORT..)?)?;
    reader.read(&fourth, x.slice(1..=SHORT)?)?;
    mended.assert_read(&second, 9)?;
    beside.assert_read(&third, 2)?;
    reader.assert_stopped(&fourth)
}
