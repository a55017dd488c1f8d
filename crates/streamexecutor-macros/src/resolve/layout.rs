//! Structs, and types that live in memory: their layout in the IR and their name in Rust.

use std::rc::Rc;

use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::Result;
use syn::ext::IdentExt;

use super::collect::derived;
use super::impls::Trait;
use super::paths::segments;
use super::ty::{Family, Shape, Ty, classify, family};
use super::{Fields, PRELUDE, Program, ScopeId, StructId, fail, limits};
use crate::ir::{Layout, Len, Record, Scalar};

impl Program {
    pub fn fields(&mut self, id: StructId) -> Result<Rc<Fields>> {
        let syntax = self.structs[id.0].syntax.clone();
        let resolve = |this: &mut Self| this.resolve_fields(id, &syntax);
        self.memoised(&syntax.ident, |this| &mut this.structs[id.0].fields, resolve)
    }

    /// Whether it takes rustc to tell if code in `scope` can see a field.
    pub fn may_be_private(&self, id: StructId, field: usize, scope: ScopeId) -> bool {
        let (home, fields) =
            (self.module_of(self.structs[id.0].scope), &self.structs[id.0].syntax.fields);
        let is_public = |field: &syn::Field| matches!(field.vis, syn::Visibility::Public(_));
        home != PRELUDE
            && home != self.module_of(scope)
            && !fields.iter().nth(field).is_some_and(is_public)
    }

    /// Whether a struct has the standard library's derive of this name, and not a namesake.
    pub fn has_standard_derive(&mut self, id: StructId, name: &'static str) -> bool {
        let (syntax, scope) = (self.structs[id.0].syntax.clone(), self.structs[id.0].scope);
        derived(&syntax.attrs)
            .any(|path| self.trait_at(scope, &segments(&path)) == Some(Trait::Library(name)))
    }

    /// The element type, if this is `Float2`, `Float4` or `Double2`.
    pub fn vector_element(&mut self, ty: &Ty) -> Option<Ty> {
        let Ty::Struct(id) = *ty else { return None };
        let builtin = self.module_of(self.structs[id.0].scope) == PRELUDE;
        let fields = self.fields(id).ok().filter(|fields| builtin && fields.declared_align > 1)?;
        fields.list.first().map(|(_, element)| element.clone())
    }

    fn resolve_fields(&mut self, id: StructId, syntax: &syn::ItemStruct) -> Result<Rc<Fields>> {
        let name = &syntax.ident;
        if !syntax.generics.params.is_empty() {
            return fail(&syntax.generics, "structs in kernels cannot be generic; use a tuple");
        }
        if syntax.fields.is_empty() {
            return fail(name, "a struct in a `#[kernels]` module needs a field; add one");
        }
        let declared_align = declared_align(&syntax.attrs)?;
        let mut fields = Fields {
            list: Vec::new(),
            declared_align,
            align: declared_align,
            size: Some(0),
            weight: 1,
        };
        let padding = |size: Option<u64>, align: usize, place: String, index: usize| {
            let bytes = size.map_or(0, |size| size.wrapping_neg() % align as u64);
            let prefix = match syntax.fields {
                syn::Fields::Named(_) => format!("_pad{index}: "),
                _ => String::new(),
            };
            (bytes > 0).then(|| {
                format!("`{name}` has padding {place}; add the field `{prefix}[u8; {bytes}]` there")
            })
        };
        for (index, field) in syntax.fields.iter().enumerate() {
            let ty = self.ty(&self.structs[id.0].scope.into(), &field.ty)?;
            let Some((size, align, weight)) = self.measure(&ty)? else {
                let message = "a field must be plain data: a number, a struct or an array of them \
                               (for a `bool`, use `u32`)";
                return fail(&field.ty, message);
            };
            let label = field.ident.as_ref().map_or(index.to_string(), |i| i.unraw().to_string());
            if let Some(message) = padding(fields.size, align, format!("before `{label}`"), index) {
                return fail(field, message);
            }
            fields.size = fields.size.zip(size).and_then(|(a, b)| a.checked_add(b));
            fields.align = fields.align.max(align);
            fields.weight += weight;
            fields.list.push((label, ty));
        }
        if fields.weight > limits::TYPE_SIZE {
            return fail(name, format!("a type may have {} parts; use arrays", limits::TYPE_SIZE));
        }
        match padding(fields.size, fields.align, "at its end".to_owned(), fields.list.len()) {
            Some(message) => fail(name, message),
            None => Ok(Rc::new(fields)),
        }
    }

    /// The size if known, the alignment and the weight of a plain-data type.
    fn measure(&mut self, ty: &Ty) -> Result<Option<(Option<u64>, usize, usize)>> {
        Ok(match (ty, ty.parts()) {
            (Ty::Scalar(Scalar::Bool), _) => None,
            (Ty::Scalar(scalar), _) => {
                let bytes = classify(*scalar).1 / 8;
                Some((Some(bytes.into()), bytes as usize, 1))
            }
            (Ty::Struct(id), _) => self.fields(*id).map(|f| Some((f.size, f.align, f.weight)))?,
            (_, Some((Shape::Array, [element, len]))) => {
                self.measure(element)?.map(|(size, align, weight)| match *len {
                    Ty::Known(len) => {
                        (size.and_then(|s| s.checked_mul(len as u64)), align, weight + 1)
                    }
                    _ => (None, align, weight + 1),
                })
            }
            _ => None,
        })
    }

    /// The layout of a slice or a plain-data type, or `None` for any other.
    pub fn layout(&mut self, ty: &Ty) -> Result<Option<Layout>> {
        match ty.parts() {
            Some((Shape::Slice, [element])) => {
                Ok(self.sized_layout(element)?.map(|element| Layout::Slice(Box::new(element))))
            }
            _ => self.sized_layout(ty),
        }
    }

