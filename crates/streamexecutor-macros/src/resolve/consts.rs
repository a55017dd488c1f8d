//! Constants. Plain integer arithmetic is evaluated here, and the rest is left to rustc.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::{BinOp, Expr, Lit, Result, UnOp};

use super::items::{ConstSyntax, FunctionSyntax};
use super::text::fingerprint;
use super::ty::{Shape, Ty, classify, integer_constant, is_integer, is_std_constant, wrap};
use super::{ConstId, Env, Found, FunctionId, Item, Namespace, Program, ScopeKind, segments};
use crate::ir::{Scalar, Symbol};

/// An exact integer, with its type if the expression shows it.
type Evaluated = (i128, Option<Scalar>);

impl Program {
    /// A constant's type, and its value if that is an integer which is beyond doubt.
    pub fn constant(&mut self, id: ConstId) -> Result<(Ty, Option<i128>)> {
        let (syntax, scope) = (self.consts[id.0].syntax.get(), self.consts[id.0].scope);
        let resolve = |this: &mut Self| {
            let env = this.env_of(scope)?;
            Ok(match (this.ty(&env, &syntax.ty)?, &syntax.value) {
                // An `impl` may give a trait's constant another value.
                (ty @ Ty::Scalar(scalar), Some(value)) if this.trait_declaring(scope).is_none() => {
                    (ty, this.evaluate(&env, value, Some(scalar)).map(|(value, _)| value))
                }
                (ty, _) => (ty, None),
            })
        };
        self.memoised(&syntax.name, |this| &mut this.consts[id.0].resolved, resolve)
    }

