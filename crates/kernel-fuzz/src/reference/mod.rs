//! Runs a kernel as ordinary Rust, without the kernel compiler.
//!
//! The reference is the kernel's text as an `async fn` that awaits each barrier. Polling every
//! thread of a warp once therefore runs it to its next barrier or warp call. A fault is a panic.

mod intrinsics;
mod meetings;

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::panic::{self, AssertUnwindSafe};
use std::ptr::NonNull;
use std::rc::Rc;
use std::task::{Context, Waker};

pub use intrinsics::*;
pub use meetings::*;

use crate::inputs::{GUARD, Inputs, Outputs};
use crate::records::{Params, Record};
use crate::{Case, Thread};

/// The parameters of a reference.
#[allow(missing_docs, reason = "the generator gives them their meaning")]
#[derive(Clone)]
pub struct Arguments {
    pub p: Params,
    pub n: usize,
    pub flag: bool,
    pub bytes: Rc<[u8]>,
    pub words: Rc<[i32]>,
    pub reals: Rc<[f32]>,
    pub records: Rc<[Record]>,
    pub order: Rc<[u32]>,
    pub o8: Memory<[i8]>,
    pub o16: Memory<[u16]>,
    pub o32: Memory<[f32]>,
    pub hashes: Memory<[u64]>,
    pub cells: Memory<[u32]>,
    pub tally: Memory<[i32]>,
    pub totals: Memory<[u64]>,
    pub dynamic: Memory<[u32]>,
}

/// Memory that all the threads of a reference may write, with the syntax of a `&mut T`.
///
/// It outlives them. They take turns on one real thread, and the generator writes no code that
/// keeps a reference into it across a barrier or has two handles to it in one thread.
pub struct Memory<T: ?Sized>(NonNull<T>);

impl<T: ?Sized> Clone for Memory<T> {
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

impl<T: ?Sized> Deref for Memory<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the memory is alive and no other handle is in use; see the type.
        unsafe { self.0.as_ref() }
    }
}

impl<T: ?Sized> DerefMut for Memory<T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as for `deref`.
        unsafe { self.0.as_mut() }
    }
}

/// A panic of the reference.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fault {
    pub line: u32,
    pub message: String,
    pub block: [usize; 3],
    pub thread: [usize; 3],
}

/// The block that is running.
#[derive(Default)]
struct Block {
    grid: [usize; 3],
    size: [usize; 3],
    number: usize,
    /// The thread whose turn it is.
    thread: usize,
    /// Its `shared` arrays, by the line that declares them.
    shared: HashMap<u32, Rc<dyn Any>>,
    /// That of the block, and that of the warp whose turn it is.
    meetings: [Meeting; 2],
    /// Whether that warp is at a call of its own.
    warp_goes_on: bool,
}

thread_local! {
    static BLOCK: RefCell<Block> = RefCell::default();
    /// The positions of that block and its thread, for the panic hook: `BLOCK` may be borrowed.
    static RUNNING: Cell<[[usize; 3]; 2]> = const { Cell::new([[0; 3]; 2]) };
    /// Where the panic hook puts faults, while a reference runs.
    static FAULTS: Cell<Option<Vec<Fault>>> = const { Cell::new(None) };
}

/// Makes the panics of references silent, and records them.
pub(crate) fn catch_faults() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| match FAULTS.take() {
        Some(mut faults) => {
            let line = info.location().map_or(0, |location| location.line());
            let (message, [block, thread]) =
                (info.payload_as_str().unwrap_or_default().into(), RUNNING.get());
            faults.push(Fault { line, message, block, thread });
            FAULTS.set(Some(faults));
        }
        None => usual(info),
    }));
}

/// The outputs, or every fault that a device could meet first.
pub(crate) fn run(case: &Case, inputs: &Inputs) -> Result<Outputs, Vec<Fault>> {
    fn inside<T>(memory: &mut [T]) -> Memory<[T]> {
        let end = memory.len() - GUARD;
        Memory(NonNull::from(&mut memory[GUARD..end]))
    }
    let (mut outputs, mut dynamic) = (inputs.outputs.clone(), vec![0; inputs.threads()]);
    let arguments = Arguments {
        p: inputs.p,
        n: inputs.n,
        flag: inputs.flag,
        bytes: inputs.bytes[..].into(),
        words: inputs.words[..].into(),
        reals: inputs.reals[..].into(),
        records: inputs.records[..].into(),
        order: inputs.order[..].into(),
        o8: inside(&mut outputs.o8),
        o16: inside(&mut outputs.o16),
        o32: inside(&mut outputs.o32),
        hashes: inside(&mut outputs.hashes),
        cells: inside(&mut outputs.cells),
        tally: inside(&mut outputs.tally),
        totals: inside(&mut outputs.totals),
        dynamic: Memory(NonNull::from(&mut dynamic[..])),
    };
    FAULTS.set(Some(Vec::new()));
    let mut strands_threads = false;
    for number in 0..inputs.grid.iter().product() {
        BLOCK.set(Block { grid: inputs.grid, size: inputs.block, number, ..Block::default() });
        strands_threads |= !run_block(
            (0..inputs.threads()).map(|_| (case.reference)(arguments.clone())).collect(),
        );
    }
    let mut faults = FAULTS.take().unwrap_or_default();
    assert!(!strands_threads, "the generator wrote a barrier that only some threads reach");
    faults.sort();
    faults.dedup();
    if faults.is_empty() { Ok(outputs) } else { Err(faults) }
}

/// Runs phases until the threads end or one of them faults. Returns whether they kept together.
fn run_block(mut threads: Vec<Thread>) -> bool {
    loop {
        let (mut waiting, mut faulted) = (0, false);
        for (warp, lanes) in threads.chunks_mut(WARP).enumerate() {
            let pending = run_warp(WARP * warp, lanes);
            waiting += pending.unwrap_or(0);
            faulted |= pending.is_none();
        }
        if waiting < threads.len() {
            return faulted || waiting == 0;
        }
    }
}

/// Runs a warp to the block's next barrier, and tells how many wait there unless one has faulted.
fn run_warp(first: usize, lanes: &mut [Thread]) -> Option<usize> {
    let mut context = Context::from_waker(Waker::noop());
    BLOCK.with_borrow_mut(|block| block.meetings[1] = Meeting::default());
    loop {
        let (mut waiting, mut faulted) = (0, false);
        for (number, thread) in (first..).zip(&mut *lanes) {
            BLOCK.with_borrow_mut(|block| block.thread = number);
            RUNNING.set([block_idx(), thread_idx()].map(|Dim3 { x, y, z }| [x, y, z]));
            match panic::catch_unwind(AssertUnwindSafe(|| thread.as_mut().poll(&mut context))) {
                Ok(state) => waiting += usize::from(state.is_pending()),
                Err(_) => faulted = true,
            }
        }
        if !BLOCK.with_borrow_mut(|block| std::mem::take(&mut block.warp_goes_on)) || faulted {
            return (!faulted).then_some(waiting);
        }
    }
}
