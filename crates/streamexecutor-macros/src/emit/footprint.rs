//! What a kernel's C takes of the things that drivers limit.

use proc_macro2::TokenStream;
use quote::quote;

use super::rust;
use crate::analysis::{Analysed, Level};
use crate::ir::{Kernel, Layout, Len, Space, Stmt, walk};

/// An expression of type `Footprint`.
pub fn expression(analysed: &Analysed) -> TokenStream {
    let kernel = &analysed.kernel;
    let params = kernel.params.iter().map(|mem| {
        let memory = &kernel.memories[mem.0];
        let (name, byte_len) = (&memory.name, rust::size_of(kernel, &memory.layout));
        let passed = match (&memory.space, &memory.layout) {
            (Space::Param, Layout::Scalar(_)) => quote!(Scalar(#byte_len)),
            (Space::Param, layout) => {
                let align = align_of(kernel, layout);
                quote!(Aggregate { byte_len: #byte_len, align: #align })
            }
            (Space::Shared, _) => quote!(Shared),
            _ => quote!(Slice),
        };
        quote!((#name, __g::Passed::#passed))
    });
    let tables = kernel.memories.iter().filter_map(|memory| match &memory.space {
        Space::Table(table) => Some(rust::table_bytes(kernel, table, &memory.layout)),
        _ => None,
    });
    let arrays = private_arrays(kernel);
    let kept_objects = arrays.len() + kept_scalars(analysed);
    let array_bytes = rust::sum(arrays);
    quote!(__g::Footprint {
        params: const { &[#(#params),*] },
        tables: || ::core::convert::From::from([#(#tables),*]),
        array_bytes: #array_bytes,
        kept_objects: #kept_objects,
    })
}

/// The size of each of a thread's own arrays.
pub fn private_arrays(kernel: &Kernel) -> Vec<Len> {
    let mut sizes = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        if let Stmt::DeclareArray(mem) = stmt {
            sizes.push(rust::size_of(kernel, &kernel.memories[mem.0].layout));
        }
    });
    sizes
}

/// The scalars that a thread may have to keep across a barrier. That is any of its own: a driver
/// hoists them out of loops, merges equal ones, and adds barriers.
fn kept_scalars(analysed: &Analysed) -> usize {
    let mut count = 0;
    walk(&analysed.kernel.body, &mut |stmt| {
        let varies = |value| analysed.uniformity.value(value) != Level::Uniform;
        // Even a uniform variable is pinned in each thread's memory.
        count +=
            usize::from(matches!(stmt, Stmt::Declare(_)) || stmt.defines().is_some_and(varies));
    });
    if analysed.has_barriers { count } else { 0 }
}

pub fn align_of(kernel: &Kernel, layout: &Layout) -> Len {
    match layout {
        Layout::Scalar(_) => rust::size_of(kernel, layout),
        Layout::Array(element, _) | Layout::Slice(element) => align_of(kernel, element),
        Layout::Record(record) => {
            let fields = record.fields.iter().map(|field| match align_of(kernel, &field.1) {
                Len::Known(align) => align,
                Len::Symbolic(_) => unreachable!("a struct is not generic"),
            });
            Len::Known(fields.fold(record.align as u64, u64::max))
        }
    }
}
