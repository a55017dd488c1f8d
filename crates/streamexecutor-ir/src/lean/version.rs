//! Gives a loop that still has checks a fast copy, which a compiler can unroll.
//!
//! A check on an index that rises with the counter is made once, in front of the loop, for the last
//! turn. A check on an index from memory is *deferred*: it only clears a flag, without which the
//! accesses that it guards are left out. If either fails, the loop as it was runs from the start,
//! and finds the fault.

use std::collections::{HashMap, HashSet};
use std::{mem, slice};

use super::counted::Counted;
use super::precheck::{MOST, Precheck};
use crate::analysis::{Analysed, Dependence, Hints, Turns, steering};
use crate::kernel::{
    BinaryOp, Check, CompareOp, Expr, Kernel, Label, Node, Scalar, Space, Stmt, UnaryOp, Value,
    Var, any_stmt, escapes, walk, walk_mut,
};
use crate::passes::copy::{Renaming, cost};

/// A compiler unrolls a loop of no more turns entirely, as part of the loop around it.
const SHORT: u32 = 16;
/// A longer body gains nothing by being unrolled.
const MOST_COST: usize = 200;

pub fn run(
    kernel: &mut Kernel,
    analysed: &Analysed,
    turns: &mut HashMap<Label, Turns>,
    hints: &mut Hints,
) {
    let (steers, mut body) = (steering(kernel, Stmt::is_meeting), mem::take(&mut kernel.body));
    Version { kernel, analysed, steers, turns, hints }.list(&mut body);
    kernel.body = body;
}

struct Version<'a> {
    kernel: &'a mut Kernel,
    analysed: &'a Analysed,
    steers: HashSet<Node>,
    turns: &'a mut HashMap<Label, Turns>,
    hints: &'a mut Hints,
}

fn is_check(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Check(..))
}

fn has_effect(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Store(..) | Stmt::Atomic { .. } | Stmt::Fence)
}

impl Version<'_> {
    fn list(&mut self, stmts: &mut Vec<Stmt>) {
        for mut stmt in mem::take(stmts) {
            if self.versioned(&stmt, stmts).is_none() {
                stmt.lists_mut().for_each(|list| self.list(list));
                stmts.push(stmt);
            }
        }
    }

    fn suits(&self, label: Label, body: &[Stmt]) -> bool {
        let is_short = |label| matches!(self.analysed.turns(label), Turns::Few(..=SHORT));
        let is_in_the_way = |stmt: &Stmt| match *stmt {
            Stmt::Loop(inner, _) => !is_short(inner),
            Stmt::Set(var, _) => self.steers.contains(&Node::Var(var)),
            _ => stmt.is_meeting(),
        };
        !is_short(label)
            && any_stmt(body, &is_check)
            && !any_stmt(body, &is_in_the_way)
            && cost(body, self.kernel) <= MOST_COST
    }

    /// Adds the statements that take the loop's place, unless it stays as it is.
    fn versioned(&mut self, stmt: &Stmt, out: &mut Vec<Stmt>) -> Option<()> {
        let &Stmt::Loop(label, ref body) = stmt else { return None };
        // Some threads would leave by one copy, and some by the other.
        (self.suits(label, body) && escapes(slice::from_ref(stmt)).is_empty()).then_some(())?;
        let counted = Counted::of(self.kernel, &self.analysed.definitions, label, body)?;
        let mut precheck = Precheck::new(self.kernel, self.analysed, counted, body)?;
        let mut fast = body.clone();
        let has_hoisted = precheck.take_from(&mut fast, counted.exit);
        let defers = any_stmt(&fast, &is_check)
            && !self.analysed.has_unchecked
            && can_defer(&fast, precheck.kernel, self.analysed);
        (has_hoisted || defers).then_some(())?;
        let passes = precheck.finish(defers, out);
        let mut slow = Renaming::default().list(slice::from_ref(stmt), self.kernel);
        self.note_copies(stmt, &slow[0]);
        let mut start = self.own_counter(label, counted, &mut fast);
        if !defers {
            start.push(Stmt::Loop(label, fast));
            out.push(Stmt::If(passes, start, slow));
            return Some(());
        }
        let is_fine = self.kernel.fresh_var(Scalar::Bool, "is_fine");
        out.extend([Stmt::Declare(is_fine), Stmt::Set(is_fine, passes)]);
        let mut again = Vec::from_iter(outer_vars(body).into_iter().map(|var| {
            Stmt::Set(var, self.kernel.define(self.kernel.vars[var.0].ty, Expr::Read(var), out))
        }));
        let mut deferral = Deferral {
            flow: pure_flow(&fast, self.kernel),
            kernel: self.kernel,
            is_fine,
            doubted: HashSet::new(),
        };
        deferral.list(&mut fast);
        // The fast copy has had the effects that come before the fault.
        let is_first =
            self.kernel.define(Scalar::Bool, Expr::Unary(UnaryOp::Not, passes), &mut again);
        guard_effects(&mut slow, is_first);
        again.extend(slow);
        self.hints.deferring.insert(label);
        start.push(Stmt::Loop(label, fast));
        out.push(Stmt::If(passes, start, Vec::new()));
        let has_passed = self.kernel.define(Scalar::Bool, Expr::Read(is_fine), out);
        out.push(Stmt::If(has_passed, Vec::new(), again));
        Some(())
    }

    /// Gives the fast copy a counter and an end that can be seen to be small, and the statements for that.
    fn own_counter(&mut self, label: Label, counted: Counted, fast: &mut [Stmt]) -> Vec<Stmt> {
        let (ty, mut out) = (self.kernel.type_of(counted.index), Vec::new());
        if ty.int_bits() < Some(32) {
            return out;
        }
        let most = self.kernel.define(ty, Expr::Literal(MOST), &mut out);
        let first = self.kernel.define(ty, Expr::Read(counted.counter), &mut out);
        // One that is defined in the loop is a literal, or made from what is not.
        let is_inner = any_stmt(fast, &|stmt| stmt.defines() == Some(counted.end));
        let end = match self.analysed.definitions[counted.end.0].clone().filter(|_| is_inner) {
            Some(expr) => self.kernel.define(ty, expr, &mut out),
            None => counted.end,
        };
        let [first, end] = [first, end].map(|value| {
            self.kernel.define(ty, Expr::Binary(BinaryOp::Min, value, most), &mut out)
        });
        let counter = self.kernel.fresh_var(ty, "next");
        self.kernel.counters.insert(label, counter);
        out.extend([Stmt::Declare(counter), Stmt::Set(counter, first)]);
        walk_mut(fast, &mut |stmt| {
            if let Stmt::Let(_, Expr::Read(var)) | Stmt::Set(var, _) = stmt
                && *var == counted.counter
            {
                *var = counter;
            }
            stmt.operands_mut()
                .into_iter()
                .filter(|value| **value == counted.end)
                .for_each(|value| *value = end);
        });
        out
    }

    fn note_copies(&mut self, original: &Stmt, copy: &Stmt) {
        let labels = |stmt: &Stmt| {
            let mut labels = Vec::new();
            walk(slice::from_ref(stmt), &mut |stmt| {
                if let Stmt::Loop(label, _) = stmt {
                    labels.push(*label);
                }
            });
            labels
        };
        for (original, copy) in labels(original).into_iter().zip(labels(copy)) {
            self.turns.insert(copy, self.analysed.turns(original));
            self.hints.rare.insert(copy);
        }
    }
}

