//! Finds the method that a call means, in the order that the Rust Reference gives.

use proc_macro2::Span;
use syn::Result;
use syn::ext::IdentExt;

use super::decisions::{Adjustment, Method, Target};
use super::members::{Owner, Rank};
use super::tree::{Expr, Kind};
use super::{Checker, Hint, borrow};
use crate::resolve::items::Member;
use crate::resolve::ty::{Shape, Ty};
use crate::resolve::{Item, limits};

/// A method, and the form in which it takes the receiver.
struct Pick {
    member: Member,
    adjustment: Adjustment,
    adjusted: Ty,
}

impl Checker<'_> {
    pub(super) fn method_call(
        &mut self,
        expr: &syn::Expr,
        call: &syn::ExprMethodCall,
        hint: Hint<'_>,
    ) -> Result<Expr> {
        let receiver = self.expr(&call.receiver)?;
        self.method_of(receiver, expr, call, hint)
    }

    /// Apart from [`Self::method_call`], so that a long chain takes little of the stack.
    fn method_of(
        &mut self,
        mut value: Expr,
        expr: &syn::Expr,
        call: &syn::ExprMethodCall,
        hint: Hint<'_>,
    ) -> Result<Expr> {
        let (name, span) = (call.method.unraw().to_string(), call.method.span());
        self.settle()?;
        let mut steps = vec![self.known(&value.ty, value.at.span)?];
        let Some(Pick { member, adjustment, adjusted }) = self.probe(&mut steps, &name, span)?
        else {
            return Err(self.no_such_member(&steps[steps.len() - 1], &name, span));
        };
        steps.truncate(adjustment.derefs + 1);
        value.ty = steps[0].clone();
        for target in &steps[1..] {
            value = value.wrap(target.clone(), Kind::Deref);
        }
        if let Some(mutable) = adjustment.borrow {
            value = borrow(value, mutable);
        }
        if adjustment.unsizes {
            value = value.wrap(adjusted.clone(), Kind::Unsize);
        }
        let (owner, Item::Function(id)) = (self.owner_of(member.scope)?, member.item) else {
            return Err(self.no_such_member(&adjusted, &name, span));
        };
        self.takes(&member, &owner, &adjusted);
        let written = call.turbofish.iter().flat_map(|turbofish| &turbofish.args);
        let written = written.filter(|it| !matches!(it, syn::GenericArgument::Lifetime(_)));
        let callee = self.instantiate(id, owner, &call.method, written)?;
        let result = self.apply(callee, Some(value), &call.args, hint, call)?;
        let method = Method { call: callee, scope: self.env.scope, steps, adjusted, adjustment };
        self.node(expr).target = Some(Target::Method(method));
        Ok(result)
    }

    /// Tries each form of the receiver in turn, and adds the types that dereferencing leads to.
    fn probe(&mut self, steps: &mut Vec<Ty>, name: &str, span: Span) -> Result<Option<Pick>> {
        let mut members = self.program.members(self.env.scope, name);
        members.retain(|member| {
            matches!(member.item, Item::Function(id) if self.program.functions[id.0].syntax.get().sig.receiver().is_some())
        });
        let (mut unsure, mut unsizes) = (None, false);
        loop {
            let derefs = steps.len() - 1;
            let ty = match steps[derefs].element() {
                Some(element) if unsizes => Shape::Slice.of([element.clone()]),
                _ => steps[derefs].clone(),
            };
            for borrow in [None, Some(false), Some(true)].into_iter().skip(ty.is_unsized().into()) {
                let adjusted = borrow.map_or(ty.clone(), |mutable| ty.clone().borrowed(mutable));
                let found =
                    self.best(&members, &mut |this, it, owner| this.takes(it, owner, &adjusted));
                let adjustment = Adjustment { derefs, unsizes, borrow };
                match found {
                    Some((Rank::Unsure, member)) => {
                        _ = unsure.get_or_insert(Pick { member, adjustment, adjusted })
                    }
                    Some((_, member)) => return Ok(Some(Pick { member, adjustment, adjusted })),
                    None => {}
                }
            }
            match self.deref_step(&ty, span).filter(|_| derefs < limits::BRACKET_DEPTH) {
                Some(target) => steps.push(self.known(&target, span)?),
                None if matches!(ty.parts(), Some((Shape::Array, _))) => unsizes = true,
                None => return Ok(unsure),
            }
        }
    }

    /// Unifies the type in which a method takes its receiver with this one.
    fn takes(&mut self, member: &Member, owner: &Owner, receiver: &Ty) -> bool {
        let Item::Function(id) = member.item else { return false };
        // One whose signature kernels cannot read still hides others, and says why when it is chosen.
        let first = match self.program.signature(id) {
            Ok(signature) => signature.taken()[0].substitute(&owner.arguments),
            Err(_) => match self.program.functions[id.0].syntax.get().sig.receiver() {
                Some(it) if it.reference.is_some() => {
                    owner.ty.clone().borrowed(it.mutability.is_some())
                }
                _ => owner.ty.clone(),
            },
        };
        self.table.unify(&first, receiver)
    }
}
