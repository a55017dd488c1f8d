//! The interval of every integer, wherever it is used.

use std::collections::{HashMap, HashSet};
use std::mem;

use super::facts::{Fact, implied};
use super::scoped::Scoped;
use crate::interval::Interval;
use crate::kernel::{
    BinaryOp, Builtin, Check, CompareOp, Expr, Kernel, MAX_BLOCK_THREADS, Pick, Scalar, Stmt,
    UnaryOp, Value, Var, WARP, WarpOp,
};

/// After this many passes the analysis stops trying to bound variables.
const PASSES: usize = 6;

/// What the intervals show.
#[derive(Default)]
pub struct Findings {
    /// Covers every value that each variable is set to.
    pub vars: Vec<Option<Interval>>,
    /// The values that are worth replacing by a literal.
    pub constants: HashMap<Value, i128>,
    /// For each check, in the order of a walk, whether it always holds.
    pub checks: Vec<bool>,
    /// The results of the shuffles whose lane is sure to exist.
    pub present: HashSet<Value>,
    /// The interval of each integer, where it is defined.
    pub values: Vec<Option<Interval>>,
}

pub fn of(kernel: &Kernel) -> Findings {
    settle(kernel, &[])
}

/// Takes longer, to find the variables that stay within 32 bits.
#[cfg(feature = "host")]
pub fn finely(kernel: &Kernel) -> Findings {
    settle(kernel, &[i32::MAX as i128, u32::MAX as i128])
}

/// A variable that grows is taken to reach the next of `stops`, or else the end of its type.
fn settle(kernel: &Kernel, stops: &'static [i128]) -> Findings {
    let mut pass = Ranges { stops, ..Ranges::new(kernel, vec![None; kernel.vars.len()]) };
    let settled = (0..PASSES * (1 + stops.len())).any(|_| {
        pass.list(&kernel.body, None);
        !mem::take(&mut pass.widened)
    });
    if !settled {
        pass.vars = kernel.vars.iter().map(|var| Some(Interval::of(var.ty))).collect();
    }
    pass.found = Findings { values: vec![None; kernel.values.len()], ..Findings::default() };
    pass.list(&kernel.body, None);
    Findings { vars: pass.vars, ..pass.found }
}

/// Where a variable is set to the result of a binary operation, the intervals of the operands there.
pub fn operands_of_sets(
    kernel: &Kernel,
    vars: &[Option<Interval>],
) -> HashMap<(Var, Value), [Interval; 2]> {
    let mut pass = Ranges::new(kernel, vars.to_vec());
    pass.list(&kernel.body, None);
    pass.operands_of_sets
}

struct Ranges<'a> {
    kernel: &'a Kernel,
    definitions: Vec<Option<Expr>>,
    values: Scoped<Value, Interval>,
    /// Pairs whose first is known to be less than the second.
    less: Scoped<(Value, Value), ()>,
    vars: Vec<Option<Interval>>,
    /// The variables whose interval has been relied on.
    read: HashSet<usize>,
    operands_of_sets: HashMap<(Var, Value), [Interval; 2]>,
    stops: &'static [i128],
    widened: bool,
    found: Findings,
}

impl<'a> Ranges<'a> {
    fn new(kernel: &'a Kernel, vars: Vec<Option<Interval>>) -> Self {
        Self {
            kernel,
            definitions: kernel.definitions(),
            values: Scoped::default(),
            less: Scoped::default(),
            vars,
            read: HashSet::new(),
            operands_of_sets: HashMap::new(),
            stops: &[],
            widened: false,
            found: Findings::default(),
        }
    }

    fn range(&self, value: Value) -> Interval {
        self.values.get(&value).unwrap_or_else(|| Interval::of(self.kernel.type_of(value)))
    }

