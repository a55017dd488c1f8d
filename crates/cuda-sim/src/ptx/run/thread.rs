//! One thread: its frames and the loop that executes operations.

use std::ops::Range;

use super::memory::JUNK_BYTE;
use super::{Block, Result, WARP_SIZE, fault, print};
use crate::ptx::program::{
    Access, BarrierKind, FIRST_ADDRESS, FUNCTION_BASE, Input, Op, Program, RankInput, Slot,
    WarpKind,
};
use crate::status::Status;

/// Jumps a thread may take before others get a turn, so that one may spin on another's store.
const TURN: u32 = 20_000;
const MAX_CALL_DEPTH: usize = 1024;
const FRAME_ALIGN: usize = 128;

#[derive(Clone, Copy)]
pub enum State {
    Ready,
    Exited,
    AtBarrier(BarrierWait),
    InWarp(WarpWait),
}

#[derive(Clone, Copy)]
pub struct BarrierWait {
    pub kind: BarrierKind,
    pub number: u32,
    /// Zero for the whole block.
    pub count: u32,
    pub predicate: bool,
    /// The function and operation, if every thread must be at the same one.
    pub aligned_at: Option<(u32, u32)>,
    pub to: Slot,
}

#[derive(Clone, Copy)]
pub struct WarpWait {
    pub kind: WarpKind,
    pub members: u32,
    pub value: u64,
    /// A shuffle's lane, and its clamp and segment mask.
    pub control: [u32; 2],
    pub to: [Slot; 2],
}

#[derive(Clone, Copy, Default)]
struct Frame {
    function: usize,
    /// The next operation.
    pc: usize,
    /// Where the frame starts in `Thread::slots` and `Thread::local`.
    slots: usize,
    local: usize,
}

pub struct Thread {
    rank: u32,
    frame: Frame,
    /// Each caller, with its call site.
    callers: Vec<(Frame, u32)>,
    slots: Vec<u64>,
    local: Vec<u8>,
}

impl Thread {
    /// Storage that any thread of this launch can `start` in. Constants survive from one to the next.
    pub fn new(block: &Block) -> Self {
        let slots = block.program.functions[block.kernel.function].slots.clone();
        Self { rank: 0, frame: Frame::default(), callers: Vec::new(), slots, local: Vec::new() }
    }

    pub fn start(&mut self, rank: u32, block: &Block) {
        self.rank = rank;
        self.frame = Frame { function: block.kernel.function, ..Frame::default() };
        self.callers.clear();
        self.slots.truncate(block.program.functions[self.frame.function].slots.len());
        self.local.clear();
        self.enter(block);
    }

    pub fn set(&mut self, slot: Slot, value: u64) {
        self.slots[self.frame.slots + slot as usize] = value;
    }

    /// The line of the operation last begun.
    pub fn place(&self, program: &Program) -> String {
        let function = &program.functions[self.frame.function];
        format!("line {} of `{}`", function.lines[self.frame.pc.saturating_sub(1)], function.name)
    }

    fn enter(&mut self, block: &Block) {
        let function = &block.program.functions[self.frame.function];
        self.local.resize(self.frame.local + function.frame_size as usize, JUNK_BYTE);
        for &(slot, input) in &function.inputs {
            self.set(slot, self.input(input, block).into());
        }
    }

    fn input(&self, input: Input, block: &Block) -> u32 {
        let [width, height, _] = block.grid.threads;
        let lane = self.rank % WARP_SIZE as u32;
        match input {
            Input::Local(offset) => FIRST_ADDRESS + self.frame.local as u32 + offset,
            Input::Shared(index) => FIRST_ADDRESS + block.kernel.shared_offsets[index],
            Input::ThreadIndex(0) => self.rank % width,
            Input::ThreadIndex(1) => self.rank / width % height,
            Input::ThreadIndex(_) => self.rank / (width * height),
            Input::BlockSize(axis) => block.grid.threads[axis],
            Input::BlockIndex(axis) => block.index[axis],
            Input::GridSize(axis) => block.grid.blocks[axis],
            Input::DynamicSharedSize => block.grid.dynamic_shared,
            Input::Workspace(shift) => (block.workspace >> shift) as u32,
            Input::Rank(RankInput::Lane) => lane,
            Input::Rank(RankInput::Warp) => self.rank / WARP_SIZE as u32,
            Input::Rank(RankInput::Lanes(chosen)) => {
                let groups = [(1 << lane) - 1, 1 << lane, !1 << lane];
                groups.into_iter().zip(chosen).filter(|group| group.1).map(|group| group.0).sum()
            }
        }
    }

