//! Estimates how a loop moves through global memory. Only speed depends on the answer.

use std::collections::HashMap;

use super::{Level, Uniformity};
use crate::kernel::{BinaryOp, Expr, Kernel, Space, Stmt, Value, walk};

/// A stride of this many elements leaves the cache lines that a prefetcher follows. A step that is
/// not known is taken to be as far.
pub const FAR: u64 = 128;

/// For each index in a loop's body at which a gang touches a run of global memory, the elements
/// that it moves by from one iteration to the next.
pub fn motions_of_runs(
    kernel: &Kernel,
    uniformity: &Uniformity,
    definitions: &[Option<Expr>],
    body: &[Stmt],
) -> HashMap<Value, u64> {
    let definition = |value: Value| definitions[value.0].as_ref();
    let amount =
        |value| if let Some(Expr::Literal(bits)) = definition(value) { *bits } else { FAR };
    let mut steps = HashMap::new();
    for stmt in body {
        if let Stmt::Set(var, next) = *stmt
            && let Some(&Expr::Binary(BinaryOp::Add | BinaryOp::Sub, _, step)) = definition(next)
        {
            steps.insert(var, amount(step));
        }
    }
    let (mut motions, mut runs) = (HashMap::<Value, u64>::new(), HashMap::new());
    walk(body, &mut |stmt| {
        let motion = |value| motions.get(&value).copied().unwrap_or(0);
        if let Some(place) = stmt.place()
            && matches!(kernel.space_of(place.mem), Space::Global { .. })
        {
            let is_run = |index: &Value| uniformity.value(*index) == Level::Affine(Some(1));
            runs.extend(place.indices().filter(is_run).map(|index| (index, motion(index))));
        }
        let Stmt::Let(value, expr) = stmt else { return };
        let moved = match *expr {
            Expr::Read(var) => steps.get(&var).copied().unwrap_or(0),
            Expr::Cast(a) => motion(a),
            Expr::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) => motion(a).max(motion(b)),
            Expr::Binary(BinaryOp::Mul, a, b) => {
                motion(a).saturating_mul(amount(b)).max(motion(b).saturating_mul(amount(a)))
            }
            _ => 0,
        };
        motions.insert(*value, moved);
    });
    runs
}
