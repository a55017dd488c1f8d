//! Computes in 32 bits what varies, has 64, and either fits in 32 or is cut down to them.
//!
//! A gang of 64-bit numbers takes two registers, and several instructions to multiply. The *low*
//! of a value is a `u32` with its lower half. Each is defined beside its value, and `dead_code`
//! removes whichever of the two is not used.

use std::collections::HashMap;
use std::mem;

use super::Optimised;
use crate::analysis::{Level, Uniformity, ranges};
use crate::interval::Interval;
use crate::kernel::{BinaryOp, Expr, Kernel, Scalar, Stmt, UnaryOp, Value, Var, walk};

pub fn run(kernel: &mut Kernel, optimised: &Optimised) {
    let uniformity = &optimised.analysed.uniformity;
    let (found, definitions) = (ranges::finely(kernel), kernel.definitions());
    let fits = |range: &Interval| range.0 >= 0 && range.1 <= u32::MAX.into();
    let mut vars = HashMap::new();
    for (var, range) in found.vars.iter().enumerate() {
        let named = kernel.vars[var].clone();
        if named.ty.int_bits() == Some(64)
            && uniformity.var(Var(var)) == Level::Varying
            && range.as_ref().is_some_and(fits)
        {
            let name = named.name.as_deref().unwrap_or_default();
            vars.insert(Var(var), kernel.fresh_var(Scalar::U32, name));
        }
    }
    let fitting = found.values.iter().map(|range| range.as_ref().is_some_and(fits)).collect();
    let signed = signed_ranges(kernel, &found.values);
    let body = mem::take(&mut kernel.body);
    let mut pass =
        Narrow { kernel, uniformity, definitions, fitting, signed, vars, lows: HashMap::new() };
    pass.kernel.body = pass.list(body);
}

/// The 64-bit values that fit an `i32` when they are read as signed, as `thread_idx().x - 1` does.
fn signed_ranges(kernel: &Kernel, ranges: &[Option<Interval>]) -> HashMap<Value, Interval> {
    use BinaryOp::{Add, Mul, Sub};
    let (mut found, short) = (HashMap::<Value, Interval>::new(), Interval::of(Scalar::I32));
    let is_short = |range: &Interval| range.union(short) == short;
    walk(&kernel.body, &mut |stmt| {
        let Stmt::Let(value, expr) = stmt else { return };
        let (ty, of) = (kernel.type_of(*value), |operand| found.get(&operand).copied());
        let computed = || match *expr {
            Expr::Literal(bits) => Some(Interval::exactly((bits as i64).into())),
            Expr::Cast(a) => of(a).or(ranges[a.0]),
            Expr::Select(_, a, b) => Some(of(a)?.union(of(b)?)),
            Expr::Binary(op @ (Add | Sub | Mul), a, b) => {
                Some(Interval::UNKNOWN.binary(op, of(a)?, of(b)?))
            }
            _ => None,
        };
        let range = ranges[value.0].filter(is_short).or_else(computed);
        if let Some(range) = range.filter(|range| ty.int_bits() == Some(64) && is_short(range)) {
            found.insert(*value, range);
        }
    });
    found
}

struct Narrow<'a> {
    kernel: &'a mut Kernel,
    uniformity: &'a Uniformity,
    definitions: Vec<Option<Expr>>,
    /// Whether each value is its low.
    fitting: Vec<bool>,
    signed: HashMap<Value, Interval>,
    /// The `u32` that takes the place of a variable.
    vars: HashMap<Var, Var>,
    /// Those that are computed without the upper half.
    lows: HashMap<Value, Value>,
}

