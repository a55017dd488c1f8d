//! Replaces a branch that only computes a little, and sets variables, by selects.
//!
//! A gang would otherwise ask whether any lane takes each side, which a processor cannot predict.

use std::collections::BTreeMap;
use std::mem;

use crate::kernel::{BinaryOp, Expr, Kernel, Stmt, UnaryOp, Value, Var};

/// The most operations in both sides together.
const MOST_OPERATIONS: usize = 12;

pub fn run(kernel: &mut Kernel) {
    let body = mem::take(&mut kernel.body);
    kernel.body = list(body, kernel);
}

fn list(stmts: Vec<Stmt>, kernel: &mut Kernel) -> Vec<Stmt> {
    let mut out = Vec::new();
    for mut stmt in stmts {
        stmt.lists_mut().for_each(|inner| *inner = list(mem::take(inner), kernel));
        match stmt {
            Stmt::If(condition, then, otherwise) if is_cheap(then.iter().chain(&otherwise)) => {
                let sides = [then, otherwise].map(|side| speculate(side, &mut out));
                merge(condition, sides, kernel, &mut out);
            }
            _ => out.push(stmt),
        }
    }
    out
}

fn is_cheap<'a>(stmts: impl Iterator<Item = &'a Stmt>) -> bool {
    let operations = stmts.map(|stmt| match stmt {
        Stmt::Declare(_) | Stmt::Set(..) => Some(0),
        Stmt::Let(_, expr) => match expr {
            Expr::Literal(_) | Expr::Constant(_) | Expr::Read(_) | Expr::Builtin(..) => Some(0),
            Expr::Load(_)
            | Expr::Binary(BinaryOp::Div | BinaryOp::Rem, ..)
            | Expr::Unary(UnaryOp::Sqrt, _) => None,
            _ => (!expr.is_transcendental()).then_some(1),
        },
        _ => None,
    });
    operations.sum::<Option<usize>>().is_some_and(|total| total <= MOST_OPERATIONS)
}

/// Adds the values of one side, and gives what it would have set the outer variables to.
fn speculate(side: Vec<Stmt>, out: &mut Vec<Stmt>) -> BTreeMap<Var, Value> {
    let (mut sets, mut own) = (BTreeMap::new(), Vec::new());
    for stmt in side {
        match stmt {
            Stmt::Set(var, value) => _ = sets.insert(var, value),
            Stmt::Let(value, Expr::Read(var)) if let Some(&same) = sets.get(&var) => {
                out.push(Stmt::Let(value, Expr::Cast(same)));
            }
            Stmt::Declare(var) => {
                own.push(var);
                out.push(stmt);
            }
            _ => out.push(stmt),
        }
    }
    sets.retain(|var, _| !own.contains(var));
    sets
}

fn merge(
    condition: Value,
    mut sides: [BTreeMap<Var, Value>; 2],
    kernel: &mut Kernel,
    out: &mut Vec<Stmt>,
) {
    while let Some(&var) = sides.iter().flat_map(BTreeMap::keys).min() {
        let ty = kernel.vars[var.0].ty;
        let [yes, no] = sides.each_mut().map(|sets| {
            sets.remove(&var).unwrap_or_else(|| {
                let old = kernel.fresh_value(ty);
                out.push(Stmt::Let(old, Expr::Read(var)));
                old
            })
        });
        let chosen = kernel.fresh_value(ty);
        out.extend([Stmt::Let(chosen, Expr::Select(condition, yes, no)), Stmt::Set(var, chosen)]);
    }
}
