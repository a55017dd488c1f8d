//! Runs a grid: blocks one after another unless they cooperate, and each block's threads in turn between their meetings.

mod meet;
mod memory;
mod print;
mod thread;

use std::collections::VecDeque;

use super::program::{Kernel, Program};
use crate::memory::Allocation;
use crate::status::Status;
use memory::Memory;
use thread::{State, Thread};

const WARP_SIZE: usize = 32;

/// The shape and arguments of a launch.
#[derive(Clone)]
pub struct Grid {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub dynamic_shared: u32,
    pub arguments: Vec<u8>,
}

/// What ended a launch early.
#[derive(Debug)]
pub struct Fault {
    pub status: Status,
    pub message: String,
    /// The address, if no allocation that the kernel may use holds it.
    pub unmapped: Option<u64>,
}

type Result<T = ()> = std::result::Result<T, Box<Fault>>;

#[cold]
fn fault(status: Status, message: impl Into<String>) -> Box<Fault> {
    Box::new(Fault { status, message: message.into(), unmapped: None })
}

/// What the threads of the running block share.
struct Block<'a> {
    program: &'a Program,
    kernel: &'a Kernel,
    grid: &'a Grid,
    index: [u32; 3],
    memory: Memory<'a>,
    /// Null unless the launch is cooperative.
    workspace: u64,
}

/// Runs `kernel` to its end. `may_use` says which allocations its context can reach. A cooperative
/// launch has the address of a `workspace`, and its blocks take turns.
pub fn run(
    program: &Program,
    kernel: &Kernel,
    grid: &Grid,
    workspace: Option<u64>,
    may_use: &dyn Fn(&Allocation) -> bool,
) -> Result {
    let shared_size = (kernel.static_shared + grid.dynamic_shared) as usize;
    let new = || {
        let memory = Memory::new(&grid.arguments, shared_size, may_use);
        let workspace = workspace.unwrap_or(0);
        (Threads::default(), Block { program, kernel, grid, index: [0; 3], memory, workspace })
    };
    let [width, height, depth] = grid.blocks;
    let rows = (0..depth).rev().flat_map(|z| (0..height).rev().map(move |y| (y, z)));
    let indices = rows.flat_map(|(y, z)| (0..width).rev().map(move |x| [x, y, z]));
    if workspace.is_none() {
        let (mut threads, mut block) = new();
        for index in indices {
            threads.start(&mut block, index);
            while !threads.take_turn(&mut block)? {}
        }
        return Ok(());
    }
    let mut running = VecDeque::new();
    for index in indices {
        let (threads, block) = running.push_back_mut(new());
        threads.start(block, index);
    }
    while let Some((mut threads, mut block)) = running.pop_front() {
        if !threads.take_turn(&mut block)? {
            running.push_back((threads, block));
        }
    }
    Ok(())
}

/// A block's threads by rank. One has storage only from its start to its end, so a kernel without
/// barriers runs in a single frame.
#[derive(Default)]
struct Threads {
    states: Vec<State>,
    started: Vec<Option<Thread>>,
    spare: Vec<Thread>,
}

impl Threads {
    fn start(&mut self, block: &mut Block, index: [u32; 3]) {
        block.index = index;
        block.memory.spoil_shared();
        let count = block.grid.threads.iter().product::<u32>() as usize;
        self.states.clear();
        self.states.resize(count, State::Ready);
        self.started.resize_with(count, || None);
    }

    /// Lets each thread run once, and says whether all have ended.
    fn take_turn(&mut self, block: &mut Block) -> Result<bool> {
        self.run_each(block).map_err(|mut fault| {
            fault.message += &format!(" of block {:?}", block.index);
            fault
        })
    }

    fn run_each(&mut self, block: &mut Block) -> Result<bool> {
        // Either order hides half of all missing barriers, so neighbouring blocks differ.
        let (count, backwards) = (self.states.len(), block.index[0].is_multiple_of(2));
        let ordered =
            |count: usize| (0..count).map(move |i| if backwards { count - 1 - i } else { i });
        for first in ordered(count.div_ceil(WARP_SIZE)).map(|warp| warp * WARP_SIZE) {
            let warp = first..count.min(first + WARP_SIZE);
            loop {
                for lane in ordered(warp.len()) {
                    self.resume(first + lane, block)?;
                }
                let (states, threads) = (&mut self.states, &mut self.started);
                if !meet::in_warp(&mut states[warp.clone()], &mut threads[warp.clone()])? {
                    break;
                }
            }
        }
        if self.states.iter().all(|state| matches!(state, State::Exited)) {
            return Ok(true);
        }
        meet::at_barriers(&mut self.states, &mut self.started)?;
        if !self.states.iter().any(|state| matches!(state, State::Ready)) {
            return Err(fault(Status::LAUNCH_FAILED, "a deadlock among the threads"));
        }
        Ok(false)
    }

    fn resume(&mut self, rank: usize, block: &mut Block) -> Result {
        if !matches!(self.states[rank], State::Ready) {
            return Ok(());
        }
        let thread = self.started[rank].get_or_insert_with(|| {
            let mut thread = self.spare.pop().unwrap_or_else(|| Thread::new(block));
            thread.start(rank as u32, block);
            thread
        });
        self.states[rank] = thread.run(block).map_err(|mut fault| {
            fault.message += &format!(" at {}, in thread {rank}", thread.place(block.program));
            fault
        })?;
        if matches!(self.states[rank], State::Exited) {
            self.spare.extend(self.started[rank].take());
        }
        Ok(())
    }
}
