//! Copy propagation, common subexpressions and algebraic identities.

use std::collections::HashMap;
use std::mem::{self, Discriminant};

use crate::analysis::scoped::Scoped;
use crate::arithmetic;
use crate::kernel::{
    BinaryOp, Builtin, Check, Expr, Kernel, Mem, Scalar, Step, Stmt, Symbol, UnaryOp, Value, Var,
    walk,
};

pub fn run(kernel: &mut Kernel) {
    let body = mem::take(&mut kernel.body);
    let mut pass = Simplify {
        kernel,
        aliases: HashMap::new(),
        literals: HashMap::new(),
        available: Scoped::default(),
        contents: Scoped::default(),
        checked: Scoped::default(),
    };
    pass.kernel.body = pass.list(body);
}

/// Equal for two expressions that give the same value.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Literal(u64),
    Constant(Symbol),
    Builtin(Builtin, usize),
    Len(Mem),
    Load(Mem, Vec<Step>),
    Operation(Discriminant<Expr>, &'static str, [Value; 3]),
}

struct Simplify<'a> {
    kernel: &'a mut Kernel,
    aliases: HashMap<Value, Value>,
    literals: HashMap<Value, u64>,
    available: Scoped<(Scalar, Key), Value>,
    /// The value that a variable is known to hold here.
    contents: Scoped<Var, Option<Value>>,
    checked: Scoped<Check, ()>,
}

