//! From the IR to the Rust expression that holds a kernel's host code, and its IR as data.

mod host;
mod instance;
mod rust;

use std::collections::HashMap;

use proc_macro2::{Literal, Span, TokenStream};
use quote::{quote, quote_spanned};

use crate::ir::analysis::Refusal;
use crate::ir::host::Forms;
use crate::ir::passes::Pipeline;
use crate::ir::{AtomicOp, Kernel, Layout, MAX_BLOCK_THREADS, Space, Stmt, WARP, walk};
use crate::lower::Lowered;
pub use rust::Rust;
use rust::Size;

/// The most bytes of arrays that a thread may have.
const PRIVATE_LIMIT: u64 = 16 << 10;

/// An expression of type `Definition`, for a function that has the kernel's generics.
pub fn definition(
    lowered: Lowered,
    has_host_code: bool,
    rust: Rust<'_>,
    root: &TokenStream,
) -> syn::Result<TokenStream> {
    let Lowered { mut kernel, name: span, spans, messages, .. } = lowered;
    let instance = instance::expression(&mut kernel, rust);
    Pipeline::default().secure_warps(&mut kernel);
    let (updated, ir) = (updated_slices(&kernel), Literal::byte_string(&kernel.encode()));
    let refused = |refusal: Refusal| syn::Error::new(spans[refusal.site.0], refusal.message);
    let analysed = Pipeline::default().analyse(kernel, None).map_err(refused)?;
    let limits = limits(&analysed.kernel, rust, span)?;
    let kernel = &analysed.kernel;
    let (name, prints, block) =
        (kernel.name.clone(), kernel.log.is_some(), host::block(kernel, rust));
    let is_static = |layout: &&Layout| !matches!(layout, Layout::Slice(_));
    let shared = kernel.memories.iter().filter(|memory| matches!(memory.space, Space::Shared));
    let shared = shared.map(|memory| &memory.layout).filter(is_static);
    let shared_bytes = rust::sum(shared.map(|layout| rust.size_of(layout)));
    let messages = messages.iter().map(|(site, write)| (site.0, write));
    let (sites, writes): (Vec<_>, Vec<_>) = messages.unzip();
    let message = (!sites.is_empty()).then(|| {
        quote! {
            fn message(__site: __p::usize, __words: &mut __g::Words<'_>, __text: &mut __g::Text) {
                match __site { #(#sites => { #writes })* _ => {} }
            }
        }
    });

    let (impl_generics, type_generics, where_clause) = rust.generics.split_for_impl();
    let turbofish = type_generics.as_turbofish();
    let type_params = Vec::from_iter(rust.generics.type_params().map(|param| &param.ident));
    let declare = |name: TokenStream| quote!(struct #name #impl_generics (::core::marker::PhantomData<(#(#type_params,)*)>) #where_clause;);
    let implement = |what: TokenStream, name: TokenStream, items: TokenStream| {
        quote! {
            #[allow(unused, non_snake_case, clippy::all, clippy::pedantic)]
            impl #impl_generics __g::#what for #name #type_generics #where_clause { #items }
        }
    };
    let host_code = |name: TokenStream, forms: &Forms| {
        let code = quote!(__g::host_code::<#name #type_generics>);
        let items = implement(quote!(Generated), name, host::implementation(forms, rust));
        (items, quote!(::core::option::Option::Some(#code)))
    };
    let mut items = declare(quote!(__Kernel));
    let description = quote! {
        const BLOCK: ::core::option::Option<[__p::usize; 3]> = #block;
        fn instance() -> __g::Instance { #instance }
        #message
    };
    items.extend(implement(quote!(Described), quote!(__Kernel), description));
    let [mut host, mut transposed] = [(); 2].map(|()| quote!(::core::option::Option::None));
    if has_host_code {
        if let Some(forms) = Pipeline::default().transposed_for_host(kernel).map_err(refused)? {
            let (code, entry) = host_code(quote!(__Transposed), &forms);
            items.extend([declare(quote!(__Transposed)), code]);
            transposed = entry;
        }
        let forms = Pipeline::default().for_host(analysed).map_err(refused)?;
        let (code, entry) = host_code(quote!(__Kernel), &forms);
        items.extend(code);
        host = entry;
    }
    Ok(quote!({
        #[allow(unused_imports)]
        use {::core::primitive as __p, #root::codegen::{self as __g, lanes as __l}, #root::half as __h};

        #items

        #limits
        __g::Definition {
            id: ::core::any::TypeId::of::<__Kernel #type_generics>(),
            name: #name,
            block: <__Kernel #turbofish as __g::Described>::BLOCK,
            shared_bytes: #shared_bytes,
            updated: &[#(#updated),*],
            prints: #prints,
            ir: #ir,
            instance: <__Kernel #turbofish as __g::Described>::instance,
            message: <__Kernel #turbofish as __g::Described>::message,
            host: #host,
            transposed: #transposed,
        }
    }))
}

/// The numbers of the writable slices whose first access, in the order of the source, reads.
fn updated_slices(kernel: &Kernel) -> Vec<usize> {
    let mut is_read_first = HashMap::new();
    walk(&kernel.body, &mut |stmt| {
        if let Some(place) = stmt.place() {
            is_read_first.entry(place.mem).or_insert(!matches!(
                stmt,
                Stmt::Store(..) | Stmt::Atomic { op: AtomicOp::Store, .. }
            ));
        }
    });
    let is_updated = |mem| {
        matches!(kernel.space_of(mem), Space::Global { writable: true })
            && Some(mem) != kernel.log
            && is_read_first.get(&mem) == Some(&true)
    };
    (0..kernel.params.len()).filter(|&number| is_updated(kernel.params[number])).collect()
}

/// Refuses a kernel that is past a limit, or has rustc do it where the macro cannot tell.
fn limits(kernel: &Kernel, rust: Rust<'_>, span: Span) -> syn::Result<TokenStream> {
    let extents = kernel.block.iter().flatten().map(|len| rust.len(*len));
    let threads = extents.fold(Size::Known(1), rust::product);
    let mut arrays = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        if let Stmt::DeclareArray(mem) = stmt {
            arrays.push(rust.size_of(&kernel.memories[mem.0].layout));
        }
    });
    let limits = [
        (
            threads,
            1,
            MAX_BLOCK_THREADS as u64,
            format!("a block has 1 to {MAX_BLOCK_THREADS} threads"),
        ),
        (
            rust::sum(arrays),
            0,
            PRIVATE_LIMIT,
            format!(
                "a thread's arrays may take {} KiB in all; use shared memory or a slice",
                PRIVATE_LIMIT >> 10
            ),
        ),
    ];
    let mut assertions = TokenStream::new();
    if let Some([width, ..]) = kernel.block.filter(|_| kernel.is_warp_wide) {
        let width = rust.len(width);
        let message = format!(
            "whole warps reach this kernel's warp calls only if its block is a multiple of {WARP} wide"
        );
        let holds = quote!(__p::usize::is_multiple_of(#width, #WARP));
        let assertion = quote_spanned!(span=> ::core::assert!(#holds, #message));
        assertions.extend(quote!(const { #assertion };));
    }
    for (amount, least, most, message) in limits {
        match amount {
            Size::Known(amount) if (least..=most).contains(&amount) => {}
            Size::Known(_) => return Err(syn::Error::new(span, message)),
            Size::Computed(amount) => {
                let (least, most) = (Size::Known(least), Size::Known(most));
                let holds = quote!(::core::matches!(#amount, #least..=#most));
                let assertion = quote_spanned!(span=> ::core::assert!(#holds, #message));
                assertions.extend(quote!(const { #assertion };));
            }
        }
    }
    Ok(assertions)
}
