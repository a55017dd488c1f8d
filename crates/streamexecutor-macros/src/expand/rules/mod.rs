//! Expands the `macro_rules!` that a module defines, since rustc does so only after `#[kernels]`.
//!
//! `calls` walks the module and has `step` expand each call, which puts `marks` on what the macro
//! wrote. `hygiene` then turns those into plain names, and `checks` has rustc confirm each step.

mod calls;
mod checks;
mod definition;
mod formats;
mod fragments;
mod hygiene;
mod marks;
mod step;
#[cfg(test)]
mod tests;
mod tokens;

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Item, ItemMod, parse_quote};

use calls::{Expander, Outcome};

pub struct Expanded {
    /// For rustc: the user's text, but for the calls that make a struct, a module or a kernel.
    pub shown: ItemMod,
    /// For the kernel compiler: plain Rust, in which only the calls that failed are left.
    pub read: ItemMod,
    /// Items that compile only if rustc expands each call in the same way.
    pub checks: TokenStream,
}

pub fn expand(module: &ItemMod, root: &TokenStream) -> Expanded {
    let (mut shown, mut read) = (module.clone(), module.clone());
    let mut search = HasDefinition(false);
    search.visit_item_mod_mut(&mut read);
    if !search.0 {
        return Expanded { shown, read, checks: TokenStream::new() };
    }
    let mut expander = Expander::default();
    let outcomes = expander.module(&mut read);
    hygiene::apply(&mut read, &expander.contexts, &expander.constants);
    if show(&mut shown, &read, &outcomes) {
        // rustc no longer sees the calls that were replaced.
        shown.attrs.insert(0, parse_quote!(#[allow(unused_macros)]));
    }
    let checks = checks::items(root, expander.calls, |id| &expander.definitions[id]);
    Expanded { shown, read, checks }
}

struct HasDefinition(bool);

impl VisitMut for HasDefinition {
    fn visit_item_macro_mut(&mut self, item: &mut syn::ItemMacro) {
        self.0 |= item.ident.is_some();
        visit_mut::visit_item_macro_mut(self, item);
    }
}

/// Replaces the calls whose items `#[kernels]` has to change, and tells whether there were any.
fn show(shown: &mut ItemMod, read: &ItemMod, outcomes: &[Outcome]) -> bool {
    let (Some((_, items)), Some((_, read))) = (&mut shown.content, &read.content) else {
        return false;
    };
    let (mut rest, mut is_changed) = (&read[..], false);
    for (mut item, outcome) in std::mem::take(items).into_iter().zip(outcomes) {
        let produced = rest.split_off(..outcome.items).unwrap_or_default();
        match (&mut item, produced) {
            (Item::Macro(_), _) if produced.iter().any(needs_changes) => {
                items.extend(produced.iter().map(without_lints));
                is_changed = true;
                continue;
            }
            (Item::Mod(shown), [Item::Mod(read)]) => {
                is_changed |= show(shown, read, &outcome.inner)
            }
            _ => {}
        }
        items.push(item);
    }
    is_changed
}

fn needs_changes(item: &Item) -> bool {
    match item {
        Item::Fn(function) => function.attrs.iter().any(|it| it.path().is_ident("kernel")),
        item => matches!(item, Item::Struct(_) | Item::Mod(_)),
    }
}

/// Allows what expansion leaves behind, and rustc would take for the user's own writing.
fn without_lints(item: &Item) -> Item {
    let mut item = item.clone();
    if let Item::Const(syn::ItemConst { attrs, .. })
    | Item::Fn(syn::ItemFn { attrs, .. })
    | Item::Impl(syn::ItemImpl { attrs, .. })
    | Item::Mod(syn::ItemMod { attrs, .. })
    | Item::Trait(syn::ItemTrait { attrs, .. }) = &mut item
    {
        let lints = quote!(non_snake_case, redundant_semicolons, unused_braces, unused_parens);
        attrs.insert(0, parse_quote!(#[allow(#lints, clippy::complexity, clippy::style)]));
    }
    item
}

fn last_name(call: &syn::Macro) -> String {
    call.path.segments.last().map(|last| marks::name(&last.ident)).unwrap_or_default()
}
