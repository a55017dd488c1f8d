//! Warp calls, in blocks of any shape and in warps that part from each other.

use streamexecutor::{Device, Dims, ErrorKind, In, InOut, KernelDef, Scalar, kernels};

use super::collectives::{exclusive_sums, tree, uneven};
use super::{Block, needs_f64};
use crate::case::Check;
use crate::support::{assert_fails, assert_same, numbers};

part! {
    group: "language",
    cases: [
        warp_calls_combine_in_the_documented_order,
        warp_calls_take_numbers_of_any_width,
        warps_loop_and_return_apart_from_each_other,
        a_warp_shares_memory_at_its_own_barrier,
        a_faulted_lane_strands_no_warp_call,
        a_shuffle_that_steers_needs_its_lane,
    ],
    kernels: [
        warp::any_block::<f32>(),
        warp::two_warps::<i16>(),
        warp::rows::<96>(),
        warp::rotate(),
        warp::follow(),
    ],
}

#[kernels]
mod warp {
    use streamexecutor::thread::*;

    fn all<T: Scalar>(out: &mut [[T; 12]], x: &[T], by: usize) {
        let (size, lane) = (block_dim(), lane_idx());
        let i = block_idx().x * size.x * size.y * size.z + warp_idx() * WARP + lane;
        let value = x[i];
        let picked = warp_shuffle(value, by);
        let ballot = warp_ballot(value > picked);
        let votes = warp_any(value > picked) as u32 + 2 * warp_all(value >= picked) as u32;
        out[i] = [
            warp_sum(value),
            warp_min(value),
            warp_max(value),
            warp_exclusive_sum(value),
            picked,
            warp_shuffle(value, lane * 7 % 37),
            warp_shuffle_xor(value, by),
            warp_shuffle_up(value, by),
            warp_shuffle_down(value, by),
            (ballot >> 16).cast(),
            (ballot & 0xFFFF).cast(),
            votes.cast(),
        ];
    }

    #[kernel]
    pub fn any_block<T: Scalar>(out: &mut [[T; 12]], x: &[T], by: usize) {
        all(out, x, by);
    }

    #[kernel(block = (32, 2))]
    pub fn two_warps<T: Scalar>(out: &mut [[T; 12]], x: &[T], by: usize) {
        all(out, x, by);
    }

    /// A warp for each row, which it halves until the sum is small. Empty rows are left alone.
    #[kernel(block = N)]
    pub fn rows<const N: usize>(out: &mut [u32], starts: &[u32], x: &[u32]) {
        let row = global_idx().x / WARP;
        if row >= out.len() || starts[row] == starts[row + 1] {
            return;
        }
        let (start, end) = (starts[row] as usize, starts[row + 1] as usize);
        let mut total = 0;
        for first in (start..end).step_by(WARP) {
            let mut value = if first + lane_idx() < end { x[first + lane_idx()] } else { 0 };
            if warp_all(value % 8 != 0) {
                continue;
            }
            while warp_sum(value) > 1000 {
                value /= 2;
            }
            total += warp_shuffle(warp_exclusive_sum(value), WARP - 1);
        }
        if lane_idx() != 0 {
            return;
        }
        out[row] = total;
    }

    /// Warp `w` rotates its values `w` times through shared memory. Then the first adds up the block.
    #[kernel(block = (10, 10))]
    pub fn rotate(x: &mut [u32]) {
        let (mut tile, mut sums) = (shared::<[u32; 100]>(), shared::<[u32; 4]>());
        let t = thread_idx().y * 10 + thread_idx().x;
        let (i, first) = (block_idx().x * 100 + t, t / WARP * WARP);
        let mut value = x[i];
        for _ in 0..t / WARP {
            tile[t] = value;
            sync_warp();
            value = tile[first + (lane_idx() + 1) % WARP.min(100 - first)];
            sync_warp();
        }
        let sum = warp_sum(value);
        if lane_idx() == 0 {
            sums[warp_idx()] = sum;
        }
        sync_threads();
        if t < WARP {
            value = warp_sum(if t < 4 { sums[t] } else { 0 });
        }
        x[i] = value;
    }

    /// Follows links until that of lane `leader` is zero, and counts the warp's steps.
    #[kernel(block = 40)]
    pub fn follow(steps: &mut [u32], links: &[u32], leader: usize) {
        let (mut at, mut count) = (global_idx().x as u32, 0);
        while warp_shuffle(at, leader) != 0 {
            at = links[at as usize];
            count += warp_sum(1u32);
        }
        steps[global_idx().x] = count;
    }
}

type Add<T> = fn(T, T) -> T;

fn expected<T: Scalar>(warp: &[T], by: usize, add: Add<T>) -> Vec<[T; 12]> {
    let of = |other: Option<usize>, own: usize| {
        *other.and_then(|lane| warp.get(lane)).unwrap_or(&warp[own])
    };
    let lanes = 0..warp.len();
    let ballot =
        lanes.clone().fold(0u32, |bits, l| bits | u32::from(warp[l] > of(Some(by), l)) << l);
    let votes =
        u32::from(ballot != 0) + 2 * u32::from(lanes.clone().all(|l| warp[l] >= of(Some(by), l)));
    let before = exclusive_sums(warp, add);
    let results = |l: usize| {
        [
            tree(warp, add),
            tree(warp, T::min),
            tree(warp, T::max),
            before[l],
            of(Some(by), l),
            of(Some(l * 7 % 37), l),
            of(Some(l ^ by), l),
            of(l.checked_sub(by), l),
            of(l.checked_add(by), l),
            (ballot >> 16).cast(),
            (ballot & 0xFFFF).cast(),
            votes.cast(),
        ]
    };
    lanes.map(results).collect()
}

