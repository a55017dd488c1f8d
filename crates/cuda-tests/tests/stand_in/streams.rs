//! What keeping kernels off spoilt memory costs a program that has no fault.

use std::ffi::CStr;

use streamexecutor::{Dims, Result};

use crate::harness::NVRTC;
use crate::sim;
use crate::support::*;

tests! {
    only_a_kernel_that_reads_another_streams_kernel_takes_a_second_launch[NVRTC],
}

/// The launches and the calls that wait or ask, which `queue` makes in 100 rounds.
fn calls_of(mut queue: impl FnMut() -> Result<()>) -> Result<[i64; 2]> {
    const WAITS: [&CStr; 3] = [c"cuEventSynchronize", c"cuEventQuery", c"cuStreamSynchronize"];
    let count = || {
        [sim::calls(Some(c"cuLaunchKernel")), WAITS.map(|name| sim::calls(Some(name))).iter().sum()]
    };
    let before = count();
    (0..100).try_for_each(|_| queue())?;
    Ok([0, 1].map(|i| count()[i] - before[i]))
}

fn only_a_kernel_that_reads_another_streams_kernel_takes_a_second_launch() -> Result<()> {
    let device = gpu()?;
    let (count, pinned) = (device.load(math::count())?, device.register_host(vec![1])?);
    let (counts, at) = (device.zeros::<u32>(2)?.into_arc(), device.upload(&[1])?.into_arc());
    let mut result = device.alloc_host::<u32>(2)?;
    let [up, first, second, down] = [(); 4].map(|()| device.create_stream().unwrap());
    let launch =
        |on: &streamexecutor::Stream| on.launch(&count, Dims::grid(1), (&counts, &at)).map(drop);

    assert_eq!(calls_of(|| launch(&first))?, [100, 0]);
    let pipeline = || {
        up.copy(&pinned, &at)?;
        launch(&first)?;
        down.copy(&counts, &mut result).map(drop)
    };
    assert_eq!(calls_of(pipeline)?, [100, 0]);
    assert_eq!(calls_of(|| launch(&second).and_then(|()| launch(&first)))?, [400, 0]);
    let waited = || launch(second.wait(&first.record()?)?).and_then(|()| launch(&first));
    assert_eq!(calls_of(waited)?, [400, 0]);
    assert_eq!(counts.to_vec()?, [0, 600]);
    Ok(())
}
