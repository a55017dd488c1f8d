//! Loops and labelled blocks, and the jumps that leave them.

use std::rc::Rc;

use proc_macro2::Span;
use quote::format_ident;
use syn::{Error, Result};

use super::control::{branch, jump};
use super::tree::{Expr, Kind, Pass};
use super::{Checker, Hint, Target};
use crate::resolve::fail;
use crate::resolve::ty::Ty;
use crate::solve::Class;

impl Checker<'_> {
    pub(super) fn labelled_block(
        &mut self,
        block: &syn::ExprBlock,
        hint: Hint<'_>,
    ) -> Result<Expr> {
        if block.label.is_none() {
            return self.block(&block.block, hint);
        }
        let (body, target) =
            self.within(&block.label, hint, |this| this.block(&block.block, hint))?;
        let ty = if target.is_broken { target.ty } else { body.ty.clone() };
        Ok(self.coerce(body, &ty)?.wrap(ty, |body| Kind::Block(target.exit, body)))
    }

    /// Checks the inside of a loop or of a labelled block.
    fn within(
        &mut self,
        label: &Option<syn::Label>,
        hint: Hint<'_>,
        check: impl FnOnce(&mut Self) -> Result<Expr>,
    ) -> Result<(Expr, Target)> {
        self.scoped(|this| {
            let label =
                label.as_ref().map(|label| this.declare(&variable(&label.name), Ty::unit()));
            let known = hint
                .ty()
                .filter(|ty| this.table.class(ty).is_none() && !this.table.head(ty).is_unsized());
            let (exit, ty) =
                (this.new_exit(), known.cloned().unwrap_or_else(|| this.table.fresh(Class::Any)));
            this.targets.push(Target { label, exit, next: None, ty, is_broken: false });
            let inside = check(this);
            let target = this.targets.remove(this.targets.len() - 1);
            Ok((inside?, target))
        })
    }

    /// Checks the body of the innermost target, which is a loop.
    fn pass(&mut self, block: &syn::Block) -> Result<Expr> {
        let (next, innermost) = (self.new_exit(), self.targets.len() - 1);
        self.targets[innermost].next = Some(next);
        let body = self.block(block, Hint::None)?;
        Ok(self.coerce(body, &Ty::unit())?.wrap(Ty::unit(), |body| Kind::Block(next, body)))
    }

    pub(super) fn endless_loop(&mut self, syntax: &syn::ExprLoop, hint: Hint<'_>) -> Result<Expr> {
        let (body, target) = self.within(&syntax.label, hint, |this| this.pass(&syntax.body))?;
        let ty = if target.is_broken { target.ty } else { Ty::Never };
        Ok(Expr::new(Kind::Loop(target.exit, Box::new(body)), ty, syntax.loop_token.span))
    }

    pub(super) fn while_loop(&mut self, syntax: &syn::ExprWhile) -> Result<Expr> {
        let span = syntax.while_token.span;
        let (pass, target) = self.within(&syntax.label, Hint::None, |this| {
            let exit = this.targets[this.targets.len() - 1].exit;
            let (links, body) = (this.conditions(&syntax.cond)?, this.pass(&syntax.body)?);
            let test = |then, link| branch(link, then, jump(exit, Expr::unit(span)), Ty::unit());
            Ok(links.into_iter().rfold(body, test))
        })?;
        Ok(Expr::new(Kind::Loop(target.exit, Box::new(pass)), Ty::unit(), span))
    }

    pub(super) fn for_loop(&mut self, syntax: &syn::ExprForLoop) -> Result<Expr> {
        let (source, span) = (self.expr(&syntax.expr)?, syntax.for_token.span);
        let (ty, at) = (source.ty.clone(), source.at.clone());
        let call =
            self.lang_call("IntoIterator", "into_iter", std::slice::from_ref(&ty), at.span)?;
        let item = self.project(("IntoIterator", 0), vec![ty], at.span);
        let iterator = Expr {
            kind: Kind::Call(call, vec![source]),
            ty: self.callees[call.0].output.clone(),
            at,
        };
        self.settle()?;
        self.scoped(|this| {
            let pattern = this.pattern(&syntax.pat, &item, false)?;
            let (body, target) =
                this.within(&syntax.label, Hint::None, |this| this.pass(&syntax.body))?;
            let kind = Kind::For(target.exit, Box::new(iterator), Rc::new(Pass { pattern, body }));
            Ok(Expr::new(kind, Ty::unit(), span))
        })
    }

    fn target(&mut self, label: &Option<syn::Lifetime>, span: Span) -> Result<usize> {
        let label = label.as_ref().map(|label| self.local(&variable(label)));
        let found = self.targets.iter().rposition(|target| match label {
            Some(label) => label.is_some() && target.label == label,
            None => target.next.is_some(),
        });
        found.ok_or_else(|| Error::new(span, "this is not inside the body of such a loop"))
    }

    fn jump_value(&mut self, value: &Option<Box<syn::Expr>>, ty: &Ty, span: Span) -> Result<Expr> {
        match value {
            Some(value) => self.expect(value, ty),
            None => self.coerce(Expr::unit(span), ty),
        }
    }

    pub(super) fn break_(&mut self, syntax: &syn::ExprBreak) -> Result<Expr> {
        let index = self.target(&syntax.label, syntax.break_token.span)?;
        let value = self.jump_value(
            &syntax.expr,
            &self.targets[index].ty.clone(),
            syntax.break_token.span,
        )?;
        self.targets[index].is_broken = true;
        Ok(jump(self.targets[index].exit, value))
    }

    pub(super) fn continue_(&mut self, syntax: &syn::ExprContinue) -> Result<Expr> {
        let span = syntax.continue_token.span;
        let index = self.target(&syntax.label, span)?;
        match self.targets[index].next {
            Some(next) => Ok(jump(next, Expr::unit(span))),
            None => fail(syntax, "only a loop's body can be continued; use `break`"),
        }
    }

    pub(super) fn return_(&mut self, syntax: &syn::ExprReturn) -> Result<Expr> {
        let (exit, ty) = self.output.clone();
        Ok(jump(exit, self.jump_value(&syntax.expr, &ty, syntax.return_token.span)?))
    }
}

/// Labels have the scopes and the hygiene of variables, so each is looked up as one.
fn variable(label: &syn::Lifetime) -> syn::Ident {
    format_ident!("__label_{}", label.ident, span = label.ident.span())
}
