//! Checks that a function is in the kernel language, and infers its types as rustc does.

mod access;
mod bodies;
mod calls;
mod captures;
mod closures;
mod coerce;
mod control;
pub mod decisions;
mod goals;
mod loops;
mod macros;
mod members;
mod messages;
mod methods;
mod names;
mod operators;
mod outside;
mod patterns;
pub mod tree;
mod values;

use std::collections::HashMap;

use proc_macro2::Span;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Error, Result};

use crate::resolve::items::FunctionSyntax;
use crate::resolve::text::{as_written, text};
use crate::resolve::ty::{Bound, Shape, Ty};
use crate::resolve::{
    Env, FunctionId, PLACEHOLDER, Program, ScopeId, Signature, fail, limits, rewriting_attribute,
};
use crate::solve::{Class, Goal, Table};
pub use bodies::Bodies;
use decisions::{Decisions, Name, Node};
use outside::OutsideConstant;
use tree::{Body, Callee, Closure, Exit, Expr, Kind, Local, Mode, Pattern, RETURN};

fn function(program: &mut Program, id: FunctionId) -> Result<(Body, Decisions)> {
    let syntax = program.functions[id.0].syntax.get();
    let signature = program.signature(id)?;
    let Some(block) = syntax.block.clone() else {
        return fail(&syntax.sig, "this has no body");
    };
    let (scope, mut table) = (program.functions[id.0].scope, Table::default());
    table.in_prelude = program.is_prelude(scope);
    if let Some(attribute) =
        rewriting_attribute(&syntax.attributes).filter(|_| !program.is_prelude(scope))
    {
        return fail(attribute, "kernels cannot see what this attribute does; remove it");
    }
    let checker = Checker {
        program,
        function: id,
        blocks_with_items: 0,
        env: Env { scope, generics: signature.generics.clone() },
        table,
        given: Vec::new(),
        pending: Vec::new(),
        diverging: Vec::new(),
        locals: Vec::new(),
        visible: HashMap::new(),
        declared: Vec::new(),
        targets: Vec::new(),
        exits: RETURN.0 + 1,
        output: (RETURN, Ty::Never),
        outside: Vec::new(),
        callees: Vec::new(),
        closures: Vec::new(),
        decisions: Decisions::default(),
        in_unsafe: syntax.sig.unsafety.is_some(),
        depth: 0,
    };
    let (body, decisions) = checker.function(&syntax, &signature, &block)?;
    Ok((body, Decisions { statements: block.stmts, ..decisions }))
}

struct Checker<'a> {
    program: &'a mut Program,
    function: FunctionId,
    blocks_with_items: usize,
    env: Env,
    table: Table,
    /// What the function's generics are known to meet.
    given: Vec<Bound>,
    /// The bounds that have yet to be shown, and may tell more about types.
    pending: Vec<Goal<Span>>,
    /// Variables that are `()` unless something else tells.
    diverging: Vec<Ty>,
    locals: Vec<Variable>,
    /// The locals in scope under each name, innermost last.
    visible: HashMap<String, Vec<Local>>,
    /// The names in `visible`, in the order they were declared.
    declared: Vec<String>,
    /// The enclosing loops and labelled blocks, innermost last.
    targets: Vec<Target>,
    exits: usize,
    /// What `return` leaves here, and with which type.
    output: (Exit, Ty),
    outside: Vec<OutsideConstant>,
    callees: Vec<Callee>,
    closures: Vec<Closure>,
    decisions: Decisions,
    in_unsafe: bool,
    depth: usize,
}

struct Variable {
    name: syn::Ident,
    ty: Ty,
    /// Items of blocks inside this scope hide it.
    scope: ScopeId,
    is_used: bool,
}

struct Target {
    label: Option<Local>,
    exit: Exit,
    /// What `continue` leaves, for a loop.
    next: Option<Exit>,
    /// The type of the values that it is broken with.
    ty: Ty,
    is_broken: bool,
}

