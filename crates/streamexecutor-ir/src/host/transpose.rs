//! Swaps x and y in a kernel whose neighbours in memory are neighbours along y.
//!
//! That is so if `global_idx().x` is a matrix's row. Gangs run along x, and would gather all that they
//! touch. The back end runs the transposed kernel with a transposed launch.

use super::Optimised;
use crate::kernel::{Builtin, Expr, Kernel, Stmt, any_stmt, walk_mut};

/// How many times as often the body of a loop is taken to run.
const TURNS: u64 = 8;

/// Lanes that lie no further apart share cache lines, and are moved by strips.
const NEAR_BYTES: u64 = 16;

/// The kernel with x and y swapped, if it has both, and the order of its threads does not show.
pub fn of(kernel: &Kernel) -> Option<Kernel> {
    let asks_for_y = |stmt: &Stmt| {
        matches!(stmt, Stmt::Let(_, Expr::Builtin(Builtin::ThreadIdx | Builtin::GlobalIdx, 1)))
    };
    let has_order = kernel.log.is_some()
        || kernel.has_warps()
        || any_stmt(&kernel.body, &|stmt| matches!(stmt, Stmt::Collective { .. }));
    if has_order || kernel.known_block(1) == Some(1) || !any_stmt(&kernel.body, &asks_for_y) {
        return None;
    }
    let mut kernel = kernel.clone();
    kernel.block.iter_mut().for_each(|block| block.swap(0, 1));
    walk_mut(&mut kernel.body, &mut |stmt| {
        if let Stmt::Let(_, Expr::Builtin(_, axis @ ..2)) = stmt {
            *axis ^= 1;
        }
    });
    Some(kernel)
}

impl Optimised {
    /// Whether it is an access that each thread makes far from its neighbours'.
    pub(super) fn is_far(&self, stmt: &Stmt) -> bool {
        let place = stmt.place().filter(|place| !self.analysed.kernel.is_private(place.mem));
        place.is_some_and(|at| self.byte_stride(at).is_none_or(|by| by.unsigned_abs() > NEAR_BYTES))
    }

    /// An estimate of how many of those a thread makes.
    pub(super) fn far_accesses(&self, stmts: &[Stmt]) -> u64 {
        let count = |stmt: &Stmt| {
            let own = self.is_far(stmt).into();
            let once =
                stmt.lists().map(|list| self.far_accesses(list)).fold(own, u64::saturating_add);
            once.saturating_mul(if matches!(stmt, Stmt::Loop(..)) { TURNS } else { 1 })
        };
        stmts.iter().map(count).fold(0, u64::saturating_add)
    }
}
