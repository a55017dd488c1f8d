//! Each thread runs once, in its own place, however a back end reshapes or cuts up the launch.

use streamexecutor::{Device, Dims, Priority, kernels};

use crate::case::Check;
use crate::support::assert_same;

part! {
    group: "language",
    cases: [a_thread_that_is_alone_in_its_block_runs_once, a_priority_changes_no_result],
    kernels: [once::fixed(), once::free(), once::locate()],
}

#[kernels]
mod once {
    use streamexecutor::thread::*;

    fn count_and_add(runs: &mut [u32], sums: &mut [u32], x: &[u32]) {
        runs[block_idx().x] += 1;
        for value in x {
            sums[block_idx().x] += value;
        }
    }

    #[kernel(block = 1)]
    pub fn fixed(runs: &mut [u32], sums: &mut [u32], x: &[u32]) {
        count_and_add(runs, sums, x);
    }

    #[kernel]
    pub fn free(runs: &mut [u32], sums: &mut [u32], x: &[u32]) {
        count_and_add(runs, sums, x);
        if x.len() > 100 {
            sync_threads();
        }
    }

    /// The index that it reads keeps a check in the kernel.
    #[kernel]
    pub fn locate(out: &mut [[usize; 3]], order: &[usize]) {
        let i = global_idx().x;
        let threads = block_sum(1u32) as usize;
        let [runs, ..] = out[order[i]];
        out[order[i]] = [runs + 1, block_idx().x, grid_dim().x * threads];
    }
}

fn a_thread_that_is_alone_in_its_block_runs_once(device: &Device) -> Check {
    let (stream, x) = (device.create_stream()?, device.upload(&[1, 2, 3, 4, 5])?);
    for kernel in [device.load(once::fixed())?, device.load(once::free())?] {
        let (mut runs, mut sums) = (device.zeros(3)?, device.zeros(3)?);
        stream.launch(&kernel, Dims::grid(3).block(1), (&mut runs, &mut sums, &x))?;
        assert_same(&runs.to_vec()?, &[1; 3]);
        assert_same(&sums.to_vec()?, &[15; 3]);
    }
    Ok(())
}

fn a_priority_changes_no_result(device: &Device) -> Check {
    let (blocks, threads) = (67, 4);
    let (kernel, len) = (device.load(once::locate())?, blocks * threads);
    let order = device.upload(&Vec::from_iter(0..len))?;
    let streams = [Priority::Low, Priority::Normal, Priority::High];
    for stream in &streams.map(|priority| device.create_stream_with_priority(priority)) {
        let (stream, mut out) = (stream.as_ref().map_err(Clone::clone)?, device.zeros(len)?);
        stream.launch(&kernel, Dims::grid(blocks).block(threads), (&mut out, &order))?;
        assert_same(&out.to_vec()?, &Vec::from_iter((0..len).map(|i| [1, i / threads, len])));
    }
    Ok(())
}
