//! Unrolls the loops whose turns can be counted, if they are short or index a thread's small array.
//!
//! It runs the kernel on what is constant while it copies it, so any loop whose exit depends on
//! constants alone will do, whatever its form.

use std::collections::{HashMap, HashSet};
use std::mem;

use super::copy::{Renaming, cost};

use super::promote::is_small_array;
use crate::analysis::Dependence;
use crate::arithmetic;
use crate::kernel::{Expr, Kernel, Label, Node, Stmt, Value, Var, any_stmt, escapes, walk};

/// The most that any loop may [`cost`] once it is unrolled.
const SHORT: usize = 400;

/// The same for a loop that keeps an array out of registers.
const LONG: usize = 1600;

const MOST_TURNS: usize = 128;

/// The most that unrolled loops may cost in one kernel, which bounds its build time.
const GROWTH: usize = 6000;

/// The most statements that are copied, in attempts that fail too.
const FUEL: usize = 100_000;

/// The loops in `kept` stay as they are.
pub fn run(kernel: &mut Kernel, kept: HashSet<Label>) {
    let (dependence, body) = (Dependence::of(kernel), mem::take(&mut kernel.body));
    let mut pass = Unroll {
        kernel,
        dependence,
        kept,
        renaming: Renaming::default(),
        constants: HashMap::new(),
        contents: HashMap::new(),
        grown: 0,
        copied: 0,
    };
    pass.kernel.body = pass.list(&body);
}

struct Unroll<'a> {
    kernel: &'a mut Kernel,
    dependence: Dependence,
    kept: HashSet<Label>,
    renaming: Renaming,
    /// The integers and `bool`s of the copy that are known.
    constants: HashMap<Value, u64>,
    /// The same for its variables, here.
    contents: HashMap<Var, u64>,
    grown: usize,
    copied: usize,
}

