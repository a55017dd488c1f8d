//! Unary and binary operators, and `as`.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{BinOp, Result, UnOp};

use super::tree::{Expr, Kind, Operator, operator_trait};
use super::{Checker, Hint, quoting};
use crate::ir::{BinaryOp, CompareOp, UnaryOp};
use crate::resolve::fail;
use crate::resolve::ty::{BOOL, Shape, Ty};
use crate::solve::{Class, Verdict};

/// An operator in the source.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub operands: &'a [&'a syn::Expr],
    pub span: Span,
}

/// The right side of an operator. The left one may tell what is expected of it.
pub enum Operand<'a> {
    Written(&'a syn::Expr),
    Checked(Expr),
}

impl Checker<'_> {
    pub(super) fn unary(&mut self, unary: &syn::ExprUnary, hint: Hint<'_>) -> Result<Expr> {
        let span = unary.op.span();
        let (op, of_trait) = match unary.op {
            UnOp::Neg(_) => (UnaryOp::Neg, "Neg"),
            UnOp::Not(_) => (UnaryOp::Not, "Not"),
            _ => {
                let operand = self.expr(&unary.expr)?;
                let ty = self.known(&operand.ty, span)?;
                return match self.deref_step(&ty, span) {
                    Some(ty) => Ok(Expr::new(Kind::Deref(Box::new(operand)), ty, span)),
                    None => fail(unary, format!("{} is not a reference", self.show(&ty))),
                };
            }
        };
        let operand =
            self.hinted(&unary.expr, if let Hint::Cast(_) = hint { hint } else { Hint::None })?;
        let (operand, ty) = match self.number_behind(&operand.ty, 1)? {
            Some(ty) => (dereferenced(operand, &ty, self), ty),
            None if self.outside_with_type(&operand.ty).is_some() => {
                let ty = operand.ty.clone();
                (operand, ty)
            }
            None => {
                self.confirm_operand(&unary.expr, &operand);
                let ty = self.project((of_trait, 0), vec![operand.ty.clone()], span);
                (operand, ty)
            }
        };
        let kind = match (op, &operand.kind) {
            (UnaryOp::Neg, Kind::Integer(value)) => Kind::Integer(value.wrapping_neg()),
            (UnaryOp::Neg, Kind::Float(digits)) if !digits.starts_with('-') => {
                Kind::Float(format!("-{digits}"))
            }
            _ => Kind::Unary(op, Box::new(operand)),
        };
        Ok(Expr::new(kind, ty, span))
    }

    pub(super) fn binary(&mut self, binary: &syn::ExprBinary) -> Result<Expr> {
        let left = self.expr(&binary.left)?;
        let site = Site { operands: &[&binary.left, &binary.right], span: binary.op.span() };
        let right = Operand::Written(&binary.right);
        match operator(binary.op) {
            None => self.lazy(left, binary),
            Some((Operator::Compare(op), _)) => self.comparison(op, left, right, site),
            Some((Operator::Arithmetic(op), assigns)) => {
                let can_fault =
                    matches!(op, BinaryOp::Div | BinaryOp::Rem) && !self.table.in_prelude;
                self.arithmetic(op, assigns, left, right, site)
                    .map(|it| if can_fault { quoting(it, binary) } else { it })
            }
        }
    }

    fn lazy(&mut self, left: Expr, binary: &syn::ExprBinary) -> Result<Expr> {
        let (left, right) = (self.coerce(left, &BOOL)?, self.expect(&binary.right, &BOOL)?);
        let and = matches!(binary.op, BinOp::And(_));
        let kind = Kind::Lazy { and, left: Box::new(left), right: Box::new(right) };
        Ok(Expr::new(kind, BOOL, binary.op.span()))
    }

    /// The number, `bool` or `char` that the type is, behind up to so many references.
    fn number_behind(&mut self, ty: &Ty, references: usize) -> Result<Option<Ty>> {
        let ty = if self.table.is_unknown(ty) { self.current(ty)? } else { self.table.head(ty) };
        if let Some(target) = ty.referent().filter(|_| references > 0) {
            return self.number_behind(target, references - 1);
        }
        // The prelude's generic numbers take literals, and every operator.
        let is_generic = self.table.in_prelude
            && matches!(ty, Ty::Param(_) | Ty::Compound(Shape::Projection(..), _))
            && self.verdict("Primitive", [ty.clone()]) == Verdict::Yes;
        Ok((is_generic || self.table.is_primitive(&ty)).then_some(ty))
    }

    /// The operands, if both are numbers or references to numbers, each as its number. Otherwise the
    /// operator is a trait's, and this requires that.
    fn operands(
        &mut self,
        of_trait: &str,
        left: Expr,
        right: Operand<'_>,
        site: Site<'_>,
    ) -> Result<([Expr; 2], bool)> {
        let references = if of_trait.starts_with("Partial") { usize::MAX } else { 1 };
        let own = self.number_behind(&left.ty, references)?;
        let wanted = self.table.fresh(Class::Any);
        if own.is_none() && !self.table.is_unknown(&left.ty) {
            self.require(of_trait, [left.ty.clone(), wanted.clone()], site.span);
            self.settle()?;
        }
        let right = match right {
            Operand::Written(right) => self.hinted(right, Hint::Type(&wanted))?,
            Operand::Checked(right) => right,
        };
        let other = self.number_behind(&right.ty, references)?;
        // A constant from outside takes its type from the other side.
        let [is_left_open, is_right_open] =
            [&left, &right].map(|it| self.outside_with_type(&it.ty).is_some());
        let is_right_open = is_right_open
            || references > 1 && self.table.is_unknown(&right.ty) && left.ty.parts().is_none();
        let is_plain = (own.is_some() || is_left_open) && (other.is_some() || is_right_open);
        if is_plain || left.ty == Ty::Never || right.ty == Ty::Never {
            let [a, b] = [own.unwrap_or(left.ty.clone()), other.unwrap_or(right.ty.clone())];
            if !of_trait.starts_with("Sh") {
                self.unify(right.at.span, &a, &b)?;
            }
            let is_assigned = of_trait.ends_with("Assign");
            let right = if is_assigned { right } else { dereferenced(right, &b, self) };
            return Ok(([dereferenced(left, &a, self), right], true));
        }
        self.confirm_operand(site.operands[0], &left);
        self.confirm_operand(site.operands[1], &right);
        let right = self.coerce(right, &wanted)?;
        self.require(of_trait, [left.ty.clone(), right.ty.clone()], site.span);
        Ok(([left, right], false))
    }

    fn confirm_operand(&mut self, written: &syn::Expr, operand: &Expr) {
        self.node(written).ty = Some(operand.ty.clone());
    }

    pub(super) fn comparison(
        &mut self,
        op: CompareOp,
        left: Expr,
        right: Operand<'_>,
        site: Site<'_>,
    ) -> Result<Expr> {
        let of_trait =
            if matches!(op, CompareOp::Eq | CompareOp::Ne) { "PartialEq" } else { "PartialOrd" };
        let [left, right] = self.operands(of_trait, left, right, site)?.0.map(Box::new);
        Ok(Expr::new(Kind::Binary(Operator::Compare(op), left, right), BOOL, site.span))
    }

    fn arithmetic(
        &mut self,
        op: BinaryOp,
        assigns: bool,
        left: Expr,
        right: Operand<'_>,
        site: Site<'_>,
    ) -> Result<Expr> {
        let (of_trait, _) = operator_trait(op, assigns);
        let (operands, is_plain) = self.operands(&of_trait, left, right, site)?;
        let [left, right] = operands.map(Box::new);
        if assigns {
            return Ok(Expr::new(Kind::Update(op, left, right), Ty::unit(), site.span));
        }
        let ty = match is_plain {
            true => left.ty.clone(),
            false => {
                self.project((&of_trait, 0), vec![left.ty.clone(), right.ty.clone()], site.span)
            }
        };
        Ok(Expr::new(Kind::Binary(Operator::Arithmetic(op), left, right), ty, site.span))
    }

    pub(super) fn cast(&mut self, cast: &syn::ExprCast) -> Result<Expr> {
        let ty = self.written_ty(&cast.ty)?;
        let head = self.current(&ty)?;
        if head.parts().is_some_and(|(shape, _)| !matches!(shape, Shape::Projection(..))) {
            // A cast gives a value, even where it changes nothing.
            let value = self.expect(&cast.expr, &ty)?;
            return Ok(value.wrap(ty, |value| Kind::Sequence(vec![*value])));
        }
        let operand = self.hinted(&cast.expr, Hint::Cast(&head))?;
        self.cast_outside_constant(&operand, &head);
        Ok(Expr::new(Kind::Cast(Box::new(operand)), ty, cast.as_token.span))
    }
}