    fn sized_layout(&mut self, ty: &Ty) -> Result<Option<Layout>> {
        Ok(match (ty, ty.parts()) {
            (Ty::Scalar(Scalar::Bool), _) => None,
            (Ty::Scalar(scalar), _) => Some(Layout::Scalar(*scalar)),
            (Ty::Struct(id), _) => {
                let resolved = self.fields(*id)?;
                let mut fields = Vec::new();
                for (name, ty) in &resolved.list {
                    fields.extend(self.sized_layout(ty)?.map(|layout| (name.clone(), layout)));
                }
                let name = self.structs[id.0].syntax.ident.unraw().to_string();
                let align = resolved.declared_align;
                Some(Layout::Record(Record { name, fields, align }.into()))
            }
            (_, Some((Shape::Array, [element, len]))) => self
                .sized_layout(element)?
                .map(|element| Layout::Array(Box::new(element), self.len(len))),
            _ => None,
        })
    }

    pub fn len(&mut self, len: &Ty) -> Len {
        match len {
            Ty::Known(len) => Len::Known(*len as u64),
            _ => Len::Symbolic(self.intern(self.rust_type(len, &[]))),
        }
    }

    /// Names a type so that nothing the user declares can change its meaning. The names are those of
    /// the function's generics, or, in a kernel's IR, of its type parameters alone.
    pub fn rust_type(&self, ty: &Ty, generics: &[syn::Ident]) -> TokenStream {
        let root = &self.root;
        let (shape, parts) = match ty {
            Ty::Scalar(Scalar::Generic(index)) | Ty::Param(index) if *index < generics.len() => {
                return generics[*index].to_token_stream();
            }
            Ty::Scalar(Scalar::Generic(_)) | Ty::Never | Ty::Param(_) | Ty::Infer(_) => {
                return quote!(_);
            }
            Ty::Scalar(scalar) => {
                let name = syn::Ident::new(scalar.rust_name(), Span::call_site());
                return match family(*scalar) {
                    Family::Half => quote!(#root::half::#name),
                    _ => quote!(::core::primitive::#name),
                };
            }
            Ty::Struct(id) => {
                let item = &self.structs[id.0];
                let prefix = &self.modules[self.module_of(item.scope).0].prefix;
                let name = &item.syntax.ident;
                return quote!(#prefix::#name);
            }
            Ty::Known(value) => return Literal::i128_unsuffixed(*value).into_token_stream(),
            Ty::Symbol(index) => return self.symbols[*index].clone(),
            Ty::Compound(shape, parts) => (shape, parts),
        };
        let list = parts.iter().map(|part| self.rust_type(part, generics));
        match (shape, parts.first().and_then(Ty::parts)) {
            (Shape::Tuple, _) => quote!((#(#list,)*)),
            (Shape::Array | Shape::Slice, _) => quote!([#(#list);*]),
            (Shape::Ref { mutable: true }, _) => quote!(&mut #(#list)*),
            (Shape::Ref { mutable: false }, _) => quote!(&#(#list)*),
            (Shape::Shared, Some((Shape::Slice, [element]))) => {
                let element = self.rust_type(element, generics);
                quote!(#root::SharedMemory<#element>)
            }
            (Shape::Shared, _) => quote!(#root::thread::Shared<#(#list)*>),
            (Shape::Iter, _) => quote!(_),
        }
    }

    /// Items that compile only if each outermost struct in the type is plain data of the size and
    /// alignment that the IR gives it. An import's tokens are otherwise taken on trust.
    pub fn layout_assertions(&mut self, ty: &Ty) -> Result<TokenStream> {
        match ty {
            Ty::Compound(_, parts) => parts.iter().map(|p| self.layout_assertions(p)).collect(),
            Ty::Struct(id) if self.module_of(self.structs[id.0].scope) != PRELUDE => {
                let (size, align) = (self.packed_size(ty)?, self.fields(*id)?.align);
                let (root, name) = (&self.root, self.rust_type(ty, &[]));
                let message = format!(
                    "`{}` has padding, or is not the type that its definition spells out",
                    self.describe(ty, &[])
                );
                Ok(quote! {
                    const _: () = {
                        const fn size_of<T: #root::bytemuck::Pod>() -> ::core::primitive::usize {
                            ::core::mem::size_of::<T>()
                        }
                        ::core::assert!(
                            size_of::<#name>() == #size && ::core::mem::align_of::<#name>() == #align,
                            #message
                        );
                    };
                })
            }
            _ => Ok(TokenStream::new()),
        }
    }

    /// An expression for the bytes of all the scalars in a plain-data type.
    fn packed_size(&mut self, ty: &Ty) -> Result<TokenStream> {
        Ok(match (self.measure(ty)?, ty, ty.parts()) {
            (Some((Some(size), ..)), ..) => Literal::u64_unsuffixed(size).into_token_stream(),
            (_, Ty::Struct(id), _) => {
                let fields = self.fields(*id)?;
                let sizes = fields.list.iter().map(|(_, field)| self.packed_size(field));
                let sizes = sizes.collect::<Result<Vec<_>>>()?;
                quote!((#(#sizes)+*))
            }
            (_, _, Some((Shape::Array, [element, len]))) => {
                let (element, len) = (self.packed_size(element)?, self.rust_type(len, &[]));
                quote!(#element * #len)
            }
            _ => quote!(0),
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
                return Err(meta.error("structs in kernels are `repr(C)`; remove this"));
            }
            Ok(())
        })?;
    }
    Ok(align)
}
