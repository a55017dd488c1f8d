//! The standard macros that kernels may use.

use quote::quote;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Result, Token};

use super::decisions::{Name, Operands};
use super::names::last_span;
use super::operators::{Operand, Site};
use super::tree::{Arm, Expr, Kind, Message, Pattern, Shown};
use super::{Checker, quoting};
use crate::ir::{CompareOp, SiteKind};
use crate::resolve::text::text;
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
            "assert" | "assert_eq" | "assert_ne" => self.assertion(&name, call),
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let assertion = self.attempt(|this| this.assertion(&name["debug_".len()..], call));
                Ok(quoting(Expr::new(Kind::Debug(assertion.map(Box::new)), Ty::unit(), span), call))
            }
            "panic" | "unreachable" | "todo" | "unimplemented" => {
                // A panic in the prelude is shown as the user's call.
                let message = (!self.table.in_prelude)
                    .then(|| self.attempt(|this| this.whole_message(call)))
                    .flatten();
                let brief = Some(format!("{name}!")).filter(|_| !call.tokens.is_empty());
                let message = message.map(|message| Message { brief, ..message });
                Ok(quoting(Expr::new(Kind::Panic(message), Ty::Never, span), call))
            }
            "print" | "println" | "eprint" | "eprintln" => {
                let kind =
                    if name.starts_with('e') { SiteKind::PrintError } else { SiteKind::Print };
                let (message, ends_line) = (self.whole_message(call)?, name.ends_with("ln"));
                Ok(Expr::new(Kind::Print { message, kind, ends_line }, Ty::unit(), span))
            }
            "matches" => self.matches(call),
            "dbg" => fail(call, "kernels have no `dbg!`; use `println!` or `eprintln!`"),
            "vec" => fail(call, "kernels cannot allocate; use an array such as `[0; 8]`"),
            _ => {
                let message = "kernels cannot see into this macro; define it with `macro_rules!` \
                               in this module, or write a helper function";
                fail(call, message)
            }
        }
    }

    /// Checks code that a kernel can do without, and which so may use all of Rust. Where that
    /// fails, it has still learnt what it could about types.
    pub(super) fn attempt<T>(&mut self, check: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let decisions = std::mem::take(&mut self.decisions);
        let (pending, outside) = (self.pending.clone(), self.outside.len());
        let used: Vec<_> = self.locals.iter().map(|local| local.is_used).collect();
        // What is left open could be refused later, when the whole function would pay for it.
        let checked = check(self).and_then(|checked| self.settle().map(|()| checked)).ok();
        let checked = checked.filter(|_| {
            self.outside[outside..].iter().all(|it| self.table.class(&it.ty).is_none())
        });
        let own = std::mem::replace(&mut self.decisions, decisions);
        if checked.is_some() {
            self.decisions.extend(own);
        } else {
            self.locals.iter_mut().zip(used).for_each(|(local, used)| local.is_used = used);
            self.outside.truncate(outside);
            self.pending = pending;
        }
        checked
    }

    /// Checks a macro's operands, and keeps them for the witness.
    fn with_operands<T>(
        &mut self,
        call: &syn::Macro,
        check: impl FnOnce(&mut Self, &[syn::Expr]) -> Result<T>,
    ) -> Result<T> {
        let parser = Punctuated::<syn::Expr, Token![,]>::parse_terminated;
        let expressions = Vec::from_iter(call.parse_body_with(parser)?);
        let checked = check(self, &expressions);
        self.decisions.macros.insert(call, Operands { expressions, pattern: None });
        checked
    }

    fn whole_message(&mut self, call: &syn::Macro) -> Result<Message> {
        self.with_operands(call, |this, operands| match operands {
            [] => this.message(&syn::parse_quote!(""), &[]),
            [format, rest @ ..] => this.message(format, rest),
        })
    }

    fn assertion(&mut self, name: &str, call: &syn::Macro) -> Result<Expr> {
        let span = last_span(&call.path);
        self.with_operands(call, |this, operands| {
            let (condition, values, count) = match (name, operands) {
                ("assert", [condition, ..]) => (this.expect(condition, &BOOL)?, None, 1),
                (_, [left, right, ..]) => {
                    let op = if name == "assert_eq" { CompareOp::Eq } else { CompareOp::Ne };
                    let site = Site { operands: &[left, right], span };
                    let ((left, a), (right, b)) = (this.kept(left)?, this.kept(right)?);
                    let format = syn::parse_quote!("left: {:?}, right: {:?}");
                    let values =
                        Message { format, arguments: vec![(None, a), (None, b)], brief: None };
                    (this.comparison(op, left, Operand::Checked(right), site)?, Some(values), 2)
                }
                _ => return fail(call, "this assertion lacks an operand"),
            };
            let (path, (tested, rest)) = (&call.path, operands.split_at(count));
            let own = rest
                .split_first()
                .and_then(|(format, rest)| this.attempt(|this| this.message(format, rest)));
            let own =
                own.map(|own| Message { brief: Some(text(quote!(#path!(#(#tested),*)))), ..own });
            let kind = Kind::Assert(Box::new(condition), own.into_iter().chain(values).collect());
            Ok(quoting(Expr::new(kind, Ty::unit(), span), call))
        })
    }

    /// An operand that is evaluated once, and what shows it afterwards.
    fn kept(&mut self, operand: &syn::Expr) -> Result<(Expr, Shown)> {
        let operand = self.expr(operand)?;
        let (ty, span) = (operand.ty.clone(), operand.at.span);
        let local = self.temporary(&syn::Ident::new("operand", span), ty.clone());
        let shown = Shown::Value(Expr::new(Kind::Local(local), ty.clone(), span));
        Ok((operand.wrap(ty, |operand| Kind::Keep(local, operand)), shown))
    }

    fn matches(&mut self, call: &syn::Macro) -> Result<Expr> {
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
                Arm { guard: Some(this.expect(guard, &BOOL)?), ..Arm::new(pattern, truth(true)) },
                Arm::new(Pattern::Wild, truth(false)),
            ];
            Ok(value.wrap(BOOL, |value| Kind::Match(value, arms)))
        });
        self.decisions.macros.insert(call, Operands { expressions, pattern: Some(pattern) });
        matches
    }
}
