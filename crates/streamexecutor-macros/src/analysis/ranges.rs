//! The interval of every integer: folds constants, and removes checks that cannot fail.

use std::collections::{HashMap, HashSet};
use std::mem;

use super::facts::{Fact, implied};
use super::scoped::Scoped;
use crate::ir::{
    BinaryOp, Builtin, Check, CompareOp, Expr, Kernel, Scalar, Stmt, UnaryOp, Value, Var,
};

/// The least and the greatest value. Booleans are 0 and 1.
pub type Range = (i128, i128);

/// Stands for the range of a float or a generic type.
const UNKNOWN: Range = (i128::MIN, i128::MAX);

/// After this many passes the analysis stops trying to bound variables.
const PASSES: usize = 6;

/// The most threads along any axis of a block.
const MAX_BLOCK: u64 = 1024;

/// Returns a range for each variable that covers all its values.
pub fn run(kernel: &mut Kernel) -> Vec<Option<Range>> {
    let definitions = kernel.definitions();
    let mut body = mem::take(&mut kernel.body);
    let mut pass = Ranges::new(kernel, definitions, vec![None; kernel.vars.len()]);
    let settled = (0..PASSES).any(|_| {
        pass.list(&mut body, None);
        !mem::take(&mut pass.widened)
    });
    if !settled {
        pass.vars = kernel.vars.iter().map(|var| Some(full(var.ty))).collect();
    }
    pass.rewrite = true;
    pass.list(&mut body, None);
    let vars = pass.vars;
    kernel.body = body;
    vars
}

/// Where a variable is set to the result of a binary operation, the ranges of the operands there.
pub fn operands_of_sets(
    kernel: &mut Kernel,
    vars: &[Option<Range>],
) -> HashMap<(Var, Value), [Range; 2]> {
    let definitions = kernel.definitions();
    let mut body = mem::take(&mut kernel.body);
    let mut pass = Ranges::new(kernel, definitions, vars.to_vec());
    pass.list(&mut body, None);
    let operands = pass.operands_of_sets;
    kernel.body = body;
    operands
}

fn full(ty: Scalar) -> Range {
    ty.int_range().unwrap_or(UNKNOWN)
}

fn union(a: Range, b: Range) -> Range {
    (a.0.min(b.0), a.1.max(b.1))
}

struct Ranges<'a> {
    kernel: &'a Kernel,
    definitions: Vec<Option<Expr>>,
    values: Scoped<Value, Range>,
    /// Pairs whose first is known to be less than the second.
    less: Scoped<(Value, Value), ()>,
    /// Covers every value that the variable is set to.
    vars: Vec<Option<Range>>,
    /// The variables whose range has been relied on.
    read: HashSet<usize>,
    operands_of_sets: HashMap<(Var, Value), [Range; 2]>,
    widened: bool,
    rewrite: bool,
}

impl<'a> Ranges<'a> {
    fn new(kernel: &'a Kernel, definitions: Vec<Option<Expr>>, vars: Vec<Option<Range>>) -> Self {
        Self {
            kernel,
            definitions,
            values: Scoped::default(),
            less: Scoped::default(),
            vars,
            read: HashSet::new(),
            operands_of_sets: HashMap::new(),
            widened: false,
            rewrite: false,
        }
    }

    fn range(&self, value: Value) -> Range {
        self.values.get(&value).unwrap_or_else(|| full(self.kernel.type_of(value)))
    }

    fn list(&mut self, stmts: &mut Vec<Stmt>, given: Option<(Value, bool)>) {
        let marks = (self.values.mark(), self.less.mark());
        if let Some((condition, truth)) = given {
            self.assume(condition, truth);
        }
        stmts.retain_mut(|stmt| self.stmt(stmt) || !self.rewrite);
        self.values.rewind(marks.0);
        self.less.rewind(marks.1);
    }

