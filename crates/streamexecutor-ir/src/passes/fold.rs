//! Folds the integers whose interval is one number, and removes the checks that cannot fail.

use crate::analysis::ranges;
use crate::interval::Interval;
use crate::kernel::{Expr, Kernel, Pick, Stmt, WarpOp, retain};

/// Returns an interval for each variable that covers all its values.
pub fn run(kernel: &mut Kernel) -> Vec<Option<Interval>> {
    let found = ranges::of(kernel);
    let mut holds = found.checks.into_iter();
    retain(&mut kernel.body, &mut |stmt| match stmt {
        Stmt::Let(value, expr) if let Some(constant) = found.constants.get(value) => {
            let Interval(min, max) = Interval::of(kernel.values[value.0].ty);
            *expr = Expr::Literal((constant & (max - min)) as u64);
            true
        }
        Stmt::Warp { result, op: WarpOp::Shuffle(pick, _), .. }
            if found.present.contains(result) =>
        {
            *pick = Pick::Present;
            true
        }
        Stmt::Check(..) => holds.next() == Some(false),
        _ => true,
    });
    found.vars
}
