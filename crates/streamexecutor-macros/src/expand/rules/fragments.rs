//! What `$name:kind` matches, and how it stays in one piece afterwards: as an invisible group that
//! starts with the name of its kind.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Pat, Token};

use super::marks::{is_keyword, unmarked};
use super::tokens::{Budget, is_punct, regroup, token_len};

const TAG: &str = "__kernels_fragment_";

/// Makes the tokens opaque to other macros, if Rust does so for their kind.
pub fn wrap(kind: &str, tokens: &[TokenTree]) -> Vec<TokenTree> {
    let kind = kind.trim_end_matches("_2021").trim_end_matches("_param");
    let is_wrapped = matches!(tokens, [only] if open(only).is_some_and(|(own, _)| own == kind));
    if is_wrapped || matches!(kind, "ident" | "lifetime" | "tt") {
        return tokens.to_vec();
    }
    let tag = Ident::new(&format!("{TAG}{kind}"), Span::call_site());
    let mut group = Group::new(Delimiter::None, quote!(#tag #(#tokens)*));
    group.set_span(tokens.first().map_or(group.span(), TokenTree::span));
    vec![group.into()]
}

/// The kind and the tokens of an opaque fragment.
pub fn open(token: &TokenTree) -> Option<(String, TokenStream)> {
    let TokenTree::Group(group) = token else { return None };
    let mut tokens = (group.delimiter() == Delimiter::None).then(|| group.stream())?.into_iter();
    let TokenTree::Ident(tag) = tokens.next()? else { return None };
    Some((tag.to_string().strip_prefix(TAG)?.to_owned(), tokens.collect()))
}

/// How many of the tokens make a fragment of this kind.
pub fn len(kind: &str, tokens: &[TokenTree], budget: &mut Budget) -> Option<usize> {
    let first = tokens.first()?;
    let opaque = open(first).map(|(kind, _)| kind);
    let word = if let TokenTree::Ident(word) = first { word.to_string() } else { String::new() };
    match (kind, opaque.as_deref()) {
        ("tt", _) => Some(token_len(tokens)),
        ("ident", _) => (!word.is_empty() && word != "_").then_some(1),
        ("lifetime", _) => is_punct(Some(first), '\'').then_some(2),
        ("literal", _) => literal_len(tokens),
        ("item", Some("item")) | ("stmt", Some("item" | "stmt")) => Some(1),
        ("meta", Some("meta")) | ("vis", Some("vis")) => Some(1),
        ("vis", _) if word != "pub" => Some(0),
        ("expr" | "expr_2021", Some("item" | "meta" | "pat" | "stmt" | "ty" | "vis")) => None,
        ("expr" | "expr_2021", _) if word == "let" => None,
        ("expr_2021", _) if word == "_" || word == "const" => None,
        ("ty", Some(opaque)) if opaque != "ty" && opaque != "path" => None,
        _ => parsed_len(kind, tokens, budget),
    }
}

fn literal_len(tokens: &[TokenTree]) -> Option<usize> {
    let sign = usize::from(is_punct(tokens.first(), '-'));
    let is_literal = match tokens.get(sign)? {
        TokenTree::Ident(word) => word == "true" || word == "false",
        TokenTree::Literal(_) => true,
        token => open(token).is_some_and(|(kind, inner)| {
            let inner = Vec::from_iter(inner);
            (kind == "expr" || kind == "literal") && literal_len(&inner) == Some(inner.len())
        }),
    };
    is_literal.then_some(sign + 1)
}

/// Shows the parser only as far as a likely end at first, so that a long list takes linear time.
fn parsed_len(kind: &str, tokens: &[TokenTree], budget: &mut Budget) -> Option<usize> {
    let is_end = |token: &TokenTree| match token {
        TokenTree::Group(group) => {
            matches!(kind, "block" | "item")
                && matches!(group.delimiter(), Delimiter::Brace | Delimiter::None)
        }
        _ => is_punct(Some(token), ',') || is_punct(Some(token), ';'),
    };
    let mut end = 0;
    while end < tokens.len() {
        end *= 2;
        end = (end..tokens.len()).find(|&at| is_end(&tokens[at])).map_or(tokens.len(), |at| at + 1);
        budget.spend(end)?;
        let parser = |input: ParseStream<'_>| {
            skip(kind, input)?;
            Ok(input.parse::<TokenStream>()?.into_iter().count())
        };
        if let Ok(rest) = parser.parse2(parsable(tokens[..end].iter().cloned().collect())) {
            return end.checked_sub(rest);
        }
    }
    None
}

fn skip(kind: &str, input: ParseStream<'_>) -> syn::Result<()> {
    match kind {
        "block" => input.parse::<syn::Block>().map(drop),
        "expr" | "expr_2021" => input.parse::<Expr>().map(drop),
        "item" => input.parse::<syn::Item>().map(drop),
        "meta" => input.parse::<syn::Meta>().map(drop),
        "pat" => Pat::parse_multi_with_leading_vert(input).map(drop),
        "pat_param" => Pat::parse_single(input).map(drop),
        "path" => input.parse::<syn::TypePath>().map(drop),
        "stmt" => skip_statement(input),
        "ty" => input.parse::<syn::Type>().map(drop),
        "vis" => input.parse::<syn::Visibility>().map(drop),
        _ => Err(input.error("unknown kind of fragment")),
    }
}

/// Only an item's semicolon is part of the fragment.
fn skip_statement(input: ParseStream<'_>) -> syn::Result<()> {
    if input
        .fork()
        .parse()
        .is_ok_and(|item| !matches!(item, syn::Item::Macro(call) if call.ident.is_none()))
    {
        return skip("item", input);
    }
    syn::Attribute::parse_outer(input)?;
    if input.parse::<Option<Token![let]>>()?.is_none() {
        return Expr::parse_with_earlier_boundary_rule(input).map(drop);
    }
    skip("pat", input)?;
    input.parse::<Option<Token![:]>>()?.map_or(Ok(()), |_| skip("ty", input))?;
    input.parse::<Option<Token![=]>>()?.map_or(Ok(()), |_| skip("expr", input))?;
    input.parse::<Option<Token![else]>>()?.map_or(Ok(()), |_| skip("block", input))
}

/// Puts the fragments in a form that `syn` reads as rustc would. Those given to a macro stay opaque.
pub fn parsable(tokens: TokenStream) -> TokenStream {
    let tokens = Vec::from_iter(tokens);
    let mut output = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let (before, next) = (&tokens[..at], tokens.get(at + 1));
        let TokenTree::Group(group) = token else {
            output.push(token.clone());
            continue;
        };
        let Some((kind, inner)) = open(token) else {
            output.push(match before {
                _ if ends_in_macro_name(before) => token.clone(),
                [.., hash] | [.., hash, _]
                    if is_punct(Some(hash), '#') && group.delimiter() == Delimiter::Bracket =>
                {
                    regroup(group, plain(group.stream()))
                }
                _ => regroup(group, parsable(group.stream())),
            });
            continue;
        };
        let inner = parsable(inner);
        match &*kind {
            "expr" if is_const_argument(before, next) && is_compound(&kind, &inner, None) => {
                output.push(Group::new(Delimiter::Brace, inner).into());
            }
            "pat" if is_compound(&kind, &inner, None) => output.push(parenthesised(group, inner)),
            "expr" | "literal" | "path" | "ty" => output.push(regroup(group, inner)),
            "stmt" => {
                let is_open = !is_punct(next, ';') && !is_punct(next, ',');
                let is_value = next.is_none()
                    && syn::parse2::<syn::Stmt>(quote!(#inner;))
                        .is_ok_and(|statement| !matches!(statement, syn::Stmt::Local(_)));
                output.extend(inner);
                output.extend((is_open && !is_value).then(|| quote!(;)).into_iter().flatten());
            }
            _ => output.extend(inner),
        }
    }
    output.into_iter().collect()
}

fn ends_in_macro_name(tokens: &[TokenTree]) -> bool {
    match tokens {
        [.., TokenTree::Ident(name), bang] if is_punct(Some(bang), '!') => {
            !is_keyword(&name.to_string())
        }
        [.., TokenTree::Ident(word), bang, _] => is_punct(Some(bang), '!') && word == "macro_rules",
        _ => false,
    }
}

/// Whether the neighbours are `<` and `>`, or `::<` and anything.
fn is_const_argument(before: &[TokenTree], next: Option<&TokenTree>) -> bool {
    let mut before = before.iter().rev();
    is_punct(before.next(), '<') && (is_punct(next, '>') || is_punct(before.next(), ':'))
}

/// Whether the fragment could come apart without brackets.
fn is_compound(kind: &str, tokens: &TokenStream, next: Option<&TokenTree>) -> bool {
    let tokens = Vec::from_iter(tokens.clone());
    let is_path = |token| matches!(token, &TokenTree::Ident(_)) || is_punct(Some(token), ':');
    match kind {
        "expr" | "literal" if literal_len(&tokens) == Some(tokens.len()) => {
            tokens.len() > 1 && is_punct(next, '.')
        }
        "expr" => tokens.len() > 1 && !(tokens.iter().all(is_path) && is_punct(tokens.get(1), ':')),
        "pat" => {
            tokens.iter().any(|token| is_punct(Some(token), '|') || is_punct(Some(token), '='))
        }
        _ => false,
    }
}

fn parenthesised(fragment: &Group, inner: TokenStream) -> TokenTree {
    let mut group = Group::new(Delimiter::Parenthesis, inner);
    group.set_span(fragment.span().resolved_at(Span::call_site()));
    group.into()
}

/// Ordinary tokens: without marks, and with parentheses around the fragments that need them.
pub fn plain(tokens: TokenStream) -> TokenStream {
    dissolve(tokens, true)
}

/// The tokens as `stringify!` shows them.
pub fn flat(tokens: TokenStream) -> TokenStream {
    dissolve(tokens, false)
}

fn dissolve(tokens: TokenStream, keeps_precedence: bool) -> TokenStream {
    let (mut tokens, mut output) = (tokens.into_iter().peekable(), Vec::new());
    while let Some(token) = tokens.next() {
        match (open(&token), token) {
            (Some((kind, inner)), TokenTree::Group(group)) => {
                let inner = dissolve(inner, keeps_precedence);
                if keeps_precedence && is_compound(&kind, &inner, tokens.peek()) {
                    output.push(parenthesised(&group, inner));
                } else {
                    output.extend(inner);
                }
            }
            (_, TokenTree::Group(group)) => {
                output.push(regroup(&group, dissolve(group.stream(), keeps_precedence)));
            }
            (_, token) => output.push(unmarked(token)),
        }
    }
    output.into_iter().collect()
}
