//! Blocks, statements and branches.

use quote::quote;
use syn::{Error, Result, Stmt};

use super::decisions::Name;
use super::tree::{Arm, Exit, Expr, Kind, Mode, Pattern};
use super::{Checker, Hint, quoting, unwrapped};
use crate::resolve::text::text;
use crate::resolve::ty::{BOOL, Shape, Ty};
use crate::solve::Class;

impl Checker<'_> {
    pub(super) fn block(&mut self, block: &syn::Block, hint: Hint<'_>) -> Result<Expr> {
        self.scoped(|this| this.statements(block, hint))
    }

    fn statements(&mut self, block: &syn::Block, hint: Hint<'_>) -> Result<Expr> {
        let items = block.stmts.iter().filter_map(|statement| match statement {
            Stmt::Item(item) => Some(item),
            _ => None,
        });
        let items: Vec<_> = items.collect();
        if !items.is_empty() {
            self.blocks_with_items += 1;
            let place = (self.function, self.blocks_with_items);
            self.env.scope = self.program.add_block(self.env.scope, place, &items)?;
            self.decide(Name::Items(quote!(#(#items)*), self.env.scope));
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
                Stmt::Expr(expr, _) => self.hinted(expr, if has_value { hint } else { Hint::None }),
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
            return Ok(Expr::new(Kind::Declare(pattern), Ty::unit(), span));
        };
        let value = Box::new(self.expect(&init.expr, &ty)?);
        let otherwise = init.diverge.as_ref().map(|(_, block)| self.expr(block)).transpose()?;
        let pattern = self.pattern(pattern, &ty, otherwise.is_some())?;
        Ok(match otherwise {
            Some(otherwise) => {
                let matches = Expr::new(Kind::Matches(value, pattern), BOOL, span);
                branch(matches, Expr::unit(span), otherwise, Ty::unit())
            }
            None => Expr::new(Kind::Let(value, pattern), Ty::unit(), span),
        })
    }

    pub(super) fn unsafe_block(&mut self, block: &syn::ExprUnsafe, hint: Hint<'_>) -> Result<Expr> {
        let outer = std::mem::replace(&mut self.in_unsafe, true);
        let checked = self.block(&block.block, hint);
        self.in_unsafe = outer;
        checked
    }

    /// The links of a chain such as `a && let P = b`, whose locals come into scope. A condition
    /// without a `let` is one link.
    pub(super) fn conditions(&mut self, mut condition: &syn::Expr) -> Result<Vec<Expr>> {
        let mut links = Vec::new();
        while let syn::Expr::Binary(syn::ExprBinary { left, op: syn::BinOp::And(_), right, .. }) =
            condition
            && has_let(condition)
        {
            links.push(&**right);
            condition = left;
        }
        let link = |link: &syn::Expr| {
            let syn::Expr::Let(test) = link else {
                let mut test = self.expect(link, &BOOL)?;
                test.at.text.get_or_insert_with(|| text(link).into());
                return Ok(test);
            };
            let value = self.expr(&test.expr)?;
            let pattern = self.pattern(&test.pat, &value.ty, true)?;
            Ok(value.wrap(BOOL, |value| Kind::Matches(value, pattern)))
        };
        [condition].into_iter().chain(links.into_iter().rev()).map(link).collect()
    }

    pub(super) fn branch(&mut self, syntax: &syn::ExprIf, hint: Hint<'_>) -> Result<Expr> {
        let (span, hint) = (syntax.if_token.span, Hint::of(hint.ty()));
        let (mut links, then) = self.scoped(|this| {
            Ok((this.conditions(&syntax.cond)?, this.block(&syntax.then_branch, hint)?))
        })?;
        let otherwise = match &syntax.else_branch {
            Some((_, otherwise)) => self.hinted(otherwise, hint)?,
            None => Expr::unit(span),
        };
        let (mut arms, ty) = self.merge(vec![then, otherwise], hint)?;
        let (otherwise, then) = (arms.remove(1), arms.remove(0));
        let mut checked = if links.len() == 1 {
            branch(links.remove(0), then, otherwise, ty)
        } else if syntax.else_branch.is_none() {
            under(links, then)
        } else {
            let exit = self.new_exit();
            let steps = vec![under(links, jump(exit, then)), otherwise];
            Expr::new(Kind::Sequence(steps), ty.clone(), span)
                .wrap(ty, |body| Kind::Block(exit, body))
        };
        checked.at.span = span;
        Ok(checked)
    }

    pub(super) fn choice(&mut self, choice: &syn::ExprMatch, hint: Hint<'_>) -> Result<Expr> {
        let (value, hint) = (self.expr(&choice.expr)?, Hint::of(hint.ty()));
        // Each pattern may tell something about the type, which an earlier arm's body needs.
        for arm in &choice.arms {
            self.learn_from(&arm.pat, &value.ty)?;
        }
        let (mut heads, mut values) = (Vec::new(), Vec::new());
        for arm in &choice.arms {
            self.scoped(|this| {
                let pattern = this.pattern(&arm.pat, &value.ty, true)?;
                let guard = arm.guard.as_ref().map(|(_, guard)| this.conditions(guard));
                heads.push((pattern, guard.transpose()?.unwrap_or_default()));
                values.push(this.hinted(&arm.body, hint)?);
                Ok(())
            })?;
        }
        let ((values, ty), exit) = (self.merge(values, hint)?, self.new_exit());
        let arms = heads.into_iter().zip(values).map(|((pattern, mut links), value)| {
            match links.iter().any(|link| matches!(link.kind, Kind::Matches(..))) {
                true => Arm {
                    falls_through: true,
                    ..Arm::new(pattern, under(links, jump(exit, value)))
                },
                false => Arm { guard: links.pop(), ..Arm::new(pattern, value) },
            }
        });
        let checked = Expr::new(
            Kind::Match(Box::new(value), arms.collect()),
            ty.clone(),
            choice.match_token.span,
        );
        Ok(checked.wrap(ty, |body| Kind::Block(exit, body)))
    }

    /// Checks a pattern for what it says of a type that is still open, and forgets the rest.
    fn learn_from(&mut self, pattern: &syn::Pat, ty: &Ty) -> Result<()> {
        self.current(ty)?;
        if self.table.is_unknown(ty) {
            let (decisions, outside) = (std::mem::take(&mut self.decisions), self.outside.len());
            let checked = self.scoped(|this| this.pattern(pattern, ty, true));
            self.decisions = decisions;
            self.outside.truncate(outside);
            checked?;
        }
        Ok(())
    }

    /// `?`, as the `match` that it stands for.
    pub(super) fn question(&mut self, syntax: &syn::ExprTry) -> Result<Expr> {
        let (value, span) = (self.expr(&syntax.expr)?, syntax.question_token.span);
        let ty = self.known(&value.ty, span)?;
        let (name, arguments) = ty.adt().map_or(("", &[][..]), |(id, arguments)| {
            let adt = &self.program.adts[id.0];
            (if self.program.is_prelude(adt.scope) { &adt.name } else { "" }, arguments)
        });
        // The variants that go on and that return, and the arguments that they carry.
        let (goes_on, returns, carried, error) = match name {
            "Option" => (1, 0, 0, None),
            "Result" => (0, 1, 0, Some(1)),
            "ControlFlow" => (0, 1, 1, Some(0)),
            _ => {
                return Err(Error::new(
                    span,
                    format!("`?` takes an `Option` or a `Result`, not {}", self.show(&ty)),
                ));
            }
        };
        let own = Vec::from_iter(arguments.iter().map(|_| self.table.fresh(Class::Any)));
        let (exit, output) = self.output.clone();
        let result = ty.adt().map_or(Ty::Never, |(id, _)| Shape::Adt(id).of(own.clone()));
        self.unify(span, &output, &result)?;
        let bind = |this: &mut Self, variant, ty: &Ty| {
            let local = this.temporary(&syn::Ident::new("carried", span), ty.clone());
            let field = Pattern::Field(0, Box::new(Pattern::Bind(local, Mode::Value)));
            (
                Pattern::Variant(variant, Box::new(field)),
                Expr::new(Kind::Local(local), ty.clone(), span),
            )
        };
        let (pattern, kept) = bind(self, goes_on, &arguments[carried]);
        let (failure, fields) = match error {
            Some(at) => {
                let (pattern, error) = bind(self, returns, &arguments[at]);
                let call = self.lang_call(
                    "From",
                    "from",
                    &[own[at].clone(), arguments[at].clone()],
                    span,
                )?;
                (
                    pattern,
                    vec![(0, Expr::new(Kind::Call(call, vec![error]), own[at].clone(), span))],
                )
            }
            None => (Pattern::Wild, Vec::new()),
        };
        let early = Expr::new(Kind::Fields { variant: returns, fields, rest: None }, result, span);
        let arms = vec![Arm::new(pattern, kept), Arm::new(failure, jump(exit, early))];
        let checked =
            Expr::new(Kind::Match(Box::new(value), arms), arguments[carried].clone(), span);
        Ok(quoting(checked, unwrapped(&syntax.expr)))
    }
}

fn has_let(condition: &syn::Expr) -> bool {
    let mut rest = condition;
    while let syn::Expr::Binary(syn::ExprBinary { left, op: syn::BinOp::And(_), right, .. }) = rest
    {
        if let syn::Expr::Let(_) = **right {
            return true;
        }
        rest = left;
    }
    matches!(rest, syn::Expr::Let(_))
}

/// Runs `then` if all the links hold.
pub(super) fn under(links: Vec<Expr>, then: Expr) -> Expr {
    links.into_iter().rfold(then, |then, link| {
        let nothing = Expr::unit(link.at.span);
        branch(link, then, nothing, Ty::unit())
    })
}

pub(super) fn jump(exit: Exit, value: Expr) -> Expr {
    value.wrap(Ty::Never, |value| Kind::Break(exit, value))
}

pub(super) fn branch(condition: Expr, then: Expr, otherwise: Expr, ty: Ty) -> Expr {
    condition.wrap(ty, |condition| Kind::If(condition, Box::new(then), Box::new(otherwise)))
}
