//! What `#[kernels]` expands to.
//!
//! Once rustc has evaluated any `cfg`, the first stage writes the module without its kernels. The
//! second adds what needs the imported modules: the kernels, the hoisted constants, the structs'
//! `Pod`, the witnesses and all errors.

mod cfg;
mod imports;
mod instances;
mod kernel;
mod modules;
mod operands;
mod rules;
mod structs;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::parse::ParseStream;
use syn::parse::Parser;
use syn::{Error, Item, ItemMod, Result};

use crate::check::Bodies;
use crate::resolve::source::{Linked, Source, hidden_name, link};
use crate::resolve::text::fingerprint;
use crate::resolve::{
    CURRENT, ConstId, FunctionId, Program, fail, limits, require_settled_macros,
    rewriting_attribute,
};
use crate::witness;
use modules::Additions;

/// The whole expansion, or the call that has rustc evaluate the module's conditions first.
pub fn module(
    root: &TokenStream,
    arguments: TokenStream,
    item: TokenStream,
) -> Result<TokenStream> {
    limits::check_nesting(quote!(#arguments; #item))?;
    let item = parenthesise(item);
    let module = match syn::parse2(item.clone())? {
        Item::Mod(module) if module.content.is_some() => module,
        Item::Mod(module) => return fail(module, "write the module's items here, in `{ .. }`"),
        _ => {
            let message = "`#[kernels]` goes on a `mod`; mark each kernel in it with `#[kernel]`";
            return Err(Error::new(Span::call_site(), message));
        }
    };
    match cfg::questions(&module) {
        questions if questions.is_empty() => first_stage(root, arguments, module),
        questions => Ok(quote!(#[#root::__configured_kernels(#arguments)] #questions #item)),
    }
}

/// Goes on with a module whose conditions rustc has evaluated.
pub fn configured(
    root: &TokenStream,
    arguments: TokenStream,
    item: TokenStream,
) -> Result<TokenStream> {
    let mut module = syn::parse2(item)?;
    cfg::apply(&mut module)?;
    first_stage(root, arguments, module)
}

/// The first stage, and the second too if there are no imports.
fn first_stage(root: &TokenStream, arguments: TokenStream, module: ItemMod) -> Result<TokenStream> {
    let item = module.to_token_stream();
    // Two modules can have the same tokens, as when one macro wrote both.
    static EXPANSIONS: AtomicUsize = AtomicUsize::new(0);
    let place = (std::env::var_os("CARGO_PKG_NAME"), EXPANSIONS.fetch_add(1, Ordering::Relaxed));
    let unique = fingerprint((item.to_string(), place));
    let id = format_ident!("__kernels_{}_{unique:016x}", module.ident);
    let (parsed, mut rest) = match syn::parse2(arguments.clone()) {
        Ok(parsed) => (parsed, TokenStream::new()),
        Err(error) => (Default::default(), error.into_compile_error()),
    };
    if let Some(attribute) = rewriting_attribute(&module.attrs) {
        let message = "kernels cannot see what this attribute does; put it before `#[kernels]`";
        rest.extend(Error::new_spanned(attribute, message).into_compile_error());
    }
    let rules::Expanded { shown, read, checks } = expanded(&module, root);
    let source = Source { id, arguments: parsed, module: read };
    rest.extend([checks, imports::plumbing(&source)]);
    let state = || {
        let id = &source.id;
        quote!(#id (#arguments) #item)
    };
    let second = proceed(root, std::slice::from_ref(&source), &shown, state);
    let items = modules::is_flat(&shown).then(|| modules::items(&shown));
    let outer = quote! {
        // Kernels index because each thread has its own indices, and take what a launch gives them.
        #[allow(clippy::manual_checked_ops, clippy::needless_range_loop, clippy::too_many_arguments)]
        // `Float::erf` has the name of a method that the standard library is yet to make stable.
        #[allow(unstable_name_collisions)]
    };
    let module = modules::with_content(&shown, quote!(#items #rest #second));
    Ok(quote!(#outer #module))
}

/// The module with its own macros expanded.
fn expanded(module: &ItemMod, root: &TokenStream) -> rules::Expanded {
    let mut expanded = rules::expand(module, root);
    cfg::finish(&mut expanded.read);
    expanded
}

/// Goes on with the sources that an imported module's macro has added its own to.
pub fn resume(root: &TokenStream, state: TokenStream) -> Result<TokenStream> {
    limits::check_nesting(state.clone())?;
    let parser = |input: ParseStream<'_>| {
        let mut sources: Vec<Source> = vec![input.parse()?];
        while !input.is_empty() {
            sources.push(input.parse()?);
        }
        Ok(sources)
    };
    let mut sources = parser.parse2(state.clone())?;
    let rules::Expanded { shown, read, .. } = expanded(&sources[0].module, root);
    sources[0].module = read;
    Ok(proceed(root, &sources, &shown, || state))
}

/// The second stage, or the call that fetches the next import.
fn proceed(
    root: &TokenStream,
    sources: &[Source],
    shown: &ItemMod,
    state: impl FnOnce() -> TokenStream,
) -> TokenStream {
    let links = match link(sources) {
        Linked::Complete(links) => links,
        Linked::Missing(hidden) => return imports::fetch(root, &hidden, state()),
    };
    let mut program = Program::new(root.clone(), sources, links);
    let (mut bodies, mut additions) = (Bodies::default(), Additions::default());
    let mut errors = Vec::from_iter(require_settled_macros(sources[0].items()).err());
    check_helpers(&mut program, &mut bodies, 0, &mut errors);
    let (top, checked) = (program.scope_of(CURRENT), program.functions.len());
    for (scope, function, original) in modules::kernels(&program, top, &sources[0].module, shown) {
        program.here = scope;
        additions.add(
            scope,
            kernel::definition(&mut program, &mut bodies, [function, original], &mut errors),
        );
    }
    check_helpers(&mut program, &mut bodies, checked, &mut Vec::new());
    for (scope, items) in structs::implementations(&mut program)
        .into_iter()
        .chain(witness::modules(&mut program, bodies))
    {
        additions.add(scope, items);
    }
    program.hoist_for_importers();
    let hidden = hidden_name(&sources[0].module.ident);
    additions.add_constants(&program, &hidden);
    let mut output = additions.into_items(&program, shown, &hidden);
    // A faulty helper or struct is met again by everything that uses it.
    let mut seen = HashSet::new();
    errors.retain(|error| seen.insert((error.to_string(), format!("{:?}", error.span()))));
    output.extend(errors.into_iter().map(Error::into_compile_error));
    output
}

/// Checks the current module's functions from this one on. That gives them witnesses, and hoists the
/// constants that an importer will look for.
fn check_helpers(
    program: &mut Program,
    bodies: &mut Bodies,
    first: usize,
    errors: &mut Vec<Error>,
) {
    let (mut function, mut constant) = (first, 0);
    // Checking a function adds the items that are inside it.
    while function < program.functions.len() || constant < program.consts.len() {
        if let Some(own) = program.functions.get(function) {
            let always_checked = own.always_checked;
            if program.module_of(own.scope) == CURRENT {
                errors.extend(
                    bodies.get(program, FunctionId(function)).err().filter(|_| always_checked),
                );
            }
            function += 1;
            continue;
        }
        let (id, scope) = (ConstId(constant), program.consts[constant].scope);
        if program.module_of(scope) == CURRENT
            && let Ok((ty, None)) = program.constant(id)
            && (!program.is_evaluable(&ty)
                || program.env_of(scope).is_ok_and(|it| !it.generics.params.is_empty()))
        {
            program.constant_function(id);
        }
        constant += 1;
    }
}

/// Puts real parentheses around the operations that `macro_rules!` substituted. rustc ignores the
/// invisible ones in a macro's output, so `$a * 2` would otherwise change its meaning on the host.
fn parenthesise(tokens: TokenStream) -> TokenStream {
    let mut tokens = tokens.into_iter().peekable();
    let mut output = Vec::new();
    while let Some(token) = tokens.next() {
        let TokenTree::Group(group) = token else {
            output.push(token);
            continue;
        };
        let inner = parenthesise(group.stream());
        // The parser does not look into invisible brackets for a label, or for a statement's end.
        if group.delimiter() == Delimiter::None
            && (syn::parse2::<syn::Lifetime>(inner.clone()).is_ok()
                || syn::parse2::<syn::Block>(inner.clone()).is_ok())
        {
            output.extend(inner);
            continue;
        }
        let is_receiver = matches!(tokens.peek(), Some(TokenTree::Punct(p)) if p.as_char() == '.');
        let needs_parentheses = group.delimiter() == Delimiter::None
            && match syn::parse2(inner.clone()) {
                Ok(syn::Expr::Binary(_) | syn::Expr::Cast(_) | syn::Expr::Range(_)) => true,
                Ok(syn::Expr::Unary(_) | syn::Expr::Reference(_)) => is_receiver,
                _ => false,
            };
        let (delimiter, span) = match needs_parentheses {
            true => (Delimiter::Parenthesis, group.span().resolved_at(Span::call_site())),
            false => (group.delimiter(), group.span()),
        };
        let mut group = Group::new(delimiter, inner);
        group.set_span(span);
        output.push(group.into());
    }
    output.into_iter().collect()
}
