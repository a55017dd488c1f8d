//! The part of a witness that confirms types: a copy of the body, with checks in it.
//!
//! A check must not tell inference anything, or it would confirm itself.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Token};

use super::{Witness, at, late, span_of};
use crate::check::decisions::{Decisions, Node, Operands, Target};
use crate::ir::Scalar;
use crate::resolve::ty::Ty;

impl Witness<'_> {
    pub(super) fn statements(&mut self, mut decisions: Decisions) -> TokenStream {
        let mut statements = std::mem::take(&mut decisions.statements);
        let mut copy = Copy { witness: self, decisions };
        statements.iter_mut().for_each(|statement| copy.visit_stmt_mut(statement));
        quote!(#(#statements)*)
    }

    /// A reference to the expression, which must have this type. One that has no name holds only
    /// what has been confirmed where it was made.
    pub(super) fn borrowed(&mut self, expr: impl ToTokens, ty: &Ty, span: Span) -> TokenStream {
        if !self.has_name(ty) {
            return quote_spanned!(at(span)=> &(#expr));
        }
        let expected = self.expected(ty, span);
        let arguments = quote_spanned!(at(span)=> &(#expr), #expected);
        match self.resolve(ty) {
            Ty::Scalar(Scalar::F16 | Scalar::Bf16 | Scalar::Generic(_)) => {
                self.compare("place", arguments, span)
            }
            ty if ty.is_primitive() => self.call("primitive", arguments, span),
            _ => self.compare("place", arguments, span),
        }
    }

    fn typed(&mut self, expr: &Expr, form: Form, ty: &Ty, span: Span) -> TokenStream {
        // By value it is still told what is expected of it, which Rust may coerce its parts to.
        let has_parts = matches!(self.resolve(ty), Ty::Compound(..));
        if form == Form::CallWithClosure || form == Form::Temporary && has_parts {
            let expected = self.expected(ty, span);
            return self.compare("value", quote_spanned!(at(span)=> #expr, #expected), span);
        }
        let Expr::Lit(syn::ExprLit { lit: lit @ (syn::Lit::Int(_) | syn::Lit::Float(_)), .. }) =
            expr
        else {
            let borrowed = self.borrowed(expr, ty, span);
            return quote_spanned!(at(span)=> (*#borrowed));
        };
        // Apart from its minus sign, the 128 of `-128` would be out of range. Lints pass over a macro's.
        let mut literal = lit.clone();
        literal.set_span(at(span));
        // Unlike a call, a block passes on to its last expression the type that `as` is to give.
        let expected = self.expected(ty, span);
        let other = self.call("inferred", quote!(#expected), span);
        let label = syn::Lifetime::new("'__literal", Span::mixed_site());
        quote_spanned!(at(span)=> (#label: { break #label #other; #literal }))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// What is expected of it may give the closure's parameters their types.
    CallWithClosure,
    Temporary,
    Other,
}

impl Form {
    fn of(expr: &Expr) -> Form {
        match expr {
            Expr::Call(syn::ExprCall { args, .. })
            | Expr::MethodCall(syn::ExprMethodCall { args, .. })
                if args.iter().any(|it| matches!(it, Expr::Closure(_))) =>
            {
                Form::CallWithClosure
            }
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Struct(_) | Expr::Repeat(_) => {
                Form::Temporary
            }
            Expr::Path(path) if path.path.segments.last().is_some_and(|it| it.ident == "None") => {
                Form::Temporary
            }
            _ => Form::Other,
        }
    }
}

/// Rewrites the statements in place, from the leaves up, so that a node is still where it was checked.
struct Copy<'a, 'b> {
    witness: &'a mut Witness<'b>,
    decisions: Decisions,
}

impl Copy<'_, '_> {
    /// One that captures nothing gets answers of its own, since only then may it become a pointer.
    fn closure(&mut self, closure: &mut syn::ExprClosure, has_captures: bool) {
        let outer = (!has_captures).then(|| {
            (std::mem::take(&mut self.witness.preamble), std::mem::take(&mut self.witness.types))
        });
        visit_mut::visit_expr_closure_mut(self, closure);
        let own = outer.map(|(preamble, types)| {
            self.witness.types = types;
            let (late, own) =
                (late(Span::call_site()), std::mem::replace(&mut self.witness.preamble, preamble));
            quote!(let #late = 0; #own)
        });
        // The borrow checker passes over what cannot be reached, but it enters each closure afresh.
        let (library, body) = (&self.witness.library, &closure.body);
        *closure.body = Expr::Verbatim(quote!({ #library::stop(); #own (#body) }));
    }
}

impl VisitMut for Copy<'_, '_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let node = self.decisions.nodes.remove(&(expr as *const Expr));
        let span = node.as_ref().map(|_| location(expr));
        let form = Form::of(expr);
        match (&node, &mut *expr) {
            (Some(Node { target: Some(Target::Closure(index)), .. }), Expr::Closure(closure)) => {
                self.closure(closure, !self.witness.body.closures[*index].captures.is_empty())
            }
            // Only as a constant can it be repeated, if it is not `Copy`.
            (_, Expr::Repeat(repeat)) if matches!(*repeat.expr, Expr::Const(_)) => {}
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        if let Expr::Const(syn::ExprConst { block, .. }) = expr {
            *expr = Expr::Verbatim(quote!(#block));
        }
        let Some((Node { ty, target }, span)) = node.zip(span) else { return };
        let confirmed = match (target, &*expr) {
            (Some(Target::Method(method)), Expr::MethodCall(call)) => {
                Some(self.witness.method(&method, call))
            }
            (Some(Target::Path(call)), path) => self.witness.callee(call, path, span),
            (Some(Target::Constructor(id, variant)), path) => {
                self.witness.constructor(id, variant, path, span)
            }
            _ => None,
        };
        if let Some(confirmed) = confirmed {
            *expr = Expr::Verbatim(confirmed);
        }
        if let Some(ty) = ty.filter(|ty| self.witness.has_name(ty)) {
            *expr = Expr::Verbatim(self.witness.typed(expr, form, &ty, span));
        }
    }

    /// In a table of literals, the type of the first element is that of all.
    fn visit_expr_array_mut(&mut self, array: &mut syn::ExprArray) {
        for (index, element) in array.elems.iter_mut().enumerate() {
            if index == 0 || !is_only_literals(element) {
                self.visit_expr_mut(element);
            }
        }
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let Some(Operands { mut expressions, pattern }) =
            self.decisions.macros.remove(&(call as *const syn::Macro))
        else {
            return;
        };
        expressions.iter_mut().for_each(|expr| self.visit_expr_mut(expr));
        call.tokens = match (pattern, &expressions[..]) {
            (Some(pattern), [value, guard @ ..]) => quote!(#value, #pattern #(if #guard)*),
            _ => quote!(#(#expressions),*),
        };
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        field.colon_token.get_or_insert_with(<Token![:]>::default);
        visit_mut::visit_field_value_mut(self, field);
    }

    /// Rust allows few attributes on what is no longer a whole statement.
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<syn::Attribute>) {
        self.witness.allow(&std::mem::take(attributes));
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

fn is_only_literals(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) => true,
        Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_), expr, .. }) => is_only_literals(expr),
        Expr::Array(syn::ExprArray { elems, .. }) | Expr::Tuple(syn::ExprTuple { elems, .. }) => {
            elems.iter().all(is_only_literals)
        }
        _ => false,
    }
}

/// The token of an expression that an error is to point at.
fn location(expr: &Expr) -> Span {
    match expr {
        Expr::MethodCall(call) => call.method.span(),
        Expr::Call(call) => location(&call.func),
        Expr::Struct(literal) => span_of(&literal.path),
        Expr::Cast(cast) => span_of(&cast.ty),
        Expr::Binary(binary) => span_of(binary.op),
        Expr::Path(path) => {
            path.path.segments.last().map_or_else(Span::call_site, |s| s.ident.span())
        }
        _ => span_of(expr),
    }
}
