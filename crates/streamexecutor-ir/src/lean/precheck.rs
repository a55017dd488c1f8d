//! Makes a loop's checks once, for the highest index that any turn has.

use std::collections::{HashMap, HashSet};
use std::slice;

use super::counted::Counted;
use crate::analysis::Analysed;
use crate::kernel::{BinaryOp, Check, CompareOp, Expr, Kernel, Scalar, Stmt, Value, escapes, walk};

/// Each part of an index must be at most this. No product of two then wraps in a `usize`, and no
/// part wraps in its own type. It leaves room in an `i32` for a step.
pub const MOST: u64 = (1 << 31) - (1 << 24);
/// A loop with a deferred check goes on after it fails, for at most two to this power turns.
const LONGEST: u64 = 20;

pub struct Precheck<'a> {
    pub kernel: &'a mut Kernel,
    analysed: &'a Analysed,
    /// What the loop defines.
    inner: HashSet<Value>,
    /// The greatest that each integer gets, as a `usize`, if the conditions hold.
    highest: HashMap<Value, Value>,
    conditions: Vec<Value>,
    out: Vec<Stmt>,
    /// That the loop has few enough turns to defer a check.
    is_brief: Option<Value>,
}

impl<'a> Precheck<'a> {
    pub fn new(
        kernel: &'a mut Kernel,
        analysed: &'a Analysed,
        counted: Counted,
        body: &[Stmt],
    ) -> Option<Self> {
        let mut inner = HashSet::new();
        walk(body, &mut |stmt| inner.extend(stmt.defines()));
        let mut this = Self {
            kernel,
            analysed,
            inner,
            highest: HashMap::new(),
            conditions: Vec::new(),
            out: Vec::new(),
            is_brief: None,
        };
        let ty = this.kernel.type_of(counted.index);
        let start = this.kernel.define(ty, Expr::Read(counted.counter), &mut this.out);
        let (start, end, step) =
            (this.invariant(start)?, this.invariant(counted.end)?, this.invariant(counted.step)?);
        let (one, longest) = (this.literal(1), this.literal(LONGEST));
        let mut last = this.binary(BinaryOp::Sub, end, one);
        let span = this.binary(BinaryOp::Sub, last, start);
        if matches!(analysed.definitions[counted.step.0], Some(Expr::Literal(2..))) {
            let beyond = this.binary(BinaryOp::Rem, span, step);
            last = this.binary(BinaryOp::Sub, last, beyond);
        }
        let turns = this.binary(BinaryOp::Shr, span, longest);
        this.is_brief = Some(this.compare(CompareOp::Lt, turns, step));
        let runs = this.compare(CompareOp::Lt, start, end);
        this.conditions.push(runs);
        this.small(end);
        this.highest.insert(counted.index, last);
        Some(this)
    }

    /// Takes over the checks that every turn makes, as far as it can, and tells if there were any.
    pub fn take_from(&mut self, body: &mut Vec<Stmt>, exit: usize) -> bool {
        let (mut has_taken, mut is_certain, mut at) = (false, true, 0);
        body.retain_mut(|stmt| {
            at += 1;
            if at <= exit + 1 || !is_certain {
                return true;
            }
            is_certain = escapes(slice::from_ref(stmt)).is_empty();
            match stmt {
                Stmt::Check(check, ..) => {
                    let before = (self.conditions.len(), self.highest.clone());
                    let is_taken = self.take(*check).is_some();
                    if !is_taken {
                        self.conditions.truncate(before.0);
                        self.highest = before.1;
                    }
                    has_taken |= is_taken;
                    return !is_taken;
                }
                Stmt::Loop(label, body)
                    if let Some(inner) =
                        Counted::of(self.kernel, &self.analysed.definitions, *label, body) =>
                {
                    let is_natural =
                        self.analysed.var_ranges[inner.counter.0].is_some_and(|range| range.0 >= 0);
                    if let (true, Some(Expr::Literal(end @ 1..MOST))) =
                        (is_natural, &self.analysed.definitions[inner.end.0])
                    {
                        let last = self.literal(end - 1);
                        self.highest.insert(inner.index, last);
                        has_taken |= self.take_from(body, inner.exit);
                    }
                }
                _ => {}
            }
            true
        });
        has_taken
    }

