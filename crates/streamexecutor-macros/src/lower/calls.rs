//! Inlines functions and closures.

use std::collections::HashMap;

use super::object::Object;
use super::{Flow, Frame, Lowering};
use crate::check::tree::{Call, Callee, Expr, Kind, RETURN};
use crate::resolve::FunctionId;
use crate::resolve::ty::{Shape, Ty};

/// How often a function may be inlined into itself with the same types, as through a pointer it can.
const REENTRIES: usize = 4;
/// The same with any types, as a helper that takes a closure which calls it can.
const GENERIC_REENTRIES: usize = 24;

impl Lowering<'_> {
    pub(super) fn call(&mut self, expr: &Expr, call: Call, arguments: &[Expr]) -> Flow<Object> {
        let body = self.frame().body.clone();
        let Callee { id, ref generics, .. } = body.callees[call.0];
        self.locate(&expr.at);
        let generics = generics.iter().map(|ty| self.concrete(ty)).collect::<Flow<Vec<_>>>()?;
        let (id, generics) = self.instance(id, generics)?;
        // Nothing sees what is left of a temporary, so it need not be lent.
        let mut first = arguments.first();
        while let Some(Expr { kind: Kind::Borrow { place, .. }, .. }) = first
            && let Kind::Deref(inner) = &place.kind
        {
            first = Some(inner);
        }
        let given = match first.map(|first| &first.kind) {
            Some(Kind::Borrow { place, .. })
                if !place.is_place() && self.program.signature(id)?.lends =>
            {
                Some(&**place)
            }
            _ => None,
        };
        let values =
            given.into_iter().chain(&arguments[given.iter().len()..]).map(|it| self.value(it));
        let values = values.collect::<Flow<Vec<_>>>()?;
        self.locate(&expr.at);
        if given.is_some() {
            self.inline(id, generics, values)
        } else {
            self.run(id, generics, values)
        }
    }

    /// Calls a method of one of the prelude's traits.
    pub(super) fn call_method(
        &mut self,
        (of_trait, name): (&str, &str),
        generics: Vec<Ty>,
        arguments: Vec<Object>,
    ) -> Flow<Object> {
        let (id, generics) = self.instance(self.program.lang_method(of_trait, name), generics)?;
        self.run(id, generics, arguments)
    }

    /// Calls a function of one of the prelude's modules.
    pub(super) fn call_function(
        &mut self,
        (module, name): (&str, &str),
        generics: Vec<Ty>,
        arguments: Vec<Object>,
    ) -> Flow<Object> {
        match self.program.lang_function(module, name) {
            Some(id) => self.inline(id, generics, arguments),
            None => self.fail(format!(
                "kernels have no `{name}` for `{}`",
                self.program.describe(&generics[0], &[])
            )),
        }
    }

    fn run(
        &mut self,
        id: FunctionId,
        mut generics: Vec<Ty>,
        arguments: Vec<Object>,
    ) -> Flow<Object> {
        if self.program.is_builtin(id) {
            if let Some(result) = self.intrinsic(id, &generics, &arguments)? {
                return Ok(result);
            }
            if self.program.signature(id)?.lends {
                generics[0] = generics[0].clone().borrowed(true);
            }
        }
        self.inline(id, generics, arguments)
    }

    pub(super) fn inline(
        &mut self,
        id: FunctionId,
        generics: Vec<Ty>,
        arguments: Vec<Object>,
    ) -> Flow<Object> {
        let outer = self.enter(id, None, generics)?;
        let body = self.frame().body.clone();
        let result = self.block(RETURN, |this| {
            for (pattern, argument) in body.parameters.iter().zip(&arguments) {
                this.bind_value(pattern, argument)?;
            }
            this.value(&body.value)
        });
        self.exit(outer);
        result
    }

    /// Starts a frame, and gives what [`Self::exit`] goes back to.
    fn enter(
        &mut self,
        function: FunctionId,
        closure: Option<usize>,
        generics: Vec<Ty>,
    ) -> Flow<Outer> {
        let is_builtin = self.program.is_builtin(function);
        let same = self
            .frames
            .iter()
            .filter(|it| !is_builtin && it.function == function && it.closure == closure);
        if same.clone().count() >= GENERIC_REENTRIES
            || same.filter(|it| *it.generics == *generics).count() >= REENTRIES
        {
            return self.fail("kernels cannot recurse; write a loop, with an array as its stack");
        }
        let (body, locals, targets) =
            (self.bodies.get(self.program, function)?, HashMap::new(), HashMap::new());
        self.frames.push(Frame {
            function,
            closure,
            body,
            generics: generics.into(),
            locals,
            targets,
            is_builtin,
        });
        Ok((std::mem::replace(&mut self.current, self.frames.len() - 1), self.at.clone()))
    }

    fn exit(&mut self, outer: Outer) {
        self.frames.pop();
        (self.current, self.at) = outer;
    }

    /// What a closure captures.
    pub(super) fn closure(&mut self, index: usize) -> Flow<Object> {
        let (body, mut captured) = (self.frame().body.clone(), Vec::new());
        for capture in &body.closures[index].captures {
            let whole = self.local(capture.local)?;
            let place =
                capture.fields.iter().try_fold(whole, |it, &field| self.field(&it, field))?;
            captured.push(if capture.by_value { self.read(&place)? } else { place.borrowed() });
        }
        Ok(Object::Fields(captured.into()))
    }

    pub(super) fn invoke_expr(
        &mut self,
        expr: &Expr,
        callee: &Expr,
        arguments: &[Expr],
    ) -> Flow<Object> {
        let (ty, mut place) = (self.concrete(&callee.ty)?, self.place(callee, false)?);
        if let Some((Shape::Pointer, _)) = ty.parts() {
            place = self.read(&place)?;
        }
        let arguments = arguments.iter().map(|it| self.value(it)).collect::<Flow<Vec<_>>>()?;
        self.locate(&expr.at);
        self.invoke(&ty, &place, arguments)
    }

    /// Calls the value of this type that is at a place.
    pub(super) fn invoke(
        &mut self,
        ty: &Ty,
        place: &Object,
        arguments: Vec<Object>,
    ) -> Flow<Object> {
        self.nested(|this| match ty.parts() {
            Some((Shape::Ref { .. }, [target])) => {
                this.deref(place).and_then(|it| this.invoke(target, &it, arguments))
            }
            Some((Shape::LoopBody(depth), _)) => this.pass(depth, &arguments[0]),
            Some((Shape::Closure(id, index), [_, _, generics @ ..])) => {
                this.inline_closure((id, index), generics.into(), place, &arguments)
            }
            Some((Shape::Function(id), generics)) => {
                let (id, generics) = this.instance(id, generics.into())?;
                this.run(id, generics, arguments)
            }
            Some((Shape::Constructor(id, variant), generics)) => {
                this.construct(&Shape::Adt(id).of(generics.to_vec()), variant, arguments)
            }
            _ => {
                let target = this.deref(place)?;
                this.for_each_target(&target, &|this, code| match code {
                    Object::Code(ty) => this.invoke(ty, &Object::unit(), arguments.clone()),
                    _ => this.fail("expected a function here"),
                })
            }
        })
    }

    fn inline_closure(
        &mut self,
        (id, index): (FunctionId, usize),
        generics: Vec<Ty>,
        place: &Object,
        arguments: &[Object],
    ) -> Flow<Object> {
        let outer = self.enter(id, Some(index), generics)?;
        let body = self.frame().body.clone();
        let closure = &body.closures[index];
        let result = self.block(closure.exit, |this| {
            for (number, capture) in closure.captures.iter().enumerate() {
                let own = match this.field(place, number)? {
                    reference if !capture.by_value => this.deref(&reference)?,
                    // One that is called only once may change what it holds without being `mut`.
                    value if capture.is_written && !this.is_storage(&value) => {
                        this.variable(&value, None)?
                    }
                    own => own,
                };
                let whole = match this.frame().locals.remove(&capture.local) {
                    Some(so_far) => so_far,
                    None if capture.fields.is_empty() => Object::unit(),
                    None => Object::Undefined(this.concrete(&body.locals[capture.local.0].ty)?),
                };
                let whole = this.with_field(&whole, &capture.fields, own)?;
                this.frame().locals.insert(capture.local, whole);
            }
            for (pattern, argument) in closure.parameters.iter().zip(arguments) {
                this.bind_value(pattern, argument)?;
            }
            this.value(&closure.value)
        });
        self.exit(outer);
        result
    }

    /// The object with another at the end of this path of fields.
    fn with_field(&mut self, whole: &Object, path: &[usize], part: Object) -> Flow<Object> {
        let (Some((&first, rest)), Object::Fields(fields)) =
            (path.split_first(), self.expanded(whole)?)
        else {
            return Ok(part);
        };
        let mut fields = fields.to_vec();
        fields[first] = self.with_field(&fields[first], rest, part)?;
        Ok(Object::Fields(fields.into()))
    }
}

/// The frame that was current, and the place in the source.
type Outer = (usize, crate::check::tree::Origin);
