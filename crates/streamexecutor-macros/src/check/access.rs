//! Fields, indexing, borrowing and assignment.

use proc_macro2::Span;
use syn::Result;
use syn::spanned::Spanned;

use super::decisions::Name;
use super::patterns::positions;
use super::tree::{Expr, Kind, Mode, Pattern};
use super::values::named_field;
use super::{Checker, borrow, quoting, unwrapped};
use crate::resolve::fail;
use crate::resolve::ty::{BOOL, Shape, Ty, USIZE};

impl Checker<'_> {
    /// Follows references and shared memory to what they hold. The result's type is a known head.
    pub(super) fn auto_deref(&mut self, mut expr: Expr) -> Result<Expr> {
        // `expr_cast_to` has bounded the type, so this ends.
        loop {
            expr.ty = self.known(&expr.ty, expr.at.span)?;
            match expr.ty.target().cloned() {
                Some(target) => expr = expr.wrap(target, Kind::Deref),
                None => return Ok(expr),
            }
        }
    }

    pub(super) fn field(&mut self, field: &syn::ExprField) -> Result<Expr> {
        let base = self.expr(&field.base)?;
        let base = self.auto_deref(base)?;
        let (index, ty) = match (&base.ty, &field.member) {
            (Ty::Struct(id), member) => named_field(&*self.program.fields(*id)?, member)?,
            (Ty::Compound(Shape::Tuple, parts), syn::Member::Unnamed(number))
                if let Some(ty) = parts.get(number.index as usize) =>
            {
                (number.index as usize, ty.clone())
            }
            (ty, member) => return fail(member, format!("{} has no such field", self.show(ty))),
        };
        if let Ty::Struct(id) = base.ty
            && self.program.may_be_private(id, index, self.env.scope)
        {
            self.decide(Name::Field(base.ty.clone(), field.member.clone()));
        }
        Ok(Expr::new(Kind::Field(Box::new(base), index), ty, field.member.span()))
    }

    pub(super) fn index(&mut self, access: &syn::ExprIndex) -> Result<Expr> {
        let base = self.expr(&access.expr)?;
        let base = self.auto_deref(base)?;
        let Some(element) = base.ty.element().cloned() else {
            return fail(
                &access.expr,
                format!("{} is not an array or a slice", self.show(&base.ty)),
            );
        };
        let index = self.expr(&access.index)?;
        let (wanted, ty) = match self.table.head(&index.ty) {
            Ty::Compound(Shape::Iter, _) => (Shape::Iter.of([USIZE]), Shape::Slice.of([element])),
            _ => (USIZE, element),
        };
        if !self.table.unify(&wanted, &index.ty) {
            return fail(&access.index, "an index must be a `usize`; convert it with `as usize`");
        }
        let kind = Kind::Index(Box::new(base), Box::new(index));
        Ok(quoting(Expr::new(kind, ty, access.bracket_token.span.join()), &access.expr))
    }

    pub(super) fn reference(&mut self, reference: &syn::ExprReference) -> Result<Expr> {
        Ok(borrow(self.expr(&reference.expr)?, reference.mutability.is_some()))
    }

    pub(super) fn assign(&mut self, assign: &syn::ExprAssign) -> Result<Expr> {
        let span = assign.eq_token.span;
        if !is_destructuring(&assign.left) {
            let place = self.expr(&assign.left)?;
            let value = self.expect(&assign.right, &place.ty)?;
            return Ok(Expr::new(Kind::Assign(Box::new(place), Box::new(value)), Ty::unit(), span));
        }
        let value = self.expr(&assign.right)?;
        let mut steps = Vec::new();
        let pattern = self.assignee(&assign.left, &value.ty, span, &mut steps)?;
        steps.insert(0, value.wrap(BOOL, |value| Kind::Matches(value, pattern)));
        steps.push(Expr::unit(span));
        Ok(Expr::new(Kind::Sequence(steps), Ty::unit(), span))
    }

    /// Turns the left side of a destructuring assignment into a pattern that binds temporaries, and
    /// the assignments from those.
    fn assignee(
        &mut self,
        left: &syn::Expr,
        ty: &Ty,
        span: Span,
        steps: &mut Vec<Expr>,
    ) -> Result<Pattern> {
        let is_rest = |e: &syn::Expr| {
            matches!(e, syn::Expr::Range(syn::ExprRange { start: None, end: None, .. }))
        };
        let mut parts = Vec::new();
        match unwrapped(left) {
            syn::Expr::Infer(_) => {}
            syn::Expr::Tuple(syn::ExprTuple { elems, .. })
            | syn::Expr::Call(syn::ExprCall { args: elems, .. }) => {
                let types = self.positional_fields(ty, elems.len(), left)?;
                for (index, part) in positions(elems, types.len() as u64, is_rest, left)? {
                    let part = self.assignee(part, &types[index as usize], span, steps)?;
                    parts.push(Pattern::Field(index as usize, Box::new(part)));
                }
            }
            syn::Expr::Array(array) => {
                let (element, len) = self.array_parts(ty, array.elems.len(), left)?;
                for (index, part) in positions(&array.elems, len, is_rest, left)? {
                    let part = self.assignee(part, &element, span, steps)?;
                    parts.push(Pattern::Element(index, Box::new(part)));
                }
            }
            syn::Expr::Struct(literal) => {
                let (id, fields) = self.struct_at(&literal.path)?;
                self.unify(span, &Ty::Struct(id), ty)?;
                for field in &literal.fields {
                    let (index, ty) = named_field(&fields, &field.member)?;
                    let part = self.assignee(&field.expr, &ty, span, steps)?;
                    parts.push(Pattern::Field(index, Box::new(part)));
                }
            }
            place => {
                let place = self.expr(place)?;
                self.unify(place.at.span, &place.ty, ty)?;
                let local = self.temporary(&syn::Ident::new("assigned", span), ty.clone());
                let value = Box::new(Expr::new(Kind::Local(local), ty.clone(), span));
                steps.push(Expr::new(Kind::Assign(Box::new(place), value), Ty::unit(), span));
                return Ok(Pattern::Bind(local, Mode::Value));
            }
        }
        Ok(Pattern::All(parts))
    }
}

fn is_destructuring(left: &syn::Expr) -> bool {
    use syn::Expr::{Array, Call, Infer, Struct, Tuple};
    matches!(unwrapped(left), Array(_) | Call(_) | Infer(_) | Struct(_) | Tuple(_))
}
