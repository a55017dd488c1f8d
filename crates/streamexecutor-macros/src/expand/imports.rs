//! The hidden items through which one `#[kernels]` module reads another.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Item, UseTree};

use super::modules::{as_kernel, with_content};
use crate::resolve::source::{Source, hidden_name, import_name};

/// The macro that exports the module's tokens, the type that holds its hoisted constants, and a
/// public path to each module that it imports.
pub fn plumbing(source: &Source) -> TokenStream {
    let (id, name, paths) = (&source.id, &source.module.ident, &source.arguments.imports);
    let items = without_dollars(exported(source.items()));
    let hidden = hidden_name(name);
    // A path that starts with a plain name may mean a module beside this one.
    let beside = paths.iter().any(is_bare).then(|| {
        quote!(
            use super::super::*;
        )
    });
    let mut globs = TokenStream::new();
    let reexports = paths.iter().enumerate().map(|(index, path)| {
        let (import, alias) = (import_name(index), format_ident!("module{index}"));
        if !source.items().iter().any(|item| is_glob_of(item, path)) {
            globs.extend(quote!(#[allow(unused_imports)] use self::#hidden::#import::*;));
        }
        let path = from_child(path);
        // Unlike the module itself, its items can be re-exported whatever their visibility.
        quote!(use #path as #alias; pub mod #import { pub use super::#alias::*; })
    });
    let reexports: TokenStream = reexports.collect();
    quote! {
        #globs
        #[doc(hidden)]
        #[allow(warnings, unused, non_local_definitions, missing_debug_implementations, clippy::all, clippy::pedantic)]
        pub mod #hidden {
            pub enum Constants {}
            // Even a private module's tokens reach another crate, if a public module imports it.
            #[doc(hidden)]
            #[macro_export]
            macro_rules! #id {
                ([$($resume:tt)*] $($gathered:tt)*) => {
                    $($resume)*! { $($gathered)* #id (import(#(#paths),*)) mod #name { #items } }
                };
            }
            pub use #id as export;
            #beside
            #reexports
        }
    }
}

/// The items that an importer can have a use for.
fn exported(items: &[Item]) -> TokenStream {
    let item = |item: &Item| match item {
        Item::Mod(module) if let Some((_, items)) = &module.content => {
            with_content(module, exported(items))
        }
        Item::Mod(_) | Item::Macro(_) => TokenStream::new(),
        _ if as_kernel(item).is_some() => TokenStream::new(),
        _ => item.to_token_stream(),
    };
    items.iter().map(item).collect()
}

/// Asks the hidden module at `hidden` to add its tokens to those gathered, and to resume the compiler.
pub fn fetch(root: &TokenStream, hidden: &TokenStream, gathered: TokenStream) -> TokenStream {
    quote!(#hidden::export! { [#root::__resume_kernels] #gathered })
}

fn starts_with(path: &syn::Path, keywords: &[&str]) -> bool {
    path.segments.first().is_some_and(|first| keywords.iter().any(|word| first.ident == word))
}

fn is_bare(path: &syn::Path) -> bool {
    path.leading_colon.is_none() && !starts_with(path, &["self", "super", "crate", "$crate"])
}

/// The same path, written inside a child module.
fn from_child(path: &syn::Path) -> TokenStream {
    if starts_with(path, &["self", "super"]) {
        let rest = path.segments.iter().skip_while(|segment| segment.ident == "self");
        quote!(super #(::#rest)*)
    } else {
        path.to_token_stream()
    }
}

/// Whether the item is `use ..::module::*`, which a second such import would make an unused one.
fn is_glob_of(item: &Item, module: &syn::Path) -> bool {
    fn search(tree: &UseTree, parent: Option<&syn::Ident>, wanted: &syn::Ident) -> bool {
        match tree {
            UseTree::Path(path) => search(&path.tree, Some(&path.ident), wanted),
            UseTree::Group(group) => group.items.iter().any(|tree| search(tree, parent, wanted)),
            UseTree::Glob(_) => parent == Some(wanted),
            UseTree::Name(_) | UseTree::Rename(_) => false,
        }
    }
    matches!((item, module.segments.last()), (Item::Use(u), Some(last)) if search(&u.tree, None, &last.ident))
}

/// A `$` would be read as part of the exporting macro. It can only belong to a nested
/// `macro_rules!`, whose calls have been expanded.
fn without_dollars(tokens: TokenStream) -> TokenStream {
    let keep = |token| match token {
        TokenTree::Punct(punct) if punct.as_char() == '$' => None,
        TokenTree::Group(group) => {
            let mut copy = Group::new(group.delimiter(), without_dollars(group.stream()));
            copy.set_span(group.span());
            Some(copy.into())
        }
        token => Some(token),
    };
    tokens.into_iter().filter_map(keep).collect()
}
