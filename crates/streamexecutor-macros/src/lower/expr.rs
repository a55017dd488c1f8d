//! Expressions, as values and as places.

use super::object::Object;
use super::{Flow, Lowering};
use crate::check::tree::{Expr, Kind, Local};
use crate::ir::{Scalar, Value};
use crate::resolve::ty::{Shape, Ty, USIZE};

impl Lowering<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Flow<Object> {
        self.nested(|this| {
            this.locate(&expr.at);
            this.dispatch(expr)
        })
    }

    pub(super) fn condition(&mut self, expr: &Expr) -> Flow<Value> {
        let value = self.value(expr).and_then(|object| self.scalar(&object))?;
        self.expect(value, Scalar::Bool)
    }

    /// Each arm is a single call, which keeps this frame small in unoptimised builds.
    fn dispatch(&mut self, expr: &Expr) -> Flow<Object> {
        match &expr.kind {
            Kind::Integer(_)
            | Kind::Float(_)
            | Kind::Bytes(_)
            | Kind::Constant(..)
            | Kind::Outside(..)
            | Kind::Parameter(_)
            | Kind::Associated(..) => self.leaf(expr),
            Kind::Local(_)
            | Kind::Field(..)
            | Kind::Index(..)
            | Kind::Deref(_)
            | Kind::Keep(..) => self.load(expr),
            Kind::Borrow { place, mutable } => self.borrow(place, *mutable),
            Kind::Fields { variant, fields, rest } => {
                self.fields(expr, *variant, fields, rest.as_deref())
            }
            Kind::Array(elements) => self.frozen_array(expr, elements),
            Kind::Repeat(element) => self.repeat(expr, element),
            Kind::Closure(index) => self.closure(*index),
            Kind::Unsize(_) | Kind::Pointer(_) | Kind::Matches(..) => self.derived_value(expr),
            Kind::Unary(op, operand) => self.unary_expr(expr, *op, operand),
            Kind::Binary(op, left, right) => self.binary_expr(expr, *op, left, right),
            Kind::Lazy { and, left, right } => self.lazy(*and, left, right),
            Kind::Cast(operand) => self.cast_expr(expr, operand),
            Kind::Call(call, arguments) => self.call(expr, *call, arguments),
            Kind::Invoke(callee, arguments) => self.invoke_expr(expr, callee, arguments),
            Kind::Assign(place, value) => self.assign(expr, place, value),
            Kind::Update(op, place, value) => self.update(expr, *op, place, value),
            Kind::Let(value, pattern) => self.let_(value, pattern),
            Kind::Declare(pattern) => self.declare(pattern),
            Kind::Sequence(steps) => self.sequence(steps),
            Kind::If(condition, then, otherwise) => self.if_(expr, condition, then, otherwise),
            Kind::Match(value, arms) => self.match_(value, arms),
            Kind::Block(exit, body) => self.block(*exit, |this| this.value(body)),
            Kind::Loop(exit, body) => self.endless_loop(*exit, body),
            Kind::For(exit, iterator, pass) => self.for_(*exit, iterator, pass),
            Kind::Break(exit, value) => self.value(value).and_then(|v| self.leave(*exit, &v)),
            Kind::Assert(condition, messages) => self.assert(expr, condition, messages),
            Kind::Debug(assertion) => self.debug_assert(assertion),
            Kind::Panic(message) => self.panic(expr, message),
            Kind::Print { message, kind, ends_line } => {
                self.print(expr, message, *kind, *ends_line)
            }
        }
    }

    fn sequence(&mut self, steps: &[Expr]) -> Flow<Object> {
        let mut last = Object::unit();
        for step in steps {
            last = self.value(step)?;
        }
        Ok(last)
    }

    fn leaf(&mut self, expr: &Expr) -> Flow<Object> {
        let ty = self.concrete(&expr.ty)?;
        match &expr.kind {
            Kind::Integer(number) => self.number(&ty, *number),
            Kind::Float(digits) => self
                .scalar_type(&ty)
                .and_then(|ty| self.float_literal(ty, digits))
                .map(Object::Value),
            Kind::Bytes(bytes) => self.bytes(bytes, &ty),
            Kind::Constant(id, generics, hoisted) => {
                let generics = generics.iter().map(|ty| self.concrete(ty)).collect::<Flow<_>>()?;
                self.declared_constant(*id, generics, hoisted.as_ref(), &ty)
            }
            Kind::Outside(index, block) => match (self.frame().body.outside[*index].clone(), block)
            {
                (Some(tokens), _) => self.constant(tokens, &ty),
                (None, Some(block)) => self.promoted(block, |this| this.value(block)),
                (None, None) => self.fail("expected a constant here"),
            },
            Kind::Parameter(index) => {
                let (value, ty) = (self.concrete(&Ty::Param(*index))?, self.scalar_type(&ty)?);
                self.const_argument(&value, ty).map(Object::Value)
            }
            Kind::Associated(owner, name) => {
                self.concrete(owner).and_then(|it| self.associated(&it, name, &ty))
            }
            _ => self.fail("expected a constant here"),
        }
    }

    fn derived_value(&mut self, expr: &Expr) -> Flow<Object> {
        match &expr.kind {
            Kind::Unsize(array) => self.value(array).and_then(|it| self.unsized_(&it)),
            Kind::Pointer(code) => {
                self.value(code)?;
                Ok(Object::Code(self.concrete(&code.ty)?).borrowed())
            }
            Kind::Matches(value, pattern) => {
                let scrutinee = self.scrutinee(value, [pattern])?;
                self.matches(pattern, scrutinee.current()).map(Object::Value)
            }
            _ => self.value(expr),
        }
    }

    /// Lowers an expression that depends on nothing but the function's generics.
    fn promoted(
        &mut self,
        expr: &Expr,
        lower: impl FnOnce(&mut Self) -> Flow<Object>,
    ) -> Flow<Object> {
        let key = (
            self.frame().function,
            std::ptr::from_ref(expr).addr(),
            self.frame().generics.to_vec(),
        );
        self.once(key, lower)
    }

    fn borrow(&mut self, place: &Expr, mutable: bool) -> Flow<Object> {
        // Rust lets a reference to a constant expression outlive the turn of a loop that made it.
        let is_promoted = !mutable
            && !self.turns.is_empty()
            && !place.any(&|it| {
                matches!(
                    it,
                    Kind::Local(_)
                        | Kind::Call(..)
                        | Kind::Closure(_)
                        | Kind::Break(..)
                        | Kind::Panic(_)
                        | Kind::If(..)
                )
            })
            && place.any(&|it| matches!(it, Kind::Array(_)));
        let lower = |this: &mut Self| this.place(place, mutable).map(Object::borrowed);
        if is_promoted { self.promoted(place, lower) } else { lower(self) }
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
            Kind::Deref(reference) => self.nested(|this| this.dereference(reference, mutable)),
            Kind::Keep(local, operand) => self.nested(|this| this.keep(*local, operand)),
            _ if mutable => self.value(expr).and_then(|value| self.variable(&value, None)),
            _ => self.value(expr),
        }
    }

    fn keep(&mut self, local: Local, operand: &Expr) -> Flow<Object> {
        let kept = match self.place(operand, false)? {
            place if place.has_array() => place,
            place => self.read(&place)?,
        };
        self.frame().locals.insert(local, kept.clone());
        Ok(kept)
    }

    pub(super) fn local(&mut self, local: Local) -> Flow<Object> {
        match self.frame().locals.get(&local).cloned() {
            Some(object) => Ok(object),
            None => self.fail("this variable has no value here"),
        }
    }

    fn dereference(&mut self, reference: &Expr, mutable: bool) -> Flow<Object> {
        if self.frame().body.table.head(&reference.ty).target().is_some() {
            return self.place(reference, false).and_then(|it| self.deref(&it));
        }
        let (ty, place) = (self.concrete(&reference.ty)?, self.place(reference, mutable)?);
        let method = if mutable && self.implements(&ty, "DerefMut") {
            ("DerefMut", "deref_mut")
        } else {
            ("Deref", "deref")
        };
        self.call_method(method, vec![ty], vec![place.borrowed()]).and_then(|it| self.deref(&it))
    }

    /// What the reference at a place refers to.
    pub(super) fn deref(&mut self, object: &Object) -> Flow<Object> {
        match object {
            Object::Ref(target) => Ok((**target).clone()),
            Object::Slot(..) | Object::Choice(..) => {
                self.read(object).and_then(|it| self.deref(&it))
            }
            Object::Undefined(_) => self.unreachable(),
            _ => self.fail("expected a reference here"),
        }
    }

    fn index(&mut self, expr: &Expr, base: &Expr, index: &Expr, mutable: bool) -> Flow<Object> {
        let (head, by) = (self.frame().body.table.head(&base.ty), self.concrete(&index.ty)?);
        let place = match by == USIZE {
            true => self.place(base, mutable)?,
            // `Index` borrows its operand, which may so be promoted.
            false => self.borrow(base, mutable).and_then(|it| self.deref(&it))?,
        };
        let key = self.value(index)?;
        self.locate(&expr.at);
        let reference = match head.element() {
            Some(_) if by == USIZE => {
                let (array, index) = (self.as_array(&place)?, self.scalar(&key)?);
                return self.checked_element(&array, index);
            }
            Some(element)
                if by.adt().is_some_and(|(id, _)| {
                    self.program.is_prelude(self.program.adts[id.0].scope)
                }) =>
            {
                let slice = Shape::Slice.of([self.concrete(element)?]);
                self.call_method(
                    ("SliceIndex", "index"),
                    vec![by, slice],
                    vec![key, place.borrowed()],
                )?
            }
            _ => {
                let method = if mutable { ("IndexMut", "index_mut") } else { ("Index", "index") };
                let ty = self.concrete(&base.ty)?;
                self.call_method(method, vec![ty, by], vec![place.borrowed(), key])?
            }
        };
        self.deref(&reference)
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
        let ty = self.concrete(&expr.ty)?;
        self.array_of(&elements, ty.element().unwrap_or(&ty), name)
    }

    fn repeat(&mut self, expr: &Expr, element: &Expr) -> Flow<Object> {
        let element = self.value(element)?;
        match self.frame().body.table.head(&expr.ty).parts() {
            Some((Shape::Array, [_, len])) => Ok(Object::repeat(self.concrete(len)?, element)),
            _ => self.fail("expected an array here"),
        }
    }

    fn assign(&mut self, expr: &Expr, place: &Expr, value: &Expr) -> Flow<Object> {
        let value = self.value(value)?;
        let place = self.place(place, true)?;
        self.locate(&expr.at);
        self.store(&place, &value).map(|()| Object::unit())
    }
}
