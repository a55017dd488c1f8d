//! Constants from outside any `#[kernels]` module, whose declarations a macro cannot read.
//!
//! Their types are inferred from their use, and rustc checks the result.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Result};

use super::tree::{Expr, Kind};
use super::{Checker, Hint};
use crate::ir::Scalar;
use crate::resolve::ScopeId;
use crate::resolve::text::text;
use crate::resolve::ty::{Ty, USIZE};
use crate::solve::Class;

pub struct OutsideConstant {
    pub path: TokenStream,
    scope: ScopeId,
    pub ty: Ty,
    /// Whether it stands directly before `as`, so that rustc can convert it from any type.
    is_cast: bool,
    /// Whether it is a `const` block that is in the kernel language, so that rustc need not evaluate it.
    is_checked: bool,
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
    pub(super) fn outside_constant(
        &mut self,
        path: impl ToTokens,
        ty: Option<Ty>,
        span: Span,
    ) -> Expr {
        let (scope, ty) = (self.env.scope, ty.unwrap_or_else(|| self.table.fresh(Class::Any)));
        let (path, is_cast, is_checked) = (path.into_token_stream(), false, false);
        self.outside.push(OutsideConstant { path, scope, ty: ty.clone(), is_cast, is_checked });
        Expr::new(Kind::Outside(self.outside.len() - 1, None), ty, span)
    }

    /// Rustc evaluates a `const` block that does any work, unless it may depend on generics.
    pub(super) fn const_block(&mut self, block: &syn::ExprConst, hint: Hint<'_>) -> Result<Expr> {
        if !self.env.generics.params.is_empty() {
            return self.block(&block.block, hint);
        }
        let span = block.const_token.span;
        let Some(value) = self.attempt(|this| this.block(&block.block, hint)) else {
            return Ok(self.outside_constant(&block.block, None, span));
        };
        if !value.any(&|kind| matches!(kind, Kind::Call(..) | Kind::Loop(..))) {
            return Ok(value);
        }
        let (index, ty) = (self.outside.len(), value.ty.clone());
        self.outside_constant(&block.block, Some(ty.clone()), span);
        self.outside[index].is_checked = true;
        Ok(value.wrap(ty, |value| Kind::Outside(index, Some(value))))
    }

    /// Whether the type is still that of such a constant, and no more is known of it.
    pub(super) fn outside_with_type(&self, ty: &Ty) -> Option<&OutsideConstant> {
        let head = self.table.is_unknown(ty).then(|| self.table.head(ty))?;
        self.outside.iter().find(|it| !it.is_checked && self.table.head(&it.ty) == head)
    }

    /// Where nothing tells the type of such a constant, as in `for _ in 0..N`, takes the likeliest.
    pub(super) fn guess_outside_types(&mut self) {
        for constant in self.outside.iter().filter(|constant| !constant.is_checked) {
            let guess = match self.table.class(&constant.ty) {
                Some(Class::Float) => Ty::Scalar(Scalar::F32),
                _ => USIZE,
            };
            self.table.unify(&constant.ty, &guess);
        }
    }

    /// Leaves `operand as ty` to rustc if the operand is such a constant of unknown type.
    pub(super) fn cast_outside_constant(&mut self, operand: &Expr, ty: &Ty) {
        if let (Kind::Outside(index, None), Ty::Scalar(_)) = (&operand.kind, ty)
            && self.table.class(&operand.ty) == Some(Class::Any)
        {
            self.outside[*index].is_cast = self.table.unify(&operand.ty, ty);
        }
    }

    /// Gives such a constant the type of its last use, since a message says nothing of types.
    pub(super) fn share_outside_type(&mut self, shown: &Expr) {
        let Kind::Outside(index, None) = shown.kind else { return };
        let own = &self.outside[index];
        let is_same = |other: &&OutsideConstant| {
            !other.is_cast && other.scope == own.scope && text(&other.path) == text(&own.path)
        };
        if let Some(earlier) = self.outside[..index].iter().rfind(is_same) {
            self.table.unify(&shown.ty, &earlier.ty);
        }
    }

    /// An expression for each constant, once the whole function has had its say about their types.
    pub(super) fn settle_outside_constants(&mut self) -> Result<Vec<Option<TokenStream>>> {
        let mut settled = Vec::new();
        for constant in std::mem::take(&mut self.outside) {
            let (path, advice) = (&constant.path, constant.advice());
            let ty = self.table.resolve(&constant.ty).filter(|ty| self.program.is_evaluable(ty));
            if constant.is_checked
                || matches!(path.clone().into_iter().next(), Some(TokenTree::Group(_)))
                    && ty.is_some()
            {
                settled.push(ty.map(|ty| self.program.hoist(constant.scope, path, &ty)));
                continue;
            }
            let Some(ty) = ty.filter(Ty::is_primitive) else {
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
            settled.push(Some(self.program.hoist_as(constant.scope, key, value, &ty)));
        }
        Ok(settled)
    }
}
