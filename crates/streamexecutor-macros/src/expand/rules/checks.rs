//! Has rustc confirm each step of expansion, with a twin of the macro that gives its text.

use std::collections::{BTreeMap, HashSet};

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};

use super::definition::Rule;
use super::fragments::{self, flat, plain};
use super::step;
use super::tokens::{Budget, is_punct, regroup};

pub struct Call {
    pub definition: usize,
    pub arguments: TokenStream,
    pub span: Span,
}

pub fn items<'a>(
    root: &TokenStream,
    calls: Vec<Call>,
    rules: impl Fn(usize) -> &'a [Rule],
) -> TokenStream {
    let (mut seen, mut checks) = (HashSet::new(), BTreeMap::<_, Vec<_>>::new());
    for Call { definition, arguments, span } in calls {
        let arguments = with_plain_fragments(arguments);
        if seen.insert((definition, arguments.to_string())) {
            let check = check(root, rules(definition), arguments, span);
            checks.entry(definition).or_default().extend(check);
        }
    }
    let item = |(definition, checks): (usize, Vec<TokenStream>)| {
        let rules = rules(definition).iter().map(|rule| {
            let [matcher, transcriber] = rule.written.clone().map(flat);
            quote!((#matcher) => { ::core::stringify!(#transcriber) };)
        });
        quote! {
            #[cfg(not(clippy))]
            #[allow(warnings, long_running_const_eval)]
            const _: () = {
                macro_rules! __twin { #(#rules)* }
                #(#checks)*
            };
        }
    };
    checks.into_iter().map(item).collect()
}

fn check(
    root: &TokenStream,
    rules: &[Rule],
    arguments: TokenStream,
    span: Span,
) -> Option<TokenStream> {
    let ours = flat(step::expand(rules, arguments.clone(), &mut Budget::new(), &mut |_| 0)?);
    let mut opaque = Vec::new();
    let arguments = with_variables(arguments, &mut opaque);
    let (matchers, values): (Vec<_>, Vec<_>) = opaque.into_iter().unzip();
    let message = "the kernel compiler expands this macro differently from rustc; write it out";
    let failure = quote_spanned!(span=> ::core::panic!(#message));
    // Only another macro can make a fragment opaque. A `vis` needs the comma in order to be empty.
    Some(quote! {
        const _: () = {
            macro_rules! __call { (#([#matchers,])*) => { __twin!(#arguments) }; }
            if !#root::witness::same_tokens(__call!(#([#values,])*), ::core::stringify!(#ours)) {
                #failure
            }
        };
    })
}

/// Takes off the marks, and leaves no fragment inside another.
fn with_plain_fragments(tokens: TokenStream) -> TokenStream {
    let simplify = |token: TokenTree| match (fragments::open(&token), token) {
        (Some((kind, inner)), _) => fragments::wrap(&kind, &Vec::from_iter(plain(inner))),
        (_, TokenTree::Group(group)) => vec![regroup(&group, with_plain_fragments(group.stream()))],
        (_, token) => vec![super::marks::unmarked(token)],
    };
    tokens.into_iter().flat_map(simplify).collect()
}

/// Puts a variable in place of each fragment and each `$`, and lists its matcher and its tokens.
fn with_variables(
    tokens: TokenStream,
    opaque: &mut Vec<(TokenStream, TokenStream)>,
) -> TokenStream {
    let replace = |token: TokenTree| {
        let dollar = is_punct(Some(&token), '$').then(|| ("tt".to_owned(), quote!($)));
        match (dollar.or_else(|| fragments::open(&token)), token) {
            (Some((kind, inner)), _) => {
                let (name, kind) = (format_ident!("f{}", opaque.len()), format_ident!("{kind}"));
                opaque.push((quote!($#name:#kind), inner));
                quote!($#name)
            }
            (_, TokenTree::Group(group)) => {
                regroup(&group, with_variables(group.stream(), opaque)).into()
            }
            (_, token) => token.into(),
        }
    };
    tokens.into_iter().map(replace).collect()
}
