//! Constants. Plain integer arithmetic is evaluated here, and the rest is left to rustc.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::{BinOp, Expr, Lit, Result, UnOp};

use super::ty::{Shape, Ty, classify, integer_constant, is_integer, wrap};
use super::{ConstId, Env, Found, Item, Namespace, Program, fail, segments};
use crate::ir::{Scalar, Symbol};

/// An exact integer, with its type if the expression shows it.
type Evaluated = (i128, Option<Scalar>);

impl Program {
    /// A constant's type, and its value if that is an integer which is beyond doubt.
    pub fn constant(&mut self, id: ConstId) -> Result<(Ty, Option<i128>)> {
        let item = &self.consts[id.0];
        let (name, syntax, value) = (item.name.clone(), item.ty.clone(), item.value.clone());
        let env = Env::from(item.scope);
        let resolve = |this: &mut Self| match this.ty(&env, &syntax)? {
            ty if !is_nameable(&ty) => fail(&syntax, "kernels cannot use a constant of this type"),
            ty @ Ty::Scalar(scalar) => {
                Ok((ty, this.evaluate(&env, &value, Some(scalar)).map(|(value, _)| value)))
            }
            ty => Ok((ty, None)),
        };
        self.memoised(name, |this| &mut this.consts[id.0].resolved, resolve)
    }

    pub fn written_value(&self, id: ConstId) -> &syn::Expr {
        &self.consts[id.0].value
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
        match self.const_argument(env, len, Scalar::Usize)? {
            Ty::Known(..=0) => fail(len, "an array in a kernel needs at least one element"),
            len => Ok(len),
        }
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
            Some(id) if self.constant(id)?.0 == Ty::Scalar(ty) => self.hoist_item(id, ty),
            _ => self.hoist(env.scope, argument, &Ty::Scalar(ty)),
        };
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
                Lit::Int(int) => Some((int.base10_parse().ok()?, Scalar::named(int.suffix()))),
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
                self.associated_constant(env, path, &owner, &name).ok()??.item
            }
        };
        match item {
            Item::Const(id) => Some(id),
            _ => None,
        }
    }

    /// Splits `Type::name` or `<Type>::name`, if the type is one that kernels know.
    pub fn owner(&mut self, env: &Env, path: &syn::ExprPath) -> Result<Option<(Ty, String)>> {
        let mut prefix = segments(&path.path);
        let Some(name) = prefix.pop() else { return Ok(None) };
        let owner = match &path.qself {
            Some(qself) => Some(self.ty(env, &qself.ty)?),
            None if prefix.is_empty() => None,
            None => self.named_ty(env, &prefix, None, &path.path)?,
        };
        Ok(owner.map(|owner| (owner, name)))
    }

    fn const_parameter(&self, env: &Env, expression: &Expr) -> Option<usize> {
        let Expr::Path(path) = expression else { return None };
        self.generic_named(env, &path.path.get_ident()?.unraw().to_string(), Namespace::Value)
    }
}

/// Whether [`Program::rust_type`] can write the type as that of a constant.
fn is_nameable(ty: &Ty) -> bool {
    match ty {
        Ty::Compound(Shape::Shared | Shape::Iter, _) | Ty::Never => false,
        Ty::Compound(_, parts) => parts.iter().all(is_nameable),
        _ => true,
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
