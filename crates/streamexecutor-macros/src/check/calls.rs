//! Calls by path, and the arguments of any call.

use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{Error, Result, Token};

use super::choice::Candidate;
use super::decisions::Target;
use super::infer::Class;
use super::names::last_span;
use super::tree::{Call, Callee, Definition, Expr, Kind};
use super::{Checker, quoting, unwrapped};
use crate::resolve::ty::{Shape, Ty};
use crate::resolve::{Found, Item, Namespace, PRELUDE, Trait, fail, segments};

impl Checker<'_> {
    pub(super) fn call(&mut self, call: &syn::ExprCall) -> Result<Expr> {
        let function = unwrapped(&call.func);
        let syn::Expr::Path(path) = function else {
            return fail(function, "kernels have no function values; call a function by its name");
        };
        let (Some(candidates), Some(last)) = (self.functions_at(path)?, path.path.segments.last())
        else {
            let value = self.tuple_struct(&path.path, &call.args)?;
            self.node(function).target = Some(Target::Constructor(value.ty.clone()));
            return Ok(value);
        };
        let turbofish = match &last.arguments {
            syn::PathArguments::AngleBracketed(arguments) => Some(arguments),
            _ => None,
        };
        let callees = candidates.into_iter().map(|c| self.instantiate(c, &last.ident, turbofish));
        let callees = callees.collect::<Result<_>>()?;
        let (call, value) = self.apply(callees, None, &call.args, call)?;
        self.node(function).target = Some(Target::Path(call));
        Ok(value)
    }

    /// The functions that a path may mean, or `None` for what may be a tuple struct.
    fn functions_at(&mut self, path: &syn::ExprPath) -> Result<Option<Vec<Candidate>>> {
        let free = |id, module| {
            Ok(Some(vec![Candidate { id, definition: Definition::Free(module), subject: None }]))
        };
        let written = segments(&path.path);
        let full = match self.program.find(self.env.scope, &written, Namespace::Value) {
            _ if path.qself.is_some() => Vec::new(),
            Found::Item(Item::Function(id)) => {
                let module = self.program.module_of(self.program.functions[id.0].scope);
                return free(id, self.program.prefix(module));
            }
            Found::Item(Item::Refused(why)) => return fail(path, format!("this {why}")),
            Found::Item(_) => return fail(path, "this is not a function"),
            Found::Outside(full) => full,
        };
        if let Some((owner, name)) = self.program.owner(&self.env, path)? {
            let qualifier = self.program.qualifier(&self.env, path, &owner)?;
            let qualifier = qualifier.map(|of_trait| (of_trait.id, of_trait.arguments));
            return match self.associated_functions(&owner, qualifier, &name) {
                Some(candidates) => Ok(Some(candidates)),
                None => Err(self.no_such_method(&owner, &name, last_span(&path.path))),
            };
        }
        let (group, name) = match &full[..] {
            [.., name] if name.starts_with(char::is_uppercase) => return Ok(None),
            [name] => ("thread", name),
            [.., group, name] => (&**group, name),
            [] => return Ok(None),
        };
        let module = match group {
            "thread" => Some(self.program.prefix(PRELUDE)),
            "cmp" => Some(quote!(::core::cmp)),
            "mem" => Some(quote!(::core::mem)),
            _ => None,
        };
        if let (Some(module), Some(id)) = (module, self.program.builtin(group, name)) {
            return free(id, module);
        }
        if let Some(id) = self.program.trait_at(self.env.scope, &written[..written.len() - 1])
            && let owner = self.table.fresh(Class::Any)
            && let Some(found) = self.associated_functions(&owner, Some((id, Vec::new())), name)
        {
            return Ok(Some(found));
        }
        fail(
            path,
            "kernels cannot call this function; define it in this module, or in a `#[kernels]` \
             module named by `#[kernels(import(..))]`",
        )
    }

    /// What `Type::name` may mean, or `<Type as Trait>::name` given that trait and its arguments.
    fn associated_functions(
        &mut self,
        ty: &Ty,
        qualifier: Option<(Trait, Vec<Ty>)>,
        name: &str,
    ) -> Option<Vec<Candidate>> {
        let mut candidates = self.implementations(name);
        candidates.extend(self.builtin_of(ty, name));
        candidates.retain(|candidate| match (&candidate.definition, &qualifier) {
            (Definition::Inherent(owner) | Definition::Trait(owner, _), None) => {
                self.table.could_be(owner, ty)
            }
            (Definition::Trait(owner, of_trait), Some((id, arguments))) => {
                let mut pairs = of_trait.arguments.iter().zip(arguments).chain([(owner, ty)]);
                of_trait.id == *id && pairs.all(|(a, b)| self.table.could_be(a, b))
            }
            _ => false,
        });
        match qualifier {
            Some((_, arguments)) => {
                // A built-in has yet to learn them.
                for candidate in candidates.iter_mut().filter(|_| !arguments.is_empty()) {
                    if let Definition::Trait(_, of_trait) = &mut candidate.definition {
                        of_trait.arguments.clone_from(&arguments);
                    }
                }
                (!candidates.is_empty()).then_some(candidates)
            }
            None => self.preferred(candidates.clone(), true).or(self.preferred(candidates, false)),
        }
    }

    fn tuple_struct(
        &mut self,
        path: &syn::Path,
        arguments: &Punctuated<syn::Expr, Token![,]>,
    ) -> Result<Expr> {
        let (id, declared) = self.struct_at(path)?;
        if !matches!(self.program.structs[id.0].syntax.fields, syn::Fields::Unnamed(_)) {
            return fail(path, "this struct has named fields; write them in `{ .. }`");
        }
        let mut fields = Vec::new();
        for (index, (argument, (_, ty))) in arguments.iter().zip(&declared.list).enumerate() {
            fields.push((index, self.expect(argument, ty)?));
        }
        Ok(Expr::new(Kind::Fields(fields, None), Ty::Struct(id), last_span(path)))
    }

    /// Checks the arguments of a call of one of these functions, which must not be none.
    pub(super) fn apply(
        &mut self,
        mut callees: Vec<Callee>,
        receiver: Option<Expr>,
        arguments: &Punctuated<syn::Expr, Token![,]>,
        source: impl ToTokens,
    ) -> Result<(Call, Expr)> {
        let span = callees[0].name.span();
        callees.retain(|callee| callee.inputs.len() == receiver.iter().len() + arguments.len());
        // With one function, each argument can tell what the next is.
        let mut inputs = match &callees[..] {
            [] => return Err(Error::new(span, "this call has the wrong number of arguments")),
            [only] => only.inputs.iter(),
            _ => [].iter(),
        };
        let mut values = Vec::new();
        if let Some(receiver) = receiver {
            values.push(match inputs.next() {
                Some(input) => self.coerce(receiver, input)?,
                None => receiver,
            });
        }
        for argument in arguments {
            let value = self.expr(argument)?;
            values.push(match inputs.next() {
                Some(input @ Ty::Compound(Shape::Iter, _)) => {
                    self.iterator(value).and_then(|value| self.coerce(value, input))?
                }
                Some(input) => self.coerce(value, input)?,
                None => value,
            });
        }
        let can_fault = callees.iter().any(|callee| self.program.is_builtin(callee.id));
        let (call, value) = self.choose(callees, values, span)?;
        Ok((call, if can_fault { quoting(value, source) } else { value }))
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
