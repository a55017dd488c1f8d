//! What passes and writers need to know about a kernel. Nothing here changes one.

mod dependence;
pub(crate) mod facts;
pub(crate) mod linear;
pub(crate) mod ranges;
pub(crate) mod schedule;
pub(crate) mod scoped;
mod steering;
pub(crate) mod termination;
mod uniformity;

pub(crate) use dependence::Dependence;
pub use schedule::{Item, Region, Rounds, Schedule, Storage};
pub(crate) use steering::steering;
pub use termination::Turns;
pub(crate) use termination::{FEW_TURNS, each_turn};
pub use uniformity::{Level, Refusal, Uniformity, WIDEST_GANG};

use std::collections::{BTreeSet, HashSet};

use crate::interval::Interval;
use crate::kernel::{Expr, Kernel, Label, Mem, Node, Stmt, Value, any_stmt, escapes};

/// An optimised kernel, with what is known about it.
#[derive(Clone)]
pub struct Analysed {
    /// It has no [`Stmt::Debug`], and a break that only some threads take leaves no barrier behind.
    /// One that only some lanes take leaves no warp call behind.
    pub kernel: Kernel,
    /// How its values differ between threads.
    pub uniformity: Uniformity,
    /// See [`Kernel::definitions`].
    pub definitions: Vec<Option<Expr>>,
    /// Whether it has a barrier or a collective.
    pub has_barriers: bool,
    /// Whether it has a `get_unchecked`, which may rely on all that was to come before it.
    pub(crate) has_unchecked: bool,
    pub(crate) var_ranges: Vec<Option<Interval>>,
    pub(crate) loops: termination::Loops,
    pub(crate) hints: Hints,
}

/// What a lean form knows that its IR cannot say, for a driver's compiler.
#[derive(Clone, Default)]
pub(crate) struct Hints {
    /// The sums, differences and products of `i32`s that do not overflow.
    pub exact: HashSet<Value>,
    /// The `usize`s that are below 2^31.
    pub small: HashSet<Value>,
    /// The slices that start at a multiple of 16 bytes.
    pub aligned: BTreeSet<Mem>,
    /// The loops that run only when something is amiss.
    pub rare: HashSet<Label>,
    /// The loops with deferred checks.
    pub deferring: HashSet<Label>,
}

impl Analysed {
    /// How often a loop can go round.
    pub fn turns(&self, label: Label) -> Turns {
        self.loops.turns[&label]
    }

    /// Whether it has a check.
    pub fn can_fault(&self) -> bool {
        any_stmt(&self.kernel.body, &|stmt| matches!(stmt, Stmt::Check(..)))
    }
}

/// Whether a warp must stay together for a statement, in a list that leads to or from a warp call.
/// In an analysed kernel all its lanes then take the same way through it.
pub(crate) fn concerns_warp(stmt: &Stmt) -> bool {
    stmt.has_warp_call() || !escapes(std::slice::from_ref(stmt)).is_empty()
}
