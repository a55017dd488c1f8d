//! What a fault says: the values of its message, and where it happened.

use streamexecutor::half::f16;
use streamexecutor::{Device, Dims, Error, Float2, Priority, kernels};

use crate::case::Check;

part! {
    group: "language",
    cases: [
        a_failed_assertion_shows_its_message_and_values,
        a_message_that_kernels_cannot_evaluate_leaves_its_source_text,
        a_fault_names_its_block_and_thread,
        a_fault_of_a_whole_block_names_that_block,
    ],
    kernels: [told::complain::<i16>(), told::single_out(), told::single_out_block()],
}

const LIMIT: u32 = 3;

fn outside(number: u32) -> String {
    number.to_string()
}

#[kernels]
mod told {
    use streamexecutor::Float2;
    use streamexecutor::half::f16;
    use streamexecutor::thread::*;

    const NAME: &str = "choice";

    #[derive(Debug, PartialEq)]
    pub struct Pair {
        pub id: u16,
        pub bytes: [i8; 2],
    }

    /// Thread 37 fails in the way that `what` selects.
    #[kernel(block = 64)]
    pub fn complain<T: Scalar>(x: &[f32], what: u32, number: T, small: f16) {
        let (t, width) = (thread_idx().x, 9);
        let (ok, pair) = (t != 37, Pair { id: t as u16, bytes: [-1, t as i8] });
        sync_threads();
        match what {
            0 => assert!(ok, "{t} has {:>width$.2}, {0:e} and {}", x[t], !ok),
            1 => assert_eq!((t as i64).wrapping_neg() * !ok as i64, 0),
            2 => assert_ne!(x[t], 18.5, "%s%n \"*/ \\ {{}} é {t:#06x}"),
            3 => assert!(ok, "{pair:?} {:?} {number:?} {small}", Float2::new(x[t], -0.0)),
            4 if !ok => panic!("{what}: {:?}", (u64::MAX - t as u64, [ok; 2])),
            5 if !ok => unreachable!(),
            6 => assert!(ok, "{}", super::outside(what)),
            7 => assert_eq!(x[t..t + !ok as usize], x[..0], "slices of {}", x.len()),
            8 => assert!(ok || what < super::LIMIT, "{NAME} {what} is not below {}", super::LIMIT),
            _ => {}
        }
    }

    pub const SINGLED_OUT: u32 = line!() + 6;

    #[kernel]
    pub fn single_out(out: &mut [u32], bad: [usize; 3], by_index: bool) {
        let at = global_idx();
        let is_bad = at.x == bad[0] && at.y == bad[1] && at.z == bad[2];
        let place = &mut out[(is_bad && by_index) as usize];
        atomic_add(place, 7 / !is_bad as u32);
    }

    #[kernel(block = 8)]
    pub fn single_out_block(out: &mut [u32]) {
        let block = block_idx();
        assert!(block.x + block.y < 4, "in {block:?}");
        atomic_add(&mut out[0], block_sum(1));
    }
}

fn complaint(device: &Device, what: u32) -> Check<Error> {
    let (stream, kernel) = (device.create_stream()?, device.load(told::complain::<i16>())?);
    let x = device.upload(&Vec::from_iter((0..64).map(|t| t as f32 / 2.0)))?;
    stream.launch(&kernel, Dims::grid(1), (&x, what, -300, f16::from_f32(1.5)))?;
    let error = stream.synchronize().expect_err("it must fault");
    assert_eq!(error.fault().map(|fault| fault.thread), Some([37, 0, 0]), "{error}");
    Ok(error)
}

fn assert_says(device: &Device, what: u32, words: &str) -> Check {
    let error = complaint(device, what)?;
    assert!(error.message().contains(words), "the message lacks {words:?}: {error}");
    Ok(())
}

fn a_failed_assertion_shows_its_message_and_values(device: &Device) -> Check {
    let (pair, vector) = (told::Pair { id: 37, bytes: [-1, 37] }, Float2::new(18.5, -0.0));
    assert_says(device, 0, "assert!(ok): 37 has     18.50, 1.85e1 and true, at ")?;
    assert_says(device, 1, "left: -37, right: 0")?;
    assert_says(device, 2, "%s%n \"*/ \\ {} é 0x0025; left: 18.5, right: 18.5")?;
    assert_says(device, 3, &format!("{pair:?} {vector:?} -300 1.5"))?;
    assert_says(device, 4, "reached panic!: 4: (18446744073709551578, [false, false])")?;
    assert_says(device, 8, ": choice 8 is not below 3, at ")?;
    assert_says(device, 5, "reached unreachable!(), at ")
}

fn a_message_that_kernels_cannot_evaluate_leaves_its_source_text(device: &Device) -> Check {
    assert_says(device, 6, "super::outside(what)), at ")?;
    assert_says(device, 7, ": slices of 64, at ")
}

fn a_fault_names_its_block_and_thread(device: &Device) -> Check {
    let kernel = device.load(told::single_out())?;
    let shapes = [
        ([5, 3, 2], [20, 3, 2], [77, 7, 3]),
        ([3, 2, 2], [1, 5, 1], [2, 8, 1]),
        ([300, 1, 1], [2, 1, 1], [555, 0, 0]),
    ];
    // A stream that others outrank may launch its grid in pieces.
    for (priority, by_index) in [(Priority::Normal, false), (Priority::Low, true)] {
        for (grid, block, bad) in shapes {
            let stream = device.create_stream_with_priority(priority)?;
            let mut out = device.zeros(1)?;
            let dims = Dims::grid(<(_, _, _)>::from(grid)).block(<(_, _, _)>::from(block));
            stream.launch(&kernel, dims, (&mut out, bad, by_index))?;
            for error in [out.to_vec().unwrap_err(), stream.synchronize().unwrap_err()] {
                let fault = error.fault().unwrap_or_else(|| panic!("{error} has no place"));
                assert_eq!((&*fault.kernel, &*fault.file), ("single_out", file!()));
                assert_eq!(fault.line, told::SINGLED_OUT + u32::from(!by_index));
                assert_eq!(fault.block, [0, 1, 2].map(|axis| bad[axis] / block[axis]));
                assert_eq!(fault.thread, [0, 1, 2].map(|axis| bad[axis] % block[axis]));
            }
        }
    }
    assert_eq!(Device::open("abacus").unwrap_err().fault(), None);
    Ok(())
}

fn a_fault_of_a_whole_block_names_that_block(device: &Device) -> Check {
    let (stream, mut out) = (device.create_stream()?, device.zeros(1)?);
    stream.launch(&device.load(told::single_out_block())?, Dims::grid((4, 2)), (&mut out,))?;
    let error = stream.synchronize().unwrap_err();
    assert!(error.message().contains("in Dim3 { x: 3, y: 1, z: 0 }"), "{error}");
    assert_eq!(error.fault().map(|fault| fault.block), Some([3, 1, 0]));
    Ok(())
}
