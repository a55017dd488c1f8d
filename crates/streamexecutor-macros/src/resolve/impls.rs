//! Traits, and the items of `impl` blocks.

use std::rc::Rc;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{GenericArgument, PathArguments, Result};

use super::ty::{Ty, is_std_constant};
use super::{
    CURRENT, Env, Found, Item, Member, ModuleId, Namespace, Program, ScopeId, fail, segments,
};

/// The traits of `core` and of the runtime that kernels know, by module.
const LIBRARY: &[(&str, &str)] = &[
    ("ops", "Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not"),
    ("ops", "AddAssign SubAssign MulAssign DivAssign RemAssign"),
    ("ops", "BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign"),
    ("cmp", "PartialEq PartialOrd Ord"),
    ("convert", "From Into"),
    ("clone", "Clone"),
    ("default", "Default"),
    ("iter", "Iterator"),
    ("thread", "Scalar Float FloatStorage"),
    ("bytemuck", "Zeroable"),
    ("witness", "Arithmetic Real"),
];

#[derive(Clone, PartialEq)]
pub enum Trait {
    /// One that [`LIBRARY`] lists.
    Library(&'static str),
    /// Declared in a `#[kernels]` module.
    Declared(usize),
    /// Declared elsewhere, and known only by its path from this module.
    Unseen(ModuleId, Vec<String>),
}

/// A trait with its arguments.
#[derive(Clone)]
pub struct TraitRef {
    pub id: Trait,
    pub arguments: Vec<Ty>,
    /// Names the trait in the current module.
    pub path: TokenStream,
}

/// An item of an `impl` block.
#[derive(Clone)]
pub struct Associated {
    pub owner: Ty,
    pub of_trait: Option<TraitRef>,
    pub item: Item,
}

impl Trait {
    /// The library's trait of this name, whatever its case and underscores: `add_assign` will do.
    pub fn library(name: &str) -> Option<Trait> {
        let name = name.replace('_', "");
        let mut names = LIBRARY.iter().flat_map(|(_, names)| names.split(' '));
        names.find(|known| known.eq_ignore_ascii_case(&name)).map(Trait::Library)
    }

    fn module(&self) -> Option<&'static str> {
        let Trait::Library(name) = self else { return None };
        let has = |names: &str| names.split(' ').any(|known| known == *name);
        LIBRARY.iter().find(|(_, names)| has(names)).map(|&(module, _)| module)
    }
}

impl Program {
    /// The items of this name that code in `scope` can use.
    pub fn members(&mut self, scope: ScopeId, name: &str) -> Vec<Associated> {
        let from = self.module_of(scope);
        let mut members = self.members.get(name).cloned().unwrap_or_default();
        members.retain(|member| match self.module_of(member.scope) {
            module if module == from => true,
            module => member.exported && self.reaches(from, module),
        });
        let resolve = |Member { scope: block, item, .. }| {
            let (owner, of_trait) = self.implemented(block).ok()?;
            let is_nameable = match of_trait.as_ref().map(|of| &of.id) {
                Some(Trait::Unseen(module, _)) => *module == from,
                _ => true,
            };
            is_nameable.then_some(Associated { owner, of_trait, item })
        };
        members.into_iter().filter_map(resolve).collect()
    }

    /// The method of a trait of the library, if any module implements that for this type.
    pub fn own_method(&mut self, ty: &Ty, library: &'static str, name: &str) -> Option<Item> {
        let is_it = |of: &TraitRef| of.id == Trait::Library(library);
        let mut members = self.members(self.scope_of(CURRENT), name).into_iter();
        let own = members.find(|m| m.owner == *ty && m.of_trait.as_ref().is_some_and(is_it));
        own.map(|member| member.item)
    }

    /// The `impl` block that a function stands in.
    pub fn header(&self, scope: ScopeId) -> Option<Rc<syn::ItemImpl>> {
        self.scopes[scope.0].header.clone()
    }

