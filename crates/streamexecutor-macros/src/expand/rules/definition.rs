//! The syntax of a `macro_rules!`.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};

use super::marks::name;
use super::tokens::{is_punct, list, token_len};

pub struct Rule {
    pub matcher: Vec<Part>,
    pub transcriber: Vec<Part>,
    /// The matcher and the transcriber, as they were written.
    pub written: [TokenStream; 2],
}

pub enum Part {
    /// One of rustc's tokens, or a fragment of the macro that wrote this one.
    Token(Vec<TokenTree>),
    Group(Group, Vec<Part>),
    /// `$name`, with its kind in a matcher.
    Variable {
        dollar: TokenTree,
        name: Ident,
        kind: String,
    },
    Repetition(Repetition),
}

pub struct Repetition {
    pub body: Vec<Part>,
    pub separator: Vec<TokenTree>,
    /// `*`, `+` or `?`.
    pub operator: char,
    /// The variables in the body, however deep.
    pub names: Vec<String>,
}

pub fn rules(body: TokenStream) -> Option<Vec<Rule>> {
    let rule = |tokens: &[TokenTree]| {
        let [TokenTree::Group(matcher), _, _, TokenTree::Group(transcriber), ..] = tokens else {
            return None;
        };
        Some(Rule {
            matcher: parts(matcher.stream(), true)?,
            transcriber: parts(transcriber.stream(), false)?,
            written: [matcher.stream(), transcriber.stream()],
        })
    };
    list(body).chunks(5).map(rule).collect()
}

fn parts(tokens: TokenStream, is_matcher: bool) -> Option<Vec<Part>> {
    let (tokens, mut output) = (list(tokens), Vec::new());
    let mut rest = &tokens[..];
    while let Some(first) = rest.first() {
        let is_dollar = is_punct(Some(first), '$');
        let (part, len) = match rest {
            [_, TokenTree::Ident(word), ..] if is_dollar && word == "crate" => {
                (Part::Token(vec![word.clone().into()]), 2)
            }
            [dollar, TokenTree::Ident(word), after @ ..] if is_dollar => {
                let (kind, len) = match after {
                    _ if !is_matcher => (String::new(), 2),
                    [_, TokenTree::Ident(kind), ..] => (name(kind), 4),
                    _ => return None,
                };
                (Part::Variable { dollar: dollar.clone(), name: word.clone(), kind }, len)
            }
            [_, TokenTree::Group(body), after @ ..]
                if is_dollar && body.delimiter() == Delimiter::Parenthesis =>
            {
                let len = if operator(after).is_some() { 0 } else { token_len(after) };
                let (separator, after) = after.split_at_checked(len)?;
                let (body, separator) = (parts(body.stream(), is_matcher)?, separator.to_vec());
                let (operator, names) = (operator(after)?, names(&body));
                (Part::Repetition(Repetition { body, separator, operator, names }), len + 3)
            }
            [TokenTree::Group(group), ..] if group.delimiter() != Delimiter::None => {
                (Part::Group(group.clone(), parts(group.stream(), is_matcher)?), 1)
            }
            _ => (Part::Token(rest.get(..token_len(rest))?.to_vec()), token_len(rest)),
        };
        output.push(part);
        rest = &rest[len..];
    }
    Some(output)
}

fn operator(tokens: &[TokenTree]) -> Option<char> {
    ['*', '+', '?'].into_iter().find(|&it| is_punct(tokens.first(), it) && token_len(tokens) == 1)
}

fn names(parts: &[Part]) -> Vec<String> {
    let own = |part: &Part| match part {
        Part::Token(_) => Vec::new(),
        Part::Group(_, parts) => names(parts),
        Part::Variable { name, .. } => vec![name.to_string()],
        Part::Repetition(repetition) => repetition.names.clone(),
    };
    parts.iter().flat_map(own).collect()
}
