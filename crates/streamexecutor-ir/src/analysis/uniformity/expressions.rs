//! The level of an expression, from those of its operands.

use super::{Level, Pass, WIDEST_GANG};
use crate::kernel::{BinaryOp, Builtin, CompareOp, Expr, Scalar, Stmt, UnaryOp, Value};

const ALIGNED: u32 = WIDEST_GANG.ilog2();

impl Pass<'_> {
    fn is_aligned(&self, value: Value) -> bool {
        self.found.value(value) == Level::Affine(Some(1)) && self.zeros[value.0] >= ALIGNED
    }

    /// The level of an operation that would vary, but that a gang never crosses a multiple of its size.
    pub fn of_aligned(&self, ty: Scalar, expr: &Expr) -> Option<Level> {
        let is_round =
            |value: Value| self.found.value(value).is_scalar() && self.zeros[value.0] >= ALIGNED;
        let low_bits = |value| self.literals.get(&value).map(|bits| bits % WIDEST_GANG);
        let run = Level::Affine(Some(1));
        match *expr {
            Expr::Cast(a) if self.is_aligned(a) => ty.int_bits().map(|_| run),
            Expr::Compare(CompareOp::Lt | CompareOp::Ge, a, b)
            | Expr::Compare(CompareOp::Gt | CompareOp::Le, b, a) => {
                (self.is_aligned(a) && is_round(b)).then_some(Level::Gang)
            }
            Expr::Binary(op, a, b) if self.is_aligned(a) => match op {
                BinaryOp::Div if ty.is_unsigned() && is_round(b) => Some(Level::Gang),
                BinaryOp::Rem if ty.is_unsigned() && is_round(b) => Some(run),
                BinaryOp::And if is_round(b) => Some(Level::Gang),
                BinaryOp::And if low_bits(b) == Some(WIDEST_GANG - 1) => Some(run),
                BinaryOp::Or | BinaryOp::Xor if is_round(b) => Some(run),
                BinaryOp::Shr => {
                    let amount = self.literals.get(&b)? % u64::from(ty.int_bits()?);
                    (amount >= ALIGNED.into()).then_some(Level::Gang)
                }
                _ => None,
            },
            _ => None,
        }
    }

    pub fn zeros_of(&self, ty: Scalar, expr: &Expr, level: Level) -> u32 {
        let zeros = |value: Value| self.zeros[value.0];
        let Some(bits) = ty.int_bits() else { return 0 };
        let found = match *expr {
            Expr::Literal(bits) => bits.trailing_zeros(),
            Expr::Builtin(Builtin::ThreadIdx, 0) => ALIGNED,
            Expr::Builtin(Builtin::GlobalIdx | Builtin::LaneIdx, 0) => {
                self.kernel.known_block(0).map_or(0, u64::trailing_zeros)
            }
            Expr::Cast(a) => zeros(a),
            Expr::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) => zeros(a).min(zeros(b)),
            _ if self.of_aligned(ty, expr) == Some(Level::Affine(Some(1))) => ALIGNED,
            Expr::Binary(BinaryOp::Mul, a, b) if level.is_scalar() => zeros(a) + zeros(b),
            Expr::Binary(BinaryOp::Shl, a, b) if level.is_scalar() => {
                zeros(a) + self.literals.get(&b).map_or(0, |amount| *amount as u32 % bits)
            }
            _ => 0,
        };
        match level {
            _ if level.is_scalar() => found.min(ALIGNED),
            Level::Affine(Some(1)) if found >= ALIGNED => ALIGNED,
            _ => 0,
        }
    }

    pub fn expr(&self, ty: Scalar, expr: &Expr, stmt: &Stmt) -> Level {
        let level = |value| self.found.value(value);
        let widest = stmt.operands().into_iter().map(level).max().unwrap_or(Level::Uniform);
        match *expr {
            Expr::Builtin(Builtin::ThreadIdx | Builtin::GlobalIdx, axis) => match axis {
                _ if self.kernel.known_block(axis) == Some(1) => Level::Uniform,
                0 => Level::Affine(Some(1)),
                _ => Level::Gang,
            },
            // The host ends a gang where its warp ends.
            Expr::Builtin(Builtin::WarpIdx, _) => Level::Gang,
            Expr::Builtin(Builtin::LaneIdx, _) => Level::Affine(Some(1)),
            Expr::Read(var) => self.found.var(var),
            Expr::LoadIf(..) => Level::Varying,
            Expr::Load(ref place) if self.kernel.is_private(place.mem) => Level::Varying,
            // One load may serve a whole gang, but the next gang may find another value.
            Expr::Load(ref place) if !self.kernel.is_read_only(place.mem) => {
                widest.opaque().max(Level::Gang)
            }
            _ if matches!(widest, Level::Affine(_)) => {
                self.affine(ty, expr).unwrap_or(Level::Varying)
            }
            _ => widest,
        }
    }

    /// The level of an expression of affine and scalar operands, if it is affine too.
    fn affine(&self, ty: Scalar, expr: &Expr) -> Option<Level> {
        let level = |value| self.found.value(value);
        let literal = |value| self.literals.get(&value).copied();
        let both = |a: Option<u64>, b: Option<u64>, f: fn(u64, u64) -> u64| Some(f(a?, b?));
        let bits = ty.int_bits()?;
        Some(Level::Affine(match *expr {
            Expr::Unary(UnaryOp::Neg, a) => level(a).stride().map(u64::wrapping_neg),
            Expr::Binary(BinaryOp::Add, a, b) => {
                both(level(a).stride(), level(b).stride(), u64::wrapping_add)
            }
            Expr::Binary(BinaryOp::Sub, a, b) => {
                both(level(a).stride(), level(b).stride(), u64::wrapping_sub)
            }
            Expr::Binary(BinaryOp::Mul, a, b) if level(b).is_scalar() => {
                both(level(a).stride(), literal(b), u64::wrapping_mul)
            }
            Expr::Binary(BinaryOp::Mul, a, b) if level(a).is_scalar() => {
                both(level(b).stride(), literal(a), u64::wrapping_mul)
            }
            Expr::Binary(BinaryOp::Shl, a, b) if level(b).is_scalar() => {
                let amount = literal(b).map(|amount| amount % u64::from(bits));
                both(level(a).stride(), amount, |stride, amount| stride << amount)
            }
            // A wider type would not wrap where the operand does.
            Expr::Cast(a) if bits <= self.kernel.type_of(a).int_bits()? => level(a).stride(),
            Expr::Select(_, a, b) => level(a).join(level(b)).stride(),
            _ => return None,
        }))
    }
}
