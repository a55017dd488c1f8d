//! Structs and enums.

use std::rc::Rc;

use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;
use syn::{Data, Result};

use super::attributes::derived;
use super::items::{Field, Style, Variant};
use super::ty::{Bound, Shape, Ty};
use super::{AdtId, Env, Generics, Program, TraitId};
use crate::ir::Scalar;

/// A variant's discriminant: what the last written one is, plus a number.
pub type Discriminant = (Ty, i128);

impl Program {
    pub fn adt_generics(&mut self, id: AdtId) -> Result<Rc<Generics>> {
        let (syntax, scope) = (self.adts[id.0].syntax.get(), self.adts[id.0].scope);
        let resolve = |this: &mut Self| this.generics(&Generics::none(scope), &syntax.generics);
        self.memoised(&syntax.ident, |this| &mut this.adts[id.0].generics, resolve)
    }

    pub fn adt_bounds(&mut self, id: AdtId) -> Result<Vec<Bound>> {
        let env = Env { scope: self.adts[id.0].scope, generics: self.adt_generics(id)? };
        self.clauses(&env, 0)
    }

    pub fn is_enum(&self, id: AdtId) -> bool {
        matches!(self.adts[id.0].syntax.get().data, Data::Enum(_))
    }

    pub fn variant_named(&self, id: AdtId, name: &str) -> Option<usize> {
        let Data::Enum(data) = &self.adts[id.0].syntax.get().data else { return None };
        data.variants.iter().position(|variant| variant.ident.unraw() == name)
    }

    /// The name and the fields of each variant, as written, but with the type's name for `Self`.
    pub fn written_variants(&self, id: AdtId) -> Vec<(syn::Ident, syn::Fields)> {
        struct Named(syn::Type);
        impl VisitMut for Named {
            fn visit_type_mut(&mut self, ty: &mut syn::Type) {
                match ty {
                    syn::Type::Path(path) if path.path.is_ident("Self") => *ty = self.0.clone(),
                    _ => syn::visit_mut::visit_type_mut(self, ty),
                }
            }
        }
        let syntax = self.adts[id.0].syntax.get();
        let mut variants = match &syntax.data {
            Data::Struct(data) => vec![(syntax.ident.clone(), data.fields.clone())],
            Data::Enum(data) => {
                data.variants.iter().map(|v| (v.ident.clone(), v.fields.clone())).collect()
            }
            Data::Union(_) => Vec::new(),
        };
        if !self.is_prelude(self.adts[id.0].scope) {
            let (name, (_, arguments, _)) = (&syntax.ident, syntax.generics.split_for_impl());
            let mut named = Named(syn::parse_quote!(#name #arguments));
            variants.iter_mut().for_each(|(_, fields)| named.visit_fields_mut(fields));
        }
        variants
    }

    pub fn variants(&mut self, id: AdtId) -> Result<Rc<[Variant]>> {
        if let Some(known) = &self.adts[id.0].variants {
            return known.clone();
        }
        let (syntax, scope) = (self.adts[id.0].syntax.get(), self.adts[id.0].scope);
        let resolve = |this: &mut Self| {
            let env = Env { scope, generics: this.adt_generics(id)? };
            let mut variants = Vec::new();
            for (name, written) in this.written_variants(id) {
                let mut fields = Vec::new();
                for (index, field) in written.iter().enumerate() {
                    let name =
                        field.ident.as_ref().map_or(index.to_string(), |it| it.unraw().to_string());
                    let within = this.restriction(scope, &field.vis).filter(|_| !this.is_enum(id));
                    fields.push(Field { name, ty: this.ty(&env, &field.ty)?, within });
                }
                let style = match written {
                    syn::Fields::Named(_) => Style::Named,
                    syn::Fields::Unnamed(_) => Style::Tuple,
                    syn::Fields::Unit => Style::Unit,
                };
                variants.push(Variant { name, fields, style });
            }
            Ok(variants.into())
        };
        self.memoised(&syntax.ident, |this| &mut this.adts[id.0].variants, resolve)
    }

    /// Whether it takes rustc to tell if code in `scope` can see a field of a struct.
    pub fn may_be_private(&self, id: AdtId, field: usize, scope: super::ScopeId) -> bool {
        let home = self.adts[id.0].scope;
        let is_public = |field: &syn::Field| matches!(field.vis, syn::Visibility::Public(_));
        !self.is_prelude(home)
            && self.module_of(home) != self.module_of(scope)
            && !self.written_variants(id)[0].1.iter().nth(field).is_some_and(is_public)
    }

    /// The types of a variant's fields, for these generic arguments.
    pub fn field_types(&mut self, id: AdtId, variant: usize, arguments: &[Ty]) -> Result<Vec<Ty>> {
        let variants = self.variants(id)?;
        Ok(variants[variant].fields.iter().map(|field| field.ty.substitute(arguments)).collect())
    }

    /// Whether the type has the standard library's derive of this trait, and not a namesake.
    pub fn has_derive(&mut self, id: AdtId, of_trait: TraitId) -> bool {
        let (syntax, scope) = (self.adts[id.0].syntax.get(), self.adts[id.0].scope);
        derived(&syntax.attrs).any(|path| self.trait_at(scope, &path) == Some(of_trait))
    }

    /// The variant with `#[default]`, or the one of a struct.
    pub fn default_variant(&self, id: AdtId) -> usize {
        let Data::Enum(data) = &self.adts[id.0].syntax.get().data else { return 0 };
        let is_default = |variant: &syn::Variant| super::has_attribute(&variant.attrs, "default");
        data.variants.iter().position(is_default).unwrap_or(0)
    }

    /// The integer type of an enum's discriminants, and that of each variant.
    pub fn discriminants(&mut self, id: AdtId) -> Result<(Scalar, Vec<Discriminant>)> {
        let (syntax, scope) = (self.adts[id.0].syntax.get(), self.adts[id.0].scope);
        let lists = syntax.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
        let words =
            lists.filter_map(|it| it.meta.require_list().ok()).flat_map(|it| it.tokens.clone());
        let words = Vec::from_iter(words.map(|word| word.to_string()));
        if words.iter().any(|word| word.ends_with("128")) {
            return super::fail(&syntax.ident, "in kernels, discriminants have up to 64 bits");
        }
        let ty = words.iter().find_map(|word| Scalar::named(word)).unwrap_or(Scalar::Isize);
        let Data::Enum(data) = &syntax.data else { return Ok((ty, Vec::new())) };
        let (env, mut all) = (self.env_of(scope)?, Vec::<Discriminant>::new());
        for variant in &data.variants {
            all.push(match (&variant.discriminant, all.last()) {
                (Some((_, written)), _) => (self.const_argument(&env, written, ty)?, 0),
                (None, Some((base, offset))) => (base.clone(), offset + 1),
                (None, None) => (Ty::Known(0), 0),
            });
        }
        Ok((ty, all))
    }

    /// Whether an `impl` block in sight gives this very struct or enum the trait.
    pub fn has_impl(&mut self, id: AdtId, of_trait: TraitId) -> bool {
        self.impls_of(of_trait).into_iter().any(|block| {
            let header = self.impl_header(block);
            header.is_ok_and(|it| matches!(it.owner, Ty::Compound(Shape::Adt(own), _) if own == id))
        })
    }
}