    fn list(&mut self, stmts: &[Stmt], given: Option<(Value, bool)>) {
        let marks = (self.values.mark(), self.less.mark());
        if let Some((condition, truth)) = given {
            self.assume(condition, truth);
        }
        stmts.iter().for_each(|stmt| self.stmt(stmt));
        self.values.rewind(marks.0);
        self.less.rewind(marks.1);
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Let(value, expr) => {
                let ty = self.kernel.type_of(*value);
                let whole = Interval::of(ty);
                if whole == Interval::UNKNOWN {
                    return;
                }
                let range = self.expr(ty, expr).map_or(whole, |range| whole.wrapped(range));
                self.values.insert(*value, range);
                if let Some(found) = self.found.values.get_mut(value.0) {
                    *found = Some(range);
                }
                if range.0 == range.1 && !self.steps_variable(expr) {
                    self.found.constants.insert(*value, range.0);
                }
            }
            Stmt::Set(var, value) => {
                let new = self.range(*value);
                let old = self.vars[var.0].unwrap_or(new);
                let mut joined = old.union(new);
                if joined != old && self.read.contains(&var.0) {
                    let limits = Interval::of(self.kernel.vars[var.0].ty);
                    joined.0 = if joined.0 < old.0 { limits.0 } else { old.0 };
                    let stop = self.stops.iter().copied().find(|stop| *stop >= joined.1);
                    let stop = stop.map_or(limits.1, |stop| stop.min(limits.1));
                    joined.1 = if joined.1 > old.1 { stop } else { old.1 };
                    self.widened = true;
                }
                self.vars[var.0] = Some(joined);
                if let Some(Expr::Binary(_, a, b)) = self.definitions[value.0] {
                    let here = [self.range(a), self.range(b)];
                    let all = self.operands_of_sets.entry((*var, *value)).or_insert(here);
                    *all = [all[0].union(here[0]), all[1].union(here[1])];
                }
            }
            // Nothing is learnt from a check that stays: a thread that fails one still runs the
            // block's uniform code, to keep up with its barriers.
            Stmt::Check(check, ..) => self.found.checks.push(self.holds(*check)),
            Stmt::Warp { result, op: WarpOp::Shuffle(Pick::Lane, lane), .. }
                if self.range(*lane).1 < self.kernel.fewest_lanes().into() =>
            {
                self.found.present.insert(*result);
            }
            Stmt::If(condition, then, otherwise) => {
                self.list(then, Some((*condition, true)));
                self.list(otherwise, Some((*condition, false)));
                for (list, truth) in [(then, false), (otherwise, true)] {
                    if matches!(list.last(), Some(Stmt::Break(_))) {
                        self.assume(*condition, truth);
                    }
                }
            }
            Stmt::Block(_, body) | Stmt::Loop(_, body) | Stmt::Debug(body) => self.list(body, None),
            _ => {}
        }
    }

    /// Whether it may be the next value of a loop's counter. As a constant, it would make a loop of
    /// one iteration look endless to a C compiler that knows less, and PoCL miscompiles those.
    fn steps_variable(&self, expr: &Expr) -> bool {
        matches!(*expr, Expr::Binary(BinaryOp::Add | BinaryOp::Sub, a, _)
            if matches!(self.definitions[a.0], Some(Expr::Read(var))
                if self.vars[var.0].is_some_and(|Interval(least, most)| least < most)))
    }

    fn is_less(&self, a: Value, b: Value) -> bool {
        self.range(a).is_below(1, self.range(b)) || self.less.get(&(a, b)).is_some()
    }

    fn is_at_most(&self, a: Value, b: Value) -> bool {
        a == b || self.range(a).is_below(0, self.range(b)) || self.is_less(a, b)
    }

    fn holds(&self, check: Check) -> bool {
        let is_float = |value| self.kernel.type_of(value).is_float();
        let excludes = |value, n| self.range(value).excludes(n);
        match check {
            Check::Below(index, len) => self.is_less(index, len),
            Check::AtMost(index, len) => self.is_at_most(index, len),
            Check::NonZero(divisor) => is_float(divisor) || excludes(divisor, 0),
            Check::NoOverflow(a, b) => {
                is_float(b)
                    || excludes(b, -1)
                    || excludes(a, Interval::of(self.kernel.type_of(a)).0)
            }
            Check::True(condition) => excludes(condition, 0),
        }
    }

    fn assume(&mut self, condition: Value, truth: bool) {
        for fact in implied(self.kernel, &self.definitions, condition, truth) {
            match fact {
                Fact::Is(value, truth) => {
                    self.values.insert(value, self.range(value).within(truth.into(), truth.into()))
                }
                Fact::Ordered { low, gap, high } => self.order(low, high, gap),
                Fact::Differ(a, b) if self.is_at_most(a, b) => self.order(a, b, 1),
                Fact::Differ(a, b) if self.is_at_most(b, a) => self.order(b, a, 1),
                Fact::Differ(..) => {}
            }
        }
    }

    /// Learns that `a + gap <= b`.
    fn order(&mut self, a: Value, b: Value, gap: u8) {
        if gap > 0 {
            self.less.insert((a, b), ());
        }
        self.values.insert(a, self.range(a).below(gap, self.range(b)));
        self.values.insert(b, self.range(b).above(gap, self.range(a)));
    }

    /// The range of `low + part`, if that is a search's `low + (high - low) / 2` with `low < high`.
    fn between(&self, low: Value, part: Value) -> Option<Interval> {
        let Some(Expr::Binary(BinaryOp::Shr, gap, by)) = self.definitions[part.0] else {
            return None;
        };
        let Some(Expr::Binary(BinaryOp::Sub, high, same)) = self.definitions[gap.0] else {
            return None;
        };
        let halves = self.range(by) == Interval::exactly(1);
        let is_natural = self.range(low).0 >= 0;
        (same == low && halves && is_natural && self.is_less(low, high))
            .then(|| self.range(low).union(self.range(high)).below(1, self.range(high)))
    }

    /// The range of an integer or boolean expression, before wrapping.
    fn expr(&mut self, ty: Scalar, expr: &Expr) -> Option<Interval> {
        Some(match *expr {
            Expr::Literal(bits) => Interval::exactly(ty.integer(bits)),
            Expr::Builtin(Builtin::ThreadIdx, axis) => {
                let len = self.kernel.known_block(axis).map(|len| len as usize);
                Interval::indices(len.unwrap_or(MAX_BLOCK_THREADS).max(1))
            }
            Expr::Builtin(Builtin::BlockDim, axis) => match self.kernel.known_block(axis) {
                Some(len) => Interval::exactly(len.into()),
                None => Interval(1, MAX_BLOCK_THREADS as i128),
            },
            Expr::Builtin(builtin @ (Builtin::LaneIdx | Builtin::WarpIdx), _) => {
                let threads = self.kernel.known_threads().map_or(MAX_BLOCK_THREADS, |n| n as usize);
                Interval::indices(if builtin == Builtin::LaneIdx {
                    threads.min(WARP)
                } else {
                    threads.div_ceil(WARP)
                })
            }
            Expr::Builtin(Builtin::GridDim, _) => Interval(1, u64::MAX.into()),
            Expr::Read(var) => {
                self.read.insert(var.0);
                // A read that comes before any assignment cannot be reached in a first iteration.
                *self.vars[var.0].get_or_insert(Interval::of(ty))
            }
            Expr::Cast(a) => self.range(a),
            Expr::Select(_, a, b) => self.range(a).union(self.range(b)),
            Expr::Unary(UnaryOp::Not, a) if ty == Scalar::Bool => {
                Interval(1 - self.range(a).1, 1 - self.range(a).0)
            }
            Expr::Unary(op, a) => Interval::of(ty).unary(op, self.range(a)),
            Expr::Binary(BinaryOp::Add, a, b) if let Some(range) = self.between(a, b) => range,
            Expr::Binary(BinaryOp::Sub, a, b) if self.is_less(b, a) => Interval::UNKNOWN
                .binary(BinaryOp::Sub, self.range(a), self.range(b))
                .above(1, Interval::exactly(0)),
            Expr::Binary(op, a, b) => Interval::of(ty).binary(op, self.range(a), self.range(b)),
            Expr::Compare(op, a, b) if self.range(a) != Interval::UNKNOWN => {
                let differ = self.is_less(a, b) || self.is_less(b, a);
                let equal = self.is_at_most(a, b) && self.is_at_most(b, a);
                let (always, never) = match op {
                    CompareOp::Eq => (equal, differ),
                    CompareOp::Ne => (differ, equal),
                    CompareOp::Lt => (self.is_less(a, b), self.is_at_most(b, a)),
                    CompareOp::Le => (self.is_at_most(a, b), self.is_less(b, a)),
                    CompareOp::Gt => (self.is_less(b, a), self.is_at_most(a, b)),
                    CompareOp::Ge => (self.is_at_most(b, a), self.is_less(a, b)),
                };
                Interval(always.into(), (always || !never).into())
            }
            _ => return None,
        })
    }
}
