//! Generic parameters, their bounds, and signatures.

use std::rc::Rc;

use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::{GenericArgument, GenericParam, PathArguments, Result, TypeParamBound, WherePredicate};

use super::attributes::has_attribute;
use super::ty::{Bound, Shape, Ty, is_integer};
use super::{FunctionId, Program, ScopeId, ScopeKind, TraitId, fail};
use crate::ir::Scalar;

/// The parameters of an item, after those of the trait or the `impl` block that it is in.
#[derive(Clone)]
pub struct Generics {
    /// [`Ty::Param`] counts these. A trait's start with `Self`.
    pub params: Vec<Generic>,
    /// How many of them are not its own.
    pub inherited: usize,
    /// Each bound that is written, with the type that it is on.
    pub(super) clauses: Vec<Rc<(syn::Type, syn::Path)>>,
    /// How many of those are not its own.
    inherited_clauses: usize,
    /// Where the item is declared.
    pub(super) scope: ScopeId,
}

#[derive(Clone)]
pub struct Generic {
    pub name: syn::Ident,
    pub(super) text: String,
    /// The type of a const parameter.
    pub constant: Option<Scalar>,
    pub(super) default: Option<Rc<GenericArgument>>,
}

/// Where a name is looked up.
#[derive(Clone)]
pub struct Env {
    pub scope: ScopeId,
    pub generics: Rc<Generics>,
}

pub struct Signature {
    pub generics: Rc<Generics>,
    /// What its generics must meet.
    pub bounds: Vec<Bound>,
    pub inputs: Vec<Ty>,
    pub output: Ty,
    /// The bounds of each `impl Trait` in the output.
    pub opaques: Vec<Vec<Bound>>,
    /// Whether a caller gives `&mut` of the first input. See `#[lends]` in the prelude.
    pub lends: bool,
}

impl Generic {
    fn new(name: &syn::Ident, constant: Option<Scalar>, default: Option<GenericArgument>) -> Self {
        let text = name.unraw().to_string();
        Generic { name: name.clone(), text, constant, default: default.map(Rc::new) }
    }
}

impl Generics {
    pub(super) fn none(scope: ScopeId) -> Generics {
        let (params, clauses) = (Vec::new(), Vec::new());
        Generics { params, inherited: 0, clauses, inherited_clauses: 0, scope }
    }

    /// Just the `Self` of a trait, with these bounds.
    pub(super) fn of_trait<'a>(
        scope: ScopeId,
        supertraits: impl IntoIterator<Item = &'a TypeParamBound>,
    ) -> Generics {
        let name = syn::Ident::new("Self", Span::call_site());
        let mut generics = Generics::none(scope);
        generics.params.push(Generic::new(&name, None, None));
        generics.add_clauses(&named(&name), supertraits);
        generics
    }

    /// Each parameter as its own argument.
    pub fn identity(&self) -> Vec<Ty> {
        (0..self.params.len()).map(Ty::Param).collect()
    }

    pub fn names(&self) -> Vec<syn::Ident> {
        self.params.iter().map(|generic| generic.name.clone()).collect()
    }

    fn add_clauses<'a>(
        &mut self,
        ty: &syn::Type,
        bounds: impl IntoIterator<Item = &'a TypeParamBound>,
    ) {
        self.clauses.extend(trait_paths(bounds).map(|path| Rc::new((ty.clone(), path.clone()))));
    }
}

impl Signature {
    /// The inputs as a caller gives them.
    pub fn taken(&self) -> Vec<Ty> {
        let mut inputs = self.inputs.clone();
        if self.lends {
            inputs[0] = inputs[0].clone().borrowed(true);
        }
        inputs
    }
}

impl Program {
    /// What an item that stands directly in this scope starts from.
    pub fn env_of(&mut self, scope: ScopeId) -> Result<Env> {
        let generics = match self.scopes[scope.0].kind {
            ScopeKind::Impl(id) => self.impl_generics(id)?,
            ScopeKind::Trait(id) => self.trait_generics(id)?,
            _ => Rc::new(Generics::none(scope)),
        };
        Ok(Env { scope, generics })
    }

    /// Adds an item's own generics to those that it inherits.
    pub(super) fn generics(
        &mut self,
        outer: &Generics,
        own: &syn::Generics,
    ) -> Result<Rc<Generics>> {
        let (inherited, inherited_clauses) = (outer.params.len(), outer.clauses.len());
        let mut generics = Generics { inherited, inherited_clauses, ..outer.clone() };
        let env = Env { scope: outer.scope, generics: Rc::new(Generics::none(outer.scope)) };
        for parameter in &own.params {
            let generic = match parameter {
                GenericParam::Lifetime(_) => continue,
                GenericParam::Type(ty) => {
                    generics.add_clauses(&named(&ty.ident), &ty.bounds);
                    Generic::new(&ty.ident, None, ty.default.clone().map(GenericArgument::Type))
                }
                GenericParam::Const(constant) => match self.ty(&env, &constant.ty)? {
                    Ty::Scalar(ty) if ty == Scalar::Bool || is_integer(ty) => {
                        let default = constant.default.clone().map(GenericArgument::Const);
                        Generic::new(&constant.ident, Some(ty), default)
                    }
                    _ => {
                        return fail(
                            &constant.ty,
                            "use an integer type of up to 64 bits, or `bool`, here",
                        );
                    }
                },
            };
            generics.params.push(generic);
        }
        for predicate in own.where_clause.iter().flat_map(|clause| &clause.predicates) {
            if let WherePredicate::Type(predicate) = predicate {
                generics.add_clauses(&predicate.bounded_ty, &predicate.bounds);
            }
        }
        Ok(Rc::new(generics))
    }

