//! Calls of paths and of values, and the arguments of any call.

use proc_macro2::Span;
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Result, Token};

use super::decisions::Target;
use super::tree::{Call, Expr, Kind};
use super::{Checker, Hint, quoting, unwrapped};
use crate::resolve::fail;
use crate::resolve::ty::{Shape, Ty};
use crate::solve::{Class, Verdict};

type Arguments = Punctuated<syn::Expr, Token![,]>;

impl Checker<'_> {
    pub(super) fn call(&mut self, call: &syn::ExprCall, hint: Hint<'_>) -> Result<Expr> {
        let function = unwrapped(&call.func);
        let callee = self.expr(function)?;
        let span = callee.at.span;
        if let Kind::Outside(..) = callee.kind {
            return fail(
                function,
                "kernels know only the structs and enums that `#[kernels]` modules declare; move this one in",
            );
        }
        match (&self.node(function).target, callee.ty.parts()) {
            (&Some(Target::Path(chosen)), _) => self.apply(chosen, None, &call.args, hint, call),
            (&Some(Target::Constructor(id, variant)), Some((_, arguments))) => {
                let ty = Shape::Adt(id).of(arguments.to_vec());
                let inputs = self.field_types(&ty, variant, span)?;
                let fields = self.arguments(&inputs, &ty, &call.args, hint, span)?;
                let fields = fields.into_iter().enumerate().collect();
                Ok(Expr::new(Kind::Fields { variant, fields, rest: None }, ty, span))
            }
            _ => self.invoke(callee, call, hint),
        }
    }

    /// Calls a closure, a pointer or a function that is held in a variable.
    fn invoke(&mut self, mut callee: Expr, call: &syn::ExprCall, hint: Hint<'_>) -> Result<Expr> {
        let span = callee.at.span;
        let inputs = Vec::from_iter(call.args.iter().map(|_| self.table.fresh(Class::Any)));
        loop {
            callee.ty = self.known(&callee.ty, span)?;
            let arguments = [callee.ty.clone(), Shape::Tuple.of(inputs.clone())];
            if callee.ty.referent().is_none()
                && self.verdict("Callable", arguments.clone()) != Verdict::No
            {
                let output = self.project(("Callable", 0), arguments.into(), span);
                self.settle()?;
                let values = self.arguments(&inputs, &output, &call.args, hint, span)?;
                return Ok(quoting(
                    Expr::new(Kind::Invoke(Box::new(callee), values), output, span),
                    call,
                ));
            }
            match callee.ty.target().cloned() {
                Some(target) => callee = callee.wrap(target, Kind::Deref),
                None => {
                    let message = format!(
                        "{} is not a function that takes these arguments",
                        self.show(&callee.ty)
                    );
                    return Err(Error::new(call.func.span(), message));
                }
            }
        }
    }

    /// Checks the arguments of a call.
    pub(super) fn apply(
        &mut self,
        call: Call,
        receiver: Option<Expr>,
        arguments: &Arguments,
        hint: Hint<'_>,
        source: impl ToTokens,
    ) -> Result<Expr> {
        let callee = self.callees[call.0].clone();
        let (span, (own, inputs)) =
            (callee.name.span(), callee.inputs.split_at(receiver.iter().len()));
        let receiver = receiver.map(|receiver| self.coerce(receiver, &own[0])).transpose()?;
        let values = self.arguments(inputs, &callee.output, arguments, hint, span)?;
        let kind = Kind::Call(call, receiver.into_iter().chain(values).collect());
        let value = Expr::new(kind, callee.output, span);
        let can_fault = self.program.is_builtin(callee.id) && !self.table.in_prelude;
        Ok(if can_fault { quoting(value, source) } else { value })
    }

    fn arguments(
        &mut self,
        inputs: &[Ty],
        output: &Ty,
        arguments: &Arguments,
        hint: Hint<'_>,
        span: Span,
    ) -> Result<Vec<Expr>> {
        if inputs.len() != arguments.len() {
            return Err(Error::new(span, "this call has the wrong number of arguments"));
        }
        let expected = self.expected_inputs(inputs, output, hint);
        let mut values = Vec::from_iter(inputs.iter().map(|_| None));
        // Closures come last, so that the other arguments can tell the types of their parameters.
        for closures in [false, true] {
            for (index, argument) in arguments.iter().enumerate() {
                if matches!(unwrapped(argument), syn::Expr::Closure(_)) == closures {
                    values[index] =
                        Some(self.argument(argument, &inputs[index], &expected[index])?);
                }
            }
        }
        Ok(values.into_iter().flatten().collect())
    }

    /// What the inputs would be, if the output were what the context is likely to want.
    pub(super) fn expected_inputs(
        &mut self,
        inputs: &[Ty],
        output: &Ty,
        hint: Hint<'_>,
    ) -> Vec<Ty> {
        let snapshot = self.table.snapshot();
        let is_told =
            hint.ty().is_some_and(|ty| !self.table.is_unknown(ty) && self.table.unify(output, ty));
        let expected = |ty: &Ty| self.table.resolve(ty).filter(|_| is_told).unwrap_or(ty.clone());
        let expected = inputs.iter().map(expected).collect();
        self.table.rewind(snapshot);
        expected
    }

    pub(super) fn argument(
        &mut self,
        argument: &syn::Expr,
        input: &Ty,
        expected: &Ty,
    ) -> Result<Expr> {
        let is_closure = matches!(unwrapped(argument), syn::Expr::Closure(_));
        let expected = if is_closure && self.table.is_unknown(expected) { input } else { expected };
        let value = self.hinted(argument, Hint::Type(expected))?;
        let value = self.coerce_to_hint(value, Some(expected).filter(|&ty| ty != input))?;
        self.coerce(value, input)
    }
}
