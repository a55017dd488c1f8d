//! From the IR to the Rust expression that holds a kernel's host code and its C.

mod c;
mod footprint;
mod host;
mod names;
mod proof;
mod rust;

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use crate::analysis;
use crate::ir::{Check, Kernel, Layout, Len, Space, Stmt, walk};

/// The most bytes of arrays that a thread may have.
const PRIVATE_LIMIT: u64 = 16 << 10;

/// The most threads in a block.
pub const BLOCK_LIMIT: u64 = 1024;

/// An expression of type `Compiled`, for a function that has the kernel's generics.
pub fn definition(kernel: Kernel, root: &TokenStream) -> syn::Result<TokenStream> {
    let updated = updated_slices(&kernel);
    let mut analysed = analysis::analyse(kernel)?;
    let kernel = &analysed.kernel;
    let limits = limits(kernel)?;
    let sites = Sites::of(kernel);
    let host = host::implementation(&analysed, &sites);
    let source = c::source(&analysed, &sites);
    let footprint = footprint::expression(&analysed);

    let proof = analysis::hoist_checks(&mut analysed);
    let lean = (!proof.goals.is_empty()).then(|| {
        let (applies, source) = (proof::function(&analysed, &proof), c::source(&analysed, &sites));
        quote! {
            const LEAN: ::core::option::Option<__g::Lean> = ::core::option::Option::Some(__g::Lean {
                applies: |__launch| { #applies },
                source: |__dialect| #source,
            });
        }
    });

    let kernel = &analysed.kernel;
    let generics = &kernel.generics;
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let turbofish = type_generics.as_turbofish();
    let type_params = generics.type_params().map(|param| &param.ident);
    let name = syn::ext::IdentExt::unraw(&kernel.name).to_string();
    let block = match &kernel.block {
        Some(block) => quote!(::core::option::Option::Some([#(#block),*])),
        None => quote!(::core::option::Option::None),
    };
    let is_static = |layout: &&Layout| !matches!(layout, Layout::Slice(_));
    let shared = kernel.memories.iter().filter(|memory| matches!(memory.space, Space::Shared));
    let shared = shared.map(|memory| &memory.layout).filter(is_static);
    let shared_bytes = rust::sum(shared.map(|layout| rust::size_of(kernel, layout)));
    let sites = &sites.descriptions;
    Ok(quote!({
        #[allow(unused_imports)]
        use {::core::primitive as __p, #root::codegen::{self as __g, lanes as __l}, #root::half as __h};

        struct __Kernel #impl_generics (::core::marker::PhantomData<(#(#type_params,)*)>) #where_clause;

        #[allow(unused, non_snake_case, clippy::all, clippy::pedantic)]
        impl #impl_generics __g::Generated for __Kernel #type_generics #where_clause {
            fn source(__dialect: __g::Dialect) -> __g::Source {
                #source
            }
            #lean
            #host
        }

        #limits
        __g::Compiled {
            id: ::core::any::TypeId::of::<__Kernel #type_generics>(),
            name: #name,
            block: #block,
            shared_bytes: #shared_bytes,
            footprint: #footprint,
            updated: &[#(#updated),*],
            sites: &[#(#sites),*],
            source: <__Kernel #turbofish as __g::Generated>::source,
            lean: <__Kernel #turbofish as __g::Generated>::LEAN,
            host: __g::host_entry::<__Kernel #type_generics>,
        }
    }))
}

/// The numbers of the writable slices whose first access, in the order of the source, reads.
fn updated_slices(kernel: &Kernel) -> Vec<usize> {
    let mut is_read_first = HashMap::new();
    walk(&kernel.body, &mut |stmt| {
        if let Some(place) = stmt.place() {
            is_read_first.entry(place.mem).or_insert(!matches!(stmt, Stmt::Store(..)));
        }
    });
    let is_updated = |mem| {
        matches!(kernel.space_of(mem), Space::Global { writable: true })
            && is_read_first.get(&mem) == Some(&true)
    };
    (0..kernel.params.len()).filter(|&number| is_updated(kernel.params[number])).collect()
}

/// Refuses a kernel that is past a limit, or has rustc do it where the macro cannot tell.
fn limits(kernel: &Kernel) -> syn::Result<TokenStream> {
    let threads = kernel.block.iter().flatten().cloned().fold(Len::Known(1), rust::product);
    let limits = [
        (threads, 1, BLOCK_LIMIT, format!("a block has 1 to {BLOCK_LIMIT} threads")),
        (
            rust::sum(footprint::private_arrays(kernel)),
            0,
            PRIVATE_LIMIT,
            format!(
                "a thread's arrays may take {} KiB in all; use shared memory or a slice",
                PRIVATE_LIMIT >> 10
            ),
        ),
    ];
    let span = kernel.name.span();
    let mut assertions = TokenStream::new();
    for (amount, least, most, message) in limits {
        match amount {
            Len::Known(amount) if (least..=most).contains(&amount) => {}
            Len::Known(_) => return Err(syn::Error::new(span, message)),
            Len::Symbolic(amount) => {
                let (least, most) = (Len::Known(least), Len::Known(most));
                let holds = quote!(::core::matches!(#amount, #least..=#most));
                let assertion = quote_spanned!(span=> ::core::assert!(#holds, #message));
                assertions.extend(quote!(const { #assertion };));
            }
        }
    }
    Ok(assertions)
}

/// The fault sites that are left after optimising, numbered afresh.
struct Sites {
    numbers: HashMap<(usize, &'static str), u32>,
    descriptions: Vec<TokenStream>,
}

impl Sites {
    fn of(kernel: &Kernel) -> Self {
        let mut sites = Sites { numbers: Default::default(), descriptions: Vec::new() };
        walk(&kernel.body, &mut |stmt| {
            let Stmt::Check(check, id) = stmt else { return };
            sites.numbers.entry((id.0, Self::kind(*check))).or_insert_with(|| {
                let site = &kernel.sites[id.0];
                let kind = quote::format_ident!("{}", Self::kind(*check));
                let (text, file, line) = (&site.text, site.span.file(), site.span.start().line as u32);
                sites.descriptions.push(
                    quote!(__g::Site { kind: __g::SiteKind::#kind, text: #text, file: #file, line: #line }),
                );
                sites.descriptions.len() as u32 - 1
            });
        });
        sites
    }

    fn kind(check: Check) -> &'static str {
        match check {
            Check::Below(..) => "Index",
            Check::AtMost(..) => "Range",
            Check::NonZero(_) => "DivideByZero",
            Check::NoOverflow(..) => "DivideOverflow",
            Check::True(_) => "Assert",
        }
    }

    fn number(&self, check: Check, id: crate::ir::SiteId) -> u32 {
        self.numbers[&(id.0, Self::kind(check))]
    }
}
