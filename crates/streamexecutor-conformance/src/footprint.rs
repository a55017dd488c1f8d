//! Kernels with large arrays of their own, large arguments and large tables.

use streamexecutor::{Device, Dims, ErrorKind, Graph, kernels};

use crate::case::Check;
use crate::support::*;

part! {
    group: "huge",
    cases: [
        the_largest_arrays_run_in_any_block_or_are_refused,
        large_values_arrive_or_are_refused_by_name,
        a_table_may_be_larger_than_constant_memory,
    ],
    kernels: [big::own_array(), big::own_array_in_fixed_block(), big::weigh::<600>()],
}

const fn squares<const N: usize>() -> [u64; N] {
    let (mut table, mut i) = ([0; N], 0);
    while i < N {
        table[i] = (i * i) as u64;
        i += 1;
    }
    table
}

#[kernels]
mod big {
    use streamexecutor::thread::*;

    /// Stores one more than the thread's number, by way of as large an array as a thread may have.
    fn through_array(out: &mut [u32], waits: bool) {
        let (t, block) = (thread_idx(), block_dim());
        let i = (t.z * block.y + t.y) * block.x + t.x;
        let mut own = [0u64; 2048];
        own[i] = i as u64;
        own[2047 - i] = 1;
        if waits {
            sync_threads();
        }
        out[i] = (own[out[i] as usize + i] + own[2047 - i - out[i] as usize]) as u32;
    }

    #[kernel]
    pub fn own_array(out: &mut [u32]) {
        through_array(out, false);
    }

    #[kernel(block = (32, 32))]
    pub fn own_array_in_fixed_block(out: &mut [u32]) {
        through_array(out, true);
    }

    #[derive(Clone, Copy)]
    pub struct Layer {
        pub scale: Float4,
        pub offsets: [u32; 4],
    }

    #[kernel]
    pub fn weigh<const N: usize>(x: &mut [u32], bias: u8, weights: [u32; N], layer: Layer) {
        let at = x[global_idx().x] as usize;
        x[global_idx().x] =
            weights[at] * layer.scale.y as u32 + layer.offsets[at % 4] + bias as u32;
    }

    const SIGNS: [[i8; 3]; 2] = [[1, -1, 1], [-1, 1, -1]];
    static SQUARES: [u64; 9000] = super::squares();

    #[kernel]
    pub fn look_up(x: &mut [i64]) {
        let at = x[global_idx().x] as usize;
        x[global_idx().x] = SIGNS[at % 2][at % 3] as i64 * SQUARES[at] as i64;
    }
}

fn the_largest_arrays_run_in_any_block_or_are_refused(device: &Device) -> Check {
    let (free, fixed) =
        (device.load(big::own_array())?, device.load(big::own_array_in_fixed_block())?);
    let (stream, one) = (device.create_stream()?, Dims::grid(1));
    let most = free.max_block_threads();
    for (kernel, dims, threads) in [
        (&free, one.block(most), most),
        (&free, one.block((1, 1024)), 1024),
        (&free, one.block((16, 8, 8)), 1024),
        (&fixed, one, 1024),
    ] {
        let (mut direct, mut replayed) = (device.zeros(threads)?, device.zeros(threads)?);
        let recording = Graph::record(device)?;
        let launched = stream.launch(kernel, dims, (&mut direct,));
        let recorded = recording.launch(kernel, dims, (&mut replayed,)).map(drop);
        if threads > kernel.max_block_threads() {
            assert_refused(launched);
            assert_refused(recorded);
            continue;
        }
        launched.and(recorded)?;
        stream.replay(&recording.finish()?)?;
        for out in [direct, replayed] {
            assert_same(&out.to_vec()?, &Vec::from_iter(1..=threads as u32));
        }
    }
    let mut out = device.zeros(256)?;
    stream.launch(&free, one, (&mut out,))?;
    assert_eq!(out.to_vec()?[0], 1);
    Ok(())
}

fn large_values_arrive_or_are_refused_by_name(device: &Device) -> Check {
    fn check<const N: usize>(device: &Device) -> Check {
        let (stream, kernel) = (device.create_stream()?, device.load(big::weigh::<N>())?);
        let scale = streamexecutor::Float4::new(0.0, 10.0, 0.0, 0.0);
        let layer = big::Layer { scale, offsets: [100, 200, 300, 400] };
        let weights = |first: u32| std::array::from_fn(|i| first + i as u32);
        let (mut x, last) = (device.upload(&[1, N as u32 - 1, 1, 1])?, N as u32 - 1);
        let (recording, dims) = (Graph::record(device)?, Dims::grid(1).block(1));
        recording.launch(&kernel, dims, (x.slice_mut(3..)?, 4, weights(9000), layer))?;
        for (at, first) in [1000, 1000, 2000].into_iter().enumerate() {
            stream.launch(&kernel, dims, (x.slice_mut(at..)?, at as u8, weights(first), layer))?;
        }
        stream.replay(&recording.finish()?)?;
        assert_eq!(x.to_vec()?, [10_210, 10_401 + 10 * last, 20_212, 90_214]);
        Ok(())
    }
    check::<600>(device)?;
    match device.load(big::weigh::<9000>()) {
        Ok(_) => check::<9000>(device)?,
        refused => assert_fails(refused, ErrorKind::Unsupported, &["`weights`", "36000"]),
    }
    Ok(())
}

fn a_table_may_be_larger_than_constant_memory(device: &Device) -> Check {
    let (stream, mut x) = (device.create_stream()?, device.upload(&[2, 3, 8999])?);
    stream.launch(&device.load(big::look_up())?, Dims::grid(1).block(3), (&mut x,))?;
    assert_eq!(x.to_vec()?, [4, -9, -8999 * 8999]);
    Ok(())
}
