//! A module's syntax, and how the modules of one compilation find each other.
//!
//! Each module exports its tokens through a `macro_rules!`. An importing module calls that macro,
//! which hands the tokens back to the compiler after those gathered so far, until none is missing.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Result, Token, parenthesized};

use super::{CURRENT, ModuleId, fail, segments};

/// Written as `ID (ARGUMENTS) mod name { .. }`.
pub struct Source {
    /// Tells the module from all others, whatever path leads to it.
    pub id: syn::Ident,
    pub arguments: Arguments,
    pub module: syn::ItemMod,
}

/// What stands in `#[kernels(..)]`.
#[derive(Default)]
pub struct Arguments {
    pub imports: Vec<syn::Path>,
}

impl Parse for Arguments {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut imports = Vec::new();
        for argument in Punctuated::<syn::Meta, Token![,]>::parse_terminated(input)? {
            match argument {
                syn::Meta::List(list) if list.path.is_ident("import") => {
                    imports.extend(list.parse_args_with(|input: ParseStream<'_>| {
                        input.parse_terminated(syn::Path::parse_mod_style, Token![,])
                    })?);
                }
                _ => return fail(argument, "expected `import(path::to::module)`"),
            }
        }
        Ok(Arguments { imports })
    }
}

impl Parse for Source {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let id = input.parse()?;
        let arguments;
        parenthesized!(arguments in input);
        Ok(Source { id, arguments: arguments.parse()?, module: input.parse()? })
    }
}

impl Source {
    pub fn items(&self) -> &[syn::Item] {
        self.module.content.as_ref().map_or(&[], |(_, items)| items)
    }
}

/// A module's place among the others.
pub struct Link {
    /// Indexes the sources.
    pub source: usize,
    /// Leads from the current module to this one's items.
    pub prefix: TokenStream,
    pub imports: Vec<(Vec<String>, ModuleId)>,
}

pub enum Linked {
    /// One for each distinct module, starting with the current one.
    Complete(Vec<Link>),
    /// The next source must come from the hidden module at this path.
    Missing(TokenStream),
}

/// The hidden child of a `#[kernels]` module. Its name has the module's own in it, so that glob
/// re-exports of two such modules do not clash.
pub fn hidden_name(module: &syn::Ident) -> syn::Ident {
    format_ident!("__kernels_{module}", span = Span::call_site().located_at(module.span()))
}

/// The hidden module that lets all of a `#[kernels]` module name what a nested one makes visible.
pub fn passage_name(nested: &str) -> syn::Ident {
    format_ident!("__within_{nested}")
}

/// The name under which a module's hidden child re-exports one of its imports.
pub fn import_name(index: usize) -> syn::Ident {
    format_ident!("import{index}")
}

/// Replays the breadth-first walk over imports in which the sources were gathered.
pub fn link(sources: &[Source]) -> Linked {
    let mut links = vec![Link { source: 0, prefix: quote!(self), imports: Vec::new() }];
    let mut gathered = 1..sources.len();
    let mut importer = 0;
    while importer < links.len() {
        let Source { arguments, module, .. } = &sources[links[importer].source];
        for (index, path) in arguments.imports.iter().enumerate() {
            let (outer, hidden) = (&links[importer].prefix, hidden_name(&module.ident));
            let name = import_name(index);
            let prefix = quote!(#outer::#hidden::#name);
            let Some(source) = gathered.next() else {
                let hidden = path.segments.last().map(|last| hidden_name(&last.ident));
                return Linked::Missing(quote!(#prefix::#hidden));
            };
            let known = links.iter().position(|link| sources[link.source].id == sources[source].id);
            let position = known.unwrap_or_else(|| {
                links.push(Link { source, prefix, imports: Vec::new() });
                links.len() - 1
            });
            links[importer].imports.push((segments(path), ModuleId(CURRENT.0 + position)));
        }
        importer += 1;
    }
    Linked::Complete(links)
}

/// Whether the attribute is `#[kernel]` or `#[kernel(..)]`.
pub fn is_kernel_attribute(attribute: &syn::Attribute) -> bool {
    attribute.path().is_ident("kernel")
}
