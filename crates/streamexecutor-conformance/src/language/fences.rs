//! Blocks that hand each other data within a launch.

use streamexecutor::{Device, DeviceKind, Dims, ErrorKind, Kernel, KernelDef, kernels};

use crate::case::{Check, skip};
use crate::support::{assert_same, numbers};

part! {
    group: "fences",
    cases: [the_last_block_finishes_the_sum, a_block_may_wait_for_one_that_started_earlier],
    kernels: [handed::sum(), handed::running_sum()],
}

#[kernels]
mod handed {
    use streamexecutor::thread::*;

    #[kernel(block = 32)]
    pub fn sum(total: &mut [u32], partial: &mut [u32], done: &mut [u32], x: &[u32]) {
        let (t, own, blocks) = (thread_idx().x, block_sum(x[global_idx().x]), grid_dim().x);
        let mut is_last = false;
        if t == 0 {
            partial[block_idx().x] = own;
            fence();
            is_last = atomic_add(&mut done[0], 1) as usize == blocks - 1;
        }
        if block_any(is_last) {
            fence();
            let sum = block_sum(partial.iter().skip(t).step_by(32).sum::<u32>());
            if t == 0 {
                total[0] = sum;
                atomic_store(&mut done[0], 0);
            }
        }
    }

    /// Each block of one thread takes a ticket, and adds to the sum of the block with the one before.
    #[kernel]
    pub fn running_sum(sums: &mut [u32], ready: &mut [f32], tickets: &mut [u32], x: &[u32]) {
        let own = atomic_add(&mut tickets[0], 1) as usize;
        let mut sum = x[own];
        if own > 0 {
            while atomic_load(&ready[own - 1]) == 0.0 {}
            fence();
            sum += sums[own - 1];
        }
        sums[own] = sum;
        fence();
        atomic_store(&mut ready[own], 1.0);
    }
}

fn load<S>(device: &Device, def: KernelDef<S>) -> Check<Kernel<S>> {
    match device.load(def) {
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            skip("the device has no fence between blocks")
        }
        loaded => Ok(loaded?),
    }
}

fn the_last_block_finishes_the_sum(device: &Device) -> Check {
    const BLOCKS: usize = 150;
    let (stream, kernel) = (device.create_stream()?, load(device, handed::sum())?);
    let (mut total, mut partial, mut done) =
        (device.zeros(1)?, device.zeros(BLOCKS)?, device.zeros(1)?);
    for seed in 0..8 {
        let x = Vec::from_iter(numbers(32 * BLOCKS, seed).iter().map(|bits| bits % 1000));
        let args = (&mut total, &mut partial, &mut done, &device.upload(&x)?);
        stream.launch(&kernel, Dims::grid(BLOCKS), args)?;
        assert_eq!(total.to_vec()?, [x.iter().sum::<u32>()]);
    }
    Ok(())
}

fn a_block_may_wait_for_one_that_started_earlier(device: &Device) -> Check {
    // llvmpipe ends a loop after 65,535 turns, and other drivers promise no progress at all.
    let info = device.info();
    if device.platform().name() == "OpenCL"
        && (info.kind != DeviceKind::Cpu || info.driver.contains("rusticl"))
    {
        return skip("OpenCL does not promise that a block which has started goes on");
    }
    let x = Vec::from_iter(numbers(300, 1).iter().map(|bits| bits % 1000));
    let (mut sums, mut ready, mut tickets) =
        (device.zeros(300)?, device.zeros(300)?, device.zeros(1)?);
    let args = (&mut sums, &mut ready, &mut tickets, &device.upload(&x)?);
    device.create_stream()?.launch(
        &load(device, handed::running_sum())?,
        Dims::grid(300).block(1),
        args,
    )?;
    assert_same(&sums.to_vec()?, &Vec::from_iter((1..=300).map(|len| x[..len].iter().sum())));
    Ok(())
}
