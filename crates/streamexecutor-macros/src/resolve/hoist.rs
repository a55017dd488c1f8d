//! Constant expressions that rustc evaluates in the scope where they were written.
//!
//! Such an expression may name what is private to a function or to another crate, so its own module
//! declares a hidden public constant for it. An importer checks the same tokens again, and so
//! arrives at the same name.

use std::collections::HashSet;
use std::hash::Hash;

use proc_macro2::{Group, Ident, Spacing, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;

use super::text::{fingerprint, text};
use super::ty::Ty;
use super::{CURRENT, ConstId, Namespace, Program, ScopeId, ScopeKind, fail};

impl Program {
    /// Hoists what only an importer may come to ask for: the lengths of arrays, and the constants
    /// that generic code reaches through a trait.
    pub fn hoist_for_importers(&mut self) {
        // What only the host uses may have any type, so errors do not count.
        for id in (0..self.consts.len()).map(ConstId) {
            let scope = self.consts[id.0].scope;
            if self.module_of(scope) == CURRENT
                && let Ok((ty, None)) = self.constant(id)
                && (matches!(ty, Ty::Scalar(_)) || self.trait_of_block(scope).is_some())
            {
                self.hoist_item(id, &ty);
            }
        }
        for id in 0..self.aliases.len() {
            if self.module_of(self.aliases[id].scope) == CURRENT {
                let _ = self.alias(id);
            }
        }
    }

    /// A path to the value of a declared constant, if rustc can give that.
    pub fn hoist_item(&mut self, id: ConstId, ty: &Ty) -> Option<TokenStream> {
        let (scope, name) = (self.consts[id.0].scope, self.consts[id.0].syntax.get().name.clone());
        let is_generic = !self.env_of(scope).ok()?.generics.params.is_empty();
        if is_generic || self.is_prelude(scope) || !self.is_evaluable(ty) {
            return None;
        }
        let path = match self.header(scope).as_ref().map(|header| &header.trait_) {
            Some(Some((_, path, _))) => quote!(<Self as #path>::#name),
            Some(None) => quote!(Self::#name),
            None => quote!(#name),
        };
        Some(self.hoist(scope, path, ty))
    }

    /// A path to the value that a path has in `scope`.
    pub fn hoist_path(&mut self, scope: ScopeId, path: &syn::ExprPath, ty: &Ty) -> TokenStream {
        // Each use of a table is to give the same tokens, or a kernel would hold it twice.
        let scope = match (path.path.get_ident(), ty) {
            (Some(name), Ty::Compound(..)) if path.qself.is_none() => {
                let name = name.unraw().to_string();
                let may_bind = |id: &ScopeId| {
                    !self.scopes[id.0].globs.is_empty()
                        || self.bound_here(*id, &name, Namespace::Value)
                };
                self.enclosing(scope).find(may_bind).unwrap_or(scope)
            }
            _ => scope,
        };
        self.hoist(scope, path, ty)
    }

    /// A path to the value that `expression` has in `scope`, usable in the current module.
    pub fn hoist(&mut self, scope: ScopeId, expression: impl ToTokens, ty: &Ty) -> TokenStream {
        self.hoist_as(scope, text(&expression), expression.into_token_stream(), ty)
    }

    /// The same, with the name made from `key` in place of the expression.
    pub fn hoist_as(
        &mut self,
        scope: ScopeId,
        key: impl Hash,
        value: TokenStream,
        ty: &Ty,
    ) -> TokenStream {
        let mut names_self = false;
        let mut value = without_self(value, &mut names_self);
        let mut context = Vec::new();
        for id in self.enclosing(scope) {
            let mut items = self.scopes[id.0].local_items.clone();
            if let Some(header) = self.header(id) {
                let owner = &header.self_ty;
                items.extend(names_self.then(|| quote!(type __Self = #owner;)));
                items.extend(self.trait_import(id));
            }
            if !items.is_empty() {
                value = quote!({ #items #value });
                context.push((text(items), self.scopes[id.0].place));
            }
        }
        let (module, home) = (self.module_of(scope), self.home_of(scope));
        let within = self.outward(home).filter_map(|id| match &self.scopes[id.0].kind {
            ScopeKind::Module { name, outer: Some(_) } => Some(name.clone()),
            _ => None,
        });
        let key = (key, context, Vec::from_iter(within), self.describe(ty, &[]));
        let name = format_ident!("C{:016X}", fingerprint(key));
        if module == CURRENT {
            let here = std::mem::replace(&mut self.here, home);
            let ty = self.rust_type(ty, &[]);
            self.here = here;
            let declared = quote!(pub const #name: #ty = #value;);
            self.hoisted.insert(name.to_string(), (home, declared));
        }
        let constants = &self.modules[module.0].constants;
        quote!(#constants::#name)
    }
}

/// Refuses a macro that is defined below a call of that name which is left to rustc. A constant that
/// is hoisted to the end of the module would get the new meaning.
pub fn require_settled_macros(items: &[syn::Item]) -> syn::Result<()> {
    fn add_calls(tokens: TokenStream, called: &mut HashSet<Ident>) {
        let mut last = None;
        for token in tokens {
            match (&token, last.take()) {
                (TokenTree::Ident(name), _) => last = Some(name.unraw()),
                (TokenTree::Punct(bang), Some(name))
                    if bang.as_char() == '!' && bang.spacing() == Spacing::Alone =>
                {
                    called.insert(name);
                }
                (TokenTree::Group(group), _) => add_calls(group.stream(), called),
                _ => {}
            }
        }
    }
    if !items.iter().any(|item| matches!(item, syn::Item::Macro(_))) {
        return Ok(());
    }
    let mut called = HashSet::new();
    for item in items {
        match item {
            syn::Item::Macro(syn::ItemMacro { ident: Some(name), .. }) => {
                if called.contains(&name.unraw()) {
                    return fail(name, "the code above has another macro of this name; rename one");
                }
            }
            _ => add_calls(item.to_token_stream(), &mut called),
        }
    }
    Ok(())
}

/// The tokens with `__Self` in place of `Self`, which means another type where they are going.
fn without_self(tokens: TokenStream, found: &mut bool) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(name) if name == "Self" => {
            *found = true;
            Ident::new("__Self", name.span()).into()
        }
        TokenTree::Group(group) => {
            let mut copy = Group::new(group.delimiter(), without_self(group.stream(), found));
            copy.set_span(group.span());
            copy.into()
        }
        token => token,
    };
    tokens.into_iter().map(replace).collect()
}
