//! The interval of an integer in a launch, as a term of its proof.

use std::collections::HashMap;

use super::claims::{Bound, Claims};
use super::context::{Context, Facts};
use super::exhaust::Ranges;
use super::proof::{Goal, Term};
use super::variables::Variables;
use crate::analysis::Analysed;
use crate::analysis::facts::Fact;
use crate::analysis::linear::place_offset;
use crate::interval::Interval;
use crate::kernel::{BinaryOp, Builtin, Expr, Mem, Space, UnaryOp, Value};

/// The most operations between a value and its leaves.
const DEPTH_LIMIT: usize = 48;

pub struct Bounds<'a, 'c> {
    pub analysed: &'a Analysed,
    pub claims: Claims<'c>,
    pub facts: Facts<'a>,
    pub exact: &'a Ranges,
    pub variables: Variables,
    known: HashMap<(Value, Context), Option<Bound>>,
    depth: usize,
}

impl<'a, 'c> Bounds<'a, 'c> {
    pub fn new(
        analysed: &'a Analysed,
        claims: Claims<'c>,
        exact: &'a Ranges,
        variables: Variables,
    ) -> Self {
        Self {
            analysed,
            claims,
            facts: Facts::new(analysed),
            exact,
            variables,
            known: HashMap::new(),
            depth: 0,
        }
    }

