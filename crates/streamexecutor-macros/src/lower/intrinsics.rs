//! The functions of the prelude that have no body.

use std::rc::Rc;

use super::arrays::UNROLLED_COPY;
use super::builder::{FLOATS, scalar_of};
use super::loops::Counter;
use super::object::{Array, Elements, Extent, Object};
use super::{Flow, Lowering};
use crate::check::tree::operator_trait;
use crate::ir::{BinaryOp, Check, Expr, Scalar, UnaryOp, Value};
use crate::resolve::FunctionId;
use crate::resolve::ty::{Shape, Ty, classify, is_integer};

const UNARY: &[UnaryOp] = {
    use UnaryOp::*;
    &[
        Abs,
        CountOnes,
        LeadingZeros,
        TrailingZeros,
        ReverseBits,
        SwapBytes,
        Sqrt,
        Floor,
        Ceil,
        Trunc,
        Round,
        RoundTiesEven,
        Exp,
        Exp2,
        ExpM1,
        Ln,
        Log2,
        Log10,
        Ln1p,
        Sin,
        Cos,
        Tan,
        Asin,
        Acos,
        Atan,
        Sinh,
        Cosh,
        Tanh,
        Cbrt,
        Erf,
        Erfc,
    ]
};

const BINARY: &[BinaryOp] = {
    use BinaryOp::*;
    &[Min, Max, SaturatingAdd, SaturatingSub, Copysign, Powf, Atan2, Hypot]
};

const OPERATORS: &[BinaryOp] = {
    use BinaryOp::*;
    &[Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr]
};

