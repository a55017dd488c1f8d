//! The IR's types, sizes and constants as Rust.
//!
//! Generated code sees `core::primitive` as `__p`, `half` as `__h`, the runtime's `codegen` module
//! as `__g` and its lane library as `__l`, so that no name of the user's can stand in for them.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

use crate::ir::{Expr, Layout, Len, Scalar, Symbol};

/// A `usize` that is a constant in the generated code.
#[derive(Clone)]
pub enum Size {
    Known(u64),
    Computed(TokenStream),
}

impl ToTokens for Size {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Size::Known(size) => Literal::usize_suffixed(*size as usize).to_tokens(tokens),
            Size::Computed(size) => tokens.extend(quote!(const { #size })),
        }
    }
}

/// What a kernel's generic types and symbols stand for, inside a function of its module.
#[derive(Clone, Copy)]
pub struct Rust<'a> {
    pub generics: &'a syn::Generics,
    pub symbols: &'a [TokenStream],
}

impl<'a> Rust<'a> {
    pub fn symbol(self, symbol: Symbol) -> &'a TokenStream {
        &self.symbols[symbol.0]
    }

    pub fn len(self, len: Len) -> Size {
        match len {
            Len::Known(len) => Size::Known(len),
            Len::Symbolic(symbol) => Size::Computed(self.symbol(symbol).clone()),
        }
    }

    pub fn scalar(self, ty: Scalar) -> TokenStream {
        if let Scalar::Generic(number) = ty {
            let param = self.generics.type_params().nth(number);
            return param.expect("a generic type is a parameter").ident.to_token_stream();
        }
        let name = format_ident!("{}", ty.rust_name());
        if matches!(ty, Scalar::F16 | Scalar::Bf16) {
            quote!(__h::#name)
        } else {
            quote!(__p::#name)
        }
    }

    /// The value of an expression that is known before the launch.
    pub fn constant(self, ty: Scalar, expr: &Expr) -> Option<TokenStream> {
        Some(match *expr {
            Expr::Literal(bits) => self.literal(ty, bits),
            Expr::Constant(symbol) => {
                let (ty, tokens) = (self.scalar(ty), self.symbol(symbol));
                quote!(const { let __value: #ty = #tokens; __value })
            }
            _ => return None,
        })
    }

    /// The scalar that has the low bits of `bits`.
    pub fn literal(self, ty: Scalar, bits: u64) -> TokenStream {
        if ty == Scalar::Bool {
            return (bits != 0).to_token_stream();
        }
        if ty.int_bits().is_none() {
            let (name, raw) = (self.scalar(ty), Literal::u64_unsuffixed(bits));
            return quote!(#name::from_bits(#raw));
        }
        let value = ty.integer(bits);
        let magnitude = format!("{}{}", value.unsigned_abs(), ty.rust_name());
        let magnitude: Literal = magnitude.parse().expect("digits and a suffix are a literal");
        if value < 0 { quote!((-#magnitude)) } else { quote!(#magnitude) }
    }

    /// The bytes of a layout, or of one element if it is a slice.
    pub fn size_of(self, layout: &Layout) -> Size {
        match layout {
            Layout::Scalar(ty) => ty.byte_size().map(Size::Known).unwrap_or_else(|| {
                let ty = self.scalar(*ty);
                Size::Computed(quote!(::core::mem::size_of::<#ty>()))
            }),
            Layout::Array(element, len) => product(self.size_of(element), self.len(*len)),
            Layout::Record(record) => sum(record.fields.iter().map(|field| self.size_of(&field.1))),
            Layout::Slice(element) => self.size_of(element),
        }
    }

    /// The bytes of a constant table.
    pub fn table_bytes(self, table: Symbol, layout: &Layout) -> TokenStream {
        let (table, size) = (self.symbol(table), self.size_of(layout));
        quote!(__g::table_bytes(const { &(#table) }, #size))
    }
}

/// Saturates, so that a size past all limits is still refused.
pub fn product(a: Size, b: Size) -> Size {
    match (a, b) {
        (Size::Known(a), Size::Known(b)) => Size::Known(a.saturating_mul(b)),
        (a, b) => Size::Computed(quote!(__p::usize::saturating_mul(#a, #b))),
    }
}

/// Saturates, like [`product`].
pub fn sum(terms: impl IntoIterator<Item = Size>) -> Size {
    terms.into_iter().fold(Size::Known(0), |a, b| match (a, b) {
        (Size::Known(a), Size::Known(b)) => Size::Known(a.saturating_add(b)),
        (Size::Known(0), b) => b,
        (a, b) => Size::Computed(quote!(__p::usize::saturating_add(#a, #b))),
    })
}
