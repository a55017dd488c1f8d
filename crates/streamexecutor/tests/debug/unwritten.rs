//! Reads of memory that nothing wrote.

use streamexecutor::{DeviceMemory, Dims, Error, Graph, Result, SharedMemory, kernels};

use crate::{assert_clean, assert_found, debug, fault_of, line_in};

#[kernels]
mod reading {
    use streamexecutor::SharedMemory;
    use streamexecutor::thread::*;

    pub struct Slot {
        pub is_full: u32,
        pub value: f32,
    }

    #[kernel]
    pub fn copy(out: &mut [u32], x: &[u32]) {
        let i = global_idx().x;
        if i < x.len() {
            out[i] = x[i]; // copy
        }
    }

    #[kernel(block = 1)]
    #[allow(clippy::while_immutable_condition, reason = "the mistake that it is to find")]
    pub fn wait_for_one(x: &mut [u32]) {
        while x[0] != 1 {}
    }

    /// Only the first block writes its shared memory.
    #[kernel(block = 4)]
    pub fn stale(out: &mut [u32], mut pad: SharedMemory<u32>) {
        if block_idx().x == 0 {
            pad[thread_idx().x] = 1;
        }
        sync_threads();
        out[global_idx().x] = pad[3]; // stale
    }

    #[kernel(block = 1)]
    pub fn empty(slots: &mut [Slot], out: &mut [f32], how: u32) {
        slots[0].is_full = 0;
        let slot = slots[0]; // whole
        let mut pair = [slot; 2];
        pair.swap(0, how as usize % 2);
        slots[1] = pair[1];
        match how {
            0 => {
                out[0] = if slot.is_full != 0 && slot.value > 0.0 { slot.value * 2.0 } else { 0.0 }
            }
            1 => out[0] = pair[0].value,
            2 => out[0] = slots[1].value, // moved
            3 => slots[2] = Slot { is_full: 1, value: slot.value + 1.0 },
            _ => assert!(slot.value >= 0.0),
        }
    }
}

fn line(comment: &str) -> String {
    line_in(include_str!("unwritten.rs"), comment)
}

fn read(x: &DeviceMemory<u32>) -> Option<Error> {
    let mut out = debug().alloc(x.len()).unwrap();
    fault_of(reading::copy(), Dims::cover(x.len()), (&mut out, x))
}

#[test]
fn copies_and_fills_write_exactly_their_bytes() -> Result<()> {
    let (device, stream) = (debug(), debug().create_stream()?);
    let (mut x, mut y) = (device.alloc::<u32>(100)?, device.zeros(100)?);
    stream.fill(x.slice_mut(..37)?, 0)?;
    assert_found(read(&x), &["unwritten", "`x` at index 37", &line("copy")]);
    x.slice_mut(37..99)?.copy_from_slice(&[0; 62])?;
    stream.copy(&x, &mut y)?;
    assert_found(read(&y), &["`x` at index 99"]);
    stream.copy(x.slice(..1)?, y.slice_mut(99..)?)?;
    assert_clean(read(&y));
    Ok(())
}

#[test]
fn storage_that_is_used_again_is_unwritten_again() -> Result<()> {
    let (device, stream) = (debug(), debug().create_stream()?);
    for _ in 0..3 {
        drop(device.zeros::<u32>(5000)?);
        assert_found(read(&device.alloc(5000)?), &["unwritten"]);
        let (release, released) = std::sync::mpsc::channel::<()>();
        stream.callback(move || _ = released.recv())?.fill(&mut stream.alloc::<u32>(9000)?, 1)?;
        let again = stream.alloc(9000)?;
        drop(release);
        assert_found(read(&again), &["unwritten"]);
    }
    let (recording, copy) = (Graph::record(&device)?, device.load(reading::copy())?);
    let mut out = device.alloc(10)?;
    recording.fill(&mut recording.alloc::<u32>(10)?, 1)?;
    recording.launch(&copy, Dims::cover(10), (&mut out, &recording.alloc(10)?))?;
    assert_found(stream.replay(&recording.finish()?)?.synchronize().err(), &["unwritten"]);
    Ok(())
}

#[test]
fn each_block_starts_with_unwritten_shared_memory() {
    let run = |blocks| {
        let mut out = debug().alloc(8).unwrap();
        fault_of(reading::stale(), Dims::grid(blocks), (&mut out, SharedMemory::new(4)))
    };
    assert_clean(run(1));
    assert_found(run(2), &["unwritten", "`pad` at index 3", "block (1, 0, 0)", &line("stale")]);
}

#[test]
fn a_whole_value_may_be_copied_but_its_unwritten_parts_not_used() {
    let run = |how| {
        let (mut slots, mut out) = (debug().alloc(3).unwrap(), debug().alloc(1).unwrap());
        fault_of(reading::empty(), Dims::grid(1), (&mut slots, &mut out, how))
    };
    assert_clean(run(0));
    assert_found(run(2), &["`slots[1].value`", &line("moved")]);
    for how in [1, 3, 4] {
        assert_found(run(how), &["unwritten", "`slots[0].value`", &line("whole")]);
    }
}

#[test]
fn a_loop_on_an_unwritten_value_ends() {
    let mut x = debug().alloc(12345).unwrap();
    assert_found(fault_of(reading::wait_for_one(), Dims::grid(1), (&mut x,)), &["unwritten"]);
}
