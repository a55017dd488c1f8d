//! Confirms which function a path or a method call means.
//!
//! A method call cannot be named, so it is probed with a *decoy*: a trait that gives every type a
//! method of that name. The decoy loses to an inherent method, is ambiguous with a trait's, and is
//! chosen only where there is neither.

use std::collections::BTreeMap;

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;

use super::{Witness, at, relocated};
use crate::check::decisions::{Adjustment, Method};
use crate::check::tree::{Call, Callee, Definition};
use crate::resolve::AdtId;
use crate::resolve::ty::{Bound, Shape, Ty};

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
    /// The path of the function `name`, which may have generic arguments, unless none leads there.
    pub(super) fn path(&self, definition: &Definition, name: &TokenStream) -> Option<TokenStream> {
        match definition {
            Definition::Free(scope) => {
                let module = self.program.path_to(*scope);
                (!self.program.is_local(*scope)).then(|| quote!(#module::#name))
            }
            Definition::Inherent(owner) => {
                let owner = self.rust_type(owner);
                (owner.to_string() != "_").then(|| quote!(<#owner>::#name))
            }
            Definition::Trait(bound) => {
                self.program.trait_path(bound.id).map(|it| self.of_trait(bound, &it, name))
            }
        }
    }

    fn of_trait(&self, bound: &Bound, path: &TokenStream, name: &TokenStream) -> TokenStream {
        let qualifier =
            self.program.qualifier(&bound.map(|ty| self.resolve(ty)), path, &self.generics.names());
        quote!(<#qualifier>::#name)
    }

    /// The path as written, which must be the function that this call was taken to call.
    pub(super) fn callee(
        &mut self,
        call: Call,
        written: &syn::Expr,
        span: Span,
    ) -> Option<TokenStream> {
        let Callee { id, name, definition, .. } = self.body.callees[call.0].clone();
        let name = match definition {
            // An import may have renamed it.
            Definition::Free(_) => self.program.functions[id.0].syntax.get().sig.ident.clone(),
            _ => name,
        };
        let mut meant = relocated(&self.path(&definition, &quote!(#name))?, span);
        if let Definition::Inherent(_) = definition {
            let module = &self.decoys.get(&name, 0).module;
            meant = quote!({ use #module::*; #meant });
        }
        Some(self.function_value(written, &meant, span))
    }

    /// The same for a tuple struct or a variant.
    pub(super) fn constructor(
        &mut self,
        id: AdtId,
        variant: usize,
        written: &syn::Expr,
        span: Span,
    ) -> Option<TokenStream> {
        self.has_name(&Shape::Adt(id).of([])).then_some(())?;
        let (path, variants) = (self.program.adt_path(id), self.program.variants(id).ok()?);
        let name = self.program.is_enum(id).then(|| &variants[variant].name).into_iter();
        Some(self.function_value(written, &quote!(#path #(::#name)*), span))
    }

    fn function_value(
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
        let borrowed = self.borrowed(&call.receiver, &method.steps[0], span);
        let module = self.decoys.get(name, args.len()).module.clone();

        let mut checks = TokenStream::new();
        let steps = Vec::from_iter(method.steps.iter().map(|ty| self.resolve(ty)));
        let earlier = earlier(&steps, method.adjustment);
        let key = (method.scope, name.to_string(), steps[0].clone());
        if !earlier.is_empty() && self.probed.insert(key) {
            let earlier = earlier.into_iter().map(|form| adjusted(&receiver, form));
            let probes = earlier.map(|receiver| self.probe(&receiver, name, args.len()));
            checks = quote!({ use #module::*; #(#probes)* });
        }
        match &callee.definition {
            Definition::Trait(bound) => checks.extend(self.trait_method(method, &callee, bound)),
            // A call among the arguments would meet the decoy too.
            _ if mentions(args.to_token_stream(), &name.unraw()) => {}
            _ => {
                let form = adjusted(&receiver, method.adjustment);
                return quote_spanned!(at(span)=> ({
                    let #receiver = #borrowed;
                    #checks
                    { use #module::*; #form.#name #turbofish (#args) }
                }));
            }
        }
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
        bound: &Bound,
    ) -> Option<TokenStream> {
        let (owner, receiver) = (self.resolve(&bound.arguments[0]), self.resolve(&method.adjusted));
        let (name, span) = (&callee.name, callee.name.span());
        let is_declared = |ty: &Ty| {
            ty.adt().is_some_and(|(id, _)| !self.program.is_prelude(self.program.adts[id.0].scope))
        };
        let innermost = std::iter::successors(Some(&receiver), |ty| ty.target()).last()?;
        let (is_declared, is_generic) =
            (is_declared(innermost), receiver.any(&|it| matches!(it, Ty::Param(_))));
        if self.has_name(&receiver)
            && !is_generic
            && (is_declared || !self.program.is_builtin(callee.id))
        {
            let (library, ty) =
                (relocated(&self.library, span), from_child(self.rust_type(&receiver)));
            let arguments = callee.inputs.len() - 1;
            let probe =
                self.probe(&quote_spanned!(at(span)=> #library::any::<#ty>()), name, arguments);
            self.decoys.get(name, arguments).probes.entry(ty.to_string()).or_insert(probe);
        }
        bound.arguments.iter().all(|ty| self.has_name(ty)).then_some(())?;
        let generics = self.generic_arguments(callee)?;
        let item = quote!(#name::<#(#generics),*>);
        let meant = relocated(&self.path(&callee.definition, &item)?, span);
        // A path prefers what a method call does, where only one item has this name.
        let mut rivals = self.program.members(method.scope, &name.unraw().to_string());
        rivals.retain(|it| !self.program.is_prelude(it.scope));
        if matches!(owner, Ty::Param(_))
            || is_generic && is_declared && rivals.len() <= 1 && !self.program.is_builtin(callee.id)
        {
            let of_owner = self.path(&Definition::Inherent(owner), &item)?;
            let of_owner = self.bind(&of_owner).into_token_stream();
            return Some(self.same_function(&of_owner, &meant, span));
        }
        let mut path = self.program.name_in_scope(method.scope, bound.id)?;
        path.set_span(Span::call_site().located_at(span));
        let in_scope = self.of_trait(bound, &quote!(#path), &item);
        Some(self.same_function(&in_scope, &meant, span))
    }

    /// What Rust's method takes between `::<` and `>`, if that can be written.
    fn generic_arguments(&mut self, callee: &Callee) -> Option<Vec<TokenStream>> {
        let generics = self.program.signature(callee.id).ok()?.generics.clone();
        let all = Vec::from_iter(callee.generics.iter().map(|ty| self.resolve(ty)));
        let is_anonymous = self.program.functions[callee.id.0].syntax.get().has_anonymous_generics;
        // The prelude's generics are not always those of the standard library.
        let may_differ = self.program.is_builtin(callee.id)
            && all.len() > generics.inherited
            && callee.name != "cast";
        (!is_anonymous && !may_differ && all.iter().all(|ty| self.has_name(ty))).then(|| {
            self.program
                .rust_arguments(Some(&generics), &all, &self.generics.names())
                .split_off(generics.inherited)
        })
    }
}

/// The forms in which Rust tries a receiver before this one. They are not taken from the checker,
/// whose order is one of the things to confirm.
fn earlier(steps: &[Ty], chosen: Adjustment) -> Vec<Adjustment> {
    let steps = steps.iter().enumerate().map(|(derefs, ty)| (derefs, false, !ty.is_unsized()));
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
