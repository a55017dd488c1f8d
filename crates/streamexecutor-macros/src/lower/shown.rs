//! The numbers that a value is sent as in a message, and the Rust that makes it of them again.

use proc_macro2::TokenStream;
use quote::quote;

use super::object::{Extent, Object};
use super::{Flow, Lowering};
use crate::ir::{BinaryOp, Scalar, Value};
use crate::resolve::ty::{Shape, Ty, U8};

/// What is done with each number of a value.
type Send<'a, 'b> = &'a mut dyn FnMut(&mut Lowering<'b>, Value) -> Flow<()>;

impl<'b> Lowering<'b> {
    /// An expression for the value, from the numbers that [`Self::each_number`] gives.
    pub(super) fn rebuilt(&mut self, ty: &Ty) -> Flow<TokenStream> {
        let written = self.program.rust_type(ty, &self.types);
        self.nested(|this| {
            Ok(match (ty, ty.parts()) {
                (Ty::Scalar(Scalar::Bool), _) => quote!((__g::Words::take::<__p::u8>(__words) != 0)),
                (Ty::Scalar(_), _) => quote!(__g::Words::take::<#written>(__words)),
                (Ty::Char, _) => quote!(__g::Words::character(__words)),
                (Ty::Wide { .. }, _) => quote!((__g::Words::wide(__words) as #written)),
                (Ty::Str, _) => quote!(*__g::Words::text(__words)),
                (_, Some((Shape::Ref { mutable }, [target]))) => {
                    let (target, mutable) = (this.rebuilt(target)?, mutable.then(|| quote!(mut)));
                    quote!((&#mutable #target))
                }
                (_, Some((Shape::Array, [element, len]))) => {
                    let (element, len) = (this.rebuilt(element)?, this.program.rust_type(len, &[]));
                    quote!({ let __array: [_; #len] = ::core::array::from_fn(|_| #element); __array })
                }
                (_, Some((Shape::Slice, [element]))) => {
                    let element = this.rebuilt(element)?;
                    quote!(__g::Words::list(__words, |__words| #element)[..])
                }
                (_, Some((Shape::Tuple, parts))) => {
                    let parts = parts.iter().map(|part| this.rebuilt(part)).collect::<Flow<Vec<_>>>()?;
                    quote!((#(#parts,)*))
                }
                (_, Some((Shape::Adt(_), _))) => this.rebuilt_adt(ty, &written)?,
                _ => {
                    return this.fail(
                        "kernels can print numbers and text, and tuples, structs, enums, arrays and \
                         slices of them; for shared memory, write `*tile` or `&tile[..]`",
                    );
                }
            })
        })
    }

    fn rebuilt_adt(&mut self, ty: &Ty, written: &TokenStream) -> Flow<TokenStream> {
        let Some((id, _)) = ty.adt() else { return self.fail("expected a struct or an enum here") };
        let (variants, is_plain) = (self.program.variants(id)?, self.program.is_made_plain(id));
        let mut fields = variants.iter().flat_map(|variant| &variant.fields);
        if !self.program.is_nameable(ty)
            || !is_plain && !fields.all(|it| self.program.sees(self.program.here, it.within))
        {
            let name = self.program.describe(ty, &[]);
            return self.fail(format!(
                "`{name}` or a field of it is private here; make it `pub`, or print its parts"
            ));
        }
        let mut all = Vec::new();
        for (index, (name, fields)) in self.program.written_variants(id).into_iter().enumerate() {
            let parts = self.field_types(ty, index)?;
            let parts = parts.iter().map(|part| self.rebuilt(part)).collect::<Flow<Vec<_>>>()?;
            let members = fields.members();
            all.push(match self.program.is_enum(id) {
                true => quote!(#written::#name { #(#members: #parts),* }),
                // Its fields may be private.
                false if is_plain => {
                    return Ok(
                        quote!(__g::from_fields::<#written>(&[#(__g::bytes_of(&#parts)),*])),
                    );
                }
                false => return Ok(quote!(#written { #(#members: #parts),* })),
            });
        }
        Ok(quote!(__g::variant(__g::Words::take(__words), [#(#all),*])))
    }

    /// The object with no references. One in a variant is followed only if `is_live` and the tag say so.
    pub(super) fn printable(
        &mut self,
        ty: &Ty,
        object: &Object,
        is_live: Option<Value>,
    ) -> Flow<Object> {
        let object = self.expanded(object)?;
        if let Some(target) = ty.referent() {
            let Some(is_live) = is_live else {
                return self.deref(&object).and_then(|it| self.printable(target, &it, None));
            };
            let follow = |this: &mut Self| {
                let place = this.printable(ty, &object, None)?;
                if target.is_unsized() { Ok(place.borrowed()) } else { this.read(&place) }
            };
            let nothing = |this: &mut Self| match target.is_unsized() {
                true => {
                    let element = Object::Undefined(target.element().cloned().unwrap_or(U8));
                    this.unsized_(&Object::repeat(Ty::Known(0), element).borrowed())
                }
                false => this.printable(target, &Object::Undefined(target.clone()), Some(is_live)),
            };
            let either = self.branch(is_live, follow, nothing)?;
            return if target.is_unsized() { self.deref(&either) } else { Ok(either) };
        }
        if ty.element().is_some_and(|element| element.any(&|part| part.referent().is_some())) {
            return self.fail("kernels cannot print an array of references; print its elements");
        }
        let Object::Fields(fields) = &object else { return Ok(object) };
        let (is_enum, mut parts) = (self.is_enum(ty), Vec::new());
        for (index, (ty, part)) in self.part_types(ty)?.iter().zip(&**fields).enumerate() {
            let mut is_live = is_live;
            if is_enum && index > 0 {
                let is_it = self.is_variant(&object, index - 1)?;
                is_live = Some(
                    is_live.map_or(Ok(is_it), |outer| self.binary(BinaryOp::And, outer, is_it))?,
                );
            }
            parts.push(self.nested(|this| this.printable(ty, part, is_live))?);
        }
        Ok(Object::Fields(parts.into()))
    }

    /// What a tuple, a struct or an enum that is [`Self::printable`] is made of.
    fn shown_parts(&mut self, ty: &Ty, object: &Object) -> Flow<Vec<(Ty, Object)>> {
        if let Some(target) = ty.referent() {
            return Ok(vec![(target.clone(), object.clone())]);
        }
        let types = self.part_types(ty)?.into_iter().enumerate();
        types.map(|(index, ty)| Ok((ty, self.field(object, index)?))).collect()
    }

    fn word(&mut self, object: &Object) -> Flow<Value> {
        let value = self.scalar(object)?;
        if self.type_of(value) == Scalar::Bool { self.cast(value, Scalar::U8) } else { Ok(value) }
    }

    pub(super) fn each_number(&mut self, ty: &Ty, object: &Object, send: Send<'_, 'b>) -> Flow<()> {
        if matches!(ty, Ty::Scalar(_) | Ty::Char) {
            return self.word(object).and_then(|number| send(self, number));
        }
        let Some(element) = element_of(ty) else {
            let parts = self.shown_parts(ty, object)?;
            return parts.iter().try_for_each(|(ty, part)| self.each_number(ty, part, send));
        };
        let (array, len) = self.as_array(object).and_then(|it| Ok((it.clone(), self.len(&it)?)))?;
        if ty.is_unsized() {
            send(self, len)?;
        }
        self.each_index(len, false, &mut |this, index| {
            let part = this.element(&array, index)?;
            this.printable(&element, &part, None)
                .and_then(|part| this.each_number(&element, &part, send))
        })
    }

    /// How many [`Self::each_number`] gives. Memory could not hold so many that it wraps.
    pub(super) fn count_numbers(&mut self, ty: &Ty, object: &Object) -> Flow<Value> {
        if matches!(ty, Ty::Scalar(_) | Ty::Char) {
            return Ok(self.usize(1));
        }
        let Some(element) = element_of(ty) else {
            return self.shown_parts(ty, object)?.iter().try_fold(
                self.usize(0),
                |sum, (ty, part)| {
                    self.count_numbers(ty, part)
                        .and_then(|more| self.binary(BinaryOp::Add, sum, more))
                },
            );
        };
        let array = self.as_array(object)?;
        let (len, each) = (self.len(&array)?, self.count_numbers(&element, &array.sample())?);
        let (all, own) =
            (self.binary(BinaryOp::Mul, len, each)?, self.usize(ty.is_unsized().into()));
        self.binary(BinaryOp::Add, all, own)
    }

    /// As [`Self::each_number`], without loops, and for no more than `room` numbers.
    pub(super) fn fixed_numbers(
        &mut self,
        ty: &Ty,
        object: &Object,
        numbers: &mut Vec<Value>,
        room: usize,
    ) -> Flow<()> {
        let is_scalar = matches!(ty, Ty::Scalar(_) | Ty::Char);
        match (element_of(ty), self.expanded(object)?) {
            _ if is_scalar && numbers.len() < room => numbers.push(self.word(object)?),
            (Some(element), Object::Array(array))
                if let Extent::Fixed(Ty::Known(len)) = array.len
                    && !ty.is_unsized() =>
            {
                for index in 0..len as u64 {
                    let index = self.usize(index);
                    let part = self.element(&array, index)?;
                    self.fixed_numbers(&element, &part, numbers, room)?;
                }
            }
            (None, _) if !is_scalar => {
                for (ty, part) in self.shown_parts(ty, object)? {
                    self.fixed_numbers(&ty, &part, numbers, room)?;
                }
            }
            _ => return self.fail("there are too many numbers"),
        }
        Ok(())
    }
}

fn element_of(ty: &Ty) -> Option<Ty> {
    if *ty == Ty::Str { Some(U8) } else { ty.element().cloned() }
}
