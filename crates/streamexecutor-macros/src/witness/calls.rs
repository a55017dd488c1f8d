//! Confirms which function a path or a method call means.
//!
//! A method call cannot be named, so it is probed with a *decoy*: a trait that gives every type a
//! method of that name. The decoy loses to an inherent method, is ambiguous with a trait's, and is
//! chosen only where there is neither.

use std::collections::BTreeMap;

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;

use super::{Witness, at, has_name, relocated};
use crate::check::decisions::{Adjustment, Method};
use crate::check::tree::{Call, Callee, Definition};
use crate::ir::Scalar;
use crate::resolve::TraitRef;
use crate::resolve::ty::{Shape, Ty};

/// The decoys of a module, by the method's name and its number of arguments.
#[derive(Default)]
pub struct Decoys(BTreeMap<(String, usize), Decoy>);

struct Decoy {
    /// Holds the trait, and has no other in scope.
    module: Ident,
    method: Ident,
    /// Statements that must find the decoy there, by the type of their receiver.
    probes: BTreeMap<String, TokenStream>,
}

impl Decoys {
    fn get(&mut self, method: &Ident, arguments: usize) -> &mut Decoy {
        let module = format_ident!("__decoy{}", self.0.len());
        let key = (method.unraw().to_string(), arguments);
        self.0.entry(key).or_insert(Decoy {
            module,
            method: method.clone(),
            probes: BTreeMap::new(),
        })
    }

    pub fn items(self, root: &TokenStream) -> TokenStream {
        let item = |((_, arguments), Decoy { module, method, probes }): ((_, usize), Decoy)| {
            let (parameters, probes) = (vec![quote!(_: ()); arguments], probes.values());
            // rustc shows the trait's name beside the method that it is ambiguous with.
            quote! {
                #[no_implicit_prelude]
                mod #module {
                    pub trait KernelsCannotCallTheOtherCandidate: ::core::marker::Sized {
                        fn #method(self, #(#parameters),*) -> #root::witness::Decoy {
                            #root::witness::stop()
                        }
                    }
                    impl<T> KernelsCannotCallTheOtherCandidate for T {}
                    fn probes() { #(#probes)* }
                }
            }
        };
        self.0.into_iter().map(item).collect()
    }
}