impl Simplify<'_> {
    fn list(&mut self, stmts: Vec<Stmt>) -> Vec<Stmt> {
        let marks = (self.available.mark(), self.contents.mark(), self.checked.mark());
        let mut out = Vec::new();
        self.append(stmts, &mut out);
        self.available.rewind(marks.0);
        self.contents.rewind(marks.1);
        self.checked.rewind(marks.2);
        out
    }

    fn append(&mut self, stmts: Vec<Stmt>, out: &mut Vec<Stmt>) {
        for mut stmt in stmts {
            if matches!(out.last(), Some(Stmt::Break(_))) {
                return;
            }
            for operand in stmt.operands_mut() {
                *operand = self.aliases.get(operand).copied().unwrap_or(*operand);
            }
            match stmt {
                Stmt::Let(value, expr) => self.define(value, expr, out),
                Stmt::Set(var, value) => {
                    self.contents.insert(var, Some(value));
                    out.push(stmt);
                }
                Stmt::Check(check, ..) => {
                    if self.checked.get(&check).is_none() {
                        self.checked.insert(check, ());
                        out.push(stmt);
                    }
                }
                Stmt::If(condition, then, otherwise) if self.literals.contains_key(&condition) => {
                    self.append(if self.literals[&condition] != 0 { then } else { otherwise }, out);
                }
                _ => {
                    if let Stmt::Loop(_, body) = &stmt {
                        self.forget_what_is_set_in(body);
                    }
                    for list in stmt.lists_mut() {
                        *list = self.list(mem::take(list));
                    }
                    // An arm that breaks has no bearing on what follows its branch.
                    let is_branch = matches!(stmt, Stmt::If(..));
                    for list in stmt.lists() {
                        if !(is_branch && matches!(list.last(), Some(Stmt::Break(_)))) {
                            self.forget_what_is_set_in(list);
                        }
                    }
                    out.push(stmt);
                }
            }
        }
    }

    fn forget_what_is_set_in(&mut self, stmts: &[Stmt]) {
        walk(stmts, &mut |stmt| {
            if let Stmt::Set(var, _) = stmt {
                self.contents.insert(*var, None);
            }
        });
    }

    fn define(&mut self, value: Value, expr: Expr, out: &mut Vec<Stmt>) {
        let ty = self.kernel.type_of(value);
        let expr =
            self.of_floats(ty, &expr).map_or_else(|| self.cheaper(ty, expr, out), Expr::Literal);
        let key = self.key(&expr).map(|key| (ty, key));
        let known = key.as_ref().and_then(|key| self.available.get(key));
        if let Some(same) = self.identity(ty, &expr).or(known) {
            if self.kernel.values[same.0].name.is_none() {
                self.kernel.values[same.0].name = self.kernel.values[value.0].name.clone();
            }
            if let Some(site) = self.kernel.conditions.remove(&value) {
                self.kernel.conditions.entry(same).or_insert(site);
            }
            self.aliases.insert(value, same);
            return;
        }
        match expr {
            Expr::Literal(bits) => _ = self.literals.insert(value, bits),
            Expr::Read(var) => self.contents.insert(var, Some(value)),
            _ => {}
        }
        if let Some(key) = key {
            self.available.insert(key, value);
        }
        out.push(Stmt::Let(value, expr));
    }

    /// The negation or the comparison of float literals, as in the assertion of `clamp(-1.0, 1.0)`.
    fn of_floats(&self, ty: Scalar, expr: &Expr) -> Option<u64> {
        let known = |value| {
            self.literals.get(&value).copied().filter(|_| self.kernel.type_of(value).is_float())
        };
        match *expr {
            Expr::Unary(UnaryOp::Neg, a) => Some(arithmetic::unary(UnaryOp::Neg, ty, known(a)?)),
            Expr::Compare(op, a, b) => {
                Some(arithmetic::compare(op, self.kernel.type_of(a), known(a)?, known(b)?).into())
            }
            _ => None,
        }
    }

    /// Turns unsigned division by a power of two into bit operations.
    fn cheaper(&mut self, ty: Scalar, expr: Expr, out: &mut Vec<Stmt>) -> Expr {
        let Expr::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), a, b) = expr else { return expr };
        let divisor = self.literals.get(&b).copied().unwrap_or(0);
        if !ty.is_unsigned() || !divisor.is_power_of_two() {
            return expr;
        }
        let (op, bits) = match op {
            BinaryOp::Div => (BinaryOp::Shr, divisor.ilog2().into()),
            _ => (BinaryOp::And, divisor - 1),
        };
        let literal = self.kernel.fresh_value(ty);
        self.define(literal, Expr::Literal(bits), out);
        Expr::Binary(op, a, self.aliases.get(&literal).copied().unwrap_or(literal))
    }

    /// An earlier value that the expression is bound to equal.
    fn identity(&self, ty: Scalar, expr: &Expr) -> Option<Value> {
        use BinaryOp::{Add, And, Mul, Or, Shl, Shr, Sub, Xor};
        let is = |value, bits| self.literals.get(&value) == Some(&bits);
        match *expr {
            Expr::Read(var) => self.contents.get(&var).flatten(),
            Expr::Cast(a) | Expr::Bitcast(a) if self.kernel.type_of(a) == ty => Some(a),
            Expr::Select(condition, a, b) if a == b || is(condition, 1) => Some(a),
            Expr::Select(condition, _, b) if is(condition, 0) => Some(b),
            Expr::Binary(op, a, b) if ty.int_range().is_some() => match op {
                Add | Sub | Or | Xor | Shl | Shr if is(b, 0) => Some(a),
                Add | Or | Xor if is(a, 0) => Some(b),
                Mul if is(b, 1) => Some(a),
                Mul if is(a, 1) => Some(b),
                And if ty == Scalar::Bool && is(b, 1) => Some(a),
                And if ty == Scalar::Bool && is(a, 1) => Some(b),
                _ => None,
            },
            _ => None,
        }
    }

    fn key(&self, expr: &Expr) -> Option<Key> {
        let operation = |name, operands| Key::Operation(mem::discriminant(expr), name, operands);
        Some(match *expr {
            Expr::Literal(bits) => Key::Literal(bits),
            Expr::Constant(symbol) => Key::Constant(symbol),
            Expr::Builtin(builtin, axis) => Key::Builtin(builtin, axis),
            Expr::Len(mem) => Key::Len(mem),
            Expr::Load(ref place) if self.kernel.is_read_only(place.mem) => {
                Key::Load(place.mem, place.path.clone())
            }
            Expr::Load(_) | Expr::LoadIf(..) | Expr::Read(_) => return None,
            Expr::Unary(op, a) => operation(op.name(), [a; 3]),
            Expr::Binary(op, a, b) => operation(op.name(), [a, b, b]),
            Expr::Compare(op, a, b) => operation(op.name(), [a, b, b]),
            Expr::MulAdd(a, b, c) | Expr::Select(a, b, c) => operation("", [a, b, c]),
            Expr::Cast(a) | Expr::Bitcast(a) | Expr::Word(a) => operation("", [a; 3]),
        })
    }
}