/// The variables that the statements set and do not declare.
fn outer_vars(stmts: &[Stmt]) -> Vec<Var> {
    let (mut seen, mut vars) = (HashSet::new(), Vec::new());
    walk(stmts, &mut |stmt| match *stmt {
        Stmt::Declare(var) => _ = seen.insert(var),
        Stmt::Set(var, _) if seen.insert(var) => vars.push(var),
        _ => {}
    });
    vars
}

/// Whether all checks are of indices into whole memories, and a second run is sure to fail the same one.
fn can_defer(body: &[Stmt], kernel: &Kernel, analysed: &Analysed) -> bool {
    let (mut roots, mut defined, mut used) = (Vec::new(), HashSet::new(), HashSet::new());
    walk(body, &mut |stmt| {
        defined.extend(stmt.defines());
        used.extend(stmt.operands());
        roots.extend(
            matches!(stmt, Stmt::Check(..) | Stmt::If(..))
                .then(|| stmt.operands())
                .into_iter()
                .flatten(),
        );
    });
    let (decides, has_effects) =
        (Dependence::within(body, kernel, |_| true).sources(roots), any_stmt(body, &has_effect));
    !any_stmt(body, &|stmt| match *stmt {
        Stmt::Check(Check::Below(_, len), _, ref shown) => {
            !shown.is_empty()
                || defined.contains(&len)
                    && !matches!(analysed.definitions[len.0], Some(Expr::Literal(_)))
        }
        Stmt::Check(..) | Stmt::Fence => true,
        // Behind a branch, a load waits anyway.
        Stmt::If(..) => stmt.lists().any(|list| any_stmt(list, &is_check)),
        Stmt::Atomic { old, .. } => used.contains(&old),
        Stmt::Let(value, Expr::Load(ref place)) => {
            has_effects && !kernel.is_read_only(place.mem) && decides.contains(&Node::Value(value))
                || matches!(kernel.space_of(place.mem), Space::Private | Space::Param)
        }
        _ => false,
    })
}

/// What is computed from what, short of loads.
fn pure_flow(body: &[Stmt], kernel: &Kernel) -> Dependence {
    Dependence::within(body, kernel, |stmt| stmt.place().is_none())
}

fn guard_effects(stmts: &mut Vec<Stmt>, condition: Value) {
    for stmt in stmts {
        stmt.lists_mut().for_each(|list| guard_effects(list, condition));
        if has_effect(stmt) {
            *stmt = Stmt::If(condition, vec![stmt.clone()], Vec::new());
        }
    }
}

struct Deferral<'a> {
    kernel: &'a mut Kernel,
    flow: Dependence,
    is_fine: Var,
    /// The indices whose checks have been deferred so far.
    doubted: HashSet<Node>,
}

impl Deferral<'_> {
    fn list(&mut self, stmts: &mut Vec<Stmt>) {
        for mut stmt in mem::take(stmts) {
            stmt.lists_mut().for_each(|list| self.list(list));
            let mut read = || self.kernel.define(Scalar::Bool, Expr::Read(self.is_fine), stmts);
            stmt = match stmt {
                Stmt::Check(Check::Below(index, len), ..) => {
                    let before = read();
                    self.doubted.insert(Node::Value(index));
                    let holds = self.kernel.define(
                        Scalar::Bool,
                        Expr::Compare(CompareOp::Lt, index, len),
                        stmts,
                    );
                    Stmt::Set(
                        self.is_fine,
                        self.kernel.define(
                            Scalar::Bool,
                            Expr::Binary(BinaryOp::And, before, holds),
                            stmts,
                        ),
                    )
                }
                Stmt::Let(value, Expr::Load(place))
                    if !self.flow.sources(place.indices()).is_disjoint(&self.doubted) =>
                {
                    Stmt::Let(value, Expr::LoadIf(read(), place))
                }
                _ if has_effect(&stmt) => Stmt::If(read(), vec![stmt], Vec::new()),
                _ => stmt,
            };
            stmts.push(stmt);
        }
    }
}
