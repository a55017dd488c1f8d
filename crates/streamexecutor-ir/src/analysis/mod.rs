//! What passes and writers need to know about a kernel. Nothing here changes one.

mod dependence;
pub(crate) mod facts;
pub(crate) mod ranges;
pub(crate) mod schedule;
pub(crate) mod scoped;
pub(crate) mod termination;
mod uniformity;

pub(crate) use dependence::Dependence;
pub use schedule::{Item, Region, Rounds, Schedule, Storage};
pub use termination::Turns;
pub(crate) use termination::{FEW_TURNS, each_turn};
pub use uniformity::{Level, Refusal, Uniformity, WIDEST_GANG};

use crate::interval::Interval;
use crate::kernel::{Expr, Kernel, Label, Node, Stmt, any_stmt};

/// An optimised kernel, with what is known about it.
#[derive(Clone)]
pub struct Analysed {
    /// It has no [`Stmt::Debug`], and a break that only some threads take leaves no barrier behind.
    pub kernel: Kernel,
    /// How its values differ between threads.
    pub uniformity: Uniformity,
    /// See [`Kernel::definitions`].
    pub definitions: Vec<Option<Expr>>,
    /// Whether it has a barrier or a collective.
    pub has_barriers: bool,
    pub(crate) var_ranges: Vec<Option<Interval>>,
    pub(crate) loops: termination::Loops,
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
