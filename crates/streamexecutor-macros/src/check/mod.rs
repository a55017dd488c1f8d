//! Checks that a function is in the kernel language, and infers its types as rustc does.

mod access;
mod bodies;
mod builtins;
mod calls;
mod choice;
mod control;
pub mod decisions;
mod infer;
mod macros;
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
use syn::spanned::Spanned;
use syn::{Error, Result};

use crate::resolve::text::text;
use crate::resolve::ty::{Shape, Ty};
use crate::resolve::{
    Env, FunctionId, PRELUDE, Program, ScopeId, fail, limits, rewriting_attribute,
};
pub use bodies::Bodies;
use choice::Pending;
use decisions::{Decisions, Name, Node};
use infer::{Class, Table};
use outside::OutsideConstant;
use tree::{Body, Callee, Exit, Expr, Kind, Local, Mode, Pattern, RETURN};

fn function(program: &mut Program, id: FunctionId) -> Result<(Body, Decisions)> {
    let syntax = program.functions[id.0].syntax.clone();
    let signature = program.signature(id)?;
    let Some(block) = syntax.block.clone() else {
        return fail(&syntax.sig, "this has no body");
    };
    if let Some(attribute) = rewriting_attribute(&syntax.attributes) {
        return fail(attribute, "kernels cannot see what this attribute does; remove it");
    }
    let scope = program.functions[id.0].scope;
    let mut table = Table::default();
    table.generic_literals = program.module_of(scope) == PRELUDE;
    let checker = Checker {
        program,
        function: id,
        blocks_with_items: 0,
        env: Env { scope, generics: signature.generics.clone() },
        table,
        locals: Vec::new(),
        visible: HashMap::new(),
        declared: Vec::new(),
        targets: Vec::new(),
        exits: RETURN.0 + 1,
        output: signature.output.clone(),
        outside: Vec::new(),
        callees: Vec::new(),
        pending: Vec::new(),
        conversions: Vec::new(),
        decisions: Decisions::default(),
        in_unsafe: syntax.sig.unsafety.is_some(),
        depth: 0,
    };
    let (body, decisions) = checker.function(&syntax.sig, &signature.inputs, &block)?;
    Ok((body, Decisions { statements: block.stmts, ..decisions }))
}

struct Checker<'a> {
    program: &'a mut Program,
    function: FunctionId,
    blocks_with_items: usize,
    env: Env,
    table: Table,
    locals: Vec<Variable>,
    /// The locals in scope under each name, innermost last.
    visible: HashMap<String, Vec<Local>>,
    /// The names in `visible`, in the order they were declared.
    declared: Vec<String>,
    /// The enclosing loops and labelled blocks, innermost last.
    targets: Vec<Target>,
    exits: usize,
    output: Ty,
    outside: Vec<OutsideConstant>,
    /// For each call. That of a pending one is only a placeholder.
    callees: Vec<Callee>,
    pending: Vec<Pending>,
    /// Types that must convert to others, as long as that may still give a literal its type.
    conversions: Vec<(Ty, Ty)>,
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
    /// The type of the values broken with so far.
    ty: Ty,
}

