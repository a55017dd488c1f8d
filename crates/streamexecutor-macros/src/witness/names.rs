//! The part of a witness that confirms names.
//!
//! It repeats the function's scopes, with a value of a type of its own for each variable.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};

use super::{Witness, at, relocated, span_of};
use crate::check::decisions::Name;
use crate::ir::Scalar;
use crate::resolve::has_attribute;
use crate::resolve::items::Style;
use crate::resolve::ty::{Ty, is_std_constant};

impl Witness<'_> {
    pub(super) fn names(&mut self, names: Vec<Name>) -> TokenStream {
        let (mut outer, mut statements) = (Vec::new(), TokenStream::new());
        for name in names {
            let statement = match name {
                Name::Enter => {
                    outer.push(std::mem::take(&mut statements));
                    continue;
                }
                Name::Leave => {
                    let inner = std::mem::replace(&mut statements, outer.pop().unwrap_or_default());
                    quote!({ #inner })
                }
                name => self.name(name),
            };
            statements.extend(statement);
        }
        statements
    }

    fn name(&mut self, name: Name) -> TokenStream {
        let library = &self.library;
        match name {
            Name::Enter | Name::Leave => TokenStream::new(),
            Name::Binding(name, _) | Name::Variable(name, _) if name == "self" => {
                TokenStream::new()
            }
            Name::Items(items, scope) => {
                self.variants.clear();
                items.into_iter().chain(self.inner.remove(&scope).unwrap_or_default()).collect()
            }
            // A constant of this name would be a pattern of another type.
            Name::Binding(name, local) => {
                let (library, number) = (relocated(library, name.span()), local.0);
                quote_spanned!(at(name.span())=> let #name = #library::Variable::<#number>;)
            }
            Name::Variable(name, local) => {
                let (library, number) = (relocated(library, name.span()), local.0);
                quote_spanned!(at(name.span())=> let _: #library::Variable<#number> = #name;)
            }
            Name::Item(name) => quote!(const _: () = { let _ = #name; };),
            Name::Type(written, ty) => self.same_type(&written, &ty),
            Name::Integer(written, ty, Ty::Param(index)) => self.parameter(&written, ty, index),
            Name::Integer(written, ty, value) => {
                let (ty, value) = (self.rust_type(&Ty::Scalar(ty)), self.rust_type(&value));
                self.same_value(
                    &quote!(::core::convert::identity::<#ty>(#written)),
                    &value,
                    &written,
                )
            }
            Name::Associated(path, owner) => self.associated(&path, &owner),
            Name::Wide(path, bits) => self.same_value(&path, &quote!(#bits), &path),
            Name::Variant(written, ty, variant) => {
                self.variant(written, &ty, variant).unwrap_or_default()
            }
            // Unlike `value.field`, a pattern does not follow `Deref`.
            Name::Field(owner, _) if !self.has_name(&owner) => TokenStream::new(),
            Name::Field(owner, member) => {
                let owner = self.rust_type(&owner);
                quote!(let #owner { #member: _, .. };)
            }
            Name::Macro(mut name) => {
                // An import may not name a variable, and this span sees none of the user's.
                name.set_span(at(name.span()));
                let library = relocated(library, name.span());
                quote_spanned!(at(name.span())=> { use #library::macros::*; use #name as _; })
            }
        }
    }

    /// The other variants leave only this one for the path to be, if the pattern is to cover all.
    fn variant(&mut self, written: TokenStream, ty: &Ty, variant: usize) -> Option<TokenStream> {
        let (ty, span) = (self.resolve(ty), span_of(&written));
        let (id, _) = ty.adt()?;
        let (variants, path) = (self.program.variants(id).ok()?, self.program.adt_path(id));
        let is_open = has_attribute(&self.program.adts[id.0].syntax.get().attrs, "non_exhaustive");
        let is_path = syn::parse2::<syn::Path>(written.clone()).is_ok();
        if is_open
            || !is_path
            || !self.has_name(&ty)
            || !self.variants.insert((written.to_string(), ty.clone()))
        {
            return None;
        }
        let fields = match variants[variant].style {
            Style::Named => quote!({ .. }),
            Style::Tuple => quote!((..)),
            Style::Unit => quote!(),
        };
        let others =
            variants.iter().enumerate().filter(|(at, _)| *at != variant).map(|(_, it)| &it.name);
        let (expected, path) = (self.expected(&ty, span), relocated(&path, span));
        let value = self.call("of_type", quote!(#expected), span);
        Some(
            quote_spanned!(at(span)=> match #value { #written #fields #(| #path::#others { .. })* => {} }),
        )
    }

    fn same_value(
        &mut self,
        found: &TokenStream,
        meant: &TokenStream,
        written: impl ToTokens,
    ) -> TokenStream {
        let span = span_of(written);
        let library = relocated(&self.library, span);
        let [found, meant] = [found, meant].map(|value| {
            quote_spanned!(at(span)=> #library::type_of(#library::Value::<{ (#value) as ::core::primitive::i128 }>))
        });
        let check = self.compare("same", quote!(#found, #meant), span);
        quote!(#check;)
    }

    /// Confirms that an expression is the const parameter of this number.
    fn parameter(&mut self, written: &TokenStream, ty: Scalar, index: usize) -> TokenStream {
        let (holder, ty) =
            (format_ident!("__Parameter{}", self.bound), self.rust_type(&Ty::Scalar(ty)));
        let (name, written) = (&self.generics.params[index].name, without_braces(written));
        self.preamble.extend(quote!(struct #holder<const __VALUE: #ty>;));
        self.same_function(
            &quote!(#holder::<{ #written }>),
            &quote!(#holder::<{ #name }>),
            span_of(&written),
        )
    }

    /// Confirms that a path is the built-in constant of a float type or of a type parameter.
    fn associated(&mut self, path: &syn::ExprPath, owner: &Ty) -> TokenStream {
        let (mut prefix, ty) = (path.path.clone(), self.rust_type(owner));
        let Some(name) = prefix.segments.pop().map(|last| last.into_value().ident) else {
            return TokenStream::new();
        };
        prefix.segments.pop_punct();
        let is_of_all = matches!(&*name.to_string(), "ZERO" | "ONE" | "MIN" | "MAX");
        let of_trait = self.program.trait_path(self.program.lang_trait(if is_of_all {
            "Scalar"
        } else {
            "Float"
        }));
        if let Ty::Scalar(scalar) = owner {
            let via = (!is_std_constant(*scalar, &name.to_string())).then(|| quote!(as #of_trait));
            let meant = quote!(<#ty>::to_bits(<#ty #via>::#name));
            return self.same_value(&quote!(<#ty>::to_bits(#path)), &meant, path);
        }
        // Were the name in two of a parameter's bounds, rustc would call it ambiguous.
        self.bind(&relocated(&quote!(<#ty as #of_trait>::#name), name.span()));
        let Some(qself) = &path.qself else { return self.same_type(&quote!(#prefix), owner) };
        let mut checks = self.same_type(&qself.ty.to_token_stream(), owner);
        if qself.position > 0 {
            checks.extend(quote!({
                fn __implies<__T: #prefix>() { (__T::#name, <__T as #of_trait>::#name); }
            }));
        }
        checks
    }
}

/// A const argument may be written as `{ N }`, but Rust allows only one pair around a parameter.
fn without_braces(tokens: &TokenStream) -> TokenStream {
    match tokens.clone().into_iter().next() {
        Some(proc_macro2::TokenTree::Group(group)) => without_braces(&group.stream()),
        _ => tokens.clone(),
    }
}
