//! Fuses and rearranges the floats of a `fast_math` kernel.
//!
//! No compiler is told that numbers are finite, since a cast's tests for NaN may guard an index.

use std::collections::HashMap;

use crate::kernel::{BinaryOp, Expr, Kernel, Scalar, Stmt, UnaryOp, Value, walk};

pub fn run(kernel: &mut Kernel) {
    for fuses in [false, true] {
        super::dead_code::run(kernel);
        let (definitions, mut uses) = (kernel.definitions(), HashMap::new());
        walk(&kernel.body, &mut |stmt| {
            let adds =
                matches!(stmt, Stmt::Let(_, Expr::Binary(BinaryOp::Add | BinaryOp::Sub, ..)));
            stmt.operands()
                .into_iter()
                .for_each(|value| *uses.entry(value).or_insert(true) &= adds);
        });
        kernel.rewrite(&mut |kernel, stmt, out| {
            if let Stmt::Let(value, expr) = stmt
                && let ty @ (Scalar::F32 | Scalar::F64 | Scalar::Generic(_)) =
                    kernel.type_of(*value)
                && let mut step =
                    (Step { kernel, ty, out, definitions: &definitions, is_only_added: &uses })
                && let Some(faster) = if fuses { step.fuse(expr) } else { step.divide(expr) }
            {
                *expr = faster;
            }
        });
    }
}

struct Step<'a> {
    kernel: &'a mut Kernel,
    ty: Scalar,
    out: &'a mut Vec<Stmt>,
    definitions: &'a [Option<Expr>],
    /// Whether all uses of a value are sums and differences.
    is_only_added: &'a HashMap<Value, bool>,
}

impl Step<'_> {
    fn define(&mut self, expr: Expr) -> Value {
        self.kernel.define(self.ty, expr, self.out)
    }

    fn literal(&self, value: Value) -> Option<f64> {
        let Some(Expr::Literal(bits)) = self.definitions[value.0] else { return None };
        Some(if self.ty == Scalar::F32 {
            f32::from_bits(bits as u32).into()
        } else {
            f64::from_bits(bits)
        })
    }

    fn constant(&mut self, number: f64) -> Value {
        let bits = if self.ty == Scalar::F32 {
            (number as f32).to_bits().into()
        } else {
            number.to_bits()
        };
        self.define(Expr::Literal(bits))
    }

    fn radicand(&self, value: Value) -> Option<Value> {
        if let Some(Expr::Unary(UnaryOp::Sqrt, a)) = self.definitions[value.0] {
            Some(a)
        } else {
            None
        }
    }

    /// Makes a division a product, with a reciprocal that others can share, or with an inverse root.
    fn divide(&mut self, expr: &Expr) -> Option<Expr> {
        let (a, b) = match *expr {
            Expr::Binary(BinaryOp::Div, a, b) => (a, b),
            Expr::Binary(BinaryOp::Powf, a, b) => return self.power(a, b),
            _ => return None,
        };
        let is_one = self.literal(a) == Some(1.0);
        let reciprocal = match self.inverse_roots(b) {
            Some(product) => product,
            None if is_one || !self.ty.is_float() => return None,
            None => match self.literal(b) {
                Some(number) if (number as f32).recip().is_normal() => {
                    self.constant(number.recip())
                }
                Some(_) => return None,
                None => {
                    let one = self.constant(1.0);
                    self.define(Expr::Binary(BinaryOp::Div, one, b))
                }
            },
        };
        Some(if is_one {
            Expr::Cast(reciprocal)
        } else {
            Expr::Binary(BinaryOp::Mul, a, reciprocal)
        })
    }

    /// The reciprocal of a product of one number's square roots, and of the number itself.
    fn inverse_roots(&mut self, divisor: Value) -> Option<Value> {
        const MOST_FACTORS: usize = 4;
        let (mut factors, mut pending) = (Vec::new(), vec![divisor]);
        let mut radicand = None;
        while let Some(factor) = pending.pop() {
            radicand = radicand.or(self.radicand(factor));
            match self.definitions[factor.0] {
                Some(Expr::Binary(BinaryOp::Mul, a, b))
                    if factors.len() + pending.len() + 2 <= MOST_FACTORS =>
                {
                    pending.extend([a, b])
                }
                _ => factors.push(factor),
            }
        }
        let radicand = radicand?;
        let roots = |factor: &Value| match self.radicand(*factor) {
            Some(own) if own == radicand => Some(1),
            _ => (*factor == radicand).then_some(2),
        };
        let roots: usize = factors.iter().map(roots).sum::<Option<_>>()?;
        let inverse = self.define(Expr::Unary(UnaryOp::InverseSqrt, radicand));
        Some(
            (1..roots).fold(inverse, |product, _| {
                self.define(Expr::Binary(BinaryOp::Mul, product, inverse))
            }),
        )
    }

    fn power(&mut self, base: Value, exponent: Value) -> Option<Expr> {
        let square = Expr::Binary(BinaryOp::Mul, base, base);
        Some(match self.literal(exponent)? {
            2.0 => square,
            3.0 => Expr::Binary(BinaryOp::Mul, self.define(square), base),
            0.5 => Expr::Unary(UnaryOp::Sqrt, base),
            -0.5 => Expr::Unary(UnaryOp::InverseSqrt, base),
            _ => return None,
        })
    }

    fn fuse(&mut self, expr: &Expr) -> Option<Expr> {
        let Expr::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) = *expr else { return None };
        let factors = |value: Value| match self.definitions[value.0] {
            Some(Expr::Binary(BinaryOp::Mul, a, b)) => Some((self.is_only_added[&value], a, b)),
            _ => None,
        };
        // A product that nothing else needs is then not computed at all.
        let (first, second) = (factors(a), factors(b));
        let takes_second = second.map(|it| it.0) >= first.map(|it| it.0);
        let (_, x, y) = if takes_second { second } else { first }?;
        let mut signed = |value| {
            if op == BinaryOp::Sub { self.define(Expr::Unary(UnaryOp::Neg, value)) } else { value }
        };
        Some(if takes_second {
            Expr::MulAdd(signed(x), y, a)
        } else {
            Expr::MulAdd(x, y, signed(b))
        })
    }
}
