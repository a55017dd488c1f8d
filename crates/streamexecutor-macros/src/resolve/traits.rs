//! Traits, and `impl` blocks.

use std::rc::Rc;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{PathArguments, Result};

use super::attributes::has_attribute;
use super::generics::trait_paths;
use super::items::{ImplHeader, Member, Origin, Trait};
use super::library::AMBIENT;
use super::paths::Search;
use super::ty::{Bound, Shape, Ty};
use super::{
    Env, Found, Generics, ImplId, Item, Namespace, Program, ScopeId, ScopeKind, TraitId, fail,
    segments,
};

impl Trait {
    pub(super) fn new(name: String, origin: Origin) -> Self {
        Trait { name, origin, types: Vec::new(), impls: Vec::new(), generics: None, implied: None }
    }
}

impl Program {
    /// The functions and constants of this name that code in `scope` can use. Those of a trait that
    /// is in sight are there once, as the trait declares them.
    pub fn members(&mut self, scope: ScopeId, name: &str) -> Vec<Member> {
        let from = self.module_of(scope);
        let mut members = self.members.get(name).cloned().unwrap_or_default();
        members.retain(|member| {
            let of_trait = self.trait_of_block(member.scope);
            !matches!(member.item, Item::Alias(_))
                && self.sees(scope, member.within)
                && self.reaches(from, self.module_of(member.scope))
                && of_trait.is_none_or(|id| {
                    matches!(self.traits[id.0].origin, Origin::Unseen { home, .. } if self.module_of(home) == from)
                })
        });
        members
    }

    /// The `impl` block that this is the scope of.
    pub fn header(&self, scope: ScopeId) -> Option<Rc<syn::ItemImpl>> {
        match self.scopes[scope.0].kind {
            ScopeKind::Impl(id) => Some(self.impls[id.0].syntax.get()),
            _ => None,
        }
    }

    /// The trait that the `impl` block with this scope is for, unless the block is the prelude's.
    pub fn trait_of_block(&mut self, scope: ScopeId) -> Option<TraitId> {
        let header = (!self.is_prelude(scope)).then(|| self.header(scope))??;
        let (path, outer) = (&header.trait_.as_ref()?.1, self.scopes[scope.0].parent?);
        let id = self.trait_at(outer, path)?;
        // The runtime's traits are sealed, so this is another of the same name.
        let library = self.trait_scope(id).and_then(|scope| self.library_of(scope));
        Some(match library {
            Some("thread" | "witness") => self.unseen(outer, segments(path), path),
            _ => id,
        })
    }

    pub(super) fn impl_generics(&mut self, id: ImplId) -> Result<Rc<Generics>> {
        let (syntax, scope) = (self.impls[id.0].syntax.get(), self.impls[id.0].scope);
        let resolve = |this: &mut Self| this.generics(&Generics::none(scope), &syntax.generics);
        self.memoised(syntax.impl_token, |this| &mut this.impls[id.0].generics, resolve)
    }

    pub fn impl_header(&mut self, id: ImplId) -> Result<Rc<ImplHeader>> {
        if let Some(known) = &self.impls[id.0].header {
            return known.clone();
        }
        let (syntax, scope) = (self.impls[id.0].syntax.get(), self.impls[id.0].scope);
        let resolve = |this: &mut Self| {
            let env = this.env_of(scope)?;
            let owner = this.ty(&env, &syntax.self_ty)?;
            let of_trait = match (&syntax.trait_, this.trait_of_block(scope)) {
                (Some((_, path, _)), Some(id)) => Some(this.bound_of(&env, id, path, &owner)?),
                (Some((_, path, _)), None) => Some(this.trait_ref(&env, path, &owner)?),
                (None, _) => None,
            };
            Ok(Rc::new(ImplHeader { generics: env.generics, owner, of_trait }))
        };
        self.memoised(syntax.impl_token, |this| &mut this.impls[id.0].header, resolve)
    }

    /// What the generics of an `impl` block must meet.
    pub fn impl_bounds(&mut self, id: ImplId) -> Result<Rc<[Bound]>> {
        if let Some(known) = &self.impls[id.0].bounds {
            return known.clone();
        }
        let (syntax, scope) = (self.impls[id.0].syntax.get(), self.impls[id.0].scope);
        let resolve = |this: &mut Self| {
            let env = this.env_of(scope)?;
            Ok(this.clauses(&env, 0)?.into())
        };
        self.memoised(syntax.impl_token, |this| &mut this.impls[id.0].bounds, resolve)
    }

    pub fn impls_of(&mut self, id: TraitId) -> Vec<ImplId> {
        for block in std::mem::take(&mut self.unsorted) {
            if let Some(of_trait) = self.trait_of_block(self.impls[block.0].scope) {
                self.traits[of_trait.0].impls.push(block);
            }
        }
        self.traits[id.0].impls.clone()
    }

