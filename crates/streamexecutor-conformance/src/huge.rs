//! Sizes past 16 and 32 bits.

use streamexecutor::{Device, Dims, ErrorKind, Graph, kernels};

use crate::case::{Check, skip};
use crate::kernels::{after_steps, step};
use crate::support::*;

part! {
    group: "huge",
    cases: [
        memory_past_four_gibibytes_works_or_names_the_limit,
        scattered_accesses_and_strips_reach_past_two_gibibytes,
        grids_past_65535_blocks_work_along_every_axis,
        a_fault_in_a_tall_grid_names_its_index,
        a_producer_may_outrun_the_device,
        the_remaining_blocks_of_a_faulted_launch_do_nothing,
    ],
    kernels: [far::alone(), far::together(), far::reverse_tail(), far::spread(), far::places()],
}

#[kernels]
mod far {
    use streamexecutor::thread::*;

    /// The first block to start faults. Each of the others is counted, and works for a while.
    fn first_faults(counts: &mut [u32]) {
        let mut hash = atomic_add(&mut counts[0], 1);
        assert!(hash != 0, "the first");
        for round in 0..10_000 {
            hash = hash.wrapping_mul(hash) ^ round;
        }
        atomic_xor(&mut counts[1], hash);
    }

    #[kernel(block = 1)]
    pub fn alone(counts: &mut [u32]) {
        first_faults(counts);
    }

    #[kernel(block = 2)]
    pub fn together(counts: &mut [u32]) {
        sync_threads();
        if thread_idx().x == 1 {
            first_faults(counts);
        }
        sync_threads();
    }

    #[kernel(block = 16)]
    pub fn reverse_tail(bytes: &mut [u8]) {
        let t = thread_idx().x;
        let moved = bytes[bytes.len() - 1 - t];
        sync_threads();
        bytes[bytes.len() - 16 + t] = moved;
    }

    /// Each thread has four words at its start, and two among the last 64.
    #[kernel(block = 32)]
    pub fn spread(words: &mut [u32], starts: &[u32]) {
        let t = thread_idx().x;
        let (own, last) = (starts[t] as usize, words.len() - 64 + 2 * t);
        (words[own], words[own + 1], words[own + 2]) = (t as u32, 100, 200);
        sync_threads();
        (words[last], words[last + 1]) = (words[own] + words[own + 1], words[own + 2]);
        sync_threads();
        words[own + 3] = words[last] + words[last + 1];
        sync_threads();
        words[last + 1] = words[starts[31 - t] as usize + 3];
    }

    /// Each thread counts its runs, and notes its block and the grid.
    #[kernel]
    pub fn places(out: &mut [[u32; 7]]) {
        let (at, block, grid) = (global_idx(), block_idx(), grid_dim());
        let cell = &mut out[(at.z * grid.y * block_dim().y + at.y) * grid.x + at.x];
        cell[0] += 1;
        (cell[1], cell[2], cell[3]) = (block.x as u32, block.y as u32, block.z as u32);
        (cell[4], cell[5], cell[6]) = (grid.x as u32, grid.y as u32, grid.z as u32);
    }
}

fn memory_past_four_gibibytes_works_or_names_the_limit(device: &Device) -> Check {
    let len = (1 << 32) + 7;
    if device.info().max_alloc_bytes < len {
        let limit = device.info().max_alloc_bytes.to_string();
        assert_fails(device.alloc::<u8>(len), ErrorKind::OutOfMemory, &[&limit]);
        return Ok(());
    }
    if device.info().memory_bytes < 2 * len {
        return skip("it would take more than half of the device's memory");
    }
    let stream = device.create_stream()?;
    let mut bytes = match device.alloc::<u8>(len) {
        Err(error) if error.kind() == ErrorKind::OutOfMemory => return skip(error.to_string()),
        allocated => allocated?,
    };
    stream.fill(&mut bytes, 0xEE)?;
    bytes.slice_mut(len - 3..)?.copy_from_slice(&[1, 2, 3])?;
    stream.launch(&device.load(far::reverse_tail())?, Dims::grid(1), (&mut bytes,))?;
    let tail = bytes.slice(len - 17..)?.to_vec()?;
    assert_eq!(tail, [&[0xEE, 3, 2, 1][..], &[0xEE; 13]].concat());
    for start in [0, 1 << 31] {
        assert_eq!(bytes.slice(start..start + 16)?.to_vec()?, [0xEE; 16]);
    }
    drop(bytes);
    Ok(device.trim()?)
}

