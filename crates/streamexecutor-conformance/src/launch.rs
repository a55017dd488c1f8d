//! Grids, arguments and shared memory, and the lifetimes of what a launch uses.

use std::any::Any;
use std::thread;

use streamexecutor::{Device, Dims, ErrorKind, Float4, SharedMemory, kernels};

use crate::case::{Check, skip};
use crate::kernels::{after_steps, step, step_into};
use crate::support::*;

part! {
    group: "launch",
    cases: [
        saxpy_gives_the_known_answer,
        a_swap_through_shared_memory_gives_the_known_answer,
        every_thread_knows_its_place,
        bad_grids_and_blocks_are_refused,
        empty_grids_and_arguments_do_nothing,
        slices_work_at_any_offset,
        sixteen_arguments_of_every_shape_arrive,
        aligned_values_arrive_after_values_of_any_size,
        shared_arguments_do_not_overlap,
        shared_memory_works_up_to_its_limit,
        kernels_and_memory_of_another_device_are_refused,
        a_launch_outlives_its_handles,
        reading_a_result_does_not_wait_for_later_work,
        launches_on_two_streams_keep_program_order,
        two_devices_interleave_on_one_thread,
        handles_move_to_a_thread_and_drop_in_any_order,
    ],
    kernels: [
        step(),
        step_into(),
        launch::saxpy(),
        launch::swap(),
        launch::place(),
        launch::nothing(),
        launch::widen(),
        launch::arguments(),
        launch::aligned::<1>(),
        launch::regions(),
    ],
}

#[kernels]
mod launch {
    use streamexecutor::SharedMemory;
    use streamexecutor::thread::*;

    #[kernel]
    pub fn saxpy(a: f32, x: &mut [f32], y: &[f32]) {
        let i = global_idx().x;
        if i < x.len() {
            x[i] = a * x[i] + y[i];
        }
    }

    #[kernel]
    pub fn swap(x: &mut [i32], mut tile: SharedMemory<i32>) {
        let t = thread_idx().x;
        tile[t] = x[t];
        sync_threads();
        x[t] = tile[t ^ 1];
    }

    fn axes(dim: Dim3) -> [usize; 3] {
        [dim.x, dim.y, dim.z]
    }

    #[kernel]
    pub fn place(out: &mut [[[usize; 3]; 4]]) {
        let (at, block, grid) = (global_idx(), block_dim(), grid_dim());
        let i = (at.z * grid.y * block.y + at.y) * grid.x * block.x + at.x;
        out[i] = [axes(thread_idx()), axes(block_idx()), axes(block), axes(grid)];
    }

    #[kernel(block = (1, 8))]
    pub fn nothing() {}

