//! Turns warp calls into collectives, for a device that has only barriers.
//!
//! The whole block must reach those. So where its warps may part, it runs every branch and stays in
//! every loop until the last warp leaves. A flag tells each thread whether to do the work in between.

use std::collections::HashMap;
use std::{mem, slice};

use crate::analysis::{Uniformity, concerns_warp};
use crate::kernel::{
    BinaryOp, CollectiveOp, CompareOp, Expr, Kernel, Label, Scalar, SiteId, Stmt, UnaryOp, Value,
    Var, escapes, walk, walk_mut,
};

pub fn run(kernel: &mut Kernel, uniformity: &Uniformity) {
    let mut body = mem::take(&mut kernel.body);
    list(&mut body, kernel, uniformity);
    kernel.body = body;
}

/// A list that the whole block runs.
fn list(stmts: &mut Vec<Stmt>, kernel: &mut Kernel, uniformity: &Uniformity) {
    for mut stmt in mem::take(stmts) {
        match first_call(&stmt) {
            None => stmts.push(stmt),
            Some(_) if keeps_block_together(&stmt, uniformity) => {
                stmt.lists_mut().for_each(|inner| list(inner, kernel, uniformity));
                stmts.push(for_block(stmt));
            }
            Some(site) => {
                let running = flag(kernel, "running", true, stmts);
                Predicated { kernel, running, site, waiting: HashMap::new() }.stmt(stmt, stmts);
            }
        }
    }
}

fn first_call(stmt: &Stmt) -> Option<SiteId> {
    let mut first = None;
    walk(slice::from_ref(stmt), &mut |stmt| {
        if let Stmt::SyncWarp(site) | Stmt::Warp { site, .. } = *stmt {
            first.get_or_insert(site);
        }
    });
    first
}

/// Whether the block takes one way through it, but for parts that no break leaves.
fn keeps_block_together(stmt: &Stmt, uniformity: &Uniformity) -> bool {
    let is_uniform = match stmt {
        Stmt::Block(label, _) => uniformity.is_uniform_label(*label),
        Stmt::If(..) | Stmt::Loop(..) => uniformity.is_uniform(stmt),
        _ => true,
    };
    is_uniform
        && stmt.lists().flatten().all(|inner| {
            escapes(slice::from_ref(inner)).is_empty()
                || !inner.has_warp_call()
                || keeps_block_together(inner, uniformity)
        })
}

fn for_block(stmt: Stmt) -> Stmt {
    match stmt {
        Stmt::SyncWarp(site) => Stmt::Barrier(site),
        Stmt::Warp { result, op, operand, site } => {
            Stmt::Collective { result, op: CollectiveOp::Warps(op), operand, site }
        }
        _ => stmt,
    }
}

fn flag(kernel: &mut Kernel, name: &str, truth: bool, out: &mut Vec<Stmt>) -> Var {
    let var = kernel.fresh_var(Scalar::Bool, name);
    let value = kernel.define(Scalar::Bool, Expr::Literal(truth.into()), out);
    out.extend([Stmt::Declare(var), Stmt::Set(var, value)]);
    var
}

struct Predicated<'a> {
    kernel: &'a mut Kernel,
    /// Set in the threads that have really got here.
    running: Var,
    /// Stands for the votes on leaving a loop.
    site: SiteId,
    /// Set in the threads that have broken to each label.
    waiting: HashMap<Label, Var>,
}