/// What the context says about an expression's type.
#[derive(Clone, Copy)]
enum Hint<'a> {
    None,
    /// `as` converts it to this type, which is then the type of a bare literal.
    Cast(&'a Ty),
    /// It is likely to be coerced to this type.
    Type(&'a Ty),
}

impl Checker<'_> {
    fn function(
        mut self,
        syntax: &FunctionSyntax,
        signature: &Signature,
        block: &syn::Block,
    ) -> Result<(Body, Decisions)> {
        let (sig, span) = (&syntax.sig, syntax.sig.ident.span());
        self.assume(signature.bounds.clone());
        let mut parameters = Vec::new();
        for (input, written) in sig.inputs.iter().zip(&signature.inputs) {
            let ty = self.normalised(written, span);
            parameters.push(match input {
                syn::FnArg::Typed(input) => {
                    self.decide(Name::Type(input.ty.to_token_stream(), ty.clone()));
                    self.pattern(&input.pat, &ty, false)?
                }
                syn::FnArg::Receiver(receiver) => {
                    self.decide(Name::Type(receiver.ty.to_token_stream(), ty.clone()));
                    let mutable = receiver.mutability.is_some() && receiver.reference.is_none();
                    let local = self.declare(&receiver.self_token.into(), ty);
                    Pattern::Bind(local, if mutable { Mode::Mutable } else { Mode::Value })
                }
            });
        }
        let (output, hidden) = self.hidden_output(signature, span);
        if let (syn::ReturnType::Type(_, ty), []) = (&sig.output, &hidden[..]) {
            self.decide(Name::Type(ty.to_token_stream(), output.clone()));
        }
        self.output.1 = output.clone();
        let value = self.block(block, Hint::Type(&output))?;
        let value = self.coerce(value, &output)?;
        self.settle_all()?;
        let outside = self.settle_outside_constants()?;
        let written = self.find_captures(&value);
        let locals = self.locals.iter().zip(written).map(|(local, is_written)| {
            let name = as_written(&local.name.unraw().to_string()).to_owned();
            tree::Variable { name, ty: local.ty.clone(), is_written }
        });
        let locals = locals.collect();
        let Checker { callees, closures, table, decisions, .. } = self;
        Ok((
            Body { parameters, value, locals, closures, hidden, outside, callees, table },
            decisions,
        ))
    }

    /// The function's result with a variable for each `impl Trait`, and those variables.
    fn hidden_output(&mut self, signature: &Signature, span: Span) -> (Ty, Vec<Ty>) {
        let hidden = Vec::from_iter(signature.opaques.iter().map(|_| self.table.fresh(Class::Any)));
        let own = self.function;
        let reveal = |ty: &Ty| {
            let revealed = ty.rewrite(&mut |part| match part.parts() {
                Some((Shape::Opaque(id, index), _)) if id == own => hidden[index].clone(),
                _ => part.clone(),
            });
            revealed.unwrap_or(Ty::Never)
        };
        let bounds = Vec::from_iter(signature.opaques.iter().flatten().map(|it| it.map(reveal)));
        self.require_all(&bounds, &[], span);
        (self.normalised(&reveal(&signature.output), span), hidden)
    }

    fn expr(&mut self, expr: &syn::Expr) -> Result<Expr> {
        self.hinted(expr, Hint::None)
    }

    fn hinted(&mut self, expr: &syn::Expr, hint: Hint<'_>) -> Result<Expr> {
        let checked = self.nested(expr, |this| this.dispatch(expr, hint))?;
        if self.is_source_of_type(expr, &checked) {
            self.node(expr).ty = Some(checked.ty.clone());
        }
        match self.table.resolve(&checked.ty) {
            // Proving a bound takes time that grows with the square of this.
            Some(ty) if ty.adt_depth() > limits::GENERIC_DEPTH => fail(
                expr,
                format!("generic types, such as adapters, may nest {} deep", limits::GENERIC_DEPTH),
            ),
            Some(_) => Ok(checked),
            None => fail(expr, format!("a type may have {} parts; use arrays", limits::TYPE_SIZE)),
        }
    }

    /// Whether rustc is to confirm the expression's type. All other types follow from these.
    fn is_source_of_type(&mut self, expr: &syn::Expr, checked: &Expr) -> bool {
        use syn::Expr as E;
        match (expr, &checked.kind) {
            (E::Path(_), Kind::Local(local)) => {
                !std::mem::replace(&mut self.locals[local.0].is_used, true)
            }
            (E::Path(_), kind) => matches!(kind, Kind::Fields { .. }),
            (E::Lit(_), _) => matches!(checked.ty, Ty::Infer(_)),
            (E::Call(_) | E::MethodCall(_) | E::Cast(_) | E::Repeat(_) | E::Struct(_), _) => true,
            _ => false,
        }
    }

    fn decide(&mut self, name: Name) {
        self.decisions.names.push(name);
    }

    fn node(&mut self, expr: &syn::Expr) -> &mut Node {
        self.decisions.nodes.entry(expr).or_default()
    }

    fn nested<T>(
        &mut self,
        at: impl ToTokens,
        check: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.depth == limits::EXPRESSION_DEPTH {
            let limit = limits::EXPRESSION_DEPTH;
            return fail(at, format!("expressions may nest {limit} deep; split this with `let`"));
        }
        self.depth += 1;
        let result = check(self);
        self.depth -= 1;
        result
    }

    fn dispatch(&mut self, expr: &syn::Expr, hint: Hint<'_>) -> Result<Expr> {
        use syn::Expr as E;
        match expr {
            E::Paren(inner) => self.hinted(&inner.expr, hint),
            E::Group(inner) => self.hinted(&inner.expr, hint),
            E::Lit(literal) => self.literal(&literal.lit, hint),
            E::Path(path) => self.path(expr, path),
            E::Tuple(tuple) => self.tuple(tuple, hint),
            E::Array(array) => self.array(array, hint),
            E::Repeat(repeat) => self.repeat(repeat, hint),
            E::Struct(literal) => self.struct_literal(literal, hint),
            E::Range(range) => self.range(range),
            E::Closure(closure) => self.closure(expr, closure, hint),
            E::Field(field) => self.field(field),
            E::Index(index) => self.index(index),
            E::Reference(reference) => self.reference(reference, hint),
            E::Unary(unary) => self.unary(unary, hint),
            E::Binary(binary) => self.binary(binary),
            E::Cast(cast) => self.cast(cast),
            E::Assign(assign) => self.assign(assign),
            E::Call(call) => self.call(call, hint),
            E::MethodCall(call) => self.method_call(expr, call, hint),
            E::Macro(call) => self.macro_call(&call.mac),
            E::Block(block) => self.labelled_block(block, hint),
            E::Const(block) => self.const_block(block, hint),
            E::Unsafe(block) => self.unsafe_block(block, hint),
            E::If(branch) => self.branch(branch, hint),
            E::Match(choice) => self.choice(choice, hint),
            E::Try(attempt) => self.question(attempt),
            E::Loop(repeat) => self.endless_loop(repeat, hint),
            E::While(repeat) => self.while_loop(repeat),
            E::ForLoop(repeat) => self.for_loop(repeat),
            E::Break(jump) => self.break_(jump),
            E::Continue(jump) => self.continue_(jump),
            E::Return(jump) => self.return_(jump),
            _ => fail(expr, unsupported(expr)),
        }
    }

    fn expect(&mut self, expr: &syn::Expr, ty: &Ty) -> Result<Expr> {
        let checked = self.hinted(expr, Hint::Type(ty))?;
        self.coerce(checked, ty)
    }

    fn unify(&mut self, span: Span, wanted: &Ty, found: &Ty) -> Result<()> {
        if self.table.unify(wanted, found) {
            Ok(())
        } else {
            Err(self.mismatch(span, wanted, found))
        }
    }

    fn mismatch(&self, span: Span, wanted: &Ty, found: &Ty) -> Error {
        Error::new(span, format!("expected {}, found {}", self.show(wanted), self.show(found)))
    }

    fn show(&self, ty: &Ty) -> String {
        match (self.table.class(ty), self.table.resolve(ty)) {
            (Some(Class::Integer), _) => "an integer".to_owned(),
            (Some(Class::Float), _) => "a float".to_owned(),
            (_, Some(ty)) => format!("`{}`", self.program.describe(&ty, &self.env.generics.params)),
            (_, None) => "a type that is too large".to_owned(),
        }
    }

    fn written_ty(&mut self, written: &syn::Type) -> Result<Ty> {
        let ty = self.program.partial_ty(&self.env, written)?;
        let ty = self.filled(&ty, syn::spanned::Spanned::span(written));
        self.decide(Name::Type(written.to_token_stream(), ty.clone()));
        Ok(ty)
    }

    /// A written type with a variable for each `_`, normalised.
    fn filled(&mut self, ty: &Ty, span: Span) -> Ty {
        let mut fill = |part: &Ty| match *part == PLACEHOLDER {
            true => self.table.fresh(Class::Any),
            false => part.clone(),
        };
        let ty = ty.rewrite(&mut fill).unwrap_or(Ty::Never);
        self.normalised(&ty, span)
    }

    fn new_exit(&mut self) -> Exit {
        self.exits += 1;
        Exit(self.exits - 1)
    }

    /// A local that no name refers to.
    fn temporary(&mut self, name: &syn::Ident, ty: Ty) -> Local {
        let scope = self.env.scope;
        self.locals.push(Variable { name: name.clone(), ty, scope, is_used: false });
        Local(self.locals.len() - 1)
    }

    fn declare(&mut self, name: &syn::Ident, ty: Ty) -> Local {
        let local = self.temporary(name, ty);
        let key = name.unraw().to_string();
        self.visible.entry(key.clone()).or_default().push(local);
        self.declared.push(key);
        self.decide(Name::Binding(name.clone(), local));
        local
    }

    /// Forgets the locals and the items that `check` brings into scope.
    fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (mark, scope) = (self.declared.len(), self.env.scope);
        self.decide(Name::Enter);
        let result = check(self);
        self.decide(Name::Leave);
        for name in self.declared.split_off(mark) {
            self.visible.entry(name).or_default().pop();
        }
        self.env.scope = scope;
        result
    }
}

