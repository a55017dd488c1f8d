//! Patterns, with Rust's default binding modes.

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Pat, Result, Token};

use super::Checker;
use super::infer::Class;
use super::tree::{Expr, Mode, Pattern};
use super::values::named_field;
use crate::ir::CompareOp;
use crate::resolve::ty::{Shape, Ty};
use crate::resolve::{Found, Item, Namespace, fail};

#[derive(Clone, Copy)]
struct Context {
    refutable: bool,
    /// Set inside a reference that the pattern looked through, to whether it is mutable.
    borrowed: Option<bool>,
}

impl Checker<'_> {
    /// Checks a pattern against a value of type `ty`, and declares its locals.
    pub(super) fn pattern(&mut self, pattern: &Pat, ty: &Ty, refutable: bool) -> Result<Pattern> {
        self.subpattern(pattern, ty, Context { refutable, borrowed: None })
    }

    fn subpattern(&mut self, pattern: &Pat, ty: &Ty, context: Context) -> Result<Pattern> {
        self.nested(pattern, |this| match (pattern, this.table.head(ty).parts()) {
            (Pat::Wild(_), _) => Ok(Pattern::Wild),
            (Pat::Paren(inner), _) => this.subpattern(&inner.pat, ty, context),
            (Pat::Ident(name), _) if !this.is_constant(name, context) => {
                this.binding(name, ty, context)
            }
            (Pat::Or(choice), _) => this.alternatives(choice, ty, context),
            (Pat::Reference(inner), Some((Shape::Ref { .. }, [target]))) => {
                let context = Context { borrowed: None, ..context };
                Ok(Pattern::Deref(Box::new(this.subpattern(&inner.pat, target, context)?)))
            }
            (_, Some((Shape::Ref { mutable }, [target]))) => {
                let borrowed = Some(mutable && context.borrowed != Some(false));
                let context = Context { borrowed, ..context };
                Ok(Pattern::Deref(Box::new(this.subpattern(pattern, target, context)?)))
            }
            _ => this.structure(pattern, ty, context),
        })
    }

    fn is_constant(&self, pattern: &syn::PatIdent, context: Context) -> bool {
        let path = [pattern.ident.unraw().to_string()];
        let bare = pattern.by_ref.is_none() && pattern.mutability.is_none();
        // A constant from outside the module is known only by its capital.
        let capital = path[0].starts_with(char::is_uppercase);
        let declared = || {
            let found = self.program.find(self.env.scope, &path, Namespace::Value);
            matches!(found, Found::Item(Item::Const(_)))
        };
        context.refutable && bare && pattern.subpat.is_none() && (capital || declared())
    }

    fn binding(&mut self, pattern: &syn::PatIdent, ty: &Ty, context: Context) -> Result<Pattern> {
        let mutable = pattern.mutability.is_some();
        let borrowed = if pattern.by_ref.is_some() { Some(mutable) } else { context.borrowed };
        let (mode, local_ty) = match borrowed {
            _ if mutable && pattern.by_ref.is_none() => (Mode::Mutable, ty.clone()),
            Some(mutable) => (Mode::Reference { mutable }, Shape::Ref { mutable }.of([ty.clone()])),
            None => (Mode::Value, ty.clone()),
        };
        let bind = Pattern::Bind(self.declare(&pattern.ident, local_ty), mode);
        Ok(match &pattern.subpat {
            Some((_, inner)) => Pattern::All(vec![bind, self.subpattern(inner, ty, context)?]),
            None => bind,
        })
    }

    fn alternatives(&mut self, choice: &syn::PatOr, ty: &Ty, context: Context) -> Result<Pattern> {
        let locals = self.locals.len();
        let cases = choice.cases.iter().map(|case| self.subpattern(case, ty, context));
        let cases = cases.collect::<Result<_>>()?;
        match self.locals.get(locals) {
            Some(local) => {
                fail(&local.name, "kernels cannot bind inside `|`; write one arm for each")
            }
            None => Ok(Pattern::Any(cases)),
        }
    }

    fn structure(&mut self, pattern: &Pat, ty: &Ty, context: Context) -> Result<Pattern> {
        let is_rest = |pattern: &Pat| matches!(pattern, Pat::Rest(_));
        let mut parts = Vec::new();
        match pattern {
            Pat::Tuple(syn::PatTuple { elems, .. })
            | Pat::TupleStruct(syn::PatTupleStruct { elems, .. }) => {
                if let Pat::TupleStruct(named) = pattern {
                    let (id, _) = self.struct_at(&named.path)?;
                    self.unify(named.path.span(), ty, &Ty::Struct(id))?;
                }
                let types = self.positional_fields(ty, elems.len(), pattern)?;
                for (index, part) in positions(elems, types.len() as u64, is_rest, pattern)? {
                    let part = self.subpattern(part, &types[index as usize], context)?;
                    parts.push(Pattern::Field(index as usize, Box::new(part)));
                }
            }
            Pat::Struct(named) => {
                let (id, fields) = self.struct_at(&named.path)?;
                self.unify(named.path.span(), ty, &Ty::Struct(id))?;
                for field in &named.fields {
                    let (index, ty) = named_field(&fields, &field.member)?;
                    let part = self.subpattern(&field.pat, &ty, context)?;
                    parts.push(Pattern::Field(index, Box::new(part)));
                }
            }
            Pat::Slice(array) => {
                let (element, len) = self.array_parts(ty, array.elems.len(), pattern)?;
                for (index, part) in positions(&array.elems, len, is_rest, pattern)? {
                    let part = self.subpattern(part, &element, context)?;
                    parts.push(Pattern::Element(index, Box::new(part)));
                }
            }
            Pat::Range(range) => {
                let closed = matches!(range.limits, syn::RangeLimits::Closed(_));
                let below = if closed { CompareOp::Le } else { CompareOp::Lt };
                for (op, bound) in [(CompareOp::Ge, &range.start), (below, &range.end)] {
                    if let Some(bound) = bound {
                        parts.push(Pattern::Compare(op, self.constant(bound, ty)?));
                    }
                }
            }
            Pat::Lit(_) | Pat::Path(_) | Pat::Ident(_) => {
                let constant = self.constant(&syn::parse2(pattern.to_token_stream())?, ty)?;
                parts.push(Pattern::Compare(CompareOp::Eq, constant));
            }
            Pat::Reference(_) => return fail(pattern, "the value is not a reference; remove `&`"),
            Pat::Rest(_) => return fail(pattern, "kernels cannot bind `..`; slice the array"),
            _ => return fail(pattern, "this kind of pattern is not part of the kernel language"),
        }
        Ok(Pattern::All(parts))
    }

    /// A literal or a constant in a pattern. It has the value's type, so rustc need not confirm that.
    fn constant(&mut self, constant: &syn::Expr, ty: &Ty) -> Result<Box<Expr>> {
        let nodes = std::mem::take(&mut self.decisions.nodes);
        let checked = self.expect(constant, ty);
        self.decisions.nodes = nodes;
        checked.map(Box::new)
    }

    /// The field types of a tuple or tuple struct that is matched against `written` patterns.
    pub(super) fn positional_fields(
        &mut self,
        ty: &Ty,
        written: usize,
        at: impl ToTokens,
    ) -> Result<Vec<Ty>> {
        if self.table.class(ty) == Some(Class::Any) {
            let tuple = Shape::Tuple.of((0..written).map(|_| self.table.fresh(Class::Any)));
            self.table.unify(ty, &tuple);
        }
        match self.table.head(ty) {
            Ty::Compound(Shape::Tuple, parts) => Ok(parts.to_vec()),
            Ty::Struct(id) => {
                Ok(self.program.fields(id)?.list.iter().map(|f| f.1.clone()).collect())
            }
            _ => fail(at, format!("this does not match {}", self.show(ty))),
        }
    }

    /// The element type and length of an array that is matched against `written` patterns.
    pub(super) fn array_parts(
        &mut self,
        ty: &Ty,
        written: usize,
        at: impl ToTokens,
    ) -> Result<(Ty, u64)> {
        if let Some((Shape::Array, [element, len])) = self.table.head(ty).parts() {
            if self.table.class(len).is_some() {
                self.table.unify(len, &Ty::Known(written as i128));
            }
            if let Ty::Known(len) = self.table.head(len) {
                return Ok((element.clone(), len as u64));
            }
        }
        fail(at, "this pattern needs an array whose length is a plain number; index it instead")
    }
}

/// Pairs each pattern but `..` with the position, among `len`, that it stands for.
pub(super) fn positions<T>(
    patterns: &Punctuated<T, Token![,]>,
    len: u64,
    is_rest: impl Fn(&T) -> bool,
    at: impl ToTokens,
) -> Result<Vec<(u64, &T)>> {
    let rest = patterns.iter().position(&is_rest);
    let named: Vec<_> = patterns.iter().filter(|pattern| !is_rest(pattern)).collect();
    match len.checked_sub(named.len() as u64) {
        Some(skipped) if skipped == 0 || rest.is_some() => {
            let gap = |index| if rest.is_some_and(|rest| index >= rest) { skipped } else { 0 };
            Ok(named.into_iter().enumerate().map(|(i, part)| (i as u64 + gap(i), part)).collect())
        }
        _ => fail(at, format!("the value has {len} parts; name each, or write `..`")),
    }
}
