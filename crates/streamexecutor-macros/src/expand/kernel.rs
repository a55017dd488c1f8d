//! Turns `#[kernel] fn name(..)` into `fn name() -> KernelDef<S>`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, GenericParam, ItemFn, Result, Token, Type, TypeParamBound, WherePredicate};

use super::instances;
use crate::check::Bodies;
use crate::ir::{Len, MAX_BLOCK_THREADS, Scalar};
use crate::lower::Options;
use crate::resolve::items::FunctionSyntax;
use crate::resolve::source::is_kernel_attribute;
use crate::resolve::ty::{BOOL, Shape, Ty};
use crate::resolve::{Env, Program, fail, rewriting_attribute};

const BOUNDS: [&str; 3] = ["Scalar", "Float", "FloatStorage"];

/// Takes the kernel as the compiler reads it, and as it was written.
pub fn definition(
    program: &mut Program,
    bodies: &mut Bodies,
    [function, written]: [&ItemFn; 2],
    errors: &mut Vec<Error>,
) -> TokenStream {
    let root = program.root.clone();
    let ItemFn { attrs, vis, sig, block } = written;
    let generics = trusted_generics(&function.sig.generics, program);
    let compiled = compile(program, bodies, function, &generics);
    let (parameters, body) = compiled.unwrap_or_else(|error| {
        errors.push(error);
        // The callers still get a function of the type that they expect.
        let parameters = sig.inputs.iter().map(|input| match input {
            syn::FnArg::Typed(input) => written_parameter(&input.ty, &root),
            syn::FnArg::Receiver(_) => quote!(()),
        });
        (parameters.collect(), quote!(::core::unreachable!()))
    });
    let kept = attrs.iter().filter(|attribute| !is_kernel_attribute(attribute));
    let hints = ["inline", "cold", "expect"];
    let (inside, outside): (Vec<_>, Vec<_>) = kept.partition(|attribute| {
        matches!(attribute.style, syn::AttrStyle::Inner(_))
            || hints.iter().any(|hint| attribute.path().is_ident(hint))
    });
    let original = ItemFn {
        attrs: inside.into_iter().cloned().collect(),
        vis: syn::Visibility::Inherited,
        sig: sig.clone(),
        block: block.clone(),
    };
    let (name, where_clause) = (&sig.ident, &generics.where_clause);
    let keyword = Token![fn](sig.fn_token.span.resolved_at(Span::call_site()));
    quote! {
        #(#outside)*
        #[allow(clippy::type_complexity, clippy::undocumented_unsafe_blocks)]
        #vis #keyword #name #generics () -> #root::KernelDef<(#(#parameters,)*)> #where_clause {
            #[allow(dead_code)]
            #original
            #body
        }
    }
}

