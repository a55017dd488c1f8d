//! Hoists checks out of the kernel and into the launch.
//!
//! Most indices are computed from the thread's position, loop counters and arguments. Given the
//! grid and the arguments, interval arithmetic can show that no thread's index is out of bounds.
//! This pass writes that arithmetic down, and removes the checks that it covers. The same
//! arithmetic shows that a loop such as `while i < n { i += stride }` ends, that a `step_by` does not
//! wrap, and which integers fit 32 bits.

use std::collections::{HashMap, HashSet};

use super::bounds::Bounds;
use super::claims::Claims;
use super::context::Context;
use super::counted::Counted;
use super::exhaust;
use super::proof::{Goal, Term};
use super::variables::Variables;
use crate::analysis::facts::Fact;
use crate::analysis::termination::Stride;
use crate::analysis::{Analysed, Turns};
use crate::interval::Interval;
use crate::kernel::{
    BinaryOp, Check, CompareOp, Expr, Kernel, Label, Stmt, UnaryOp, Value, retain,
};
use crate::passes::polynomial::Polynomial;

/// After so many walks, no bound on a variable is guessed.
const MOST_WALKS: usize = 4;

/// What may be done to a kernel, for the launches that bear out the claims.
#[derive(Default)]
pub struct Findings {
    /// For each check, in the order of a walk, whether it may go.
    pub checks: Vec<bool>,
    /// The conditions that only keep a loop's counter from wrapping, and need not be tested in it.
    pub wrap_tests: HashSet<(Label, Value)>,
    pub ended: HashMap<Label, Turns>,
    /// The goals that make an integer and its operands fit an `i32`, or the operands of a comparison.
    pub fits: HashMap<Value, Vec<Goal>>,
}

impl Findings {
    pub fn is_empty(&self) -> bool {
        !self.checks.contains(&true) && self.wrap_tests.is_empty() && self.ended.is_empty()
    }

    /// Removes the checks and the tests, and notes the loops that end.
    pub fn apply(&self, kernel: &mut Kernel, turns: &mut HashMap<Label, Turns>) {
        turns.extend(&self.ended);
        let mut holds = self.checks.iter();
        retain(&mut kernel.body, &mut |stmt| {
            if let Stmt::Loop(label, body) = stmt
                && let Some(last) = body.iter().rposition(|stmt| matches!(stmt, Stmt::If(..)))
                && matches!(body[last], Stmt::If(condition, ..) if self.wrap_tests.contains(&(*label, condition)))
            {
                body.remove(last);
            }
            !matches!(stmt, Stmt::Check(..)) || holds.next() != Some(&true)
        });
    }
}

/// With `trusts_checks`, what follows a check may rely on it. No check may then be deferred later.
pub fn run<'a>(
    analysed: &Analysed,
    mut claims: Claims<'a>,
    trusts_checks: bool,
) -> (Findings, Claims<'a>) {
    let exact =
        if analysed.can_fault() { exhaust::of(&analysed.kernel) } else { exhaust::Ranges::new() };
    let mut variables = Variables::of(analysed);
    for walks in 1..=MOST_WALKS + 1 {
        let bounds = Bounds::new(analysed, claims, &exact, variables);
        let mut prover =
            Prover { bounds, trusts_checks, depth: 0, wanted: Vec::new(), fits: HashMap::new() };
        prover.list(&analysed.kernel.body, Context::default());
        match prover.bounds.variables.revised(walks >= MOST_WALKS) {
            Some(revised) => (variables, claims) = (revised, prover.bounds.claims),
            None => return prover.finish(),
        }
    }
    (Findings::default(), claims)
}

enum Gain {
    Check,
    WrapTest(Label, Value),
    End(Label, Turns),
}

struct Prover<'a, 'c> {
    bounds: Bounds<'a, 'c>,
    trusts_checks: bool,
    /// How many loops are open.
    depth: usize,
    /// Their goals wait for the walk to end, by which time all premises are known.
    wanted: Vec<(Gain, Option<Vec<Goal>>)>,
    fits: HashMap<Value, Vec<Goal>>,
}

