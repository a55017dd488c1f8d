//! Calls of helpers, methods and built-in functions.

use proc_macro2::Span;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{AngleBracketedGenericArguments, Error, GenericArgument, Result, Token};

use super::infer::Class;
use super::names::last_span;
use super::tree::{Expr, Kind};
use super::{Checker, borrow, quoting};
use crate::parse::ty::{Family, Shape, Ty, family, integer_like};
use crate::parse::{Found, FunctionId, Generic, Item, Namespace, PRELUDE, fail, segments};

/// A call whose function has been found.
struct Callee<'a> {
    id: FunctionId,
    /// The scalar type that a built-in method belongs to, which is its `T`.
    owner: Option<Ty>,
    turbofish: Option<&'a AngleBracketedGenericArguments>,
    span: Span,
}

impl Checker<'_> {
    pub(super) fn call(&mut self, call: &syn::ExprCall) -> Result<Expr> {
        let mut function = &*call.func;
        while let syn::Expr::Group(syn::ExprGroup { expr, .. }) = function {
            function = expr;
        }
        let syn::Expr::Path(path) = function else {
            return fail(function, "kernels have no function values; call a function by its name");
        };
        let turbofish = match path.path.segments.last().map(|last| &last.arguments) {
            Some(syn::PathArguments::AngleBracketed(arguments)) => Some(arguments),
            _ => None,
        };
        match self.function_at(path)? {
            Some((id, owner)) => {
                let callee = Callee { id, owner, turbofish, span: last_span(&path.path) };
                self.apply(callee, None, &call.args, call)
            }
            None => self.tuple_struct(&path.path, &call.args),
        }
    }

    /// The function at a path and the type that owns it, or `None` for what may be a tuple struct.
    fn function_at(&mut self, path: &syn::ExprPath) -> Result<Option<(FunctionId, Option<Ty>)>> {
        let written = segments(&path.path);
        let full = match self.program.find(self.env.scope, &written, Namespace::Value) {
            Found::Item(Item::Function(id)) => return Ok(Some((id, None))),
            Found::Item(Item::Refused(why)) => return fail(path, format!("this {why}")),
            Found::Item(_) => return fail(path, "this is not a function"),
            Found::Outside(full) => full,
        };
        if let Some((owner, name)) = self.program.owner(&self.env, path)? {
            return self.method(&owner, &name, last_span(&path.path)).map(Some);
        }
        let builtin = match &full[..] {
            [.., name] if name.starts_with(char::is_uppercase) => return Ok(None),
            [name] => {
                let mut groups = self.program.globs(self.env.scope).filter_map(<[_]>::last);
                let standard = groups.find(|group| *group == "cmp" || *group == "mem");
                let standard = standard.and_then(|group| self.program.builtin(group, name));
                self.program.builtin("thread", name).or(standard)
            }
            [.., group, name] => match &**group {
                "thread" | "cmp" | "mem" => self.program.builtin(group, name),
                "Default" | "Zeroable" => self.program.builtin("any", name),
                "From" | "Into" => self.program.builtin("scalar", name),
                _ => None,
            },
            [] => None,
        };
        match builtin {
            Some(id) => Ok(Some((id, None))),
            None => fail(
                path,
                "kernels cannot call this function; define it in this module, or in a \
                 `#[kernels]` module named by `#[kernels(import(..))]`",
            ),
        }
    }

    fn tuple_struct(
        &mut self,
        path: &syn::Path,
        arguments: &Punctuated<syn::Expr, Token![,]>,
    ) -> Result<Expr> {
        let (id, declared) = self.struct_at(path)?;
        let mut fields = Vec::new();
        for (index, (argument, (_, ty))) in arguments.iter().zip(&declared.list).enumerate() {
            fields.push((index, self.expect(argument, ty)?));
        }
        Ok(Expr::new(Kind::Fields(fields, None), Ty::Struct(id), last_span(path)))
    }

    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall) -> Result<Expr> {
        let (name, span) = (call.method.unraw().to_string(), call.method.span());
        let receiver = self.expr(&call.receiver)?;
        if name == "into_iter" {
            return self.iterator(receiver);
        }
        let mut receiver = self.auto_deref(receiver)?;
        let (id, owner) = self.method(&receiver.ty, &name, span)?;
        if let Some(Ty::Compound(Shape::Ref { mutable }, _)) =
            self.program.signature(id)?.inputs.first()
        {
            receiver = borrow(receiver, *mutable);
        }
        let callee = Callee { id, owner, turbofish: call.turbofish.as_ref(), span };
        self.apply(callee, Some(receiver), &call.args, call)
    }

    /// Finds a method or an associated function, and says what its `T` is if it is built in.
    fn method(&mut self, ty: &Ty, name: &str, span: Span) -> Result<(FunctionId, Option<Ty>)> {
        const INTEGER: &[&str] = &["integer", "number", "scalar"];
        const FLOAT: &[&str] = &["float", "number", "storage", "scalar"];
        let (groups, owns): (&[&str], _) = match (ty, self.table.class(ty)) {
            (_, Some(Class::Integer)) => (INTEGER, true),
            (_, Some(Class::Float)) => (FLOAT, true),
            (Ty::Scalar(scalar), _) => match family(*scalar) {
                Family::Signed | Family::Unsigned => (INTEGER, true),
                Family::Float | Family::Generic => (FLOAT, true),
                Family::Half => (&["storage", "scalar"], true),
                Family::Bool => (&["scalar"], true),
            },
            (Ty::Param(_), _) => (&["float", "number", "storage", "scalar", "integer"], true),
            (Ty::Compound(Shape::Array | Shape::Slice, _), _) => (&["slice"], false),
            (Ty::Compound(Shape::Iter, _), _) => (&["iterator"], false),
            _ => (&[], false),
        };
        if let Some(id) = groups.iter().find_map(|group| self.program.builtin(group, name)) {
            return Ok((id, owns.then(|| ty.clone())));
        }
        let resolved = self.table.resolve(ty);
        if let Some(Item::Function(id)) = resolved.and_then(|ty| self.program.member(&ty, name)) {
            return Ok((id, None));
        }
        if let Some(id) = self.program.builtin("any", name) {
            return Ok((id, Some(ty.clone())));
        }
        let advice = match (groups.first().copied(), name) {
            (Some("iterator"), _) => "write a `for` loop",
            (Some("slice"), "get" | "get_mut" | "first" | "last") => "test `len()` and index it",
            (Some("slice"), _) => "write a `for` loop",
            (Some("storage"), _) => "convert it with `to_f32()`",
            (_, "try_from" | "try_into") => "test the range and convert with `as`",
            _ if name.starts_with("checked_") => "use the `overflowing_` or `saturating_` form",
            (Some(_), _) => "write it as a helper function",
            (None, _) => "define it in an `impl` block inside the module",
        };
        Err(Error::new(span, format!("kernels have no `{name}` for {}; {advice}", self.show(ty))))
    }

    fn apply(
        &mut self,
        callee: Callee<'_>,
        receiver: Option<Expr>,
        arguments: &Punctuated<syn::Expr, Token![,]>,
        source: impl ToTokens,
    ) -> Result<Expr> {
        let signature = self.program.signature(callee.id)?;
        let function = &self.program.functions[callee.id.0];
        let is_builtin = self.program.module_of(function.scope) == PRELUDE;
        if function.syntax.sig.unsafety.is_some() && !self.in_unsafe {
            return Err(Error::new(callee.span, "this call needs an `unsafe` block"));
        }
        let expected = signature.inputs.len().checked_sub(receiver.iter().len());
        if expected != Some(arguments.len()) {
            return Err(Error::new(callee.span, "this call has the wrong number of arguments"));
        }
        let generics = self.generic_arguments(&callee, &signature.generics)?;
        let mut inputs = signature.inputs.iter().map(|input| input.substitute(&generics));
        let mut values = Vec::new();
        if let Some((receiver, input)) = receiver.and_then(|r| Some((r, inputs.next()?))) {
            values.push(self.coerce(receiver, &input)?);
        }
        for (argument, input) in arguments.iter().zip(inputs) {
            let mut value = self.expr(argument)?;
            if let Ty::Compound(Shape::Iter, _) = input {
                value = self.iterator(value)?;
            }
            values.push(self.coerce(value, &input)?);
        }
        let output = signature.output.substitute(&generics);
        let call = Expr::new(Kind::Call(callee.id, generics, values), output, callee.span);
        Ok(if is_builtin { quoting(call, source) } else { call })
    }

    fn generic_arguments(&mut self, callee: &Callee<'_>, generics: &[Generic]) -> Result<Vec<Ty>> {
        let written = callee.turbofish.into_iter().flat_map(|turbofish| &turbofish.args);
        let mut written = written.filter(|a| !matches!(a, GenericArgument::Lifetime(_)));
        let mut arguments = Vec::new();
        for generic in generics {
            arguments.push(match (&callee.owner, &*generic.name.to_string()) {
                (Some(owner), "T") => owner.clone(),
                (Some(owner), name @ ("Signed" | "Unsigned")) => match self.table.head(owner) {
                    Ty::Scalar(owner) if let Some(ty) = integer_like(owner, name == "Signed") => {
                        Ty::Scalar(ty)
                    }
                    _ => return Err(Error::new(callee.span, "this needs a concrete number type")),
                },
                _ => self.generic_argument(generic, written.next())?,
            });
        }
        Ok(arguments)
    }

    fn generic_argument(&mut self, of: &Generic, written: Option<&GenericArgument>) -> Result<Ty> {
        match (written, of.constant) {
            (None | Some(GenericArgument::Type(syn::Type::Infer(_))), _) => {
                Ok(self.table.fresh(Class::Any))
            }
            (Some(GenericArgument::Type(ty)), None) => self.written_ty(ty),
            // The parser cannot tell a constant's name from a type's.
            (Some(value), Some(ty)) => {
                self.program.const_argument(&self.env, &syn::parse2(value.to_token_stream())?, ty)
            }
            (Some(other), None) => fail(other, "expected a type"),
        }
    }

    /// What `into_iter` gives.
    pub(super) fn iterator(&mut self, value: Expr) -> Result<Expr> {
        let (ty, span) = (self.known(&value.ty, value.at.span)?, value.at.span);
        let item = match ty.parts() {
            Some((Shape::Iter, _)) => return Ok(value),
            Some((Shape::Array, [element, _])) => Some(element.clone()),
            Some((Shape::Ref { mutable: true }, [target]))
                if let Some((Shape::Iter | Shape::Ref { .. }, _)) =
                    self.table.head(target).parts() =>
            {
                return self.iterator(value.wrap(target.clone(), Kind::Deref));
            }
            Some((shape @ Shape::Ref { .. }, [target])) => {
                self.table.head(target).element().map(|element| shape.of([element.clone()]))
            }
            _ => None,
        };
        match item {
            Some(item) => Ok(value.wrap(Shape::Iter.of([item]), Kind::Elements)),
            None => Err(Error::new(span, "kernels loop over ranges, arrays and slices")),
        }
    }
}
