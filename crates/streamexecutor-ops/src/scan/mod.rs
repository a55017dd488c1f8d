//! Scans, and reductions by a user's operator.
//!
//! Every device combines in one order, which no size of a tile changes. The *total* of an aligned run
//! of 2^k elements combines the totals of its halves. The *prefix* of `i` elements starts from the
//! identity, and takes in the totals of the runs that the bits of `i` stand for, the longest first.

mod device;
mod host;
pub mod operator;
mod sums;
mod tree;
#[cfg(target_arch = "x86_64")]
mod vectors;

pub use sums::{running_totals, sums};

use streamexecutor::Result;

use crate::operand::invalid;

/// Whether an element of a scan's output takes in the input's at its own index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Exclusive = 0,
    Inclusive = 1,
}

#[inline]
fn check_lengths(call: &str, x: usize, out: usize) -> Result<()> {
    if x == out {
        Ok(())
    } else {
        Err(invalid!("{call}: `x` has {x} elements, but `out` has {out}"))
    }
}
