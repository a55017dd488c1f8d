//! Finds the method that a call means, in the order that the Rust Reference gives.

use syn::Result;
use syn::ext::IdentExt;

use super::choice::Candidate;
use super::decisions::{Adjustment, Method, Target};
use super::tree::{Definition, Expr, Kind};
use super::{Checker, borrow};
use crate::resolve::Trait;
use crate::resolve::ty::{Shape, Ty};

/// A candidate, with the type in which it takes its receiver.
type Probed = (Candidate, Ty);

impl Checker<'_> {
    pub(super) fn method_call(
        &mut self,
        expr: &syn::Expr,
        call: &syn::ExprMethodCall,
    ) -> Result<Expr> {
        let name = call.method.unraw().to_string();
        let mut value = self.expr(&call.receiver)?;
        let receiver = value.ty.clone();
        // `expr_cast_to` has bounded the type, so this ends.
        let mut steps = vec![self.known(&receiver, value.at.span)?];
        while let Some(target) = steps[steps.len() - 1].target() {
            steps.push(self.known(target, value.at.span)?);
        }
        let innermost = steps[steps.len() - 1].clone();
        let mut forms = forms(&steps);
        let candidates = self.methods(&forms, &name);
        let found = [true, false].into_iter().find_map(|only_sure| {
            forms.iter().enumerate().find_map(|(index, (_, ty))| {
                Some((index, self.fitting(&candidates, ty, only_sure)?))
            })
        });
        let (index, fitting) = match found {
            // Whatever has the standard one has it as it stands.
            _ if name == "into_iter"
                && found.as_ref().is_none_or(|(index, _)| *index > 0)
                && !matches!(innermost, Ty::Struct(_)) =>
            {
                return self.iterator(value);
            }
            Some(found) => found,
            None => return Err(self.no_such_method(&innermost, &name, call.method.span())),
        };

        let (adjustment, adjusted) = forms.remove(index);
        value.ty = steps[0].clone();
        for target in &steps[1..=adjustment.derefs] {
            value = value.wrap(target.clone(), Kind::Deref);
        }
        if let Some(mutable) = adjustment.borrow {
            value = borrow(value, mutable);
        }
        let callees = fitting
            .into_iter()
            .map(|candidate| self.instantiate(candidate, &call.method, call.turbofish.as_ref()));
        let callees = callees.collect::<Result<Vec<_>>>()?;
        if let Some(Ty::Compound(Shape::Iter, _)) = callees[0].inputs.first() {
            value = self.auto_deref(value)?;
        }
        let (call, result) = self.apply(callees, Some(value), &call.args, call)?;
        let scope = self.env.scope;
        let method = Method { call, scope, receiver, adjusted, adjustment };
        self.node(expr).target = Some(Target::Method(method));
        Ok(result)
    }

    /// All methods of this name that may take the receiver in one of its forms.
    fn methods(&mut self, forms: &[(Adjustment, Ty)], name: &str) -> Vec<Probed> {
        let mut methods = Vec::new();
        let borrowed = forms.iter().filter(|(adjustment, _)| adjustment.borrow == Some(false));
        for owner in borrowed.filter_map(|(_, ty)| ty.target()) {
            if let Some(candidate) =
                self.builtin_of(owner, name).filter(|_| !name.starts_with("from"))
                && let Ok(signature) = self.program.signature(candidate.id)
                && let Some(first) = signature.inputs.first()
            {
                let receiver = match first.parts() {
                    Some((shape @ Shape::Ref { .. }, _)) => shape.of([owner.clone()]),
                    _ if name == "contains" => Shape::Ref { mutable: false }.of([owner.clone()]),
                    _ => owner.clone(),
                };
                methods.push((candidate, receiver));
            }
        }
        for candidate in self.implementations(name) {
            let is_converse =
                self.program.functions[candidate.id.0].syntax.sig.ident.unraw() != name;
            if (is_converse
                || self.program.functions[candidate.id.0].syntax.sig.receiver().is_some())
                && let Ok(signature) = self.program.signature(candidate.id)
            {
                methods.push((candidate, signature.inputs[0].clone()));
            }
        }
        methods
    }

    /// The functions of this name in `impl` blocks. Each `From` also gives an `into`.
    pub(super) fn implementations(&mut self, name: &str) -> Vec<Candidate> {
        let mut functions = |name| {
            let members = self.program.members(self.env.scope, name);
            members.into_iter().filter_map(Candidate::of_member).collect::<Vec<_>>()
        };
        let mut candidates = functions(name);
        for mut candidate in if name == "into" { functions("from") } else { Vec::new() } {
            if candidate.of_trait() == Some(&Trait::Library("From"))
                && let Ok(signature) = self.program.signature(candidate.id)
                && let [input] = &signature.inputs[..]
            {
                let into = self.program.library_trait("Into", [signature.output.clone()]);
                candidate.definition = Definition::Trait(input.clone(), into);
                candidates.push(candidate);
            }
        }
        candidates
    }

    /// The best of the candidates that take a receiver of this type, if any does.
    fn fitting(
        &mut self,
        candidates: &[Probed],
        ty: &Ty,
        only_sure: bool,
    ) -> Option<Vec<Candidate>> {
        let fitting = candidates.iter().filter(|(_, receiver)| self.table.could_be(receiver, ty));
        let fitting = fitting.map(|(candidate, _)| candidate.clone()).collect();
        self.preferred(fitting, only_sure)
    }

    /// The inherent candidates, or else those of traits; with `only_sure`, of traits known to be in scope.
    pub(super) fn preferred(
        &self,
        candidates: Vec<Candidate>,
        only_sure: bool,
    ) -> Option<Vec<Candidate>> {
        // Rust finds no inherent method for a literal whose type is still open, and takes the
        // methods of a type parameter's bounds as inherent.
        let (inherent, others): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|candidate| match &candidate.definition {
                Definition::Inherent(owner) => !only_sure || self.table.class(owner).is_none(),
                Definition::Trait(owner, _) => matches!(owner, Ty::Param(_)),
                Definition::Free(_) => true,
            });
        let of_traits = others.into_iter().filter(|candidate| {
            candidate
                .of_trait()
                .is_some_and(|id| !only_sure || self.program.is_in_scope(self.env.scope, id))
        });
        let best = if inherent.is_empty() { of_traits.collect() } else { inherent };
        (!best.is_empty()).then_some(best)
    }
}

/// The forms in which Rust tries a receiver, given the types that dereferencing it leads through.
fn forms(steps: &[Ty]) -> Vec<(Adjustment, Ty)> {
    let slice = match steps.last().and_then(Ty::parts) {
        Some((Shape::Array, [element, _])) => Some(Shape::Slice.of([element.clone()])),
        _ => None,
    };
    let mut forms = Vec::new();
    for (index, ty) in steps.iter().chain(&slice).enumerate() {
        let (derefs, unsizes) = (index.min(steps.len() - 1), index == steps.len());
        if !matches!(ty.parts(), Some((Shape::Slice, _))) {
            forms.push((Adjustment { derefs, unsizes, borrow: None }, ty.clone()));
        }
        for mutable in [false, true] {
            let adjustment = Adjustment { derefs, unsizes, borrow: Some(mutable) };
            forms.push((adjustment, Shape::Ref { mutable }.of([ty.clone()])));
        }
    }
    forms
}