impl Predicated<'_> {
    fn list(&mut self, stmts: Vec<Stmt>, out: &mut Vec<Stmt>) {
        let mut work = Vec::new();
        for stmt in stmts {
            if concerns_warp(&stmt) {
                self.guard(mem::take(&mut work), out);
                self.stmt(stmt, out);
            } else {
                work.push(stmt);
            }
        }
        self.guard(work, out);
    }

    fn stmt(&mut self, stmt: Stmt, out: &mut Vec<Stmt>) {
        match stmt {
            Stmt::If(condition, then, otherwise) => {
                let entered = self.truth(Expr::Read(self.running), out);
                let opposite = self.truth(Expr::Unary(UnaryOp::Not, condition), out);
                let [then, otherwise] =
                    [(condition, then), (opposite, otherwise)].map(|(test, side)| {
                        self.set(self.running, Expr::Binary(BinaryOp::And, entered, test), out);
                        self.list(side, out);
                        self.truth(Expr::Read(self.running), out)
                    });
                self.set(self.running, Expr::Binary(BinaryOp::Or, then, otherwise), out);
            }
            Stmt::Block(label, body) => {
                self.waiting.insert(label, flag(self.kernel, "waiting", false, out));
                self.list(body, out);
                self.add(self.running, self.waiting[&label], out);
            }
            Stmt::Loop(label, body) => {
                self.waiting.insert(label, flag(self.kernel, "waiting", false, out));
                let mut turn = Vec::new();
                self.list(body, &mut turn);
                let is_needed = self.any_running(&mut turn);
                turn.push(Stmt::If(is_needed, Vec::new(), vec![Stmt::Break(label)]));
                out.push(Stmt::Loop(label, turn));
                self.add(self.running, self.waiting[&label], out);
            }
            Stmt::Break(label) => {
                self.add(self.waiting[&label], self.running, out);
                self.set(self.running, Expr::Literal(0), out);
            }
            _ => out.push(for_block(stmt)),
        }
    }

    /// Adds statements that only the running threads make. What they define travels in variables.
    fn guard(&mut self, stmts: Vec<Stmt>, out: &mut Vec<Stmt>) {
        let (mut inner, mut after, mut copies) = (Vec::new(), Vec::new(), HashMap::new());
        for mut stmt in stmts {
            if matches!(
                stmt,
                Stmt::Declare(_)
                    | Stmt::DeclareArray(_)
                    | Stmt::Let(_, Expr::Literal(_) | Expr::Builtin(..) | Expr::Len(_))
            ) {
                out.push(stmt);
                continue;
            }
            let kept = stmt.defines_mut().map(|value| {
                let ty = self.kernel.type_of(*value);
                let (var, copy) = (self.kernel.fresh_var(ty, "kept"), self.kernel.fresh_value(ty));
                out.push(Stmt::Declare(var));
                after.push(Stmt::Let(*value, Expr::Read(var)));
                copies.insert(mem::replace(value, copy), copy);
                Stmt::Set(var, copy)
            });
            inner.extend([stmt].into_iter().chain(kept));
        }
        walk_mut(&mut inner, &mut |stmt| {
            for operand in stmt.operands_mut() {
                *operand = copies.get(operand).copied().unwrap_or(*operand);
            }
        });
        let is_running = self.truth(Expr::Read(self.running), out);
        out.push(Stmt::If(is_running, inner, Vec::new()));
        out.extend(after);
    }

    fn any_running(&mut self, out: &mut Vec<Stmt>) -> Value {
        let is_running = self.truth(Expr::Read(self.running), out);
        let operand = self.kernel.define(Scalar::U32, Expr::Cast(is_running), out);
        let result = self.kernel.fresh_value(Scalar::U32);
        out.push(Stmt::Collective { result, op: CollectiveOp::Max, operand, site: self.site });
        let zero = self.kernel.define(Scalar::U32, Expr::Literal(0), out);
        self.truth(Expr::Compare(CompareOp::Ne, result, zero), out)
    }

    fn add(&mut self, to: Var, more: Var, out: &mut Vec<Stmt>) {
        let [a, b] = [to, more].map(|var| self.truth(Expr::Read(var), out));
        self.set(to, Expr::Binary(BinaryOp::Or, a, b), out);
    }

    fn set(&mut self, var: Var, expr: Expr, out: &mut Vec<Stmt>) {
        let value = self.truth(expr, out);
        out.push(Stmt::Set(var, value));
    }

    fn truth(&mut self, expr: Expr, out: &mut Vec<Stmt>) -> Value {
        self.kernel.define(Scalar::Bool, expr, out)
    }
}
