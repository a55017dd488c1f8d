//! What a branch's condition says about the integers in it.

use crate::kernel::{BinaryOp, CompareOp, Expr, Kernel, UnaryOp, Value};

/// How deep into a condition's `&&`, `||` and `!` to look.
const DEPTH: usize = 8;

#[derive(Clone, Copy)]
pub enum Fact {
    Is(Value, bool),
    /// `low + gap <= high`, without wrapping. The gap is 0 or 1.
    Ordered {
        low: Value,
        gap: u8,
        high: Value,
    },
    Differ(Value, Value),
}

/// What holds where `condition` is `truth`.
pub fn implied(
    kernel: &Kernel,
    definitions: &[Option<Expr>],
    condition: Value,
    truth: bool,
) -> Vec<Fact> {
    let (mut facts, mut pending) = (Vec::new(), vec![(condition, truth, DEPTH)]);
    while let Some((condition, truth, depth)) = pending.pop() {
        facts.push(Fact::Is(condition, truth));
        let Some(depth) = depth.checked_sub(1) else { continue };
        let ordered = |low, gap, high| Fact::Ordered { low, gap, high };
        match definitions[condition.0] {
            Some(Expr::Unary(UnaryOp::Not, a)) => pending.push((a, !truth, depth)),
            Some(Expr::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b))
                if truth == (op == BinaryOp::And) =>
            {
                pending.extend([(b, truth, depth), (a, truth, depth)]);
            }
            Some(Expr::Compare(op, a, b)) if kernel.type_of(a).int_bits().is_some() => {
                match (op, truth) {
                    (CompareOp::Lt, true) | (CompareOp::Ge, false) => facts.push(ordered(a, 1, b)),
                    (CompareOp::Gt, true) | (CompareOp::Le, false) => facts.push(ordered(b, 1, a)),
                    (CompareOp::Le, true) | (CompareOp::Gt, false) => facts.push(ordered(a, 0, b)),
                    (CompareOp::Ge, true) | (CompareOp::Lt, false) => facts.push(ordered(b, 0, a)),
                    (CompareOp::Eq, true) | (CompareOp::Ne, false) => {
                        facts.extend([ordered(a, 0, b), ordered(b, 0, a)])
                    }
                    (CompareOp::Ne, true) | (CompareOp::Eq, false) => {
                        facts.push(Fact::Differ(a, b))
                    }
                }
            }
            _ => {}
        }
    }
    facts
}