impl<'c> Prover<'_, 'c> {
    fn finish(mut self) -> (Findings, Claims<'c>) {
        let mut found = Findings { fits: self.fits, ..Findings::default() };
        for (gain, goals) in self.wanted {
            match (gain, goals.is_some_and(|goals| self.bounds.claims.require(&goals))) {
                (Gain::Check, holds) => found.checks.push(holds),
                (Gain::WrapTest(label, condition), true) => {
                    _ = found.wrap_tests.insert((label, condition))
                }
                (Gain::End(label, turns), true) => _ = found.ended.insert(label, turns),
                _ => {}
            }
        }
        (found, self.bounds.claims)
    }

    fn list(&mut self, stmts: &[Stmt], mut at: Context) {
        let analysed = self.bounds.analysed;
        for stmt in stmts {
            if let Stmt::Let(value, Expr::Read(var)) = *stmt {
                self.bounds.note_read(value, var);
            }
            if let Some(value) = stmt.defines()
                && let Some(goals) = self.fits(value, at)
            {
                self.fits.insert(value, goals);
            }
            match *stmt {
                Stmt::Check(check, ..) => {
                    let goals = self.check(check, at);
                    self.wanted.push((Gain::Check, goals));
                    if let (true, Check::Below(low, high) | Check::AtMost(low, high)) =
                        (self.trusts_checks, check)
                    {
                        let gap = u8::from(matches!(check, Check::Below(..)));
                        at = self.bounds.facts.with(at, Fact::Ordered { low, gap, high });
                    }
                }
                Stmt::Set(var, value) => {
                    self.bounds.note_set(var, value, at);
                    for stride in analysed
                        .loops
                        .strides
                        .iter()
                        .filter(|it| (it.counter, it.next) == (var, value))
                    {
                        let turns = if stride.op == BinaryOp::Mul {
                            Turns::Few(u64::BITS)
                        } else {
                            Turns::Finite
                        };
                        let goals = self.rises(stride, at);
                        self.wanted.push((Gain::End(stride.label, turns), goals));
                    }
                }
                Stmt::If(condition, ref then, ref otherwise) => {
                    let [yes, no] =
                        [true, false].map(|truth| self.bounds.facts.assume(at, condition, truth));
                    self.list(then, yes);
                    self.list(otherwise, no);
                    for (list, other) in [(then, no), (otherwise, yes)] {
                        if matches!(list.last(), Some(Stmt::Break(_))) {
                            at = other;
                        }
                    }
                }
                Stmt::Loop(label, ref body) => {
                    let counted = Counted::of(&analysed.kernel, &analysed.definitions, label, body);
                    self.bounds.note_loop(label, body, self.depth, counted, at);
                    self.depth += 1;
                    self.list(body, at);
                    self.depth -= 1;
                    if let Some(counted) = counted
                        && let Some(condition) =
                            counted.wrap_test(&analysed.definitions, label, body)
                    {
                        let goals = self.never_wraps(counted, at);
                        self.wanted.push((Gain::WrapTest(label, condition), goals));
                    }
                }
                _ => stmt.lists().for_each(|list| self.list(list, at)),
            }
        }
    }

    fn limits(&self, value: Value) -> Interval {
        Interval::of(self.bounds.analysed.kernel.type_of(value))
    }

    fn fits(&mut self, value: Value, at: Context) -> Option<Vec<Goal>> {
        let mut goals = Vec::new();
        let (operands, own) = match self.bounds.definition(value) {
            Some(&Expr::Compare(_, a, b)) => (vec![a, b], None),
            Some(&Expr::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), a, b))
                if self.limits(value).0 < 0 || op == BinaryOp::Mul =>
            {
                (vec![a, b], Some(self.bounds.unwrapped(op, a, b, at)?))
            }
            Some(Expr::Binary(BinaryOp::Min, ..)) => (Vec::new(), Some(self.bounds.of(value, at)?)),
            // An unsigned sum or difference of two that fit cannot wrap to one that does.
            Some(&Expr::Binary(_, a, b)) => (vec![a, b], Some(self.bounds.of(value, at)?)),
            _ => (Vec::new(), Some(self.bounds.of(value, at)?)),
        };
        let mut bounds = Vec::from_iter(own.map(|bound| (value, bound)));
        for operand in operands {
            bounds.push((operand, self.bounds.of(operand, at)?));
        }
        for (value, bound) in bounds {
            self.bounds.analysed.kernel.type_of(value).int_bits()?;
            let ends = self.bounds.within(bound, Interval(i32::MIN.into(), i32::MAX.into()))?;
            goals.extend(&ends[usize::from(self.limits(value).0 == 0)..]);
        }
        goals.iter().all(|goal| self.bounds.claims.holds(*goal)).then_some(goals)
    }

    /// That the step is positive, and that the counter does not wrap.
    fn rises(&mut self, &Stride { op, old, step, .. }: &Stride, at: Context) -> Option<Vec<Goal>> {
        let (next, by) = (self.bounds.unwrapped(op, old, step, at)?, self.bounds.of(step, at)?);
        let positive = Goal::Ordered(self.bounds.claims.fixed(0, 0)?, 1, by);
        Some(vec![positive, self.bounds.within(next, self.limits(old))?[1]])
    }

    fn never_wraps(
        &mut self,
        Counted { end, step, .. }: Counted,
        at: Context,
    ) -> Option<Vec<Goal>> {
        let (reach, limits) =
            (self.bounds.unwrapped(BinaryOp::Add, end, step, at)?, self.limits(end));
        // A step that is cut down to the counter's type must be the one that was tested.
        let tested =
            if let Some(&Expr::Cast(wide)) = self.bounds.definition(step) { wide } else { step };
        let tested = self.bounds.of(tested, at)?;
        let [positive, whole] = self.bounds.within(tested, Interval(1, limits.1))?;
        Some(vec![positive, whole, self.bounds.within(reach, limits)?[1]])
    }

    fn check(&mut self, check: Check, at: Context) -> Option<Vec<Goal>> {
        let (a, gap, b) = match check {
            Check::Below(a, b) => (a, 1, b),
            Check::AtMost(a, b) => (a, 0, b),
            Check::NonZero(b) => return Some(vec![Goal::Excludes(self.bounds.of(b, at)?, 0)]),
            Check::NoOverflow(_, b) => {
                return Some(vec![Goal::Excludes(self.bounds.of(b, at)?, -1)]);
            }
            Check::True(condition) => return self.condition(condition, true, at),
        };
        let len = self.bounds.of(b, at)?;
        let exact = self
            .bounds
            .exact
            .get(&(a, Some(check)))
            .and_then(|range| self.bounds.claims.fixed(range.0, range.1));
        let indices = exact.into_iter().chain(self.bounds.of(a, at));
        let plain = indices
            .map(|index| Goal::Ordered(index, gap, len))
            .find(|goal| self.bounds.claims.holds(*goal));
        plain.map(|goal| vec![goal]).or_else(|| self.ordered(a, gap, b, at))
    }

    /// That `a + gap <= b`, by the branches around it or by what the two have in common.
    fn ordered(&mut self, a: Value, gap: u8, b: Value, at: Context) -> Option<Vec<Goal>> {
        if self.bounds.facts.orders(at, a, gap, b) {
            return Some(Vec::new());
        }
        let (analysed, limits) = (self.bounds.analysed, self.limits(a));
        let difference = Polynomial::difference(b, a, &analysed.kernel, &analysed.definitions)?;
        let mut total = self.bounds.claims.fixed(0, 0)?;
        for (factors, coefficient) in difference.terms() {
            let coefficient = analysed.kernel.type_of(a).signed(coefficient).into();
            let mut product = self.bounds.claims.fixed(coefficient, coefficient)?;
            for factor in factors {
                let factor = self.bounds.of(*factor, at)?;
                product =
                    self.bounds.claims.add(Term::Binary(BinaryOp::Mul, product, factor, SIGNED))?;
            }
            total = self.bounds.claims.add(Term::Binary(BinaryOp::Add, total, product, SIGNED))?;
        }
        // `b` is this sum unless it wraps.
        let a = self.bounds.of(a, at)?;
        let sum =
            self.bounds.claims.add(Term::Binary(BinaryOp::Add, a, total, Interval::UNKNOWN))?;
        Some(vec![
            Goal::Ordered(self.bounds.claims.fixed(0, 0)?, gap, total),
            self.bounds.within(sum, limits)?[1],
        ])
    }

    fn condition(&mut self, condition: Value, truth: bool, at: Context) -> Option<Vec<Goal>> {
        let (op, a, b) = match *self.bounds.definition(condition)? {
            Expr::Unary(UnaryOp::Not, a) => return self.condition(a, !truth, at),
            Expr::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b)
                if truth == (op == BinaryOp::And) && a != b =>
            {
                return Some(
                    [self.condition(a, truth, at)?, self.condition(b, truth, at)?].concat(),
                );
            }
            Expr::Compare(op, a, b) => (op, self.bounds.of(a, at)?, self.bounds.of(b, at)?),
            _ => return None,
        };
        Some(match (op, truth) {
            (CompareOp::Lt, true) | (CompareOp::Ge, false) => vec![Goal::Ordered(a, 1, b)],
            (CompareOp::Le, true) | (CompareOp::Gt, false) => vec![Goal::Ordered(a, 0, b)],
            (CompareOp::Gt, true) | (CompareOp::Le, false) => vec![Goal::Ordered(b, 1, a)],
            (CompareOp::Ge, true) | (CompareOp::Lt, false) => vec![Goal::Ordered(b, 0, a)],
            (CompareOp::Eq, true) | (CompareOp::Ne, false) => {
                vec![Goal::Ordered(a, 0, b), Goal::Ordered(b, 0, a)]
            }
            (CompareOp::Ne, true) | (CompareOp::Eq, false) => {
                vec![Goal::Excludes(
                    self.bounds.claims.add(Term::Binary(BinaryOp::Sub, a, b, Interval::UNKNOWN))?,
                    0,
                )]
            }
        })
    }
}

/// A difference that leaves this range has all of it, and so is not known to be natural.
const SIGNED: Interval = Interval(i64::MIN as i128, i64::MAX as i128);
