//! Closures.

use syn::Result;

use super::decisions::Target;
use super::tree::{Closure, Expr, Kind, Local};
use super::{Checker, Hint};
use crate::resolve::fail;
use crate::resolve::ty::{Shape, Ty};
use crate::solve::Class;

impl Checker<'_> {
    pub(super) fn closure(
        &mut self,
        expr: &syn::Expr,
        closure: &syn::ExprClosure,
        hint: Hint<'_>,
    ) -> Result<Expr> {
        if let Some(keyword) = closure.asyncness {
            return fail(keyword, "kernels cannot be `async`; remove this");
        }
        let inputs = Vec::from_iter(closure.inputs.iter().map(|_| self.table.fresh(Class::Any)));
        let (all, output) = (Shape::Tuple.of(inputs.clone()), self.table.fresh(Class::Any));
        if let Some(expected) = hint.ty() {
            self.deduce(expected, &all, &output)?;
        }
        let (first_local, exit) = (Local(self.locals.len()), self.new_exit());
        let targets = std::mem::take(&mut self.targets);
        let outer = std::mem::replace(&mut self.output, (exit, output.clone()));
        let checked = self.scoped(|this| {
            let mut parameters = Vec::new();
            for (mut pattern, ty) in closure.inputs.iter().zip(&inputs) {
                if let syn::Pat::Type(typed) = pattern {
                    let written = this.written_ty(&typed.ty)?;
                    this.unify(typed.colon_token.span, ty, &written)?;
                    pattern = &typed.pat;
                }
                parameters.push(this.pattern(pattern, ty, false)?);
            }
            if let syn::ReturnType::Type(arrow, written) = &closure.output {
                let written = this.written_ty(written)?;
                this.unify(arrow.spans[0], &output, &written)?;
            }
            Ok((parameters, this.expect(&closure.body, &output)?))
        });
        (self.targets, self.output) = (targets, outer);
        let ((parameters, value), is_move) = (checked?, closure.capture.is_some());
        self.closures.push(Closure {
            parameters,
            value,
            exit,
            is_move,
            first_local,
            captures: Vec::new(),
        });
        let index = self.closures.len() - 1;
        self.node(expr).target = Some(Target::Closure(index));
        let parts = [all, output].into_iter().chain(self.env.generics.identity());
        let ty = Shape::Closure(self.function, index).of(parts);
        Ok(Expr::new(Kind::Closure(index), ty, closure.or1_token.span))
    }

    /// Takes a closure's signature from the pointer type, or from the bound, that is expected of it.
    fn deduce(&mut self, expected: &Ty, inputs: &Ty, output: &Ty) -> Result<()> {
        self.settle()?;
        let (expected, callable) = (self.table.head(expected), self.program.lang_trait("Callable"));
        let signature = match expected.parts() {
            Some((Shape::Pointer, [inputs, output])) => {
                Some((inputs.clone(), Some(output.clone())))
            }
            _ => self.pending.iter().map(|goal| &goal.bound).find_map(|bound| {
                (bound.id == callable && self.table.head(&bound.arguments[0]) == expected).then(
                    || (bound.arguments[1].clone(), bound.bindings.first().map(|it| it.1.clone())),
                )
            }),
        };
        if let Some((wanted, result)) = signature
            && self.table.unify(inputs, &wanted)
            && let Some(result) = result
        {
            self.table.unify(output, &result);
        }
        Ok(())
    }
}
