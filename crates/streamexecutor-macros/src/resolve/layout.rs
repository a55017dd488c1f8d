//! Plain data: the types that can live in device memory, and their layout in the IR.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::{Error, Result};

use super::attributes::{derives, has_attribute};
use super::ty::{Shape, Ty, classify};
use super::{AdtId, CURRENT, Program, fail, limits};
use crate::ir::{Layout, Len, Record, Scalar};

/// The room that plain data takes.
#[derive(Clone, Copy)]
pub struct Measure {
    /// In bytes, unless only rustc knows a length or a type in it.
    pub size: Option<u64>,
    align: usize,
    /// The number of types in it, counted through nested structs.
    weight: usize,
}

/// Why a type is not plain data. A struct says which of its parts is to blame.
pub type Flaw = Option<Error>;

impl Program {
    pub fn measure(&mut self, ty: &Ty) -> std::result::Result<Measure, Flaw> {
        let plain = |size, align| Ok(Measure { size, align, weight: 1 });
        match (ty, ty.parts()) {
            (Ty::Scalar(Scalar::Bool), _) => Err(None),
            (Ty::Scalar(Scalar::Generic(_)), _) => plain(None, 1),
            (Ty::Scalar(scalar), _) => {
                let bytes = classify(*scalar).1 / 8;
                plain(Some(bytes.into()), bytes as usize)
            }
            (Ty::Wide { .. }, _) => plain(Some(16), 16),
            (_, Some((Shape::Array, [element, len]))) if *len != Ty::Known(0) => {
                let Measure { size, align, weight } = self.measure(element)?;
                let len = if let Ty::Known(len) = *len { Some(len as u64) } else { None };
                let size = size.zip(len).and_then(|(size, len)| size.checked_mul(len));
                Ok(Measure { size, align, weight: weight + 1 })
            }
            (_, Some((Shape::Adt(id), arguments))) => {
                let syntax = self.adts[id.0].syntax.get();
                let is_library = self.is_prelude(self.adts[id.0].scope);
                if self.is_enum(id) || is_library && !has_attribute(&syntax.attrs, "repr") {
                    return Err(None);
                }
                self.deeper(&syntax.ident, |this| this.measure_struct(id, arguments)).map_err(Some)
            }
            _ => Err(None),
        }
    }

    fn measure_struct(&mut self, id: AdtId, arguments: &[Ty]) -> Result<Measure> {
        let (syntax, scope) = (self.adts[id.0].syntax.get(), self.adts[id.0].scope);
        let (name, written) = self.written_variants(id).remove(0);
        let lead = format!("`{name}` is kept in device memory or passed to a kernel, so");
        let (copy, drop) = (self.lang_trait("Copy"), self.lang_trait("Drop"));
        let is_generic = !syntax.generics.params.is_empty();
        let advice = if self.is_local(scope) {
            Some("declare it in the module")
        } else if written.is_empty() {
            Some("it needs a field")
        } else if syntax.generics.lifetimes().next().is_some() {
            Some("it cannot have a lifetime")
        } else if self.has_impl(id, drop) {
            Some("it cannot have a `Drop`")
        } else if is_generic && !derives(&syntax.attrs, "Copy") && !self.has_impl(id, copy) {
            Some("it needs `#[derive(Clone, Copy)]`")
        } else {
            None
        };
        if let Some(advice) = advice {
            return fail(&name, format!("{lead} {advice}"));
        }
        let mut whole = Measure { size: Some(0), align: declared_align(&syntax.attrs)?, weight: 1 };
        let padding = |size: Option<u64>, align: usize, place: String, index: usize| {
            let bytes = size.map_or(0, |size| size.wrapping_neg() % align as u64);
            let prefix = match written {
                syn::Fields::Named(_) => format!("_pad{index}: "),
                _ => String::new(),
            };
            let advice = format!("add the field `{prefix}[u8; {bytes}]` there");
            (bytes > 0).then(|| format!("{lead} it cannot have padding {place}; {advice}"))
        };
        let (variants, types) = (self.variants(id)?, self.field_types(id, 0, arguments)?);
        for (index, (field, ty)) in written.iter().zip(&types).enumerate() {
            let own = self.measure(ty).map_err(|flaw| {
                let rule = "its fields must be numbers, structs or arrays of them";
                let advice = "store a `bool` or an enum as an integer";
                flaw.unwrap_or_else(|| {
                    Error::new_spanned(&field.ty, format!("{lead} {rule}; {advice}"))
                })
            })?;
            let place = format!("before `{}`", variants[0].fields[index].name);
            if let Some(message) = padding(whole.size, own.align, place, index) {
                return fail(field, message);
            }
            whole.size = whole.size.zip(own.size).and_then(|(a, b)| a.checked_add(b));
            whole.align = whole.align.max(own.align);
            whole.weight += own.weight;
            if whole.weight > limits::TYPE_SIZE {
                return fail(
                    &name,
                    format!("a type may have {} parts; use arrays", limits::TYPE_SIZE),
                );
            }
        }
        match padding(whole.size, whole.align, "at its end".to_owned(), types.len()) {
            Some(message) => fail(&name, message),
            None => Ok(whole),
        }
    }

    /// Whether the macro makes the struct `Copy` and `Pod`, whatever it derives.
    pub fn is_made_plain(&mut self, id: AdtId) -> bool {
        let adt = &self.adts[id.0];
        !self.is_prelude(adt.scope)
            && adt.syntax.get().generics.params.is_empty()
            && self.measure(&Shape::Adt(id).of([])).is_ok()
    }

