//! Makes a loop such as `for i in x - 1..x + 2` count from zero, under a branch that tests for wrapping.
//!
//! Its ends differ between threads, but the number of its turns does not. A gang then stays together
//! in it, and it can be unrolled.

use std::{mem, slice};

use super::polynomial::{Polynomial, truncated};
use crate::analysis::Uniformity;
use crate::kernel::{BinaryOp, CompareOp, Expr, Kernel, Label, Scalar, Stmt, Value, Var, any_stmt};

/// A loop that gangs stay together in anyway is changed only if it has at most so many turns. Under a
/// branch, gangs could not take turns in it.
const FEW: u64 = 16;
/// Gangs take turns in a loop with a step of this much or more.
const LONG_STEP: u64 = 128;

#[cfg(feature = "host")]
pub fn run(kernel: &mut Kernel, uniformity: &Uniformity) {
    run_with(kernel, uniformity, true);
}

/// Changes only the loops of a few turns, for them to be unrolled.
pub fn run_on_constants(kernel: &mut Kernel, uniformity: &Uniformity) {
    run_with(kernel, uniformity, false);
}

fn run_with(kernel: &mut Kernel, uniformity: &Uniformity, has_gangs: bool) {
    let (definitions, body) = (kernel.definitions(), mem::take(&mut kernel.body));
    let mut pass = Count { kernel, uniformity, definitions, has_gangs };
    pass.kernel.body = pass.list(body);
}

/// The test `index < end` that a loop starts with.
#[derive(Clone, Copy)]
struct Test {
    /// Where in the body the loop is left, unless it holds.
    exit: usize,
    index: Value,
    end: Value,
}

struct Count<'a> {
    kernel: &'a mut Kernel,
    uniformity: &'a Uniformity,
    definitions: Vec<Option<Expr>>,
    has_gangs: bool,
}

