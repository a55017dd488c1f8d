//! Slices that are lent for the length of a closure.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, mpsc};

use streamexecutor::{Device, Dims, ErrorKind, Graph, Result};

use crate::case::Check;
use crate::kernels::{after_steps, step, step_into};
use crate::support::*;

part! {
    group: "sharing",
    cases: [
        slices_are_lent_at_any_offset,
        a_cast_of_a_loan_is_aligned_or_refused,
        a_loan_waits_for_its_work_however_the_closure_ends,
        a_loan_waits_for_the_streams_of_other_devices,
        a_fault_fails_the_loan_and_spares_the_other_slices,
        a_graph_that_outlives_a_loan_is_refused,
        a_replay_on_another_thread_stops_with_the_loan,
        a_callback_can_lend_but_not_leave_work_on_its_slice,
    ],
}

fn slices_are_lent_at_any_offset(device: &Device) -> Check {
    let (stream, kernel) = (device.create_stream()?, device.load(step_into())?);
    let input = numbers(200, 1);
    for (start, len) in [(0, 0), (1, 1), (3, 17), (7, 130)] {
        let (mut out, part) = (vec![9; 200], start..start + len);
        let address = input[part.clone()].as_ptr();
        device.lend((&mut out[part.clone()], &input[part.clone()]), |(out, input)| {
            assert!(
                !is_host(device)
                    || len == 0
                    || input.raw_handle().as_ptr::<u32>().cast_const() == address
            );
            stream.launch(&kernel, Dims::cover(len), (out, input, 4))
        })?;
        let mut expected = vec![9; 200];
        expected[part.clone()].copy_from_slice(&after_steps(&input[part], &[4]));
        assert_same(&out, &expected);
    }
    Ok(())
}

fn a_cast_of_a_loan_is_aligned_or_refused(device: &Device) -> Check {
    let words = [0x0101_0101_u32; 3];
    let bytes: &[u8] = streamexecutor::bytemuck::cast_slice(&words);
    let read =
        |bytes: &[u8], skip| device.lend(bytes, |lent| lent.slice(skip..)?.cast::<u32>()?.to_vec());
    assert_same(&read(&bytes[4..], 0)?, &words[1..]);
    if is_host(device) {
        assert_fails(read(&bytes[1..9], 0), ErrorKind::InvalidArgument, &["alignment"]);
        assert_same(&read(&bytes[1..], 3)?, &words[1..]);
    }
    Ok(())
}

fn a_loan_waits_for_its_work_however_the_closure_ends(device: &Device) -> Check {
    let (stream, step) = (device.create_stream()?, device.load(step())?);
    let endings: [fn(&Device) -> Result<()>; 3] = [
        |_| Ok(()),
        |device| device.alloc::<()>(1).map(drop),
        |_| resume_unwind(Box::new("on purpose")),
    ];
    for (index, ending) in endings.into_iter().enumerate() {
        let (mut x, hold) = (numbers(LEN, 1), Hold::new(&stream)?);
        hold.release_during(|| {
            let result = catch_unwind(AssertUnwindSafe(|| {
                device.lend(&mut x, |x| {
                    stream.launch(&step, Dims::cover(LEN), (x, 2))?;
                    ending(device)
                })
            }));
            assert_same(&x, &after_steps(&numbers(LEN, 1), &[2]));
            assert_eq!(result.map_or(2, |result| usize::from(result.is_err())), index);
        });
    }
    Ok(())
}

fn a_loan_waits_for_the_streams_of_other_devices(device: &Device) -> Check {
    for other in other_devices(device)? {
        let (stream, mut there) = (other.create_stream()?, other.alloc(LEN)?);
        let (mut input, hold) = (numbers(LEN, 1), Hold::new(&stream)?);
        hold.release_during(|| -> Check {
            device.lend(&input, |input| stream.copy(input, &mut there))?;
            input.fill(0);
            Ok(())
        })?;
        device.lend(&mut input, |input| stream.copy(&there, input))?;
        assert_same(&input, &numbers(LEN, 1));
    }
    Ok(())
}

