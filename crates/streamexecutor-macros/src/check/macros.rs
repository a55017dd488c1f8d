//! The standard macros that kernels may use.

use proc_macro2::{TokenStream, TokenTree};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Result, Token};

use super::decisions::{Name, Operands};
use super::names::last_span;
use super::operators::Site;
use super::tree::{Arm, Expr, Kind, Pattern};
use super::{Checker, quoting};
use crate::ir::CompareOp;
use crate::resolve::ty::{BOOL, Ty};
use crate::resolve::{Found, Namespace, fail, segments};

impl Checker<'_> {
    pub(super) fn macro_call(&mut self, call: &syn::Macro) -> Result<Expr> {
        let span = last_span(&call.path);
        let name = match self.program.find(self.env.scope, &segments(&call.path), Namespace::Macro)
        {
            Found::Outside(path) => match &path[..] {
                [library, .., name] if library == "std" || library == "core" => name.clone(),
                [name] if let Some(written) = call.path.get_ident() => {
                    self.decide(Name::Macro(written.clone()));
                    name.clone()
                }
                _ => String::new(),
            },
            Found::Item(_) => String::new(),
        };
        match &*name {
            "assert" | "assert_eq" | "assert_ne" => {
                let condition = Box::new(self.asserted(&name, call)?);
                Ok(quoting(Expr::new(Kind::Assert(condition), Ty::unit(), span), call))
            }
            "panic" | "unreachable" | "todo" | "unimplemented" => {
                Ok(quoting(Expr::new(Kind::Panic, Ty::Never, span), call))
            }
            // Kernels mean what they mean in a release build.
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                self.infer_from(|this| this.asserted(&name["debug_".len()..], call));
                Ok(Expr::unit(span))
            }
            "matches" => self.matches(call),
            "print" | "println" | "eprint" | "eprintln" | "dbg" => {
                fail(call, "kernels cannot print; write the value to a `&mut [T]`")
            }
            "vec" => fail(call, "kernels cannot allocate; use an array such as `[0; 8]`"),
            _ => {
                let message = "kernels cannot see into this macro; write a helper function, or let \
                               the macro produce the whole `#[kernels]` module";
                fail(call, message)
            }
        }
    }

    /// Learns what it can about types from code that is never run, and so may use all of Rust.
    fn infer_from(&mut self, check: impl FnOnce(&mut Self) -> Result<Expr>) {
        let decisions = std::mem::take(&mut self.decisions);
        let (pending, outside) = (std::mem::take(&mut self.pending), self.outside.len());
        let used: Vec<_> = self.locals.iter().map(|local| local.is_used).collect();
        let _ = check(self);
        self.locals.iter_mut().zip(used).for_each(|(local, used)| local.is_used = used);
        self.outside.truncate(outside);
        (self.decisions, self.pending) = (decisions, pending);
    }

    fn asserted(&mut self, name: &str, call: &syn::Macro) -> Result<Expr> {
        refuse_conditions(call.tokens.clone())?;
        let expressions =
            call.parse_body_with(Punctuated::<syn::Expr, Token![,]>::parse_terminated)?;
        let expressions = Vec::from_iter(expressions);
        let condition = match (name, &expressions[..]) {
            ("assert", [condition, ..]) => self.expect(condition, &BOOL),
            (_, [left, right, ..]) => {
                let op = if name == "assert_eq" { CompareOp::Eq } else { CompareOp::Ne };
                let site = Site { operands: &[left, right], span: last_span(&call.path) };
                let (left, right) = (self.expr(left)?, self.expr(right)?);
                self.comparison(op, left, right, site)
            }
            _ => fail(call, "this assertion lacks an operand"),
        };
        self.decisions.macros.insert(call, Operands { expressions, pattern: None });
        condition
    }

    fn matches(&mut self, call: &syn::Macro) -> Result<Expr> {
        refuse_conditions(call.tokens.clone())?;
        let (expressions, pattern) = call.parse_body_with(|input: ParseStream<'_>| {
            let mut expressions = vec![input.parse::<syn::Expr>()?];
            input.parse::<Token![,]>()?;
            let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
            if input.parse::<Option<Token![if]>>()?.is_some() {
                expressions.push(input.parse()?);
            }
            input.parse::<Option<Token![,]>>()?;
            Ok((expressions, pattern))
        })?;
        let value = self.expr(&expressions[0])?;
        let matches = self.scoped(|this| {
            let pattern = this.pattern(&pattern, &value.ty, true)?;
            let Some(guard) = expressions.get(1) else {
                return Ok(value.wrap(BOOL, |value| Kind::Matches(value, pattern)));
            };
            let truth = |truth: bool| Expr::new(Kind::Integer(truth.into()), BOOL, value.at.span);
            let arms = vec![
                Arm { pattern, guard: Some(this.expect(guard, &BOOL)?), value: truth(true) },
                Arm { pattern: Pattern::Wild, guard: None, value: truth(false) },
            ];
            Ok(value.wrap(BOOL, |value| Kind::Match(value, arms)))
        });
        self.decisions.macros.insert(call, Operands { expressions, pattern: Some(pattern) });
        matches
    }
}

/// Conditions are evaluated before any macro's operands are parsed.
fn refuse_conditions(tokens: TokenStream) -> Result<()> {
    let mut in_attribute = false;
    for token in tokens {
        if let TokenTree::Group(group) = &token {
            let first = group.stream().into_iter().next();
            if in_attribute
                && matches!(first, Some(TokenTree::Ident(name)) if name == "cfg" || name == "cfg_attr")
            {
                return fail(
                    group,
                    "kernels cannot see `#[cfg]` inside a macro; move it to a `let`",
                );
            }
            refuse_conditions(group.stream())?;
        }
        in_attribute = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '#');
    }
    Ok(())
}