    /// The type that an `impl` block gives an associated type of its trait.
    pub fn associated_type(&mut self, block: ImplId, name: &str) -> Option<Result<Ty>> {
        match *self.impls[block.0].items.get(name)? {
            Item::Alias(id) => Some(self.alias(id).map(|(_, ty)| ty)),
            _ => None,
        }
    }

    /// Brings in the trait of an `impl` block, which is in scope throughout that block.
    pub fn trait_import(&self, block: ScopeId) -> Option<TokenStream> {
        let path = without_arguments(&self.header(block)?.trait_.as_ref()?.1);
        Some(quote!(use #path as _;))
    }

    /// The trait at this path, if it is one at all.
    pub fn trait_at(&mut self, scope: ScopeId, path: &syn::Path) -> Option<TraitId> {
        // Kernels need not tell the three kinds of closure apart.
        if matches!(path.segments.last()?.arguments, PathArguments::Parenthesized(_)) {
            return Some(self.lang_trait("Callable"));
        }
        match self.find(scope, &segments(path), Namespace::Type) {
            Found::Item(Item::Trait(id)) => Some(id),
            Found::Item(_) => None,
            Found::Outside(full) => Some(self.unseen(scope, full, path)),
        }
    }

    fn unseen(&mut self, scope: ScopeId, full: Vec<String>, written: &syn::Path) -> TraitId {
        let home = self.home_of(scope);
        let known = self.traits.iter().position(|known| {
            matches!(&known.origin, Origin::Unseen { home: a, full: b, .. } if *a == home && *b == full)
        });
        TraitId(known.unwrap_or_else(|| {
            let (name, written) =
                (full.last().cloned().unwrap_or_default(), without_arguments(written));
            self.traits.push(Trait::new(name, Origin::Unseen { home, full, written }));
            self.traits.len() - 1
        }))
    }

    pub fn is_unseen(&self, id: TraitId) -> bool {
        self.trait_scope(id).is_none()
    }

    pub fn trait_scope(&self, id: TraitId) -> Option<ScopeId> {
        match self.traits[id.0].origin {
            Origin::Declared { scope, .. } => Some(scope),
            Origin::Unseen { .. } => None,
        }
    }

    pub fn trait_syntax(&self, id: TraitId) -> Option<Rc<syn::ItemTrait>> {
        match &self.traits[id.0].origin {
            Origin::Declared { syntax, .. } => Some(syntax.get()),
            Origin::Unseen { .. } => None,
        }
    }

    /// The name of a trait of the prelude.
    pub fn lang_name(&self, id: TraitId) -> Option<&str> {
        self.trait_scope(id).filter(|&scope| self.is_prelude(scope))?;
        Some(&self.traits[id.0].name)
    }

    /// Whether it stands for inherent methods that a family of types has in Rust.
    pub fn is_inherent(&self, id: TraitId) -> bool {
        self.lang_name(id).is_some()
            && self.trait_syntax(id).is_some_and(|syntax| has_attribute(&syntax.attrs, "inherent"))
    }

    pub fn trait_generics(&mut self, id: TraitId) -> Result<Rc<Generics>> {
        let (Some(scope), Some(syntax)) = (self.trait_scope(id), self.trait_syntax(id)) else {
            return Ok(Rc::new(Generics::of_trait(self.here, [])));
        };
        let resolve = |this: &mut Self| {
            this.generics(&Generics::of_trait(scope, &syntax.supertraits), &syntax.generics)
        };
        self.memoised(&syntax.ident, |this| &mut this.traits[id.0].generics, resolve)
    }

    /// What follows from a type's having the trait, in terms of the trait's generics.
    pub fn implied(&mut self, id: TraitId) -> Result<Rc<[Bound]>> {
        let (Some(scope), Some(syntax)) = (self.trait_scope(id), self.trait_syntax(id)) else {
            return Ok(Rc::new([]));
        };
        let resolve = |this: &mut Self| {
            let env = this.env_of(scope)?;
            let mut bounds = this.clauses(&env, 0)?;
            for (index, item) in syntax.items.iter().enumerate() {
                let syn::TraitItem::Type(item) = item else { continue };
                let ty = Shape::Projection(id, index).of(env.generics.identity());
                for path in trait_paths(&item.bounds) {
                    this.add_bound(&env, &ty, path, &mut bounds)?;
                }
            }
            Ok(bounds.into())
        };
        self.memoised(&syntax.ident, |this| &mut this.traits[id.0].implied, resolve)
    }

    /// The trait at this path, with the arguments that it has for `owner`.
    pub fn trait_ref(&mut self, env: &Env, path: &syn::Path, owner: &Ty) -> Result<Bound> {
        match self.trait_at(env.scope, path) {
            Some(id) => self.bound_of(env, id, path, owner),
            None => fail(path, "this is not a trait"),
        }
    }

    fn bound_of(&mut self, env: &Env, id: TraitId, path: &syn::Path, owner: &Ty) -> Result<Bound> {
        let mut arguments = vec![owner.clone()];
        match path.segments.last().map_or(&PathArguments::None, |last| &last.arguments) {
            PathArguments::Parenthesized(call) => {
                let inputs = call.inputs.iter().map(|input| self.ty(env, input));
                arguments.push(Shape::Tuple.of(inputs.collect::<Result<Vec<_>>>()?));
            }
            PathArguments::AngleBracketed(list) if self.is_unseen(id) => {
                for argument in &list.args {
                    if let syn::GenericArgument::Type(ty) = argument {
                        arguments.push(self.ty(env, ty).unwrap_or(Ty::Never));
                    }
                }
            }
            written => {
                let generics = self.trait_generics(id)?;
                self.add_arguments(env, &generics, written, path, &mut arguments)?;
            }
        }
        Ok(Bound::new(id, arguments))
    }

    /// The trait, or the supertrait, that declares an associated type, and the type's number there.
    pub fn declaring(&mut self, bound: &Bound, name: &str) -> Result<Option<(Bound, usize)>> {
        if let Some(index) = self.traits[bound.id.0].types.iter().position(|own| own == name) {
            return Ok(Some((Bound::new(bound.id, bound.arguments.clone()), index)));
        }
        let Some(scope) = self.trait_scope(bound.id) else { return Ok(None) };
        let env = self.env_of(scope)?;
        let found = self.deeper(&env.generics.params[0].name, |this| {
            this.among_clauses(&env, &Ty::Param(0), name)
        })?;
        Ok(found.map(|(owner, index)| (owner.substitute(&bound.arguments), index)))
    }

    /// The same, for the traits that the clauses in force give a parameter.
    pub(super) fn among_clauses(
        &mut self,
        env: &Env,
        ty: &Ty,
        name: &str,
    ) -> Result<Option<(Bound, usize)>> {
        let Ty::Param(index) = *ty else { return Ok(None) };
        let own = &env.generics.params[index].name;
        for clause in &env.generics.clauses {
            // Its arguments may name this very type, so they wait until the trait is known to have it.
            if matches!(&clause.0, syn::Type::Path(ty) if ty.qself.is_none() && ty.path.is_ident(own))
                && let Some(id) = self.trait_at(env.scope, &clause.1)
                && self.declaring(&Bound::new(id, []), name)?.is_some()
            {
                let bound = self.trait_ref(env, &clause.1, ty)?;
                return self.declaring(&bound, name);
            }
        }
        Ok(None)
    }

    /// Whether a trait is known to be in scope. A glob import from outside may bring in others.
    pub fn is_in_scope(&mut self, scope: ScopeId, id: TraitId) -> bool {
        self.is_ambient(scope, id) || self.import_of(scope, id).is_some()
    }

    /// A name that can only mean the trait if that is in scope, unless it is in scope without one.
    pub fn name_in_scope(&mut self, scope: ScopeId, id: TraitId) -> Option<syn::Ident> {
        if self.is_ambient(scope, id) {
            return None;
        }
        let name = self.import_of(scope, id).unwrap_or_else(|| self.traits[id.0].name.clone());
        syn::parse_str(&format!("r#{name}")).ok()
    }

    /// Whether the trait needs no import here.
    fn is_ambient(&mut self, scope: ScopeId, id: TraitId) -> bool {
        let enclosing = Vec::from_iter(self.enclosing(scope));
        self.lang_name(id).is_some_and(|name| AMBIENT.contains(&name) || self.is_prelude(scope))
            || enclosing
                .into_iter()
                .any(|outer| self.trait_of_block(outer).or(self.trait_declaring(outer)) == Some(id))
    }

    /// The name that a declaration or an import gives the trait.
    fn import_of(&self, scope: ScopeId, id: TraitId) -> Option<String> {
        let means_it = |name: &String| {
            let mut search = Search::new();
            match self.follow(scope, std::slice::from_ref(name), Namespace::Type, &mut search) {
                Some(Found::Item(item)) => item == Item::Trait(id) && !search.is_unfounded,
                Some(Found::Outside(path)) => {
                    matches!(&self.traits[id.0].origin, Origin::Unseen { full, .. } if *full == path)
                }
                None => false,
            }
        };
        // A nested module may get its outer one's imports through `use super::*`.
        let scopes = self.enclosing(scope).chain(self.outward(self.home_of(scope)).skip(1));
        let imported = scopes.flat_map(|id| self.scopes[id.0].uses.keys());
        imported.chain([&self.traits[id.0].name]).filter(|name| means_it(name)).max().cloned()
    }
}

pub(super) fn without_arguments(path: &syn::Path) -> syn::Path {
    let mut path = path.clone();
    path.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
    path
}
