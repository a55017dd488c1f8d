//! A fault ends its launch, whatever the other threads were about to do.

use streamexecutor::{Device, Dims, ErrorKind, In, InOut, KernelDef, kernels};

use crate::case::{Check, skip};
use crate::support::{assert_fails, assert_same};

part! {
    group: "language",
    cases: [
        a_fault_ends_a_barrier_loop_that_steps_over_its_end,
        a_fault_ends_a_barrier_loop_with_a_far_constant_end,
        a_fault_ends_a_nest_of_short_barrier_loops,
        no_thread_runs_a_long_loop_past_a_barrier_that_a_faulted_one_missed,
        a_fault_ends_a_block_that_is_already_waiting,
        a_long_loop_runs_to_its_end_or_is_a_fault,
    ],
    kernels: [
        ending::overstep(),
        ending::wrap(),
        ending::double(),
        ending::count::<100>(),
        ending::count::<{ usize::MAX }>(),
        ending::nest(),
        ending::after(),
        ending::wait(),
        ending::search(),
        ending::store_on_the_way_out(),
    ],
}

#[kernels]
mod ending {
    use streamexecutor::thread::*;

    const END: usize = 100;

    /// The second loop has two counters, and may skip its barrier.
    #[kernel(block = 8)]
    pub fn overstep(out: &mut [u32], x: &[u32], which: usize) {
        let (t, mut base) = (thread_idx().x, 0);
        while which == 0 && base != 100 {
            out[t] += x[base + t];
            sync_threads();
            base += 8;
        }
        let mut top = END + 1;
        while base != top {
            out[t] += x[base + t];
            (base, top) = (base + 2, top - 2);
            if base % 4 == 0 {
                continue;
            }
            sync_threads();
        }
    }

    #[kernel(block = 8)]
    pub fn wrap(out: &mut [u32], x: &[u32], which: usize) {
        let (t, mut level) = (thread_idx().x, 0u8);
        while which == 0 && level <= 250 {
            out[t] += x[level as usize + t];
            sync_threads();
            level = level / 8 * 8 + 8;
        }
        let mut width = 1;
        while width < END {
            out[t] += x[END * t];
            sync_threads();
            width &= 2;
        }
    }

    /// Only its own check needs to stay, if the launch can show that the width does not wrap.
    #[kernel(block = 8)]
    pub fn double(out: &mut [u32], x: &[u32], end: usize) {
        let (t, mut width) = (thread_idx().x, 1);
        while width < end {
            out[t] += x[out[t] as usize * 10];
            sync_threads();
            width *= 2;
        }
    }

    #[kernel(block = 8)]
    pub fn count<const N: usize>(out: &mut [u32], x: &[u32], which: usize) {
        let t = thread_idx().x;
        if which == 0 {
            for row in 0..N {
                out[t] += x[row + t];
                sync_threads();
            }
        } else {
            for high in 0..10_000_000 {
                for low in 0..10_000_000 {
                    out[t] += x[high + low + t];
                    sync_threads();
                }
            }
        }
    }

    #[kernel(block = 8)]
    pub fn nest(out: &mut [u32], x: &[u32], _which: usize) {
        let t = thread_idx().x;
        for a in 0..1000 {
            for b in 0..1000 {
                for c in 0..1000 {
                    for d in 0..100 {
                        out[t] += x[a + b + c + d + t];
                        sync_threads();
                    }
                }
            }
        }
    }

    /// Thread 5 checks what the others rely on, and releases them.
    #[kernel(block = 8)]
    #[allow(clippy::while_immutable_condition, reason = "another thread writes it")]
    pub fn after(out: &mut [u32], x: &[u32], which: usize) {
        let (t, mut sum) = (thread_idx().x, 1u32);
        let mut go = shared::<u32>();
        if t == 5 {
            *go = 0;
            *go = x[END];
        }
        sync_threads();
        if which == 0 {
            for k in 0..x.len() - END - 1 {
                sum = sum.wrapping_mul(sum) ^ k as u32;
            }
        } else {
            while *go == 0 {}
        }
        out[t] = sum;
    }

    /// Neither store has a check, and only the second is in bounds.
    #[kernel(block = 1)]
    pub fn search(out: &mut [u32], at: usize, turns: u32) {
        let mut turn = 0;
        loop {
            if at < out.len() {
                out[at] = 1;
                break;
            }
            turn += 1;
            if turn == turns {
                break;
            }
        }
        let mut hash = turn;
        for turn in 0..turns {
            hash = hash.wrapping_mul(hash) ^ turn;
        }
        if !out.is_empty() {
            out[0] = hash;
        }
    }

    /// As `search`, with only one way out of a loop that is known to end.
    #[kernel(block = 1)]
    pub fn store_on_the_way_out(out: &mut [u32], at: usize, turns: u32) {
        let mut place = at + turns as usize;
        loop {
            if place < out.len() {
                out[place] = 0;
                break;
            }
            if place == 0 {
                return;
            }
            place -= 1;
        }
    }

