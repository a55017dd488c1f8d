//! Finds the paths in a module's text. It reads tokens, so that it sees into macros too.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Ident, Meta, Result, Token};

/// Macros whose bodies are code for another crate.
const QUOTES: [&str; 4] = ["quote", "quote_spanned", "parse_quote", "parse_quote_spanned"];

/// A path as it is written. A glob ends in `*`.
pub struct Written {
    pub segments: Vec<String>,
    /// The name that it brings into scope, if it is in a `use`.
    pub binds: Option<String>,
    pub line: usize,
}

/// What a module has, but for its tests.
#[derive(Default)]
pub struct Contents {
    pub paths: Vec<Written>,
    /// Its modules, each with its body unless that is in a file.
    pub children: Vec<(String, Option<TokenStream>)>,
    /// What `extern crate self as` calls the crate.
    pub crate_names: Vec<String>,
}

impl Contents {
    pub fn of(tokens: TokenStream) -> Self {
        let mut contents = Self::default();
        contents.add(tokens).expect("any tokens can be scanned");
        contents
    }

    fn add(&mut self, tokens: TokenStream) -> Result<()> {
        let scan = |input: ParseStream<'_>| {
            while !input.is_empty() {
                self.step(input)?;
            }
            Ok(())
        };
        scan.parse2(tokens)
    }

    fn step(&mut self, input: ParseStream<'_>) -> Result<()> {
        if is_test_only_item(input) {
            input.parse::<syn::Item>()?;
        } else if input.peek(Token![mod]) && input.peek2(Ident) {
            let (_, name) = (input.parse::<Token![mod]>()?, input.parse::<Ident>()?);
            let body = input.parse::<Option<Group>>()?.map(|body| body.stream());
            self.children.push((name.to_string(), body));
        } else if input.peek(Token![extern]) && input.peek3(Token![self]) {
            let item = input.parse::<syn::ItemExternCrate>()?;
            self.crate_names.extend(item.rename.map(|(_, name)| name.to_string()));
        } else if input.parse::<Option<Token![use]>>()?.is_some() {
            input.parse::<Option<Token![$]>>()?;
            self.tree(input, Vec::new(), true)?;
        } else if input.peek(Ident::peek_any) && input.peek2(Token![::]) {
            self.tree(input, Vec::new(), false)?;
        } else {
            match input.parse()? {
                TokenTree::Group(group) => self.add(group.stream())?,
                TokenTree::Ident(name)
                    if QUOTES.iter().any(|quote| name == quote) && input.peek(Token![!]) =>
                {
                    input.parse::<Token![!]>()?;
                    input.parse::<TokenTree>()?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Reads the rest of a path, or of a `use` tree.
    fn tree(
        &mut self,
        input: ParseStream<'_>,
        mut segments: Vec<String>,
        is_use: bool,
    ) -> Result<()> {
        let line = input.span().start().line;
        while input.peek(Ident::peek_any) {
            let name = Ident::parse_any(input)?;
            if name != "self" || segments.is_empty() {
                segments.push(name.to_string());
            }
            if input.parse::<Option<Token![::]>>()?.is_none() {
                break;
            }
        }
        if is_use && input.cursor().group(Delimiter::Brace).is_some() {
            let branches = |input: ParseStream<'_>| {
                while !input.is_empty() {
                    self.tree(input, segments.clone(), true)?;
                    while !input.is_empty() && input.parse::<Option<Token![,]>>()?.is_none() {
                        input.parse::<TokenTree>()?;
                    }
                }
                Ok(())
            };
            return branches.parse2(input.parse::<Group>()?.stream());
        }
        let mut binds = segments.last().filter(|_| is_use).cloned();
        if is_use && input.parse::<Option<Token![*]>>()?.is_some() {
            segments.push("*".into());
            binds = None;
        } else if is_use && input.parse::<Option<Token![as]>>()?.is_some() {
            binds = Some(input.parse::<TokenTree>()?.to_string());
        }
        self.paths.push(Written { segments, binds, line });
        Ok(())
    }
}

fn is_test_only_item(input: ParseStream<'_>) -> bool {
    let is_test_only = |attribute: &Attribute| {
        attribute.path().is_ident("cfg") && attribute.parse_args().is_ok_and(|c| needs_test(&c))
    };
    input.peek(Token![#])
        && Attribute::parse_outer(&input.fork()).is_ok_and(|all| all.iter().any(is_test_only))
        && input.fork().parse::<syn::Item>().is_ok()
}

fn needs_test(condition: &Meta) -> bool {
    match condition {
        Meta::List(list) if list.path.is_ident("all") => list
            .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
            .is_ok_and(|all| all.iter().any(needs_test)),
        _ => condition.path().is_ident("test"),
    }
}
