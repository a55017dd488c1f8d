//! Gives an innermost loop its own copy of each variable that it sets under an outer branch.
//!
//! The lanes that did not take the branch must keep their values. That then takes one blend after
//! the loop, and not one at every turn, which the next turn would wait for.

use std::collections::{BTreeMap, HashSet};
use std::{mem, slice};

use super::Optimised;
use crate::analysis::Uniformity;
use crate::kernel::{Expr, Kernel, Stmt, Var, any_stmt, escapes, walk, walk_mut};

pub fn run(kernel: &mut Kernel, optimised: &Optimised) {
    let body = mem::take(&mut kernel.body);
    kernel.body = list(body, false, kernel, &optimised.analysed.uniformity);
}

fn list(stmts: Vec<Stmt>, is_masked: bool, kernel: &mut Kernel, found: &Uniformity) -> Vec<Stmt> {
    let mut out = Vec::new();
    for mut stmt in stmts {
        let splits = match stmt {
            Stmt::If(condition, ..) => !found.value(condition).is_scalar(),
            Stmt::Block(label, _) | Stmt::Loop(label, _) => found.splits_gangs(label),
            _ => false,
        };
        let is_plain = matches!(&stmt, Stmt::Loop(_, body) if is_masked && !splits && is_innermost(body))
            && escapes(slice::from_ref(&stmt)).is_empty();
        for inner in stmt.lists_mut() {
            *inner = list(mem::take(inner), is_masked || splits, kernel, found);
        }
        let copies = if is_plain { rename(&mut stmt, kernel, found) } else { BTreeMap::new() };
        for (&var, &copy) in &copies {
            out.push(Stmt::Declare(copy));
            out.extend(assign(copy, var, kernel));
        }
        out.push(stmt);
        out.extend(copies.into_iter().flat_map(|(var, copy)| assign(var, copy, kernel)));
    }
    out
}

fn is_innermost(body: &[Stmt]) -> bool {
    !any_stmt(body, &|stmt| stmt.is_warp_call() || matches!(stmt, Stmt::Loop(..)))
}

/// Makes the loop use a fresh variable for each outer one that it sets under a mask.
fn rename(stmt: &mut Stmt, kernel: &mut Kernel, found: &Uniformity) -> BTreeMap<Var, Var> {
    let (mut copies, mut own) = (BTreeMap::new(), HashSet::new());
    walk(slice::from_ref(stmt), &mut |stmt| match *stmt {
        Stmt::Declare(var) => _ = own.insert(var),
        Stmt::Set(var, value) if !own.contains(&var) && found.is_masked_set(var, value) => {
            copies.entry(var).or_insert_with(|| {
                kernel.vars.push(kernel.vars[var.0].clone());
                Var(kernel.vars.len() - 1)
            });
        }
        _ => {}
    });
    walk_mut(slice::from_mut(stmt), &mut |stmt| {
        if let Stmt::Let(_, Expr::Read(var)) | Stmt::Set(var, _) = stmt {
            *var = copies.get(var).copied().unwrap_or(*var);
        }
    });
    copies
}

fn assign(to: Var, from: Var, kernel: &mut Kernel) -> [Stmt; 2] {
    let value = kernel.fresh_value(kernel.vars[from.0].ty);
    [Stmt::Let(value, Expr::Read(from)), Stmt::Set(to, value)]
}
