//! What host code returns from a failed check.

use streamexecutor_ir::FaultRecord;

use super::blocks::block_position;
use crate::codegen::HostLaunch;
use crate::codegen::lanes::{Lane, Simd, V};

/// A fault whose block and thread are still the counters of the code's loops, so that the code
/// need keep nothing else for it.
#[derive(Debug)]
pub struct Failure(Box<FaultRecord>);

impl Failure {
    /// Its record, in this launch.
    pub fn record(self, launch: &HostLaunch<'_>, tag: u32) -> FaultRecord {
        let ([x, row, _], rows) = (self.0.thread, launch.block[1] as u32);
        // Blocks that ran as one count their threads from the first.
        let (later, x) = (x as usize / launch.block[0], x % launch.block[0] as u32);
        let block =
            block_position(self.0.block[0] as usize + later, launch.grid).map(|at| at as u64);
        FaultRecord { tag, block, thread: [x, row % rows, row / rows], ..*self.0 }
    }
}

/// Why a range of blocks ends early: a fault of its own, or else another's.
pub type Stop = Option<Failure>;

/// What a piece of a long kernel returns if it does not stop: its results or the number of the
/// label that it broke to, and the variables that it changed.
#[inline(always)]
pub fn ended<R, V>(end: Result<R, usize>, changed: V) -> Result<(Result<R, usize>, V), Stop> {
    Ok((end, changed))
}

/// Also tells LLVM that the way here is rarely taken.
#[cold]
#[inline(never)]
pub fn fault(site: usize, index: usize, len: usize, block: usize, row: usize, x: usize) -> Failure {
    Failure(Box::new(FaultRecord {
        site: site as u32,
        index: index as u64,
        len: len as u64,
        block: [block as u64, 0, 0],
        thread: [x as u32, row as u32, 0],
        ..FaultRecord::default()
    }))
}

/// Adds the numbers of its message.
#[cold]
#[inline(never)]
pub fn showing(mut failure: Failure, words: &[u64]) -> Failure {
    failure.0.words[..words.len()].copy_from_slice(words);
    failure
}

/// The bits of a number, zero-extended.
#[inline(always)]
pub fn word<T: Lane>(number: T) -> u64 {
    let mut bytes = [0; 8];
    bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&number));
    u64::from_le_bytes(bytes)
}

/// The same in each lane.
#[inline(always)]
pub fn words<T: Lane, S: Simd>(numbers: V<T, S>) -> V<u64, S> {
    if const { size_of::<T>() == 1 } {
        numbers.bitcast::<u8>().cast()
    } else if const { size_of::<T>() == 2 } {
        numbers.bitcast::<u16>().cast()
    } else if const { size_of::<T>() == 4 } {
        numbers.bitcast::<u32>().cast()
    } else {
        numbers.bitcast()
    }
}
