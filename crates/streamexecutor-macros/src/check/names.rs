//! Paths as values: locals and constants.

use proc_macro2::Span;
use quote::ToTokens;
use syn::Result;
use syn::ext::IdentExt;

use super::Checker;
use super::decisions::Name;
use super::tree::{Expr, Kind, Local};
use crate::ir::Scalar;
use crate::resolve::ty::{BOOL, Family, Ty, family, integer_constant, is_std_constant};
use crate::resolve::{Found, Item, Namespace, Trait, fail, segments};

/// The associated constants that generic types have, each of the type that it belongs to.
const OWN_TYPE: [&str; 9] =
    ["ZERO", "ONE", "MIN", "MAX", "INFINITY", "NEG_INFINITY", "NAN", "EPSILON", "MIN_POSITIVE"];

impl Checker<'_> {
    pub(super) fn path(&mut self, path: &syn::ExprPath) -> Result<Expr> {
        let (span, written) = (last_span(&path.path), segments(&path.path));
        if let (None, Some(name)) = (&path.qself, path.path.get_ident()) {
            if let Some(local) = self.local(name) {
                return Ok(Expr::new(Kind::Local(local), self.locals[local.0].ty.clone(), span));
            }
            if let Some(index) =
                self.program.generic_named(&self.env, &written[0], Namespace::Value)
                && let Some(ty) = self.env.generics[index].constant
            {
                self.decide(Name::Integer(path.to_token_stream(), ty, Ty::Param(index)));
                return Ok(Expr::new(Kind::Parameter(index), Ty::Scalar(ty), span));
            }
            self.decide(Name::Item(name.clone()));
        }
        let full = match self.program.find(self.env.scope, &written, Namespace::Value) {
            _ if path.qself.is_some() => written,
            Found::Item(item) => {
                return self.item_value(
                    item,
                    path,
                    self.program.is_guess(self.env.scope, &written),
                );
            }
            Found::Outside(full) => full,
        };
        let mut ty = match &full[..] {
            [.., ty, consts, _] if consts == "consts" => Scalar::named(ty).map(Ty::Scalar),
            _ => None,
        };
        if let Some((owner, name)) = self.program.owner(&self.env, path)? {
            if let Some(found) = self.program.associated_constant(&self.env, path, &owner, &name)? {
                // An inherent constant, wherever it is declared, comes before a trait's.
                return self.item_value(found.item, path, found.of_trait.is_some());
            }
            if let Some(value) = self.builtin_constant(path, &owner, name)? {
                return Ok(value);
            }
            if let Ty::Scalar(Scalar::F16 | Scalar::Bf16) = owner {
                ty = Some(owner);
            }
        }
        match full.last() {
            Some(name) if name == "None" => {
                fail(path, "kernels have no enums; use a tuple such as `(bool, T)`")
            }
            Some(name) if name.starts_with(char::is_uppercase) => {
                Ok(self.outside_constant(path, ty))
            }
            _ => fail(path, "this is not a variable or a constant that the kernel can see"),
        }
    }

    /// A constant such as `u32::MAX` or `T::ZERO`.
    fn builtin_constant(
        &mut self,
        path: &syn::ExprPath,
        owner: &Ty,
        name: String,
    ) -> Result<Option<Expr>> {
        let qualifier = self.program.qualifier(&self.env, path, owner)?.map(|of| of.id);
        let is_ours = matches!(qualifier, None | Some(Trait::Library("Scalar" | "Float")));
        let in_prelude = self.table.generic_literals;
        let ty = match (owner, &*name) {
            (Ty::Param(_), "BITS") if in_prelude => Ty::Scalar(Scalar::U32),
            (Ty::Param(_), "SIGNED") if in_prelude => BOOL,
            (Ty::Param(_), name) if is_ours && OWN_TYPE.contains(&name) => owner.clone(),
            (Ty::Param(_), _) => {
                return fail(path, format!("generic kernels have {}", OWN_TYPE.join(", ")));
            }
            (Ty::Scalar(scalar), name) if is_ours && is_std_constant(*scalar, name) => {
                Ty::Scalar(if name == "BITS" { Scalar::U32 } else { *scalar })
            }
            (Ty::Scalar(scalar), "ZERO" | "ONE") if is_ours && family(*scalar) != Family::Half => {
                owner.clone()
            }
            _ => return Ok(None),
        };
        self.decide(match (owner, &ty) {
            (Ty::Scalar(owner), Ty::Scalar(ty))
                if let Some(value) = integer_constant(*owner, &name) =>
            {
                Name::Integer(path.to_token_stream(), *ty, Ty::Known(value))
            }
            _ => Name::Associated(path.clone(), owner.clone()),
        });
        Ok(Some(Expr::new(Kind::Associated(owner.clone(), name), ty, last_span(&path.path))))
    }

    /// A declared constant. Unless it is surely an integer that is known, rustc evaluates the path.
    fn item_value(&mut self, item: Item, path: &syn::ExprPath, is_guess: bool) -> Result<Expr> {
        let (ty, value) = match item {
            Item::Const(id) => self.program.constant(id)?,
            Item::Refused(why) => return fail(path, format!("this {why}")),
            _ => return fail(path, "kernels have no function values; call the function"),
        };
        let kind = match (&ty, value) {
            (Ty::Scalar(ty), Some(value)) if !is_guess => {
                self.decide(Name::Integer(path.to_token_stream(), *ty, Ty::Known(value)));
                Kind::Integer(value)
            }
            _ => Kind::Constant(self.program.hoist_path(self.env.scope, path, &ty)),
        };
        Ok(Expr::new(kind, ty, last_span(&path.path)))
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