    /// The first block to start waits for what the second fails to write.
    #[kernel(block = 1)]
    pub fn wait(flags: &mut [u32], x: &[u32]) {
        if atomic_add(&mut flags[0], 1) == 0 {
            while atomic_or(&mut flags[1], 0) == 0 {}
        } else {
            atomic_or(&mut flags[1], x[END]);
        }
    }
}

type Walk = KernelDef<(InOut<u32>, In<u32>, usize)>;

/// Runs a block over `len` ones.
fn walk(device: &Device, def: Walk, len: usize, which: usize) -> streamexecutor::Result<Vec<u32>> {
    let (mut out, x) = (device.zeros(8)?, device.upload(&vec![1; len])?);
    device.create_stream()?.launch(&device.load(def)?, Dims::grid(1), (&mut out, &x, which))?;
    out.to_vec()
}

#[track_caller]
fn assert_both_ways_fault(device: &Device, def: Walk) {
    for which in [0, 1] {
        assert_fails(walk(device, def, 100, which), ErrorKind::Fault, &["`x` of length 100"]);
    }
}

fn a_fault_ends_a_barrier_loop_that_steps_over_its_end(device: &Device) -> Check {
    assert_both_ways_fault(device, ending::overstep());
    assert_both_ways_fault(device, ending::wrap());
    assert_same(&walk(device, ending::double(), 100, 1000)?, &[10; 8]);
    assert_fails(walk(device, ending::double(), 100, usize::MAX), ErrorKind::Fault, &["100"]);
    Ok(())
}

fn a_fault_ends_a_barrier_loop_with_a_far_constant_end(device: &Device) -> Check {
    assert_same(&walk(device, ending::count::<100>(), 107, 0)?, &[100; 8]);
    assert_both_ways_fault(device, ending::count::<{ usize::MAX }>());
    Ok(())
}

fn a_fault_ends_a_nest_of_short_barrier_loops(device: &Device) -> Check {
    assert_fails(walk(device, ending::nest(), 100, 0), ErrorKind::Fault, &["`x` of length 100"]);
    Ok(())
}

fn no_thread_runs_a_long_loop_past_a_barrier_that_a_faulted_one_missed(device: &Device) -> Check {
    assert_same(&walk(device, ending::after(), 103, 0)?, &[0; 8]);
    assert_same(&walk(device, ending::after(), 103, 1)?, &[1; 8]);
    assert_both_ways_fault(device, ending::after());
    Ok(())
}

fn a_fault_ends_a_block_that_is_already_waiting(device: &Device) -> Check {
    if device.platform().name() != "Host" || device.info().compute_units < 2 {
        return skip("it applies to a host with two threads, where two blocks surely run at once");
    }
    let (mut flags, x) = (device.zeros(2)?, device.zeros(100)?);
    let (stream, kernel) = (device.create_stream()?, device.load(ending::wait())?);
    let ended = stream.launch(&kernel, Dims::grid(2), (&mut flags, &x))?.synchronize();
    assert_fails(ended, ErrorKind::Fault, &["`x` of length 100"]);
    Ok(())
}

fn a_long_loop_runs_to_its_end_or_is_a_fault(device: &Device) -> Check {
    let kernel = device.load(ending::search())?;
    // Mesa's llvmpipe gives up after 65,535 turns: not at all, in the second loop, and in the first.
    for turns in [1000, 40_000, 70_000] {
        let (stream, mut out) = (device.create_stream()?, device.zeros(32)?);
        let args = (out.slice_mut(..8)?, 20, turns);
        let ended = stream.launch(&kernel, Dims::grid(1), args)?.synchronize();
        out.clear_fault()?;
        let out = out.to_vec()?;
        assert_same(&out[1..], &[0; 31]);
        if ended.is_err() && turns > 1000 && device.info().name.contains("llvmpipe") {
            assert_fails(ended, ErrorKind::Fault, &["cut a loop short"]);
        } else {
            ended?;
            assert_eq!(out[0], (0..turns).fold(turns, |hash, turn| hash.wrapping_mul(hash) ^ turn));
        }
    }
    // If it is cut short, `place` is still past the slice, and within the allocation.
    let kernel = device.load(ending::store_on_the_way_out())?;
    let (stream, mut out) = (device.create_stream()?, device.upload(&[1; 8192])?);
    let args = (out.slice_mut(..8)?, 0, 70_000);
    let ended = stream.launch(&kernel, Dims::grid(1), args)?.synchronize();
    out.clear_fault()?;
    assert_same(&out.to_vec()?[8..], &[1; 8184]);
    if device.info().name.contains("llvmpipe") && ended.is_err() {
        assert_fails(ended, ErrorKind::Fault, &["cut a loop short"]);
    } else {
        assert_same(&out.to_vec()?[6..8], &[1, 0]);
    }
    Ok(())
}