fn scattered_accesses_and_strips_reach_past_two_gibibytes(device: &Device) -> Check {
    let len = (1 << 29) + 1000;
    if device.info().max_alloc_bytes.min(device.info().memory_bytes / 2) < 4 * len {
        return skip("the device has too little memory");
    }
    let mut words = match device.alloc::<u32>(len) {
        Err(error) if error.kind() == ErrorKind::OutOfMemory => return skip(error.to_string()),
        allocated => allocated?,
    };
    // Near the start, across the last offset that fits an `i32`, and beyond it.
    let start = |t: u32| [0, (1 << 29) - 42, (1 << 29) + 500][t as usize % 3] + 4 * t;
    let starts = device.upload(&Vec::from_iter((0..32).map(start)))?;
    let (stream, kernel) = (device.create_stream()?, device.load(far::spread())?);
    stream.launch(&kernel, Dims::grid(1), (&mut words, &starts))?;
    for t in 0..32 {
        let own = start(t) as usize;
        assert_eq!(words.slice(own..own + 4)?.to_vec()?, [t, 100, 200, t + 300]);
    }
    let last = Vec::from_iter((0..32).flat_map(|t| [t + 100, 331 - t]));
    assert_same(&words.slice(len - 64..)?.to_vec()?, &last);
    drop(words);
    Ok(device.trim()?)
}

fn grids_past_65535_blocks_work_along_every_axis(device: &Device) -> Check {
    let (stream, kernel) = (device.create_stream()?, device.load(far::places())?);
    assert!(kernel.max_grid().iter().all(|&blocks| blocks >= i32::MAX as usize));
    for [x, y, z] in [[70_001, 1, 1], [1, 65_535, 1], [2, 65_536, 1], [1, 2, 70_001]] {
        let mut out = device.zeros(2 * x * y * z)?;
        let dims = Dims::grid((x, y, z)).block((1, 2));
        stream.launch(&kernel, dims, (&mut out,))?;
        let recording = Graph::record(device)?;
        recording.launch(&kernel, dims, (&mut out,))?;
        stream.replay(&recording.finish()?)?;
        let place = |i: usize| [2, i % x, i / x / 2 % y, i / x / 2 / y, x, y, z].map(|n| n as u32);
        assert_same(&out.to_vec()?, &Vec::from_iter((0..out.len()).map(place)));
    }
    Ok(())
}

fn a_fault_in_a_tall_grid_names_its_index(device: &Device) -> Check {
    let (stream, mut out) = (device.create_stream()?, device.zeros(70_000)?);
    stream.launch(
        &device.load(far::places())?,
        Dims::grid((1, 1, 70_001)).block(1),
        (&mut out,),
    )?;
    assert_fails(stream.synchronize(), ErrorKind::Fault, &["places", "index 70000 "]);
    Ok(())
}

fn a_producer_may_outrun_the_device(device: &Device) -> Check {
    let (stream, kernel) = (device.create_stream()?, device.load(step())?);
    let (mut x, keys) = (device.upload(&[1, 2])?, numbers(40_000, 1));
    // More than a stream queues, so the producer is held back until the stream is released.
    Hold::new(&stream)?.release_during(|| {
        let dims = Dims::grid(1).block(2);
        keys.iter().try_for_each(|&key| stream.launch(&kernel, dims, (&mut x, key)).map(drop))
    })?;
    assert_eq!(x.to_vec()?, after_steps(&[1, 2], &keys));
    Ok(())
}

fn the_remaining_blocks_of_a_faulted_launch_do_nothing(device: &Device) -> Check {
    // Far more than any device runs at once.
    let blocks = 1 << 18;
    for def in [far::alone(), far::together()] {
        let (stream, mut counts) = (device.create_stream()?, device.zeros::<u32>(2)?);
        stream.launch(&device.load(def)?, Dims::grid(blocks), (&mut counts,))?;
        assert_fails(stream.synchronize(), ErrorKind::Fault, &["the first"]);
        counts.clear_fault()?;
        let started = counts.to_vec()?[0] as usize;
        assert!(started < blocks / 4, "{started} blocks of `{}` ran", def.name());
    }
    Ok(())
}
