//! Operators, on scalars and on the types that have them element by element.

use super::object::Object;
use super::{Flow, Lowering};
use crate::check::tree::{Expr, Operator};
use crate::ir::{BinaryOp, CompareOp, UnaryOp, Value};
use crate::resolve::ty::Ty;

impl Lowering<'_> {
    pub(super) fn unary_expr(&mut self, expr: &Expr, op: UnaryOp, operand: &Expr) -> Flow<Object> {
        let value = self.value(operand)?;
        self.locate(&expr.at);
        self.require_numeric(&operand.ty, &value)?;
        self.elementwise(&value, &value, &mut |this, value, _| this.unary(op, value))
    }

    pub(super) fn binary_expr(
        &mut self,
        expr: &Expr,
        operator: Operator,
        left: &Expr,
        right: &Expr,
    ) -> Flow<Object> {
        // A slice has no value, and is compared where it lies.
        let mut operand = |expr| match (self.place(expr, false)?, operator) {
            (array @ Object::Array(_), Operator::Compare(_)) => Ok(array),
            (place, _) => self.read(&place),
        };
        let (a, b) = (operand(left)?, operand(right)?);
        self.locate(&expr.at);
        match operator {
            Operator::Arithmetic(op) => self.arithmetic(op, (left, &a), (right, &b)),
            Operator::Compare(op) => self.comparison(op, &left.ty, &a, &b).map(Object::Value),
        }
    }

    pub(super) fn update(
        &mut self,
        expr: &Expr,
        op: BinaryOp,
        left: &Expr,
        right: &Expr,
        by_reference: bool,
    ) -> Flow<Object> {
        // Rust evaluates the right side first if both are of primitive types, and otherwise last.
        let is_primitive =
            !by_reference && matches!(self.frame().body.table.head(&left.ty), Ty::Scalar(_));
        let early = is_primitive.then(|| self.value(right)).transpose()?;
        let place = self.place(left, true)?;
        let operand = early.map_or_else(|| self.value(right), Ok)?;
        self.locate(&expr.at);
        let old = self.read(&place)?;
        let new = self.arithmetic(op, (left, &old), (right, &operand))?;
        self.store(&place, &new).map(|()| Object::unit())
    }

    pub(super) fn lazy(&mut self, and: bool, left: &Expr, right: &Expr) -> Flow<Object> {
        let left = self.condition(left)?;
        let evaluate = |this: &mut Self| this.condition(right).map(Object::Value);
        let settled = |this: &mut Self| Ok(Object::Value(this.boolean(!and)));
        if and {
            self.branch(left, evaluate, settled)
        } else {
            self.branch(left, settled, evaluate)
        }
    }

    fn arithmetic(
        &mut self,
        op: BinaryOp,
        (left, a): (&Expr, &Object),
        (right, b): (&Expr, &Object),
    ) -> Flow<Object> {
        self.require_numeric(&left.ty, a)?;
        self.require_numeric(&right.ty, b)?;
        self.elementwise(a, b, &mut |this, a, b| this.binary(op, a, b))
    }

    /// Refuses a struct that reaches an operator as the argument of a generic helper.
    fn require_numeric(&mut self, ty: &Ty, value: &Object) -> Flow<()> {
        if matches!(value, Object::Value(_)) {
            return Ok(());
        }
        let ty = self.concrete(ty)?;
        match self.program.vector_element(&ty) {
            Some(_) => Ok(()),
            None => self.fail("this operator takes numbers and vectors; apply it to each field"),
        }
    }

    fn elementwise(
        &mut self,
        left: &Object,
        right: &Object,
        apply: &mut dyn FnMut(&mut Self, Value, Value) -> Flow<Value>,
    ) -> Flow<Object> {
        let ((Object::Fields(fields), _) | (_, Object::Fields(fields))) = (left, right) else {
            let (a, b) = (self.scalar(left)?, self.scalar(right)?);
            return apply(self, a, b).map(Object::Value);
        };
        let results = (0..fields.len()).map(|index| {
            let [a, b] = [left, right].map(|side| match side {
                Object::Fields(_) => self.field(side, index),
                scalar => Ok(scalar.clone()),
            });
            self.elementwise(&a?, &b?, apply)
        });
        Ok(Object::Fields(results.collect::<Flow<_>>()?))
    }

    pub(super) fn comparison(
        &mut self,
        op: CompareOp,
        ty: &Ty,
        left: &Object,
        right: &Object,
    ) -> Flow<Value> {
        if let (Object::Value(a), Object::Value(b)) = (left, right) {
            return self.compare(op, *a, *b);
        }
        if !matches!(op, CompareOp::Eq | CompareOp::Ne) {
            return self.fail("kernels order only numbers; compare the fields one by one");
        }
        self.concrete(ty).and_then(|ty| self.require_derived("PartialEq", &ty))?;
        let equal = self.equal(left, right)?;
        if op == CompareOp::Eq { Ok(equal) } else { self.unary(UnaryOp::Not, equal) }
    }

    /// Refuses a type with a struct in it whose implementation of the trait is not the derived one.
    pub(super) fn require_derived(&mut self, name: &'static str, ty: &Ty) -> Flow<()> {
        self.spend(1)?;
        match ty {
            Ty::Compound(_, parts) => parts.iter().try_for_each(|p| self.require_derived(name, p)),
            Ty::Struct(id) if self.program.has_standard_derive(*id, name) => {
                let fields = self.program.fields(*id)?;
                fields.list.iter().try_for_each(|(_, field)| self.require_derived(name, field))
            }
            Ty::Struct(_) => {
                let ty = self.program.describe(ty, &[]);
                self.fail(format!(
                    "this works only if `{ty}` has the standard `#[derive({name})]`; add that, or \
                     call your own method on each value"
                ))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn equal(&mut self, left: &Object, right: &Object) -> Flow<Value> {
        self.spend(1)?;
        match (left, right) {
            (Object::Ref(left), Object::Ref(right)) => self.equal(left, right),
            (Object::Array(left), Object::Array(right)) => self.arrays_equal(left, right),
            (Object::Fields(left), Object::Fields(right)) => {
                let mut all = self.boolean(true);
                for (left, right) in left.iter().zip(&**right) {
                    let next = self.equal(left, right)?;
                    all = self.binary(BinaryOp::And, all, next)?;
                }
                Ok(all)
            }
            _ => {
                let (left, right) = (self.scalar(left)?, self.scalar(right)?);
                self.compare(CompareOp::Eq, left, right)
            }
        }
    }
}
