//! The limits that keep the compiler's time and stack bounded on any input.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use syn::{Error, Result};

/// Brackets of any kind, one inside the other.
pub const BRACKET_DEPTH: usize = 64;
/// The operators and brackets of a statement, with those of the statements around it. Those that
/// the parser recurses on count [`HEAVY`].
pub const OPERATORS: usize = 1024;
/// Expressions and patterns, one inside the other. `a + b + c` is two levels.
pub const EXPRESSION_DEPTH: usize = 256;
/// The same, through inlined helpers.
pub const INLINED_DEPTH: usize = 1024;
/// Branches and loops, one inside the other, through inlined helpers.
pub const CONTROL_DEPTH: usize = 100;
/// Steps of lowering one kernel: about one for each expression and each scalar moved.
pub const INLINED_SIZE: usize = 500_000;
/// Types and constants that are defined by way of one another.
pub const DEFINITION_DEPTH: usize = 128;
/// The types that make up one type, counted through aliases and, for a struct, nested structs.
pub const TYPE_SIZE: usize = 512;
/// The same once generic helpers are inlined, where a closure has the types of all that is around it.
pub const INLINED_TYPE_SIZE: usize = 64 * TYPE_SIZE;
/// Structs and enums that are one another's arguments, as an iterator's adapters are.
pub const GENERIC_DEPTH: usize = 64;
/// Macros that expand to calls of macros, as deep as rustc allows by default.
pub const MACRO_DEPTH: usize = 128;
/// The tokens that all of a module's macros expand to.
pub const MACRO_TOKENS: usize = 1_000_000;
/// The combinations of types that a kernel is compiled for, if it is generic over a trait.
pub const INSTANCES: usize = 64;

const HEAVY: usize = 8;
/// What a `<` counts until it is closed, as generic arguments take the parser the most stack.
const ANGLE: usize = 20;

/// Refuses tokens that the parser, which has no limit of its own, would recurse too deeply on.
pub fn check_nesting(tokens: TokenStream) -> Result<()> {
    scan(tokens, 0, 0)
}

/// An upper bound on how deep the parser is within the current statement.
#[derive(Default)]
struct Depth {
    /// Since the last comma.
    run: usize,
    /// A comma ends neither generic arguments nor a closure's parameters.
    angles: usize,
    closures: usize,
    /// Whether the latest punctuation followed an operand.
    is_infix: bool,
}

impl Depth {
    fn total(&self) -> usize {
        self.run + self.angles * ANGLE + self.closures * HEAVY
    }

    /// Counts one character of an operator, of which `joined` came before.
    fn punctuation(&mut self, joined: &str, character: char, after_operand: bool) {
        match (joined, character) {
            (_, ';') | ("=", '>') => *self = Depth::default(),
            (_, ',') => self.run = 0,
            (_, '#') | ("!" | ">", '=') => {}
            ("=", '=') => self.run -= HEAVY - 1,
            ("<", '=') => (self.angles, self.run) = (self.angles - 1, self.run + 1),
            (_, '<') => self.angles += 1,
            ("-", '>') => self.run += ANGLE,
            (_, '>') => (self.angles, self.run) = (self.angles.saturating_sub(1), self.run + 1),
            (_, '=' | '@') => self.run += HEAVY,
            ("&", '&') | ("|", '|') if self.is_infix => {}
            (":", ':') if self.is_infix => {}
            (_, '|') if !after_operand => self.closures += 1,
            _ => self.run += if after_operand { 1 } else { HEAVY },
        }
        self.is_infix = after_operand;
    }
}

fn scan(tokens: TokenStream, brackets: usize, outer: usize) -> Result<()> {
    let mut depth = Depth::default();
    let mut previous: Option<TokenTree> = None;
    // The characters of the latest operator.
    let mut operator = String::new();
    for token in tokens {
        let (after_operand, after_block, is_joined) = match &previous {
            Some(TokenTree::Ident(word)) => (!is_prefix(&word.to_string()), false, false),
            Some(TokenTree::Group(group)) => (true, group.delimiter() == Delimiter::Brace, false),
            Some(TokenTree::Literal(_)) => (true, false, false),
            Some(TokenTree::Punct(punct)) => (false, false, punct.spacing() == Spacing::Joint),
            None => (false, false, false),
        };
        let before = std::mem::take(&mut operator);
        match &token {
            TokenTree::Punct(punct) if punct.as_char() == '#' && after_block => {
                (depth, operator) = (Depth::default(), "#".to_owned());
            }
            TokenTree::Punct(punct) if punct.as_char() == '!' && before == "#" => operator = before,
            TokenTree::Punct(punct) => {
                operator = if is_joined { before } else { String::new() };
                depth.punctuation(&operator, punct.as_char(), after_operand);
                operator.push(punct.as_char());
            }
            TokenTree::Ident(word) => match &*word.to_string() {
                "else" | "as" | "in" => depth.run += 1,
                "if" if matches!(&previous, Some(TokenTree::Ident(word)) if word == "else") => {}
                word => {
                    if after_block {
                        depth = Depth::default();
                    }
                    depth.run += if is_prefix(word) { HEAVY } else { 0 };
                }
            },
            TokenTree::Group(group) if brackets == BRACKET_DEPTH => {
                let message = format!(
                    "brackets may nest {BRACKET_DEPTH} deep in a `#[kernels]` module; move the \
                     inner part into a `let` or a helper function"
                );
                return Err(Error::new(group.span(), message));
            }
            TokenTree::Group(group) => {
                // Each line of documentation is an attribute.
                depth.run += usize::from(!before.ends_with('#'));
                scan(group.stream(), brackets + 1, outer + depth.total())?;
            }
            TokenTree::Literal(_) if before == "<<" => {
                (depth.angles, depth.run) = (depth.angles - 2, depth.run + 1);
            }
            TokenTree::Literal(_) => {}
        }
        if outer + depth.total() > OPERATORS {
            let message = "this statement has too many operators for a kernel; split it with `let`";
            return Err(Error::new(token.span(), message));
        }
        previous = Some(token);
    }
    Ok(())
}

/// Whether the keyword is followed by an expression, a pattern or a type that it encloses.
fn is_prefix(word: &str) -> bool {
    matches!(
        word,
        "become" | "box" | "break" | "dyn" | "for" | "if" | "impl" | "let" | "match" | "move"
    ) || matches!(word, "return" | "while" | "yield")
}
