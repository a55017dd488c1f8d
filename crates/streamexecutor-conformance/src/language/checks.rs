//! What would panic in Rust is a fault, which touches no memory and lets the launch end.

use streamexecutor::{Device, Dims, ErrorKind, SharedMemory, kernels};

use crate::case::Check;
use crate::support::{assert_fails, assert_same, numbers};

part! {
    group: "language",
    cases: [
        a_bad_index_names_its_kernel_slice_index_length_and_line,
        a_bad_write_touches_nothing,
        divisions_ranges_and_assertions_fault,
        a_faulted_thread_strands_no_barrier_and_ends_its_loops,
        a_fault_ends_a_loop_whose_bound_has_wrapped,
        unchecked_indexing_works_in_bounds,
    ],
    kernels: [checked::trip(), checked::spill(), checked::chase(), checked::overrun(), checked::unchecked()],
}

#[kernels]
mod checked {
    use streamexecutor::SharedMemory;
    use streamexecutor::thread::*;

    const TABLE: [u32; 3] = [4, 5, 6];

    fn look_up(entries: &[u32], index: usize) -> u32 {
        entries[index] // in a helper
    }

    /// Thread 70 does the thing that `what` selects with `bad`, and the others with 1.
    #[kernel(block = 100)]
    pub fn trip(out: &mut [u32], data: &[u32], mut pad: SharedMemory<u32>, what: u32, bad: usize) {
        let mut tile = shared::<[[u32; 6]; 100]>();
        let (t, i) = (thread_idx().x, global_idx().x);
        let n = if i == 70 { bad } else { 1 };
        let mut own = [1, 2, 3, 4, t as u32];
        tile[t] = [7; 6];
        pad[t] = 8;
        if t + 100 < pad.len() {
            pad[t + 100] = 8;
        }
        sync_threads();
        out[i] = match what {
            0 => data[n],       // global
            1 => tile[t][n],    // shared
            2 => pad[n],        // dynamic
            3 => TABLE[n],      // constant
            4 => data[2..9][n], // part
            5 => look_up(data, n),
            6 => {
                own[n] = 0; // private
                own[4]
            }
            7 => data[..n].len() as u32,        // end
            8 => data[n..5].len() as u32,       // start
            9 => 100 / n as u32,                // divide
            10 => (-100 % n as i64) as u32,     // remainder
            11 => (i32::MIN / n as i32) as u32, // overflow
            12 => {
                assert!(n < 2, "a \"quoted\" reason */"); // assert
                0
            }
            13 => {
                let _unused = data[n]; // unused
                0
            }
            14 => block_broadcast(t as u32, bad), // broadcast
            _ => atomic_add(&mut pad[t + n - 1], 1), // atomic
        };
    }

    #[kernel]
    pub fn spill(out: &mut [u32], shift: usize) {
        out[global_idx().x.wrapping_add(shift)] = 0;
    }

    /// Follows links until one is `u32::MAX`, which no value made up for a bad read would be.
    #[kernel(block = 64)]
    pub fn chase(out: &mut [u32], links: &[u32], rounds: &[u32], from: usize) {
        let mut steps = shared::<[u32; 64]>();
        let t = thread_idx().x;
        let mut round = 0;
        loop {
            let mut at = global_idx().x as u32;
            steps[t] = 0;
            while at != u32::MAX {
                at = links[at as usize];
                steps[t] += 1;
            }
            sync_threads();
            out[global_idx().x] = block_sum(steps[63 - t]);
            if rounds[from + round] == 77 {
                break;
            }
            round += 1;
        }
    }

    /// Three loops that the whole block goes round together: one without a barrier, one that sets
    /// what the block needs later, and one with a barrier.
    #[kernel(block = 8)]
    pub fn overrun(out: &mut [u32], rows: &[u32], counts: [usize; 3]) {
        let (t, mut sum) = (thread_idx().x, 0u32);
        for row in 0..counts[0] {
            sum = sum.wrapping_add(rows[row * 8 + t]);
        }
        let mut seen = 0;
        while seen < counts[1] {
            sum ^= rows[seen * 8 + t];
            seen += 1;
        }
        for row in 0..counts[2] {
            sum = sum.wrapping_sub(rows[row * 8 + 7 - t]);
            sync_threads();
        }
        out[t] = sum.wrapping_add(seen as u32);
    }

    #[kernel]
    pub fn unchecked(out: &mut [u32], input: &[u32]) {
        let i = global_idx().x;
        if i < out.len() && i < input.len() {
            // SAFETY: both indices are below their lengths.
            unsafe { *out.get_unchecked_mut(i) = !*input.get_unchecked(input.len() - 1 - i) };
        }
    }
}

/// The place, as faults give it, of the line of this file that ends in a comment.
fn line(comment: &str) -> String {
    let ending = format!("// {comment}");
    let index = include_str!("checks.rs").lines().position(|line| line.ends_with(&ending));
    format!("checks.rs:{}", index.expect("a line has that comment") + 1)
}

/// Asserts that `trip` passes with the value `good` and faults with `bad`.
#[track_caller]
fn trips(device: &Device, what: u32, [good, bad]: [usize; 2], at: &str, words: &[&str]) -> Check {
    let (stream, kernel) = (device.create_stream()?, device.load(checked::trip())?);
    let (mut out, data) = (device.zeros(300)?, device.upload(&numbers(41, 1))?);
    let mut run = |n: usize| {
        let args = (&mut out, &data, SharedMemory::new(123), what, n);
        stream.launch(&kernel, Dims::grid(3), args)?.synchronize()
    };
    run(good)?;
    assert_fails(run(bad), ErrorKind::Fault, &[&["trip", &line(at)], words].concat());
    Ok(())
}

