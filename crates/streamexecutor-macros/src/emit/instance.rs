//! Has rustc give the types and constants that the IR leaves open.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::rust::Rust;
use crate::ir::{Expr, Kernel, Layout, Len, Scalar, Space, Stmt, Symbol, Table, walk};
use crate::resolve::text::text;

/// Lists the symbols that the kernel uses in it, and gives an expression of type `Instance`.
pub fn expression(kernel: &mut Kernel, rust: Rust<'_>) -> TokenStream {
    let (mut bytes, mut lens) = (BTreeMap::<Symbol, TokenStream>::new(), Vec::new());
    walk(&kernel.body, &mut |stmt| {
        if let Stmt::Let(value, expr @ Expr::Constant(symbol)) = stmt {
            let ty = kernel.type_of(*value);
            let (constant, cast) =
                (rust.constant(ty, expr), (ty == Scalar::Bool).then(|| quote!(as __p::u8)));
            bytes.insert(*symbol, quote!(__g::bytes_of(&(#constant #cast))));
        }
    });
    lens.extend(kernel.block.iter().flatten());
    for memory in &kernel.memories {
        lens_in(&memory.layout, &mut lens);
        if let Space::Table(Table::Symbolic(symbol)) = memory.space {
            bytes.insert(symbol, rust.table_bytes(symbol, &memory.layout));
        }
    }
    for len in lens {
        if let Len::Symbolic(symbol) = len {
            let len = rust.len(len).to_token_stream();
            bytes.insert(symbol, quote!(__g::bytes_of::<__p::usize>(&#len)));
        }
    }
    kernel.symbols = bytes.keys().map(|symbol| (*symbol, text(rust.symbol(*symbol)))).collect();
    let types = (0..kernel.type_params.len()).map(|number| rust.scalar(Scalar::Generic(number)));
    let symbols = bytes.iter().map(|(Symbol(number), bytes)| quote!((#number, #bytes)));
    quote!(__g::instance(&[#(<#types as __l::Lane>::NAME),*], &[#(#symbols),*]))
}

fn lens_in(layout: &Layout, lens: &mut Vec<Len>) {
    match layout {
        Layout::Scalar(_) => {}
        Layout::Array(element, len) => {
            lens.push(*len);
            lens_in(element, lens);
        }
        Layout::Record(record) => record.fields.iter().for_each(|field| lens_in(&field.1, lens)),
        Layout::Slice(element) => lens_in(element, lens),
    }
}
