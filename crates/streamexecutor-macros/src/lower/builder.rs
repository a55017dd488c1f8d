//! Writes single IR statements, and refuses operands of the wrong type.

use super::object::Object;
use super::{Flow, Lowering};
use crate::ir::{
    BinaryOp, Check, CompareOp, Expr, Label, Named, Scalar, Stmt, UnaryOp, Value, Var,
};
use crate::resolve::ty::{Family, Ty, classify, family, is_integer, wrap};

const INTEGERS: &[Family] = &[Family::Signed, Family::Unsigned];
const BITS: &[Family] = &[Family::Signed, Family::Unsigned, Family::Bool];
pub const FLOATS: &[Family] = &[Family::Float, Family::Generic];
pub const NUMBERS: &[Family] = &[Family::Signed, Family::Unsigned, Family::Float, Family::Generic];

impl Lowering<'_> {
    pub(super) fn type_of(&self, value: Value) -> Scalar {
        self.kernel.values[value.0].ty
    }

    pub(super) fn new_value(&mut self, ty: Scalar) -> Value {
        self.kernel.values.push(Named { ty, name: None });
        Value(self.kernel.values.len() - 1)
    }

    pub(super) fn new_var(&mut self, ty: Scalar, name: Option<&str>) -> Var {
        self.kernel.vars.push(Named { ty, name: name.map(str::to_owned) });
        let var = Var(self.kernel.vars.len() - 1);
        self.emit(Stmt::Declare(var));
        var
    }

    pub(super) fn new_label(&mut self) -> Label {
        self.kernel.labels += 1;
        Label(self.kernel.labels - 1)
    }

    pub(super) fn define(&mut self, ty: Scalar, expr: Expr) -> Value {
        let value = self.new_value(ty);
        self.emit(Stmt::Let(value, expr));
        value
    }

    /// A literal of an integer type or of `bool`, wrapped to fit.
    pub(super) fn integer(&mut self, ty: Scalar, number: i128) -> Value {
        let mask = u64::MAX >> (64 - classify(ty).1.max(1));
        let value = self.define(ty, Expr::Literal(number as u64 & mask));
        self.literals.insert(value, wrap(number, ty));
        value
    }

    pub(super) fn usize(&mut self, number: u64) -> Value {
        self.integer(Scalar::Usize, number.into())
    }

    pub(super) fn boolean(&mut self, truth: bool) -> Value {
        self.integer(Scalar::Bool, truth.into())
    }

    /// The value of all zero bits. It does not count as a literal.
    pub(super) fn zero(&mut self, ty: Scalar) -> Flow<Value> {
        let plain = if family(ty) == Family::Generic { Scalar::F32 } else { ty };
        let zero = self.define(plain, Expr::Literal(0));
        self.cast(zero, ty)
    }

    pub(super) fn literal(&self, value: Value) -> Option<i128> {
        self.literals.get(&value).copied()
    }

    pub(super) fn scalar(&mut self, object: &Object) -> Flow<Value> {
        match self.read(object)? {
            Object::Value(value) => Ok(value),
            Object::Undefined(ty) if let Some(ty) = scalar_of(&ty) => self.zero(ty),
            _ => self.fail("expected a number or a `bool` here"),
        }
    }

    pub(super) fn expect(&self, value: Value, ty: Scalar) -> Flow<Value> {
        match self.type_of(value) {
            found if found == ty => Ok(value),
            found => {
                self.fail(format!("expected `{}`, found `{}`", self.name(ty), self.name(found)))
            }
        }
    }

    /// The type of the operands, which must be one type, of one of these families.
    pub(super) fn operands(&self, what: &str, of: &[Family], values: &[Value]) -> Flow<Scalar> {
        let ty = self.type_of(values[0]);
        for &value in values {
            self.expect(value, ty)?;
        }
        let advice = match family(ty) {
            found if of.contains(&found) => return Ok(ty),
            Family::Half => "; convert it with `to_f32()`",
            Family::Generic => "; convert it with `cast::<U>()`",
            _ => "",
        };
        self.fail(format!("kernels have no `{what}` for `{}`{advice}", self.name(ty)))
    }

    fn name(&self, ty: Scalar) -> String {
        match ty {
            Scalar::Generic(index) => self.types[index].to_string(),
            _ => ty.rust_name().to_owned(),
        }
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: Value) -> Flow<Value> {
        use UnaryOp::*;
        if let (Neg, ty @ (Scalar::F16 | Scalar::Bf16)) = (op, self.type_of(operand)) {
            let (bits, sign) = (
                self.define(Scalar::U16, Expr::Bitcast(operand)),
                self.integer(Scalar::U16, 0x8000),
            );
            return self
                .binary(BinaryOp::Xor, bits, sign)
                .map(|bits| self.define(ty, Expr::Bitcast(bits)));
        }
        let families = match op {
            Neg => &[Family::Signed, Family::Float, Family::Generic],
            Abs => NUMBERS,
            Not => BITS,
            CountOnes | LeadingZeros | TrailingZeros | ReverseBits | SwapBytes => INTEGERS,
            _ => FLOATS,
        };
        let ty = self.operands(op.name(), families, &[operand])?;
        Ok(match (op, self.literal(operand)) {
            (Abs, _) if family(ty) == Family::Unsigned => operand,
            (Abs, Some(number)) => self.integer(ty, number.abs()),
            (Not, Some(truth)) if ty == Scalar::Bool => self.boolean(truth == 0),
            _ => self.define(ty, Expr::Unary(op, operand)),
        })
    }

    /// The operation as Rust has it, with the checks of a division and a shift by any integer.
    pub(super) fn binary(&mut self, op: BinaryOp, left: Value, mut right: Value) -> Flow<Value> {
        use BinaryOp::*;
        // As `half` does it.
        if let (Add | Sub | Mul | Div | Rem, ty @ (Scalar::F16 | Scalar::Bf16)) =
            (op, self.type_of(left))
        {
            let (left, right) = (self.cast(left, Scalar::F32)?, self.cast(right, Scalar::F32)?);
            return self.binary(op, left, right).and_then(|result| self.cast(result, ty));
        }
        let families = match op {
            Add | Sub | Mul | Div | Rem | Min | Max => NUMBERS,
            And | Or | Xor => BITS,
            Shl | Shr | SaturatingAdd | SaturatingSub | MulHigh => INTEGERS,
            Copysign | Powf | Atan2 | Hypot => FLOATS,
        };
        if matches!(op, Shl | Shr) {
            self.operands(op.name(), INTEGERS, &[right])?;
            right = self.cast(right, self.type_of(left))?;
        }
        let ty = self.operands(op.name(), families, &[left, right])?;
        match (op, self.literal(left), self.literal(right)) {
            (Add, Some(a), Some(b)) => return Ok(self.integer(ty, a + b)),
            (Sub, Some(a), Some(b)) => return Ok(self.integer(ty, a - b)),
            (Min, Some(a), Some(b)) => return Ok(self.integer(ty, a.min(b))),
            (And, Some(a), Some(b)) => return Ok(self.integer(ty, a & b)),
            (Or, Some(a), Some(b)) => return Ok(self.integer(ty, a | b)),
            (Add | Sub, _, Some(0)) => return Ok(left),
            (Add, Some(0), _) => return Ok(right),
            _ => {}
        }
        let is_safe = self.literal(right).is_some_and(|divisor| divisor != 0 && divisor != -1);
        if matches!(op, Div | Rem) && family(ty) != Family::Float && !is_safe {
            self.check(Check::NonZero(right));
            if family(ty) != Family::Unsigned {
                self.check(Check::NoOverflow(left, right));
            }
        }
        Ok(self.define(ty, Expr::Binary(op, left, right)))
    }

    pub(super) fn compare(&mut self, op: CompareOp, left: Value, right: Value) -> Flow<Value> {
        let ty = self.type_of(left);
        self.expect(right, ty)?;
        if let (Some(a), Some(b)) = (self.literal(left), self.literal(right)) {
            return Ok(self.boolean(match op {
                CompareOp::Eq => a == b,
                CompareOp::Ne => a != b,
                CompareOp::Lt => a < b,
                CompareOp::Le => a <= b,
                CompareOp::Gt => a > b,
                CompareOp::Ge => a >= b,
            }));
        }
        let ty = match family(ty) {
            Family::Bool => Scalar::U32,
            Family::Half => Scalar::F32,
            _ => ty,
        };
        let (left, right) = (self.cast(left, ty)?, self.cast(right, ty)?);
        Ok(self.define(Scalar::Bool, Expr::Compare(op, left, right)))
    }

    pub(super) fn select(&mut self, condition: Value, yes: Value, no: Value) -> Flow<Value> {
        let ty = self.type_of(yes);
        self.expect(no, ty)?;
        match (ty, self.literal(yes), self.literal(no)) {
            _ if let Some(truth) = self.literal(condition) => Ok(if truth != 0 { yes } else { no }),
            (_, a, b) if yes == no || a.is_some() && a == b => Ok(yes),
            (Scalar::Bool, Some(1), Some(0)) => Ok(condition),
            (Scalar::Bool, Some(0), _) | (Scalar::Bool, None, Some(1)) => self
                .unary(UnaryOp::Not, condition)
                .and_then(|opposite| self.select(opposite, no, yes)),
            (Scalar::Bool, _, Some(0)) => self.binary(BinaryOp::And, condition, yes),
            (Scalar::Bool, Some(1), _) => self.binary(BinaryOp::Or, condition, no),
            (_, a, b) => {
                let value = self.define(ty, Expr::Select(condition, yes, no));
                // With a literal on one side, a chain of these stays a chain.
                let is_known = |other| self.selects.contains_key(other);
                if ty == Scalar::U32
                    && (a.is_some() && (b.is_some() || is_known(&no))
                        || b.is_some() && is_known(&yes))
                {
                    self.selects.insert(value, [condition, yes, no]);
                }
                Ok(value)
            }
        }
    }

    pub(super) fn cast(&mut self, value: Value, to: Scalar) -> Flow<Value> {
        let from = self.type_of(value);
        let by_way_of = match (family(from), family(to)) {
            _ if from == to => return Ok(value),
            (_, Family::Bool) => return self.fail("a number cannot become a `bool`; use `!= 0`"),
            (Family::Bool, _) if !is_integer(to) => Some(Scalar::U8),
            (Family::Half, _) if to != Scalar::F32 => Some(Scalar::F32),
            (_, Family::Half) if from != Scalar::F32 => Some(Scalar::F32),
            _ => None,
        };
        Ok(match (by_way_of, self.literal(value)) {
            (Some(step), _) => self.cast(value, step).and_then(|value| self.cast(value, to))?,
            (None, Some(number)) if is_integer(to) => self.integer(to, number),
            (None, _) => self.define(to, Expr::Cast(value)),
        })
    }
}

/// The one scalar that a value of this type is in the IR.
pub fn scalar_of(ty: &Ty) -> Option<Scalar> {
    match ty {
        Ty::Scalar(scalar) => Some(*scalar),
        Ty::Char => Some(Scalar::U32),
        _ => None,
    }
}