    #[kernel]
    pub fn widen(out: &mut [u16], bytes: &[u8]) {
        let i = global_idx().x;
        if i < out.len() {
            out[i] = bytes[i] as u16 + bytes.len() as u16;
        }
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Inner {
        pub bytes: [u8; 3],
        pub tag: i8,
        pub count: u32,
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Outer {
        pub vector: Float4,
        pub inner: Inner,
        pub wide: i64,
    }

    #[kernel]
    pub fn arguments(
        a: u8,
        outer: Outer,
        yes: bool,
        b: i16,
        structs: &mut [Outer],
        c: u64,
        no: bool,
        vector: Float4,
        d: i8,
        array: [u16; 3],
        e: f32,
        out: &mut [i64],
        pair: Float2,
        half: f16,
        f: isize,
        inner: Inner,
    ) {
        structs[0] = outer;
        structs[1] = Outer { vector, inner, wide: f as i64 };
        out[0] = a as i64 + 1000 * yes as i64 + 2000 * no as i64;
        out[1] = b as i64 * d as i64;
        out[2] = c as i64;
        out[3] = array[a as usize % 3] as i64;
        out[4] = (e + pair.x * pair.y + half.to_f32()) as i64;
    }

    #[derive(Clone, Copy)]
    #[repr(align(64))]
    pub struct Line {
        pub words: [u32; 16],
    }

    #[kernel]
    pub fn aligned<const N: usize>(x: &mut [u32], words: [u32; N], vector: Float4, line: Line) {
        x[0] = words[x[0] as usize] + vector.w as u32 + line.words[x[1] as usize];
    }

    /// Fills each region with its own value, and counts what is still there after all are filled.
    #[kernel(block = 64)]
    pub fn regions(
        counts: &mut [u32],
        mut bytes: SharedMemory<u8>,
        mut vectors: SharedMemory<Float4>,
        mut shorts: SharedMemory<u16>,
    ) {
        let mut fixed = shared::<[u32; 64]>();
        let t = thread_idx().x;
        fixed[t] = 4;
        for i in (t..bytes.len()).step_by(64) {
            bytes[i] = 1;
        }
        if t < vectors.len() {
            vectors[t] = Float4::splat(2.2);
        }
        if t < shorts.len() {
            shorts[t] = 0x303;
        }
        sync_threads();
        for i in (t..bytes.len()).step_by(64) {
            atomic_add(&mut counts[0], (bytes[bytes.len() - 1 - i] == 1) as u32);
        }
        if t < vectors.len() && vectors[t].x == 2.2 && vectors[t].w == 2.2 {
            atomic_add(&mut counts[1], 1);
        }
        if t < shorts.len() && shorts[t] == 0x303 {
            atomic_add(&mut counts[2], 1);
        }
        atomic_add(&mut counts[3], (fixed[63 - t] == 4) as u32);
    }
}

fn saxpy_gives_the_known_answer(device: &Device) -> Check {
    let saxpy = device.load(launch::saxpy())?;
    assert_eq!((saxpy.name(), saxpy.demangled_name()), ("saxpy", "saxpy"));
    let mut x = device.upload(&[0.0, 1.0, 2.0, 3.0])?;
    let y = device.upload(&[4.0, 5.0, 6.0, 7.0])?;
    device.create_stream()?.launch(&saxpy, Dims::cover(4), (42.0, &mut x, &y))?;
    assert_eq!(x.to_vec()?, [4.0, 47.0, 90.0, 133.0]);
    Ok(())
}

fn a_swap_through_shared_memory_gives_the_known_answer(device: &Device) -> Check {
    let (swap, mut x) = (device.load(launch::swap())?, device.upload(&Vec::from_iter(0..12))?);
    let args = (&mut x, SharedMemory::new(12));
    device.create_stream()?.launch(&swap, Dims::grid(1).block(12), args)?;
    assert_eq!(x.to_vec()?, [1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10]);
    Ok(())
}

fn every_thread_knows_its_place(device: &Device) -> Check {
    let (stream, kernel) = (device.create_stream()?, device.load(launch::place())?);
    for (dims, block, grid) in [
        (Dims::cover(257), [256, 1, 1], [2, 1, 1]),
        (Dims::cover((17, 33)), [16, 16, 1], [2, 3, 1]),
        (Dims::cover((9, 8, 5)), [8, 8, 4], [2, 1, 2]),
        (Dims::cover((10, 3)).block(5), [5, 1, 1], [2, 3, 1]),
        (Dims::grid((2, 3, 4)).block((3, 5, 2)), [3, 5, 2], [2, 3, 4]),
        (Dims::grid((3, 2)).block((1, 1, 7)), [1, 1, 7], [3, 2, 1]),
        (Dims::grid((3, 2, 4)).block((1, 5, 2)), [1, 5, 2], [3, 2, 4]),
    ] {
        let [width, height, depth] = [0, 1, 2].map(|axis| block[axis] * grid[axis]);
        let mut out = device.zeros(width * height * depth)?;
        stream.launch(&kernel, dims, (&mut out,))?;
        let place = |i: usize| {
            let at = [i % width, i / width % height, i / width / height];
            let in_block = [0, 1, 2].map(|axis| at[axis] % block[axis]);
            [in_block, [0, 1, 2].map(|axis| at[axis] / block[axis]), block, grid]
        };
        assert_same(&out.to_vec()?, &Vec::from_iter((0..out.len()).map(place)));
    }
    Ok(())
}

fn bad_grids_and_blocks_are_refused(device: &Device) -> Check {
    let (stream, step) = (device.create_stream()?, device.load(step())?);
    let mut x = device.upload(&[1])?;
    let too_many = device.info().max_block_threads + 1;
    for dims in [
        Dims::grid(1).block(too_many),
        Dims::grid(1).block((too_many.div_ceil(2), 2)),
        Dims::grid(1).block((1 << 32, 1 << 32)),
        Dims::cover(1).block(0),
        Dims::grid(usize::MAX).block(2),
        Dims::grid((1 << 32, 1 << 32)).block(1),
        Dims::cover(usize::MAX),
    ] {
        assert_refused(stream.launch(&step, dims, (&mut x, 5)));
    }
    let fixed = device.load(launch::nothing())?;
    assert_refused(stream.launch(&fixed, Dims::grid(1).block(8), ()));
    stream.launch(&fixed, Dims::grid(1).block((1, 8)), ())?;

    stream.launch(&step, Dims::cover(1), (&mut x, 7))?.synchronize()?;
    assert_eq!(x.to_vec()?, after_steps(&[1], &[7]));
    Ok(())
}

fn empty_grids_and_arguments_do_nothing(device: &Device) -> Check {
    let (stream, step) = (device.create_stream()?, device.load(step())?);
    let (mut x, mut empty) = (device.upload(&[1, 2])?, device.alloc(0)?);
    for dims in [Dims::cover(0), Dims::grid(0), Dims::cover((5, 0)), Dims::grid((1, 1, 0))] {
        stream.launch(&step, dims, (&mut x, 5))?;
    }
    stream.launch(&step, Dims::cover(9), (&mut empty, 5))?;
    stream.launch(&step, Dims::cover(9), (x.slice_mut(2..)?, 5))?;
    stream.launch(&step, Dims::cover(2), (&mut x, 7))?.synchronize()?;
    assert_eq!(x.to_vec()?, after_steps(&[1, 2], &[7]));

    // An empty slice has no first element for a check to fall back on.
    stream.launch(&device.load(step_into())?, Dims::cover(2), (&mut x, &empty, 5))?;
    assert_faulted(stream.synchronize());
    Ok(())
}

fn slices_work_at_any_offset(device: &Device) -> Check {
    let (stream, kernel) = (device.create_stream()?, device.load(launch::widen())?);
    let bytes: Vec<u8> = numbers(2000, 1).into_iter().map(|x| x as u8).collect();
    let (input, mut out) = (device.upload(&bytes)?, device.zeros::<u16>(2000)?);
    let mut model = vec![0; 2000];
    for (from, to, len) in [(1, 3, 100), (513, 1001, 999), (1999, 0, 1)] {
        let (mut out, input) = (out.slice_mut(to..to + len)?, input.slice(from..from + len)?);
        stream.launch(&kernel, Dims::cover(len), (&mut out, &input))?;
        (0..len).for_each(|i| model[to + i] = u16::from(bytes[from + i]) + len as u16);
    }
    assert_same(&out.to_vec()?, &model);

    // Two parts of one allocation, as two arguments.
    let mut x = device.upload(&numbers(LEN, 2))?;
    let (low, high) = x.split_at_mut(5003)?;
    stream.launch(&device.load(step_into())?, Dims::cover(5003), (low, &high, 1))?;
    let high = &numbers(LEN, 2)[5003..];
    assert_same(&x.to_vec()?, &[&after_steps(&high[..5003], &[1]), high].concat());
    Ok(())
}

fn sixteen_arguments_of_every_shape_arrive(device: &Device) -> Check {
    use launch::{Inner, Outer};
    let inner = |n: u8| Inner { bytes: [n, n + 1, n + 2], tag: -3, count: 0xDEAD_BEEF };
    let vector = Float4::new(1.0, 2.0, 3.0, 4.0);
    let outer = Outer { vector: -vector, inner: inner(10), wide: i64::MIN + 5 };
    let (mut structs, mut out) = (device.zeros(2)?, device.zeros(5)?);
    let pair = streamexecutor::Float2::new(3.0, 100.0);
    let half = streamexecutor::half::f16::from_f32(20.0);
    #[rustfmt::skip]
    let args = (
        200, outer, true, -300, &mut structs, 1 << 50, false, vector,
        -7, [11, 22, 33], 4000.0, &mut out, pair, half, -9, inner(20),
    );
    let kernel = device.load(launch::arguments())?;
    device.create_stream()?.launch(&kernel, Dims::grid(1).block(1), args)?;
    assert_eq!(structs.to_vec()?, [outer, Outer { vector, inner: inner(20), wide: -9 }]);
    assert_eq!(out.to_vec()?, [1200, 2100, 1 << 50, 33, 4320]);
    Ok(())
}

fn aligned_values_arrive_after_values_of_any_size(device: &Device) -> Check {
    fn check<const N: usize>(device: &Device) -> Check {
        let (kernel, mut x) = (device.load(launch::aligned::<N>())?, device.upload(&[0, 15])?);
        let line = launch::Line { words: std::array::from_fn(|i| 100 * i as u32) };
        let args = (&mut x, [1; N], Float4::new(0.0, 0.0, 0.0, 20.0), line);
        device.create_stream()?.launch(&kernel, Dims::grid(1).block(1), args)?;
        assert_eq!(x.to_vec()?, [1521, 15]);
        Ok(())
    }
    check::<1>(device)?;
    check::<3>(device)
}

/// Launches `regions` with these lengths, and checks that each kept all of its elements.
fn regions(device: &Device, [bytes, vectors, shorts]: [usize; 3]) -> streamexecutor::Result<()> {
    let (kernel, mut counts) = (device.load(launch::regions())?, device.zeros(4)?);
    let (a, b, c) =
        (SharedMemory::new(bytes), SharedMemory::new(vectors), SharedMemory::new(shorts));
    device.create_stream()?.launch(&kernel, Dims::grid(1), (&mut counts, a, b, c))?;
    assert_eq!(counts.to_vec()?, [bytes, vectors, shorts, 64].map(|len| len as u32));
    Ok(())
}

fn shared_arguments_do_not_overlap(device: &Device) -> Check {
    for lens in [[3, 5, 7], [0, 64, 1], [129, 0, 0], [0, 0, 0]] {
        regions(device, lens)?;
    }
    assert_refused(regions(device, [1, usize::MAX / 16 + 2, 1]));
    assert_refused(regions(device, [usize::MAX, 1, 1]));
    Ok(())
}

fn shared_memory_works_up_to_its_limit(device: &Device) -> Check {
    let most = device.load(launch::regions())?.max_dynamic_shared_bytes();
    let device_most = device.info().max_shared_bytes;
    assert!((device_most - 2048..=device_most - 256).contains(&most), "{most} of {device_most}");
    let refusal = regions(device, [most + 1, 0, 0]);
    assert_fails(refusal, ErrorKind::InvalidArgument, &[&most.to_string()]);
    regions(device, [most, 0, 0])?;
    if most < 48 << 10 {
        return skip(format!("its limit of {most} bytes holds, but is below 48 KiB"));
    }
    // CUDA allows 48 KiB in all unless it is asked for more.
    Ok(regions(device, [48 << 10, 0, 0])?)
}

fn kernels_and_memory_of_another_device_are_refused(device: &Device) -> Check {
    let (stream, own_kernel) = (device.create_stream()?, device.load(step())?);
    let mut own = device.upload(&[1])?;
    for other in other_devices(device)? {
        let mut foreign = other.upload(&[2])?;
        assert_refused(stream.launch(&other.load(step())?, Dims::cover(1), (&mut own, 1)));
        assert_refused(stream.launch(&own_kernel, Dims::cover(1), (&mut foreign, 1)));
        stream.synchronize()?;
        assert_eq!((own.to_vec()?, foreign.to_vec()?), (vec![1], vec![2]));
    }
    Ok(())
}

fn a_launch_outlives_its_handles(device: &Device) -> Check {
    let disposals: [fn(Box<dyn Any>); 2] = [drop, std::mem::forget];
    // What is forgotten leaks, so that is done only where it costs a driver nothing.
    for dispose in &disposals[..if device.platform().name() == "Host" { 2 } else { 1 }] {
        let (stream, kernel) = (device.create_stream()?, device.load(step_into())?);
        let (input, mut middle) = (device.upload(&numbers(LEN, 1))?, device.alloc(LEN)?);
        let mut out = device.alloc(LEN)?;
        let hold = Hold::new(&stream)?;
        stream.launch(&kernel, Dims::cover(LEN), (&mut middle, &input, 1))?;
        stream.launch(&kernel, Dims::cover(LEN), (&mut out, &middle, 2))?;
        dispose(Box::new((stream.record()?, input, middle, kernel, stream)));
        churn(device)?;
        hold.release();
        assert_same(&out.to_vec()?, &after_steps(&numbers(LEN, 1), &[1, 2]));
    }
    Ok(())
}

fn reading_a_result_does_not_wait_for_later_work(device: &Device) -> Check {
    let (stream, mut x) = (device.create_stream()?, device.upload(&numbers(LEN, 1))?);
    stream.launch(&device.load(step())?, Dims::cover(LEN), (&mut x, 1))?;
    let _hold = Hold::new(&stream)?;
    assert_same(&x.to_vec()?, &after_steps(&numbers(LEN, 1), &[1]));
    Ok(())
}

fn launches_on_two_streams_keep_program_order(device: &Device) -> Check {
    let (streams, step) =
        ([device.create_stream()?, device.create_stream()?], device.load(step())?);
    let (mut x, keys) = (device.upload(&numbers(LEN, 1))?, numbers(24, 2));
    let hold = Hold::new(&streams[0])?;
    for &key in &keys {
        streams[key as usize % 2].launch(&step, Dims::cover(LEN), (&mut x, key))?;
    }
    hold.release();
    assert_same(&x.to_vec()?, &after_steps(&numbers(LEN, 1), &keys));
    Ok(())
}

fn two_devices_interleave_on_one_thread(device: &Device) -> Check {
    for other in other_devices(device)? {
        let (here, there) = (device.create_stream()?, other.create_stream()?);
        let (step_here, step_there) = (device.load(step())?, other.load(step())?);
        let (mut x, mut y) = (device.upload(&numbers(LEN, 1))?, other.alloc(LEN)?);
        for key in [1, 3] {
            here.launch(&step_here, Dims::cover(LEN), (&mut x, key))?.copy(&x, &mut y)?;
            there.launch(&step_there, Dims::cover(LEN), (&mut y, key + 1))?.copy(&y, &mut x)?;
        }
        assert_same(&x.to_vec()?, &after_steps(&numbers(LEN, 1), &[1, 2, 3, 4]));
    }
    Ok(())
}

fn handles_move_to_a_thread_and_drop_in_any_order(device: &Device) -> Check {
    for order in 0..24 {
        let (stream, kernel) = (device.create_stream()?, device.load(step_into())?);
        let (input, mut out) = (device.upload(&[1, 2, 3])?, device.alloc(3)?);
        let on_new_thread = move || -> Check<_> {
            stream.launch(&kernel, Dims::cover(3), (&mut out, &input, order as u32))?;
            let event = Box::new(stream.record()?);
            let mut handles: Vec<Box<dyn Any>> =
                vec![event, Box::new(stream), Box::new(kernel), Box::new(input)];
            // The digits of `order` in factorial base name a permutation.
            for place in [6, 2, 1, 1] {
                handles.remove(order / place % handles.len());
            }
            Ok(out)
        };
        let out = thread::spawn(on_new_thread).join().expect("the thread failed")?;
        assert_eq!(out.to_vec()?, after_steps(&[1, 2, 3], &[order as u32]));
    }
    Ok(())
}
