//! Runs a kernel, and finds what other devices let pass: races, reads of memory that nothing
//! wrote, and the failures of [`Stmt::Debug`](crate::Stmt::Debug).
//!
//! Blocks run one after another. The threads of a block go through each statement together, so a
//! statement is looked at once for all of them. What is found does not depend on that order.

mod access;

mod collective;
mod fences;
mod findings;
mod machine;
mod order;
mod polling;
mod races;
mod rows;
mod statements;
mod warps;
mod written;

pub use written::Written;

use crate::kernel::{FaultRecord, Invalid, Kernel};
use machine::Machine;
use rows::Assignment;

/// A kernel that is ready to be interpreted.
#[derive(Debug)]
pub struct Program {
    kernel: Kernel,
    rows: Assignment,
}

/// One argument of a launch.
#[derive(Debug)]
pub enum Argument<'a> {
    /// The bytes of a value. A `bool` is one byte, 0 or 1.
    Value(&'a [u8]),
    /// A `&[T]`: its bytes, the number of its elements, and which bytes have been written. With
    /// `None`, all have.
    Slice(&'a [u8], usize, Option<Written<'a>>),
    /// The same for a `&mut [T]`.
    SliceMut(&'a mut [u8], usize, Option<Written<'a>>),
    /// A `SharedMemory<T>` of so many elements.
    Shared(usize),
}

/// Why a launch ended early.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stop {
    /// The site, the block and the thread.
    pub record: FaultRecord,
    /// What was found, in words, unless it is a failed check.
    pub finding: Option<String>,
}

impl Program {
    /// Takes a kernel as it was lowered, or after any pass.
    ///
    /// # Panics
    ///
    /// If it has not been specialised.
    pub fn new(kernel: Kernel) -> Result<Self, Invalid> {
        assert!(!kernel.is_generic(), "only an instance of a kernel can be interpreted");
        kernel.validate()?;
        Ok(Self { rows: Assignment::of(&kernel), kernel })
    }

    /// Runs every block of a launch, up to the first fault.
    ///
    /// # Panics
    ///
    /// If the arguments or the block do not suit the kernel, or an index without a check is out of
    /// bounds.
    pub fn run(
        &self,
        grid: [usize; 3],
        block: [usize; 3],
        arguments: Vec<Argument<'_>>,
    ) -> Result<(), Box<Stop>> {
        Machine::new(&self.kernel, &self.rows, grid, block, arguments).run()
    }
}