fn a_fault_fails_the_loan_and_spares_the_other_slices(device: &Device) -> Check {
    let (stream, kernel) = (device.create_stream()?, device.load(step_into())?);
    let (mut spoilt, mut good) = ([9; 3], [0; 2]);
    let result = device.lend((&mut spoilt, &mut good, &[1, 1]), |(spoilt, good, short)| {
        stream.copy(short, good)?.launch(&kernel, Dims::cover(3), (spoilt, short, 0))
    });
    assert_fails(result, ErrorKind::Fault, &["lend", "step_into"]);
    assert!(spoilt.iter().all(|value| [9, 3].contains(value)));
    assert_eq!(good, [1, 1]);
    device.lend(&mut spoilt, |again| again.to_vec())?;
    Ok(())
}

fn a_graph_that_outlives_a_loan_is_refused(device: &Device) -> Check {
    let (stream, open) = (device.create_stream()?, Graph::record(device)?);
    let (mut x, mut out) = (vec![0_u32; LEN], device.zeros::<u32>(LEN)?);
    let used = device.memory_stats().used_bytes;
    let graphs = device.lend((&mut x, &numbers(LEN, 1)), |(mut x, input)| {
        let (writes, reads) = (Graph::record(device)?, Graph::record(device)?);
        writes.fill(&mut x, 1)?;
        reads.copy(input, &mut out)?;
        let graphs = [writes.finish()?, reads.finish()?];
        stream.replay(&graphs[0])?;
        open.fill(&mut x, 2)?;
        Ok(graphs)
    })?;
    let spliced = Graph::record(device)?;
    spliced.replay(&graphs[0])?;
    for graph in graphs.into_iter().chain([open.finish()?, spliced.finish()?]) {
        graph.clear_fault()?;
        assert_fails(stream.replay(&graph), ErrorKind::InvalidArgument, &["`lend`", "ended"]);
    }
    stream.synchronize()?;
    assert_same(&x, &[1; LEN]);
    assert_same(&out.to_vec()?, &[0; LEN]);
    assert_eq!(device.memory_stats().used_bytes, used);
    // The storage of a copy serves its next owner.
    Ok(churn(device)?)
}

fn a_replay_on_another_thread_stops_with_the_loan(device: &Device) -> Check {
    let (stream, step) = (device.create_stream()?, device.load(step())?);
    let (mut x, (started, has_started)) = (numbers(64, 1), mpsc::channel());
    let replayer = device.lend(&mut x, |x| {
        let recording = Graph::record(device)?;
        recording.launch(&step, Dims::cover(64), (x, 1))?;
        let graph = recording.finish()?;
        let replayer = std::thread::spawn(move || {
            let replay =
                |_: &usize| stream.replay(&graph).inspect(|_| _ = started.send(())).is_ok();
            (0..).take_while(replay).count()
        });
        _ = has_started.recv();
        Ok(replayer)
    })?;
    let seen = x.clone();
    let replays = replayer.join().expect("the thread does not panic");
    assert_same(&seen, &after_steps(&numbers(64, 1), &vec![1; replays]));
    assert_same(&x, &seen);
    Ok(())
}

fn a_callback_can_lend_but_not_leave_work_on_its_slice(device: &Device) -> Check {
    let (stream, other) = (Arc::new(device.create_stream()?), device.create_stream()?);
    let (own, (report, reported)) = (stream.clone(), mpsc::channel());
    stream.callback(move || {
        let mut x = vec![0_u32; LEN];
        let beside = own.device().lend(&mut x, |x| other.fill(x, 1).map(drop));
        let behind = own.device().lend(&mut x, |x| own.fill(x, 2).map(drop));
        _ = report.send((beside, behind, x));
    })?;
    let (beside, behind, x) = reported.recv().expect("the callback reports");
    stream.synchronize()?;
    beside?;
    assert_fails(behind, ErrorKind::InvalidArgument, &["callback"]);
    assert_same(&x, &[1; LEN]);
    Ok(())
}
