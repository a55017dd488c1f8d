//! The item that a function's witness is, and the witness of a struct or an enum.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};

use super::{Witness, at, late, span_of};
use crate::check::decisions::Decisions;
use crate::check::tree::Definition;
use crate::resolve::items::FunctionSyntax;
use crate::resolve::ty::{Bound, Shape, Ty};
use crate::resolve::{AdtId, FunctionId, ImplId, Program, ScopeKind};
use crate::solve::Solver;

impl Witness<'_> {
    pub(super) fn function(mut self, id: FunctionId, mut decisions: Decisions) -> TokenStream {
        let (syntax, scope) =
            (self.program.functions[id.0].syntax.get(), self.program.functions[id.0].scope);
        let kind = self.program.scopes[scope.0].kind.clone();
        let implemented =
            if let ScopeKind::Impl(block) = kind { self.implemented(block, id) } else { None };
        let names = self.names(std::mem::take(&mut decisions.names));
        let statements = self.statements(decisions);
        self.allow(&syntax.attributes);

        let (library, preamble, late) = (&self.library, &self.preamble, late(Span::call_site()));
        let parameters = typed_inputs(&syntax)
            .map(|syn::PatType { pat, ty, .. }| quote!(let #pat: #ty = #library::any();));
        let unsafety = syntax.sig.unsafety;
        let body = quote!({
            #library::stop();
            let #late = 0;
            #preamble
            #implemented
            { #names }
            #(#parameters)*
            #unsafety { #statements }
        });
        let (declaration, function) = forms(&syntax, !self.body.hidden.is_empty(), body);
        let (function, allowed) = (quote!(#[inline] #function), std::mem::take(&mut self.allowed));
        let item = match kind {
            ScopeKind::Impl(block) => self.in_impl(block, &declaration, &function),
            ScopeKind::Trait(of_trait)
                if let Some(syntax) = self.program.trait_syntax(of_trait) =>
            {
                let (name, (generics, arguments, where_clause)) =
                    (&syntax.ident, syntax.generics.split_for_impl());
                quote!(trait __Witness #generics: #name #arguments #where_clause { #function })
            }
            _ => function,
        };
        quote!(#allowed { #item })
    }

    /// A function's witness, where `Self` and its associated types mean what they do in an `impl` block.
    fn in_impl(
        &mut self,
        block: ImplId,
        declaration: &TokenStream,
        function: &TokenStream,
    ) -> TokenStream {
        let (header, scope) =
            (self.program.impls[block.0].syntax.get(), self.program.impls[block.0].scope);
        let syn::ItemImpl { generics, self_ty, items, .. } = &*header;
        // The block's header implies some of these, which the witness's trait could not assume.
        let owners = generics
            .type_params()
            .map(|it| &it.ident)
            .map(|name| quote!(#name))
            .chain([quote!(Self)]);
        let outlives = owners.flat_map(|owner| {
            generics
                .lifetimes()
                .map(move |syn::LifetimeParam { lifetime, .. }| quote!(#owner: #lifetime))
        });
        let own = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        let (arguments, where_clause) =
            (generics.split_for_impl().1, quote!(where #(#own,)* #(#outlives,)*));
        let (mut declared, mut defined) = (TokenStream::new(), quote!(#(#items)*));
        for item in items {
            if let syn::ImplItem::Type(syn::ImplItemType { ident, generics, .. }) = item {
                let where_clause = &generics.where_clause;
                declared
                    .extend(quote!(type #ident #generics: ?::core::marker::Sized #where_clause;));
            }
        }
        let resolved = self.program.impl_header(block).ok();
        let own = resolved.iter().flat_map(|it| it.of_trait.clone());
        for Bound { id, arguments, .. } in
            Solver::elaborate(self.program, own.collect()).into_iter().skip(1)
        {
            let Some(path) = self.program.trait_path(id).filter(|_| arguments.len() == 1) else {
                continue;
            };
            let types = self.program.trait_syntax(id).map_or(Vec::new(), |it| it.items.clone());
            for item in types {
                if let syn::TraitItem::Type(syn::TraitItemType { ident, .. }) = item
                    && !self.program.impls[block.0].items.contains_key(&ident.to_string())
                {
                    declared.extend(quote!(type #ident: ?::core::marker::Sized;));
                    defined.extend(quote!(type #ident = <Self as #path>::#ident;));
                }
            }
        }
        let is_sized =
            resolved.is_some_and(|it| !it.owner.is_unsized() && !matches!(it.owner, Ty::Param(_)));
        let (sized, import) =
            (is_sized.then(|| quote!(: ::core::marker::Sized)), self.program.trait_import(scope));
        quote! {
            #import
            trait __Witness #generics #sized #where_clause { #declared #declaration; }
            impl #generics __Witness #arguments for #self_ty #where_clause { #defined #function }
        }
    }

    /// Confirms the type, the trait and the associated types of the `impl` block that a function stands in.
    fn implemented(&mut self, block: ImplId, id: FunctionId) -> Option<TokenStream> {
        let (header, written) =
            (self.program.impl_header(block).ok()?, self.program.impls[block.0].syntax.get());
        let self_ty = &written.self_ty;
        let mut checks = self.same_type(&quote!(#self_ty), &header.owner);
        for item in &written.items {
            if let syn::ImplItem::Type(syn::ImplItemType { ident, generics, ty, .. }) = item
                && generics.params.is_empty()
                && let Some(Ok(meant)) = self.program.associated_type(block, &ident.to_string())
            {
                checks.extend(self.same_type(&quote!(#ty), &meant));
            }
        }
        let function = &self.program.functions[id.0];
        let syntax = function.syntax.get();
        if let (Some(bound), Some((_, path, _))) = (&header.of_trait, &written.trait_)
            && !function.is_constant
            && self.program.lang_name(bound.id) != Some("Drop")
            && !syntax.has_anonymous_generics
            && bound.arguments.iter().all(|ty| self.has_name(ty))
        {
            let (name, generics) =
                (&syntax.sig.ident, self.generics.names().split_off(self.generics.inherited));
            let name = quote!(#name::<#(#generics),*>);
            if let Some(meant) = self.path(&Definition::Trait(bound.clone()), &name) {
                checks.extend(self.same_function(
                    &quote!(<Self as #path>::#name),
                    &meant,
                    span_of(path),
                ));
            }
        }
        Some(checks)
    }
}

fn typed_inputs(syntax: &FunctionSyntax) -> impl Iterator<Item = &syn::PatType> {
    syntax
        .sig
        .inputs
        .iter()
        .filter_map(|input| if let syn::FnArg::Typed(it) = input { Some(it) } else { None })
}

/// A function's witness as a trait declares it, and with its body.
fn forms(
    syntax: &FunctionSyntax,
    has_opaques: bool,
    body: TokenStream,
) -> (TokenStream, TokenStream) {
    struct WithoutCaptures;
    impl VisitMut for WithoutCaptures {
        fn visit_type_impl_trait_mut(&mut self, ty: &mut syn::TypeImplTrait) {
            let bounds = std::mem::take(&mut ty.bounds).into_iter();
            ty.bounds =
                bounds.filter(|it| !matches!(it, syn::TypeParamBound::PreciseCapture(_))).collect();
            visit_mut::visit_type_impl_trait_mut(self, ty);
        }
    }
    let (generics, mut output) = (&syntax.sig.generics, syntax.sig.output.clone());
    let (receiver, where_clause) =
        (syntax.sig.receiver().map(|it| (&it.self_token, &it.ty)), &generics.where_clause);
    let receiver = receiver.map(|(name, ty)| quote!(#name: #ty,));
    if has_opaques {
        WithoutCaptures.visit_return_type_mut(&mut output);
        let inputs = typed_inputs(syntax).map(|input| &input.ty);
        // In a trait, the receiver implies none of the bounds that the real result may need.
        let head = quote!(fn __witness #generics (#receiver #(_: #inputs),*));
        return (
            quote!(#head -> impl ::core::marker::Sized #where_clause),
            quote!(#head #output #where_clause #body),
        );
    }
    // A closure can have the function's result, which a trait's declaration could not name.
    let output =
        if let syn::ReturnType::Default = output { quote!(-> ()) } else { quote!(#output) };
    let head = quote!(fn __witness #generics (#receiver) #where_clause);
    (head.clone(), quote!(#head { || #output #body; }))
}

/// Confirms the types of the fields and the discriminants, and that no `Drop` is out of sight.
pub fn adt(program: &mut Program, id: AdtId) -> Option<TokenStream> {
    let (variants, names) = (program.variants(id).ok()?, program.adt_generics(id).ok()?.names());
    let (syntax, root) = (program.adts[id.0].syntax.get(), program.root.clone());
    if program.is_made_plain(id) || program.has_impl(id, program.lang_trait("Drop")) {
        return None;
    }
    let (name, (generics, arguments, where_clause)) =
        (&syntax.ident, syntax.generics.split_for_impl());
    let mut checks = TokenStream::new();
    for ((_, written), variant) in program.written_variants(id).iter().zip(&*variants) {
        for (syn::Field { ty, .. }, field) in
            written.iter().zip(&variant.fields).filter(|it| program.is_nameable(&it.1.ty))
        {
            let meant = program.rust_type(&field.ty, &names);
            let marker = quote!(::core::marker::PhantomData);
            checks.extend(quote_spanned!(at(span_of(ty))=> #root::witness::same(#marker::<#ty>, #marker::<#meant>, 0_i32);));
        }
    }
    if program.is_enum(id)
        && program.is_nameable(&Shape::Adt(id).of([]))
        && variants.iter().all(|it| it.fields.is_empty())
        && names.is_empty()
    {
        let (ty, explicit) = program.discriminants(id).ok()?;
        let (ty, wide) = (program.rust_type(&Ty::Scalar(ty), &[]), quote!(::core::primitive::i128));
        for (variant, (base, offset)) in variants
            .iter()
            .zip(explicit)
            .filter(|(it, _)| it.style == crate::resolve::items::Style::Unit)
        {
            let (variant, base) = (&variant.name, program.rust_type(&base, &[]));
            let value =
                |value| quote!(#root::witness::type_of(#root::witness::Value::<{ #value }>));
            let [found, meant] =
                [quote!(#name::#variant as #wide), quote!((#base as #ty) as #wide + #offset)]
                    .map(value);
            checks.extend(
                quote_spanned!(at(variant.span())=> #root::witness::same(#found, #meant, 0_i32);),
            );
        }
    }
    let unseen = quote_spanned!(at(name.span())=> impl #generics KernelsCannotRunDrop for #name #arguments #where_clause {});
    Some(quote!({
        fn __fields #generics (_: &#name #arguments) #where_clause { #root::witness::stop(); #checks }
        trait KernelsCannotRunDrop {}
        impl<__T: ?::core::marker::Sized + ::core::ops::Drop> KernelsCannotRunDrop for __T {}
        #unseen
    }))
}