    /// Adds the statements that tell whether the fast copy may run.
    pub fn finish(mut self, defers: bool, out: &mut Vec<Stmt>) -> Value {
        self.conditions.extend(self.is_brief.filter(|_| defers));
        out.append(&mut self.out);
        let both = |a, b| self.kernel.define(Scalar::Bool, Expr::Binary(BinaryOp::And, a, b), out);
        self.conditions.into_iter().reduce(both).expect("one is that the loop runs")
    }

    fn take(&mut self, check: Check) -> Option<()> {
        let (op, index, len) = match check {
            Check::Below(index, len) => (CompareOp::Lt, index, len),
            Check::AtMost(index, len) => (CompareOp::Le, index, len),
            Check::True(condition) if !self.inner.contains(&condition) => {
                self.conditions.push(condition);
                return Some(());
            }
            _ => return None,
        };
        let (index, len) = (self.highest(index)?, self.invariant(len)?);
        let holds = self.compare(op, index, len);
        self.conditions.push(holds);
        Some(())
    }

    fn highest(&mut self, value: Value) -> Option<Value> {
        use BinaryOp::{Add, Max, Min, Mul, Shr};
        if let Some(known) = self.highest.get(&value) {
            return Some(*known);
        }
        let is_wide = self.kernel.type_of(value).int_bits()? >= 32;
        let highest = match (self.invariant(value), self.analysed.definitions[value.0].as_ref()) {
            (Some(same), _) => same,
            (_, Some(&Expr::Cast(a))) if is_wide => return self.highest(a),

            (_, Some(&Expr::Binary(op @ (Add | Mul | Min | Max), a, b))) if is_wide => {
                let (a, b) = (self.highest(a)?, self.highest(b)?);
                self.binary(op, a, b)
            }
            (_, Some(&Expr::Binary(Shr, a, by)))
                if is_wide
                    && let Some(Expr::Literal(by @ ..32)) = self.analysed.definitions[by.0] =>
            {
                let (a, by) = (self.highest(a)?, self.literal(by));
                self.binary(Shr, a, by)
            }
            _ => return None,
        };
        self.small(highest);
        self.highest.insert(value, highest);
        Some(highest)
    }

    /// A value that is the same in every turn, as a `usize`.
    fn invariant(&mut self, value: Value) -> Option<Value> {
        let ty = self.kernel.type_of(value);
        let value =
            match self.inner.contains(&value).then(|| self.analysed.definitions[value.0].clone()) {
                None => value,
                Some(Some(expr @ (Expr::Literal(_) | Expr::Builtin(..)))) => {
                    self.kernel.define(ty, expr, &mut self.out)
                }
                Some(Some(Expr::Cast(a))) if !self.inner.contains(&a) => {
                    self.kernel.define(ty, Expr::Cast(a), &mut self.out)
                }
                Some(_) => return None,
            };
        Some(self.kernel.define(Scalar::Usize, Expr::Cast(value), &mut self.out))
    }

    fn small(&mut self, value: Value) {
        let most = self.literal(MOST);
        let holds = self.compare(CompareOp::Le, value, most);
        self.conditions.push(holds);
    }

    fn literal(&mut self, bits: u64) -> Value {
        self.kernel.define(Scalar::Usize, Expr::Literal(bits), &mut self.out)
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.kernel.define(Scalar::Usize, Expr::Binary(op, a, b), &mut self.out)
    }

    fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        self.kernel.define(Scalar::Bool, Expr::Compare(op, a, b), &mut self.out)
    }
}
