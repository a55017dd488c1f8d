//! Values of structs and enums.

use super::builder::scalar_of;
use super::object::Object;
use super::{Flow, Lowering};
use crate::check::tree::Expr;
use crate::ir::{BinaryOp, Value};
use crate::resolve::ty::Ty;

impl Lowering<'_> {
    pub(super) fn fields(
        &mut self,
        expr: &Expr,
        variant: usize,
        given: &[(usize, Expr)],
        rest: Option<&Expr>,
    ) -> Flow<Object> {
        let head = self.frame().body.table.head(&expr.ty);
        let count = match head.adt() {
            Some((id, _)) => self.program.variants(id)?[variant].fields.len(),
            None => given.len(),
        };
        let mut fields = vec![None; count];
        for (index, field) in given {
            let value = self.value(field)?;
            fields.get_mut(*index).into_iter().for_each(|field| *field = Some(value.clone()));
        }
        let rest = rest.map(|rest| self.place(rest, false)).transpose()?;
        self.locate(&expr.at);
        let fields = fields.into_iter().enumerate().map(|(index, field)| match (field, &rest) {
            (Some(field), _) => Ok(field),
            (None, Some(rest)) => self.field(rest, index).and_then(|field| self.read(&field)),
            (None, None) => self.fail("a field is missing here"),
        });
        let fields = fields.collect::<Flow<Vec<_>>>()?;
        let ty = if self.is_enum(&head) { self.concrete(&head)? } else { head };
        self.construct(&ty, variant, fields)
    }

    /// A tuple, a struct or a variant. Only an enum's type need be concrete.
    pub(super) fn construct(
        &mut self,
        ty: &Ty,
        variant: usize,
        fields: Vec<Object>,
    ) -> Flow<Object> {
        let own = Object::Fields(fields.into());
        let Some((id, _)) = ty.adt() else { return Ok(own) };
        if self.program.has_impl(id, self.program.lang_trait("Drop")) {
            let name = &self.program.adts[id.0].name;
            return self.fail(format!(
                "kernels do not run `Drop`, which `{name}` has; give it a method to call instead"
            ));
        }
        if !self.program.is_enum(id) {
            return Ok(own);
        }
        let types = self.part_types(ty)?;
        let mut parts = Vec::from_iter(types.iter().cloned().map(Object::Undefined));
        (parts[0], parts[variant + 1]) = (self.number(&types[0], variant as i128)?, own);
        Ok(Object::Fields(parts.into()))
    }

    pub(super) fn field(&mut self, object: &Object, index: usize) -> Flow<Object> {
        match self.expanded(object)? {
            Object::Fields(fields) if index < fields.len() => Ok(fields[index].clone()),
            _ => self.fail("there is no such field"),
        }
    }

    pub(super) fn tag(&mut self, object: &Object) -> Flow<Value> {
        self.field(object, 0).and_then(|tag| self.scalar(&tag))
    }

    pub(super) fn is_variant(&mut self, object: &Object, variant: usize) -> Flow<Value> {
        self.tag(object).and_then(|tag| self.has_tag(tag, variant as u32))
    }

    /// What `as` gives for an enum, in the type of its discriminants.
    pub(super) fn discriminant(&mut self, ty: &Ty, object: &Object) -> Flow<Value> {
        let Some((id, _)) = ty.adt().filter(|_| self.is_enum(ty) && scalar_of(ty).is_none()) else {
            return self.fail("only a number or an enum can be converted like this");
        };
        let ((ty, all), tag) = (self.program.discriminants(id)?, self.tag(object)?);
        let number = self.cast(tag, ty)?;
        // Each run of variants that count up from a written discriminant is the tag plus a constant.
        let mut value = number;
        for (variant, (base, offset)) in all.iter().enumerate() {
            if *offset == 0 {
                let (base, first) =
                    (self.const_argument(base, ty)?, self.integer(ty, variant as i128));
                let own = self
                    .binary(BinaryOp::Sub, base, first)
                    .and_then(|it| self.binary(BinaryOp::Add, number, it))?;
                let first = self.integer(self.type_of(tag), variant as i128);
                let is_reached = self.compare(crate::ir::CompareOp::Ge, tag, first)?;
                value = if variant == 0 { own } else { self.select(is_reached, own, value)? };
            }
        }
        Ok(value)
    }
}
