//! Places in the user's source.

use nanoserde::{DeBin, SerBin};

/// A place in the source that a message may name.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Site {
    /// What happens there.
    pub kind: SiteKind,
    /// The source text of the slice, the division or the assertion. Other kinds have none.
    pub text: String,
    /// Indexes [`Kernel::files`](super::Kernel::files).
    pub file: usize,
    /// The line in that file.
    pub line: u32,
}

/// What happens at a [`Site`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum SiteKind {
    /// A check of `index < len`.
    Index,
    /// A check of `index <= len`, for an end of a sub-slice or a start against its end.
    Range,
    /// A check that a divisor is not zero.
    DivideByZero,
    /// A check that a signed division is not `MIN / -1`.
    DivideOverflow,
    /// An `assert!`, or a call that panics in Rust.
    Assert,
    /// A `panic!`, an `unreachable!` or their like.
    Panic,
    /// A `debug_assert!` that is not in the kernel language or has effects, and so is not checked.
    Unchecked,
    /// A load, a store or an atomic.
    Access,
    /// A load or a store of one part of a struct or an array that is moved as a whole.
    Copy,
    /// A barrier, a collective or a warp call.
    Barrier,
    /// What decides a branch, or how long a loop runs. It may have no text.
    Condition,
    /// A `print!` or a `println!`.
    Print,
    /// An `eprint!` or an `eprintln!`.
    PrintError,
}
