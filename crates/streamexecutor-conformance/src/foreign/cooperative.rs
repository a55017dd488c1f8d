//! Launches whose blocks all run at once.

use streamexecutor::{Device, Dims, ErrorKind, Graph, InOut};

use super::{StepInto, is_on, only_on, portable, step_into};
use crate::case::Check;
use crate::support::*;

part! {
    group: "foreign",
    cases: [the_blocks_of_a_cooperative_grid_wait_for_each_other, only_cuda_has_cooperative_launches],
}

/// Each block reads what the next has written. `x` ends in a count of the blocks that have.
const ROTATE: &str = "
    KERNEL void rotate(volatile uint* x) {
        if (threadIdx.x != 0) return;
        x[blockIdx.x] += blockIdx.x;
        __threadfence();
        uint before = atomicAdd((uint*)x + 2 * gridDim.x, 1);
        while (x[2 * gridDim.x] / gridDim.x == before / gridDim.x) {}
        __threadfence();
        x[gridDim.x + blockIdx.x] = x[(blockIdx.x + 1) % gridDim.x];
    }";

fn the_blocks_of_a_cooperative_grid_wait_for_each_other(device: &Device) -> Check {
    only_on(device, &["CUDA"])?;
    let rotate = device.load_foreign::<(InOut<u32>,)>(&portable("rotate", ROTATE).cooperative())?;
    let blocks = rotate.occupancy(256, 0)?.resident_blocks;
    let (stream, recording) = (device.create_stream()?, Graph::record(device)?);
    let mut x = device.zeros::<u32>(2 * blocks + 1)?;
    for stream in [&stream, &*recording] {
        // SAFETY: it is refused.
        let too_many =
            unsafe { stream.launch_foreign(&rotate, Dims::grid(blocks + 1).block(256), (&mut x,)) };
        let (asked, held) = (format!("all its {} blocks", blocks + 1), format!("holds {blocks}"));
        assert_fails(too_many, ErrorKind::InvalidArgument, &["cooperative", &asked, &held]);
        // SAFETY: there are two elements for each block and the count, which orders their use.
        unsafe { stream.launch_foreign(&rotate, Dims::grid(blocks).block(256), (&mut x,))? };
    }
    stream.replay(&recording.finish()?)?;
    let expected = Vec::from_iter((0..blocks).map(|block| 2 * ((block + 1) % blocks) as u32));
    assert_same(&x.slice(blocks..2 * blocks)?.to_vec()?, &expected);
    Ok(())
}

fn only_cuda_has_cooperative_launches(device: &Device) -> Check {
    let loaded = device.load_foreign::<StepInto>(&step_into().cooperative());
    if is_on(device, "CUDA") {
        loaded?;
    } else {
        assert_fails(loaded, ErrorKind::Unsupported, &["cooperative launches"]);
    }
    Ok(())
}
