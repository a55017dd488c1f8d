//! Format strings and their arguments.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Error, LitStr, Result};

use super::tree::{Message, Shown};
use super::{Checker, unwrapped};
use crate::resolve::ty::USIZE;
use crate::resolve::{Found, Item, Namespace, fail, segments};

impl Checker<'_> {
    /// Checks what a macro such as `println!` takes: a string literal, and then its arguments.
    pub(super) fn message(&mut self, format: &syn::Expr, rest: &[syn::Expr]) -> Result<Message> {
        let syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(format), .. }) = unwrapped(format)
        else {
            return fail(format, "kernels need the format as a string literal");
        };
        let mut arguments = Vec::new();
        for argument in rest {
            let (name, value) = match argument {
                syn::Expr::Assign(syn::ExprAssign { left, right, .. })
                    if let syn::Expr::Path(name) = unwrapped(left) =>
                {
                    (name.path.get_ident().cloned(), &**right)
                }
                _ => (None, argument),
            };
            arguments.push((name, self.shown(value)?));
        }
        let Some(references) = references(&format.value()) else {
            return fail(format, "this format has a brace without its partner; double it");
        };
        for (reference, is_count) in references {
            let is_named = |(name, _): &(Option<syn::Ident>, _)| {
                name.as_ref().is_some_and(|name| name.unraw() == reference)
            };
            let given = reference.parse().ok().or_else(|| arguments.iter().position(is_named));
            let position = given.unwrap_or(arguments.len());
            if let Some(name) = captured(&reference, format).filter(|_| given.is_none()) {
                let path =
                    syn::ExprPath { attrs: Vec::new(), qself: None, path: name.clone().into() };
                let shown = self.shown(&path.into());
                let named = |error| Error::new(format.span(), format!("`{name}`: {error}"));
                arguments.push((Some(name.clone()), shown.map_err(named)?));
            }
            match arguments.get(position) {
                Some((_, Shown::Value(count))) if is_count => {
                    _ = self.table.unify(&count.ty, &USIZE)
                }
                Some(_) => {}
                None => return fail(format, "this format lacks an argument"),
            }
        }
        Ok(Message { format: format.clone(), arguments, brief: None })
    }

    fn shown(&mut self, value: &syn::Expr) -> Result<Shown> {
        if let Some(text) = self.constant_text(unwrapped(value)) {
            return Ok(Shown::Text(text));
        }
        let value = self.expr(value)?;
        self.share_outside_type(&value);
        Ok(Shown::Value(value))
    }

    /// An expression for a string or a character that is the same in every thread.
    fn constant_text(&mut self, value: &syn::Expr) -> Option<TokenStream> {
        match value {
            syn::Expr::Path(syn::ExprPath { qself: None, path, .. }) => {
                if path.get_ident().is_some_and(|name| self.local(name).is_some()) {
                    return None;
                }
                let (scope, written) = (self.env.scope, segments(path));
                match self.program.find(scope, &written, Namespace::Value) {
                    Found::Item(Item::Const(id)) if !self.program.is_guess(scope, &written) => {
                        literal_text(self.program.consts[id.0].syntax.get().value.as_ref()?)
                    }
                    _ => None,
                }
            }
            _ => literal_text(value),
        }
    }
}

fn literal_text(value: &syn::Expr) -> Option<TokenStream> {
    match unwrapped(value) {
        syn::Expr::Lit(syn::ExprLit {
            lit: text @ (syn::Lit::Str(_) | syn::Lit::Char(_)), ..
        }) => Some(text.to_token_stream()),
        _ => None,
    }
}

/// The variable that a reference in a format means, if it is a name.
fn captured(reference: &str, format: &LitStr) -> Option<syn::Ident> {
    let parser = syn::Ident::parse_any;
    let name =
        syn::parse::Parser::parse_str(parser, reference).ok().filter(|name| name == reference)?;
    let is_plain = syn::parse_str::<syn::Ident>(reference).is_ok()
        || ["self", "Self", "super", "crate", "_"].contains(&reference);
    let new = if is_plain { syn::Ident::new } else { syn::Ident::new_raw };
    Some(new(&name.unraw().to_string(), format.span()))
}

/// The name or position of each argument that a `{..}` uses, and whether as a width or a precision.
fn references(mut format: &str) -> Option<Vec<(String, bool)>> {
    let (mut references, mut positions) = (Vec::new(), (0..).map(|at: usize| at.to_string()));
    while let Some(at) = format.find(['{', '}']) {
        format = &format[at..];
        if let Some(rest) = format.strip_prefix("{{").or(format.strip_prefix("}}")) {
            format = rest;
            continue;
        }
        let inside = format.strip_prefix('{')?;
        let (value, mut style) = inside.split_at(inside.find([':', '}'])?);
        style = style.strip_prefix(':').map_or(style, without_fill);
        (style, format) = style.split_once('}')?;
        if style.contains(".*") {
            references.push((positions.next()?, true));
        }
        let value = if value.trim().is_empty() { positions.next()? } else { value.trim().into() };
        references.push((value, false));
        for (at, _) in style.match_indices('$') {
            let count = style[..at].rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()?;
            // A name may follow the flag that pads with zeros.
            let unpadded = count.strip_prefix('0').filter(|rest| !rest.is_empty());
            references.push((unpadded.unwrap_or(count).into(), true));
        }
    }
    Some(references)
}

/// Any character can be the fill, a brace too.
fn without_fill(style: &str) -> &str {
    let mut rest = style.chars();
    rest.next();
    if rest.as_str().starts_with(['<', '^', '>']) { rest.as_str() } else { style }
}

#[cfg(test)]
mod tests {
    #[test]
    fn references_are_found_wherever_rust_has_them() {
        let found = super::references("{{a}} {} {0:?} {b:$>0w$.p$e} {c :}<3} {:.*} }}").unwrap();
        let found =
            found.iter().map(|(name, is_count)| format!("{name}{}", ["", "$"][*is_count as usize]));
        assert_eq!(Vec::from_iter(found), ["0", "0", "b", "w$", "p$", "c", "1$", "2"]);
        assert_eq!([super::references("{a"), super::references("a}")], [None, None]);
    }
}