    /// The bounds that the generics' clauses state, from the one of this number on.
    pub(super) fn clauses(&mut self, env: &Env, from: usize) -> Result<Vec<Bound>> {
        let mut bounds = Vec::new();
        for clause in &env.generics.clone().clauses[from..] {
            let ty = self.ty(env, &clause.0)?;
            self.add_bound(env, &ty, &clause.1, &mut bounds)?;
        }
        Ok(bounds)
    }

    /// Adds that `ty` has the trait at this path, and what the path says of associated types.
    pub(super) fn add_bound(
        &mut self,
        env: &Env,
        ty: &Ty,
        path: &syn::Path,
        bounds: &mut Vec<Bound>,
    ) -> Result<()> {
        let (mut bound, at) = (self.trait_ref(env, path, ty)?, bounds.len());
        match path.segments.last().map(|last| &last.arguments) {
            _ if self.is_unseen(bound.id) => {}
            Some(PathArguments::Parenthesized(call)) => {
                bound.bindings.push((0, self.output(env, &call.output)?));
            }
            Some(PathArguments::AngleBracketed(list)) => {
                for argument in &list.args {
                    let name = match argument {
                        GenericArgument::AssocType(binding) => &binding.ident,
                        GenericArgument::Constraint(constraint) => &constraint.ident,
                        _ => continue,
                    };
                    let Some((mut owner, index)) =
                        self.declaring(&bound, &name.unraw().to_string())?
                    else {
                        return fail(name, "kernels know no associated type of this name");
                    };
                    match argument {
                        GenericArgument::AssocType(binding) if owner.id == bound.id => {
                            bound.bindings.push((index, self.ty(env, &binding.ty)?));
                        }
                        GenericArgument::AssocType(binding) => {
                            owner.bindings = vec![(index, self.ty(env, &binding.ty)?)];
                            bounds.push(owner);
                        }
                        GenericArgument::Constraint(constraint) => {
                            let ty = Shape::Projection(owner.id, index).of(owner.arguments);
                            for path in trait_paths(&constraint.bounds) {
                                self.add_bound(env, &ty, path, bounds)?;
                            }
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        bounds.insert(at, bound);
        Ok(())
    }

    pub fn signature(&mut self, id: FunctionId) -> Result<Rc<Signature>> {
        if let Some(known) = &self.functions[id.0].signature {
            return known.clone();
        }
        let name = &self.functions[id.0].syntax.get().sig.ident;
        let resolve = |this: &mut Self| this.resolve_signature(id);
        self.memoised(name, |this| &mut this.functions[id.0].signature, resolve)
    }

    fn resolve_signature(&mut self, id: FunctionId) -> Result<Rc<Signature>> {
        let (syntax, scope) = (self.functions[id.0].syntax.get(), self.functions[id.0].scope);
        let sig = &syntax.sig;
        if let Some(keyword) = sig.asyncness {
            return fail(keyword, "kernels and their helpers cannot be `async`; remove this");
        }
        let outer = self.env_of(scope)?.generics;
        let env = Env { scope, generics: self.generics(&outer, &sig.generics)? };
        let mut bounds = match self.scopes[scope.0].kind {
            ScopeKind::Impl(block) => self.impl_bounds(block)?.to_vec(),
            ScopeKind::Trait(of_trait) => vec![Bound::new(of_trait, outer.identity())],
            _ => Vec::new(),
        };
        bounds.extend(self.clauses(&env, env.generics.inherited_clauses)?);
        let inputs = sig.inputs.iter().map(|input| match input {
            syn::FnArg::Typed(input) => self.ty(&env, &input.ty),
            syn::FnArg::Receiver(receiver) => self.ty(&env, &receiver.ty),
        });
        let inputs = inputs.collect::<Result<_>>()?;
        let (output, opaques) = self.result_of(&env, id, &sig.output)?;
        let lends = self.is_prelude(scope) && has_attribute(&syntax.attributes, "lends");
        Ok(Rc::new(Signature { generics: env.generics, bounds, inputs, output, opaques, lends }))
    }

    /// The trait that a scope holds the declarations of.
    pub fn trait_declaring(&self, scope: ScopeId) -> Option<TraitId> {
        match self.scopes[scope.0].kind {
            ScopeKind::Trait(id) => Some(id),
            _ => None,
        }
    }
}

fn named(name: &syn::Ident) -> syn::Type {
    syn::TypePath { qself: None, path: name.clone().into() }.into()
}

/// The traits among these bounds, apart from those that say nothing of what a type does.
pub(super) fn trait_paths<'a>(
    bounds: impl IntoIterator<Item = &'a TypeParamBound>,
) -> impl Iterator<Item = &'a syn::Path> {
    bounds.into_iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(bound) if !bound.path.is_ident("Sized") => Some(&bound.path),
        _ => None,
    })
}