    /// The type that an `impl` block is for, and its trait.
    pub fn implemented(&mut self, block: ScopeId) -> Result<(Ty, Option<TraitRef>)> {
        let env = block.into();
        let owner = self.ty(&env, &syn::parse_quote!(Self))?;
        let header = self.header(block);
        let of_trait = match header.as_ref().and_then(|header| header.trait_.as_ref()) {
            Some((_, path, _)) => {
                let mut of_trait = self.trait_ref(&env, path, &owner)?;
                // The runtime's traits are sealed, so this is another of the same name.
                if matches!(of_trait.id.module(), Some("thread" | "witness")) {
                    of_trait.id = Trait::Unseen(self.module_of(block), segments(path));
                    of_trait.path = without_arguments(path).into_token_stream();
                }
                Some(of_trait)
            }
            None => None,
        };
        Ok((owner, of_trait))
    }

    /// Brings in the trait of an `impl` block, which is in scope throughout that block.
    pub fn trait_import(&self, block: ScopeId) -> Option<TokenStream> {
        let path = without_arguments(&self.scopes[block.0].header.as_ref()?.trait_.as_ref()?.1);
        Some(quote!(use #path as _;))
    }

    /// The trait at this path, if it is one at all.
    pub fn trait_at(&self, scope: ScopeId, path: &[String]) -> Option<Trait> {
        let full = match self.find(scope, path, Namespace::Type) {
            Found::Item(Item::Trait(id)) => return Some(Trait::Declared(id)),
            Found::Item(_) => return None,
            Found::Outside(full) => full,
        };
        let (name, prefix) = full.split_last()?;
        let known = Trait::library(name).filter(|known| {
            let is_plausible = match prefix.last() {
                Some(last) => last == "super" || last == "crate" || known.module() == Some(last),
                None => true,
            };
            matches!(known, Trait::Library(exact) if exact == name)
                && (is_plausible || known.module() == Some("thread"))
        });
        Some(known.unwrap_or(Trait::Unseen(self.module_of(scope), full)))
    }

    /// The trait at this path, with the arguments that it has for `owner`.
    pub fn trait_ref(&mut self, env: &Env, path: &syn::Path, owner: &Ty) -> Result<TraitRef> {
        let Some(id) = self.trait_at(env.scope, &segments(path)) else {
            return fail(path, "this is not a trait");
        };
        let mut arguments = Vec::new();
        if let Some(PathArguments::AngleBracketed(list)) =
            path.segments.last().map(|s| &s.arguments)
        {
            for argument in &list.args {
                match argument {
                    GenericArgument::Lifetime(_) | GenericArgument::AssocType(_) => {}
                    GenericArgument::Type(ty) => arguments.push(self.ty(env, ty)?),
                    _ => return fail(argument, "in kernels, a trait's arguments are types"),
                }
            }
        }
        let has_right_side = matches!(id.module(), Some("ops" | "cmp"))
            && !matches!(id, Trait::Library("Neg" | "Not" | "Ord"));
        if has_right_side && arguments.is_empty() {
            arguments.push(owner.clone());
        }
        let path = match &id {
            Trait::Library(name) => self.library_trait(name, []).path,
            Trait::Declared(index) => {
                let (module, name) = &self.traits[*index];
                let prefix = &self.modules[module.0].prefix;
                quote!(#prefix::#name)
            }
            Trait::Unseen(..) => without_arguments(path).into_token_stream(),
        };
        Ok(TraitRef { id, arguments, path })
    }

    pub fn library_trait(&self, name: &'static str, arguments: impl Into<Vec<Ty>>) -> TraitRef {
        let (id, root) = (Trait::Library(name), &self.root);
        let module = id.module().expect("the library has this trait");
        let is_ours = matches!(module, "thread" | "bytemuck" | "witness");
        let [module, name] = [module, name].map(|word| syn::Ident::new(word, Span::call_site()));
        let path =
            if is_ours { quote!(#root::#module::#name) } else { quote!(::core::#module::#name) };
        TraitRef { id, arguments: arguments.into(), path }
    }

    /// The trait in `<Type as Trait>::name`.
    pub fn qualifier(
        &mut self,
        env: &Env,
        path: &syn::ExprPath,
        owner: &Ty,
    ) -> Result<Option<TraitRef>> {
        let Some(count @ 1..) = path.qself.as_ref().map(|qself| qself.position) else {
            return Ok(None);
        };
        let segments = path.path.segments.iter().take(count).cloned().collect();
        let path = syn::Path { leading_colon: path.path.leading_colon, segments };
        self.trait_ref(env, &path, owner).map(Some)
    }

    /// The constant of an `impl` block that the path, which ends in `name`, means for this owner.
    pub fn associated_constant(
        &mut self,
        env: &Env,
        path: &syn::ExprPath,
        owner: &Ty,
        name: &str,
    ) -> Result<Option<Associated>> {
        let qualifier = self.qualifier(env, path, owner)?;
        let mut members = self.members(env.scope, name);
        members.retain(|member| match (&qualifier, &member.of_trait) {
            _ if member.owner != *owner => false,
            (Some(wanted), Some(of)) => wanted.id == of.id && wanted.arguments == of.arguments,
            (Some(_), None) => false,
            (None, _) => !matches!(owner, Ty::Scalar(scalar) if is_std_constant(*scalar, name)),
        });
        Ok(members.into_iter().min_by_key(|member| {
            member.of_trait.as_ref().map(|of| !self.is_in_scope(env.scope, &of.id))
        }))
    }

    /// Whether a trait is known to be in scope. A glob import from outside may bring in others.
    pub fn is_in_scope(&self, scope: ScopeId, id: &Trait) -> bool {
        self.is_ambient(scope, id) || self.import_of(scope, id).is_some()
    }

    /// A name that can only mean the trait if that is in scope, unless it is in scope without one.
    pub fn name_in_scope(&self, scope: ScopeId, id: &Trait) -> Option<syn::Ident> {
        if self.is_ambient(scope, id) {
            return None;
        }
        let name = self.import_of(scope, id).unwrap_or_else(|| self.trait_name(id));
        syn::parse_str(&format!("r#{name}")).ok()
    }

    fn trait_name(&self, id: &Trait) -> String {
        match id {
            Trait::Library(name) => (*name).to_owned(),
            Trait::Declared(index) => self.traits[*index].1.unraw().to_string(),
            Trait::Unseen(_, path) => path.last().cloned().unwrap_or_default(),
        }
    }

    /// Whether the trait is in Rust's prelude, or is the one being implemented.
    fn is_ambient(&self, scope: ScopeId, id: &Trait) -> bool {
        matches!(id.module(), Some("cmp" | "convert" | "clone" | "default" | "iter"))
            || self.enclosing(scope).any(|block| self.written_trait(block, id).is_some())
    }

    /// The path with which an `impl` block names this trait, if it is for that.
    fn written_trait(&self, block: ScopeId, id: &Trait) -> Option<Vec<String>> {
        let path = segments(&self.scopes[block.0].header.as_ref()?.trait_.as_ref()?.1);
        (self.trait_at(block, &path).as_ref() == Some(id)).then_some(path)
    }

    /// The name that a declaration or an import gives the trait.
    fn import_of(&self, scope: ScopeId, id: &Trait) -> Option<String> {
        let means_it =
            |name: &String| self.trait_at(scope, std::slice::from_ref(name)).as_ref() == Some(id);
        let scopes = || self.enclosing(scope).map(|id| &self.scopes[id.0]);
        if let Some(name) = scopes().flat_map(|s| s.uses.keys()).filter(|n| means_it(n)).max() {
            return Some(name.clone());
        }
        // Any name that is not found may be a trait from outside, so such a one needs evidence.
        let mut globs = scopes().flat_map(|names| &names.globs);
        let mut blocks = (0..self.scopes.len()).map(ScopeId);
        let is_evident = matches!(id, Trait::Declared(_))
            || globs.any(|glob| glob.target.last().map(String::as_str) == id.module())
            || blocks.any(|block| {
                self.module_of(block) == self.module_of(scope)
                    && self.written_trait(block, id).is_some_and(|path| path.len() == 1)
            });
        Some(self.trait_name(id)).filter(|name| is_evident && means_it(name))
    }
}

fn without_arguments(path: &syn::Path) -> syn::Path {
    let mut path = path.clone();
    path.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
    path
}
