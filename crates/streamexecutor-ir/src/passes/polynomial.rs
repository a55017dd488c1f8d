//! Integers as wrapping polynomials, so that what two of them have in common cancels.

use std::collections::{BTreeMap, BTreeSet};

use crate::kernel::{BinaryOp, Expr, Kernel, Scalar, Stmt, Value};

/// The most operations that are taken apart, and the most terms and factors on the way.
const BUDGET: usize = 32;

/// The most factors in a difference that is worth computing anew.
const MOST_FACTORS: usize = 4;

/// The coefficient of each product of values, which are sorted.
#[derive(Default)]
pub struct Polynomial(BTreeMap<Vec<Value>, u64>);

impl Polynomial {
    /// `a - b`, if that is short and leaves out something that they are made of.
    pub fn difference(
        a: Value,
        b: Value,
        kernel: &Kernel,
        definitions: &[Option<Expr>],
    ) -> Option<Self> {
        let bits = kernel.type_of(a).int_bits()?;
        let [mut total, other] =
            [a, b].map(|value| Expansion { kernel, definitions, bits, left: BUDGET }.of(value));
        let before = BTreeSet::from_iter(total.factors().chain(other.factors()));
        total.add(&other, u64::MAX);
        total.0.retain(|_, coefficient| *coefficient << (64 - bits) != 0);
        let cancels = BTreeSet::from_iter(total.factors()).len() < before.len();
        (cancels && total.factors().count() <= MOST_FACTORS).then_some(total)
    }

    /// Each product with its coefficient.
    pub fn terms(&self) -> impl Iterator<Item = (&[Value], u64)> {
        self.0.iter().map(|(factors, coefficient)| (&factors[..], *coefficient))
    }

    pub fn factors(&self) -> impl Iterator<Item = Value> {
        self.0.keys().flatten().copied()
    }

    /// Its value as an unsigned number, if it is constant.
    pub fn constant(&self, ty: Scalar) -> Option<u64> {
        let constant = self.0.get(&Vec::new()).copied().unwrap_or(0);
        self.factors().next().is_none().then(|| truncated(constant, ty))
    }

    /// Adds the statements that compute it.
    pub fn write(&self, ty: Scalar, kernel: &mut Kernel, out: &mut Vec<Stmt>) -> Value {
        let mut define = |expr| kernel.define(ty, expr, out);
        let mut total = define(Expr::Literal(0));
        for (factors, &coefficient) in &self.0 {
            let (op, size) = match ty.signed(coefficient) {
                size @ ..0 => (BinaryOp::Sub, size.unsigned_abs()),
                size => (BinaryOp::Add, size.unsigned_abs()),
            };
            let mut term = define(Expr::Literal(size));
            for &factor in factors {
                let factor = define(Expr::Cast(factor));
                term = define(Expr::Binary(BinaryOp::Mul, factor, term));
            }
            total = define(Expr::Binary(op, total, term));
        }
        total
    }

    fn add(&mut self, other: &Self, times: u64) {
        other.0.iter().for_each(|(factors, by)| self.add_term(factors.clone(), *by, times));
    }

    fn add_term(&mut self, factors: Vec<Value>, coefficient: u64, times: u64) {
        let sum = self.0.entry(factors).or_default();
        *sum = sum.wrapping_add(coefficient.wrapping_mul(times));
    }

    fn product(&self, other: &Self) -> Self {
        let mut product = Self::default();
        for (own, coefficient) in &self.0 {
            for (others, times) in &other.0 {
                let mut factors = [&own[..], others].concat();
                factors.sort();
                product.add_term(factors, *coefficient, *times);
            }
        }
        product
    }
}

/// The lowest bits, as many as the type has.
pub fn truncated(bits: u64, ty: Scalar) -> u64 {
    bits & u64::MAX >> (64 - ty.int_bits().unwrap_or(64))
}

struct Expansion<'a> {
    kernel: &'a Kernel,
    definitions: &'a [Option<Expr>],
    /// Of the result. Every value on the way has at least as many.
    bits: u32,
    left: usize,
}

impl Expansion<'_> {
    fn of(&mut self, value: Value) -> Polynomial {
        let parts = self.parts(value).filter(|parts| parts.factors().count() <= BUDGET);
        parts.unwrap_or_else(|| Polynomial([(vec![value], 1)].into()))
    }

    fn parts(&mut self, value: Value) -> Option<Polynomial> {
        self.left = self.left.checked_sub(1)?;
        Some(match *self.definitions[value.0].as_ref()? {
            Expr::Literal(bits) => Polynomial([(Vec::new(), bits)].into()),
            Expr::Cast(a) if self.kernel.type_of(a).int_bits()? >= self.bits => self.of(a),
            Expr::Binary(BinaryOp::Mul, a, b) => self.of(a).product(&self.of(b)),
            Expr::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) => {
                let mut sum = self.of(a);
                sum.add(&self.of(b), if op == BinaryOp::Add { 1 } else { u64::MAX });
                sum
            }
            _ => return None,
        })
    }
}
