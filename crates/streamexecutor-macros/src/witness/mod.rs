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
mod names;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use crate::check::Bodies;
use crate::check::decisions::Decisions;
use crate::check::tree::{Body, Definition};
use crate::resolve::ty::{Shape, Ty};
use crate::resolve::{CURRENT, FunctionId, Generic, Program, ScopeId};
use calls::Decoys;

/// The witnesses of all functions of the current module that have been checked.
pub fn module(program: &mut Program, bodies: Bodies) -> TokenStream {
    let mut decoys = Decoys::default();
    let mut witnesses = TokenStream::new();
    for (id, body, decisions) in bodies.into_passed() {
        if program.module_of(program.functions[id.0].scope) == CURRENT
            && let Ok(signature) = program.signature(id)
        {
            let root = &program.root;
            let witness = Witness {
                library: quote!(#root::witness),
                program,
                decoys: &mut decoys,
                body,
                generics: signature.generics.clone(),
                preamble: TokenStream::new(),
                bound: 0,
                types: HashMap::new(),
                probed: HashSet::new(),
                allowed: TokenStream::new(),
            };
            witnesses.extend(witness.function(id, decisions));
        }
    }
    let decoys = decoys.items(&program.root);
    quote! {
        // Clippy has the function itself to judge, and builds nothing that could run.
        #[cfg(not(clippy))]
        #[allow(warnings, unused, non_snake_case)]
        const _: () = { #decoys #witnesses };
    }
}

/// Writes the witness of one function.
struct Witness<'a> {
    program: &'a mut Program,
    /// The path of the runtime's `witness` module.
    library: TokenStream,
    decoys: &'a mut Decoys,
    body: Rc<Body>,
    generics: Rc<[Generic]>,
    /// Binds the checker's answers to variables, before any item of a block can hide their names.
    preamble: TokenStream,
    bound: usize,
    types: HashMap<Ty, syn::Ident>,
    /// The methods for which it is already confirmed that none comes before them.
    probed: HashSet<(ScopeId, String, Ty)>,
    /// Attributes that allow whatever lint is allowed anywhere in the function.
    allowed: TokenStream,
}

impl Witness<'_> {
    fn function(mut self, id: FunctionId, mut decisions: Decisions) -> TokenStream {
        let (syntax, scope) = {
            let function = &self.program.functions[id.0];
            (function.syntax.clone(), function.scope)
        };
        let syn::Signature { ident, generics, inputs, output, unsafety, .. } = &syntax.sig;
        let header = self.program.header(scope);
        let implemented = header.as_ref().map(|header| self.implemented(scope, header, ident));
        let names = self.names(std::mem::take(&mut decisions.names));
        let statements = self.statements(decisions);
        self.allow(&syntax.attributes);
        let allowed = std::mem::take(&mut self.allowed);

        let (library, preamble, late) = (&self.library, &self.preamble, late(Span::call_site()));
        let parameters = inputs.iter().filter_map(|input| match input {
            syn::FnArg::Typed(syn::PatType { pat, ty, .. }) => {
                Some(quote!(let #pat: #ty = #library::any();))
            }
            syn::FnArg::Receiver(_) => None,
        });
        let output = match output {
            syn::ReturnType::Default => quote!(-> ()),
            written => quote!(#written),
        };
        let receiver = syntax.sig.receiver().map(|r| (&r.self_token, &r.ty));
        let receiver = receiver.map(|(name, ty)| quote!(#name: #ty));
        let where_clause = &generics.where_clause;
        let signature = quote!(fn __witness #generics (#receiver) #where_clause);
        // A closure can have the function's result, which a trait's declaration could not name.
        let function = quote! {
            #[inline]
            #signature {
                || #output {
                    #library::stop();
                    let #late = 0;
                    #preamble
                    #implemented
                    { #names }
                    #(#parameters)*
                    #unsafety { #statements }
                };
            }
        };
        let Some(header) = header else { return quote!(#allowed { #function }) };
        let syn::ItemImpl { generics, self_ty, items, .. } = &*header;
        let (_, arguments, where_clause) = generics.split_for_impl();
        let declared = items.iter().filter_map(|item| match item {
            syn::ImplItem::Type(syn::ImplItemType { ident, generics, .. }) => {
                Some(quote!(type #ident #generics: ?::core::marker::Sized;))
            }
            _ => None,
        });
        let import = self.program.trait_import(scope);
        quote!(#allowed {
            #import
            trait __Witness #generics { #(#declared)* #signature; }
            impl #generics __Witness #arguments for #self_ty #where_clause { #(#items)* #function }
        })
    }

    /// Confirms the type and the trait of the `impl` block that a function stands in.
    fn implemented(
        &mut self,
        block: ScopeId,
        header: &syn::ItemImpl,
        name: &syn::Ident,
    ) -> TokenStream {
        let Ok((owner, of_trait)) = self.program.implemented(block) else {
            return TokenStream::new();
        };
        let self_ty = &header.self_ty;
        let mut checks = self.same_type(&quote!(#self_ty), &owner);
        if let (Some(of_trait), Some((_, path, _))) = (of_trait, &header.trait_) {
            let generics = self.generics.iter().map(|generic| &generic.name);
            let name = quote!(#name::<#(#generics),*>);
            let meant = self.path(&Definition::Trait(owner, of_trait), &name);
            checks.extend(self.same_function(
                &quote!(<Self as #path>::#name),
                &meant,
                span_of(path),
            ));
        }
        checks
    }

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
        let names: Vec<_> = self.generics.iter().map(|generic| generic.name.clone()).collect();
        self.program.rust_type(&self.resolve(ty), &names)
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
        if has_name(&ty) {
            self.types.insert(ty, name.clone());
        }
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
        if !has_name(&self.resolve(ty)) {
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

/// Whether a resolved type can be written without `_`.
fn has_name(ty: &Ty) -> bool {
    match ty {
        Ty::Compound(Shape::Iter, _) | Ty::Never | Ty::Infer(_) => false,
        Ty::Compound(_, parts) => parts.iter().all(has_name),
        _ => true,
    }
}