impl Witness<'_> {
    /// The path of the function `name`, which may have generic arguments.
    pub(super) fn path(&self, definition: &Definition, name: &TokenStream) -> TokenStream {
        match definition {
            Definition::Free(module) => quote!(#module::#name),
            Definition::Inherent(owner) => {
                let owner = self.rust_type(owner);
                quote!(<#owner>::#name)
            }
            Definition::Trait(owner, TraitRef { path, arguments, .. }) => {
                let owner = self.rust_type(owner);
                let arguments = arguments.iter().map(|ty| self.rust_type(ty));
                quote!(<#owner as #path<#(#arguments),*>>::#name)
            }
        }
    }

    /// The path as written, which must be the function that this call was taken to call.
    pub(super) fn callee(&mut self, call: Call, written: &syn::Expr, span: Span) -> TokenStream {
        let Callee { id, name, definition, .. } = self.body.callees[call.0].clone();
        let name = match definition {
            // An import may have renamed it.
            Definition::Free(_) => self.program.functions[id.0].syntax.sig.ident.clone(),
            _ => name,
        };
        let mut meant = relocated(&self.path(&definition, &quote!(#name)), span);
        if let Definition::Inherent(_) = definition {
            let module = &self.decoys.get(&name, 0).module;
            meant = quote!({ use #module::*; #meant });
        }
        self.function_value(written, &meant, span)
    }

    pub(super) fn function_value(
        &mut self,
        written: &syn::Expr,
        meant: &TokenStream,
        span: Span,
    ) -> TokenStream {
        let meant = self.type_of(meant, span);
        let borrowed = self.compare("place", quote_spanned!(at(span)=> &#written, #meant), span);
        quote_spanned!(at(span)=> (*#borrowed))
    }

    /// The call, in a block that compiles only if it is of the method that it was taken to be.
    pub(super) fn method(&mut self, method: &Method, call: &syn::ExprMethodCall) -> TokenStream {
        let syn::ExprMethodCall { method: name, turbofish, args, .. } = call;
        let (span, callee) = (name.span(), self.body.callees[method.call.0].clone());
        let receiver = Ident::new("__receiver", at(span));
        let borrowed = self.borrowed(&call.receiver, &method.receiver, span);
        let module = self.decoys.get(name, args.len()).module.clone();

        let mut checks = TokenStream::new();
        let earlier = earlier(&self.resolve(&method.receiver), method.adjustment);
        let key = (method.scope, name.to_string(), self.resolve(&method.receiver));
        if !earlier.is_empty() && self.probed.insert(key) {
            let earlier = earlier.into_iter().map(|form| adjusted(&receiver, form));
            let probes = earlier.map(|receiver| self.probe(&receiver, name, args.len()));
            checks = quote!({ use #module::*; #(#probes)* });
        }
        let Definition::Trait(owner, of_trait) = &callee.definition else {
            // An argument stays in the call, where Rust coerces its parts, unless it could meet the decoy.
            let args = args.iter().enumerate().map(|(index, argument)| {
                let variable = format_ident!("__argument{index}", span = at(span));
                match mentions(argument.to_token_stream(), &name.unraw()) {
                    true => (quote!(let #variable = #argument;), quote!(#variable)),
                    false => (quote!(), quote!(#argument)),
                }
            });
            let (bindings, args): (Vec<_>, Vec<_>) = args.unzip();
            let form = adjusted(&receiver, method.adjustment);
            return quote_spanned!(at(span)=> ({
                let #receiver = #borrowed;
                #checks
                #(#bindings)*
                { use #module::*; #form.#name #turbofish (#(#args),*) }
            }));
        };
        checks.extend(self.trait_method(method, &callee, owner, of_trait));
        quote_spanned!(at(span)=> ({ let #receiver = #borrowed; #checks (*#receiver).#name #turbofish (#args) }))
    }

    fn probe(&self, receiver: &TokenStream, name: &Ident, arguments: usize) -> TokenStream {
        let library = relocated(&self.library, name.span());
        let arguments = vec![quote_spanned!(at(name.span())=> #library::any()); arguments];
        quote_spanned!(at(name.span())=> #library::decoy(#receiver.#name(#(#arguments),*));)
    }

    /// Confirms that the trait is in scope, and that no inherent method takes the same receiver.
    /// Any other trait's method would then be ambiguous with this one.
    fn trait_method(
        &mut self,
        method: &Method,
        callee: &Callee,
        owner: &Ty,
        of_trait: &TraitRef,
    ) -> TokenStream {
        let (owner, receiver) = (self.resolve(owner), self.resolve(&method.adjusted));
        if !has_name(&receiver) {
            return TokenStream::new();
        }
        let (name, span) = (&callee.name, callee.name.span());
        let generics = self.generic_arguments(callee);
        let item = quote!(#name::<#(#generics),*>);
        let meant = relocated(&self.path(&callee.definition, &item), span);
        if let Ty::Param(_) = owner {
            let of_parameter = self.path(&Definition::Inherent(owner), &item);
            let of_parameter = self.bind(&of_parameter).into_token_stream();
            return self.same_function(&of_parameter, &meant, span);
        }
        let mut innermost = &receiver;
        while let Some(target) = innermost.target() {
            innermost = target;
        }
        if !self.program.is_builtin(callee.id) || matches!(innermost, Ty::Struct(_)) {
            let (library, ty) =
                (relocated(&self.library, span), from_child(self.rust_type(&receiver)));
            let arguments = callee.inputs.len() - 1;
            let probe =
                self.probe(&quote_spanned!(at(span)=> #library::any::<#ty>()), name, arguments);
            self.decoys.get(name, arguments).probes.entry(ty.to_string()).or_insert(probe);
        }
        let path = match self.program.name_in_scope(method.scope, &of_trait.id) {
            Some(mut in_scope) => {
                in_scope.set_span(Span::call_site().located_at(span));
                in_scope.into_token_stream()
            }
            None => of_trait.path.clone(),
        };
        let in_scope =
            self.path(&Definition::Trait(owner, TraitRef { path, ..of_trait.clone() }), &item);
        self.same_function(&in_scope, &meant, span)
    }

    /// What Rust's method takes between `::<` and `>`. Of the built-in ones only `cast` takes any.
    fn generic_arguments(&mut self, callee: &Callee) -> Vec<TokenStream> {
        let Ok(signature) = self.program.signature(callee.id) else { return Vec::new() };
        let skipped = match self.program.is_builtin(callee.id) {
            true if callee.name == "cast" => 1,
            true => usize::MAX,
            false => 0,
        };
        let generics = signature.generics.iter().zip(&callee.generics).skip(skipped);
        let argument = |(generic, ty): (&crate::resolve::Generic, _)| match self.resolve(ty) {
            Ty::Known(value) if generic.constant == Some(Scalar::Bool) => {
                (value != 0).into_token_stream()
            }
            ty @ (Ty::Known(_) | Ty::Symbol(_)) => {
                let value = self.rust_type(&ty);
                quote!({ #value })
            }
            ty => self.rust_type(&ty),
        };
        generics.map(argument).collect()
    }
}

/// The forms in which Rust tries a receiver before this one. They are not taken from the checker,
/// whose order is one of the things to confirm.
fn earlier(receiver: &Ty, chosen: Adjustment) -> Vec<Adjustment> {
    let steps = std::iter::successors(Some(receiver), |ty| ty.target()).enumerate();
    let steps =
        steps.map(|(derefs, ty)| (derefs, false, !matches!(ty.parts(), Some((Shape::Slice, _)))));
    let forms =
        steps.chain([(chosen.derefs, true, false)]).flat_map(|(derefs, unsizes, is_sized)| {
            let borrows = [None, Some(false), Some(true)].into_iter().skip(usize::from(!is_sized));
            borrows.map(move |borrow| Adjustment { derefs, unsizes, borrow })
        });
    forms.take_while(|form| *form != chosen).collect()
}

/// The receiver in one of its forms, given a reference to it.
fn adjusted(receiver: &Ident, Adjustment { derefs, unsizes, borrow }: Adjustment) -> TokenStream {
    let span = receiver.span();
    let stars = vec![quote_spanned!(span=> *); derefs + 1];
    let slice = unsizes.then(|| quote_spanned!(span=> [..]));
    let borrow =
        borrow.map(
            |mutable| if mutable { quote_spanned!(span=> &mut) } else { quote_spanned!(span=> &) },
        );
    quote_spanned!(span=> (#borrow (#(#stars)* #receiver) #slice))
}

fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(other) => other.unraw() == *name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}

/// The same type, written inside a child module.
fn from_child(tokens: TokenStream) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(name) if name == "self" => Ident::new("super", name.span()).into(),
        TokenTree::Group(group) => Group::new(group.delimiter(), from_child(group.stream())).into(),
        token => token,
    };
    tokens.into_iter().map(replace).collect()
}
