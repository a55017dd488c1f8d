//! Literals, and the expressions that build tuples, arrays, structs and ranges.

use std::rc::Rc;

use syn::ext::IdentExt;
use syn::{Lit, Result};

use super::Checker;
use super::infer::Class;
use super::names::last_span;
use super::tree::{Expr, Kind};
use crate::ir::Scalar;
use crate::resolve::ty::{BOOL, Family, Shape, Ty, family};
use crate::resolve::{Fields, StructId, fail, segments};

impl Checker<'_> {
    pub(super) fn literal(&mut self, literal: &Lit, hint: Option<&Ty>) -> Result<Expr> {
        let span = literal.span();
        let (digits, suffix, class) = match literal {
            Lit::Bool(value) => {
                return Ok(Expr::new(Kind::Integer(value.value.into()), BOOL, span));
            }
            Lit::Byte(byte) => {
                let ty = Ty::Scalar(Scalar::U8);
                return Ok(Expr::new(Kind::Integer(byte.value().into()), ty, span));
            }
            Lit::Int(int) => (int.base10_digits(), int.suffix(), Class::Integer),
            Lit::Float(float) => (float.base10_digits(), float.suffix(), Class::Float),
            _ => {
                return fail(literal, "kernels have no text; use numbers, or bytes such as `b'a'`");
            }
        };
        let (ty, is_float) = match Scalar::named(suffix).map(|scalar| (scalar, family(scalar))) {
            Some((scalar, Family::Float)) => (Ty::Scalar(scalar), true),
            Some((scalar, Family::Signed | Family::Unsigned)) => (Ty::Scalar(scalar), false),
            _ if suffix.is_empty() => (self.table.fresh(class), class == Class::Float),
            _ => return fail(literal, "kernels have integers of up to 64 bits, `f32` and `f64`"),
        };
        if let Some(hint @ Ty::Scalar(_)) = hint {
            // A hint of the wrong class, as in `1 as f32`, leaves the literal as it is.
            self.table.unify(&ty, hint);
        }
        let kind = match digits.parse() {
            _ if is_float => Kind::Float(digits.to_owned()),
            Ok(value) => Kind::Integer(value),
            Err(_) => return fail(literal, "this does not fit an integer of 64 bits"),
        };
        Ok(Expr::new(kind, ty, span))
    }

    pub(super) fn tuple(&mut self, tuple: &syn::ExprTuple) -> Result<Expr> {
        let fields =
            tuple.elems.iter().map(|field| self.expr(field)).collect::<Result<Vec<_>>>()?;
        let ty = Shape::Tuple.of(fields.iter().map(|field| field.ty.clone()));
        let kind = Kind::Fields(fields.into_iter().enumerate().collect(), None);
        Ok(Expr::new(kind, ty, tuple.paren_token.span.join()))
    }

    pub(super) fn array(&mut self, array: &syn::ExprArray) -> Result<Expr> {
        if array.elems.is_empty() {
            return fail(array, "an array in a kernel needs at least one element");
        }
        let element = self.table.fresh(Class::Any);
        let elements = array.elems.iter().map(|value| self.expect(value, &element));
        let kind = Kind::Array(elements.collect::<Result<_>>()?);
        let ty = Shape::Array.of([element, Ty::Known(array.elems.len() as i128)]);
        Ok(Expr::new(kind, ty, array.bracket_token.span.join()))
    }

    pub(super) fn repeat(&mut self, repeat: &syn::ExprRepeat) -> Result<Expr> {
        let element = self.expr(&repeat.expr)?;
        let len = match &*repeat.len {
            syn::Expr::Infer(_) => self.table.fresh(Class::Any),
            len => self.program.array_len(&self.env, len)?,
        };
        let ty = Shape::Array.of([element.ty.clone(), len]);
        Ok(Expr::new(Kind::Repeat(Box::new(element)), ty, repeat.bracket_token.span.join()))
    }

    pub(super) fn range(&mut self, range: &syn::ExprRange) -> Result<Expr> {
        let item = self.table.fresh(Class::Any);
        let mut bound = |bound: &Option<Box<syn::Expr>>| {
            bound.as_ref().map(|bound| self.expect(bound, &item).map(Box::new)).transpose()
        };
        let (start, end) = (bound(&range.start)?, bound(&range.end)?);
        let (inclusive, span) = match range.limits {
            syn::RangeLimits::HalfOpen(dots) => (false, dots.spans[0]),
            syn::RangeLimits::Closed(dots) => (true, dots.spans[0]),
        };
        Ok(Expr::new(Kind::Range { start, end, inclusive }, Shape::Iter.of([item]), span))
    }

    pub(super) fn struct_literal(&mut self, literal: &syn::ExprStruct) -> Result<Expr> {
        let (id, declared) = self.struct_at(&literal.path)?;
        let mut fields = Vec::new();
        for field in &literal.fields {
            let (index, ty) = named_field(&declared, &field.member)?;
            fields.push((index, self.expect(&field.expr, &ty)?));
        }
        let ty = Ty::Struct(id);
        let rest = literal.rest.as_ref().map(|rest| self.expect(rest, &ty)).transpose()?;
        Ok(Expr::new(Kind::Fields(fields, rest.map(Box::new)), ty, last_span(&literal.path)))
    }

    pub(super) fn struct_at(&mut self, path: &syn::Path) -> Result<(StructId, Rc<Fields>)> {
        match self.program.named_ty(&self.env, &segments(path), None, path)? {
            Some(Ty::Struct(id)) => Ok((id, self.program.fields(id)?)),
            _ => fail(
                path,
                "kernels have no enums, and know only the structs declared in this module or in \
                 one named by `#[kernels(import(..))]`",
            ),
        }
    }
}

pub(super) fn named_field(fields: &Fields, member: &syn::Member) -> Result<(usize, Ty)> {
    let name = match member {
        syn::Member::Named(name) => name.unraw().to_string(),
        syn::Member::Unnamed(index) => index.index.to_string(),
    };
    match fields.list.iter().position(|(field, _)| *field == name) {
        Some(index) => Ok((index, fields.list[index].1.clone())),
        None => fail(member, format!("there is no field `{name}`")),
    }
}
