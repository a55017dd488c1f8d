//! Turns an integer's `clamp` into a minimum and a maximum, which a GPU has instructions for.

use std::collections::HashSet;

use crate::kernel::{BinaryOp, Check, CompareOp, Expr, Kernel, Stmt, Value};

pub fn run(kernel: &mut Kernel) {
    let (definitions, mut body) = (kernel.definitions(), std::mem::take(&mut kernel.body));
    list(&mut body, kernel, &definitions, HashSet::new());
    kernel.body = body;
}

/// `ordered` has the bounds that an assertion has found to be in order.
fn list(
    stmts: &mut Vec<Stmt>,
    kernel: &mut Kernel,
    definitions: &[Option<Expr>],
    mut ordered: HashSet<[Value; 2]>,
) {
    let definition = |value: Value| definitions[value.0].clone();
    for mut stmt in std::mem::take(stmts) {
        stmt.lists_mut().for_each(|inner| list(inner, kernel, definitions, ordered.clone()));
        match stmt {
            Stmt::Check(Check::True(holds), ..)
                if let Some(Expr::Compare(CompareOp::Le, low, high)) = definition(holds) =>
            {
                ordered.insert([low, high]);
            }
            Stmt::Let(value, Expr::Select(is_low, low, rest))
                if let (ty, Some(Expr::Select(is_high, high, x))) =
                    (kernel.type_of(value), definition(rest))
                    && ty.int_bits().is_some()
                    && definition(is_low) == Some(Expr::Compare(CompareOp::Lt, x, low))
                    && definition(is_high) == Some(Expr::Compare(CompareOp::Gt, x, high))
                    && (ordered.contains(&[low, high])
                        || matches!([low, high].map(definition), [Some(Expr::Literal(a)), Some(Expr::Literal(b))] if ty.integer(a) <= ty.integer(b))
                        || ty.is_unsigned() && definition(low) == Some(Expr::Literal(0))) =>
            {
                let raised = kernel.define(ty, Expr::Binary(BinaryOp::Max, x, low), stmts);
                stmt = Stmt::Let(value, Expr::Binary(BinaryOp::Min, raised, high));
            }
            _ => {}
        }
        stmts.push(stmt);
    }
}
