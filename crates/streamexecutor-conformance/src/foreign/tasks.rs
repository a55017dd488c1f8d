//! Rust functions as work on a stream, and kernels without host code.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use streamexecutor::{Device, DeviceSlice, Dims, ErrorKind, Graph, In, InOut, Stream, kernels};

use crate::case::{Check, skip};
use crate::kernels::after_steps;
use crate::support::*;

part! {
    group: "foreign",
    cases: [
        a_rust_function_is_ordered_and_recorded_like_a_launch,
        an_item_of_a_shared_loop_may_wait_for_an_earlier_one,
        a_panic_in_a_shared_loop_is_a_fault,
        only_the_host_runs_functions_and_lacks_no_host_kernels,
    ],
}

fn only_on_host(device: &Device) -> Check {
    if is_host(device) { Ok(()) } else { skip("it applies to the host") }
}

fn step_into<'s>(
    stream: &'s Stream,
    out: &mut streamexecutor::DeviceMemory<u32>,
    input: DeviceSlice<'_, u32>,
) -> streamexecutor::Result<&'s Stream> {
    stream.run_on_host::<(InOut<u32>, In<u32>, u32)>(
        "step_into",
        (out, input, 5),
        |cores, (out, input, key)| {
            cores.for_each(out.chunks_mut(97).zip(input.chunks(97)), |(out, input)| {
                out.copy_from_slice(&after_steps(input, &[key]))
            });
        },
    )
}

fn a_rust_function_is_ordered_and_recorded_like_a_launch(device: &Device) -> Check {
    only_on_host(device)?;
    let (producer, stream, start) =
        (device.create_stream()?, device.create_stream()?, numbers(LEN, 1));
    let (source, mut x, mut y) = (device.upload(&start)?, device.zeros(LEN)?, device.zeros(LEN)?);
    let recording = Graph::record(device)?;
    step_into(&recording, &mut x, y.slice(..)?)?;
    let (graph, hold) = (recording.finish()?, Hold::new(&producer)?);
    producer.copy(&source, &mut x)?;
    step_into(&stream, &mut y, x.slice(..)?)?.replay(&graph)?;
    assert_same(&hold.release_during(|| x.to_vec())?, &after_steps(&start, &[5, 5]));
    Ok(())
}

fn an_item_of_a_shared_loop_may_wait_for_an_earlier_one(device: &Device) -> Check {
    only_on_host(device)?;
    let mut runs = Vec::new();
    // Workers leave a loop to take up the other streams.
    for _ in 0..4 {
        let (stream, mut x) = (device.create_stream()?, device.zeros::<usize>(500)?);
        stream.run_on_host::<(InOut<usize>,)>("chain", (&mut x,), |cores, (x,)| {
            let turn = AtomicUsize::new(0);
            cores.for_each(x.iter_mut().enumerate(), |(index, x)| {
                while turn.load(SeqCst) < index {
                    std::thread::yield_now();
                }
                *x = turn.fetch_add(1, SeqCst);
            });
        })?;
        runs.push(x);
    }
    for x in runs {
        assert!(x.to_vec()?.into_iter().eq(0..500));
    }
    Ok(())
}

fn a_panic_in_a_shared_loop_is_a_fault(device: &Device) -> Check {
    only_on_host(device)?;
    let mut x = device.zeros::<u32>(64)?;
    device.create_stream()?.run_on_host::<(InOut<u32>,)>("picky", (&mut x,), |cores, (x,)| {
        // Unlike `panic!`, this prints nothing.
        cores.for_each(0..x.len(), |i| {
            if i == 40 {
                std::panic::resume_unwind(Box::new("not 40"))
            }
        });
    })?;
    let error = x.to_vec().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Fault);
    assert!(error.message().contains("`picky` faulted: it panicked: not 40"), "{error}");
    Ok(())
}

#[kernels]
mod elsewhere {
    use streamexecutor::thread::*;

    #[kernel(block = 4, no_host)]
    pub fn count(x: &mut [u32]) {
        x[thread_idx().x] = thread_idx().x as u32;
    }
}

fn only_the_host_runs_functions_and_lacks_no_host_kernels(device: &Device) -> Check {
    let (stream, mut x, y) = (device.create_stream()?, device.zeros(4)?, device.zeros(4)?);
    let kernel = device.load(elsewhere::count());
    if is_host(device) {
        let error = kernel.unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.message().contains("`no_host`"),
            "{error}"
        );
        return Ok(());
    }
    assert_eq!(
        step_into(&stream, &mut x, y.slice(..)?).unwrap_err().kind(),
        ErrorKind::Unsupported
    );
    stream.launch(&kernel?, Dims::grid(1), (&mut x,))?;
    assert_eq!(x.to_vec()?, [0, 1, 2, 3]);
    Ok(())
}
