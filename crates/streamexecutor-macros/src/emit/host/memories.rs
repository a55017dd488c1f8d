//! Where each memory is: an argument, a part of the block's scratch memory, or a gang's own array.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::Host;
use crate::emit::rust::{self, Size};
use crate::ir::{Expr, Layout, Mem, Node, Place, Scalar, Space, Step, Stmt, Table, any_stmt, walk};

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
                Space::Table(Table::Known(bytes)) => {
                    let bytes = proc_macro2::Literal::byte_string(&bytes.0);
                    quote!(let #name = #bytes.as_ptr();)
                }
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
            let (address, ty) = (self.address(place).scalar_pointer(), self.rust_type(*value));
            let load = match self.kernel.type_of(*value) {
                Scalar::Bool => quote!(*#address != 0),
                _ => quote!((#address as *const #ty).read_unaligned()),
            };
            preloads.insert(name.clone(), quote!(let #name = #load;));
        });
        bind.extend(preloads.into_values());
        (reserve, bind)
    }

    /// Whether other blocks, on other threads, may touch it.
    pub fn is_racy(&self, mem: Mem) -> bool {
        matches!(self.kernel.space_of(mem), Space::Global { writable: true })
    }

    /// Whether it is indexed in the scratch memory, so that a load may run past its ends.
    pub fn has_slack(&self, mem: Mem) -> bool {
        matches!(self.kernel.space_of(mem), Space::Shared | Space::Param)
    }

    /// An expression of type `Area`.
    pub fn area(&self, mem: Mem) -> TokenStream {
        let (name, layout) = (self.name(Node::Array(mem)), &self.kernel.memories[mem.0].layout);
        let (size, has_slack) = (self.rust.size_of(layout), self.has_slack(mem));
        let len = matches!(layout, Layout::Slice(_)).then(|| self.len_name(mem)).into_iter();
        quote!((__l::Area { start: #name as *mut __p::u8, bytes: #size #(.wrapping_mul(#len))*, has_slack: #has_slack, gathers: __gathers }))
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

    pub fn elements(&self, layout: &Layout) -> Size {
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
        if self.schedule.carried.contains(&Node::Array(mem)) && self.optimised.is_kept_in_place(mem)
        {
            let field = self.field(Node::Array(mem));
            return quote!((&raw mut #field).write_bytes(0, 1); let #name = &raw mut #field as *mut #element;);
        }
        quote! {
            let mut #array = ::core::mem::MaybeUninit::<#array_type>::zeroed();
            let #name = ::core::mem::MaybeUninit::as_mut_ptr(&mut #array) as *mut #element;
        }
    }
}

/// Masks have no layout in memory.
pub fn stored_as(ty: Scalar) -> Scalar {
    if ty == Scalar::Bool { Scalar::U32 } else { ty }
}
