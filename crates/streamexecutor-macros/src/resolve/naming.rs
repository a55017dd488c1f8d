//! Types and paths as Rust tokens, and as text for messages.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::items::Origin;
use super::source::passage_name;
use super::ty::{Bound, Family, Shape, Ty, family};
use super::{AdtId, CURRENT, Generic, Generics, Program, ScopeId, ScopeKind, TraitId};
use crate::ir::Scalar;

impl Program {
    /// The name of the prelude's module that the scope is in.
    pub fn library_of(&self, scope: ScopeId) -> Option<&str> {
        match &self.scopes[self.home_of(scope).0].kind {
            ScopeKind::Module { name, .. } if self.is_prelude(scope) => Some(name),
            _ => None,
        }
    }

    /// Learns how the current crate names `num_complex`, which another crate may re-export.
    pub(super) fn note_library_path(&mut self, scope: ScopeId, id: AdtId, written: &[String]) {
        if self.complex.is_some()
            || self.module_of(scope) != CURRENT
            || self.library_of(self.adts[id.0].scope) != Some("num_complex")
        {
            return;
        }
        let mut scopes = self.enclosing(scope).chain(self.outward(self.home_of(scope)));
        let imported = scopes.find_map(|id| self.scopes[id.0].uses.get(&written[0]));
        let full = [imported.map_or(&written[..1], |it| &it.target), &written[1..]].concat();
        drop(scopes);
        if let [prefix @ .., _] = &full[..]
            && prefix.first().is_some_and(|first| !["self", "super", "crate"].contains(&&**first))
        {
            let prefix = prefix.iter().map(|step| format_ident!("{step}"));
            self.complex = Some(quote!(#(::#prefix)*));
        }
    }

    /// Leads from [`Program::here`] to the items of the module that the scope is in.
    pub fn path_to(&self, scope: ScopeId) -> TokenStream {
        let root = &self.root;
        match self.library_of(scope).map(|name| (name, format_ident!("{name}"))) {
            Some(("num_complex", _)) => {
                return self.complex.clone().unwrap_or(quote!(::num_complex));
            }
            Some(("thread" | "witness" | "half" | "bytemuck", name)) => return quote!(#root::#name),
            Some((_, name)) => return quote!(::core::#name),
            None => {}
        }
        let around = Vec::from_iter(self.outward(self.here));
        let inward = self.outward(self.home_of(scope)).take_while(|id| !around.contains(id));
        let passages = inward.filter_map(|id| match &self.scopes[id.0].kind {
            ScopeKind::Module { name, outer: Some(_) } => Some(passage_name(name)),
            _ => None,
        });
        let passages = Vec::from_iter(passages).into_iter().rev();
        let shared =
            self.outward(self.home_of(scope)).find_map(|id| around.iter().position(|&it| it == id));
        let start = match shared {
            Some(0) => quote!(self),
            Some(levels) => {
                let steps = vec![quote!(super); levels];
                quote!(self #(::#steps)*)
            }
            None => self.modules[self.module_of(scope).0].prefix.clone(),
        };
        quote!(#start #(::#passages)*)
    }

    /// The path of a struct or an enum, without arguments.
    pub fn adt_path(&self, id: AdtId) -> TokenStream {
        let (module, name) =
            (self.path_to(self.adts[id.0].scope), &self.adts[id.0].syntax.get().ident);
        quote!(#module::#name)
    }

    /// The path of a trait, without arguments, unless none leads there.
    pub fn trait_path(&self, id: TraitId) -> Option<TokenStream> {
        match &self.traits[id.0].origin {
            Origin::Declared { scope, syntax, within } => {
                let (module, name) = (self.path_to(*scope), &syntax.get().ident);
                (self.sees(self.here, *within) && !self.is_local(*scope))
                    .then(|| quote!(#module::#name))
            }
            Origin::Unseen { home, written, .. } => (*home == self.here).then(|| quote!(#written)),
        }
    }

    /// `Type as Trait<..>`, with the names that [`Program::rust_type`] takes.
    pub fn qualifier(
        &self,
        bound: &Bound,
        path: &TokenStream,
        names: &[syn::Ident],
    ) -> TokenStream {
        let generics = self.traits[bound.id.0].generics.clone().and_then(Result::ok);
        let arguments = self.rust_arguments(generics.as_deref(), &bound.arguments, names);
        let (owner, arguments) = (&arguments[0], &arguments[1..]);
        quote!(#owner as #path<#(#arguments),*>)
    }

    /// Whether [`Program::rust_type`] writes the type without `_`.
    pub fn is_nameable(&self, ty: &Ty) -> bool {
        !ty.any(&|part| !self.has_name(part))
    }

    fn has_name(&self, ty: &Ty) -> bool {
        match ty {
            Ty::Compound(Shape::Adt(id), _) => {
                let adt = &self.adts[id.0];
                self.sees(self.here, adt.within) && !self.is_local(adt.scope)
            }
            Ty::Compound(Shape::Projection(id, index), _) => {
                // The arguments of a generic one include lifetimes, which are not kept.
                let is_generic = |item: &syn::TraitItem| matches!(item, syn::TraitItem::Type(it) if !it.generics.params.is_empty() && it.ident == self.traits[id.0].types[*index]);
                self.trait_path(*id).is_some()
                    && !self.trait_syntax(*id).is_some_and(|it| it.items.iter().any(is_generic))
            }
            Ty::Compound(shape, _) => matches!(
                shape,
                Shape::Tuple | Shape::Array | Shape::Slice | Shape::Ref { .. } | Shape::Shared
            ),
            _ => !matches!(ty, Ty::Never | Ty::Infer(_)),
        }
    }

    /// Names a type so that nothing the user declares can change its meaning. The names are those of
    /// the function's generics, or, in a kernel's IR, of its type parameters alone.
    pub fn rust_type(&self, ty: &Ty, names: &[syn::Ident]) -> TokenStream {
        let root = &self.root;
        let (shape, parts) = match ty {
            Ty::Scalar(Scalar::Generic(index)) | Ty::Param(index) => {
                return names.get(*index).map_or(quote!(_), ToTokens::to_token_stream);
            }
            Ty::Known(value) => return Literal::i128_unsuffixed(*value).into_token_stream(),
            Ty::Symbol(index) => return self.symbols[*index].clone(),
            _ if !self.has_name(ty) => return quote!(_),
            Ty::Compound(shape, parts) => (shape, parts),
            _ => {
                let name = syn::Ident::new(&self.describe(ty, &[]), Span::call_site());
                return match ty {
                    Ty::Scalar(scalar) if family(*scalar) == Family::Half => {
                        quote!(#root::half::#name)
                    }
                    _ => quote!(::core::primitive::#name),
                };
            }
        };
        let list = parts.iter().map(|part| self.rust_type(part, names));
        match (*shape, parts.first().and_then(Ty::parts)) {
            (Shape::Array | Shape::Slice, _) => quote!([#(#list);*]),
            (Shape::Ref { mutable: true }, _) => quote!(&mut #(#list)*),
            (Shape::Ref { mutable: false }, _) => quote!(&#(#list)*),
            (Shape::Shared, Some((Shape::Slice, [element]))) => {
                let element = self.rust_type(element, names);
                quote!(#root::SharedMemory<#element>)
            }
            (Shape::Shared, _) => quote!(#root::thread::Shared<#(#list)*>),
            (Shape::Adt(id), _) if parts.is_empty() => self.adt_path(id),
            (Shape::Adt(id), _) => {
                let generics = self.adts[id.0].generics.clone().and_then(Result::ok);
                let (path, list) =
                    (self.adt_path(id), self.rust_arguments(generics.as_deref(), parts, names));
                quote!(#path::<#(#list),*>)
            }
            (Shape::Projection(id, index), _) => {
                let path = self.trait_path(id).unwrap_or_default();
                let qualifier = self.qualifier(&Bound::new(id, &parts[..]), &path, names);
                let name = syn::Ident::new_raw(&self.traits[id.0].types[index], Span::call_site());
                quote!(<#qualifier>::#name)
            }
            _ => quote!((#(#list,)*)),
        }
    }

    /// What stands between `<` and `>`.
    pub fn rust_arguments(
        &self,
        generics: Option<&Generics>,
        arguments: &[Ty],
        names: &[syn::Ident],
    ) -> Vec<TokenStream> {
        let argument = |(index, ty): (usize, &Ty)| {
            let (written, generic) =
                (self.rust_type(ty, names), generics.and_then(|it| it.params.get(index)));
            match ty {
                Ty::Known(value) if generic.is_some_and(|it| it.constant == Some(Scalar::Bool)) => {
                    (*value != 0).into_token_stream()
                }
                Ty::Known(_) | Ty::Symbol(_) => quote!({ #written }),
                _ => written,
            }
        };
        arguments.iter().enumerate().map(argument).collect()
    }

    /// The type as a message shows it.
    pub fn describe(&self, ty: &Ty, generics: &[Generic]) -> String {
        let (shape, parts) = match ty {
            Ty::Scalar(scalar) => return scalar.rust_name().to_owned(),
            Ty::Char => return "char".to_owned(),
            Ty::Wide { signed } => return if *signed { "i128" } else { "u128" }.to_owned(),
            Ty::Str => return "str".to_owned(),
            Ty::Never => return "!".to_owned(),
            Ty::Param(index) if let Some(generic) = generics.get(*index) => {
                let is_anonymous = generic.text.starts_with("__Impl");
                return if is_anonymous { "impl .." } else { &generic.text }.to_owned();
            }
            Ty::Param(_) | Ty::Infer(_) | Ty::Symbol(_) => return "_".to_owned(),
            Ty::Known(value) => return value.to_string(),
            Ty::Compound(shape, parts) => (shape, parts),
        };
        let list = || Vec::from_iter(parts.iter().map(|part| self.describe(part, generics)));
        match (shape, parts.first().and_then(Ty::parts)) {
            (Shape::Tuple, _) => format!("({})", list().join(", ")),
            (Shape::Array | Shape::Slice, _) => format!("[{}]", list().join("; ")),
            (Shape::Ref { mutable: true }, _) => format!("&mut {}", list().concat()),
            (Shape::Ref { mutable: false }, _) => format!("&{}", list().concat()),
            (Shape::Shared, Some((Shape::Slice, [element]))) => {
                format!("SharedMemory<{}>", self.describe(element, generics))
            }
            (Shape::Shared, _) => format!("Shared<{}>", list().concat()),
            (Shape::Adt(id), _) if parts.is_empty() => self.adts[id.0].name.clone(),
            (Shape::Adt(id), _) => format!("{}<{}>", self.adts[id.0].name, list().join(", ")),
            (Shape::Closure(..) | Shape::LoopBody(_), _) => "{closure}".to_owned(),
            (Shape::Function(_) | Shape::Constructor(..), _) => "{function}".to_owned(),
            (Shape::Pointer, _) => format!("fn{}", list().join(" -> ")),
            (Shape::Opaque(..), _) => "impl ..".to_owned(),
            (Shape::Projection(id, index), _) => {
                format!("{}::{}", list()[0], self.traits[id.0].types[*index])
            }
        }
    }

    /// The trait of a bound as a message shows it.
    pub fn describe_trait(&self, bound: &Bound, generics: &[Generic]) -> String {
        let list =
            Vec::from_iter(bound.arguments[1..].iter().map(|ty| self.describe(ty, generics)));
        match (self.lang_name(bound.id), &self.traits[bound.id.0].name) {
            (Some("Callable"), _) => format!("Fn{}", list.concat()),
            (_, name) if list.is_empty() => name.clone(),
            (_, name) => format!("{name}<{}>", list.join(", ")),
        }
    }
}