impl Lowering<'_> {
    /// The result of a call of one of the prelude's functions, or `None` if it is to be inlined.
    pub(super) fn intrinsic(
        &mut self,
        id: FunctionId,
        generics: &[Ty],
        arguments: &[Object],
    ) -> Flow<Option<Object>> {
        let (syntax, scope) =
            (self.program.functions[id.0].syntax.get(), self.program.functions[id.0].scope);
        let name = syntax.sig.ident.to_string();
        if syntax.block.is_some() {
            return self.shortcut(&name, generics, arguments).map(|value| value.map(Object::Value));
        }
        Ok(Some(match self.program.library_of(scope).unwrap_or_default() {
            "intrinsics" => self.primitive(&name, generics, arguments)?,
            "ops" => self.operator(&name, generics, arguments)?,
            "thread" if !name.starts_with("erf") => self.thread_call(&name, generics, arguments)?,
            _ => self.method(id, &name, generics, arguments)?,
        }))
    }

    /// What does better than a function's body, for some arguments.
    fn shortcut(
        &mut self,
        name: &str,
        generics: &[Ty],
        arguments: &[Object],
    ) -> Flow<Option<Value>> {
        let (&[Object::Value(a), Object::Value(b)], Some(Ty::Scalar(ty))) =
            (arguments, generics.first())
        else {
            return Ok(None);
        };
        match (name, self.literal(b)) {
            ("power", Some(exponent)) => self.power(a, exponent).map(Some),
            ("min" | "max", _) if is_integer(*ty) || matches!(ty, Scalar::Generic(_)) => self
                .binary(if name == "min" { BinaryOp::Min } else { BinaryOp::Max }, a, b)
                .map(Some),
            _ => Ok(None),
        }
    }

    /// A method of an operator's trait, for numbers.
    fn operator(&mut self, name: &str, generics: &[Ty], arguments: &[Object]) -> Flow<Object> {
        let find = |assigns| OPERATORS.iter().find(|op| operator_trait(**op, assigns).1 == name);
        match (generics, arguments) {
            ([left, right], [a, b]) if let Some(&op) = find(false) => {
                self.arithmetic(op, [left, right], [a, b])
            }
            ([left, right], [a, b]) if let Some(&op) = find(true) => {
                self.deref(a).and_then(|place| self.assigning(op, [left, right], [&place, b]))
            }
            ([ty], [a]) => {
                self.negation(if name == "neg" { UnaryOp::Neg } else { UnaryOp::Not }, ty, a)
            }
            _ => self.fail(format!("kernels have no `{name}`")),
        }
    }

    fn method(
        &mut self,
        id: FunctionId,
        name: &str,
        generics: &[Ty],
        arguments: &[Object],
    ) -> Flow<Object> {
        let Some(ty) = generics.first() else {
            return self.fail(format!("kernels have no `{name}`"));
        };
        match (name, arguments) {
            ("len", [slice]) => {
                self.as_array(slice).and_then(|it| self.len(&it)).map(Object::Value)
            }
            ("size_of" | "align_of", []) => self.measure(name, ty).map(Object::Value),
            ("zeroed", []) => self.zeroed(ty),
            ("default", []) => self.default_of(ty),
            ("clone", [original]) => {
                self.deref(original).and_then(|place| self.clone_of(ty, &place))
            }
            ("eq" | "cmp" | "partial_cmp", [a, b]) => match (self.deref(a)?, self.deref(b)?) {
                (a, b) if name == "eq" => self.equal(ty, &a, &b).map(Object::Value),
                (a, b) => self.ordering(name != "cmp", ty, &a, &b),
            },
            _ if matches!(ty, Ty::Wide { .. }) => {
                self.call_function(("wide", name), vec![ty.clone()], arguments.into())
            }
            _ => {
                let values =
                    arguments.iter().map(|it| self.scalar(it)).collect::<Flow<Vec<_>>>()?;
                let signature = self.program.signature(id)?;
                let output = self.applied(&signature.output, None, generics)?;
                self.scalar_type(&output)
                    .and_then(|ty| self.number_method(name, &values, ty))
                    .map(Object::Value)
            }
        }
    }

    /// A function of the prelude's `intrinsics`, which says what each does.
    fn primitive(&mut self, name: &str, generics: &[Ty], arguments: &[Object]) -> Flow<Object> {
        let truth = |this: &mut Self, truth| Ok(Object::Value(this.boolean(truth)));
        match (name, generics, arguments) {
            ("reinterpret", _, [value]) => Ok(value.clone()),
            ("alone", _, [element]) => {
                self.deref(element).map(|place| Object::repeat(Ty::Known(1), place).borrowed())
            }
            ("is_literal", _, [value]) => {
                truth(self, matches!(value, Object::Value(it) if self.literal(*it).is_some()))
            }
            ("is_primitive", [ty], _) => truth(self, ty.is_primitive()),
            ("is_integer", [ty], _) => truth(self, scalar_of(ty).is_none_or(is_integer)),
            ("has_plain_clone", [ty], _) => {
                self.custom_clone(ty).and_then(|own| truth(self, own.is_none()))
            }
            ("same_bits", [from, to], [value])
                if from != to
                    && let Some(to) = scalar_of(to) =>
            {
                let value = self.scalar(value)?;
                if classify(self.type_of(value)).1 != classify(to).1 {
                    return self.fail("this needs a concrete type of number");
                }
                Ok(Object::Value(self.define(to, Expr::Bitcast(value))))
            }
            ("same_bits", _, [value]) => Ok(value.clone()),
            ("count" | "count_by" | "each_index", [.., callee], [bounds @ .., body]) => {
                let bounds = bounds.iter().map(|it| self.scalar(it)).collect::<Flow<Vec<_>>>()?;
                let body = self.callable(callee, body)?;
                let pass = &mut |this: &mut Self, index| {
                    this.invoke(callee, &body, vec![Object::Value(index)]).map(drop)
                };
                match bounds[..] {
                    [len] => self.each_index(
                        len,
                        self.literal(len).is_some_and(|it| it <= UNROLLED_COPY.into()),
                        pass,
                    )?,
                    _ => self.count(
                        Counter { start: bounds[0], end: bounds[1], step: bounds.get(2).copied() },
                        pass,
                    )?,
                }
                Ok(Object::unit())
            }
            ("build_array", [element, len, callee], [body]) => {
                let (ty, body) =
                    (Shape::Array.of([element.clone(), len.clone()]), self.callable(callee, body)?);
                self.built_array(&ty, &mut |this, index| {
                    this.invoke(callee, &body, vec![Object::Value(index)])
                })
            }
            ("check_below" | "check_at_most" | "debug_index", _, [index, len]) => {
                let (index, len) = (self.scalar(index)?, self.scalar(len)?);
                let margin =
                    self.literal(index).zip(self.literal(len)).map(|(index, len)| len - index);
                match name {
                    "debug_index" => self.debug_index(index, len)?,
                    "check_below" if margin.is_none_or(|it| it <= 0) => {
                        self.check(Check::Below(index, len))
                    }
                    "check_at_most" if margin.is_none_or(|it| it < 0) => {
                        self.check(Check::AtMost(index, len))
                    }
                    _ => {}
                }
                Ok(Object::unit())
            }
            (_, _, [slice, numbers @ ..]) => {
                let numbers = numbers.iter().map(|it| self.scalar(it)).collect::<Flow<Vec<_>>>()?;
                self.as_array(slice)
                    .and_then(|it| self.view(name, generics, it, &numbers))
                    .map(Object::borrowed)
            }
            _ => self.fail(format!("kernels have no `{name}`")),
        }
    }

    /// A closure that is to be called many times, in a variable if that changes it.
    fn callable(&mut self, ty: &Ty, value: &Object) -> Flow<Object> {
        let Some((Shape::Closure(id, index), _)) = ty.parts() else { return Ok(value.clone()) };
        let body = self.bodies.get(self.program, id)?;
        let changes = body.closures[index].captures.iter().any(|it| it.by_value && it.is_written);
        if changes { self.variable(value, None) } else { Ok(value.clone()) }
    }

    /// A part of a slice, or another view of it.
    fn view(
        &mut self,
        name: &str,
        generics: &[Ty],
        array: Rc<Array>,
        numbers: &[Value],
    ) -> Flow<Object> {
        let whole = |len, elements| {
            Object::Array(Rc::new(Array { len: Extent::Dynamic(len), start: None, elements }))
        };
        match (name, numbers, generics) {
            ("element", &[index], _) => self.element(&array, index),
            ("window", &[start, len], _) => self.window(&array, start, Extent::Dynamic(len)),
            ("array_at", &[start], [_, len]) => {
                self.window(&array, start, Extent::Fixed(len.clone()))
            }
            ("grouped", &[len], [_, size]) => {
                Ok(whole(len, Elements::Grouped(array, size.clone())))
            }
            ("flattened", &[len], [_, size]) => Ok(whole(len, Elements::Flat(array, size.clone()))),
            _ => self.fail(format!("slices have no `{name}`")),
        }
    }

    fn number_method(&mut self, name: &str, values: &[Value], ty: Scalar) -> Flow<Value> {
        match (name, values) {
            (_, &[value]) if let Some(&op) = UNARY.iter().find(|op| op.name() == name) => {
                // The bit counts are `u32`s in Rust.
                self.unary(op, value).and_then(|result| self.cast(result, ty))
            }
            (_, &[a, b]) if let Some(&op) = BINARY.iter().find(|op| op.name() == name) => {
                self.binary(op, a, b)
            }
            ("mul_add", &[a, b, c]) => {
                self.operands(name, FLOATS, values)?;
                Ok(self.define(self.type_of(a), Expr::MulAdd(a, b, c)))
            }
            _ => self.fail(format!("numbers have no `{name}`")),
        }
    }

    /// By squaring, in the order that Rust's `powi` multiplies in.
    fn power(&mut self, mut base: Value, mut exponent: i128) -> Flow<Value> {
        let (ty, mut product) = (self.type_of(base), None);
        while exponent > 0 {
            if exponent % 2 == 1 {
                product = Some(product.map_or(Ok(base), |p| self.binary(BinaryOp::Mul, p, base))?);
            }
            exponent /= 2;
            base = self.binary(BinaryOp::Mul, base, base)?;
        }
        product.map_or_else(|| self.of_scalar(ty, "ONE", ty), Ok)
    }
}
