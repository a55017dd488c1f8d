//! Writes the items of a `#[kernels]` module and of those nested in it, with what is added to each.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Item, ItemFn, ItemMod};

use super::structs;
use crate::resolve::source::{is_kernel_attribute, passage_name};
use crate::resolve::{self, CURRENT, Found, Namespace, Program, ScopeId};

/// The items that the second stage adds to each module.
#[derive(Default)]
pub struct Additions(BTreeMap<ScopeId, TokenStream>);

impl Additions {
    pub fn add(&mut self, scope: ScopeId, items: TokenStream) {
        self.0.entry(scope).or_default().extend(items);
    }

    /// Declares each hoisted constant in the module that it was written in.
    pub fn add_constants(&mut self, program: &Program, hidden: &syn::Ident) {
        let mut constants = Additions::default();
        program.hoisted.values().for_each(|(scope, it)| constants.add(*scope, it.clone()));
        for (scope, constants) in constants.0 {
            self.add(
                scope,
                quote! {
                    #[allow(warnings, unused, trivial_numeric_casts, clippy::all, clippy::pedantic)]
                    #[doc(hidden)]
                    impl #hidden::Constants { #constants }
                },
            );
        }
    }

    /// What the second stage puts in the module.
    pub fn into_items(
        mut self,
        program: &Program,
        module: &ItemMod,
        hidden: &syn::Ident,
    ) -> TokenStream {
        let top = program.scope_of(CURRENT);
        if is_flat(module) {
            self.0.remove(&top).unwrap_or_default()
        } else {
            self.content(program, top, module, hidden)
        }
    }

    fn content(
        &mut self,
        program: &Program,
        scope: ScopeId,
        module: &ItemMod,
        hidden: &syn::Ident,
    ) -> TokenStream {
        let mut output = TokenStream::new();
        for item in content(module) {
            let (Item::Mod(nested), Some(own)) = (item, scope_of(program, scope, item)) else {
                output.extend(definition(item));
                continue;
            };
            let (name, passage) = (&nested.ident, passage_name(&nested.ident.unraw().to_string()));
            let inside = self.content(program, own, nested, hidden);
            output.extend(with_content(
                nested,
                quote!(#inside #[allow(unused_imports)] use super::#hidden;),
            ));
            output.extend(quote! {
                #[doc(hidden)]
                #[allow(warnings, unused, unreachable_pub, clippy::all, clippy::pedantic)]
                pub mod #passage { pub use super::#name::*; }
            });
        }
        output.extend(self.0.remove(&scope));
        output
    }
}

/// Whether no module is nested in it, so that its own items need not wait for the second stage.
pub fn is_flat(module: &ItemMod) -> bool {
    !content(module)
        .iter()
        .any(|item| matches!(item, Item::Mod(nested) if nested.content.is_some()))
}

/// The items of a flat module, apart from its kernels.
pub fn items(module: &ItemMod) -> TokenStream {
    content(module).iter().map(definition).collect()
}

fn definition(item: &Item) -> TokenStream {
    match item {
        Item::Struct(item) => structs::definition(item),
        _ if as_kernel(item).is_some() => TokenStream::new(),
        _ => item.to_token_stream(),
    }
}

/// The module with other items.
pub fn with_content(module: &ItemMod, items: TokenStream) -> TokenStream {
    let ItemMod { attrs, vis, unsafety, mod_token, ident, .. } = module;
    let (inner, outer): (Vec<_>, Vec<_>) =
        attrs.iter().partition(|attribute| matches!(attribute.style, syn::AttrStyle::Inner(_)));
    quote!(#(#outer)* #vis #unsafety #mod_token #ident { #(#inner)* #items })
}

/// Each kernel at any depth with its module, as the compiler reads it and as rustc is to see it.
pub fn kernels<'a>(
    program: &Program,
    scope: ScopeId,
    read: &'a ItemMod,
    shown: &'a ItemMod,
) -> Vec<(ScopeId, &'a ItemFn, &'a ItemFn)> {
    let [own, originals] = [read, shown].map(|module| content(module).iter().filter_map(as_kernel));
    let mut all = Vec::from_iter(own.zip(originals).map(|(own, original)| (scope, own, original)));
    let [own, originals] =
        [read, shown].map(|module| content(module).iter().filter(|it| matches!(it, Item::Mod(_))));
    for pair in own.zip(originals) {
        if let ((Item::Mod(read), Item::Mod(shown)), Some(nested)) =
            (pair, scope_of(program, scope, pair.0))
        {
            all.extend(kernels(program, nested, read, shown));
        }
    }
    all
}

pub fn as_kernel(item: &Item) -> Option<&ItemFn> {
    match item {
        Item::Fn(function) if function.attrs.iter().any(is_kernel_attribute) => Some(function),
        _ => None,
    }
}

fn content(module: &ItemMod) -> &[Item] {
    module.content.as_ref().map_or(&[], |(_, items)| items)
}

/// The scope of a module that is written out in another.
fn scope_of(program: &Program, outer: ScopeId, item: &Item) -> Option<ScopeId> {
    let Item::Mod(ItemMod { ident, content: Some(_), .. }) = item else { return None };
    match program.find(outer, &[ident.unraw().to_string()], Namespace::Type) {
        Found::Item(resolve::Item::Module(scope)) => Some(scope),
        _ => None,
    }
}
