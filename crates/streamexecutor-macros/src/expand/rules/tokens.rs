//! Tokens as `macro_rules!` sees them, and how many of them a call may take.

use proc_macro2::{Delimiter, Group, Punct, Spacing, TokenStream, TokenTree};

use super::{fragments, marks};
use crate::resolve::limits::MACRO_TOKENS;

const OPERATORS: &str =
    "<<= >>= ... ..= :: -> <- => == != <= >= && || += -= *= /= %= ^= &= |= << >> ..";

/// The operators of a statement and of those around it, which the parser has no limit for.
const NESTING: usize = 1024;
/// What a bracket or a prefix operator counts, as the parser recurses on those.
const HEAVY: usize = 8;

/// The work that is left to one of the user's calls, with all the calls that it leads to.
pub struct Budget(Option<usize>);

impl Budget {
    pub fn new() -> Self {
        Budget(Some(MACRO_TOKENS))
    }

    pub fn spend(&mut self, tokens: usize) -> Option<()> {
        self.0 = self.0?.checked_sub(tokens);
        self.0.map(drop)
    }

    /// Pays for the tokens, and refuses those that nest too deeply with `outer` levels around them.
    pub fn admit(
        &mut self,
        tokens: impl IntoIterator<Item = TokenTree>,
        outer: usize,
    ) -> Option<()> {
        let (mut depth, mut after_operator) = (outer, false);
        for token in tokens {
            self.spend(1)?;
            match &token {
                TokenTree::Punct(punct) if matches!(punct.as_char(), ',' | ';' | '#') => {
                    depth = outer
                }
                TokenTree::Punct(_) => depth += if after_operator { HEAVY } else { 1 },
                TokenTree::Group(group) => {
                    self.admit(group.stream(), depth + HEAVY)?;
                    depth = if group.delimiter() == Delimiter::Brace { outer } else { depth };
                }
                _ => {}
            }
            after_operator = matches!(&token, TokenTree::Punct(p) if p.spacing() == Spacing::Alone);
            (depth <= NESTING).then_some(())?;
        }
        Some(())
    }
}

pub fn is_punct(token: Option<&TokenTree>, character: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == character)
}

pub fn regroup(group: &Group, tokens: TokenStream) -> TokenTree {
    let mut copy = Group::new(group.delimiter(), tokens);
    copy.set_span(group.span());
    copy.into()
}

/// The tokens without an outer macro's invisible groups, which rustc ignores in the module that it
/// gets back. An operator's last character is not joined to whatever may come to follow it.
pub fn list(tokens: TokenStream) -> Vec<TokenTree> {
    let mut output = Vec::new();
    for token in tokens {
        match &token {
            TokenTree::Group(group)
                if group.delimiter() == Delimiter::None && fragments::open(&token).is_none() =>
            {
                output.extend(list(group.stream()));
            }
            _ => output.push(token),
        }
    }
    let mut end = 0;
    while end < output.len() {
        end += token_len(&output[end..]);
        if let Some(TokenTree::Punct(last)) = output.get_mut(end - 1) {
            let span = last.span();
            *last = Punct::new(last.as_char(), Spacing::Alone);
            last.set_span(span);
        }
    }
    output
}

/// How many trees make rustc's next token, which may be an operator or a lifetime.
pub fn token_len(tokens: &[TokenTree]) -> usize {
    let mut joined = String::new();
    for token in tokens.iter().take(3) {
        let TokenTree::Punct(punct) = token else { break };
        joined.push(punct.as_char());
        if punct.spacing() == Spacing::Alone {
            break;
        }
    }
    match joined.len() {
        1 if joined == "'" => 2,
        0 | 1 => 1,
        _ => OPERATORS.split(' ').find(|known| joined.starts_with(known)).map_or(1, str::len),
    }
}

/// The text of the next token, unless that is a group.
pub fn token_text(tokens: &[TokenTree]) -> Option<String> {
    let token = tokens.get(..token_len(tokens))?;
    let is_group = matches!(token, [TokenTree::Group(_)]);
    (!is_group).then(|| token.iter().map(|tree| marks::split(tree).0).collect())
}
