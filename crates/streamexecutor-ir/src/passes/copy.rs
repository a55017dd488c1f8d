//! Copying statements, and what the copies cost to compile.

use std::collections::HashMap;

use crate::kernel::{Expr, Kernel, Label, Mem, Stmt, Value, Var, walk};

/// The latest copy of each thing that a statement defines. All else stands for itself.
#[derive(Default)]
pub struct Renaming {
    values: HashMap<Value, Value>,
    vars: HashMap<Var, Var>,
    arrays: HashMap<Mem, Mem>,
    labels: HashMap<Label, Label>,
}

impl Renaming {
    pub fn value(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    pub fn var(&self, var: Var) -> Var {
        self.vars.get(&var).copied().unwrap_or(var)
    }

    pub fn fresh_label(&mut self, label: Label, kernel: &mut Kernel) -> Label {
        let copy = kernel.fresh_label();
        if let Some(&counter) = kernel.counters.get(&label) {
            kernel.counters.insert(copy, self.var(counter));
        }
        self.labels.insert(label, copy);
        copy
    }

    /// Copies a statement that has no lists.
    pub fn simple(&mut self, stmt: &Stmt, kernel: &mut Kernel) -> Stmt {
        let mut stmt = stmt.clone();
        stmt.operands_mut().into_iter().for_each(|operand| *operand = self.value(*operand));
        if let Stmt::Let(_, Expr::Load(place)) | Stmt::Store(place, _) = &mut stmt {
            place.mem = self.arrays.get(&place.mem).copied().unwrap_or(place.mem);
        }
        if let Stmt::Let(_, Expr::Read(var)) | Stmt::Set(var, _) = &mut stmt {
            *var = self.var(*var);
        }
        if let Some(value) = stmt.defines_mut() {
            kernel.values.push(kernel.values[value.0].clone());
            *value = *self.values.entry(*value).insert_entry(Value(kernel.values.len() - 1)).get();
        }
        match &mut stmt {
            Stmt::Declare(var) => {
                kernel.vars.push(kernel.vars[var.0].clone());
                *var = *self.vars.entry(*var).insert_entry(Var(kernel.vars.len() - 1)).get();
            }
            Stmt::DeclareArray(mem) => {
                kernel.memories.push(kernel.memories[mem.0].clone());
                *mem = *self.arrays.entry(*mem).insert_entry(Mem(kernel.memories.len() - 1)).get();
            }
            Stmt::Break(label) => *label = self.labels.get(label).copied().unwrap_or(*label),
            _ => {}
        }
        stmt
    }

    pub fn list(&mut self, stmts: &[Stmt], kernel: &mut Kernel) -> Vec<Stmt> {
        let copy = |stmt: &Stmt| match *stmt {
            Stmt::If(condition, ref then, ref otherwise) => {
                let condition = self.value(condition);
                Stmt::If(condition, self.list(then, kernel), self.list(otherwise, kernel))
            }
            Stmt::Block(label, ref body) => {
                Stmt::Block(self.fresh_label(label, kernel), self.list(body, kernel))
            }
            Stmt::Loop(label, ref body) => {
                Stmt::Loop(self.fresh_label(label, kernel), self.list(body, kernel))
            }
            _ => self.simple(stmt, kernel),
        };
        stmts.iter().map(copy).collect()
    }
}

/// The size of the host's code for the statements, in additions.
pub fn cost(stmts: &[Stmt], kernel: &Kernel) -> usize {
    let mut total = 0;
    walk(stmts, &mut |stmt| {
        total += match stmt {
            Stmt::Atomic { .. } | Stmt::Warp { .. } => 24,
            Stmt::Loop(..) => 48,
            _ if let Some(place) = stmt.place() => 4 * usize::from(!kernel.is_private(place.mem)),
            Stmt::Let(_, Expr::Literal(_) | Expr::Constant(_) | Expr::Read(_)) => 0,
            Stmt::Let(_, expr) if expr.is_transcendental() => 24,
            Stmt::Let(..) => 1,
            Stmt::Check(..) | Stmt::If(..) => 2,
            _ => 0,
        }
    });
    total
}
