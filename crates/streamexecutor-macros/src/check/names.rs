//! Paths as values: locals, constants, functions and constructors.

use proc_macro2::Span;
use quote::ToTokens;
use syn::Result;
use syn::ext::IdentExt;

use super::Checker;
use super::decisions::{Name, Target};
use super::members::Owner;
use super::tree::{Expr, Kind, Local};
use crate::ir::Scalar;
use crate::resolve::items::Style;
use crate::resolve::ty::{
    BOOL, Bound, Family, Shape, Ty, family, integer_constant, is_std_constant, wide_constant,
};
use crate::resolve::{ConstId, Found, Item, Namespace, fail, generic_arguments, segments};
use crate::solve::{Class, Verdict};

/// The associated constants that generic types have, each of the type that it belongs to.
const OWN_TYPE: [&str; 9] =
    ["ZERO", "ONE", "MIN", "MAX", "INFINITY", "NEG_INFINITY", "NAN", "EPSILON", "MIN_POSITIVE"];

const UNSEEN: &str = "kernels cannot see this; define it in this module, or in a `#[kernels]` \
    module named by `#[kernels(import(..))]`";

impl Checker<'_> {
    pub(super) fn path(&mut self, expr: &syn::Expr, path: &syn::ExprPath) -> Result<Expr> {
        let (span, written) = (last_span(&path.path), segments(&path.path));
        if let (None, Some(name)) = (&path.qself, path.path.get_ident()) {
            if let Some(local) = self.local(name) {
                return Ok(Expr::new(Kind::Local(local), self.locals[local.0].ty.clone(), span));
            }
            if let Some(index) =
                self.program.generic_named(&self.env, &written[0], Namespace::Value)
                && let Some(ty) = self.env.generics.params[index].constant
            {
                self.decide(Name::Integer(path.to_token_stream(), ty, Ty::Param(index)));
                return Ok(Expr::new(Kind::Parameter(index), Ty::Scalar(ty), span));
            }
        }
        if let Some((ty, variant)) =
            self.constructor(path.qself.as_ref(), &path.path, Namespace::Value)?
        {
            return self.constructor_value(expr, path, ty, variant);
        }
        let full = match self.program.find(self.env.scope, &written, Namespace::Value) {
            _ if path.qself.is_some() => written,
            Found::Item(item) => {
                let owner = self.owner_of(self.program.scope_of(crate::resolve::PRELUDE))?;
                return self.item_value(
                    expr,
                    path,
                    item,
                    owner,
                    self.program.is_guess(self.env.scope, &written),
                );
            }
            Found::Outside(full) => full,
        };
        let mut ty = match &full[..] {
            [.., ty, consts, _] if consts == "consts" => Scalar::named(ty).map(Ty::Scalar),
            _ => None,
        };
        let name = full.last().map_or("", String::as_str);
        let is_constant = name.starts_with(char::is_uppercase);
        if let Some((owner, qualifier)) = self.prefix(path.qself.as_ref(), &path.path)? {
            if let Some(value) = self.builtin_constant(path, &owner, qualifier.as_ref(), name)? {
                return Ok(value);
            }
            if let Some((item, owner)) = self.associated_item(&owner, qualifier.as_ref(), name)? {
                // An inherent constant, wherever it is declared, comes before a trait's.
                let is_guess = owner.of_trait.is_some();
                return self.item_value(expr, path, item, owner, is_guess);
            }
            match owner {
                Ty::Scalar(Scalar::F16 | Scalar::Bf16) | Ty::Char if is_constant => {
                    ty = Some(owner)
                }
                Ty::Param(_) => return Err(self.no_such_member(&owner, name, span)),
                _ if is_constant => {}
                _ if self.table.is_unknown(&owner) => {}
                _ => return Err(self.no_such_member(&owner, name, span)),
            }
        }
        match &full[..] {
            [.., owner, _] if ["Vec", "Box", "String"].contains(&&**owner) => {
                fail(path, "kernels cannot allocate; use an array, or take a `&mut [T]`")
            }
            _ if is_constant => {
                self.decide_item(path);
                Ok(self.outside_constant(path, ty, span))
            }
            [first, ..] if first == "std" || first == "core" => fail(
                path,
                "kernels lack this part of the standard library; write it as a helper function",
            ),
            _ => fail(path, UNSEEN),
        }
    }

    fn decide_item(&mut self, path: &syn::ExprPath) {
        if let (None, Some(name)) = (&path.qself, path.path.get_ident()) {
            self.decide(Name::Item(name.clone()));
        }
    }

    /// What stands in front of a path's last segment, if that is a type or a trait.
    fn prefix(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
    ) -> Result<Option<(Ty, Option<Bound>)>> {
        let (span, mut prefix) = (last_span(path), path.clone());
        prefix.segments.pop();
        prefix.segments.pop_punct();
        let owner = match qself {
            Some(qself) => self.written_ty(&qself.ty)?,
            None if prefix.segments.is_empty() => return Ok(None),
            None => match self.program.type_at(&self.env, &Vec::from_iter(&prefix.segments))? {
                Some(ty) => return Ok(Some((self.filled(&ty, span), None))),
                None => self.table.fresh(Class::Any),
            },
        };
        if prefix.segments.is_empty() {
            return Ok(Some((owner, None)));
        }
        let Some(id) = self.program.trait_at(self.env.scope, &prefix) else { return Ok(None) };
        // In `Trait::name`, the trait's arguments are inferred rather than its defaults.
        let is_inferred =
            qself.is_none() && prefix.segments.last().is_some_and(|last| last.arguments.is_none());
        let bound = match is_inferred {
            true => Bound::new(id, [owner.clone()]),
            false => self.program.trait_ref(&self.env, &prefix, &owner)?,
        };
        Ok(Some((owner, Some(bound.map(|ty| self.filled(ty, span))))))
    }

    /// The type, and the number of the variant, if the path names a variant or a struct.
    pub(super) fn constructor(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
        namespace: Namespace,
    ) -> Result<Option<(Ty, usize)>> {
        let (span, written, all) =
            (last_span(path), segments(path), Vec::from_iter(&path.segments));
        let (name, last) = (&written[written.len() - 1], all[all.len() - 1]);
        let found = self.program.find(self.env.scope, &written, namespace);
        let (ty, variant) = match found {
            Found::Item(Item::Variant(id, variant)) if qself.is_none() => {
                let generics = self.program.adt_generics(id)?;
                let mut arguments = Vec::new();
                match all.iter().find(|segment| !segment.arguments.is_none()) {
                    Some(it) => self.program.add_arguments(
                        &self.env,
                        &generics,
                        &it.arguments,
                        last,
                        &mut arguments,
                    )?,
                    None => arguments.resize(generics.params.len(), crate::resolve::PLACEHOLDER),
                }
                (self.filled(&Shape::Adt(id).of(arguments), span), Some(variant))
            }
            Found::Item(Item::Function(_) | Item::Const(_)) if qself.is_none() => return Ok(None),
            _ if !name.starts_with(char::is_uppercase)
                && matches!(found, Found::Outside(_))
                && all.len() == 1 =>
            {
                return Ok(None);
            }
            _ => {
                let is_struct = namespace == Namespace::Type
                    || name == "Self"
                    || matches!(found, Found::Item(Item::Adt(_)));
                let whole =
                    (is_struct && qself.is_none()).then(|| self.program.type_at(&self.env, &all));
                let (ty, names_variant) = match (whole.transpose()?.flatten(), qself) {
                    (Some(ty), _) => (Some(ty), false),
                    (None, Some(qself)) if qself.position > 0 => return Ok(None),
                    (None, Some(qself)) => {
                        (Some(self.program.partial_ty(&self.env, &qself.ty)?), true)
                    }
                    (None, None) => (self.program.type_at(&self.env, &all[..all.len() - 1])?, true),
                };
                let Some(ty) = ty.filter(|ty| ty.parts().is_some()) else { return Ok(None) };
                let variant = ty.adt().and_then(|(id, _)| self.program.variant_named(id, name));
                if names_variant && variant.is_none() {
                    return Ok(None);
                }
                let ty = self.filled(&ty, span);
                (self.current(&ty)?, variant.filter(|_| names_variant))
            }
        };
        Ok(match (ty.adt(), variant) {
            (Some(_), Some(variant)) => {
                let written =
                    syn::ExprPath { attrs: Vec::new(), qself: qself.cloned(), path: path.clone() };
                self.decide(Name::Variant(written.into_token_stream(), ty.clone(), variant));
                Some((ty, variant))
            }
            (Some((id, _)), None) if !self.program.is_enum(id) => Some((ty, 0)),
            _ => None,
        })
    }

    fn constructor_value(
        &mut self,
        expr: &syn::Expr,
        path: &syn::ExprPath,
        ty: Ty,
        variant: usize,
    ) -> Result<Expr> {
        let (Some((id, arguments)), span) = (ty.adt(), last_span(&path.path)) else {
            return fail(path, UNSEEN);
        };
        match self.program.variants(id)?[variant].style {
            Style::Unit => {
                Ok(Expr::new(Kind::Fields { variant, fields: Vec::new(), rest: None }, ty, span))
            }
            Style::Tuple => {
                self.node(expr).target = Some(Target::Constructor(id, variant));
                Ok(Expr {
                    ty: Shape::Constructor(id, variant).of(arguments.to_vec()),
                    ..Expr::unit(span)
                })
            }
            Style::Named => fail(path, "this has named fields; write them in `{ .. }`"),
        }
    }

    /// A constant such as `u32::MAX` or `T::ZERO`.
    fn builtin_constant(
        &mut self,
        path: &syn::ExprPath,
        owner: &Ty,
        qualifier: Option<&Bound>,
        name: &str,
    ) -> Result<Option<Expr>> {
        let (in_prelude, owner) = (self.table.in_prelude, self.current(owner)?);
        let is_ours = qualifier
            .is_none_or(|it| matches!(self.program.lang_name(it.id), Some("Scalar" | "Float")));
        let is_known = OWN_TYPE.contains(&name) || name == "BITS" || in_prelude && name == "SIGNED";
        if !is_ours || !is_known {
            return Ok(None);
        }
        let is_there = match &owner {
            Ty::Scalar(scalar) if is_std_constant(*scalar, name) => true,
            // A trait of the module's own may have one of these too.
            Ty::Scalar(scalar) => {
                let members = self.program.members(self.env.scope, name);
                let is_declared = qualifier.is_none()
                    && members.iter().any(|it| !self.program.is_prelude(it.scope));
                matches!(name, "ZERO" | "ONE") && family(*scalar) != Family::Half && !is_declared
            }
            Ty::Wide { .. } => in_prelude || matches!(name, "MIN" | "MAX" | "BITS"),
            Ty::Param(_) | Ty::Compound(Shape::Projection(..), _) => {
                in_prelude
                    || name != "BITS" && self.verdict("Scalar", [owner.clone()]) == Verdict::Yes
            }
            _ => false,
        };
        let ty = match name {
            _ if !is_there => return Ok(None),
            "BITS" => Ty::Scalar(Scalar::U32),
            "SIGNED" => BOOL,
            _ => owner.clone(),
        };
        let span = last_span(&path.path);
        self.decide(match (&owner, &ty) {
            (Ty::Scalar(owner), Ty::Scalar(ty))
                if let Some(value) = integer_constant(*owner, name) =>
            {
                Name::Integer(path.to_token_stream(), *ty, Ty::Known(value))
            }
            (Ty::Wide { signed }, _) if let Some(value) = wide_constant(*signed, name) => {
                Name::Wide(path.to_token_stream(), value)
            }
            _ => Name::Associated(path.clone(), owner.clone()),
        });
        Ok(Some(Expr::new(Kind::Associated(owner, name.to_owned()), ty, span)))
    }

    fn item_value(
        &mut self,
        expr: &syn::Expr,
        path: &syn::ExprPath,
        item: Item,
        owner: Owner,
        is_guess: bool,
    ) -> Result<Expr> {
        let Some(last) = path.path.segments.last() else { return fail(path, UNSEEN) };
        match item {
            Item::Const(id) => self.constant_value(path, id, owner, is_guess),
            Item::Function(id) => {
                let call =
                    self.instantiate(id, owner, &last.ident, generic_arguments(&last.arguments))?;
                self.node(expr).target = Some(Target::Path(call));
                let ty = Shape::Function(id).of(self.callees[call.0].generics.clone());
                Ok(Expr { ty, ..Expr::unit(last.ident.span()) })
            }
            Item::Refused(why) => fail(path, format!("this {why}")),
            _ => fail(path, "this is not a value"),
        }
    }

    /// A declared constant. Unless it is surely an integer that is known, rustc evaluates the path if it can.
    fn constant_value(
        &mut self,
        path: &syn::ExprPath,
        id: ConstId,
        owner: Owner,
        is_guess: bool,
    ) -> Result<Expr> {
        self.decide_item(path);
        let (span, (ty, value)) = (last_span(&path.path), self.program.constant(id)?);
        self.require_all(Option::as_slice(&owner.of_trait), &[], span);
        let ty = self.normalised(&ty.substitute(&owner.arguments), span);
        self.settle()?;
        let is_closed = |ty: &Ty| {
            let ty = self.table.resolve(ty);
            ty.filter(|ty| !ty.any(&|part| matches!(part, Ty::Param(_) | Ty::Infer(_))))
        };
        let closed =
            owner.arguments.iter().all(|ty| is_closed(ty).is_some()).then(|| is_closed(&ty));
        let is_builtin =
            self.table.in_prelude || self.program.is_prelude(self.program.consts[id.0].scope);
        let kind = match (closed.flatten().filter(|_| !is_builtin), value) {
            (Some(Ty::Scalar(ty)), Some(value)) if !is_guess => {
                self.decide(Name::Integer(path.to_token_stream(), ty, Ty::Known(value)));
                Kind::Integer(value)
            }
            (closed, _) => {
                let closed = closed.filter(|ty| self.program.is_evaluable(ty));
                let hoisted = closed.map(|ty| self.program.hoist_path(self.env.scope, path, &ty));
                Kind::Constant(id, owner.arguments, hoisted)
            }
        };
        Ok(Expr::new(kind, ty, span))
    }

    /// The local that the name refers to. Among several of one name, it respects the hygiene of
    /// `macro_rules!`.
    pub(super) fn local(&mut self, name: &syn::Ident) -> Option<Local> {
        let key = name.unraw().to_string();
        let candidates = self.visible.get(&key)?;
        let mut local = *candidates.last()?;
        if candidates.len() > 1 {
            // Spans cannot be compared, but at one location only their hygiene tells them apart.
            let hygiene = |span| format!("{:?}", Span::call_site().resolved_at(span));
            let wanted = hygiene(name.span());
            let matches = |local: &&Local| hygiene(self.locals[local.0].name.span()) == wanted;
            local = candidates.iter().rfind(matches).copied().unwrap_or(local);
        }
        if self.program.hides(self.env.scope, self.locals[local.0].scope, &key, Namespace::Value) {
            return None;
        }
        self.decide(Name::Variable(name.clone(), local));
        Some(local)
    }
}

pub(super) fn last_span(path: &syn::Path) -> Span {
    path.segments.last().map_or_else(Span::call_site, |segment| segment.ident.span())
}
