//! Block-wide operations, which combine values in one documented order.

use streamexecutor::{Device, Dims, ErrorKind, Scalar, kernels};

use super::{BLOCKS, Block, needs_f64};
use crate::case::Check;
use crate::support::{assert_same, numbers};

part! {
    group: "language",
    cases: [
        f32_collectives_combine_in_the_documented_order,
        f64_collectives_combine_in_the_documented_order,
        integer_collectives_wrap,
        the_result_of_a_collective_may_steer_barriers,
        blocks_that_run_at_once_keep_their_collectives_apart,
    ],
    kernels: [
        block::all::<f32>(),
        block::all::<f64>(),
        block::all::<i8>(),
        block::all::<u64>(),
        block::settle(),
    ],
}

#[kernels]
mod block {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn all<T: Scalar>(out: &mut [[T; 7]], x: &[T], chosen: usize) {
        let (size, at) = (block_dim(), thread_idx());
        let t = (at.z * size.y + at.y) * size.x + at.x;
        let i = block_idx().x * size.x * size.y * size.z + t;
        let value = x[i];
        let (sum, least, most) = (block_sum(value), block_min(value), block_max(value));
        let (before, picked) = (block_exclusive_sum(value), block_broadcast(value, chosen));
        let (any, all) = (block_any(value > picked), block_all(value >= picked));
        out[i] = [sum, least, most, before, picked, (any as u8).cast(), (all as u8).cast()];
    }

    /// Halves the block's values until their sum is small, and counts the rounds.
    #[kernel(block = 37)]
    pub fn settle(x: &mut [u32]) {
        let (mut value, mut rounds) = (x[global_idx().x], 0);
        while block_sum(value) > 100 {
            value /= 2;
            rounds += 1;
            if !block_any(value > 4) {
                break;
            }
        }
        x[global_idx().x] = 1000 * rounds + value;
    }
}

type Add<T> = fn(T, T) -> T;

pub(super) fn tree<T: Copy>(group: &[T], add: Add<T>) -> T {
    let mut values = group.to_vec();
    for offset in [16, 8, 4, 2, 1] {
        for i in offset..values.len() {
            values[i - offset] = add(values[i - offset], values[i]);
        }
        values.truncate(offset);
    }
    values[0]
}

pub(super) fn exclusive_sums<T: Scalar>(values: &[T], add: Add<T>) -> Vec<T> {
    let (mut sums, mut earlier_groups) = (Vec::new(), T::ZERO);
    for group in values.chunks(32) {
        let mut scan = group.to_vec();
        for offset in [1, 2, 4, 8, 16] {
            for i in (offset..scan.len()).rev() {
                scan[i] = add(scan[i - offset], scan[i]);
            }
        }
        let within = [T::ZERO].into_iter().chain(scan.iter().copied()).take(group.len());
        sums.extend(within.map(|sum| add(earlier_groups, sum)));
        earlier_groups = add(earlier_groups, scan[group.len() - 1]);
    }
    sums
}

fn expected<T: Scalar>(values: &[T], chosen: usize, add: Add<T>) -> Vec<[T; 7]> {
    let reduce = |add| tree(&Vec::from_iter(values.chunks(32).map(|group| tree(group, add))), add);
    let (sum, least, most, picked) = (reduce(add), reduce(T::min), reduce(T::max), values[chosen]);
    let [any, all] = [most > picked, least >= picked].map(|flag| u8::from(flag).cast());
    let results = |before| [sum, least, most, before, picked, any, all];
    exclusive_sums(values, add).into_iter().map(results).collect()
}

/// Some drivers compile a kernel anew for each block, so only one type tries them all.
const FEW_BLOCKS: &[Block] = &[(7, 1, 1), (5, 3, 7)];

fn collectives<T: Scalar>(
    device: &Device,
    blocks: &[Block],
    value: fn(u32) -> T,
    add: Add<T>,
) -> Check {
    let (stream, kernel) = (device.create_stream()?, device.load(block::all::<T>())?);
    for &block in blocks {
        let threads = block.0 * block.1 * block.2;
        let x: Vec<T> = numbers(3 * threads, threads as u64).into_iter().map(value).collect();
        let (mut out, chosen) = (device.zeros(x.len())?, threads * 2 / 3);
        let args = (&mut out, &device.upload(&x)?, chosen);
        match stream.launch(&kernel, Dims::grid(3).block(block), args) {
            // A device need not allow so large a block for every kernel.
            Err(error) if threads > 256 && error.kind() == ErrorKind::InvalidArgument => continue,
            launched => launched?,
        };
        let blocks = x.chunks(threads).flat_map(|values| expected(values, chosen, add));
        assert_same(&out.to_vec()?, &Vec::from_iter(blocks));
    }
    Ok(())
}

/// Of so many magnitudes that sums in any other order round differently.
pub(super) fn uneven(bits: u32) -> f64 {
    f64::from(bits as i32) / 3.0 * 0.5f64.powi((bits % 16) as i32)
}

fn f32_collectives_combine_in_the_documented_order(device: &Device) -> Check {
    let blocks = [&BLOCKS[..], &[(999, 1, 1), (32, 32, 1)]].concat();
    collectives(device, &blocks, |bits| uneven(bits) as f32, |a, b| a + b)
}

fn f64_collectives_combine_in_the_documented_order(device: &Device) -> Check {
    needs_f64(device)?;
    collectives(device, FEW_BLOCKS, uneven, |a, b| a + b)
}

fn integer_collectives_wrap(device: &Device) -> Check {
    collectives(device, FEW_BLOCKS, |bits| bits as i8, i8::wrapping_add)?;
    collectives(device, FEW_BLOCKS, |bits| u64::from(bits) * 0xFFFF_FFFB, u64::wrapping_add)
}

fn blocks_that_run_at_once_keep_their_collectives_apart(device: &Device) -> Check {
    let (kernel, x) = (device.load(block::all::<i8>())?, numbers(7 * 1500, 3));
    let x = Vec::from_iter(x.into_iter().map(|bits| bits as i8));
    let mut out = device.zeros(x.len())?;
    let args = (&mut out, &device.upload(&x)?, 4);
    device.create_stream()?.launch(&kernel, Dims::cover(x.len()).block(7), args)?;
    let blocks = x.chunks(7).flat_map(|values| expected(values, 4, i8::wrapping_add));
    assert_same(&out.to_vec()?, &Vec::from_iter(blocks));
    Ok(())
}

fn the_result_of_a_collective_may_steer_barriers(device: &Device) -> Check {
    let limits = [2, 9, 100, 70_000].into_iter().flat_map(|limit| [limit; 37]);
    let mut model: Vec<u32> = numbers(4 * 37, 1).iter().zip(limits).map(|(x, n)| x % n).collect();
    let (kernel, mut x) = (device.load(block::settle())?, device.upload(&model)?);
    device.create_stream()?.launch(&kernel, Dims::grid(4), (&mut x,))?;
    for block in model.chunks_mut(37) {
        let mut rounds = 0;
        while block.iter().sum::<u32>() > 100 && (rounds == 0 || block.iter().any(|&x| x > 4)) {
            block.iter_mut().for_each(|x| *x /= 2);
            rounds += 1;
        }
        block.iter_mut().for_each(|x| *x += 1000 * rounds);
    }
    assert_same(&x.to_vec()?, &model);
    Ok(())
}
