//! The typed IR of one kernel.
//!
//! It is what is left of Rust once helpers are inlined and tuples and structs are taken apart:
//! immutable scalar [`Value`]s, mutable scalar [`Var`]s, and [`Memory`] for everything that is
//! indexed. Control flow stays structured. A value or variable is visible from its definition to
//! the end of the statement list that holds it, so the result of an `if` travels in a variable.

mod ops;
mod types;
mod visit;

use std::collections::HashMap;

use proc_macro2::{Span, TokenStream};

pub use ops::{AtomicOp, BinaryOp, Builtin, CollectiveOp, CompareOp, UnaryOp};
pub use types::{Layout, Len, Record, Scalar};
pub use visit::{any_stmt, escapes, walk};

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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SiteId(pub usize);

pub struct Kernel {
    pub name: syn::Ident,
    /// The type and const parameters, with their bounds. [`Scalar::Generic`] counts the types.
    pub generics: syn::Generics,
    /// The block from `#[kernel(block = ..)]`, filled up with ones.
    pub block: Option<[Len; 3]>,
    /// One memory for each parameter, in order.
    pub params: Vec<Mem>,
    pub memories: Vec<Memory>,
    pub values: Vec<Named>,
    pub vars: Vec<Named>,
    pub labels: usize,
    /// The loops of `for`, each with a variable that every turn raises without wrapping.
    pub counters: HashMap<Label, Var>,
    pub sites: Vec<Site>,
    pub body: Vec<Stmt>,
}

/// The type of a value or variable, and the user's name for it, if any, to keep the output legible.
#[derive(Clone)]
pub struct Named {
    pub ty: Scalar,
    pub name: Option<String>,
}

pub struct Memory {
    pub name: String,
    pub space: Space,
    pub layout: Layout,
}

pub enum Space {
    /// A parameter passed by value, a plain scalar included. Read-only.
    Param,
    /// A `&[T]` or `&mut [T]` parameter, laid out as a [`Layout::Slice`].
    Global { writable: bool },
    /// A `SharedMemory<T>` parameter (a [`Layout::Slice`]) or a `shared::<T>()` (anything else).
    Shared,
    /// A thread's own array: nested [`Layout::Array`]s of one scalar type, which may be `bool`. An
    /// array of tuples or structs is one of these for each field. See [`Stmt::DeclareArray`].
    Private,
    /// A constant array of `Pod` elements: a Rust constant expression with exactly this layout.
    Table(TokenStream),
}

/// One scalar in memory: the path leads from the memory's layout to a [`Layout::Scalar`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub mem: Mem,
    pub path: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// A `usize` that is in bounds: after a [`Check::Below`], by construction, or on the user's word.
    Index(Value),
    Field(usize),
}

#[derive(Clone)]
pub enum Expr {
    /// The bits of a scalar that is not generic, zero-extended from its width.
    Literal(u64),
    /// A Rust constant expression of the value's type, such as `N`, `T::ZERO` or `self::SCALE`. It
    /// may name the kernel's generics, and is placed inside a function of the kernel's module.
    Constant(TokenStream),
    /// A `usize`, along axis 0, 1 or 2.
    Builtin(Builtin, usize),
    /// The length of a memory laid out as a [`Layout::Slice`].
    Len(Mem),
    Read(Var),
    Load(Place),
    Unary(UnaryOp, Value),
    Binary(BinaryOp, Value, Value),
    Compare(CompareOp, Value, Value),
    MulAdd(Value, Value, Value),
    /// Condition, value if true, value if false.
    Select(Value, Value, Value),
    /// `as`, between numbers or from `bool` to an integer; also `f16` and `bf16` to and from `f32`.
    Cast(Value),
    /// The same bits as another type of the same width. Neither type is generic.
    Bitcast(Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Check {
    /// `index < len`, both `usize`.
    Below(Value, Value),
    /// `index <= len`, both `usize`.
    AtMost(Value, Value),
    /// The divisor is not zero. Holds for every float, which matters if the type is generic.
    NonZero(Value),
    /// Dividend and divisor are not `MIN` and -1. Holds for every unsigned or float type.
    NoOverflow(Value, Value),
    True(Value),
}

#[derive(Clone)]
pub enum Stmt {
    Let(Value, Expr),
    /// Starts a variable's scope. It is set before it is read.
    Declare(Var),
    /// Starts the scope of a [`Space::Private`] memory. Each element is stored before it is loaded.
    DeclareArray(Mem),
    Set(Var, Value),
    Store(Place, Value),
    /// Faults unless the check holds.
    Check(Check, SiteId),
    /// On global or shared memory, for 32- and 64-bit types. `old` is defined here.
    Atomic {
        old: Value,
        op: AtomicOp,
        place: Place,
        operand: Value,
    },
    If(Value, Vec<Stmt>, Vec<Stmt>),
    /// `return` breaks a block around the function, `continue` one around the loop's body.
    Block(Label, Vec<Stmt>),
    /// Repeats until broken. `for i in a..b { .. }` is
    /// `Block { Declare n; n = a; Loop l { i = n; if i < b {} else { Break l }; ..; n = i + 1 } }`.
    Loop(Label, Vec<Stmt>),
    /// Leaves an enclosing block or loop. Last in its list.
    Break(Label),
    Barrier(Span),
    /// Combines a value of every thread, and is a barrier too. `result` is defined here.
    Collective {
        result: Value,
        op: CollectiveOp,
        operand: Value,
        span: Span,
    },
}

/// What a fault message says about a [`Stmt::Check`].
pub struct Site {
    /// The source text of the slice, the division or the assertion.
    pub text: String,
    /// Gives the file and line.
    pub span: Span,
}
