//! Fields, indexing, borrowing and assignment.

use proc_macro2::Span;
use syn::Result;
use syn::spanned::Spanned;

use super::decisions::Name;
use super::patterns::positions;
use super::tree::{Expr, Kind, Mode, Pattern};
use super::values::member_name;
use super::{Checker, Hint, borrow, quoting, unwrapped};
use crate::resolve::ty::{Shape, Ty, USIZE};
use crate::resolve::{Namespace, fail, limits};
use crate::solve::{Class, Verdict};

impl Checker<'_> {
    /// Dereferences until `test` finds what it wants in the type. Gives the last place if it never does.
    fn auto_deref<T>(
        &mut self,
        mut expr: Expr,
        mut test: impl FnMut(&mut Self, &Ty) -> Result<Option<T>>,
    ) -> Result<(Expr, Option<T>)> {
        for _ in 0..limits::BRACKET_DEPTH {
            expr.ty = self.known(&expr.ty, expr.at.span)?;
            if let Some(found) = test(self, &expr.ty)? {
                return Ok((expr, Some(found)));
            }
            let Some(target) = self.deref_step(&expr.ty, expr.at.span) else { break };
            expr = expr.wrap(target, Kind::Deref);
        }
        Ok((expr, None))
    }

    pub(super) fn field(&mut self, field: &syn::ExprField) -> Result<Expr> {
        let base = self.expr(&field.base)?;
        let (base, found) =
            self.auto_deref(base, |this, ty| this.field_of(ty, &field.member, true))?;
        // A `Deref` that is out of sight may lead past a private field, which the witness then tells.
        let found = found
            .map_or_else(|| self.field_of(&base.ty, &field.member, false), |it| Ok(Some(it)))?;
        let Some((index, ty)) = found else {
            return fail(&field.member, format!("{} has no such field", self.show(&base.ty)));
        };
        if let Some((id, _)) = base.ty.adt()
            && self.program.may_be_private(id, index, self.env.scope)
        {
            self.decide(Name::Field(base.ty.clone(), field.member.clone()));
        }
        Ok(Expr::new(Kind::Field(Box::new(base), index), ty, field.member.span()))
    }

    fn field_of(
        &mut self,
        ty: &Ty,
        member: &syn::Member,
        must_see: bool,
    ) -> Result<Option<(usize, Ty)>> {
        Ok(match (ty.parts(), member) {
            (Some((Shape::Tuple, parts)), syn::Member::Unnamed(number)) => {
                parts.get(number.index as usize).map(|ty| (number.index as usize, ty.clone()))
            }
            (Some((Shape::Adt(id), arguments)), _) if !self.program.is_enum(id) => {
                let (variants, name) = (self.program.variants(id)?, member_name(member));
                let found = variants[0].fields.iter().enumerate().find(|(_, field)| {
                    field.name == name
                        && (!must_see || self.program.sees(self.env.scope, field.within))
                });
                found.map(|(index, it)| {
                    (index, self.normalised(&it.ty.substitute(arguments), member.span()))
                })
            }
            _ => None,
        })
    }

    pub(super) fn index(&mut self, access: &syn::ExprIndex) -> Result<Expr> {
        let (base, span) = (self.expr(&access.expr)?, access.bracket_token.span.join());
        let index = self.expr(&access.index)?;
        let key = self.current(&index.ty)?;
        let (base, found) = self.auto_deref(base, |this, ty| {
            let is_integer = this.table.class(&key).is_some() || key.is_primitive();
            let is_range = key
                .adt()
                .is_some_and(|(id, _)| this.program.is_prelude(this.program.adts[id.0].scope));
            Ok(match ty.element() {
                Some(element) if is_integer => Some((USIZE, element.clone())),
                Some(element) if is_range => {
                    let range =
                        key.adt().map(|(id, all)| Shape::Adt(id).of(all.iter().map(|_| USIZE)));
                    range.map(|range| (range, Shape::Slice.of([element.clone()])))
                }
                _ if ty.target().is_some() => None,
                _ => {
                    let wanted = this.table.fresh(Class::Any);
                    let arguments = vec![ty.clone(), wanted.clone()];
                    (this.verdict("Index", arguments.clone()) != Verdict::No)
                        .then(|| (wanted, this.project(("Index", 0), arguments, span)))
                }
            })
        })?;
        let Some((wanted, ty)) = found else {
            let message = format!(
                "kernels cannot index {}; implement `Index` inside the module",
                self.show(&base.ty)
            );
            return fail(&access.expr, message);
        };
        let is_builtin = base.ty.element().is_some();
        let index = match self.coerce(index, &wanted) {
            Err(_) if is_builtin => {
                return fail(
                    &access.index,
                    "an index must be a `usize`; convert it with `as usize`",
                );
            }
            index => index?,
        };
        let kind = Kind::Index(Box::new(base), Box::new(index));
        Ok(quoting(Expr::new(kind, ty, span), &access.expr))
    }

    pub(super) fn reference(
        &mut self,
        reference: &syn::ExprReference,
        hint: Hint<'_>,
    ) -> Result<Expr> {
        let wanted = hint.ty().map(|ty| self.table.head(ty));
        let place =
            self.hinted(&reference.expr, Hint::of(wanted.as_ref().and_then(Ty::referent)))?;
        Ok(borrow(place, reference.mutability.is_some()))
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
        steps.insert(0, value.wrap(Ty::unit(), |value| Kind::Let(value, pattern)));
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
                let types = self.positional_fields(ty, 0, elems.len(), left)?;
                for (index, part) in positions(elems, types.len(), is_rest, left)? {
                    let part = self.assignee(part, &types[index], span, steps)?;
                    parts.push(Pattern::Field(index, Box::new(part)));
                }
            }
            syn::Expr::Array(array) => {
                let rest = array.elems.iter().position(is_rest);
                let element = self.element_of(ty, array.elems.len(), rest.is_some(), left)?;
                let named = array.elems.iter().filter(|part| !is_rest(part));
                let first = named.map(|part| self.assignee(part, &element, span, steps));
                let mut first = first.collect::<Result<Vec<_>>>()?;
                let last = first.split_off(rest.unwrap_or(first.len()));
                parts.push(Pattern::Elements(first, rest.map(|_| Box::new(Pattern::Wild)), last));
            }
            syn::Expr::Struct(literal) => {
                let (own, _) =
                    self.struct_at(literal.qself.as_ref(), &literal.path, Namespace::Type)?;
                self.unify(span, &own, ty)?;
                let types = self.field_types(&own, 0, span)?;
                for field in &literal.fields {
                    let index = self.named_field(&own, 0, &field.member)?;
                    let part = self.assignee(&field.expr, &types[index], span, steps)?;
                    parts.push(Pattern::Field(index, Box::new(part)));
                }
            }
            place => {
                let place = self.expr(place)?;
                let local = self.temporary(&syn::Ident::new("assigned", span), ty.clone());
                let value =
                    self.coerce(Expr::new(Kind::Local(local), ty.clone(), span), &place.ty)?;
                steps.push(Expr::new(
                    Kind::Assign(Box::new(place), Box::new(value)),
                    Ty::unit(),
                    span,
                ));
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
