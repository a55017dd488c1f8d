//! What both emitters need to know about a kernel, and the rewriting that they share.

mod dead_code;
mod dependence;
mod early_exits;
mod facts;
mod motion;
mod proof;
mod ranges;
mod rounds;
mod schedule;
mod scoped;
mod simplify;
mod termination;
mod uniformity;

pub use dependence::{Dependence, Node};
pub use motion::{FAR, motions_of_runs};
pub use proof::{Goal, Proof, Term, hoist_checks};
pub use schedule::{Item, Region, Rounds, Schedule, Target};
pub use termination::{FEW_TURNS, Turns, each_turn};
pub use uniformity::{Level, Uniformity};

use crate::ir::{Expr, Kernel, Label, Stmt, any_stmt};

/// A kernel that is ready to be emitted.
pub struct Analysed {
    pub kernel: Kernel,
    pub uniformity: Uniformity,
    /// See [`Kernel::definitions`].
    pub definitions: Vec<Option<Expr>>,
    pub has_barriers: bool,
    var_ranges: Vec<Option<ranges::Range>>,
    loops: termination::Loops,
}

impl Analysed {
    pub fn turns(&self, label: Label) -> Turns {
        self.loops.turns[&label]
    }

    pub fn can_fault(&self) -> bool {
        any_stmt(&self.kernel.body, &|stmt| matches!(stmt, Stmt::Check(..)))
    }
}

/// Optimises a kernel, and refuses it if a barrier may not be reached by the whole block.
pub fn analyse(mut kernel: Kernel) -> syn::Result<Analysed> {
    simplify::run(&mut kernel);
    let var_ranges = ranges::run(&mut kernel);
    simplify::run(&mut kernel);
    dead_code::run(&mut kernel);
    let loops = termination::Loops::of(&mut kernel, &var_ranges);

    let mut uniformity = Uniformity::of(&kernel)?;
    let has_barriers = any_stmt(&kernel.body, &Stmt::is_barrier);
    if has_barriers {
        early_exits::run(&mut kernel, &uniformity);
        uniformity = Uniformity::of(&kernel)?;
    }
    let definitions = kernel.definitions();
    Ok(Analysed { kernel, uniformity, definitions, has_barriers, var_ranges, loops })
}
