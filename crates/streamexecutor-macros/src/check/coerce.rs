//! The conversions that Rust makes without being asked.

use syn::Result;

use super::tree::{Expr, Kind};
use super::{Checker, Hint, borrow};
use crate::resolve::limits;
use crate::resolve::ty::{Shape, Ty};
use crate::solve::Class;

/// What turns a value of one type into one of another.
enum Coercion {
    Identity,
    /// Dereferences through these types, and borrows again.
    Reborrow(Vec<Ty>, bool),
    Unsize(Ty, bool),
    Pointer,
}

impl Checker<'_> {
    pub(super) fn coerce(&mut self, mut expr: Expr, wanted: &Ty) -> Result<Expr> {
        let Some(coercion) = self.coercion(&expr, wanted)? else {
            return Err(self.mismatch(expr.at.span, wanted, &expr.ty));
        };
        Ok(match coercion {
            Coercion::Identity => expr,
            Coercion::Reborrow(steps, mutable) => {
                for step in steps {
                    expr = expr.wrap(step, Kind::Deref);
                }
                borrow(expr, mutable)
            }
            Coercion::Unsize(array, mutable) => {
                borrow(expr.wrap(array, Kind::Deref), mutable).wrap(wanted.clone(), Kind::Unsize)
            }
            Coercion::Pointer => expr.wrap(wanted.clone(), Kind::Pointer),
        })
    }

    /// Coerces to what the context is likely to want, if that can be done.
    pub(super) fn coerce_to_hint(&mut self, expr: Expr, hint: Option<&Ty>) -> Result<Expr> {
        match hint {
            Some(ty) if self.could_coerce(&expr, ty)? => self.coerce(expr, ty),
            _ => Ok(expr),
        }
    }

    fn could_coerce(&mut self, expr: &Expr, wanted: &Ty) -> Result<bool> {
        if self.table.is_primitive(&expr.ty) {
            return Ok(self.table.could_be(&expr.ty, wanted));
        }
        self.settle()?;
        let (snapshot, pending, diverging) =
            (self.table.snapshot(), self.pending.clone(), self.diverging.len());
        let coercion = self.coercion(expr, wanted);
        self.table.rewind(snapshot);
        self.pending = pending;
        self.diverging.truncate(diverging);
        Ok(matches!(coercion, Ok(Some(_))))
    }

    fn coercion(&mut self, expr: &Expr, wanted: &Ty) -> Result<Option<Coercion>> {
        let span = expr.at.span;
        let is_plain = self.table.is_primitive(&expr.ty) || self.table.is_primitive(wanted);
        if !is_plain {
            self.current(&expr.ty)?;
            self.current(wanted)?;
        }
        let (found, wanted) = (self.table.head(&expr.ty), self.table.head(wanted));
        match (found.parts(), wanted.parts()) {
            _ if found == Ty::Never && self.table.is_unknown(&wanted) => {
                self.diverging.push(wanted.clone())
            }
            (Some((Shape::Ref { mutable: was }, [from])), Some((Shape::Ref { mutable }, [to])))
                if was || !mutable =>
            {
                let (from, to) = (self.current(from)?, self.current(to)?);
                if let (Some((Shape::Array, [a, _])), Some((Shape::Slice, [b]))) =
                    (from.parts(), to.parts())
                {
                    return Ok(self
                        .table
                        .unify(a, b)
                        .then(|| Coercion::Unsize(from.clone(), mutable)));
                }
                let mut steps = vec![from];
                while !self.table.unify(&steps[steps.len() - 1], &to) {
                    let last = self.current(&steps[steps.len() - 1])?;
                    match self
                        .deref_step(&last, span)
                        .filter(|_| steps.len() < limits::BRACKET_DEPTH)
                    {
                        Some(next) => steps.push(self.current(&next)?),
                        None => return Ok(None),
                    }
                }
                return Ok(Some(if was || steps.len() > 1 {
                    Coercion::Reborrow(steps, mutable)
                } else {
                    Coercion::Identity
                }));
            }
            (Some((shape, _)), Some((Shape::Pointer, [inputs, output]))) if is_function(shape) => {
                let given =
                    self.project(("Callable", 0), vec![found.clone(), inputs.clone()], span);
                self.table.unify(&given, output);
                return Ok(self.settle().ok().map(|()| Coercion::Pointer));
            }
            _ => {}
        }
        Ok(self.table.unify(&wanted, &found).then_some(Coercion::Identity))
    }

    /// Gives the branches of an `if` or a `match`, or the elements of an array, one type.
    pub(super) fn merge(&mut self, values: Vec<Expr>, hint: Hint<'_>) -> Result<(Vec<Expr>, Ty)> {
        let hint = hint.ty().map(|ty| self.table.head(ty)).filter(|ty| !self.table.is_unknown(ty));
        let live = Vec::from_iter(values.iter().filter(|value| value.ty != Ty::Never));
        let Some(first) = live.first() else { return Ok((values, Ty::Never)) };
        let mut ty = first.ty.clone();
        if !self.table.is_primitive(&ty) {
            let own = live.iter().take(8).map(|value| value.ty.clone());
            let pointer = self.pointer_for(first)?;
            for candidate in hint.into_iter().chain(own).chain(pointer) {
                let mut all = live.iter().map(|value| self.could_coerce(value, &candidate));
                if all.try_fold(true, |so_far, next| next.map(|next| so_far && next))? {
                    ty = candidate;
                    break;
                }
            }
        }
        let coerced = values.into_iter().map(|value| self.coerce(value, &ty));
        Ok((coerced.collect::<Result<_>>()?, ty))
    }

    /// The pointer type that a function or a closure coerces to.
    fn pointer_for(&mut self, value: &Expr) -> Result<Option<Ty>> {
        let ty = self.current(&value.ty)?;
        if !ty.parts().is_some_and(|(shape, _)| is_function(shape)) {
            return Ok(None);
        }
        let inputs = self.table.fresh(Class::Any);
        let output = self.project(("Callable", 0), vec![ty, inputs.clone()], value.at.span);
        self.settle().map(|()| Some(Shape::Pointer.of([inputs, output])))
    }
}

fn is_function(shape: Shape) -> bool {
    matches!(shape, Shape::Function(_) | Shape::Constructor(..) | Shape::Closure(..))
}
