//! Addresses, loads, stores and atomics.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::Host;
use crate::emit::rust::{self, Size};
use crate::ir::analysis::Level;
use crate::ir::{
    AtomicOp, Expr, Layout, Mem, Node, Place, Scalar, Space, Step, Stmt, Table, Value, any_stmt,
    walk,
};

/// Where the lanes of a gang find a place: at `base + lane * stride + offsets[lane]`.
struct Address {
    base: TokenStream,
    stride: Option<TokenStream>,
    offsets: Option<TokenStream>,
}

impl Address {
    /// Each lane's distance from `base`, unless they all share it.
    fn lane_offsets(&self) -> Option<TokenStream> {
        let ramp =
            self.stride.as_ref().map(|stride| quote!(__l::V::<__p::usize, __S>::ramp(0, #stride)));
        ramp.into_iter().chain(self.offsets.clone()).reduce(|a, b| quote!(#a.add(#b)))
    }
}

impl Host<'_> {
    pub fn len_name(&self, mem: Mem) -> Ident {
        format_ident!("{}_len", self.name(Node::Array(mem)))
    }

    /// The name of a parameter's scalar that is read once for the whole launch.
    pub fn preloaded(&self, place: &Place) -> Option<Ident> {
        let mut name = format_ident!("{}_at", self.name(Node::Array(place.mem)));
        for step in &place.path {
            let Step::Field(field) = step else { return None };
            // With a bare number at the end, it could be the name of something else.
            name = format_ident!("{name}_f{field}");
        }
        matches!(self.kernel.space_of(place.mem), Space::Param).then_some(name)
    }

    /// The statements that reserve the block's scratch memory, and those that bind every memory.
    pub fn memories(&self) -> (TokenStream, TokenStream) {
        let (mut reserve, mut bind) = (TokenStream::new(), TokenStream::new());
        let mut scratch = |bytes: TokenStream| {
            reserve.extend(quote!(__g::Room::take(&mut __room, #bytes);));
            quote!(__shared.add(__g::Room::take(&mut __room, #bytes)))
        };
        for (number, memory) in self.kernel.memories.iter().enumerate() {
            let mem = Mem(number);
            let (name, len) = (self.name(Node::Array(mem)), self.len_name(mem));
            let size = self.rust.size_of(&memory.layout);
            let arg = self.kernel.params.iter().position(|param| *param == mem);
            let arg = arg.map(|position| quote!(__launch.args[#position]));
            let is_indexed = |stmt: &Stmt| {
                stmt.place()
                    .is_some_and(|place| place.mem == mem && self.preloaded(place).is_none())
            };
            bind.extend(match &memory.space {
                Space::Private => continue,
                Space::Global { .. } => quote!(let (#name, #len) = (#arg.ptr, #arg.len);),
                Space::Shared if arg.is_some() => {
                    let start = scratch(quote!(#arg.len * #size));
                    quote!(let (#name, #len) = (#start, #arg.len);)
                }
                Space::Shared => {
                    let start = scratch(size.to_token_stream());
                    quote!(let #name = #start;)
                }
                // The argument's bytes need not be aligned, and lanes must be.
                Space::Param if any_stmt(&self.kernel.body, &is_indexed) => {
                    let start = scratch(size.to_token_stream());
                    quote!(let #name = #start; ::core::ptr::copy_nonoverlapping(#arg.ptr, #name, #size);)
                }
                Space::Param => quote!(let #name = #arg.ptr;),
                Space::Table(Table::Known(_)) => unreachable!("only rustc knows a table"),
                Space::Table(Table::Symbolic(table)) => {
                    let bytes = self.rust.table_bytes(*table, &memory.layout);
                    quote!(let #name = #bytes.as_ptr();)
                }
            });
        }
        if any_stmt(&self.kernel.body, &|stmt| matches!(stmt, Stmt::Collective { .. })) {
            let start = scratch(quote!(__g::COLLECTIVE_BYTES));
            bind.extend(quote!(let __published = #start;));
        }
        let mut preloads = BTreeMap::new();
        walk(&self.kernel.body, &mut |stmt| {
            let Stmt::Let(value, Expr::Load(place)) = stmt else { return };
            let Some(name) = self.preloaded(place) else { return };
            let (address, ty) = (self.address(place).base, self.rust_type(*value));
            let load = match self.kernel.type_of(*value) {
                Scalar::Bool => quote!(*#address != 0),
                _ => quote!((#address as *const #ty).read_unaligned()),
            };
            preloads.insert(name.clone(), quote!(let #name = #load;));
        });
        bind.extend(preloads.into_values());
        (reserve, bind)
    }

    /// In bytes; for a private array, in vectors from zero.
    fn address(&self, place: &Place) -> Address {
        let is_private = self.kernel.is_private(place.mem);
        let size =
            |layout| if is_private { self.elements(layout) } else { self.rust.size_of(layout) };
        let mut layout = &self.kernel.memories[place.mem.0].layout;
        let (mut scalars, mut strides, mut vectors) = (Vec::new(), Vec::new(), Vec::new());
        for step in &place.path {
            match (*step, layout) {
                (Step::Index(index), _) => {
                    let (name, size) = (self.scalar(index), size(layout.after(*step)));
                    if self.level(index) == Level::Varying {
                        vectors.push(quote!(__g::scaled(#name, #size)));
                    } else {
                        scalars.push(quote!(#name.wrapping_mul(#size)));
                    }
                    if let Level::Affine(_) = self.level(index) {
                        let stride = self.stride(index);
                        strides.push(quote!(#stride.wrapping_mul(#size)));
                    }
                }
                (Step::Field(field), Layout::Record(record)) => {
                    let before = record.fields[..field].iter().map(|field| size(&field.1));
                    scalars.push(rust::sum(before).to_token_stream());
                }
                (Step::Field(_), _) => unreachable!("only a record has fields"),
            }
            layout = layout.after(*step);
        }
        let name = self.name(Node::Array(place.mem));
        Address {
            base: quote!(#name #(.wrapping_add(#scalars))*),
            stride: strides.into_iter().reduce(|a, b| quote!(#a.wrapping_add(#b))),
            offsets: vectors.into_iter().reduce(|a, b| quote!(#a.add(#b))),
        }
    }

    /// Whether other blocks, on other threads, may touch the place.
    fn is_racy(&self, place: &Place) -> bool {
        matches!(self.kernel.space_of(place.mem), Space::Global { writable: true })
    }

    pub fn load(&self, value: Value, place: &Place) -> TokenStream {
        if let Some(name) = self.preloaded(place) {
            return name.to_token_stream();
        }
        let (ty, address, racy) =
            (self.kernel.type_of(value), self.address(place), self.is_racy(place));
        let (base, vector) = (&address.base, self.vector_type(stored_as(ty)));
        if self.kernel.is_private(place.mem) {
            let lanes = match address.lane_offsets() {
                Some(index) => quote!(#vector::pick(#base, #index, __m)),
                None => quote!((*#base)),
            };
            return if ty == Scalar::Bool { quote!(#lanes.ne(#vector::splat(0))) } else { lanes };
        }
        match (&address.stride, &address.offsets, address.lane_offsets()) {
            (Some(stride), None, _) => quote!(#vector::load_strided::<#racy>(#base, #stride, __m)),
            (_, _, Some(offsets)) => quote!(#vector::gather::<#racy>(#base, #offsets, __m)),
            _ => {
                let ty = self.rust_type(value);
                quote!(__l::scalar::load::<#ty, #racy>(#base))
            }
        }
    }

    pub fn store(&self, place: &Place, value: Value) -> TokenStream {
        let (ty, address, racy) =
            (self.kernel.type_of(value), self.address(place), self.is_racy(place));
        let (base, mut lanes) = (&address.base, self.vector(value));
        if self.kernel.is_private(place.mem) {
            if ty == Scalar::Bool {
                lanes = quote!(__g::number_of_mask::<__p::u32, __S>(#lanes));
            }
            return match address.lane_offsets() {
                Some(index) => quote!(#lanes.place(#base, #index, __m);),
                None if self.analysed.uniformity.is_masked_store(place, value) => {
                    quote!(*#base = __l::V::select(__m, #lanes, *#base);)
                }
                None => quote!(*#base = #lanes;),
            };
        }
        match (&address.stride, &address.offsets, address.lane_offsets()) {
            (Some(stride), None, _) => quote!(#lanes.store_strided::<#racy>(#base, #stride, __m);),
            (_, _, Some(offsets)) => quote!(#lanes.scatter::<#racy>(#base, #offsets, __m);),
            _ => {
                let scalar = match self.level(value).is_scalar() {
                    true => self.scalar(value).to_token_stream(),
                    false => quote!(#lanes.lane(__m.bits().trailing_zeros() as __p::usize)),
                };
                let ty = self.rust_type(value);
                quote!(__l::scalar::store::<#ty, #racy>(#base, #scalar);)
            }
        }
    }

    pub fn atomic(&self, old: Value, op: AtomicOp, place: &Place, operand: Value) -> TokenStream {
        let (name, operand) = (self.scalar(old), self.vector(operand));
        let (address, racy, used) =
            (self.address(place), self.is_racy(place), self.used.contains(&old));
        let (base, offsets) = (&address.base, address.lane_offsets());
        if let AtomicOp::CompareExchange(expected) = op {
            let expected = self.vector(expected);
            let offsets = offsets.unwrap_or_else(|| quote!(__l::V::splat(0)));
            return quote!(let #name = #operand.compare_exchange::<#racy>(#base, #offsets, #expected, __m););
        }
        let op = format_ident!("{}", format!("{op:?}"));
        match offsets {
            Some(offsets) => {
                quote!(let #name = #operand.atomic::<__l::atomic::#op, #racy, #used>(#base, #offsets, __m);)
            }
            None => {
                quote!(let #name = #operand.atomic_at::<__l::atomic::#op, #racy, #used>(#base, __m);)
            }
        }
    }

    /// The type of a gang's private array, and that of its elements.
    pub fn array_types(&self, mem: Mem) -> (TokenStream, TokenStream) {
        let (mut layout, mut lens) = (&self.kernel.memories[mem.0].layout, Vec::new());
        while let Layout::Array(element, len) = layout {
            lens.push(match self.rust.len(*len) {
                Size::Computed(len) => len,
                known => known.to_token_stream(),
            });
            layout = element;
        }
        let Layout::Scalar(ty) = layout else { unreachable!("a private array holds scalars") };
        let element = self.vector_type(stored_as(*ty));
        (lens.iter().rev().fold(element.clone(), |inner, len| quote!([#inner; #len])), element)
    }

    fn elements(&self, layout: &Layout) -> Size {
        match layout {
            Layout::Array(element, len) => {
                rust::product(self.elements(element), self.rust.len(*len))
            }
            _ => Size::Known(1),
        }
    }

    pub fn array_name(&self, mem: Mem) -> Ident {
        format_ident!("{}_array", self.name(Node::Array(mem)))
    }

    pub fn declare_array(&self, mem: Mem) -> TokenStream {
        let (name, array) = (self.name(Node::Array(mem)), self.array_name(mem));
        let (array_type, element) = self.array_types(mem);
        // A masked store reads the old lanes, so there have to be some.
        quote! {
            let mut #array = ::core::mem::MaybeUninit::<#array_type>::zeroed();
            let #name = ::core::mem::MaybeUninit::as_mut_ptr(&mut #array) as *mut #element;
        }
    }
}

/// Masks have no layout in memory.
fn stored_as(ty: Scalar) -> Scalar {
    if ty == Scalar::Bool { Scalar::U32 } else { ty }
}