fn a_bad_index_names_its_kernel_slice_index_length_and_line(device: &Device) -> Check {
    trips(device, 0, [40, 41], "global", &["data", "41"])?;
    // Its low 32 bits, and its offset in bytes, are in bounds.
    trips(device, 0, [0, (1 << 62) + 3], "global", &["data", "4611686018427387907", "41"])?;
    trips(device, 1, [5, 6], "shared", &["tile", "6"])?;
    trips(device, 2, [99, 555], "dynamic", &["pad", "555", "123"])?;
    trips(device, 3, [2, usize::MAX], "constant", &["TABLE", "18446744073709551615", "3"])?;
    trips(device, 4, [6, 20], "part", &["data", "20", "7"])?;
    trips(device, 5, [40, 999], "in a helper", &["entries", "999", "41"])?;
    trips(device, 6, [4, 888], "private", &["own", "888", "5"])?;
    trips(device, 13, [40, 777], "unused", &["data", "777", "41"])?;
    trips(device, 15, [53, 54], "atomic", &["pad", "123"])
}

fn divisions_ranges_and_assertions_fault(device: &Device) -> Check {
    trips(device, 7, [41, 42], "end", &["data", "42", "41"])?;
    trips(device, 8, [5, 666], "start", &["data", "666", "5"])?;
    trips(device, 9, [3, 1 << 32], "divide", &["zero"])?;
    trips(device, 10, [usize::MAX, 0], "remainder", &["zero"])?;
    trips(device, 11, [2, usize::MAX], "overflow", &["overflow"])?;
    trips(device, 12, [1, 2], "assert", &["quoted"])?;
    trips(device, 14, [99, 100], "broadcast", &["100"])
}

fn a_bad_write_touches_nothing(device: &Device) -> Check {
    let (kernel, before) = (device.load(checked::spill())?, numbers(1000, 1));
    // Off the end by one, off the start by one, and wholly outside.
    for shift in [1, usize::MAX, 256, 1 << 62] {
        let mut memory = device.upload(&before)?;
        let (stream, args) = (device.create_stream()?, (memory.slice_mut(300..556)?, shift));
        let ended = stream.launch(&kernel, Dims::cover(256), args)?.synchronize();
        assert_fails(ended, ErrorKind::Fault, &["spill", "out", "256"]);
        memory.clear_fault()?;
        let after = memory.to_vec()?;
        let written = match shift {
            1 => 301..556,
            usize::MAX => 300..555,
            _ => 0..0,
        };
        assert_same(&after[..written.start], &before[..written.start]);
        assert_same(&after[written.end..], &before[written.end..]);
    }
    Ok(())
}

fn a_faulted_thread_strands_no_barrier_and_ends_its_loops(device: &Device) -> Check {
    let (kernel, rounds) = (device.load(checked::chase())?, device.upload(&[1, 2, 77])?);
    let run = |links: &[u32], from: usize| {
        let mut out = device.zeros(128)?;
        let args = (&mut out, &device.upload(links)?, &rounds, from);
        device.create_stream()?.launch(&kernel, Dims::grid(2), args)?;
        out.to_vec()
    };
    // Element 128 ends every chain. Element 129 leads to itself, as a made-up index must not.
    let mut links = [[128; 128].as_slice(), &[u32::MAX, 129]].concat();
    assert_same(&run(&links, 0)?, &[128; 128]);
    // The whole block faults at once, on the value that would end the loop around its barriers.
    assert_fails(run(&links, 3), ErrorKind::Fault, &["rounds"]);
    links[70] = 5000;
    assert_fails(run(&links, 0), ErrorKind::Fault, &["links", "5000"]);
    // Now a made-up 0 would lead back to the bad link for ever.
    links[0] = 70;
    assert_fails(run(&links, 0), ErrorKind::Fault, &["links", "5000"]);
    Ok(())
}

fn a_fault_ends_a_loop_whose_bound_has_wrapped(device: &Device) -> Check {
    let (kernel, rows) = (device.load(checked::overrun())?, numbers(600 * 8, 1));
    let run = |counts: [usize; 3]| {
        let mut out = device.zeros(8)?;
        let args = (&mut out, &device.upload(&rows)?, counts);
        device.create_stream()?.launch(&kernel, Dims::grid(1), args)?;
        out.to_vec()
    };
    let column = |t: usize| rows[t..].iter().copied().step_by(8);
    let expected = (0..8).map(|t| {
        let sum = column(t).take(3).fold(0, u32::wrapping_add);
        let sum = column(t).take(520).fold(sum, |sum, x| sum ^ x);
        column(7 - t).fold(sum, u32::wrapping_sub).wrapping_add(520)
    });
    assert_same(&run([3, 520, 600])?, &Vec::from_iter(expected));
    for counts in [[usize::MAX, 0, 0], [0, usize::MAX, 0], [0, 0, usize::MAX]] {
        assert_fails(run(counts), ErrorKind::Fault, &["rows", "4800"]);
    }
    Ok(())
}

fn unchecked_indexing_works_in_bounds(device: &Device) -> Check {
    let input = numbers(300, 1);
    let got = super::map(device, checked::unchecked(), Dims::cover(300), &input)?;
    assert_same(&got, &Vec::from_iter(input.iter().rev().map(|x| !x)));
    Ok(())
}
