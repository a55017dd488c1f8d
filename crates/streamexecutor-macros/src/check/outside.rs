//! Constants from outside any `#[kernels]` module, whose declarations a macro cannot read.
//!
//! Their types are inferred from their use, and rustc checks the result.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Result};

use super::Checker;
use super::infer::Class;
use super::names::last_span;
use super::tree::{Expr, Kind};
use crate::ir::Scalar;
use crate::resolve::ScopeId;
use crate::resolve::text::text;
use crate::resolve::ty::{Ty, USIZE};

pub struct OutsideConstant {
    pub path: TokenStream,
    scope: ScopeId,
    pub ty: Ty,
    /// Whether it stands directly before `as`, so that rustc can convert it from any type.
    is_cast: bool,
}

impl OutsideConstant {
    pub fn advice(&self) -> String {
        let path = text(&self.path);
        let name = path.rsplit("::").next().unwrap_or_default();
        format!(
            "kernels cannot see the type of `{path}`; declare it in this module, as in \
             `const {name}: u32 = super::{name};`"
        )
    }
}

impl Checker<'_> {
    pub(super) fn outside_constant(&mut self, path: &syn::ExprPath, ty: Option<Ty>) -> Expr {
        let (span, path) = (last_span(&path.path), path.to_token_stream());
        let (scope, ty) = (self.env.scope, ty.unwrap_or_else(|| self.table.fresh(Class::Any)));
        self.outside.push(OutsideConstant { path, scope, ty: ty.clone(), is_cast: false });
        Expr::new(Kind::Outside(self.outside.len() - 1), ty, span)
    }

    /// Leaves `operand as ty` to rustc if the operand is such a constant of unknown type.
    pub(super) fn cast_outside_constant(&mut self, operand: &Expr, ty: &Ty) {
        if let (Kind::Outside(index), Ty::Scalar(_)) = (&operand.kind, ty)
            && self.table.class(&operand.ty) == Some(Class::Any)
        {
            self.outside[*index].is_cast = self.table.unify(&operand.ty, ty);
        }
    }

    /// Gives such a constant the type of its last use, since a message says nothing of types.
    pub(super) fn share_outside_type(&mut self, shown: &Expr) {
        let Kind::Outside(index) = shown.kind else { return };
        let own = &self.outside[index];
        let is_same = |other: &&OutsideConstant| {
            !other.is_cast && other.scope == own.scope && text(&other.path) == text(&own.path)
        };
        if let Some(earlier) = self.outside[..index].iter().rfind(is_same) {
            self.table.unify(&shown.ty, &earlier.ty);
        }
    }

    /// An expression for each constant, once the whole function has had its say about their types.
    pub(super) fn settle_outside_constants(&mut self) -> Result<Vec<TokenStream>> {
        let mut settled = Vec::new();
        for constant in std::mem::take(&mut self.outside) {
            // Where nothing tells, as in `for _ in 0..N`, take the likeliest type.
            let guess = match self.table.class(&constant.ty) {
                Some(Class::Float) => Ty::Scalar(Scalar::F32),
                _ => USIZE,
            };
            self.table.unify(&constant.ty, &guess);
            let (path, advice) = (&constant.path, constant.advice());
            let ty @ Ty::Scalar(_) = self.table.head(&constant.ty) else {
                return Err(Error::new(path.span(), advice));
            };
            let written = self.program.rust_type(&ty, &[]);
            let value = match constant.is_cast {
                true => quote!(#path as #written),
                false => quote_spanned! {path.span()=> {
                    #[diagnostic::on_unimplemented(message = #advice)]
                    trait Inferred {}
                    impl Inferred for #written {}
                    const fn inferred<T: Inferred>(value: T) -> T { value }
                    inferred(#path) as _
                }},
            };
            // The key must not depend on the crate's name, which an importer may know differently.
            let key = (text(path), constant.is_cast);
            settled.push(self.program.hoist_as(constant.scope, key, value, &ty));
        }
        Ok(settled)
    }
}