fn calls<T: Scalar>(
    device: &Device,
    def: KernelDef<(InOut<[T; 12]>, In<T>, usize)>,
    blocks: &[Block],
    value: fn(u32) -> T,
    add: Add<T>,
) -> Check {
    let (stream, kernel) = (device.create_stream()?, device.load(def)?);
    for &block in blocks {
        let threads = block.0 * block.1 * block.2;
        let x: Vec<T> = numbers(2 * threads, threads as u64).into_iter().map(value).collect();
        let (mut out, input) = (device.zeros(x.len())?, device.upload(&x)?);
        for by in [0, 3, 20, 32, (1 << 32) + 1, usize::MAX] {
            stream.launch(&kernel, Dims::grid(2).block(block), (&mut out, &input, by))?;
            let warps = x.chunks(threads).flat_map(|block| block.chunks(32));
            assert_same(
                &out.to_vec()?,
                &Vec::from_iter(warps.flat_map(|warp| expected(warp, by, add))),
            );
        }
    }
    Ok(())
}

fn warp_calls_combine_in_the_documented_order(device: &Device) -> Check {
    let blocks = [(5, 3, 7), (48, 1, 1), (1, 37, 1), (256, 1, 1)];
    calls(device, warp::any_block(), &blocks, |bits| uneven(bits) as f32, |a, b| a + b)
}

fn warp_calls_take_numbers_of_any_width(device: &Device) -> Check {
    calls(device, warp::two_warps(), &[(32, 2, 1)], |bits| bits as i16, i16::wrapping_add)?;
    needs_f64(device)?;
    calls(device, warp::two_warps(), &[(32, 2, 1)], uneven, |a, b| a + b)
}

fn warps_loop_and_return_apart_from_each_other(device: &Device) -> Check {
    let starts = [0u32, 0, 5, 37, 37, 200, 264, 265, 400];
    let x = Vec::from_iter(numbers(400, 1).iter().map(|bits| (bits % 5000) >> (bits % 7)));
    let mut out = device.upload(&[7; 8])?;
    let args = (&mut out, &device.upload(&starts)?, &device.upload(&x)?);
    device.create_stream()?.launch(&device.load(warp::rows::<96>())?, Dims::grid(3), args)?;
    let piece = |values: &[u32]| {
        let mut values = values.to_vec();
        values.resize(32, 0);
        let is_skipped = values.iter().all(|value| value % 8 != 0);
        while values.iter().sum::<u32>() > 1000 {
            values.iter_mut().for_each(|value| *value /= 2);
        }
        if is_skipped { 0 } else { values[..31].iter().sum() }
    };
    let row = |ends: &[u32]| match &x[ends[0] as usize..ends[1] as usize] {
        [] => 7,
        values => values.chunks(32).map(piece).sum(),
    };
    assert_same(&out.to_vec()?, &Vec::from_iter(starts.windows(2).map(row)));
    Ok(())
}

fn a_warp_shares_memory_at_its_own_barrier(device: &Device) -> Check {
    let mut model = Vec::from_iter(numbers(300, 1).iter().map(|bits| bits % 1000));
    let mut x = device.upload(&model)?;
    device.create_stream()?.launch(&device.load(warp::rotate())?, Dims::grid(3), (&mut x,))?;
    for block in model.chunks_mut(100) {
        let sum = block.iter().sum();
        block.chunks_mut(32).enumerate().for_each(|(turns, warp)| warp.rotate_left(turns));
        block[..32].fill(sum);
    }
    assert_same(&x.to_vec()?, &model);
    Ok(())
}

fn follow(device: &Device, links: &[u32], leader: usize) -> streamexecutor::Result<Vec<u32>> {
    let (mut steps, stream) = (device.zeros(80)?, device.create_stream()?);
    let args = (&mut steps, &device.upload(links)?, leader);
    stream.launch(&device.load(warp::follow())?, Dims::grid(2), args)?.synchronize()?;
    steps.to_vec()
}

fn a_faulted_lane_strands_no_warp_call(device: &Device) -> Check {
    // Each leader goes round for ever, so only its neighbour's fault can end the launch.
    let links = Vec::from_iter((0..80).map(|at| if at % 8 == 5 { 1000 } else { at }));
    assert_fails(follow(device, &links, 2), ErrorKind::Fault, &["index 1000", "`links`"]);
    Ok(())
}

fn a_shuffle_that_steers_needs_its_lane(device: &Device) -> Check {
    let links = Vec::from_iter((0..80).map(|at| at / 2));
    let steps = [(32, 2), (8, 6), (32, 6), (8, 7)]
        .map(|(lanes, turns)| vec![lanes * turns; lanes as usize]);
    assert_same(&follow(device, &links, 3)?, &steps.concat());
    assert_fails(follow(device, &links, 8), ErrorKind::Fault, &["index 8", "`warp` of length 8"]);
    Ok(())
}