    /// Returns whether the statement is needed.
    fn stmt(&mut self, stmt: &mut Stmt) -> bool {
        match stmt {
            Stmt::Let(value, expr) => {
                let ty = self.kernel.type_of(*value);
                let Some(limits) = ty.int_range() else { return true };
                // A result that leaves the type's range wraps, and may then be anything.
                let fits = |range: &Range| limits.0 <= range.0 && range.1 <= limits.1;
                let range = self.expr(ty, expr).filter(fits).unwrap_or(limits);
                self.values.insert(*value, range);
                if self.rewrite && range.0 == range.1 && !self.steps_variable(expr) {
                    *expr = Expr::Literal((range.0 & (limits.1 - limits.0)) as u64);
                }
            }
            Stmt::Set(var, value) => {
                let new = self.range(*value);
                let old = self.vars[var.0].unwrap_or(new);
                let mut joined = union(old, new);
                if joined != old && self.read.contains(&var.0) {
                    let limits = full(self.kernel.vars[var.0].ty);
                    joined.0 = if joined.0 < old.0 { limits.0 } else { old.0 };
                    joined.1 = if joined.1 > old.1 { limits.1 } else { old.1 };
                    self.widened = true;
                }
                self.vars[var.0] = Some(joined);
                if let Some(Expr::Binary(_, a, b)) = self.definitions[value.0] {
                    let here = [self.range(a), self.range(b)];
                    let all = self.operands_of_sets.entry((*var, *value)).or_insert(here);
                    *all = [union(all[0], here[0]), union(all[1], here[1])];
                }
            }
            // Nothing is learnt from a check that stays: a thread that fails one still runs the
            // block's uniform code, to keep up with its barriers.
            Stmt::Check(check, _) => return !self.holds(*check),
            Stmt::If(condition, then, otherwise) => {
                self.list(then, Some((*condition, true)));
                self.list(otherwise, Some((*condition, false)));
                for (list, truth) in [(then, false), (otherwise, true)] {
                    if matches!(list.last(), Some(Stmt::Break(_))) {
                        self.assume(*condition, truth);
                    }
                }
            }
            Stmt::Block(_, body) | Stmt::Loop(_, body) => self.list(body, None),
            _ => {}
        }
        true
    }

    /// Whether it may be the next value of a loop's counter. As a constant, it would make a loop of
    /// one iteration look endless to a C compiler that knows less, and PoCL miscompiles those.
    fn steps_variable(&self, expr: &Expr) -> bool {
        matches!(*expr, Expr::Binary(BinaryOp::Add | BinaryOp::Sub, a, _)
            if matches!(self.definitions[a.0], Some(Expr::Read(var))
                if self.vars[var.0].is_some_and(|(least, most)| least < most)))
    }

    fn is_less(&self, a: Value, b: Value) -> bool {
        self.range(a).1 < self.range(b).0 || self.less.get(&(a, b)).is_some()
    }

    fn is_at_most(&self, a: Value, b: Value) -> bool {
        a == b || self.range(a).1 <= self.range(b).0 || self.is_less(a, b)
    }

    fn holds(&self, check: Check) -> bool {
        let is_float = |value| matches!(self.kernel.type_of(value), Scalar::F32 | Scalar::F64);
        let excludes = |value, n| self.range(value).0 > n || self.range(value).1 < n;
        match check {
            Check::Below(index, len) => self.is_less(index, len),
            Check::AtMost(index, len) => self.is_at_most(index, len),
            Check::NonZero(divisor) => is_float(divisor) || excludes(divisor, 0),
            Check::NoOverflow(a, b) => {
                is_float(b) || excludes(b, -1) || excludes(a, full(self.kernel.type_of(a)).0)
            }
            Check::True(condition) => excludes(condition, 0),
        }
    }

    fn assume(&mut self, condition: Value, truth: bool) {
        for fact in implied(self.kernel, &self.definitions, condition, truth) {
            match fact {
                Fact::Is(value, truth) => self.narrow(value, (truth.into(), truth.into())),
                Fact::Ordered { low, gap, high } => self.order(low, high, gap.into()),
                Fact::Differ(a, b) if self.is_at_most(a, b) => self.order(a, b, 1),
                Fact::Differ(a, b) if self.is_at_most(b, a) => self.order(b, a, 1),
                Fact::Differ(..) => {}
            }
        }
    }

    /// Learns that `a + gap <= b`.
    fn order(&mut self, a: Value, b: Value, gap: i128) {
        if gap > 0 {
            self.less.insert((a, b), ());
        }
        self.narrow(a, (i128::MIN, self.range(b).1 - gap));
        self.narrow(b, (self.range(a).0 + gap, i128::MAX));
    }

    fn narrow(&mut self, value: Value, to: Range) {
        let old = self.range(value);
        let new = (old.0.max(to.0), old.1.min(to.1));
        // An empty range means that this code is not reached, so any range will do.
        if new.0 <= new.1 {
            self.values.insert(value, new);
        }
    }

