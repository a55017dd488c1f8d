//! The typed IR of one kernel.
//!
//! It is what is left of Rust once helpers are inlined and tuples and structs are taken apart:
//! immutable scalar [`Value`]s, mutable scalar [`Var`]s, and [`Memory`] for everything that is
//! indexed. Control flow stays structured. A value or variable is visible from its definition to
//! the end of the statement list that holds it, so the result of an `if` travels in a variable.

mod encode;
mod fault;
pub mod log;
pub mod names;
mod ops;
mod print;
mod sites;
mod types;
mod validate;
mod visit;

use std::collections::BTreeMap;
use std::sync::Arc;

use nanoserde::{DeBin, SerBin};

pub use fault::{FaultRecord, MESSAGE_WORDS};
pub use ops::{AtomicOp, BinaryOp, Builtin, CollectiveOp, CompareOp, Pick, UnaryOp, WarpOp};
pub use sites::{Site, SiteKind};
pub use types::{Layout, Len, Record, Scalar};
pub use validate::Invalid;
pub use visit::{Node, any_stmt, escapes, walk};
pub(crate) use visit::{retain, walk_mut};

/// The most threads in a block, on any platform.
pub const MAX_BLOCK_THREADS: usize = 1024;

/// The threads in a warp, on any platform. The last warp of a block may have fewer.
pub const WARP: usize = 32;

/// An immutable scalar, defined once. Indexes [`Kernel::values`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub usize);

/// A mutable scalar. Indexes [`Kernel::vars`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub usize);

/// Indexes [`Kernel::memories`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mem(pub usize);

/// Names a [`Stmt::Block`] or a [`Stmt::Loop`]. Below [`Kernel::labels`], and used for one only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub usize);

/// Indexes [`Kernel::sites`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SiteId(pub usize);

/// A constant that only rustc can evaluate, such as `N` or `T::ZERO`. A key of [`Kernel::symbols`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(pub usize);

/// One `#[kernel]` function. It displays in a form that people can read.
#[derive(Clone, Debug, Default, PartialEq, SerBin, DeBin)]
pub struct Kernel {
    /// The function's name.
    pub name: String,
    /// The name of each type parameter, which [`Scalar::Generic`] counts. None once specialised.
    pub type_params: Vec<String>,
    /// The Rust text of each symbol that it uses. None once specialised.
    pub symbols: BTreeMap<Symbol, String>,
    /// The block from `#[kernel(block = ..)]`, filled up with ones.
    pub block: Option<[Len; 3]>,
    /// Whether it is launched only with blocks whose size along x is a multiple of [`WARP`].
    pub is_warp_wide: bool,
    /// Whether it gives up identical bits, as `#[kernel(fast_math)]` does.
    pub fast_math: bool,
    /// One memory for each argument of a launch, in order.
    pub params: Vec<Mem>,
    /// The last of them, if it is the [log] that the kernel prints to.
    pub log: Option<Mem>,
    /// All that is loaded from or stored to.
    pub memories: Vec<Memory>,
    /// The type and name of each value.
    pub values: Vec<Named>,
    /// The type and name of each variable.
    pub vars: Vec<Named>,
    /// The number of labels.
    pub labels: usize,
    /// The loops of `for`, each with a variable that every turn raises without wrapping.
    pub counters: BTreeMap<Label, Var>,
    /// In a kernel with warp calls, where the conditions of its branches are written.
    pub conditions: BTreeMap<Value, SiteId>,
    /// The places in the source that a message may name.
    pub sites: Vec<Site>,
    /// The paths of the sites' source files.
    pub files: Vec<String>,
    /// What each thread does.
    pub body: Vec<Stmt>,
}

/// What is known of a value or variable.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Named {
    /// Its type.
    pub ty: Scalar,
    /// The user's name for it, if any, to keep the output legible.
    pub name: Option<String>,
}

/// Something that has places.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Memory {
    /// The user's name for it.
    pub name: String,
    /// Where it lives.
    pub space: Space,
    /// Its type.
    pub layout: Layout,
}

/// Where a memory lives.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub enum Space {
    /// A parameter passed by value, a plain scalar included. Read-only.
    Param,
    /// A `&[T]` or `&mut [T]` parameter, laid out as a [`Layout::Slice`].
    Global {
        /// Whether it is a `&mut [T]`.
        writable: bool,
    },
    /// A `SharedMemory<T>` parameter (a [`Layout::Slice`]) or a `shared::<T>()` (anything else).
    Shared,
    /// A thread's own array: nested [`Layout::Array`]s of one scalar type, which may be `bool`. An
    /// array of tuples or structs is one of these for each field. See [`Stmt::DeclareArray`].
    Private,
    /// A constant array of `Pod` elements.
    Table(Table),
}

/// The contents of a constant array.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub enum Table {
    /// Its bytes.
    Known(Bytes),
    /// A constant of exactly the memory's layout.
    Symbolic(Symbol),
}