impl Unroll<'_> {
    fn list(&mut self, stmts: &[Stmt]) -> Vec<Stmt> {
        let mut out = Vec::new();
        self.append(stmts, &mut out);
        out
    }

    fn append(&mut self, stmts: &[Stmt], out: &mut Vec<Stmt>) {
        for stmt in stmts {
            if matches!(out.last(), Some(Stmt::Break(_))) {
                return;
            }
            self.copied += 1;
            match *stmt {
                Stmt::If(condition, ref then, ref otherwise) => {
                    let condition = self.renaming.value(condition);
                    if let Some(&truth) = self.constants.get(&condition) {
                        self.append(if truth != 0 { then } else { otherwise }, out);
                        continue;
                    }
                    let [then, otherwise] = [then, otherwise].map(|arm| {
                        let before = self.contents.clone();
                        let arm = self.list(arm);
                        self.contents = before;
                        arm
                    });
                    let goes_on = |arm: &&Vec<Stmt>| !matches!(arm.last(), Some(Stmt::Break(_)));
                    [&then, &otherwise]
                        .into_iter()
                        .filter(goes_on)
                        .for_each(|arm| self.forget(arm));
                    out.push(Stmt::If(condition, then, otherwise));
                }
                Stmt::Block(label, ref body) => {
                    let label = self.renaming.fresh_label(label, self.kernel);
                    let body = self.list(body);
                    self.close(label, body, out);
                }
                Stmt::Loop(label, ref body) => self.repeat(label, body, out),
                _ => {
                    let stmt = self.renaming.simple(stmt, self.kernel);
                    out.extend(self.folded(stmt));
                }
            }
        }
    }

    fn repeat(&mut self, label: Label, body: &[Stmt], out: &mut Vec<Stmt>) {
        let (contents, grown) = (self.contents.clone(), self.grown);
        let copy = self.renaming.fresh_label(label, self.kernel);
        if !self.kept.contains(&label)
            && let Some(turns) = self.turns(body, grown)
        {
            return self.close(copy, turns, out);
        }
        (self.contents, self.grown) = (contents, grown);
        walk(body, &mut |stmt| {
            if let Stmt::Set(var, _) = *stmt {
                self.contents.remove(&self.renaming.var(var));
            }
        });
        let body = self.list(body);
        self.forget(&body);
        out.push(Stmt::Loop(copy, body));
    }

    /// The loop's turns end to end, if they are few enough.
    fn turns(&mut self, body: &[Stmt], grown: usize) -> Option<Vec<Stmt>> {
        if self.copied > FUEL || any_stmt(body, &Stmt::is_barrier) {
            return None;
        }
        let is_exit = |stmt: &Stmt| {
            matches!(stmt, Stmt::If(..))
                && stmt.lists().any(|arm| matches!(arm.last(), Some(Stmt::Break(_))))
        };
        let (head, rest) = body.split_at(body.iter().position(is_exit)?);
        let Stmt::If(test, ..) = rest[0] else { return None };
        let budget = if self.counts_through_array(body) { LONG } else { SHORT };
        let (mut turns, mut total) = (Vec::new(), 0);
        for _ in 0..=MOST_TURNS {
            let start = turns.len();
            self.append(head, &mut turns);
            self.constants.get(&self.renaming.value(test))?;
            self.append(rest, &mut turns);
            total += cost(&turns[start..], self.kernel);
            self.grown = grown + total;
            if total > budget || self.grown > GROWTH || self.copied > FUEL {
                return None;
            }
            if matches!(turns.last(), Some(Stmt::Break(_))) {
                return Some(turns);
            }
        }
        None
    }

    /// Whether a variable that goes from turn to turn is part of an index into a small array.
    fn counts_through_array(&self, body: &[Stmt]) -> bool {
        let (mut indices, mut carried) = (Vec::new(), HashSet::new());
        let mut own = HashSet::new();
        walk(body, &mut |stmt| match *stmt {
            Stmt::Declare(var) => _ = own.insert(var),
            Stmt::Set(var, _) if !own.contains(&var) => _ = carried.insert(Node::Var(var)),
            _ => {
                let place = stmt.place().filter(|place| is_small_array(self.kernel, place.mem));
                indices.extend(place.into_iter().flat_map(|place| place.indices()));
            }
        });
        !self.dependence.sources(indices).is_disjoint(&carried)
    }

    /// Adds statements that may break to the label.
    fn close(&mut self, label: Label, mut body: Vec<Stmt>, out: &mut Vec<Stmt>) {
        body.pop_if(|last| *last == Stmt::Break(label));
        if escapes(&body).contains(&label) {
            self.forget(&body);
            out.push(Stmt::Block(label, body));
        } else {
            out.append(&mut body);
        }
    }

    fn forget(&mut self, copy: &[Stmt]) {
        walk(copy, &mut |stmt| {
            if let Stmt::Set(var, _) = stmt {
                self.contents.remove(var);
            }
        });
    }

    /// What is left of a statement that has no lists.
    fn folded(&mut self, stmt: Stmt) -> Option<Stmt> {
        match stmt {
            Stmt::Let(value, ref expr) if let Some(bits) = self.evaluate(value, expr) => {
                self.constants.insert(value, bits);
                return Some(Stmt::Let(value, Expr::Literal(bits)));
            }
            Stmt::Set(var, value) => match self.constants.get(&value) {
                Some(&bits) => _ = self.contents.insert(var, bits),
                None => _ = self.contents.remove(&var),
            },
            Stmt::Check(check, ..) => {
                let operands = check.operands();
                let known = |at: Option<&Value>| self.constants.get(at?).copied();
                if let (Some(a), Some(b)) = (known(operands.first()), known(operands.last()))
                    && arithmetic::holds(check, self.kernel.type_of(operands[0]), a, b)
                {
                    return None;
                }
            }
            _ => {}
        }
        Some(stmt)
    }

    fn evaluate(&self, value: Value, expr: &Expr) -> Option<u64> {
        let (ty, known) = (self.kernel.type_of(value), |value| self.constants.get(&value).copied());
        ty.int_range()?;
        match *expr {
            Expr::Read(var) => self.contents.get(&var).copied(),
            _ => arithmetic::integer(self.kernel, ty, expr, known),
        }
    }
}