/// The elements of the signature `S`, and the statements that give the `KernelDef`.
fn compile(
    program: &mut Program,
    bodies: &mut Bodies,
    function: &ItemFn,
    generics: &syn::Generics,
) -> Result<(Vec<TokenStream>, TokenStream)> {
    let (root, sig) = (program.root.clone(), &function.sig);
    check_signature(sig)?;
    let scope = program.here;
    // Any other attribute goes on the function that takes the kernel's place.
    let attributes =
        function.attrs.iter().filter(|a| rewriting_attribute(std::slice::from_ref(a)).is_none());
    let syntax = FunctionSyntax::new(
        attributes.cloned().collect(),
        sig.clone(),
        Some((*function.block).clone()),
    );
    if let Some(anonymous) =
        syntax.sig.generics.params.last().filter(|_| syntax.has_anonymous_generics)
    {
        return fail(
            anonymous,
            "a kernel's caller must name its types; write a type parameter, as in `<S: Shape>`",
        );
    }
    let id = program.add_function(scope, syntax.into(), true);
    let signature = program.signature(id)?;
    let env = Env { scope, generics: signature.generics.clone() };
    let (extents, [fast_math, no_host]) = options(function)?;
    let block = extents.as_ref().map(|extents| block(program, &env, extents)).transpose()?;
    let known =
        extents.iter().flatten().zip(block.iter().flatten()).filter_map(|pair| match pair {
            (extent, &Len::Known(len)) => {
                let len = len as usize;
                Some(quote!(let _: [(); #len] = [(); #extent];))
            }
            _ => None,
        });
    let known: TokenStream = known.collect();
    let definition = instances::definition(
        program,
        bodies,
        id,
        generics,
        Options { block, fast_math, no_host },
    )?;

    let (name, names, extents) = (&sig.ident, env.generics.names(), extents.into_iter().flatten());
    let parameters = signature.inputs.iter().map(|ty| parameter(program, ty, &names)).collect();
    let inputs = signature.inputs.iter().map(|ty| program.rust_type(ty, &names));
    let body = quote! {
        // The names in the user's signature must mean what the compiler took them to mean.
        let _: fn(#(#inputs),*) = #name::<#(#names),*>;
        #(let _: ::core::primitive::usize = #extents;)*
        #known
        let definition = #definition;
        unsafe { #root::KernelDef::from_definition(definition) }
    };
    Ok((parameters, body))
}

fn check_signature(sig: &syn::Signature) -> Result<()> {
    if let Some(keyword) = sig.unsafety {
        return fail(keyword, "a kernel is launched by safe code; use an `unsafe` block inside it");
    }
    if let syn::ReturnType::Type(_, ty) = &sig.output
        && !matches!(&**ty, Type::Tuple(unit) if unit.elems.is_empty())
    {
        return fail(ty, "a kernel returns nothing; write its result to a `&mut [T]` parameter");
    }
    if let Some(extra) = sig.inputs.iter().nth(16) {
        return fail(extra, "a kernel takes at most 16 parameters; group some in a struct");
    }
    for parameter in sig.generics.type_params() {
        if syn::ext::IdentExt::unraw(&parameter.ident).to_string().starts_with("__") {
            return fail(&parameter.ident, "names that start with `__` are reserved; rename it");
        }
    }
    Ok(())
}

fn number_bound(bound: &syn::Path) -> Option<syn::Ident> {
    let name = &bound.segments.last()?.ident;
    BOUNDS.iter().any(|known| name == known).then(|| name.clone())
}

/// The generics without lifetimes, and with the number traits named by their full paths.
fn trusted_generics(written: &syn::Generics, program: &mut Program) -> syn::Generics {
    let root = program.root.clone();
    let mut trust = |bounds: &mut Punctuated<TypeParamBound, Token![+]>| {
        for bound in bounds {
            if let TypeParamBound::Trait(written) = bound
                && let Some(name) = number_bound(&written.path)
                && program
                    .trait_at(program.here, &written.path)
                    .is_some_and(|id| program.lang_name(id).is_some())
            {
                let name = syn::Ident::new(&name.to_string(), Span::call_site());
                *bound = syn::parse_quote!(#root::#name);
            }
        }
    };
    let mut generics = written.clone();
    let kept = written.params.iter().filter(|p| !matches!(p, GenericParam::Lifetime(_)));
    generics.params = kept.cloned().collect();
    generics.type_params_mut().for_each(|parameter| trust(&mut parameter.bounds));
    for predicate in generics.where_clause.iter_mut().flat_map(|clause| &mut clause.predicates) {
        if let WherePredicate::Type(predicate) = predicate {
            trust(&mut predicate.bounds);
        }
    }
    generics
}

/// The one to three expressions in `#[kernel(block = ..)]`, and whether it says `fast_math` and `no_host`.
fn options(function: &ItemFn) -> Result<(Option<Vec<Expr>>, [bool; 2])> {
    let (mut extents, mut flags) = (None, [false; 2]);
    for attribute in function.attrs.iter().filter(|attribute| is_kernel_attribute(attribute)) {
        if matches!(attribute.meta, syn::Meta::Path(_)) {
            continue;
        }
        attribute.parse_nested_meta(|meta| {
            let flag = ["fast_math", "no_host"].iter().position(|name| meta.path.is_ident(name));
            if flag.is_some_and(|flag| !std::mem::replace(&mut flags[flag], true)) {
                return Ok(());
            }
            if !meta.path.is_ident("block") || extents.is_some() {
                return Err(meta.error(
                    "expected `fast_math`, `no_host`, or one `block = 256` or `block = (16, 16)`",
                ));
            }
            extents = Some(match meta.value()?.parse()? {
                Expr::Tuple(tuple) if !(1..=3).contains(&tuple.elems.len()) => {
                    return fail(tuple, "a block has one, two or three extents");
                }
                Expr::Tuple(tuple) => tuple.elems.into_iter().collect(),
                extent => vec![extent],
            });
            Ok(())
        })?;
    }
    Ok((extents, flags))
}

fn block(program: &mut Program, env: &Env, extents: &[Expr]) -> Result<[Len; 3]> {
    let mut block = [const { Len::Known(1) }; 3];
    let mut threads = 1_u64;
    for (len, extent) in block.iter_mut().zip(extents) {
        *len = match program.evaluate(env, extent, Some(Scalar::Usize)) {
            Some((value, _)) => {
                threads = threads.saturating_mul(value as u64);
                Len::Known(value as u64)
            }
            None => Len::Symbolic(program.intern(quote!((#extent)))),
        };
    }
    if !(1..=MAX_BLOCK_THREADS as u64).contains(&threads) {
        let message = format!("a block has 1 to {MAX_BLOCK_THREADS} threads, not {threads}");
        return fail(quote!(#(#extents)*), message);
    }
    Ok(block)
}

/// How a parameter appears in the signature `S`.
fn parameter(program: &Program, ty: &Ty, types: &[syn::Ident]) -> TokenStream {
    let root = &program.root;
    match ty.parts() {
        Some((Shape::Ref { mutable }, [target])) => {
            let element = target.element().filter(|_| target.is_unsized()).unwrap_or(target);
            slice_parameter(root, mutable, program.rust_type(element, types))
        }
        _ if *ty == BOOL => quote!(#root::Bool),
        _ => program.rust_type(ty, types),
    }
}

/// The same, going by the spelling alone.
fn written_parameter(ty: &Type, root: &TokenStream) -> TokenStream {
    match ty {
        Type::Reference(reference) => {
            let element = match &*reference.elem {
                Type::Slice(slice) => &*slice.elem,
                other => other,
            };
            slice_parameter(root, reference.mutability.is_some(), element)
        }
        Type::Path(path) if path.path.is_ident("bool") => quote!(#root::Bool),
        Type::ImplTrait(_) => quote!(()),
        _ => ty.to_token_stream(),
    }
}

fn slice_parameter(root: &TokenStream, mutable: bool, element: impl ToTokens) -> TokenStream {
    if mutable { quote!(#root::InOut<#element>) } else { quote!(#root::In<#element>) }
}
