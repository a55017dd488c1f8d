//! A data race gives unspecified values, and nothing worse. The debug device must report it.

use streamexecutor::{Device, Dims, ErrorKind, Stream, kernels};

use crate::case::Check;
use crate::kernels::step;
use crate::support::{assert_fails, assert_same, is_debug, numbers};

part! {
    group: "racy",
    cases: [
        racing_writes_stay_within_their_slice,
        a_racy_value_is_checked_as_it_is_used,
        unwritten_shared_memory_is_only_unspecified,
    ],
    kernels: [racy::contend(), racy::unwritten()],
}

#[kernels]
mod racy {
    use streamexecutor::thread::*;

    /// Threads flip `slots` between good and bad indices while others use them.
    #[kernel]
    pub fn contend(out: &mut [u32], slots: &mut [u32]) {
        let i = global_idx().x;
        for round in 0..8 {
            slots[(i + round) % 4] = if (i + round) % 3 == 1 { 1 << 30 } else { round as u32 % 4 };
            let index = slots[round % 4] as usize;
            if index < out.len() {
                out[index] = 1;
            }
            let divisor = slots[(round + 1) % 4];
            if divisor != 0 {
                out[4] = 1 + 1000 / divisor;
            }
        }
    }

    #[kernel(block = 64)]
    pub fn unwritten(out: &mut [u32], table: &[u32]) {
        let junk = shared::<[u32; 64]>();
        let index = junk[thread_idx().x] as usize;
        out[global_idx().x] = table[index % table.len()];
        if index >= table.len() {
            return;
        }
        out[global_idx().x] = table[index];
    }
}

/// Whether this is the debug device, whose fault must then have these words.
#[track_caller]
fn is_caught(stream: &Stream, words: &[&str]) -> bool {
    let must_catch = is_debug(stream.device());
    if must_catch {
        assert_fails(stream.synchronize(), ErrorKind::Fault, words);
    }
    must_catch
}

fn racing_writes_stay_within_their_slice(device: &Device) -> Check {
    // On a 2-D grid, every row of blocks steps the same elements.
    let before = numbers(3000, 1);
    let (kernel, mut x) = (device.load(step())?, device.upload(&before)?);
    let dims = Dims::cover((1000, 64)).block((64, 2));
    let stream = device.create_stream()?;
    if is_caught(stream.launch(&kernel, dims, (x.slice_mut(1000..2000)?, 1))?, &["race", "`x`"]) {
        return Ok(());
    }
    let after = x.to_vec()?;
    assert_same(&after[..1000], &before[..1000]);
    assert_ne!(after[1000..2000], before[1000..2000]);
    assert_same(&after[2000..], &before[2000..]);
    Ok(())
}

fn a_racy_value_is_checked_as_it_is_used(device: &Device) -> Check {
    let (mut memory, mut slots) = (device.zeros::<u32>(64)?, device.zeros::<u32>(4)?);
    let (stream, kernel) = (device.create_stream()?, device.load(racy::contend())?);
    stream.launch(&kernel, Dims::grid(64).block(64), (memory.slice_mut(..5)?, &mut slots))?;
    if is_caught(&stream, &["race", "`slots`"]) {
        return Ok(());
    }
    // Each value is read once, so the kernel's own tests rule out every fault.
    stream.synchronize()?;
    let after = memory.to_vec()?;
    assert!(after[..4].iter().all(|&x| x <= 1) && after[4] <= 1001, "{after:?}");
    assert_same(&after[5..], &[0; 59]);
    Ok(())
}

fn unwritten_shared_memory_is_only_unspecified(device: &Device) -> Check {
    let table = [11, 22, 33];
    let (kernel, mut out) = (device.load(racy::unwritten())?, device.zeros(8 * 64)?);
    let stream = device.create_stream()?;
    stream.launch(&kernel, Dims::grid(8), (&mut out, &device.upload(&table)?))?;
    if is_caught(&stream, &["unwritten", "`junk`"]) {
        return Ok(());
    }
    assert!(out.to_vec()?.iter().all(|x| table.contains(x)));
    Ok(())
}
