//! Finds the kernels that cannot tell where one block ends and the next begins.
//!
//! The host runs neighbouring blocks of those as one, so narrow ones fill its vectors too.

use super::Optimised;
use crate::analysis::WIDEST_GANG;
use crate::kernel::{
    AtomicOp, BinaryOp, Builtin, Expr, Kernel, Scalar, Space, Stmt, Value, any_stmt,
};

/// More make longer runs in memory, and lose what a tile's rows have in common.
const MERGED_WIDTH: usize = 256;

/// Replaces `block_idx() * block_dim() + thread_idx()` by `global_idx()`.
pub fn run(kernel: &mut Kernel) {
    let (definitions, mut body) = (kernel.definitions(), std::mem::take(&mut kernel.body));
    list(&mut body, kernel, &definitions);
    kernel.body = body;
}

fn list(stmts: &mut Vec<Stmt>, kernel: &mut Kernel, definitions: &[Option<Expr>]) {
    for mut stmt in std::mem::take(stmts) {
        stmt.lists_mut().for_each(|inner| list(inner, kernel, definitions));
        if let Stmt::Let(value, Expr::Binary(BinaryOp::Add, a, b)) = stmt
            && kernel.type_of(value).int_bits().is_some()
            && let Some(axis) = axis(a, b, kernel, definitions).or(axis(b, a, kernel, definitions))
        {
            let global = kernel.fresh_value(Scalar::Usize);
            stmts.push(Stmt::Let(global, Expr::Builtin(Builtin::GlobalIdx, axis)));
            stmt = Stmt::Let(value, Expr::Cast(global));
        }
        stmts.push(stmt);
    }
}

/// The axis along which the first is the block's start, and the second the thread's index.
fn axis(
    start: Value,
    thread: Value,
    kernel: &Kernel,
    definitions: &[Option<Expr>],
) -> Option<usize> {
    let uncast = |value: Value| match definitions[value.0] {
        Some(Expr::Cast(a)) if kernel.type_of(a) == Scalar::Usize => &definitions[a.0],
        ref other => other,
    };
    let &Some(Expr::Builtin(Builtin::ThreadIdx, axis)) = uncast(thread) else { return None };
    let &Some(Expr::Binary(BinaryOp::Mul, a, b)) = uncast(start) else { return None };
    let is = |value, builtin| *uncast(value) == Some(Expr::Builtin(builtin, axis));
    let is_size = |value| {
        let fixed = kernel.known_block(axis).map(Expr::Literal);
        is(value, Builtin::BlockDim) || fixed.is_some() && *uncast(value) == fixed
    };
    let is_start = |index, size| is(index, Builtin::BlockIdx) && is_size(size);
    (is_start(a, b) || is_start(b, a)).then_some(axis)
}

impl Optimised {
    /// Whether blocks that are neighbours along x are run as one. That is of no use for a fixed
    /// block of whole gangs, and a fixed width of one asks for scalar code.
    pub fn merges_blocks(&self) -> bool {
        let kernel = &self.analysed.kernel;
        let tells_blocks_apart = |stmt: &Stmt| {
            // One block may wait for another, which it could not do from the same gang.
            matches!(stmt, Stmt::Fence | Stmt::Atomic { op: AtomicOp::Load, .. })
                || matches!(
                    stmt,
                    Stmt::Let(_, Expr::Builtin(Builtin::BlockIdx | Builtin::ThreadIdx, 0))
                )
                || stmt
                    .place()
                    .is_some_and(|place| matches!(kernel.space_of(place.mem), Space::Shared))
        };
        let is_ragged = |width: u64| width > 1 && !width.is_multiple_of(WIDEST_GANG);
        (kernel.block.is_none() || kernel.known_block(0).is_some_and(is_ragged))
            && !self.analysed.has_barriers
            && !kernel.has_warps()
            && !any_stmt(&kernel.body, &tells_blocks_apart)
    }

    /// The most threads along x in blocks that run as one.
    pub fn merged_width(&self) -> usize {
        let crosses_rows = |stmt: &Stmt| {
            let mut indices = stmt.place().into_iter().flat_map(|place| place.indices());
            self.is_far(stmt)
                && indices.all(|index| !self.is_unordered(index) && !self.is_shared_by_rows(index))
        };
        // The rows of a block that walks down columns share its cache lines.
        match any_stmt(&self.analysed.kernel.body, &crosses_rows) {
            true => WIDEST_GANG as usize,
            false => MERGED_WIDTH,
        }
    }
}
