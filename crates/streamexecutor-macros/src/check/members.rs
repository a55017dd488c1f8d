//! Chooses among the functions and constants that traits and `impl` blocks have under one name.

use proc_macro2::Span;
use quote::ToTokens;
use syn::{Error, GenericArgument, Result};

use super::Checker;
use super::decisions::Name;
use super::tree::{Call, Callee, Definition};
use crate::resolve::items::{Member, Origin};
use crate::resolve::ty::{Bound, Shape, Ty};
use crate::resolve::{FunctionId, Item, PLACEHOLDER, ScopeId, ScopeKind, TraitId};
use crate::solve::{Class, Verdict};

/// A trait or an `impl` block, with variables for its generics.
pub struct Owner {
    pub arguments: Vec<Ty>,
    /// Its `Self`.
    pub ty: Ty,
    pub of_trait: Option<Bound>,
    /// What must hold for its items to be there.
    bounds: Vec<Bound>,
}

/// In the order in which Rust prefers them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Inherent,
    InScope,
    /// A glob import from outside may bring its trait into scope.
    Unsure,
}

impl Checker<'_> {
    pub(super) fn owner_of(&mut self, scope: ScopeId) -> Result<Owner> {
        let generics = self.program.env_of(scope)?.generics;
        let arguments =
            Vec::from_iter(generics.params.iter().map(|_| self.table.fresh(Class::Any)));
        Ok(match self.program.scopes[scope.0].kind {
            ScopeKind::Impl(id) => {
                let (header, own) = (self.program.impl_header(id)?, self.program.impl_bounds(id)?);
                let mut bounds = Vec::new();
                self.solver().instantiate(&own, &arguments, &mut bounds);
                let of_trait = header.of_trait.as_ref().map(|bound| bound.substitute(&arguments));
                Owner { ty: header.owner.substitute(&arguments), arguments, of_trait, bounds }
            }
            ScopeKind::Trait(id) => {
                let bound = Bound::new(id, arguments.clone());
                Owner {
                    ty: arguments[0].clone(),
                    arguments,
                    of_trait: Some(bound.clone()),
                    bounds: vec![bound],
                }
            }
            _ => Owner { arguments, ty: Ty::Never, of_trait: None, bounds: Vec::new() },
        })
    }

    /// The best of the members for which `fits` can unify what it needs to, and whose bounds may hold.
    pub(super) fn best(
        &mut self,
        members: &[Member],
        fits: &mut dyn FnMut(&mut Self, &Member, &Owner) -> bool,
    ) -> Option<(Rank, Member)> {
        let mut best: Option<((Rank, Verdict), Member)> = None;
        let (of_blocks, of_traits): (Vec<&Member>, Vec<_>) =
            members.iter().partition(|member| self.program.trait_declaring(member.scope).is_none());
        for member in of_blocks.into_iter().chain(of_traits) {
            if best.is_some_and(|(order, _)| order == (Rank::Inherent, Verdict::Yes)) {
                break;
            }
            let snapshot = self.table.snapshot();
            if let Ok(owner) = self.owner_of(member.scope)
                && fits(self, member, &owner)
                && let Some(rank) = self.rank(&owner)
                && let verdict @ (Verdict::Yes | Verdict::Maybe) =
                    self.solver().evaluate(owner.bounds)
                && best.is_none_or(|(order, _)| (rank, verdict) < order)
            {
                best = Some(((rank, verdict), *member));
            }
            self.table.rewind(snapshot);
        }
        best.map(|((rank, _), member)| (rank, member))
    }

    fn rank(&mut self, owner: &Owner) -> Option<Rank> {
        // Rust finds no inherent method for a literal whose type is still open.
        let ty = self.table.head(&owner.ty);
        let inherent = if self.table.class(&ty).is_some() { Rank::Unsure } else { Rank::Inherent };
        let Some(Bound { id, .. }) = owner.of_trait else { return Some(inherent) };
        // It takes the methods of a type parameter's bounds as inherent.
        if matches!(ty, Ty::Param(_))
            && self.given.iter().any(|it| it.id == id && it.arguments[0] == ty)
        {
            return Some(Rank::Inherent);
        }
        if self.is_inherent_for(id, &ty) {
            return Some(inherent);
        }
        if let Origin::Declared { within, .. } = self.program.traits[id.0].origin
            && !self.program.sees(self.env.scope, within)
        {
            return None;
        }
        Some(if self.program.is_in_scope(self.env.scope, id) {
            Rank::InScope
        } else {
            Rank::Unsure
        })
    }

    fn is_inherent_for(&self, id: TraitId, ty: &Ty) -> bool {
        self.table.is_primitive(ty) && self.program.is_inherent(id)
    }

    /// What `Type::name` means, or `<Type as Trait>::name` given that trait.
    pub(super) fn associated_item(
        &mut self,
        ty: &Ty,
        qualifier: Option<&Bound>,
        name: &str,
    ) -> Result<Option<(Item, Owner)>> {
        let members = self.program.members(self.env.scope, name);
        let mut fits =
            |this: &mut Self, _: &Member, owner: &Owner| match (qualifier, &owner.of_trait) {
                (None, _) => this.table.unify(&owner.ty, ty),
                (Some(wanted), Some(own)) => {
                    own.id == wanted.id
                        && own
                            .arguments
                            .iter()
                            .zip(&wanted.arguments)
                            .all(|(a, b)| this.table.unify(a, b))
                }
                (Some(_), None) => false,
            };
        self.current(ty)?;
        let Some((_, member)) = self.best(&members, &mut fits) else { return Ok(None) };
        let owner = self.owner_of(member.scope)?;
        fits(self, &member, &owner);
        Ok(Some((member.item, owner)))
    }

    /// Gives a function's own generics the arguments that are written, or variables.
    pub(super) fn instantiate<'w>(
        &mut self,
        id: FunctionId,
        owner: Owner,
        name: &syn::Ident,
        mut written: impl Iterator<Item = &'w GenericArgument>,
    ) -> Result<Call> {
        let (signature, span) = (self.program.signature(id)?, name.span());
        let function = &self.program.functions[id.0];
        let scope = function.scope;
        if function.syntax.get().sig.unsafety.is_some() && !self.in_unsafe {
            return Err(Error::new(span, "this call needs an `unsafe` block"));
        }
        let mut generics = owner.arguments;
        for generic in &signature.generics.params[generics.len()..] {
            let Some(written) = written.next() else {
                generics.push(self.table.fresh(Class::Any));
                continue;
            };
            let value = self.program.argument(&self.env, generic.constant, written)?;
            let (ty, tokens) = (self.filled(&value, span), written.to_token_stream());
            match generic.constant {
                _ if value == PLACEHOLDER => {}
                Some(scalar) => self.decide(Name::Integer(tokens, scalar, value)),
                None => self.decide(Name::Type(tokens, ty.clone())),
            }
            generics.push(ty);
        }
        self.require_all(&signature.bounds, &generics, span);
        let all = Shape::Tuple.of(signature.taken().into_iter().chain([signature.output.clone()]));
        let all = self.normalised(&all.substitute(&generics), span);
        let mut inputs = all.parts().map_or(Vec::new(), |(_, parts)| parts.to_vec());
        let output = inputs.pop().unwrap_or(Ty::Never);
        let definition = match owner.of_trait {
            Some(bound) if !self.is_inherent_for(bound.id, &owner.ty) => Definition::Trait(bound),
            _ if owner.ty == Ty::Never => Definition::Free(scope),
            _ => Definition::Inherent(owner.ty),
        };
        self.callees.push(Callee { id, name: name.clone(), definition, generics, inputs, output });
        Ok(Call(self.callees.len() - 1))
    }

    /// A method of one of the prelude's traits, for these arguments of the trait.
    pub(super) fn lang_call(
        &mut self,
        of_trait: &str,
        name: &str,
        arguments: &[Ty],
        span: Span,
    ) -> Result<Call> {
        let id = self.program.lang_method(of_trait, name);
        let owner = self.owner_of(self.program.functions[id.0].scope)?;
        owner.arguments.iter().zip(arguments).for_each(|(a, b)| _ = self.table.unify(a, b));
        self.instantiate(id, owner, &syn::Ident::new(name, span), std::iter::empty())
    }

    pub(super) fn no_such_member(&mut self, ty: &Ty, name: &str, span: Span) -> Error {
        let is_own =
            ty.adt().is_some_and(|(id, _)| !self.program.is_prelude(self.program.adts[id.0].scope));
        let advice = match (name, ty) {
            ("to_vec" | "to_owned" | "to_string" | "join" | "concat" | "repeat", _) => {
                "kernels cannot allocate, so fill an array or a slice, as with `array::from_fn`"
            }
            (_, Ty::Param(_) | Ty::Compound(Shape::Projection(..) | Shape::Opaque(..), _)) => {
                "give it a bound such as `Scalar` or `Float`, or a trait that this module declares"
            }
            _ if is_own => "define it in an `impl` block inside the module",
            _ => "write it as a helper function",
        };
        Error::new(span, format!("kernels have no `{name}` for {}; {advice}", self.show(ty)))
    }
}
