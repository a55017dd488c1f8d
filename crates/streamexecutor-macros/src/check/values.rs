//! Literals, and the expressions that build tuples, arrays, structs and ranges.

use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::{Lit, Result};

use super::names::last_span;
use super::tree::{Expr, Kind};
use super::{Checker, Hint};
use crate::resolve::ty::{BOOL, Family, Shape, Ty, U8, family};
use crate::resolve::{Namespace, fail};
use crate::solve::Class;

impl Checker<'_> {
    pub(super) fn literal(&mut self, literal: &Lit, hint: Hint<'_>) -> Result<Expr> {
        let span = literal.span();
        let (kind, ty) = match literal {
            Lit::Bool(value) => (Kind::Integer(value.value.into()), BOOL),
            Lit::Byte(byte) => (Kind::Integer(byte.value().into()), U8),
            Lit::Char(character) => (Kind::Integer(u32::from(character.value()).into()), Ty::Char),
            Lit::Str(text) => (Kind::Bytes(text.value().into()), Ty::Str.borrowed(false)),
            Lit::ByteStr(bytes) => {
                let ty = Shape::Array.of([U8, Ty::Known(bytes.value().len() as i128)]);
                (Kind::Bytes(bytes.value()), ty.borrowed(false))
            }
            Lit::Int(int) => self.number(literal, int.base10_digits(), Class::Integer, hint)?,
            Lit::Float(float) => self.number(literal, float.base10_digits(), Class::Float, hint)?,
            _ => return fail(literal, "kernels have no C strings; write a byte string"),
        };
        Ok(Expr::new(kind, ty, span))
    }

    fn number(
        &mut self,
        literal: &Lit,
        digits: &str,
        class: Class,
        hint: Hint<'_>,
    ) -> Result<(Kind, Ty)> {
        let (ty, is_float) = match Ty::named(literal.suffix()) {
            Some(Ty::Scalar(scalar)) if family(scalar) == Family::Float => {
                (Ty::Scalar(scalar), true)
            }
            Some(ty @ Ty::Wide { .. }) => (ty, false),
            Some(Ty::Scalar(scalar)) if scalar.int_bits().is_some() => (Ty::Scalar(scalar), false),
            _ if literal.suffix().is_empty() => (self.table.fresh(class), class == Class::Float),
            _ => {
                return fail(
                    literal,
                    "kernels know no such suffix; use that of an integer, `f32` or `f64`",
                );
            }
        };
        // A hint of the wrong class, as in `1 as f32`, leaves the literal as it is.
        match hint {
            Hint::Cast(Ty::Char) => _ = self.table.unify(&ty, &U8),
            Hint::Cast(wanted) if wanted.is_primitive() => _ = self.table.unify(&ty, wanted),
            _ => {}
        }
        let integer = digits.parse::<u128>().map(|bits| bits as i128).or(digits.parse());
        match integer {
            _ if is_float => Ok((Kind::Float(digits.to_owned()), ty)),
            Ok(value) => Ok((Kind::Integer(value), ty)),
            Err(_) => fail(literal, "this does not fit an integer of 128 bits"),
        }
    }

    /// The parts of the type that the context is likely to want, if that has this shape.
    fn hinted_parts(&self, hint: Hint<'_>, shapes: &[Shape]) -> Vec<Ty> {
        let ty = hint.ty().map(|ty| self.table.head(ty));
        let parts = ty.as_ref().and_then(Ty::parts).filter(|(shape, _)| shapes.contains(shape));
        parts.map_or(Vec::new(), |(_, parts)| parts.to_vec())
    }

    pub(super) fn tuple(&mut self, tuple: &syn::ExprTuple, hint: Hint<'_>) -> Result<Expr> {
        let (hints, mut fields) = (self.hinted_parts(hint, &[Shape::Tuple]), Vec::new());
        for (index, field) in tuple.elems.iter().enumerate() {
            let value = self.hinted(field, Hint::of(hints.get(index)))?;
            fields.push((index, self.coerce_to_hint(value, hints.get(index))?));
        }
        let ty = Shape::Tuple.of(fields.iter().map(|(_, field)| field.ty.clone()));
        Ok(Expr::new(
            Kind::Fields { variant: 0, fields, rest: None },
            ty,
            tuple.paren_token.span.join(),
        ))
    }

    pub(super) fn array(&mut self, array: &syn::ExprArray, hint: Hint<'_>) -> Result<Expr> {
        let hints = self.hinted_parts(hint, &[Shape::Array, Shape::Slice]);
        let hint = Hint::of(hints.first());
        let elements = array.elems.iter().map(|value| self.hinted(value, hint));
        let elements = elements.collect::<Result<_>>()?;
        let (elements, mut element) = self.merge(elements, hint)?;
        if element == Ty::Never {
            element = self.table.fresh(Class::Any);
        }
        let ty = Shape::Array.of([element, Ty::Known(array.elems.len() as i128)]);
        Ok(Expr::new(Kind::Array(elements), ty, array.bracket_token.span.join()))
    }

    pub(super) fn repeat(&mut self, repeat: &syn::ExprRepeat, hint: Hint<'_>) -> Result<Expr> {
        let hints = self.hinted_parts(hint, &[Shape::Array, Shape::Slice]);
        let element = self.hinted(&repeat.expr, Hint::of(hints.first()))?;
        let element = self.coerce_to_hint(element, hints.first())?;
        let len = match &*repeat.len {
            syn::Expr::Infer(_) => self.table.fresh(Class::Any),
            len => self.program.array_len(&self.env, len)?,
        };
        let ty = Shape::Array.of([element.ty.clone(), len]);
        Ok(Expr::new(Kind::Repeat(Box::new(element)), ty, repeat.bracket_token.span.join()))
    }

    pub(super) fn range(&mut self, range: &syn::ExprRange) -> Result<Expr> {
        let item = self.table.fresh(Class::Any);
        let bounds = [&range.start, &range.end].into_iter().flatten();
        let mut fields =
            bounds.map(|bound| self.expect(bound, &item)).collect::<Result<Vec<_>>>()?;
        let (is_inclusive, span) = match range.limits {
            syn::RangeLimits::HalfOpen(dots) => (false, dots.spans[0]),
            syn::RangeLimits::Closed(dots) => (true, dots.spans[0]),
        };
        let name = match (&range.start, &range.end, is_inclusive) {
            (Some(_), Some(_), false) => "Range",
            (Some(_), Some(_), true) => {
                fields.push(Expr::new(Kind::Integer(0), BOOL, span));
                "RangeInclusive"
            }
            (Some(_), None, _) => "RangeFrom",
            (None, Some(_), false) => "RangeTo",
            (None, Some(_), true) => "RangeToInclusive",
            (None, None, _) => "RangeFull",
        };
        let ty = self.program.lang_ty(name, (!fields.is_empty()).then_some(item));
        let fields = fields.into_iter().enumerate().collect();
        Ok(Expr::new(Kind::Fields { variant: 0, fields, rest: None }, ty, span))
    }

    pub(super) fn struct_literal(
        &mut self,
        literal: &syn::ExprStruct,
        hint: Hint<'_>,
    ) -> Result<Expr> {
        let span = last_span(&literal.path);
        let (ty, variant) =
            self.struct_at(literal.qself.as_ref(), &literal.path, Namespace::Type)?;
        let types = self.field_types(&ty, variant, span)?;
        let (expected, mut fields) = (self.expected_inputs(&types, &ty, hint), Vec::new());
        for field in &literal.fields {
            let index = self.named_field(&ty, variant, &field.member)?;
            fields.push((index, self.argument(&field.expr, &types[index], &expected[index])?));
        }
        let rest = literal.rest.as_ref().map(|rest| self.expect(rest, &ty)).transpose()?;
        Ok(Expr::new(Kind::Fields { variant, fields, rest: rest.map(Box::new) }, ty, span))
    }

    pub(super) fn struct_at(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
        namespace: Namespace,
    ) -> Result<(Ty, usize)> {
        let message = "kernels know only the structs and enums declared in this module, or in one \
                       named by `#[kernels(import(..))]`";
        self.constructor(qself, path, namespace)?.map_or_else(|| fail(path, message), Ok)
    }

    /// The types of the fields of a struct or a variant. The bounds of its generics then apply too.
    pub(super) fn field_types(&mut self, ty: &Ty, variant: usize, span: Span) -> Result<Vec<Ty>> {
        let Some((id, arguments)) = ty.adt() else { return Ok(Vec::new()) };
        let bounds = self.program.adt_bounds(id)?;
        self.require_all(&bounds, arguments, span);
        let fields = self.program.field_types(id, variant, arguments)?;
        Ok(fields.iter().map(|field| self.normalised(field, span)).collect())
    }

    pub(super) fn named_field(
        &mut self,
        ty: &Ty,
        variant: usize,
        member: &syn::Member,
    ) -> Result<usize> {
        let name = member_name(member);
        let variants = ty.adt().map(|(id, _)| self.program.variants(id)).transpose()?;
        let index =
            variants.and_then(|all| all[variant].fields.iter().position(|it| it.name == name));
        index.map_or_else(|| fail(member, format!("there is no field `{name}`")), Ok)
    }
}

pub(super) fn member_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(name) => name.unraw().to_string(),
        syn::Member::Unnamed(index) => index.index.to_string(),
    }
}
