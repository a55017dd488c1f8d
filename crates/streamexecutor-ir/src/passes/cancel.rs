//! Takes out of a subtraction what both sides have, as in the length of `x[i * n..(i + 1) * n]`.
//!
//! What is left is often the same for all threads, or a constant.

use std::mem;

use super::polynomial::Polynomial;
use crate::kernel::{BinaryOp, Expr, Kernel, Stmt, Value};

pub fn run(kernel: &mut Kernel) {
    let (definitions, mut body) = (kernel.definitions(), mem::take(&mut kernel.body));
    list(&mut body, kernel, &definitions);
    kernel.body = body;
}

fn list(stmts: &mut Vec<Stmt>, kernel: &mut Kernel, definitions: &[Option<Expr>]) {
    for mut stmt in mem::take(stmts) {
        stmt.lists_mut().for_each(|inner| list(inner, kernel, definitions));
        if let Stmt::Let(value, Expr::Binary(BinaryOp::Sub, a, b)) = stmt
            // A loop's `end - counter` has nothing to cancel, and stays as other passes know it.
&& !matches!(definitions[b.0], Some(Expr::Read(var)) if !mentions(a, b, definitions) && kernel.counters.values().any(|own| *own == var))
&& let Some(difference) = Polynomial::difference(a, b, kernel, definitions)
        {
            let difference = difference.write(kernel.type_of(value), kernel, stmts);
            stmt = Stmt::Let(value, Expr::Cast(difference));
        }
        stmts.push(stmt);
    }
}

/// Whether `b` is among the first few values that `a` is made of.
fn mentions(a: Value, b: Value, definitions: &[Option<Expr>]) -> bool {
    let mut parts = vec![a];
    for at in 0..16 {
        match parts.get(at).map(|part| &definitions[part.0]) {
            Some(&Some(Expr::Binary(_, x, y))) => parts.extend([x, y]),
            Some(&Some(Expr::Cast(x))) => parts.push(x),
            _ => {}
        }
    }
    parts.contains(&b)
}