    pub fn definition(&self, value: Value) -> Option<&'a Expr> {
        self.analysed.definitions[value.0].as_ref()
    }

    pub fn of(&mut self, value: Value, at: Context) -> Option<Bound> {
        if let Some(bound) = self.known.get(&(value, at)) {
            return *bound;
        }
        if self.depth == DEPTH_LIMIT {
            return None;
        }
        self.depth += 1;
        let bound = self.refined(value, at);
        self.depth -= 1;
        self.known.insert((value, at), bound);
        bound
    }

    /// The other side of a fact is bounded without it, which keeps two values from being bounded by each other.
    fn refined(&mut self, value: Value, at: Context) -> Option<Bound> {
        let Interval(least, most) = Some(Interval::of(self.analysed.kernel.type_of(value)))
            .filter(|it| *it != Interval::UNKNOWN)?;
        let mut bound = self.by_definition(value, at).or_else(|| self.claims.fixed(least, most))?;
        if let Some(&Interval(low, high)) = self.exact.get(&(value, None)) {
            let range = self.claims.fixed(low, high)?;
            let below = self.claims.add(Term::Below(bound, 0, range))?;
            bound = self.claims.add(Term::Above(below, 0, range))?;
        }
        for (fact, before) in self.facts.at(at) {
            let term = match fact {
                Fact::Ordered { low, gap, high } if low == value => {
                    Term::Below(bound, gap, self.of(high, before)?)
                }
                Fact::Ordered { low, gap, high } if high == value => {
                    Term::Above(bound, gap, self.of(low, before)?)
                }
                Fact::Differ(a, b) if a == value || b == value => {
                    Term::Except(bound, self.of(if a == value { b } else { a }, before)?)
                }
                // What is left of a slice after `skip`.
                Fact::Ordered { low, gap: 1, high }
                    if let Some(&Expr::Binary(BinaryOp::SaturatingSub, whole, skipped)) =
                        self.definition(high)
                        && least == 0
                        && matches!(self.definition(value), Some(&Expr::Binary(BinaryOp::Add, a, b)) if [a, b] == [low, skipped] || [b, a] == [low, skipped]) =>
                {
                    Term::Below(bound, 1, self.of(whole, before)?)
                }
                _ => continue,
            };
            bound = self.claims.add(term)?;
        }
        match self.definition(value) {
            Some(Expr::Read(var)) if let zeros @ 1.. = self.variables.zeros(*var) => {
                self.claims.add(Term::Multiples(bound, zeros))
            }
            _ => Some(bound),
        }
    }

    fn by_definition(&mut self, value: Value, at: Context) -> Option<Bound> {
        let kernel = &self.analysed.kernel;
        let is_integer = |value| kernel.type_of(value).int_bits().is_some();
        let (ty, param) = (kernel.type_of(value), |mem: Mem| {
            kernel.params.iter().position(|param| *param == mem)
        });
        let limits = Interval::of(ty);
        let term = match *self.definition(value).filter(|_| is_integer(value))? {
            Expr::Literal(bits) => Term::Fixed(Interval::exactly(ty.integer(bits))),
            Expr::Builtin(builtin, axis) => match kernel.known_block(axis) {
                Some(len) if builtin == Builtin::ThreadIdx => {
                    Term::Fixed(Interval::indices(len as usize))
                }
                _ => Term::Builtin(builtin, axis),
            },
            Expr::Len(mem) => Term::Len(param(mem)?),
            Expr::Load(ref place) if matches!(kernel.space_of(place.mem), Space::Param) => {
                let literal = |index| {
                    if let Some(Expr::Literal(bits)) = self.definition(index) {
                        Some(*bits)
                    } else {
                        None
                    }
                };
                let offset = place_offset(kernel, place, literal)?;
                (offset < kernel.memories[place.mem.0].layout.byte_size()).then_some(())?;
                Term::Argument(param(place.mem)?, offset, ty)
            }
            Expr::Read(_) => return self.variables.read(value),
            Expr::Cast(a) if kernel.type_of(a).int_range().is_some() => {
                Term::Cast(self.of(a, at)?, limits)
            }
            Expr::Select(condition, a, b) => {
                let [yes, no] = [true, false].map(|truth| self.facts.assume(at, condition, truth));
                Term::Union(self.of(a, yes)?, self.of(b, no)?)
            }
            Expr::Unary(op @ (UnaryOp::Neg | UnaryOp::Abs), a) => {
                let (zero, a) = (self.claims.fixed(0, 0)?, self.of(a, at)?);
                let negated = self.claims.add(Term::Binary(BinaryOp::Sub, zero, a, limits))?;
                if op == UnaryOp::Neg {
                    return Some(negated);
                }
                Term::Binary(BinaryOp::Max, a, negated, limits)
            }
            Expr::Unary(op, _) => Term::Fixed(limits.unary(op, limits)),
            Expr::Binary(BinaryOp::Add, low, part)
                if let Some(high) = self.halfway_to(low, part, at) =>
            {
                let (low, high) = (self.of(low, at)?, self.of(high, at)?);
                Term::Below(self.claims.add(Term::Union(low, high))?, 1, high)
            }
            Expr::Binary(BinaryOp::Sub, a, b)
                if ty.is_unsigned() && self.facts.orders(at, b, 0, a) =>
            {
                Term::Binary(BinaryOp::SaturatingSub, self.of(a, at)?, self.of(b, at)?, limits)
            }
            Expr::Binary(op, a, b) => Term::Binary(op, self.of(a, at)?, self.of(b, at)?, limits),
            _ => return None,
        };
        self.claims.add(term)
    }

    /// The `high` of a search's `low + (high - low) / 2`, where `low < high`.
    fn halfway_to(&self, low: Value, part: Value, at: Context) -> Option<Value> {
        let &Expr::Binary(BinaryOp::Shr, gap, by) = self.definition(part)? else { return None };
        let &Expr::Binary(BinaryOp::Sub, high, same) = self.definition(gap)? else { return None };
        let is_unsigned = self.analysed.kernel.type_of(low).is_unsigned();
        let halves = self.definition(by) == Some(&Expr::Literal(1));
        (is_unsigned && same == low && halves && self.facts.orders(at, low, 1, high))
            .then_some(high)
    }

    /// The result of an operation before it wraps.
    pub fn unwrapped(&mut self, op: BinaryOp, a: Value, b: Value, at: Context) -> Option<Bound> {
        let (a, b) = (self.of(a, at)?, self.of(b, at)?);
        self.claims.add(Term::Binary(op, a, b, Interval::UNKNOWN))
    }

    pub fn within(&mut self, bound: Bound, Interval(low, high): Interval) -> Option<[Goal; 2]> {
        Some([
            Goal::Ordered(self.claims.fixed(low, low)?, 0, bound),
            Goal::Ordered(bound, 0, self.claims.fixed(high, high)?),
        ])
    }
}
