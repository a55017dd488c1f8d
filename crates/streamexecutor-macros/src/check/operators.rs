//! Unary and binary operators, and `as`.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{BinOp, Error, Result, UnOp};

use super::choice::Candidate;
use super::decisions::Name;
use super::infer::Class;
use super::tree::{Definition, Expr, Kind, Operator};
use super::{Checker, borrow, quoting};
use crate::ir::{BinaryOp, CompareOp, UnaryOp};
use crate::resolve::ty::{BOOL, Shape, Ty};
use crate::resolve::{Trait, fail};

/// An operator in the source.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub operands: &'a [&'a syn::Expr],
    pub span: Span,
}

impl Checker<'_> {
    pub(super) fn unary(&mut self, unary: &syn::ExprUnary, hint: Option<&Ty>) -> Result<Expr> {
        let span = unary.op.span();
        let op = match unary.op {
            UnOp::Neg(_) => UnaryOp::Neg,
            UnOp::Not(_) => UnaryOp::Not,
            _ => {
                let operand = self.expr(&unary.expr)?;
                return match self.known(&operand.ty, span)?.target() {
                    Some(ty) => Ok(Expr::new(Kind::Deref(Box::new(operand)), ty.clone(), span)),
                    None => fail(unary, format!("{} is not a reference", self.show(&operand.ty))),
                };
            }
        };
        let operand = self.expr_cast_to(&unary.expr, hint)?;
        if self.is_overloaded(&operand.ty) {
            let site = Site { operands: &[&unary.expr], span };
            return self.overloaded(op.name(), vec![operand], site);
        }
        let operand = self.behind_references(operand);
        let ty = operand.ty.clone();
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
        let span = binary.op.span();
        let site = Site { operands: &[&binary.left, &binary.right], span };
        let (left, right) = (self.expr(&binary.left)?, self.expr(&binary.right)?);
        let Some((operator, assigns)) = operator(binary.op) else {
            let (left, right) = (self.coerce(left, &BOOL)?, self.coerce(right, &BOOL)?);
            let and = matches!(binary.op, BinOp::And(_));
            let kind = Kind::Lazy { and, left: Box::new(left), right: Box::new(right) };
            return Ok(Expr::new(kind, BOOL, span));
        };
        match operator {
            Operator::Compare(op) => self.comparison(op, left, right, site),
            Operator::Arithmetic(op @ (BinaryOp::Div | BinaryOp::Rem)) => {
                Ok(quoting(self.arithmetic(op, assigns, left, right, site)?, binary))
            }
            Operator::Arithmetic(op) => self.arithmetic(op, assigns, left, right, site),
        }
    }

    pub(super) fn comparison(
        &mut self,
        op: CompareOp,
        mut left: Expr,
        mut right: Expr,
        site: Site<'_>,
    ) -> Result<Expr> {
        let is_equality = matches!(op, CompareOp::Eq | CompareOp::Ne);
        if is_equality && (self.is_overloaded(&left.ty) || self.is_overloaded(&right.ty)) {
            self.confirm_operands(&[&left, &right], site);
            // Two references compare as what they refer to, unless an `impl` is for them.
            loop {
                let types = [&left.ty, &right.ty].map(|ty| self.table.head(ty));
                let fitting = self.implementing("PartialEq", "eq", &types);
                if !fitting.is_empty() {
                    return self.equality(op, fitting, [left, right], site);
                }
                match types.each_ref().map(Ty::parts) {
                    [Some((Shape::Ref { .. }, [a])), Some((Shape::Ref { .. }, [b]))] => {
                        left = left.wrap(a.clone(), Kind::Deref);
                        right = right.wrap(b.clone(), Kind::Deref);
                    }
                    _ => break self.unify(right.at.span, &left.ty, &right.ty)?,
                }
            }
        }
        let (left, right) = (self.behind_references(left), self.behind_references(right));
        self.unify(right.at.span, &left.ty, &right.ty)?;
        let kind = Kind::Binary(Operator::Compare(op), Box::new(left), Box::new(right));
        Ok(Expr::new(kind, BOOL, site.span))
    }

    /// `==` or `!=` by one of the user's implementations of `eq`, or by the `ne` beside it.
    fn equality(
        &mut self,
        op: CompareOp,
        mut candidates: Vec<Candidate>,
        operands: [Expr; 2],
        site: Site<'_>,
    ) -> Result<Expr> {
        let types = operands.each_ref().map(|operand| operand.ty.clone());
        let own_ne = self.implementing("PartialEq", "ne", &types);
        let mut name = "eq";
        if op == CompareOp::Ne && !own_ne.is_empty() {
            (name, candidates) = ("ne", own_ne);
        }
        let operands = operands.map(|operand| borrow(operand, false)).into();
        let result = self.operator_call("PartialEq", name, candidates, &types, operands, site)?;
        Ok(match (op, name) {
            (CompareOp::Ne, "eq") => result.wrap(BOOL, |equal| Kind::Unary(UnaryOp::Not, equal)),
            _ => result,
        })
    }

    fn arithmetic(
        &mut self,
        op: BinaryOp,
        assigns: bool,
        left: Expr,
        right: Expr,
        site: Site<'_>,
    ) -> Result<Expr> {
        if self.is_overloaded(&left.ty) || self.is_overloaded(&right.ty) {
            let bitwise = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
            let (prefix, suffix) =
                (if bitwise { "bit" } else { "" }, if assigns { "_assign" } else { "" });
            return self.overloaded(
                &format!("{prefix}{}{suffix}", op.name()),
                vec![left, right],
                site,
            );
        }
        let by_reference = self.table.head(&right.ty).target().is_some();
        let (left, right) = (self.behind_references(left), self.behind_references(right));
        let span = site.span;
        let elements = [&left.ty, &right.ty].map(|ty| self.program.vector_element(ty));
        let mut ty = left.ty.clone();
        match elements {
            [Some(element), None] => self.unify(right.at.span, &element, &right.ty)?,
            [None, Some(element)] => {
                self.unify(left.at.span, &element, &left.ty)?;
                ty = right.ty.clone();
            }
            _ if matches!(op, BinaryOp::Shl | BinaryOp::Shr) => {}
            _ => self.unify(right.at.span, &left.ty, &right.ty)?,
        }
        let (left, right) = (Box::new(left), Box::new(right));
        Ok(match assigns {
            true => Expr::new(Kind::Update(op, left, right, by_reference), Ty::unit(), span),
            false => Expr::new(Kind::Binary(Operator::Arithmetic(op), left, right), ty, span),
        })
    }

    /// Operators take references to numbers as they take numbers.
    fn behind_references(&mut self, mut expr: Expr) -> Expr {
        loop {
            expr.ty = self.table.head(&expr.ty);
            match expr.ty.parts() {
                Some((Shape::Ref { .. }, [target])) => {
                    let target = target.clone();
                    expr = expr.wrap(target, Kind::Deref);
                }
                _ => return expr,
            }
        }
    }

    /// Whether this is a struct of the user's, or a reference to one.
    fn is_overloaded(&mut self, ty: &Ty) -> bool {
        match self.table.head(ty) {
            Ty::Compound(Shape::Ref { .. }, target) => self.is_overloaded(&target[0]),
            ty => matches!(ty, Ty::Struct(_)) && self.program.vector_element(&ty).is_none(),
        }
    }

    /// Calls the method of an operator trait that a module implements for these operands.
    fn overloaded(&mut self, name: &str, mut operands: Vec<Expr>, site: Site<'_>) -> Result<Expr> {
        self.confirm_operands(&operands.iter().collect::<Vec<_>>(), site);
        let types: Vec<_> = operands.iter().map(|operand| operand.ty.clone()).collect();
        if let Some(Trait::Library(of_trait)) = Trait::library(name)
            && let candidates = self.implementing(of_trait, name, &types)
            && !candidates.is_empty()
        {
            if name.ends_with("_assign") {
                let left = operands.remove(0);
                operands.insert(0, borrow(left, true));
            }
            return self.operator_call(of_trait, name, candidates, &types, operands, site);
        }
        let types: Vec<_> = types.iter().map(|ty| self.show(ty)).collect();
        let message = format!(
            "kernels know no `{name}` for {}; implement the operator's trait inside the module",
            types.join(" and ")
        );
        Err(Error::new(site.span, message))
    }

    fn confirm_operands(&mut self, operands: &[&Expr], site: Site<'_>) {
        for (node, operand) in site.operands.iter().zip(operands) {
            self.node(node).ty = Some(operand.ty.clone());
        }
    }

    /// The methods of this name in implementations of an operator's trait for these operands.
    fn implementing(&mut self, of_trait: &'static str, name: &str, types: &[Ty]) -> Vec<Candidate> {
        let mut candidates = self.implementations(name);
        candidates.retain(|candidate| match &candidate.definition {
            Definition::Trait(owner, of) if of.id == Trait::Library(of_trait) => {
                let mut pairs = [owner].into_iter().chain(&of.arguments).zip(types);
                pairs.all(|(wanted, found)| self.table.could_be(wanted, found))
            }
            _ => false,
        });
        candidates
    }

    fn operator_call(
        &mut self,
        of_trait: &'static str,
        name: &str,
        candidates: Vec<Candidate>,
        types: &[Ty],
        operands: Vec<Expr>,
        site: Site<'_>,
    ) -> Result<Expr> {
        let name = syn::Ident::new(name, site.span);
        let callees = candidates.into_iter().map(|c| self.instantiate(c, &name, None));
        let callees = callees.collect::<Result<_>>()?;
        let (call, result) = self.choose(callees, operands, site.span)?;
        let of_trait = self.program.library_trait(of_trait, &types[1..]);
        let meant = Definition::Trait(types[0].clone(), of_trait);
        self.decide(Name::Operator(call, meant));
        Ok(result)
    }

    pub(super) fn cast(&mut self, cast: &syn::ExprCast) -> Result<Expr> {
        let ty = self.written_ty(&cast.ty)?;
        let operand = self.expr_cast_to(&cast.expr, Some(&ty))?;
        if !matches!(ty, Ty::Scalar(_) | Ty::Param(_)) && self.table.class(&ty) != Some(Class::Any)
        {
            // A cast gives a value, even where it changes nothing.
            let value = self.coerce(operand, &ty)?;
            return Ok(value.wrap(ty, |value| Kind::Sequence(vec![*value])));
        }
        self.cast_outside_constant(&operand, &ty);
        Ok(Expr::new(Kind::Cast(Box::new(operand)), ty, cast.as_token.span))
    }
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
