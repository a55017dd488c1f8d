//! Finds the kernels whose threads may be faster one at a time.
//!
//! A gang runs as long as its slowest lane, and a gather costs the same however few lanes run.

use super::Optimised;
use crate::kernel::{Space, Stmt, any_stmt};

impl Optimised {
    /// Whether it scatters to a slice, has atomics at scattered places, or gathers in a loop that
    /// lanes leave at different times. One that prints or has a collective or warps never counts.
    pub(super) fn is_irregular(&self) -> bool {
        let (kernel, uniformity) = (&self.analysed.kernel, &self.analysed.uniformity);
        let is_scattered = |stmt: &Stmt| {
            stmt.place().is_some_and(|place| place.indices().any(|at| self.is_unordered(at)))
        };
        let is_slow = |stmt: &Stmt| match stmt {
            Stmt::Loop(label, body) => {
                uniformity.is_divergent(*label) && any_stmt(body, &is_scattered)
            }
            Stmt::Atomic { .. } => is_scattered(stmt),
            Stmt::Store(place, _) => {
                matches!(kernel.space_of(place.mem), Space::Global { .. }) && is_scattered(stmt)
            }
            _ => false,
        };
        kernel.log.is_none()
            && !kernel.has_warps()
            && !any_stmt(&kernel.body, &|stmt| matches!(stmt, Stmt::Collective { .. }))
            && any_stmt(&kernel.body, &is_slow)
    }
}