impl Narrow<'_> {
    fn list(&mut self, stmts: Vec<Stmt>) -> Vec<Stmt> {
        let mut out = Vec::new();
        for mut stmt in stmts {
            stmt.lists_mut().for_each(|list| *list = self.list(mem::take(list)));
            let stmt = match stmt {
                Stmt::Let(value, expr) if self.uniformity.value(value) == Level::Varying => {
                    Stmt::Let(value, self.narrowed(value, &expr, &mut out).unwrap_or(expr))
                }
                Stmt::Declare(var) if let Some(&low) = self.vars.get(&var) => Stmt::Declare(low),
                Stmt::Set(var, value) if let Some(&low) = self.vars.get(&var) => {
                    Stmt::Set(low, self.low(value, &mut out))
                }
                _ => stmt,
            };
            out.push(stmt);
        }
        out
    }

    fn is_wide(&self, value: Value) -> bool {
        self.kernel.type_of(value).int_bits() == Some(64)
    }

    fn fits(&self, value: Value) -> bool {
        self.is_wide(value) && self.fitting[value.0]
    }

    /// Whether it is its low, extended by the sign.
    fn is_short(&self, value: Value) -> bool {
        self.signed.contains_key(&value)
    }

    fn define(&mut self, expr: Expr, out: &mut Vec<Stmt>) -> Value {
        let value = self.kernel.fresh_value(Scalar::U32);
        out.push(Stmt::Let(value, expr));
        value
    }

    fn low(&mut self, value: Value, out: &mut Vec<Stmt>) -> Value {
        self.lows.get(&value).copied().unwrap_or_else(|| self.define(Expr::Cast(value), out))
    }

    /// A cheaper definition of the value.
    fn narrowed(&mut self, value: Value, expr: &Expr, out: &mut Vec<Stmt>) -> Option<Expr> {
        if self.is_wide(value) {
            let low = self.low_of(value, expr, out)?;
            let low = self.define(low, out);
            self.lows.insert(value, low);
            let is_whole = self.fits(value) || matches!(expr, Expr::Read(_));
            if is_whole || !self.is_short(value) {
                return is_whole.then_some(Expr::Cast(low));
            }
            let signed = self.kernel.fresh_value(Scalar::I32);
            out.push(Stmt::Let(signed, Expr::Cast(low)));
            return Some(Expr::Cast(signed));
        }
        let ty = self.kernel.type_of(value);
        match *expr {
            Expr::Compare(op, a, b)
                if self.fits(a)
                    && self.fits(b)
                    && (self.lows.contains_key(&a) || self.lows.contains_key(&b)) =>
            {
                Some(Expr::Compare(op, self.low(a, out), self.low(b, out)))
            }
            Expr::Cast(a) if ty.int_bits().is_some() || ty.is_float() && self.fits(a) => {
                self.lows.get(&a).copied().map(Expr::Cast)
            }
            _ => None,
        }
    }

    fn low_of(&mut self, value: Value, expr: &Expr, out: &mut Vec<Stmt>) -> Option<Expr> {
        use BinaryOp::{Add, And, Div, Max, Min, Mul, Or, Rem, SaturatingSub, Shl, Shr, Sub, Xor};
        let amount = |value: Value| match self.definitions[value.0] {
            Some(Expr::Literal(bits)) => Some(bits % 64),
            _ => None,
        };
        let is_cheap = |value| {
            self.lows.contains_key(&value) || self.uniformity.value(value) != Level::Varying
        };
        // Cutting operands down costs as much as cutting the result down.
        let pays = |a, b| is_cheap(a) && is_cheap(b) || self.fits(value) || self.is_short(value);
        let is_unsigned = self.kernel.type_of(value).is_unsigned();
        Some(match *expr {
            Expr::Read(var) => Expr::Read(*self.vars.get(&var)?),
            Expr::Cast(a) if self.is_wide(a) => Expr::Cast(*self.lows.get(&a)?),
            Expr::Cast(a) if self.kernel.type_of(a).int_range().is_some() => Expr::Cast(a),
            Expr::Unary(op @ (UnaryOp::Neg | UnaryOp::Not), a) if is_cheap(a) => {
                Expr::Unary(op, self.low(a, out))
            }
            Expr::Select(condition, a, b) if pays(a, b) => {
                Expr::Select(condition, self.low(a, out), self.low(b, out))
            }
            Expr::Binary(Shr, a, b)
                if let (Some(bits @ 32..), true) = (amount(b), is_unsigned)
                    && let Some(Expr::Binary(Mul, x, y)) = self.definitions[a.0]
                    && self.fits(x)
                    && self.fits(y) =>
            {
                let high = Expr::Binary(BinaryOp::MulHigh, self.low(x, out), self.low(y, out));
                let (high, rest) = (self.define(high, out), Expr::Literal(bits - 32));
                Expr::Binary(Shr, high, self.define(rest, out))
            }
            Expr::Binary(op, a, b) => {
                let is_exact = match op {
                    Add | Sub | Mul | And | Or | Xor => pays(a, b),
                    Shl => matches!(amount(b), Some(..32)) && pays(a, b),
                    Shr => matches!(amount(b), Some(..32)) && self.fits(a),
                    Div | Rem | Min | Max => self.fits(a) && self.fits(b),
                    SaturatingSub => is_unsigned && self.fits(a) && self.fits(b),
                    _ => false,
                };
                is_exact.then(|| Expr::Binary(op, self.low(a, out), self.low(b, out)))?
            }
            _ => return None,
        })
    }
}
