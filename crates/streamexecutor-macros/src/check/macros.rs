//! The standard macros that kernels may use.

use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Result, Token};

use super::names::last_span;
use super::tree::{Arm, Expr, Kind, Pattern};
use super::{Checker, quoting};
use crate::ir::CompareOp;
use crate::parse::ty::{BOOL, Ty};
use crate::parse::{fail, segments};

impl Checker<'_> {
    pub(super) fn macro_call(&mut self, call: &syn::Macro) -> Result<Expr> {
        let (name, span) = (segments(&call.path).pop().unwrap_or_default(), last_span(&call.path));
        let condition = match &*name {
            "assert" | "assert_eq" | "assert_ne" => self.asserted(&name, call)?,
            "panic" | "unreachable" | "todo" | "unimplemented" => {
                return Ok(quoting(Expr::new(Kind::Panic, Ty::Never, span), call));
            }
            // Kernels mean what they mean in a release build.
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => return Ok(Expr::unit(span)),
            "matches" => return self.matches(call),
            "print" | "println" | "eprint" | "eprintln" | "dbg" => {
                return fail(call, "kernels cannot print; write the value to a `&mut [T]`");
            }
            "vec" => return fail(call, "kernels cannot allocate; use an array such as `[0; 8]`"),
            _ => {
                let message = "kernels cannot see into this macro; write a helper function, or let \
                               the macro produce the whole `#[kernels]` module";
                return fail(call, message);
            }
        };
        Ok(quoting(Expr::new(Kind::Assert(Box::new(condition)), Ty::unit(), span), call))
    }

    fn asserted(&mut self, name: &str, call: &syn::Macro) -> Result<Expr> {
        let arguments =
            call.parse_body_with(Punctuated::<syn::Expr, Token![,]>::parse_terminated)?;
        match (name, arguments.get(0), arguments.get(1)) {
            ("assert", Some(condition), _) => self.expect(condition, &BOOL),
            (_, Some(left), Some(right)) => {
                let op = if name == "assert_eq" { CompareOp::Eq } else { CompareOp::Ne };
                let (left, right) = (self.expr(left)?, self.expr(right)?);
                self.comparison(op, left, right, last_span(&call.path))
            }
            _ => fail(call, "this assertion lacks an operand"),
        }
    }

    fn matches(&mut self, call: &syn::Macro) -> Result<Expr> {
        let (value, pattern, guard) = call.parse_body_with(|input: ParseStream<'_>| {
            let value: syn::Expr = input.parse()?;
            input.parse::<Token![,]>()?;
            let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
            let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<syn::Expr>());
            input.parse::<Option<Token![,]>>()?;
            Ok((value, pattern, guard.transpose()?))
        })?;
        let value = self.expr(&value)?;
        self.scoped(|this| {
            let pattern = this.pattern(&pattern, &value.ty, true)?;
            let Some(guard) = guard else {
                return Ok(value.wrap(BOOL, |value| Kind::Matches(value, pattern)));
            };
            let truth = |truth: bool| Expr::new(Kind::Integer(truth.into()), BOOL, value.at.span);
            let arms = vec![
                Arm { pattern, guard: Some(this.expect(&guard, &BOOL)?), value: truth(true) },
                Arm { pattern: Pattern::Wild, guard: None, value: truth(false) },
            ];
            Ok(value.wrap(BOOL, |value| Kind::Match(value, arms)))
        })
    }
}