impl<'a> Hint<'a> {
    fn ty(self) -> Option<&'a Ty> {
        match self {
            Hint::Type(ty) => Some(ty),
            Hint::None | Hint::Cast(_) => None,
        }
    }

    fn of(ty: Option<&'a Ty>) -> Self {
        ty.map_or(Hint::None, Hint::Type)
    }
}

/// The expression inside any parentheses.
fn unwrapped(mut expr: &syn::Expr) -> &syn::Expr {
    while let syn::Expr::Group(syn::ExprGroup { expr: inner, .. })
    | syn::Expr::Paren(syn::ExprParen { expr: inner, .. }) = expr
    {
        expr = inner;
    }
    expr
}

fn borrow(place: Expr, mutable: bool) -> Expr {
    let ty = place.ty.clone().borrowed(mutable);
    place.wrap(ty, |place| Kind::Borrow { place, mutable })
}

/// Gives an expression that can fault the text for its message.
fn quoting(mut expr: Expr, source: impl ToTokens) -> Expr {
    expr.at.text = Some(text(source).into());
    expr
}

fn unsupported(expr: &syn::Expr) -> &'static str {
    match expr {
        syn::Expr::Async(_) | syn::Expr::Await(_) => "kernels cannot be `async`; remove this",
        syn::Expr::RawAddr(_) => "kernels have no raw pointers; use `&` or `&mut`",
        _ => "this kind of expression is not part of the kernel language",
    }
}
