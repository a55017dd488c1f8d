//! Takes out of a subtraction what both sides have, as in the length of `x[i * n..(i + 1) * n]`.
//!
//! What is left is often the same for all threads, or a constant.

use std::mem;

use super::polynomial::Polynomial;
use crate::kernel::{BinaryOp, Expr, Kernel, Stmt};

pub fn run(kernel: &mut Kernel) {
    let (definitions, mut body) = (kernel.definitions(), mem::take(&mut kernel.body));
    list(&mut body, kernel, &definitions);
    kernel.body = body;
}

fn list(stmts: &mut Vec<Stmt>, kernel: &mut Kernel, definitions: &[Option<Expr>]) {
    for mut stmt in mem::take(stmts) {
        stmt.lists_mut().for_each(|inner| list(inner, kernel, definitions));
        if let Stmt::Let(value, Expr::Binary(BinaryOp::Sub, a, b)) = stmt
            && let Some(difference) = Polynomial::difference(a, b, kernel, definitions)
        {
            let difference = difference.write(kernel.type_of(value), kernel, stmts);
            stmt = Stmt::Let(value, Expr::Cast(difference));
        }
        stmts.push(stmt);
    }
}
