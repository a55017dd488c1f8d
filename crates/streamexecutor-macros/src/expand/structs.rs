//! Makes the structs that can be plain data `Copy` and `Pod`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ItemStruct;

use crate::ir::Scalar;
use crate::resolve::ty::{Shape, Ty};
use crate::resolve::{AdtId, CURRENT, Program, ScopeId, derives};

/// The struct with `repr(C)`, unless the user has chosen a layout.
pub fn definition(item: &ItemStruct) -> TokenStream {
    let repr = (!has_repr(&item.attrs, &["C", "transparent", "Rust"])).then(|| quote!(#[repr(C)]));
    quote!(#repr #item)
}

fn has_repr(attributes: &[syn::Attribute], words: &[&str]) -> bool {
    attributes.iter().any(|attribute| match &attribute.meta {
        syn::Meta::List(list) if list.path.is_ident("repr") => {
            list.tokens.clone().into_iter().any(|token| words.contains(&&*token.to_string()))
        }
        _ => false,
    })
}

/// The implementations for each such struct of the current module, by the module that has it.
pub fn implementations(program: &mut Program) -> Vec<(ScopeId, TokenStream)> {
    let mut all = Vec::new();
    for id in (0..program.adts.len()).map(AdtId) {
        let scope = program.adts[id.0].scope;
        if program.module_of(scope) != CURRENT || program.is_local(scope) || program.is_enum(id) {
            continue;
        }
        program.here = scope;
        let items = match program.is_made_plain(id) {
            true => [copy(program, id), pod(program, &Shape::Adt(id).of([])).unwrap_or_default()]
                .into_iter()
                .collect(),
            false => generic(program, id).unwrap_or_else(|| {
                let is_open = |part: &Ty| match part {
                    Ty::Symbol(index) => program.symbols[*index].clone().into_iter().count() == 1,
                    _ => matches!(part, Ty::Scalar(Scalar::Generic(_))),
                };
                let mut instances = program.plain_instances.clone();
                instances
                    .retain(|ty| ty.adt().is_some_and(|(own, _)| own == id) && !ty.any(&is_open));
                instances.iter().filter_map(|ty| pod(program, ty)).collect()
            }),
        };
        all.push((
            scope,
            quote!(#[allow(clippy::undocumented_unsafe_blocks)] const _: () = { #items };),
        ));
    }
    all
}

fn copy(program: &mut Program, id: AdtId) -> TokenStream {
    let name = program.adt_path(id);
    let clone = lacks(program, id, "Clone").then(|| {
        quote!(#[automatically_derived] impl ::core::clone::Clone for #name { #[inline] fn clone(&self) -> Self { *self } })
    });
    let copy = lacks(program, id, "Copy")
        .then(|| quote!(#[automatically_derived] impl ::core::marker::Copy for #name {}));
    quote!(#clone #copy)
}

/// `Zeroable` and `Pod` for a type, with the proof that they hold.
fn pod(program: &mut Program, ty: &Ty) -> Option<TokenStream> {
    let ((id, arguments), root) = (ty.adt()?, program.root.clone());
    let (name, members) = (program.rust_type(ty, &[]), program.written_variants(id).remove(0).1);
    let types = Vec::from_iter(
        program.field_types(id, 0, arguments).ok()?.iter().map(|it| program.rust_type(it, &[])),
    );
    // The user's names for the fields' types may mean anything. Unlike `value.field`, a pattern names
    // every field and does not follow `Deref`.
    let (members, bindings) = (
        members.members(),
        Vec::from_iter((0..types.len()).map(|it| format_ident!("__field{it}"))),
    );
    let mut proof = quote! {
        #[allow(dead_code, clippy::init_numbered_fields)]
        fn fields(#name { #(#members: #bindings),* }: #name) {
            #(let _: #types = #bindings;)*
        }
    };
    let mut bounds = quote!(#(#types: #root::bytemuck::Pod,)*);
    if program.measure(ty).ok()?.size.is_some() {
        proof.extend(program.layout_assertions(ty, &[]).ok()?);
    } else {
        // Only rustc can tell whether it has padding, and with that it is merely not `Pod`.
        let size = program.packed_size(ty, &[]).ok()?;
        let is_packed =
            quote!(#root::witness::Truth<'a, { ::core::mem::size_of::<#name>() == #size }>);
        bounds = quote!(#(for<'a> #types: #root::bytemuck::Pod,)* for<'a> #is_packed: #root::witness::True);
    }
    let implementations = unsafe_impls(program, id, &quote!(), &name, &bounds);
    Some(quote!({ #proof #implementations }))
}

/// The same for every instance of a generic struct whose fields are all of one type, or arrays of it.
fn generic(program: &mut Program, id: AdtId) -> Option<TokenStream> {
    let (syntax, variants) = (program.adts[id.0].syntax.get(), program.variants(id).ok()?);
    let innermost = |ty: &Ty| std::iter::successors(Some(ty), |it| it.element()).last().cloned();
    let mut types = variants[0].fields.iter().map(|field| innermost(&field.ty));
    let (element, names) = (types.next()??, program.adt_generics(id).ok()?.names());
    let is_uniform = types.all(|ty| ty.as_ref() == Some(&element))
        && !has_repr(&syntax.attrs, &["align", "packed", "Rust"]);
    let is_data = matches!(element, Ty::Param(_) | Ty::Compound(Shape::Adt(_), _))
        || program.measure(&element).is_ok();
    let has_lifetime = syntax.generics.lifetimes().next().is_some();
    if !is_uniform
        || !is_data
        || has_lifetime
        || names.is_empty()
        || lacks(program, id, "Copy")
        || !program.is_nameable(&element)
    {
        return None;
    }
    let (generics, arguments, where_clause) = syntax.generics.split_for_impl();
    let (path, element, root) =
        (program.adt_path(id), program.rust_type(&element, &names), &program.root);
    let own = where_clause.iter().flat_map(|clause| &clause.predicates);
    let bounds = quote!(#(#own,)* Self: ::core::marker::Copy + 'static, for<'__a> #element: #root::bytemuck::Pod);
    Some(unsafe_impls(program, id, &quote!(#generics), &quote!(#path #arguments), &bounds))
}

fn unsafe_impls(
    program: &mut Program,
    id: AdtId,
    generics: &TokenStream,
    ty: &TokenStream,
    bounds: &TokenStream,
) -> TokenStream {
    let root = program.root.clone();
    let wanted = ["Zeroable", "Pod"].into_iter().filter(|name| lacks(program, id, name));
    let names = wanted.map(|name| format_ident!("{name}"));
    quote!(#(unsafe impl #generics #root::bytemuck::#names for #ty where #bounds {})*)
}

/// Whether the user neither derives a trait of this name for the struct nor implements it in the module.
fn lacks(program: &mut Program, id: AdtId, name: &str) -> bool {
    let implements = |program: &mut Program, block: usize| {
        let is_named = |(_, path, _): &(_, syn::Path, _)| {
            path.segments.last().is_some_and(|it| it.ident == name)
        };
        !program.is_prelude(program.impls[block].scope)
            && program.impls[block].syntax.get().trait_.as_ref().is_some_and(is_named)
            && program
                .impl_header(crate::resolve::ImplId(block))
                .is_ok_and(|it| it.owner.adt().is_some_and(|(own, _)| own == id))
    };
    !derives(&program.adts[id.0].syntax.get().attrs, name)
        && !(0..program.impls.len()).any(|block| implements(program, block))
}