impl Count<'_> {
    fn list(&mut self, stmts: Vec<Stmt>) -> Vec<Stmt> {
        let mut out = Vec::new();
        for mut stmt in stmts {
            stmt.lists_mut().for_each(|inner| *inner = self.list(mem::take(inner)));
            if let Stmt::Loop(label, body) = &stmt
                && let Some(test) = self.test(*label, body)
                && let Some(guarded) = (self.unselected(*label, body, test))
                    .or_else(|| self.rebased(*label, body, test, &mut out))
            {
                stmt = guarded;
            }
            out.push(stmt);
        }
        out
    }

    fn definition(&self, value: Value) -> Option<&Expr> {
        self.definitions.get(value.0)?.as_ref()
    }

    fn literal(&self, value: Value) -> Option<u64> {
        if let Expr::Literal(bits) = *self.definition(value)? { Some(bits) } else { None }
    }

    fn is_scalar(&self, value: Value) -> bool {
        self.has_gangs && self.uniformity.value(value).is_scalar()
    }

    fn test(&self, label: Label, body: &[Stmt]) -> Option<Test> {
        let exit = body.iter().position(|stmt| !matches!(stmt, Stmt::Let(..)))?;
        let Stmt::If(condition, ref then, ref otherwise) = body[exit] else { return None };
        let (&Expr::Compare(CompareOp::Lt, index, end) | &Expr::Compare(CompareOp::Gt, end, index)) =
            self.definition(condition)?
        else {
            return None;
        };
        let is_plain = then.is_empty() && *otherwise == [Stmt::Break(label)];
        (is_plain && !any_stmt(body, &Stmt::is_meeting)).then_some(Test { exit, index, end })
    }

    /// The loop with another test.
    fn retested(&mut self, label: Label, mut body: Vec<Stmt>, test: Test) -> Stmt {
        let goes_on = self.kernel.fresh_value(Scalar::Bool);
        let compare = Stmt::Let(goes_on, Expr::Compare(CompareOp::Lt, test.index, test.end));
        let exit = Stmt::If(goes_on, Vec::new(), vec![Stmt::Break(label)]);
        body.splice(test.exit..=test.exit, [compare, exit]);
        Stmt::Loop(label, body)
    }

    /// An iterator's length is `if has_items { count } else { 0 }`.
    fn unselected(&mut self, label: Label, body: &[Stmt], test: Test) -> Option<Stmt> {
        let Expr::Select(has_items, count, none) = *self.definition(test.end)? else { return None };
        let pays = self.literal(count).is_some_and(|count| count <= FEW)
            || self.is_scalar(count) && !self.is_scalar(has_items);
        let is_length = self.kernel.type_of(none).is_unsigned() && self.literal(none) == Some(0);
        (pays && is_length && !defines(body, has_items)).then(|| {
            let counted = self.retested(label, body.to_vec(), Test { end: count, ..test });
            Stmt::If(has_items, vec![counted], Vec::new())
        })
    }

    fn rebased(
        &mut self,
        label: Label,
        body: &[Stmt],
        test: Test,
        before: &mut Vec<Stmt>,
    ) -> Option<Stmt> {
        let read = body.iter().position(|stmt| stmt.defines() == Some(test.index))?;
        let Stmt::Let(_, Expr::Read(var)) = body[read] else { return None };
        let &Stmt::Set(_, start) = before.iter().rfind(|stmt| sets(stmt, var))? else {
            return None;
        };
        let step = self.step(body, var, test.index)?;
        let (ty, span) = (
            self.kernel.type_of(start),
            Polynomial::difference(test.end, start, self.kernel, &self.definitions)?,
        );
        let is_for = self.kernel.counters.get(&label) == Some(&var);
        // Any other could step over its end, and wrap.
        let stops = is_for || step == 1 || span.constant(ty).is_some_and(|span| span % step == 0);
        let pays = span.constant(ty).is_some_and(|span| span / step <= FEW)
            || !self.is_scalar(start) && span.factors().all(|factor| self.is_scalar(factor));
        if !stops || !pays || span.factors().any(|factor| defines(body, factor)) {
            return None;
        }

        let (kernel, unsigned) = (&mut *self.kernel, ty.unsigned()?);
        let span = span.write(ty, kernel, before);
        let greatest = truncated(ty.int_range()?.1 as u64, ty);
        let greatest = kernel.define(ty, Expr::Literal(greatest), before);
        let room = kernel.define(ty, Expr::Binary(BinaryOp::Sub, greatest, span), before);
        let fits = kernel.define(Scalar::Bool, Expr::Compare(CompareOp::Le, start, room), before);
        let end = kernel.define(unsigned, Expr::Cast(span), before);
        let [zero, step] = [0, step].map(|n| kernel.define(unsigned, Expr::Literal(n), before));

        let (counter, mut counted) = (kernel.fresh_var(unsigned, "turn"), body[..read].to_vec());
        let index = kernel.define(unsigned, Expr::Read(counter), &mut counted);
        let offset = kernel.define(ty, Expr::Cast(index), &mut counted);
        counted.push(Stmt::Let(test.index, Expr::Binary(BinaryOp::Add, start, offset)));
        let exit = test.exit + counted.len() - (read + 1);
        counted.extend_from_slice(&body[read + 1..]);
        let next = kernel.define(unsigned, Expr::Binary(BinaryOp::Add, index, step), &mut counted);
        counted.push(Stmt::Set(counter, next));
        kernel.counters.insert(label, counter);

        let counted = self.retested(label, counted, Test { exit, index, end });
        let guarded = vec![Stmt::Declare(counter), Stmt::Set(counter, zero), counted];
        Some(Stmt::If(fits, guarded, Vec::new()))
    }

    /// What each turn adds to the variable, which was read as `index`, if that is small.
    fn step(&self, body: &[Stmt], var: Var, index: Value) -> Option<u64> {
        let mut setting = body.iter().filter(|stmt| sets(stmt, var));
        let (Some(&Stmt::Set(_, next)), None) = (setting.next(), setting.next()) else {
            return None;
        };
        let Expr::Binary(BinaryOp::Add, old, step) = *self.definition(next)? else { return None };
        let goes_round = !matches!(body.last(), Some(Stmt::Break(_)));
        self.literal(step)
            .filter(|step| goes_round && old == index && (1..LONG_STEP).contains(step))
    }
}

fn defines(body: &[Stmt], value: Value) -> bool {
    any_stmt(body, &|stmt| stmt.defines() == Some(value))
}

fn sets(stmt: &Stmt, var: Var) -> bool {
    any_stmt(slice::from_ref(stmt), &|stmt| matches!(stmt, Stmt::Set(own, _) if *own == var))
}