/// The number behind any references.
fn dereferenced(mut expr: Expr, number: &Ty, checker: &Checker<'_>) -> Expr {
    while let Some(target) = checker.table.head(&expr.ty).referent() {
        expr = expr.wrap(target.clone(), Kind::Deref);
    }
    Expr { ty: if expr.ty == Ty::Never { Ty::Never } else { number.clone() }, ..expr }
}

/// The operator and whether it assigns, or `None` for `&&` and `||`.
fn operator(op: BinOp) -> Option<(Operator, bool)> {
    let compare = |op| Some((Operator::Compare(op), false));
    let arithmetic = match op {
        BinOp::Eq(_) => return compare(CompareOp::Eq),
        BinOp::Ne(_) => return compare(CompareOp::Ne),
        BinOp::Lt(_) => return compare(CompareOp::Lt),
        BinOp::Le(_) => return compare(CompareOp::Le),
        BinOp::Gt(_) => return compare(CompareOp::Gt),
        BinOp::Ge(_) => return compare(CompareOp::Ge),
        BinOp::Add(_) => (BinaryOp::Add, false),
        BinOp::Sub(_) => (BinaryOp::Sub, false),
        BinOp::Mul(_) => (BinaryOp::Mul, false),
        BinOp::Div(_) => (BinaryOp::Div, false),
        BinOp::Rem(_) => (BinaryOp::Rem, false),
        BinOp::BitAnd(_) => (BinaryOp::And, false),
        BinOp::BitOr(_) => (BinaryOp::Or, false),
        BinOp::BitXor(_) => (BinaryOp::Xor, false),
        BinOp::Shl(_) => (BinaryOp::Shl, false),
        BinOp::Shr(_) => (BinaryOp::Shr, false),
        BinOp::AddAssign(_) => (BinaryOp::Add, true),
        BinOp::SubAssign(_) => (BinaryOp::Sub, true),
        BinOp::MulAssign(_) => (BinaryOp::Mul, true),
        BinOp::DivAssign(_) => (BinaryOp::Div, true),
        BinOp::RemAssign(_) => (BinaryOp::Rem, true),
        BinOp::BitAndAssign(_) => (BinaryOp::And, true),
        BinOp::BitOrAssign(_) => (BinaryOp::Or, true),
        BinOp::BitXorAssign(_) => (BinaryOp::Xor, true),
        BinOp::ShlAssign(_) => (BinaryOp::Shl, true),
        BinOp::ShrAssign(_) => (BinaryOp::Shr, true),
        _ => return None,
    };
    Some((Operator::Arithmetic(arithmetic.0), arithmetic.1))
}
