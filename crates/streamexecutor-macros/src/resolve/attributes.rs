//! What attributes say about an item.

use syn::punctuated::Punctuated;
use syn::{Attribute, Token};

/// The attributes of a function or a module that are no macros.
const INERT: &[&str] = &[
    "allow",
    "cfg",
    "clippy",
    "cold",
    "deny",
    "deprecated",
    "doc",
    "expect",
    "export_name",
    "forbid",
    "inline",
    "link_section",
    "macro_use",
    "must_use",
    "no_implicit_prelude",
    "no_mangle",
    "path",
    "rustfmt",
    "target_feature",
    "track_caller",
    "unsafe",
    "warn",
];

/// The first attribute that may be a macro, which would give rustc another body.
pub fn rewriting_attribute(attributes: &[Attribute]) -> Option<&syn::Path> {
    let is_inert = |path: &syn::Path| {
        path.segments.first().is_some_and(|first| INERT.iter().any(|name| first.ident == name))
    };
    attributes.iter().map(Attribute::path).find(|path| !is_inert(path))
}

/// Whether the item may be for the host alone, as a test is, and so may use all of Rust.
pub(super) fn may_be_for_the_host(attributes: &[Attribute]) -> bool {
    has_attribute(attributes, "cfg") || rewriting_attribute(attributes).is_some()
}

/// Whether the attributes derive the trait of this name.
pub fn derives(attributes: &[Attribute], name: &str) -> bool {
    derived(attributes).any(|path| path.segments.last().is_some_and(|last| last.ident == name))
}

/// The paths of all that the attributes derive.
pub(super) fn derived(attributes: &[Attribute]) -> impl Iterator<Item = syn::Path> {
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("derive"))
        .filter_map(|a| {
            a.parse_args_with(Punctuated::<syn::Path, Token![,]>::parse_terminated).ok()
        })
        .flatten()
}

pub fn has_attribute(attributes: &[Attribute], name: &str) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident(name))
}
