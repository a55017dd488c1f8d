//! Operators and `as`: built in for numbers, and by way of their traits for all else.

use super::builder::scalar_of;
use super::object::Object;
use super::{Flow, Lowering};
use crate::check::tree::{Expr, Operator, operator_trait};
use crate::ir::{BinaryOp, CompareOp, Scalar, UnaryOp, Value};
use crate::resolve::ty::{Family, Ty, family};

impl Lowering<'_> {
    pub(super) fn unary_expr(&mut self, expr: &Expr, op: UnaryOp, operand: &Expr) -> Flow<Object> {
        let (value, ty) = (self.value(operand)?, self.concrete(&operand.ty)?);
        self.locate(&expr.at);
        self.negation(op, &ty, &value)
    }

    /// `-` or `!`.
    pub(super) fn negation(&mut self, op: UnaryOp, ty: &Ty, value: &Object) -> Flow<Object> {
        match self.number_behind(ty, value)? {
            Some((Ty::Wide { signed }, value)) => {
                self.call_function(("wide", op.name()), vec![Ty::Wide { signed }], vec![value])
            }
            Some((_, value)) => {
                self.scalar(&value).and_then(|it| self.unary(op, it)).map(Object::Value)
            }
            None => {
                let of_trait = if op == UnaryOp::Neg { "Neg" } else { "Not" };
                self.call_method((of_trait, op.name()), vec![ty.clone()], vec![value.clone()])
            }
        }
    }

    /// The number that a value is, or refers to.
    fn number_behind(&mut self, ty: &Ty, value: &Object) -> Flow<Option<(Ty, Object)>> {
        let (number, place) = match ty.referent() {
            Some(target) if target.is_primitive() => (target, self.deref(value)?),
            None if ty.is_primitive() => (ty, value.clone()),
            _ => return Ok(None),
        };
        Ok(Some((number.clone(), self.read(&place)?)))
    }

    pub(super) fn binary_expr(
        &mut self,
        expr: &Expr,
        operator: Operator,
        left: &Expr,
        right: &Expr,
    ) -> Flow<Object> {
        // What has an array in it is compared where it lies.
        let mut operand = |expr| match (self.place(expr, false)?, operator) {
            (place, Operator::Compare(_)) if place.has_array() => Ok(place),
            (place, _) => self.read(&place),
        };
        let (a, b) = (operand(left)?, operand(right)?);
        let types = [&self.concrete(&left.ty)?, &self.concrete(&right.ty)?];
        self.locate(&expr.at);
        match operator {
            Operator::Arithmetic(op) => self.arithmetic(op, types, [&a, &b]),
            Operator::Compare(op) => self.comparison(op, types, [&a, &b]).map(Object::Value),
        }
    }

    pub(super) fn update(
        &mut self,
        expr: &Expr,
        op: BinaryOp,
        left: &Expr,
        right: &Expr,
    ) -> Flow<Object> {
        // Rust evaluates the right side first if both are of primitive types, and otherwise last.
        let table = &self.frames[self.current].body.table;
        let is_primitive = [left, right].iter().all(|side| match table.head(&side.ty) {
            Ty::Scalar(ty) => family(ty) != Family::Half,
            ty => ty.is_primitive() || ty == Ty::Never,
        });
        let early = is_primitive.then(|| self.value(right)).transpose()?;
        let place = self.place(left, true)?;
        let operand = early.map_or_else(|| self.value(right), Ok)?;
        let types = [&self.concrete(&left.ty)?, &self.concrete(&right.ty)?];
        self.locate(&expr.at);
        self.assigning(op, types, [&place, &operand])
    }

    /// A compound assignment to a place.
    pub(super) fn assigning(
        &mut self,
        op: BinaryOp,
        types: [&Ty; 2],
        [place, operand]: [&Object; 2],
    ) -> Flow<Object> {
        if !types[0].is_primitive() || !is_number(types[1]) {
            let (of_trait, name) = operator_trait(op, true);
            let arguments = vec![place.clone().borrowed(), operand.clone()];
            return self.call_method((&of_trait, &name), types.map(Ty::clone).into(), arguments);
        }
        let new = self.arithmetic(op, types, [place, operand])?;
        self.store(place, &new).map(|()| Object::unit())
    }

    pub(super) fn arithmetic(
        &mut self,
        op: BinaryOp,
        types: [&Ty; 2],
        operands: [&Object; 2],
    ) -> Flow<Object> {
        if types.into_iter().all(is_number)
            && let Some((ty, a)) = self.number_behind(types[0], operands[0])?
            && let Some((other, mut b)) = self.number_behind(types[1], operands[1])?
        {
            let is_wide = [&ty, &other].map(|ty| matches!(ty, Ty::Wide { .. }));
            if matches!(op, BinaryOp::Shl | BinaryOp::Shr) && is_wide != [false; 2] {
                b = self.convert(&other, &Ty::Scalar(Scalar::U32), &b)?;
            }
            if is_wide[0] {
                return self.call_function(("wide", op.name()), vec![ty], vec![a, b]);
            }
            let (a, b) = (self.scalar(&a)?, self.scalar(&b)?);
            return self.binary(op, a, b).map(Object::Value);
        }
        let (of_trait, name) = operator_trait(op, false);
        self.call_method(
            (&of_trait, &name),
            types.map(Ty::clone).into(),
            operands.map(Object::clone).into(),
        )
    }

    pub(super) fn comparison(
        &mut self,
        op: CompareOp,
        types: [&Ty; 2],
        places: [&Object; 2],
    ) -> Flow<Value> {
        let result = match types {
            [Ty::Wide { .. }, Ty::Wide { .. }] => {
                let operands = vec![self.read(places[0])?, self.read(places[1])?];
                self.call_function(("wide", op.name()), vec![types[0].clone()], operands)?
            }
            [a, b] if a.is_primitive() && b.is_primitive() => {
                let (a, b) = (self.scalar(places[0])?, self.scalar(places[1])?);
                return self.compare(op, a, b);
            }
            _ => {
                let of_trait = if matches!(op, CompareOp::Eq | CompareOp::Ne) {
                    "PartialEq"
                } else {
                    "PartialOrd"
                };
                let operands = places.map(|place| place.clone().borrowed());
                self.call_method(
                    (of_trait, op.name()),
                    types.map(Ty::clone).into(),
                    operands.into(),
                )?
            }
        };
        self.scalar(&result)
    }

    pub(super) fn lazy(&mut self, and: bool, left: &Expr, right: &Expr) -> Flow<Object> {
        let left = self.condition(left)?;
        self.lazily(and, left, |this| this.condition(right)).map(Object::Value)
    }

    pub(super) fn cast_expr(&mut self, expr: &Expr, operand: &Expr) -> Flow<Object> {
        let value = self.value(operand)?;
        self.locate(&expr.at);
        let (from, to) = (self.concrete(&operand.ty)?, self.concrete(&expr.ty)?);
        self.convert(&from, &to, &value)
    }

    /// `as`.
    fn convert(&mut self, from: &Ty, to: &Ty, value: &Object) -> Flow<Object> {
        let is_float = |ty: &Ty| scalar_of(ty).is_some_and(|ty| ty.int_range().is_none());
        let both = vec![from.clone(), to.clone()];
        let number = match (from, to) {
            (Ty::Wide { .. }, Ty::Wide { .. }) => return Ok(value.clone()),
            _ if from == to => return Ok(value.clone()),
            (Ty::Wide { .. }, _) if is_float(to) => {
                return self.call_function(("wide", "to_float"), both, vec![value.clone()]);
            }
            (_, Ty::Wide { .. }) if is_float(from) => {
                return self.call_function(("wide", "from_float"), both, vec![value.clone()]);
            }
            (Ty::Wide { .. }, _) => self.field(value, 0).and_then(|low| self.scalar(&low))?,
            _ if from.is_primitive() => self.scalar(value)?,
            _ => self.discriminant(from, value)?,
        };
        if let Some(to) = scalar_of(to) {
            return self.cast(number, to).map(Object::Value);
        }
        let Ty::Wide { .. } = to else {
            return self.fail("only a number can be converted like this");
        };
        let high = match family(self.type_of(number)) {
            Family::Signed => {
                let (whole, sign) = (self.cast(number, Scalar::I64)?, self.usize(63));
                self.binary(BinaryOp::Shr, whole, sign)?
            }
            _ => self.usize(0),
        };
        let halves =
            [number, high].into_iter().map(|half| self.cast(half, Scalar::U64).map(Object::Value));
        Ok(Object::Fields(halves.collect::<Flow<_>>()?))
    }
}

fn is_number(ty: &Ty) -> bool {
    ty.referent().unwrap_or(ty).is_primitive()
}
