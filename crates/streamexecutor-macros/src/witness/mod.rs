//! Code that compiles only if rustc reads each function as the checker did.
//!
//! The checker resolves names and infers types without seeing beyond its modules. So each function
//! gets a witness, which is never run. It has two parts, in the scope of the function itself:
//!
//! - `names`: the function's blocks and bindings, with each name as it was written;
//! - `body`: a copy of the body, with checks around what inference decides.
//!
//! What they call is in the runtime's `witness` module.

mod body;
mod calls;
mod items;
mod names;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use crate::check::Bodies;
use crate::check::tree::Body;
use crate::resolve::ty::Ty;
use crate::resolve::{AdtId, CURRENT, Generics, Program, ScopeId, ScopeKind};
use calls::Decoys;

/// The witnesses of the current module's types, and of all its functions that have been checked,
/// by the module that they are to stand in.
pub fn modules(program: &mut Program, bodies: Bodies) -> Vec<(ScopeId, TokenStream)> {
    let mut decoys = BTreeMap::<ScopeId, Decoys>::new();
    let mut witnesses = HashMap::<ScopeId, TokenStream>::new();
    // A function that is inside another comes after it, and its witness is inside the other's.
    for (id, body, decisions) in Vec::from_iter(bodies.into_passed()).into_iter().rev() {
        let scope = program.functions[id.0].scope;
        if program.module_of(scope) == CURRENT
            && let Ok(signature) = program.signature(id)
        {
            program.here = program.home_of(scope);
            let block =
                program.enclosing(scope).find(|it| program.scopes[it.0].kind == ScopeKind::Block);
            let (root, place) = (&program.root, block.unwrap_or(program.here));
            let witness = Witness {
                library: quote!(#root::witness),
                decoys: decoys.entry(program.here).or_default(),
                program,
                inner: &mut witnesses,
                body,
                generics: signature.generics.clone(),
                preamble: TokenStream::new(),
                bound: 0,
                types: HashMap::new(),
                probed: HashSet::new(),
                variants: HashSet::new(),
                allowed: TokenStream::new(),
            };
            let witness = witness.function(id, decisions);
            witnesses.entry(place).or_default().extend(witness);
        }
    }
    for id in (0..program.adts.len()).map(AdtId) {
        let scope = program.adts[id.0].scope;
        if program.module_of(scope) == CURRENT && !program.is_local(scope) {
            program.here = scope;
            decoys.entry(scope).or_default();
            witnesses.entry(scope).or_default().extend(items::adt(program, id));
        }
    }
    let module = |(scope, decoys): (ScopeId, Decoys)| {
        let (decoys, witnesses) = (decoys.items(&program.root), witnesses.remove(&scope));
        let item = quote! {
            // Clippy has the function itself to judge, and builds nothing that could run.
            #[cfg(not(clippy))]
            #[allow(warnings, unused, non_snake_case)]
            const _: () = { #decoys #witnesses };
        };
        (scope, item)
    };
    decoys.into_iter().map(module).collect()
}

/// Writes the witness of one function.
struct Witness<'a> {
    program: &'a mut Program,
    /// The path of the runtime's `witness` module.
    library: TokenStream,
    decoys: &'a mut Decoys,
    /// The witnesses of the functions that blocks declare.
    inner: &'a mut HashMap<ScopeId, TokenStream>,
    body: Rc<Body>,
    generics: Rc<Generics>,
    /// Binds the checker's answers to variables, before any item of a block can hide their names.
    preamble: TokenStream,
    bound: usize,
    types: HashMap<Ty, syn::Ident>,
    /// The methods for which it is already confirmed that none comes before them.
    probed: HashSet<(ScopeId, String, Ty)>,
    /// The paths to variants that are confirmed, since the last block with items.
    variants: HashSet<(String, Ty)>,
    /// Attributes that allow whatever lint is allowed anywhere in the function.
    allowed: TokenStream,
}

impl Witness<'_> {
    fn allow(&mut self, attributes: &[syn::Attribute]) {
        for list in attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok()) {
            if list.path.is_ident("allow") || list.path.is_ident("expect") {
                let lints = &list.tokens;
                self.allowed.extend(quote!(#[allow(#lints)]));
            }
        }
    }

    fn resolve(&self, ty: &Ty) -> Ty {
        self.body.table.resolve(ty).unwrap_or(Ty::Never)
    }

    /// A type as Rust writes it, with `_` for what has no name.
    fn rust_type(&self, ty: &Ty) -> TokenStream {
        self.program.rust_type(&self.resolve(ty), &self.generics.names())
    }

    fn has_name(&self, ty: &Ty) -> bool {
        self.program.is_nameable(&self.resolve(ty))
    }

    /// A variable that is bound to this value in the function's outermost scope.
    fn bind(&mut self, value: &TokenStream) -> syn::Ident {
        let name = format_ident!("__answer{}", self.bound, span = Span::mixed_site());
        self.bound += 1;
        self.preamble.extend(quote!(let #name = #value;));
        name
    }

    /// A variable whose type is the `PhantomData` of this one.
    fn expected(&mut self, ty: &Ty, span: Span) -> syn::Ident {
        let ty = self.resolve(ty);
        let mut name = self.types.get(&ty).cloned().unwrap_or_else(|| {
            let written = self.rust_type(&ty);
            self.bind(&quote!(::core::marker::PhantomData::<#written>))
        });
        self.types.insert(ty, name.clone());
        name.set_span(at(span));
        name
    }

    /// A call of one of the runtime's functions, whose failure is reported at `span`.
    fn call(&self, function: &str, arguments: TokenStream, span: Span) -> TokenStream {
        let (library, function) =
            (relocated(&self.library, span), syn::Ident::new(function, at(span)));
        quote_spanned!(at(span)=> #library::#function(#arguments))
    }

    /// A call of one of the comparisons that wait until inference has ended.
    fn compare(&self, function: &str, arguments: TokenStream, span: Span) -> TokenStream {
        let late = late(span);
        self.call(function, quote_spanned!(at(span)=> #arguments, #late), span)
    }

    fn same_type(&mut self, written: &TokenStream, ty: &Ty) -> TokenStream {
        if !self.has_name(ty) {
            return TokenStream::new();
        }
        let span = span_of(written);
        let expected = self.expected(ty, span);
        let check = self.compare(
            "same",
            quote_spanned!(at(span)=> ::core::marker::PhantomData::<#written>, #expected),
            span,
        );
        quote!(#check;)
    }

    /// Each function has a type of its own, so two paths to one function have the same type.
    fn same_function(
        &mut self,
        written: &TokenStream,
        meant: &TokenStream,
        span: Span,
    ) -> TokenStream {
        let (library, meant) = (relocated(&self.library, span), self.type_of(meant, span));
        let check = self.compare(
            "same",
            quote_spanned!(at(span)=> #library::type_of(#written), #meant),
            span,
        );
        quote!(#check;)
    }

    /// A variable whose type is the `PhantomData` of this value's.
    fn type_of(&mut self, value: &TokenStream, span: Span) -> syn::Ident {
        let library = &self.library;
        let mut name = self.bind(&quote!(#library::type_of(#value)));
        name.set_span(at(span));
        name
    }
}

/// The variable with the literal that delays each comparison. See `witness::Agrees`.
fn late(span: Span) -> syn::Ident {
    syn::Ident::new("__late", at(span))
}

/// A span that points at the user's tokens, and whose variables the user's names cannot reach.
fn at(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

fn span_of(tokens: impl quote::ToTokens) -> Span {
    tokens.into_token_stream().into_iter().last().map_or_else(Span::call_site, |last| last.span())
}

fn relocated(path: &TokenStream, span: Span) -> TokenStream {
    let relocate = |mut token: proc_macro2::TokenTree| {
        token.set_span(token.span().located_at(span));
        token
    };
    path.clone().into_iter().map(relocate).collect()
}