/// Bytes that are cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Bytes(pub Arc<[u8]>);

/// One scalar in memory, and where the source names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub struct Place {
    /// The memory.
    pub mem: Mem,
    /// Leads from the memory's layout to a [`Layout::Scalar`].
    pub path: Vec<Step>,
    /// A [`SiteKind::Access`] or a [`SiteKind::Copy`].
    pub site: SiteId,
}

/// A step into a [`Layout`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerBin, DeBin)]
pub enum Step {
    /// A `usize` that is in bounds: after a [`Check::Below`], by construction, or on the user's word.
    Index(Value),
    /// The field of this number.
    Field(usize),
}

/// What a value is defined as. It has no effects.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub enum Expr {
    /// The bits of a scalar that is not generic, zero-extended from its width.
    Literal(u64),
    /// A constant of the value's type.
    Constant(Symbol),
    /// A `usize`, along axis 0, 1 or 2.
    Builtin(Builtin, usize),
    /// The length of a memory laid out as a [`Layout::Slice`].
    Len(Mem),
    /// What a variable holds.
    Read(Var),
    /// What a place holds.
    Load(Place),
    /// An operation on one value.
    Unary(UnaryOp, Value),
    /// An operation on two values.
    Binary(BinaryOp, Value, Value),
    /// A `bool`.
    Compare(CompareOp, Value, Value),
    /// `a * b + c` for floats, rounded once.
    MulAdd(Value, Value, Value),
    /// Condition, value if true, value if false.
    Select(Value, Value, Value),
    /// `as`, between numbers or from `bool` to an integer; also `f16` and `bf16` to and from `f32`.
    Cast(Value),
    /// The same bits as another type of the same width. Neither type is generic.
    Bitcast(Value),
    /// The bits of any number, zero-extended to a `u64`.
    Word(Value),
    /// What a place holds if the `bool` is true. Otherwise any value, and the place may be out of bounds.
    LoadIf(Value, Place),
}

/// What must hold for a thread to go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum Check {
    /// `index < len`, both `usize`.
    Below(Value, Value),
    /// `index <= len`, both `usize`.
    AtMost(Value, Value),
    /// The divisor is not zero. Holds for every float, which matters if the type is generic.
    NonZero(Value),
    /// Dividend and divisor are not `MIN` and -1. Holds for every unsigned or float type.
    NoOverflow(Value, Value),
    /// A `bool` is true.
    True(Value),
}

/// One step of a thread.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub enum Stmt {
    /// Defines a value.
    Let(Value, Expr),
    /// Starts a variable's scope. It is set before it is read.
    Declare(Var),
    /// Starts the scope of a [`Space::Private`] memory. Each element is stored before it is loaded.
    DeclareArray(Mem),
    /// Changes a variable.
    Set(Var, Value),
    /// Changes a place.
    Store(Place, Value),
    /// Faults unless the check holds. The values are numbers for the message, and go in
    /// [`FaultRecord::words`](crate::FaultRecord::words).
    Check(Check, SiteId, Vec<Value>),
    /// On global or shared memory, for 32- and 64-bit types.
    Atomic {
        /// Is defined here, as what the place held.
        old: Value,
        /// How the place changes.
        op: AtomicOp,
        /// The place.
        place: Place,
        /// What is combined with it.
        operand: Value,
    },
    /// Runs the first list if a `bool` is true, and otherwise the second.
    If(Value, Vec<Stmt>, Vec<Stmt>),
    /// `return` breaks a block around the function, `continue` one around the loop's body.
    Block(Label, Vec<Stmt>),
    /// Repeats until broken. `for i in a..b { .. }` is
    /// `Declare n; n = a; Loop l { i = n; if i < b {} else { Break l }; ..; n = i + 1 }`.
    Loop(Label, Vec<Stmt>),
    /// Leaves an enclosing block or loop. Last in its list.
    Break(Label),
    /// Waits for the rest of the block, whose accesses until then come before any later ones.
    Barrier(SiteId),
    /// Combines a value of every thread, and is a barrier too.
    Collective {
        /// Is defined here.
        result: Value,
        /// How the values are combined.
        op: CollectiveOp,
        /// This thread's value.
        operand: Value,
        /// Where it is called.
        site: SiteId,
    },
    /// Waits for the rest of the warp, as a barrier does for the block.
    SyncWarp(SiteId),
    /// Combines a value of every lane of the warp. It orders no accesses.
    Warp {
        /// Is defined here.
        result: Value,
        /// How the values are combined.
        op: WarpOp,
        /// This lane's value.
        operand: Value,
        /// Where it is called.
        site: SiteId,
    },
    /// A sequentially consistent fence over the device.
    Fence,
    /// The checks of `debug_assert!` and `get_unchecked`, which only the interpreter makes. No
    /// break leaves the list, and it changes nothing that was declared outside it.
    Debug(Vec<Stmt>),
    /// In a lean form for CUDA: ends the thread if an earlier launch has faulted. The others do that first.
    Gate,
}
