//! The kernel compiler of `streamexecutor`. Use it through that crate.
//!
//! A module passes through `resolve` (items, names and types), `check` (each function's body) and
//! `lower` (each kernel, to the IR). `emit` writes the host code, and embeds the IR for other
//! devices. `witness` has rustc confirm what `check` decided. `expand` drives them all and writes
//! the items around their output. `solve` infers types and proves bounds, for `check` and `lower`.

mod check;
mod emit;
mod expand;
mod lower;
mod resolve;
mod solve;
mod witness;

use proc_macro::TokenStream;
use proc_macro_crate::{FoundCrate, crate_name};
use quote::{format_ident, quote};
use streamexecutor_ir as ir;

#[allow(missing_docs, reason = "documented where `streamexecutor` exports it")]
#[proc_macro_attribute]
pub fn kernels(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand::module(&root(), arguments.into(), item.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// `#[kernels]` again, once rustc has evaluated the module's `cfg` conditions.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn __configured_kernels(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand::configured(&root(), arguments.into(), item.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Called by the macro that an imported `#[kernels]` module exports.
#[doc(hidden)]
#[proc_macro]
pub fn __resume_kernels(state: TokenStream) -> TokenStream {
    expand::resume(&root(), state.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The path of `streamexecutor` in the crate being compiled, which may have renamed it.
fn root() -> proc_macro2::TokenStream {
    let name = match crate_name("streamexecutor") {
        Ok(FoundCrate::Name(name)) => format_ident!("{name}"),
        // The library has `extern crate self` under this name, and builds without Cargo use it too.
        Ok(FoundCrate::Itself) | Err(_) => format_ident!("streamexecutor"),
    };
    quote!(::#name)
}