impl Checker<'_> {
    fn function(
        mut self,
        sig: &syn::Signature,
        inputs: &[Ty],
        block: &syn::Block,
    ) -> Result<(Body, Decisions)> {
        let mut parameters = Vec::new();
        for (input, ty) in sig.inputs.iter().zip(inputs) {
            parameters.push(match input {
                syn::FnArg::Typed(input) => {
                    self.decide(Name::Type(input.ty.to_token_stream(), ty.clone()));
                    self.pattern(&input.pat, ty, false)?
                }
                syn::FnArg::Receiver(receiver) => {
                    self.decide(Name::Type(receiver.ty.to_token_stream(), ty.clone()));
                    let mutable = receiver.mutability.is_some() && receiver.reference.is_none();
                    let local = self.declare(&receiver.self_token.into(), ty.clone());
                    Pattern::Bind(local, if mutable { Mode::Mutable } else { Mode::Value })
                }
            });
        }
        if let syn::ReturnType::Type(_, ty) = &sig.output {
            self.decide(Name::Type(ty.to_token_stream(), self.output.clone()));
        }
        let value = self.block(block)?;
        let value = self.coerce(value, &self.output.clone())?;
        self.settle()?;
        let outside = self.settle_outside_constants()?;
        self.settle_all()?;
        let locals = self.locals.iter().map(|local| local.name.unraw().to_string()).collect();
        let Checker { callees, table, decisions, .. } = self;
        Ok((Body { parameters, value, locals, outside, callees, table }, decisions))
    }

    fn expr(&mut self, expr: &syn::Expr) -> Result<Expr> {
        self.expr_cast_to(expr, None)
    }

    /// Checks an expression that `as` converts to `hint`, which is then the type of a bare literal.
    fn expr_cast_to(&mut self, expr: &syn::Expr, hint: Option<&Ty>) -> Result<Expr> {
        let checked = self.nested(expr, |this| this.dispatch(expr, hint))?;
        self.settle()?;
        if self.is_source_of_type(expr, &checked) {
            self.node(expr).ty = Some(checked.ty.clone());
        }
        match self.table.resolve(&checked.ty) {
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

    fn dispatch(&mut self, expr: &syn::Expr, hint: Option<&Ty>) -> Result<Expr> {
        use syn::Expr as E;
        match expr {
            E::Paren(inner) => self.expr_cast_to(&inner.expr, hint),
            E::Group(inner) => self.expr_cast_to(&inner.expr, hint),
            E::Lit(literal) => self.literal(&literal.lit, hint),
            E::Path(path) => self.path(path),
            E::Tuple(tuple) => self.tuple(tuple),
            E::Array(array) => self.array(array),
            E::Repeat(repeat) => self.repeat(repeat),
            E::Struct(literal) => self.struct_literal(literal),
            E::Range(range) => self.range(range),
            E::Field(field) => self.field(field),
            E::Index(index) => self.index(index),
            E::Reference(reference) => self.reference(reference),
            E::Unary(unary) => self.unary(unary, hint),
            E::Binary(binary) => self.binary(binary),
            E::Cast(cast) => self.cast(cast),
            E::Assign(assign) => self.assign(assign),
            E::Call(call) => self.call(call),
            E::MethodCall(call) => self.method_call(expr, call),
            E::Macro(call) => self.macro_call(&call.mac),
            E::Block(block) => self.labelled_block(block, hint),
            E::Const(block) => self.block_cast_to(&block.block, hint),
            E::Unsafe(block) => self.unsafe_block(block, hint),
            E::If(branch) => self.branch(branch),
            E::Match(choice) => self.choice(choice),
            E::Loop(repeat) => self.endless_loop(repeat),
            E::While(repeat) => self.while_loop(repeat),
            E::ForLoop(repeat) => self.for_loop(repeat),
            E::Break(jump) => self.break_(jump),
            E::Continue(jump) => self.continue_(jump),
            E::Return(jump) => self.return_(jump),
            _ => fail(expr, unsupported(expr)),
        }
    }

    fn expect(&mut self, expr: &syn::Expr, ty: &Ty) -> Result<Expr> {
        let checked = self.expr(expr)?;
        self.coerce(checked, ty)
    }

    /// Makes the expression's type `wanted`, with the deref coercions that Rust would apply.
    fn coerce(&mut self, mut expr: Expr, wanted: &Ty) -> Result<Expr> {
        let found = expr.ty.clone();
        for _ in 0..limits::TYPE_SIZE {
            if self.table.unify(&expr.ty, wanted) {
                return Ok(expr);
            }
            match self.table.head(&expr.ty).parts() {
                Some((Shape::Ref { mutable }, [inner]))
                    if let Some(target) = self.table.head(inner).target() =>
                {
                    let place = expr.wrap(inner.clone(), Kind::Deref);
                    expr = borrow(place.wrap(target.clone(), Kind::Deref), mutable);
                }
                _ => break,
            }
        }
        Err(self.mismatch(expr.at.span, wanted, &found))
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
            (_, Some(ty)) => format!("`{}`", self.program.describe(&ty, &self.env.generics)),
            (_, None) => "a type that is too large".to_owned(),
        }
    }

    /// The head of a type that must be known by now.
    fn known(&self, ty: &Ty, span: Span) -> Result<Ty> {
        let head = self.table.head(ty);
        if self.table.class(ty) != Some(Class::Any) {
            return Ok(head);
        }
        Err(match self.outside.iter().find(|constant| self.table.head(&constant.ty) == head) {
            Some(constant) => Error::new(constant.path.span(), constant.advice()),
            None => Error::new(span, "the type must be known here; annotate the `let`"),
        })
    }

    fn written_ty(&mut self, written: &syn::Type) -> Result<Ty> {
        let ty =
            self.program.partial_ty(&self.env, written, &mut || self.table.fresh(Class::Any))?;
        self.decide(Name::Type(written.to_token_stream(), ty.clone()));
        Ok(ty)
    }

    /// A local that no name refers to.
    fn temporary(&mut self, name: &syn::Ident, ty: Ty) -> Local {
        self.locals.push(Variable {
            name: name.clone(),
            ty,
            scope: self.env.scope,
            is_used: false,
        });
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
    let ty = Shape::Ref { mutable }.of([place.ty.clone()]);
    place.wrap(ty, |place| Kind::Borrow { place, mutable })
}

/// Gives an expression that can fault the text for its message.
fn quoting(mut expr: Expr, source: impl ToTokens) -> Expr {
    expr.at.text = Some(text(source).into());
    expr
}

fn unsupported(expr: &syn::Expr) -> &'static str {
    match expr {
        syn::Expr::Closure(_) => "kernels have no closures; write a helper function",
        syn::Expr::Try(_) => "kernels have no `?`; use `if` and `return`, or `assert!`",
        syn::Expr::Async(_) | syn::Expr::Await(_) => "kernels cannot be `async`; remove this",
        syn::Expr::RawAddr(_) => "kernels have no raw pointers; use `&` or `&mut`",
        syn::Expr::Let(_) => "kernels have no `let` chains; nest the `if`s",
        _ => "this kind of expression is not part of the kernel language",
    }
}
