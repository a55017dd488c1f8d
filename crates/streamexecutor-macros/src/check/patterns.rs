//! Patterns, with Rust's default binding modes.

use std::ops::Range;
use std::rc::Rc;

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Pat, Result, Token};

use super::Checker;
use super::tree::{Local, Mode, Pattern};
use crate::ir::CompareOp;
use crate::resolve::ty::{Shape, Ty};
use crate::resolve::{Found, Item, Namespace, fail};
use crate::solve::Class;

#[derive(Clone, Copy)]
struct Context<'a> {
    refutable: bool,
    /// Set inside a reference that the pattern looked through, to whether it is mutable.
    borrowed: Option<bool>,
    /// Inside a later alternative of a `|`, the locals that the first one declared.
    declared: Option<&'a Range<usize>>,
}

impl Checker<'_> {
    /// Checks a pattern against a value of type `ty`, and declares its locals.
    pub(super) fn pattern(&mut self, pattern: &Pat, ty: &Ty, refutable: bool) -> Result<Pattern> {
        self.subpattern(pattern, ty, Context { refutable, borrowed: None, declared: None })
    }

    fn subpattern(&mut self, pattern: &Pat, ty: &Ty, context: Context<'_>) -> Result<Pattern> {
        self.nested(pattern, |this| match pattern {
            Pat::Wild(_) | Pat::Rest(_) => Ok(Pattern::Wild),
            Pat::Paren(inner) => this.subpattern(&inner.pat, ty, context),
            Pat::Ident(name) if !this.is_constant(name, context) => this.binding(name, ty, context),
            Pat::Or(choice) => this.alternatives(choice, ty, context),
            _ => this.through_references(pattern, ty, context),
        })
    }

    fn through_references(
        &mut self,
        pattern: &Pat,
        ty: &Ty,
        context: Context<'_>,
    ) -> Result<Pattern> {
        let ty = self.current(ty)?;
        let (inner, target, borrowed) = match (pattern, ty.parts()) {
            (Pat::Reference(inner), _) => {
                let target = self.table.fresh(Class::Any);
                if !self.table.unify(&ty, &target.clone().borrowed(inner.mutability.is_some())) {
                    return fail(pattern, "the value is not such a reference; remove `&`");
                }
                (&*inner.pat, target, None)
            }
            (_, Some((Shape::Ref { mutable }, [target])))
                if !self.is_reference(pattern, target)? =>
            {
                (pattern, target.clone(), Some(mutable && context.borrowed != Some(false)))
            }
            _ => return self.structure(pattern, &ty, context),
        };
        Ok(Pattern::Deref(Box::new(self.subpattern(
            inner,
            &target,
            Context { borrowed, ..context },
        )?)))
    }

    /// Whether the pattern is a string or a constant that is itself a reference to this type.
    fn is_reference(&mut self, pattern: &Pat, target: &Ty) -> Result<bool> {
        let target = self.current(target)?;
        let is_text = target == Ty::Str || target.element().is_some();
        Ok(is_text && matches!(pattern, Pat::Lit(_) | Pat::Path(_) | Pat::Ident(_)))
    }

    fn is_constant(&self, pattern: &syn::PatIdent, context: Context<'_>) -> bool {
        let path = [pattern.ident.unraw().to_string()];
        let bare =
            pattern.by_ref.is_none() && pattern.mutability.is_none() && pattern.subpat.is_none();
        // A constant from outside the module is known only by its capital.
        let capital = path[0].starts_with(char::is_uppercase);
        bare && (context.refutable || capital)
            && match self.program.find(self.env.scope, &path, Namespace::Value) {
                Found::Item(Item::Variant(..) | Item::Adt(_)) => true,
                Found::Item(item) => context.refutable && matches!(item, Item::Const(_)),
                Found::Outside(_) => context.refutable && capital,
            }
    }

    fn binding(
        &mut self,
        pattern: &syn::PatIdent,
        ty: &Ty,
        context: Context<'_>,
    ) -> Result<Pattern> {
        let mutable = pattern.mutability.is_some();
        let borrowed = if pattern.by_ref.is_some() { Some(mutable) } else { context.borrowed };
        let (mode, local_ty) = match borrowed {
            _ if mutable && pattern.by_ref.is_none() => (Mode::Mutable, ty.clone()),
            Some(mutable) => (Mode::Reference { mutable }, ty.clone().borrowed(mutable)),
            None => (Mode::Value, ty.clone()),
        };
        let mut declared = context.declared.cloned().unwrap_or_default();
        let local = match declared.find(|&at| self.locals[at].name.unraw() == pattern.ident.unraw())
        {
            Some(at) => {
                self.unify(pattern.ident.span(), &self.locals[at].ty.clone(), &local_ty)?;
                Local(at)
            }
            None => self.declare(&pattern.ident, local_ty),
        };
        let bind = Pattern::Bind(local, mode);
        Ok(match &pattern.subpat {
            Some((_, inner)) => Pattern::All(vec![bind, self.subpattern(inner, ty, context)?]),
            None => bind,
        })
    }

    fn alternatives(
        &mut self,
        choice: &syn::PatOr,
        ty: &Ty,
        context: Context<'_>,
    ) -> Result<Pattern> {
        let (first, mut cases) = (self.locals.len(), Vec::new());
        for case in &choice.cases {
            let own = first..self.locals.len();
            let declared = context.declared.or((!cases.is_empty()).then_some(&own));
            cases.push(self.subpattern(
                case,
                ty,
                Context { refutable: true, declared, ..context },
            )?);
        }
        Ok(Pattern::Any(cases))
    }

    fn structure(&mut self, pattern: &Pat, ty: &Ty, context: Context<'_>) -> Result<Pattern> {
        let is_rest = |pattern: &Pat| matches!(pattern, Pat::Rest(_));
        let named = match pattern {
            Pat::TupleStruct(it) => {
                Some(self.struct_at(it.qself.as_ref(), &it.path, Namespace::Value)?)
            }
            Pat::Struct(it) => {
                Some(self.struct_at(it.qself.as_ref(), &it.path, Namespace::Type)?)
            }
            Pat::Path(it) => self.constructor(it.qself.as_ref(), &it.path, Namespace::Value)?,
            Pat::Ident(it) => self.constructor(None, &it.ident.clone().into(), Namespace::Value)?,
            _ => None,
        };
        let variant = named.as_ref().map_or(0, |(_, variant)| *variant);
        if let Some((own, _)) = &named {
            self.unify(pattern.span(), ty, own)?;
        }
        let mut parts = Vec::new();
        match (pattern, &named) {
            (
                Pat::Tuple(syn::PatTuple { elems, .. })
                | Pat::TupleStruct(syn::PatTupleStruct { elems, .. }),
                _,
            ) => {
                let types = self.positional_fields(ty, variant, elems.len(), pattern)?;
                for (index, part) in positions(elems, types.len(), is_rest, pattern)? {
                    parts.push(Pattern::Field(
                        index,
                        Box::new(self.subpattern(part, &types[index], context)?),
                    ));
                }
            }
            (Pat::Struct(written), Some((own, _))) => {
                let types = self.field_types(own, variant, pattern.span())?;
                for field in &written.fields {
                    let index = self.named_field(own, variant, &field.member)?;
                    let part = self.subpattern(&field.pat, &types[index], context)?;
                    parts.push(Pattern::Field(index, Box::new(part)));
                }
            }
            (_, Some(_)) => {}
            (Pat::Slice(elements), _) => return self.elements(elements, ty, context),
            (Pat::Range(range), _) => {
                let closed = matches!(range.limits, syn::RangeLimits::Closed(_));
                let below = if closed { CompareOp::Le } else { CompareOp::Lt };
                for (op, bound) in [(CompareOp::Ge, &range.start), (below, &range.end)] {
                    parts.extend(
                        bound.as_ref().map(|bound| self.compared(op, bound, ty)).transpose()?,
                    );
                }
            }
            (Pat::Lit(_) | Pat::Path(_) | Pat::Ident(_), _) => {
                return self.compared(CompareOp::Eq, &syn::parse2(pattern.to_token_stream())?, ty);
            }
            _ => return fail(pattern, "this kind of pattern is not part of the kernel language"),
        }
        let is_enum =
            named.is_some_and(|(own, _)| own.adt().is_some_and(|(id, _)| self.program.is_enum(id)));
        Ok(if is_enum {
            Pattern::Variant(variant, Box::new(Pattern::All(parts)))
        } else {
            Pattern::All(parts)
        })
    }

    fn elements(
        &mut self,
        pattern: &syn::PatSlice,
        ty: &Ty,
        context: Context<'_>,
    ) -> Result<Pattern> {
        let at = pattern.elems.iter().position(|part| match part {
            Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) => {
                matches!(**inner, Pat::Rest(_))
            }
            _ => matches!(part, Pat::Rest(_)),
        });
        let element = self.element_of(ty, pattern.elems.len(), at.is_some(), pattern)?;
        let between = match self.table.resolve(ty).as_ref().and_then(Ty::parts) {
            Some((Shape::Array, [_, Ty::Known(len)])) => {
                Shape::Array.of([element.clone(), Ty::Known(len + 1 - pattern.elems.len() as i128)])
            }
            Some((Shape::Array, _))
                if at.is_some_and(|at| !matches!(pattern.elems[at], Pat::Rest(_))) =>
            {
                return fail(
                    pattern,
                    "to bind `..`, an array needs a plain number as its length; match a slice of it",
                );
            }
            _ => Shape::Slice.of([element.clone()]),
        };
        let (mut first, mut rest, mut last) = (Vec::new(), None, Vec::new());
        for (index, part) in pattern.elems.iter().enumerate() {
            match at {
                Some(at) if index == at => {
                    rest = Some(Box::new(self.subpattern(part, &between, context)?))
                }
                Some(at) if index > at => last.push(self.subpattern(part, &element, context)?),
                _ => first.push(self.subpattern(part, &element, context)?),
            }
        }
        Ok(Pattern::Elements(first, rest, last))
    }

    /// A literal or a constant in a pattern. It has the value's type, so rustc need not confirm that.
    fn compared(&mut self, op: CompareOp, constant: &syn::Expr, ty: &Ty) -> Result<Pattern> {
        let nodes = std::mem::take(&mut self.decisions.nodes);
        let checked = self.expect(constant, ty);
        self.decisions.nodes = nodes;
        Ok(Pattern::Compare(op, ty.clone(), Rc::new(checked?)))
    }

    /// The field types of a tuple, a tuple struct or a variant that is matched against `written` patterns.
    pub(super) fn positional_fields(
        &mut self,
        ty: &Ty,
        variant: usize,
        written: usize,
        at: impl ToTokens,
    ) -> Result<Vec<Ty>> {
        self.current(ty)?;
        if self.table.is_unknown(ty) {
            let tuple = Shape::Tuple.of((0..written).map(|_| self.table.fresh(Class::Any)));
            self.table.unify(ty, &tuple);
        }
        match self.table.head(ty) {
            Ty::Compound(Shape::Tuple, parts) => Ok(parts.to_vec()),
            ty @ Ty::Compound(Shape::Adt(_), _) => self.field_types(&ty, variant, at.span()),
            _ => fail(at, format!("this does not match {}", self.show(ty))),
        }
    }

    /// The element type of an array or a slice that is matched against `written` patterns.
    pub(super) fn element_of(
        &mut self,
        ty: &Ty,
        written: usize,
        has_rest: bool,
        at: impl ToTokens,
    ) -> Result<Ty> {
        let (element, len) = (self.table.fresh(Class::Any), Ty::Known(written as i128));
        self.current(ty)?;
        if !has_rest {
            self.table.unify(ty, &Shape::Array.of([element, len]));
        }
        match self.table.head(ty).element() {
            Some(element) => Ok(element.clone()),
            None => fail(at, format!("this does not match {}", self.show(ty))),
        }
    }
}

/// Pairs each pattern but `..` with the position, among `len`, that it stands for.
pub(super) fn positions<T>(
    patterns: &Punctuated<T, Token![,]>,
    len: usize,
    is_rest: impl Fn(&T) -> bool,
    at: impl ToTokens,
) -> Result<Vec<(usize, &T)>> {
    let rest = patterns.iter().position(&is_rest);
    let named: Vec<_> = patterns.iter().filter(|pattern| !is_rest(pattern)).collect();
    match len.checked_sub(named.len()) {
        Some(skipped) if skipped == 0 || rest.is_some() => {
            let gap = |index| if rest.is_some_and(|rest| index >= rest) { skipped } else { 0 };
            Ok(named.into_iter().enumerate().map(|(i, part)| (i + gap(i), part)).collect())
        }
        _ => fail(at, format!("the value has {len} parts; name each, or write `..`")),
    }
}
