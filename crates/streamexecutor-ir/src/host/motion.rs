//! Estimates how a loop moves through global memory. Only speed depends on the answer.

use std::collections::{HashMap, HashSet};

use super::Optimised;
use crate::analysis::Analysed;
use crate::analysis::linear::{Sum, Sums};
use crate::kernel::{BinaryOp, Builtin, Expr, Node, Space, Stmt, Value, walk};

/// A stride of this many elements leaves the cache lines that a prefetcher follows. A step that is
/// not known is taken to be as far.
pub const FAR: u64 = 128;

const LINE_BYTES: u64 = 64;

impl Optimised {
    /// Whether every row of a block has the same values in it.
    pub fn is_shared_by_rows(&self, index: Value) -> bool {
        let tells_rows_apart = |node: &Node| {
            matches!(node, Node::Value(value) if matches!(
                self.analysed.definitions[value.0],
                Some(Expr::Builtin(Builtin::ThreadIdx | Builtin::GlobalIdx, 1..) | Expr::Builtin(Builtin::WarpIdx | Builtin::LaneIdx, _))
            ))
        };
        !self.dependence.sources([index]).iter().any(tells_rows_apart)
    }

    /// For each index in a loop's body at which a gang touches a run of global memory, the elements
    /// that it moves by from one iteration to the next. Of those that lie a few bytes apart, the
    /// first stands for all.
    pub fn motions_of_runs(&self, body: &[Stmt]) -> HashMap<Value, u64> {
        let Analysed { kernel, definitions, .. } = &self.analysed;
        let definition = |value: Value| definitions[value.0].as_ref();
        let amount =
            |value| if let Some(Expr::Literal(bits)) = definition(value) { *bits } else { FAR };
        let mut steps = HashMap::new();
        for stmt in body {
            if let Stmt::Set(var, next) = *stmt
                && let Some(&Expr::Binary(BinaryOp::Add | BinaryOp::Sub, _, step)) =
                    definition(next)
            {
                steps.insert(var, amount(step));
            }
        }
        let (mut motions, mut runs) = (HashMap::<Value, u64>::new(), HashMap::new());
        let (sums, mut lines) = (Sums { kernel, definitions }, HashSet::new());
        walk(body, &mut |stmt| {
            let motion = |value| motions.get(&value).copied().unwrap_or(0);
            if let Some(place) = stmt.place()
                && matches!(kernel.space_of(place.mem), Space::Global { .. })
                && sums.of_place(place).is_none_or(|Sum { terms, constant }| {
                    lines.insert((place.mem, terms, constant / LINE_BYTES))
                })
            {
                let is_run = |index: &Value| self.stride(*index) == Some(1);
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
}