    /// The layout of a slice or a plain-data type, or `None` for any other.
    pub fn layout(&mut self, ty: &Ty) -> Result<Option<Layout>> {
        let (element, is_slice) = match ty.parts() {
            Some((Shape::Slice, [element])) => (element, true),
            _ => (ty, false),
        };
        if self.measure(element).is_err() {
            return Ok(None);
        }
        let layout = self.plain_layout(element)?;
        Ok(Some(if is_slice { Layout::Slice(Box::new(layout)) } else { layout }))
    }

    fn plain_layout(&mut self, ty: &Ty) -> Result<Layout> {
        let record = |name, fields, align| Layout::Record(Record { name, fields, align }.into());
        Ok(match (ty, ty.parts()) {
            (Ty::Scalar(scalar), _) => Layout::Scalar(*scalar),
            (_, Some((Shape::Adt(id), arguments))) => {
                let mut fields = Vec::new();
                for field in &self.variants(id)?[0].fields {
                    fields.push((
                        field.name.clone(),
                        self.plain_layout(&field.ty.substitute(arguments))?,
                    ));
                }
                let adt = &self.adts[id.0];
                record(adt.name.clone(), fields, declared_align(&adt.syntax.get().attrs)?)
            }
            (_, Some((_, [element, len]))) => {
                Layout::Array(Box::new(self.plain_layout(element)?), self.len(len))
            }
            _ => {
                let halves =
                    ["low", "high"].map(|name| (name.to_owned(), Layout::Scalar(Scalar::U64)));
                record(self.describe(ty, &[]), halves.into(), 16)
            }
        })
    }

    pub fn len(&mut self, len: &Ty) -> Len {
        match len {
            Ty::Known(len) => Len::Known(*len as u64),
            _ => Len::Symbolic(self.intern(self.rust_type(len, &[]))),
        }
    }

    /// Statements that compile only if each outermost struct in the type is plain data of the size
    /// and alignment that the IR gives it. An import's tokens are otherwise taken on trust.
    pub fn layout_assertions(&mut self, ty: &Ty, names: &[syn::Ident]) -> Result<TokenStream> {
        let Some((id, arguments)) = ty.adt() else {
            let parts = ty.parts().map_or(&[][..], |(_, parts)| parts);
            return parts.iter().map(|part| self.layout_assertions(part, names)).collect();
        };
        let Ok(Measure { align, .. }) = self.measure(ty) else { return Ok(TokenStream::new()) };
        if self.library_of(self.adts[id.0].scope) == Some("thread") {
            return Ok(TokenStream::new());
        }
        self.note_instances(ty)?;
        let (size, root, name) =
            (self.packed_size(ty, names)?, &self.root, self.rust_type(ty, names));
        let message = format!(
            "`{}` has padding, or is not the type that its definition spells out",
            self.describe(ty, &[])
        );
        let is_aligned = match ty.any(&|part| matches!(part, Ty::Scalar(Scalar::Generic(_)))) {
            true => quote!(true),
            false => quote!(::core::mem::align_of::<#name>() == #align),
        };
        let assertion = quote!({
            const fn size_of<T: #root::bytemuck::Pod>() -> ::core::primitive::usize {
                ::core::mem::size_of::<T>()
            }
            ::core::assert!(size_of::<#name>() == #size && #is_aligned, #message);
        });
        Ok(if arguments.is_empty() {
            quote!(const _: () = #assertion;)
        } else {
            quote!(const #assertion;)
        })
    }

    /// Notes the instances of the current module's generic structs that plain data is made of.
    pub fn note_instances(&mut self, ty: &Ty) -> Result<()> {
        let Some((id, arguments)) = ty.adt() else {
            return ty.element().map_or(Ok(()), |element| self.note_instances(element));
        };
        let is_own = self.module_of(self.adts[id.0].scope) == CURRENT;
        if is_own && !arguments.is_empty() && !self.plain_instances.contains(ty) {
            self.plain_instances.push(ty.clone());
        }
        self.field_types(id, 0, arguments)?.iter().try_for_each(|field| self.note_instances(field))
    }

    /// An expression for the bytes of all the scalars in a plain-data type.
    pub fn packed_size(&mut self, ty: &Ty, names: &[syn::Ident]) -> Result<TokenStream> {
        Ok(match (self.measure(ty).ok().and_then(|measure| measure.size), ty.parts()) {
            (Some(size), _) => Literal::u64_unsuffixed(size).into_token_stream(),
            (_, Some((Shape::Adt(id), arguments))) => {
                let fields = self.field_types(id, 0, arguments)?;
                let sizes = fields.iter().map(|field| self.packed_size(field, names));
                let sizes = sizes.collect::<Result<Vec<_>>>()?;
                quote!((#(#sizes)+*))
            }
            (_, Some((_, [element, len]))) => {
                let (element, len) = (self.packed_size(element, names)?, self.rust_type(len, &[]));
                quote!(#element * #len)
            }
            _ => {
                let ty = self.rust_type(ty, names);
                quote!(::core::mem::size_of::<#ty>())
            }
        })
    }
}

fn declared_align(attributes: &[syn::Attribute]) -> Result<usize> {
    let mut align = 1;
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        attribute.parse_nested_meta(|meta| {
            if meta.path.is_ident("align") {
                let value;
                syn::parenthesized!(value in meta.input);
                align = value.parse::<syn::LitInt>()?.base10_parse::<usize>()?.max(align);
            } else if !meta.path.is_ident("C") && !meta.path.is_ident("transparent") {
                return Err(meta.error("structs in device memory are `repr(C)`; remove this"));
            }
            Ok(())
        })?;
    }
    Ok(align)
}
