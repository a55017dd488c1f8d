//! Makes a module's structs plain data.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, Item, ItemStruct, Result};

use crate::resolve::ty::Ty;
use crate::resolve::{CURRENT, Program, StructId, derives};

/// The struct with `repr(C)`, `Clone` and `Copy`, where the user has not given it those.
pub fn definition(item: &ItemStruct, module: &[Item]) -> TokenStream {
    let has_repr = item.attrs.iter().any(|attribute| match &attribute.meta {
        syn::Meta::List(list) if list.path.is_ident("repr") => {
            let words = list.tokens.clone().into_iter().map(|token| token.to_string());
            words.into_iter().any(|word| word == "C" || word == "transparent")
        }
        _ => false,
    });
    let repr = (!has_repr).then(|| quote!(#[repr(C)]));
    let clone = lacks(item, module, "Clone").then(|| quote!(#[derive(::core::clone::Clone)]));
    let copy = lacks(item, module, "Copy").then(|| quote!(#[derive(::core::marker::Copy)]));
    quote!(#repr #clone #copy #item)
}

/// `Zeroable` and `Pod` for each struct of the current module, with the proof that they hold.
pub fn implementations(
    program: &mut Program,
    module: &[Item],
    errors: &mut Vec<Error>,
) -> TokenStream {
    let mut output = TokenStream::new();
    for id in (0..program.structs.len()).map(StructId) {
        let item = program.structs[id.0].syntax.clone();
        if program.module_of(program.structs[id.0].scope) != CURRENT {
            continue;
        }
        // With an error nothing is built, and the implementations only spare the user further ones.
        let proof = proof(program, id).map_err(|error| errors.push(error)).ok();
        let (root, name) = (&program.root, &item.ident);
        let implement = |short: &str, path: TokenStream| {
            let wanted = lacks(&item, module, short) && item.generics.params.is_empty();
            wanted.then(|| quote!(unsafe impl #root::bytemuck::#path for self::#name {}))
        };
        let (zeroable, pod) =
            (implement("Zeroable", quote!(Zeroable)), implement("Pod", quote!(Pod)));
        output.extend(quote! {
            #[allow(clippy::undocumented_unsafe_blocks)]
            const _: () = { #proof #zeroable #pod };
        });
    }
    output
}

/// Items that compile only if the fields have the types that the IR gives them, and
/// fill the struct. The user's names for those types may mean anything.
fn proof(program: &mut Program, id: StructId) -> Result<TokenStream> {
    let (fields, item) = (program.fields(id)?, program.structs[id.0].syntax.clone());
    let (name, members) = (&item.ident, item.fields.members());
    let types: Vec<_> = fields.list.iter().map(|(_, ty)| program.rust_type(ty, &[])).collect();
    let mut output = program.layout_assertions(&Ty::Struct(id))?;
    let root = &program.root;
    // Unlike `value.field`, a pattern names every field and does not follow `Deref`.
    let bindings: Vec<_> = (0..types.len()).map(|index| format_ident!("__field{index}")).collect();
    output.extend(quote! {
        #[allow(dead_code, clippy::init_numbered_fields)]
        fn fields(self::#name { #(#members: #bindings),* }: self::#name) {
            fn pod<T: #root::bytemuck::Pod>(_: T) {}
            #(pod::<#types>(#bindings);)*
        }
    });
    Ok(output)
}

/// Whether the user neither derives the trait for the struct nor implements it in the module.
fn lacks(item: &ItemStruct, module: &[Item], name: &str) -> bool {
    let ends_in =
        |path: &syn::Path, name: &str| path.segments.last().is_some_and(|s| s.ident == name);
    let implements = |other: &Item| match other {
        Item::Impl(syn::ItemImpl { trait_: Some((_, path, _)), self_ty, .. }) => {
            matches!(&**self_ty, syn::Type::Path(ty) if ty.path.is_ident(&item.ident))
                && ends_in(path, name)
        }
        _ => false,
    };
    !derives(&item.attrs, name) && !module.iter().any(implements)
}
