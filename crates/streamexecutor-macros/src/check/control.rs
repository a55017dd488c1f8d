//! Blocks, statements, branches and loops.

use proc_macro2::Span;
use quote::{format_ident, quote};
use syn::{Error, Result, Stmt};

use super::decisions::Name;
use super::infer::Class;
use super::tree::{Arm, Exit, Expr, Kind, RETURN};
use super::{Checker, Target};
use crate::resolve::fail;
use crate::resolve::ty::{BOOL, Shape, Ty};

impl Checker<'_> {
    pub(super) fn block(&mut self, block: &syn::Block) -> Result<Expr> {
        self.block_cast_to(block, None)
    }

    pub(super) fn block_cast_to(&mut self, block: &syn::Block, hint: Option<&Ty>) -> Result<Expr> {
        self.scoped(|this| this.statements(block, hint))
    }

    fn statements(&mut self, block: &syn::Block, hint: Option<&Ty>) -> Result<Expr> {
        let items = block.stmts.iter().filter_map(|statement| match statement {
            Stmt::Item(item) => Some(item),
            _ => None,
        });
        let items: Vec<_> = items.collect();
        if !items.is_empty() {
            self.blocks_with_items += 1;
            let place = (self.function, self.blocks_with_items);
            self.env.scope = self.program.add_block(self.env.scope, place, &items)?;
            self.decide(Name::Items(quote!(#(#items)*)));
        }
        let mut steps = Vec::new();
        let mut has_value = false;
        for (index, statement) in block.stmts.iter().enumerate() {
            let is_last = index + 1 == block.stmts.len();
            has_value = is_last && matches!(statement, Stmt::Expr(_, None));
            steps.push(match statement {
                Stmt::Item(_) => continue,
                // A lone `;`.
                Stmt::Expr(syn::Expr::Verbatim(tokens), _) if tokens.is_empty() => continue,
                Stmt::Local(local) => self.let_(local),
                Stmt::Expr(expr, _) => self.expr_cast_to(expr, hint.filter(|_| has_value)),
                Stmt::Macro(call) => {
                    has_value = is_last && call.semi_token.is_none();
                    self.macro_call(&call.mac)
                }
            }?);
        }
        let (ty, span) = match steps.last() {
            Some(last) if has_value => (last.ty.clone(), last.at.span),
            _ => {
                let diverges = steps.iter().any(|step| step.ty == Ty::Never);
                let span = block.brace_token.span.close();
                steps.push(Expr::unit(span));
                (if diverges { Ty::Never } else { Ty::unit() }, span)
            }
        };
        Ok(Expr::new(Kind::Sequence(steps), ty, span))
    }

    fn let_(&mut self, local: &syn::Local) -> Result<Expr> {
        let span = local.let_token.span;
        let (pattern, written) = match &local.pat {
            syn::Pat::Type(typed) => (&*typed.pat, Some(self.written_ty(&typed.ty)?)),
            pattern => (pattern, None),
        };
        let ty = written.unwrap_or_else(|| self.table.fresh(Class::Any));
        let Some(init) = &local.init else {
            let pattern = self.pattern(pattern, &ty, false)?;
            return Ok(Expr::new(Kind::Declare(pattern, ty), Ty::unit(), span));
        };
        let value = Box::new(self.expect(&init.expr, &ty)?);
        let otherwise = init.diverge.as_ref().map(|(_, block)| self.expr(block)).transpose()?;
        let pattern = self.pattern(pattern, &ty, otherwise.is_some())?;
        let matches = Expr::new(Kind::Matches(value, pattern), BOOL, span);
        Ok(match otherwise {
            Some(otherwise) => branch(matches, Expr::unit(span), otherwise, Ty::unit()),
            None => matches,
        })
    }

    pub(super) fn unsafe_block(
        &mut self,
        block: &syn::ExprUnsafe,
        hint: Option<&Ty>,
    ) -> Result<Expr> {
        let outer = std::mem::replace(&mut self.in_unsafe, true);
        let checked = self.block_cast_to(&block.block, hint);
        self.in_unsafe = outer;
        checked
    }

    pub(super) fn labelled_block(
        &mut self,
        block: &syn::ExprBlock,
        hint: Option<&Ty>,
    ) -> Result<Expr> {
        if block.label.is_none() {
            return self.block_cast_to(&block.block, hint);
        }
        let (body, target) =
            self.within(&block.label, |this| this.block_cast_to(&block.block, hint))?;
        let ty = self.join(target.ty, &body)?;
        Ok(body.wrap(ty, |body| Kind::Block(target.exit, body)))
    }

    /// The type of two branches, given that of those before.
    fn join(&mut self, before: Ty, next: &Expr) -> Result<Ty> {
        self.unify(next.at.span, &before, &next.ty)?;
        Ok(if before == Ty::Never { next.ty.clone() } else { before })
    }

    /// A condition, which brings the locals of an `if let` into scope.
    fn condition(&mut self, condition: &syn::Expr) -> Result<Expr> {
        let syn::Expr::Let(test) = condition else { return self.expect(condition, &BOOL) };
        let value = self.expr(&test.expr)?;
        let pattern = self.pattern(&test.pat, &value.ty, true)?;
        Ok(value.wrap(BOOL, |value| Kind::Matches(value, pattern)))
    }

    pub(super) fn branch(&mut self, syntax: &syn::ExprIf) -> Result<Expr> {
        let (condition, then) = self
            .scoped(|this| Ok((this.condition(&syntax.cond)?, this.block(&syntax.then_branch)?)))?;
        let otherwise = match &syntax.else_branch {
            Some((_, otherwise)) => self.expr(otherwise)?,
            None => Expr::unit(syntax.if_token.span),
        };
        let ty = self.join(then.ty.clone(), &otherwise)?;
        let mut checked = branch(condition, then, otherwise, ty);
        checked.at.span = syntax.if_token.span;
        Ok(checked)
    }

    pub(super) fn choice(&mut self, choice: &syn::ExprMatch) -> Result<Expr> {
        let value = self.expr(&choice.expr)?;
        let (mut arms, mut ty) = (Vec::new(), Ty::Never);
        for arm in &choice.arms {
            let arm = self.scoped(|this| {
                let pattern = this.pattern(&arm.pat, &value.ty, true)?;
                let guard = arm.guard.as_ref().map(|(_, guard)| this.expect(guard, &BOOL));
                Ok(Arm { pattern, guard: guard.transpose()?, value: this.expr(&arm.body)? })
            })?;
            ty = self.join(ty, &arm.value)?;
            arms.push(arm);
        }
        Ok(Expr::new(Kind::Match(Box::new(value), arms), ty, choice.match_token.span))
    }

    /// Checks the inside of a loop or of a labelled block.
    fn within(
        &mut self,
        label: &Option<syn::Label>,
        check: impl FnOnce(&mut Self) -> Result<Expr>,
    ) -> Result<(Expr, Target)> {
        self.scoped(|this| {
            let label =
                label.as_ref().map(|label| this.declare(&variable(&label.name), Ty::unit()));
            this.targets.push(Target { label, exit: Exit(this.exits), next: None, ty: Ty::Never });
            this.exits += 1;
            let inside = check(this);
            let target = this.targets.remove(this.targets.len() - 1);
            Ok((inside?, target))
        })
    }

    /// Checks the body of the innermost target, which is a loop.
    fn pass(&mut self, block: &syn::Block) -> Result<Expr> {
        let (next, innermost) = (Exit(self.exits), self.targets.len() - 1);
        self.exits += 1;
        self.targets[innermost].next = Some(next);
        Ok(self.block(block)?.wrap(Ty::unit(), |body| Kind::Block(next, body)))
    }

    pub(super) fn endless_loop(&mut self, syntax: &syn::ExprLoop) -> Result<Expr> {
        let (body, target) = self.within(&syntax.label, |this| this.pass(&syntax.body))?;
        Ok(Expr::new(Kind::Loop(target.exit, Box::new(body)), target.ty, syntax.loop_token.span))
    }

    pub(super) fn while_loop(&mut self, syntax: &syn::ExprWhile) -> Result<Expr> {
        let span = syntax.while_token.span;
        let (pass, target) = self.within(&syntax.label, |this| {
            let leave = jump(this.targets[this.targets.len() - 1].exit, Expr::unit(span));
            Ok(branch(this.condition(&syntax.cond)?, this.pass(&syntax.body)?, leave, Ty::unit()))
        })?;
        Ok(Expr::new(Kind::Loop(target.exit, Box::new(pass)), Ty::unit(), span))
    }

    pub(super) fn for_loop(&mut self, syntax: &syn::ExprForLoop) -> Result<Expr> {
        let source = self.expr(&syntax.expr)?;
        let iterator = Box::new(self.iterator(source)?);
        let item = self.table.fresh(Class::Any);
        self.unify(iterator.at.span, &Shape::Iter.of([item.clone()]), &iterator.ty)?;
        self.scoped(|this| {
            let pattern = this.pattern(&syntax.pat, &item, false)?;
            let (body, Target { exit, .. }) =
                this.within(&syntax.label, |this| this.pass(&syntax.body))?;
            let kind = Kind::For { exit, pattern, iterator, body: Box::new(body) };
            Ok(Expr::new(kind, Ty::unit(), syntax.for_token.span))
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

    fn jump_value(&mut self, value: &Option<Box<syn::Expr>>, span: Span) -> Result<Expr> {
        value.as_ref().map_or(Ok(Expr::unit(span)), |value| self.expr(value))
    }

    pub(super) fn break_(&mut self, syntax: &syn::ExprBreak) -> Result<Expr> {
        let index = self.target(&syntax.label, syntax.break_token.span)?;
        let value = self.jump_value(&syntax.expr, syntax.break_token.span)?;
        self.targets[index].ty = self.join(self.targets[index].ty.clone(), &value)?;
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
        let value = self.jump_value(&syntax.expr, syntax.return_token.span)?;
        Ok(jump(RETURN, self.coerce(value, &self.output.clone())?))
    }
}

/// Labels have the scopes and the hygiene of variables, so each is looked up as one.
fn variable(label: &syn::Lifetime) -> syn::Ident {
    format_ident!("__label_{}", label.ident, span = label.ident.span())
}

fn jump(exit: Exit, value: Expr) -> Expr {
    value.wrap(Ty::Never, |value| Kind::Break(exit, value))
}

fn branch(condition: Expr, then: Expr, otherwise: Expr, ty: Ty) -> Expr {
    condition.wrap(ty, |condition| Kind::If(condition, Box::new(then), Box::new(otherwise)))
}
