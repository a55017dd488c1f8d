//! Expressions, as values and as places.

use super::iterators::{Iter, Range, Source};
use super::object::{Extent, Object};
use super::{Flow, Lowering};
use crate::check::tree::{Call, Callee, Expr, Kind, Local};
use crate::ir::{Scalar, Value};
use crate::resolve::ty::{Shape, Ty};

impl Lowering<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Flow<Object> {
        self.nested(|this| {
            this.locate(&expr.at);
            this.dispatch(expr)
        })
    }

    pub(super) fn scalar_value(&mut self, expr: &Expr) -> Flow<Value> {
        self.value(expr).and_then(|object| self.scalar(&object))
    }

    pub(super) fn condition(&mut self, expr: &Expr) -> Flow<Value> {
        self.scalar_value(expr).and_then(|value| self.expect(value, Scalar::Bool))
    }

    /// Each arm is a single call, which keeps this frame small in unoptimised builds.
    fn dispatch(&mut self, expr: &Expr) -> Flow<Object> {
        match &expr.kind {
            Kind::Integer(_)
            | Kind::Float(_)
            | Kind::Constant(_)
            | Kind::Outside(_)
            | Kind::Parameter(_)
            | Kind::Associated(..) => self.leaf(expr),
            Kind::Local(_)
            | Kind::Field(..)
            | Kind::Index(..)
            | Kind::Deref(_)
            | Kind::Keep(..) => self.load(expr),
            Kind::Borrow { place, mutable } => self.place(place, *mutable).map(Object::borrowed),
            Kind::Fields(fields, rest) => self.fields(expr, fields, rest.as_deref()),
            Kind::Array(elements) => self.frozen_array(expr, elements),
            Kind::Repeat(element) => self.repeat(expr, element),
            Kind::Range { start, end, inclusive } => self.range(start, end, *inclusive),
            Kind::Elements(source) => self.elements_of(source),
            Kind::Unary(op, operand) => self.unary_expr(expr, *op, operand),
            Kind::Binary(op, left, right) => self.binary_expr(expr, *op, left, right),
            Kind::Lazy { and, left, right } => self.lazy(*and, left, right),
            Kind::Cast(operand) => self.cast_expr(expr, operand),
            Kind::Call(call, arguments) => self.call(expr, *call, arguments),
            Kind::Assign(place, value) => self.assign(expr, place, value),
            Kind::Update(op, place, value, by_reference) => {
                self.update(expr, *op, place, value, *by_reference)
            }
            Kind::Matches(value, pattern) => self.let_(value, pattern),
            Kind::Declare(pattern, ty) => self.declare(pattern, ty),
            Kind::Sequence(steps) => steps.iter().try_fold(Object::unit(), |_, s| self.value(s)),
            Kind::If(condition, then, otherwise) => self.if_(expr, condition, then, otherwise),
            Kind::Match(value, arms) => self.match_(value, arms),
            Kind::Block(exit, body) => self.block(*exit, |this| this.value(body)),
            Kind::Loop(exit, body) => self.endless_loop(*exit, body),
            Kind::For { exit, pattern, iterator, body } => {
                self.for_(*exit, pattern, iterator, body)
            }
            Kind::Break(exit, value) => self.value(value).and_then(|v| self.leave(*exit, &v)),
            Kind::Assert(condition, messages) => self.assert(expr, condition, messages),
            Kind::Debug(assertion) => self.debug_assert(assertion),
            Kind::Panic(message) => self.panic(expr, message),
            Kind::Print { message, kind, ends_line } => {
                self.print(expr, message, *kind, *ends_line)
            }
        }
    }

    fn leaf(&mut self, expr: &Expr) -> Flow<Object> {
        let tokens = match &expr.kind {
            Kind::Constant(tokens) => Some(tokens.clone()),
            Kind::Outside(index) => Some(self.frame().body.outside[*index].clone()),
            _ => None,
        };
        if let Some(tokens) = tokens {
            return self.concrete(&expr.ty).and_then(|ty| self.constant(tokens, &ty));
        }
        let ty = self.scalar_type(&expr.ty)?;
        Ok(Object::Value(match &expr.kind {
            Kind::Integer(number) => self.integer_literal(ty, *number)?,
            Kind::Float(digits) => self.float_literal(ty, digits)?,
            Kind::Parameter(index) => self
                .concrete(&Ty::Param(*index))
                .and_then(|value| self.const_argument(&value, ty))?,
            Kind::Associated(owner, name) => {
                self.scalar_type(owner).and_then(|owner| self.associated(owner, name, ty))?
            }
            _ => return self.fail("expected a constant here"),
        }))
    }

    fn load(&mut self, expr: &Expr) -> Flow<Object> {
        self.place(expr, false).and_then(|place| self.read(&place))
    }

    /// The place that an expression names. A temporary gets storage if it is to be written.
    pub(super) fn place(&mut self, expr: &Expr, mutable: bool) -> Flow<Object> {
        match &expr.kind {
            Kind::Local(local) => self.local(*local),
            Kind::Field(base, index) => {
                self.nested(|this| this.place(base, mutable)).and_then(|b| self.field(&b, *index))
            }
            Kind::Index(base, index) => self.nested(|this| this.index(expr, base, index, mutable)),
            Kind::Deref(reference) => {
                self.nested(|this| this.place(reference, false)).and_then(|r| self.deref(&r))
            }
            Kind::Keep(local, operand) => self.nested(|this| this.keep(*local, operand)),
            _ if mutable => self.value(expr).and_then(|value| self.variable(&value, None)),
            _ => self.value(expr),
        }
    }

    fn keep(&mut self, local: Local, operand: &Expr) -> Flow<Object> {
        let kept = match self.place(operand, false)? {
            array @ Object::Array(_) => array,
            place => self.read(&place)?,
        };
        Ok(self.frame().locals[local.0].insert(kept).clone())
    }

    fn local(&mut self, local: Local) -> Flow<Object> {
        match self.frame().locals[local.0].clone() {
            Some(object) => Ok(object),
            None => self.fail("this variable has no value here"),
        }
    }

    pub(super) fn field(&self, object: &Object, index: usize) -> Flow<Object> {
        match object {
            Object::Fields(fields) if index < fields.len() => Ok(fields[index].clone()),
            _ => self.fail("there is no such field"),
        }
    }

    pub(super) fn deref(&self, object: &Object) -> Flow<Object> {
        match object {
            Object::Ref(target) => Ok((**target).clone()),
            _ => self.fail("expected a reference here"),
        }
    }

    fn index(&mut self, expr: &Expr, base: &Expr, index: &Expr, mutable: bool) -> Flow<Object> {
        let (base, index) = (self.place(base, mutable)?, self.value(index)?);
        self.locate(&expr.at);
        let array = self.as_array(&base)?;
        match &index {
            Object::Iter(_) => match self.open(&index)?.0.as_range() {
                Some(Range { start, end, inclusive, .. }) => {
                    self.checked_window(&array, (start, end), inclusive)
                }
                None => self.fail("an index must be a `usize` or a range"),
            },
            _ => self.scalar(&index).and_then(|index| self.checked_element(&array, index)),
        }
    }

    fn fields(
        &mut self,
        expr: &Expr,
        given: &[(usize, Expr)],
        rest: Option<&Expr>,
    ) -> Flow<Object> {
        let count = match expr.ty {
            Ty::Struct(id) => self.program.fields(id)?.list.len(),
            _ => given.len(),
        };
        let mut fields = vec![None; count];
        for (index, field) in given {
            fields[*index] = Some(self.value(field)?);
        }
        let rest = rest.map(|rest| self.place(rest, false)).transpose()?;
        self.locate(&expr.at);
        let fields = fields.into_iter().enumerate().map(|(index, field)| match (field, &rest) {
            (Some(field), _) => Ok(field),
            (None, Some(rest)) => self.field(rest, index).and_then(|field| self.read(&field)),
            (None, None) => self.fail("a field is missing here"),
        });
        Ok(Object::Fields(fields.collect::<Flow<_>>()?))
    }

    fn frozen_array(&mut self, expr: &Expr, elements: &[Expr]) -> Flow<Object> {
        self.array(expr, elements, None).and_then(|array| self.freeze(&array))
    }

    /// A new private array with these elements.
    pub(super) fn array(
        &mut self,
        expr: &Expr,
        elements: &[Expr],
        name: Option<&str>,
    ) -> Flow<Object> {
        let elements = elements.iter().map(|element| self.value(element));
        let elements = elements.collect::<Flow<Vec<_>>>()?;
        self.locate(&expr.at);
        self.array_of(&elements, name)
    }

    pub(super) fn array_of(&mut self, elements: &[Object], name: Option<&str>) -> Flow<Object> {
        let Some(first) = elements.first() else { return self.fail("this array is empty") };
        let len = Extent::Fixed(Ty::Known(elements.len() as i128));
        let object = self.allocate(&Object::array(len, first.clone()), name)?;
        let array = self.as_array(&object)?;
        for (index, element) in (0..).zip(elements) {
            let index = self.usize(index);
            let target = self.element(&array, index)?;
            self.store(&target, element)?;
        }
        Ok(object)
    }

    fn repeat(&mut self, expr: &Expr, element: &Expr) -> Flow<Object> {
        let element = self.value(element)?;
        match expr.ty.parts() {
            Some((Shape::Array, [_, len])) => Ok(Object::repeat(self.concrete(len)?, element)),
            _ => self.fail("expected an array here"),
        }
    }

    fn range(
        &mut self,
        start: &Option<Box<Expr>>,
        end: &Option<Box<Expr>>,
        inclusive: bool,
    ) -> Flow<Object> {
        let mut bound =
            |b: &Option<Box<Expr>>| b.as_ref().map(|b| self.scalar_value(b)).transpose();
        let (start, end) = (bound(start)?, bound(end)?);
        Ok(Iter::object(Source::Range(Range { start, end, inclusive, step: None }), None))
    }

    fn cast_expr(&mut self, expr: &Expr, operand: &Expr) -> Flow<Object> {
        let value = self.scalar_value(operand)?;
        self.locate(&expr.at);
        self.scalar_type(&expr.ty).and_then(|ty| self.cast(value, ty)).map(Object::Value)
    }

    fn call(&mut self, expr: &Expr, call: Call, arguments: &[Expr]) -> Flow<Object> {
        let body = self.frame().body.clone();
        let Callee { id, ref generics, .. } = body.callees[call.0];
        let arguments = arguments.iter().map(|argument| self.value(argument));
        let arguments = arguments.collect::<Flow<Vec<_>>>()?;
        self.locate(&expr.at);
        let generics = generics.iter().map(|ty| self.concrete(ty)).collect::<Flow<Vec<_>>>()?;
        match self.intrinsic(id, &generics, &arguments)? {
            Some(result) => Ok(result),
            None => self.inline(id, generics, arguments),
        }
    }

    fn assign(&mut self, expr: &Expr, place: &Expr, value: &Expr) -> Flow<Object> {
        let value = self.value(value)?;
        let place = self.place(place, true)?;
        self.locate(&expr.at);
        self.store(&place, &value).map(|()| Object::unit())
    }
}