    /// The range of an integer or boolean expression, before wrapping.
    fn expr(&mut self, ty: Scalar, expr: &Expr) -> Option<Range> {
        Some(match *expr {
            Expr::Literal(bits) => {
                let (bits, (min, max)) = (i128::from(bits), full(ty));
                let value = if bits > max { bits - (max - min + 1) } else { bits };
                (value, value)
            }
            Expr::Builtin(Builtin::ThreadIdx, axis) => {
                (0, i128::from(self.kernel.known_block(axis).unwrap_or(MAX_BLOCK).max(1)) - 1)
            }
            Expr::Builtin(Builtin::BlockDim, axis) => match self.kernel.known_block(axis) {
                Some(len) => (len.into(), len.into()),
                None => (1, MAX_BLOCK.into()),
            },
            Expr::Builtin(Builtin::GridDim, _) => (1, u64::MAX.into()),
            Expr::Read(var) => {
                self.read.insert(var.0);
                // A read that comes before any assignment cannot be reached in a first iteration.
                *self.vars[var.0].get_or_insert(full(ty))
            }
            Expr::Cast(a) => self.range(a),
            Expr::Select(_, a, b) => union(self.range(a), self.range(b)),
            Expr::Unary(op, a) => {
                let (low, high) = self.range(a);
                match op {
                    UnaryOp::Not if ty == Scalar::Bool => (1 - high, 1 - low),
                    UnaryOp::Neg => (-high, -low),
                    UnaryOp::Abs => (low.max(-high).max(0), high.max(-low)),
                    UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros => (0, 64),
                    _ => return None,
                }
            }
            Expr::Binary(op, a, b) => binary(op, ty, self.range(a), self.range(b))?,
            Expr::Compare(op, a, b) if self.range(a) != UNKNOWN => {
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
                (always.into(), (always || !never).into())
            }
            _ => return None,
        })
    }
}

fn binary(op: BinaryOp, ty: Scalar, a: Range, b: Range) -> Option<Range> {
    // Enough for an operation that is monotonic in each operand.
    let corners = |f: fn(i128, i128) -> Option<i128>| {
        let values = [f(a.0, b.0)?, f(a.0, b.1)?, f(a.1, b.0)?, f(a.1, b.1)?];
        Some((values.into_iter().min()?, values.into_iter().max()?))
    };
    let (min, max) = full(ty);
    let shifts = 0 <= b.0 && b.1 < (max - min + 1).ilog2().into();
    let constant = a.0 == a.1 && b.0 == b.1;
    let natural = a.0 >= 0 && b.0 >= 0;
    let all_bits = || (a.1.max(b.1) as u128 + 1).next_power_of_two() as i128 - 1;
    match op {
        BinaryOp::Add => corners(i128::checked_add),
        BinaryOp::Sub => corners(i128::checked_sub),
        BinaryOp::Mul => corners(i128::checked_mul),
        BinaryOp::Min => corners(|a, b| Some(a.min(b))),
        BinaryOp::Max => corners(|a, b| Some(a.max(b))),
        BinaryOp::SaturatingAdd => Some(((a.0 + b.0).clamp(min, max), (a.1 + b.1).clamp(min, max))),
        BinaryOp::SaturatingSub => Some(((a.0 - b.1).clamp(min, max), (a.1 - b.0).clamp(min, max))),
        BinaryOp::Shl if shifts => corners(|a, b| a.checked_mul(1 << b)),
        BinaryOp::Shr if shifts => corners(|a, b| Some(a >> b)),
        BinaryOp::Div if b.0 > 0 => corners(i128::checked_div),
        BinaryOp::Div | BinaryOp::Shr if natural => Some((0, a.1)),
        BinaryOp::Rem if constant => corners(i128::checked_rem),
        BinaryOp::Rem if natural && b.1 > 0 => Some((0, a.1.min(b.1 - 1))),
        BinaryOp::And if constant => corners(|a, b| Some(a & b)),
        BinaryOp::And if natural => Some((0, a.1.min(b.1))),
        BinaryOp::And if b.0 >= 0 => Some((0, b.1)),
        BinaryOp::Or if constant => corners(|a, b| Some(a | b)),
        BinaryOp::Or if natural => Some((a.0.max(b.0), all_bits())),
        BinaryOp::Xor if constant => corners(|a, b| Some(a ^ b)),
        BinaryOp::Xor if natural => Some((0, all_bits())),
        _ => None,
    }
}