    /// Runs until the thread ends, must wait, or has had its turn.
    pub fn run(&mut self, block: &mut Block) -> Result<State> {
        loop {
            let mut pc = self.frame.pc;
            let stop = self.run_in_frame(block, &mut pc);
            self.frame.pc = pc;
            let slots = &self.slots[self.frame.slots..];
            let word = |slot: Slot| slots[slot as usize] as u32;
            match *stop? {
                Op::Call { site } => self.call(site, block)?,
                Op::Return if !self.callers.is_empty() => self.return_to_caller(block.program),
                Op::Return | Op::Exit => return Ok(State::Exited),
                Op::Trap => return Err(fault(Status::LAUNCH_FAILED, "a trap")),
                Op::AssertionFailed => return Err(fault(Status::ASSERT, "a failed assertion")),
                Op::Print => print::vprintf(&mut block.memory, &mut self.local, self.frame.local)?,
                Op::Barrier { kind, aligned, to, from } => {
                    let [number, count, predicate] = from.map(word);
                    let aligned_at = aligned.then_some((self.frame.function as u32, pc as u32));
                    let predicate = predicate & 1 == 1;
                    let wait = BarrierWait { kind, number, count, predicate, aligned_at, to };
                    return Ok(State::AtBarrier(wait));
                }
                Op::Warp { kind, to, from: [members, value, lane, clamp] } => {
                    let (value, control) = (slots[value as usize], [lane, clamp].map(word));
                    let wait = WarpWait { kind, members: word(members), value, control, to };
                    return Ok(State::InWarp(wait));
                }
                _ => return Ok(State::Ready),
            }
        }
    }

    /// The hot loop. Returns the first operation that needs more than this frame, or a jump that
    /// ended the turn.
    #[inline(always)]
    fn run_in_frame<'a>(&mut self, block: &mut Block<'a>, pc: &mut usize) -> Result<&'a Op> {
        let function = &block.program.functions[self.frame.function];
        let (ops, slots) = (&function.ops[..], &mut self.slots[self.frame.slots..]);
        let (memory, local) = (&mut block.memory, &mut self.local[..]);
        let mut turn = TURN;
        macro_rules! slot {
            ($index:expr) => {
                slots[$index as usize]
            };
        }
        loop {
            let op = &ops[*pc];
            *pc += 1;
            match *op {
                Op::Move { to, from } => slot!(to) = slot!(from),
                Op::Binary { to, from: [a, b], apply } => slot!(to) = apply(slot!(a), slot!(b)),
                Op::Wide { to, from: [a, b, c, d], apply } => {
                    slot!(to) = apply(slot!(a), slot!(b), slot!(c), slot!(d));
                }
                Op::Load { signed, to, access: Access { space, size, align, base, offset } } => {
                    let address = slot!(base).wrapping_add_signed(offset);
                    let value = memory.load(local, space, address, size, align)?;
                    let spare = if signed { 64 - 8 * size } else { 0 };
                    slot!(to) = ((value << spare) as i64 >> spare) as u64;
                }
                Op::Store { from, access: Access { space, size, align, base, offset } } => {
                    let address = slot!(base).wrapping_add_signed(offset);
                    memory.store(local, space, address, size, align, slot!(from))?;
                }
                Op::Atomic { space, size, to, address, from: [b, c], apply } => {
                    let (b, c) = (slot!(b), slot!(c));
                    let change = |old, is_global: bool| apply(old, b, c, is_global.into());
                    slot!(to) = memory.update(space, slot!(address), size, change)?;
                }
                Op::JumpIf { is, predicate, .. } if (slot!(predicate) & 1 == 1) != is => {}
                Op::Jump { target } | Op::JumpIf { target, .. } => {
                    (*pc, turn) = (target as usize, turn - 1);
                    if turn == 0 {
                        return Ok(op);
                    }
                }
                Op::JumpIndexed { index, table } => {
                    let target =
                        function.jump_tables[table as usize].get(slot!(index) as u32 as usize);
                    *pc = *target.ok_or_else(|| fault(Status::INVALID_PC, "a wild jump"))? as usize;
                }
                _ => return Ok(op),
            }
        }
    }

    fn call(&mut self, site: u32, block: &Block) -> Result {
        let functions = &block.program.functions;
        let caller = self.frame;
        let call = &functions[caller.function].calls[site as usize];
        let address = self.slots[caller.slots + call.callee as usize];
        let function = address.wrapping_sub(FUNCTION_BASE) as usize;
        let callee = functions.get(function).filter(|callee| {
            callee.params.len() == call.arguments.len()
                && callee.params.iter().all(|param| param.end <= callee.frame_size as usize)
        });
        let callee =
            callee.ok_or_else(|| fault(Status::INVALID_PC, "a call to no such function"))?;
        if self.callers.len() == MAX_CALL_DEPTH {
            return Err(fault(Status::HARDWARE_STACK_ERROR, "calls nested too deeply"));
        }
        self.callers.push((caller, site));
        let local = self.local.len().next_multiple_of(FRAME_ALIGN);
        self.frame = Frame { function, pc: 0, slots: self.slots.len(), local };
        self.slots.extend_from_slice(&callee.slots);
        self.enter(block);
        self.pass((caller.local, &call.arguments), (local, &callee.params));
        Ok(())
    }

    fn return_to_caller(&mut self, program: &Program) {
        let Some((caller, site)) = self.callers.pop() else { return };
        let (callee, function) = (self.frame, &program.functions[caller.function]);
        let results = &program.functions[callee.function].results;
        self.pass((callee.local, results), (caller.local, &function.calls[site as usize].results));
        self.slots.truncate(callee.slots);
        self.local.truncate(caller.local + function.frame_size as usize);
        self.frame = caller;
    }

    /// Copies parameters between frames, each given as its start and the ranges in it.
    fn pass(&mut self, from: (usize, &[Range<usize>]), to: (usize, &[Range<usize>])) {
        for (source, target) in from.1.iter().zip(to.1) {
            let (start, len) = (from.0 + source.start, source.len().min(target.len()));
            self.local.copy_within(start..start + len, to.0 + target.start);
        }
    }
}
