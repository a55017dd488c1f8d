//! The operands of the standard macros, which a visitor would otherwise pass over as tokens.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{Expr, Pat, Token};

pub enum Operands {
    /// With the position at which a format string would be.
    List(Vec<Expr>, usize),
    Matches(Box<(Expr, Pat, Option<Expr>)>),
}

impl Operands {
    /// `None` unless the macro of this name is a standard one, and the tokens suit it.
    pub fn parse(name: &str, tokens: TokenStream) -> Option<Self> {
        let format = match name.strip_prefix("debug_").unwrap_or(name) {
            "matches" => return Self::matches.parse2(tokens).ok(),
            "print" | "println" | "eprint" | "eprintln" | "format" | "format_args" => 0,
            "panic" | "unreachable" | "todo" | "unimplemented" => 0,
            "assert" | "write" | "writeln" => 1,
            "assert_eq" | "assert_ne" => 2,
            _ => return None,
        };
        let list = syn::punctuated::Punctuated::<Expr, Token![,]>::parse_terminated.parse2(tokens);
        Some(Self::List(list.ok()?.into_iter().collect(), format))
    }

    fn matches(input: ParseStream<'_>) -> syn::Result<Self> {
        let value = input.parse()?;
        input.parse::<Token![,]>()?;
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Self::Matches(Box::new((value, pattern, guard))))
    }

    pub fn visit(&mut self, visitor: &mut impl VisitMut) {
        match self {
            Self::List(list, _) => list.iter_mut().for_each(|it| visitor.visit_expr_mut(it)),
            Self::Matches(parts) => {
                let (value, pattern, guard) = &mut **parts;
                visitor.visit_expr_mut(value);
                visitor.visit_pat_mut(pattern);
                guard.iter_mut().for_each(|guard| visitor.visit_expr_mut(guard));
            }
        }
    }
}

impl ToTokens for Operands {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::List(list, _) => quote!(#(#list),*),
            Self::Matches(parts) => {
                let (value, pattern, guard) = (&parts.0, &parts.1, parts.2.iter());
                quote!(#value, #pattern #(if #guard)*)
            }
        });
    }
}
