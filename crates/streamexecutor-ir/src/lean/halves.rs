//! Computes with `f16`s as they are, two at a time where it can.
//!
//! An `f32` has more than twice their digits, so a sum, difference or product that is made in one and
//! rounded again is the same as one that is rounded once.

use std::collections::{HashMap, HashSet};

use crate::kernel::{BinaryOp, Expr, Kernel, Scalar, Stmt, Value};

/// How many statements apart two operations of a pair may be.
const REACH: usize = 64;

/// Takes the way through `f32` out of each operation.
pub fn shorten(kernel: &mut Kernel) {
    let definitions = kernel.definitions();
    kernel.rewrite(&mut |kernel, stmt, _| {
        let half = |wide: Value| match definitions[wide.0] {
            Some(Expr::Cast(half)) if kernel.type_of(half) == Scalar::F16 => Some(half),
            _ => None,
        };
        if let Stmt::Let(value, Expr::Cast(wide)) = *stmt
            && (kernel.type_of(value), kernel.type_of(wide)) == (Scalar::F16, Scalar::F32)
            && let Some(Expr::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), a, b)) =
                definitions[wide.0]
            && let (Some(a), Some(b)) = (half(a), half(b))
        {
            *stmt = Stmt::Let(value, Expr::Binary(op, a, b));
        }
    });
}

/// Puts like operations next to each other, where the C makes one of two.
pub fn pair(kernel: &mut Kernel) {
    let mut body = std::mem::take(&mut kernel.body);
    list(&mut body, kernel);
    kernel.body = body;
}

/// An operation, and the length of the longest chain of them that ends in it.
type Kind = (BinaryOp, usize);

fn list(stmts: &mut [Stmt], kernel: &Kernel) {
    let mut single = HashMap::<Value, Kind>::new();
    for stmt in &mut *stmts {
        stmt.lists_mut().for_each(|inner| list(inner, kernel));
        if let Stmt::Let(value, Expr::Binary(op, a, b)) = *stmt
            && kernel.type_of(value) == Scalar::F16
        {
            let depth = [a, b].map(|operand| single.get(&operand).map_or(0, |kind| kind.1));
            single.insert(value, (op, 1 + depth[0].max(depth[1])));
        }
    }
    let mut at = 0;
    while at < stmts.len() {
        match stmts[at].defines().and_then(|value| single.remove(&value)) {
            Some(kind) => _ = join(&mut stmts[at..], kind, &mut single),
            None => at += 1,
        }
    }
}

/// Moves the first statement down to the next of its kind, and what needs it further still.
fn join(stmts: &mut [Stmt], kind: Kind, single: &mut HashMap<Value, Kind>) -> Option<()> {
    let first = stmts[0].defines()?;
    let mut later = HashSet::from([first]);
    for at in 1..stmts.len().min(REACH) {
        let Stmt::Let(value, _) = stmts[at] else { return None };
        if stmts[at].operands().iter().any(|operand| later.contains(operand)) {
            stmts[at].place().is_none().then(|| later.insert(value))?;
        } else if single.get(&value) == Some(&kind) {
            single.remove(&value);
            stmts[..=at].sort_by_key(|stmt| match stmt.defines() {
                Some(own) if own == first || own == value => 1,
                Some(own) if later.contains(&own) => 2,
                _ => 0,
            });
            return Some(());
        }
    }
    None
}
