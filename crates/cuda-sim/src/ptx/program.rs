//! Decoded PTX.
//!
//! Every operand, constants included, is a 64-bit slot of the running function's frame. A narrower
//! value sits in the low bits, and readers ignore the rest. A predicate is 0 or 1.

use std::collections::HashMap;
use std::ops::Range;

use super::syntax::Space;

pub type Slot = u32;
pub type Binary = fn(u64, u64) -> u64;
pub type Wide = fn(u64, u64, u64, u64) -> u64;

/// The address of a function is this plus its index.
pub const FUNCTION_BASE: u64 = 0x7900_0000_0000_0000;
/// Shared, local and parameter addresses start here, so that null is in none of them.
pub const FIRST_ADDRESS: u32 = 1024;

impl Space {
    /// What `cvta` adds to make a generic address.
    pub const fn window(self) -> u64 {
        match self {
            Self::Generic | Self::Global => 0,
            Self::Shared => 0x7B00 << 48,
            Self::Local => 0x7C00 << 48,
            Self::Param => 0x7D00 << 48,
        }
    }

    /// The space that a generic address falls in.
    #[inline]
    pub fn of(address: u64) -> Self {
        let windowed = [Self::Shared, Self::Local, Self::Param];
        let found = windowed.into_iter().find(|space| space.window() >> 32 == address >> 32);
        found.unwrap_or(Self::Global)
    }
}

pub struct Program {
    pub functions: Vec<Function>,
    pub kernels: HashMap<String, Kernel>,
    pub variables: Vec<Variable>,
    /// The capability it was written for, as 10 × major + minor.
    pub target: u32,
}

/// A `.global` or `.const` variable, for the driver to allocate.
pub struct Variable {
    pub name: String,
    pub address: u64,
    pub size: usize,
    /// The first bytes. The rest are zero.
    pub initial: Vec<u8>,
}

#[derive(Clone)]
pub struct Kernel {
    pub function: usize,
    /// Each parameter's bytes in the argument block.
    pub params: Vec<Range<usize>>,
    pub max_threads: Option<[u32; 3]>,
    pub required_threads: Option<[u32; 3]>,
    /// The offset of each of the module's shared variables, if this kernel reaches it.
    pub shared_offsets: Vec<u32>,
    /// Where dynamic shared memory starts.
    pub static_shared: u32,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub ops: Vec<Op>,
    /// The line of PTX behind each operation.
    pub lines: Vec<u32>,
    /// The slots as a call finds them: constants, and junk for registers.
    pub slots: Vec<u64>,
    /// The slots whose values depend on the thread or on the call.
    pub inputs: Vec<(Slot, Input)>,
    /// Bytes of local memory, which also holds the parameters of calls.
    pub frame_size: u32,
    pub params: Vec<Range<usize>>,
    pub results: Vec<Range<usize>>,
    pub calls: Vec<Call>,
    pub jump_tables: Vec<Vec<u32>>,
}

/// A call site. The ranges are in the caller's frame.
pub struct Call {
    pub callee: Slot,
    pub arguments: Vec<Range<usize>>,
    pub results: Vec<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Input {
    /// The address of this offset in the frame.
    Local(u32),
    /// The address of the module's shared variable with this index.
    Shared(usize),
    ThreadIndex(usize),
    BlockSize(usize),
    BlockIndex(usize),
    GridSize(usize),
    /// A function of the thread's rank in its block.
    Rank(RankInput),
    DynamicSharedSize,
    /// The bits, from this one up, of the address that a cooperative grid synchronises at.
    Workspace(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum RankInput {
    Lane,
    Warp,
    /// A mask of the lanes below, at and above this one, as chosen.
    Lanes([bool; 3]),
}

#[derive(Clone, Copy)]
pub struct Access {
    pub space: Space,
    pub size: u8,
    /// More than `size` for the first element of a vector.
    pub align: u8,
    pub base: Slot,
    pub offset: i64,
}

/// Jump targets are label numbers while a function is decoded, and indices into `ops` afterwards.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Op {
    Move {
        to: Slot,
        from: Slot,
    },
    Binary {
        to: Slot,
        from: [Slot; 2],
        apply: Binary,
    },
    Wide {
        to: Slot,
        from: [Slot; 4],
        apply: Wide,
    },
    Load {
        signed: bool,
        to: Slot,
        access: Access,
    },
    Store {
        from: Slot,
        access: Access,
    },
    /// `apply` gets the old value, both operands, and whether the memory is global.
    Atomic {
        space: Space,
        size: u8,
        to: Slot,
        address: Slot,
        from: [Slot; 2],
        apply: Wide,
    },
    Jump {
        target: u32,
    },
    JumpIf {
        is: bool,
        predicate: Slot,
        target: u32,
    },
    JumpIndexed {
        index: Slot,
        table: u32,
    },
    Call {
        site: u32,
    },
    Return,
    Exit,
    Trap,
    /// The body of `__assertfail`.
    AssertionFailed,
    /// The body of `vprintf`.
    Print,
    /// Lets other threads run.
    Yield,
    /// `from` holds the barrier's number, the thread count (0 for all) and the predicate.
    Barrier {
        kind: BarrierKind,
        aligned: bool,
        to: Slot,
        from: [Slot; 3],
    },
    /// `to` holds the result and its predicate, `from` the member mask and the operands.
    Warp {
        kind: WarpKind,
        to: [Slot; 2],
        from: [Slot; 4],
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BarrierKind {
    Sync,
    Count,
    All,
    Any,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WarpKind {
    Sync,
    ShuffleUp,
    ShuffleDown,
    ShuffleXor,
    ShuffleIndex,
    All,
    Any,
    Uniform,
    Ballot,
    MatchAny,
    MatchAll,
    Sum,
    Min,
    Max,
    And,
    Or,
    Xor,
}