    /// A function without parameters that computes the constant, for where rustc cannot hand it over.
    pub fn constant_function(&mut self, id: ConstId) -> FunctionId {
        if let Some(function) = self.consts[id.0].function {
            return function;
        }
        let ConstSyntax { name, ty, value } = &*self.consts[id.0].syntax.get();
        let block = value.as_ref().map(|value| syn::Block {
            brace_token: syn::token::Brace(name.span()),
            stmts: vec![syn::Stmt::Expr(value.clone(), None)],
        });
        let syntax = FunctionSyntax::new(Vec::new(), syn::parse_quote!(fn #name() -> #ty), block);
        let function = self.add_function(self.consts[id.0].scope, syntax.into(), false);
        // An importer asks for other constants, and in another order.
        let place = fingerprint((self.scopes[self.consts[id.0].scope.0].place, name.to_string()));
        (self.functions[function.0].is_constant, self.functions[function.0].place) = (true, place);
        *self.consts[id.0].function.insert(function)
    }

    /// Whether rustc can hand over a constant of this type: it is made of plain data, `bool`s and
    /// `char`s, in tuples and arrays and behind references.
    pub fn is_evaluable(&mut self, ty: &Ty) -> bool {
        match ty.parts() {
            Some((Shape::Adt(_), [])) => {
                self.is_nameable(ty) && self.layout(ty).is_ok_and(|layout| layout.is_some())
            }
            // What is not plain data is handed over element by element.
            Some((Shape::Array | Shape::Slice, [element, len @ ..]))
                if !matches!(len, [Ty::Known(_)])
                    && !self.layout(element).is_ok_and(|it| it.is_some()) =>
            {
                false
            }
            Some((Shape::Tuple | Shape::Array | Shape::Slice | Shape::Ref { .. }, parts)) => {
                parts.iter().all(|part| self.is_evaluable(part))
            }
            Some(_) => false,
            None => !matches!(ty, Ty::Never | Ty::Param(_) | Ty::Infer(_)),
        }
    }

    /// The const argument that rustc finds by evaluating these tokens.
    pub fn symbol(&mut self, tokens: TokenStream) -> Ty {
        Ty::Symbol(self.intern(tokens).0)
    }

    /// The IR's name for a constant expression.
    pub fn intern(&mut self, tokens: TokenStream) -> Symbol {
        Symbol(*self.symbol_numbers.entry(tokens.to_string()).or_insert_with(|| {
            self.symbols.push(tokens);
            self.symbols.len() - 1
        }))
    }

    pub fn array_len(&mut self, env: &Env, len: &Expr) -> Result<Ty> {
        self.const_argument(env, len, Scalar::Usize)
    }

    pub fn const_argument(&mut self, env: &Env, argument: &Expr, ty: Scalar) -> Result<Ty> {
        let argument = unwrapped(argument);
        if let Some(index) = self.const_parameter(env, argument) {
            return Ok(Ty::Param(index));
        }
        if let Some((value, _)) = self.evaluate(env, argument, Some(ty)) {
            return Ok(Ty::Known(value));
        }
        // All ways to name one constant give one symbol, so that the arrays have one type.
        let tokens = match self.const_at(env, argument) {
            Some(id) if self.constant(id)?.0 == Ty::Scalar(ty) => {
                self.hoist_item(id, &Ty::Scalar(ty))
            }
            _ => None,
        };
        let tokens = tokens.unwrap_or_else(|| self.hoist(env.scope, argument, &Ty::Scalar(ty)));
        Ok(self.symbol(tokens))
    }

    /// The value of an integer expression of type `expected`, where that is beyond doubt.
    pub fn evaluate(
        &mut self,
        env: &Env,
        expression: &Expr,
        expected: Option<Scalar>,
    ) -> Option<Evaluated> {
        let evaluate = |this: &mut Self| Ok(this.exact(env, unwrapped(expression), expected));
        let (value, ty) = self.deeper(expression, evaluate).ok()??;
        // Overflow is an error that rustc reports better.
        let ty = ty.or(expected);
        ty.is_none_or(|ty| (is_integer(ty) || ty == Scalar::Bool) && wrap(value, ty) == value)
            .then_some((value, ty))
    }

    fn exact(&mut self, env: &Env, expr: &Expr, expected: Option<Scalar>) -> Option<Evaluated> {
        match expr {
            Expr::Lit(literal) => match &literal.lit {
                Lit::Int(int) if int.suffix().ends_with("128") => None,
                Lit::Int(int) => Some((int.base10_parse().ok()?, Scalar::named(int.suffix()))),
                Lit::Byte(byte) => Some((byte.value().into(), Some(Scalar::U8))),
                Lit::Bool(boolean) => Some((boolean.value.into(), Some(Scalar::Bool))),
                _ => None,
            },
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
                let (value, ty) = self.evaluate(env, &unary.expr, expected)?;
                Some((value.checked_neg()?, ty))
            }
            Expr::Cast(cast) => {
                let Ty::Scalar(ty) = self.ty(env, &cast.ty).ok()? else { return None };
                Some((wrap(self.evaluate(env, &cast.expr, None)?.0, ty), Some(ty)))
            }
            Expr::Binary(binary) => {
                let (a, ty) = self.evaluate(env, &binary.left, expected)?;
                let is_shift = matches!(binary.op, BinOp::Shl(_) | BinOp::Shr(_));
                let (b, other) = self.evaluate(env, &binary.right, ty.filter(|_| !is_shift))?;
                let amount = |ty| u32::try_from(b).ok().filter(|&b| b < classify(ty).1);
                let value = match binary.op {
                    BinOp::Add(_) => a.checked_add(b)?,
                    BinOp::Sub(_) => a.checked_sub(b)?,
                    BinOp::Mul(_) => a.checked_mul(b)?,
                    BinOp::Div(_) => a.checked_div(b)?,
                    BinOp::Rem(_) => a.checked_rem(b)?,
                    BinOp::BitAnd(_) => a & b,
                    BinOp::BitOr(_) => a | b,
                    BinOp::BitXor(_) => a ^ b,
                    BinOp::Shl(_) => wrap(a << amount(ty?)?, ty?),
                    BinOp::Shr(_) => a >> amount(ty?)?,
                    _ => return None,
                };
                Some((value, if is_shift { ty } else { ty.or(other) }))
            }
            Expr::Path(path) => {
                if let Some(id) = self.const_at(env, expr) {
                    return match self.constant(id).ok()? {
                        (Ty::Scalar(ty), value) => Some((value?, Some(ty))),
                        _ => None,
                    };
                }
                let (Ty::Scalar(owner), name) = self.owner(env, path).ok()?? else { return None };
                if path.qself.as_ref().is_some_and(|qself| qself.position > 0) {
                    return None;
                }
                let ty = if name == "BITS" { Scalar::U32 } else { owner };
                Some((integer_constant(owner, &name)?, Some(ty)))
            }
            _ => None,
        }
    }

    /// The constant, declared in a `#[kernels]` module, that the expression names.
    fn const_at(&mut self, env: &Env, expression: &Expr) -> Option<ConstId> {
        let Expr::Path(path) = expression else { return None };
        if self.const_parameter(env, expression).is_some() {
            return None;
        }
        let item = match self.find(env.scope, &segments(&path.path), Namespace::Value) {
            Found::Item(item) if path.qself.is_none() => item,
            _ => {
                let (owner, name) = self.owner(env, path).ok()??;
                let is_qualified = path.qself.as_ref().is_some_and(|qself| qself.position > 0);
                if is_qualified || matches!(owner, Ty::Scalar(ty) if is_std_constant(ty, &name)) {
                    return None;
                }
                self.members(env.scope, &name).into_iter().find_map(|member| {
                    let ScopeKind::Impl(id) = self.scopes[member.scope.0].kind else { return None };
                    let header = self.impl_header(id).ok()?;
                    (header.of_trait.is_none() && header.owner == owner).then_some(member.item)
                })?
            }
        };
        match item {
            Item::Const(id) => Some(id),
            _ => None,
        }
    }

    /// Splits `Type::name` or `<Type>::name`, if kernels know the type and it is written in full.
    fn owner(&mut self, env: &Env, path: &syn::ExprPath) -> Result<Option<(Ty, String)>> {
        let mut prefix = path.path.clone();
        let Some(last) = prefix.segments.pop() else { return Ok(None) };
        prefix.segments.pop_punct();
        let owner = match &path.qself {
            Some(qself) => self.ty(env, &qself.ty)?,
            None if prefix.segments.is_empty() => return Ok(None),
            None => self.ty(env, &syn::TypePath { qself: None, path: prefix }.into())?,
        };
        Ok(Some((owner, last.value().ident.unraw().to_string())))
    }

    fn const_parameter(&self, env: &Env, expression: &Expr) -> Option<usize> {
        let Expr::Path(path) = expression else { return None };
        self.generic_named(env, &path.path.get_ident()?.unraw().to_string(), Namespace::Value)
    }
}

/// The expression inside any parentheses or braces.
fn unwrapped(mut expression: &Expr) -> &Expr {
    loop {
        expression = match expression {
            Expr::Paren(inner) => &inner.expr,
            Expr::Group(inner) => &inner.expr,
            Expr::Block(inner) => match &inner.block.stmts[..] {
                [syn::Stmt::Expr(only, None)] => only,
                _ => return expression,
            },
            _ => return expression,
        }
    }
}
