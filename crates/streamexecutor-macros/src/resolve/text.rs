//! Tokens as text, for fault messages and for names that must be the same in every crate.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::ToTokens;

/// Spaces the tokens as rustfmt would space a short expression.
pub fn text(tokens: impl ToTokens) -> String {
    let mut out = String::new();
    write(tokens.into_token_stream(), &mut out);
    out
}

/// Stands between a variable's name and a number, where a macro has another of that name.
pub const RENAMED: &str = "__hygiene";

/// The name that the user gave a variable.
pub fn as_written(name: &str) -> &str {
    name.split_once(RENAMED).map_or(name, |(written, _)| written)
}

pub fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn write(tokens: TokenStream, out: &mut String) {
    let mut tokens = tokens.into_iter().peekable();
    let mut after_operand = false;
    while let Some(token) = tokens.next() {
        match token {
            TokenTree::Punct(mut punct) => {
                let mut operator = punct.to_string();
                while punct.spacing() == Spacing::Joint
                    && let Some(TokenTree::Punct(next)) = tokens.peek()
                {
                    punct = next.clone();
                    operator.push(punct.as_char());
                    tokens.next();
                }
                match &*operator {
                    "," | ";" | ":" => out.extend([&operator, " "]),
                    "." | "::" | ".." | "..=" | "!" => out.push_str(&operator),
                    _ if after_operand => out.extend([" ", &operator, " "]),
                    _ => out.push_str(&operator),
                }
                after_operand = false;
            }
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Parenthesis => ("(", ")"),
                    Delimiter::Bracket => ("[", "]"),
                    Delimiter::Brace => (" { ", " }"),
                    Delimiter::None if after_operand => (" ", ""),
                    Delimiter::None => ("", ""),
                };
                out.push_str(open);
                write(group.stream(), out);
                out.push_str(close);
                after_operand = true;
            }
            word => {
                out.extend([if after_operand { " " } else { "" }, as_written(&word.to_string())]);
                after_operand = true;
            }
        }
    }
}
