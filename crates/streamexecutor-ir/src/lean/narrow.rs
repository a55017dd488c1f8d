//! Computes indices and counters as `i32`s, where the launch shows that they fit.
//!
//! The C then says that they do not overflow. Without that, a compiler could not tell that `x[i + 1]`
//! follows `x[i]`, and would neither fold the offset nor merge the two.

use std::collections::{HashMap, HashSet};

use super::claims::Claims;
use super::proof::Goal;
use crate::analysis::{Dependence, Hints};
use crate::kernel::{
    BinaryOp, Check, Expr, Kernel, Label, Node, Scalar, Stmt, Value, Var, retain, walk,
};

/// The values that fit, of those that an index, a comparison or a division is made from.
pub fn chosen(
    kernel: &Kernel,
    fits: &HashMap<Value, Vec<Goal>>,
    rare: &HashSet<Label>,
    claims: &mut Claims<'_>,
) -> HashSet<Value> {
    let (mut roots, mut defined) = (Vec::new(), Vec::new());
    let mut usual = kernel.body.clone();
    retain(&mut usual, &mut |stmt| !matches!(stmt, Stmt::Loop(label, _) if rare.contains(label)));
    walk(&usual, &mut |stmt| {
        defined.extend(stmt.defines());
        match stmt {
            Stmt::Check(..) => roots.extend(stmt.operands()),
            Stmt::Let(
                value,
                Expr::Compare(..) | Expr::Binary(BinaryOp::Div | BinaryOp::Rem, ..),
            ) => roots.push(*value),
            Stmt::Let(value, Expr::Cast(a))
                if kernel.type_of(*value).is_float()
                    && kernel.type_of(*a).int_bits() == Some(64) =>
            {
                roots.push(*a)
            }
            _ => roots.extend(stmt.place().into_iter().flat_map(|place| place.indices())),
        }
    });
    let matter = Dependence::of(kernel).sources(roots);
    defined.retain(|value| {
        matter.contains(&Node::Value(*value))
            && fits.get(value).is_some_and(|goals| claims.require(goals))
    });
    defined.into_iter().collect()
}

pub fn run(kernel: &mut Kernel, fitting: &HashSet<Value>, hints: &mut Hints) {
    let mut vars = HashMap::<Var, bool>::new();
    walk(&kernel.body, &mut |stmt| {
        if let Stmt::Set(var, value) = stmt {
            *vars.entry(*var).or_insert(kernel.vars[var.0].ty.int_bits() >= Some(32)) &=
                fitting.contains(value);
        }
    });
    let vars =
        HashSet::<Var>::from_iter(vars.into_iter().filter_map(|(var, fits)| fits.then_some(var)));
    vars.iter().for_each(|var| kernel.vars[var.0].ty = Scalar::I32);
    let mut pass =
        Narrow { definitions: kernel.definitions(), twins: HashMap::new(), fitting, hints };
    kernel.rewrite(&mut |kernel, stmt, out| match stmt {
        Stmt::Set(var, value) if vars.contains(var) => *value = pass.twin(*value, kernel, out),
        Stmt::Let(value, Expr::Read(var)) if vars.contains(var) => {
            let twin = kernel.define(Scalar::I32, Expr::Read(*var), out);
            *stmt = pass.widened(*value, twin, kernel);
        }
        Stmt::Let(value, Expr::Compare(_, a, b))
            if pass.fits(*value) || pass.fits(*a) && pass.fits(*b) =>
        {
            (*a, *b) = (pass.twin(*a, kernel, out), pass.twin(*b, kernel, out));
        }
        // Widening keeps the order of bits, whether or not it is by sign.
        Stmt::Let(_, Expr::Compare(_, a, b))
            if kernel.type_of(*a).is_unsigned()
                && (pass.fits(*b) && pass.is_widened(*a, kernel)
                    || pass.fits(*a) && pass.is_widened(*b, kernel)) =>
        {
            [*a, *b] = [*a, *b].map(|wide| kernel.define(Scalar::U32, Expr::Cast(wide), out));
        }
        Stmt::Let(value, Expr::Cast(a)) if kernel.type_of(*value).is_float() && pass.fits(*a) => {
            *a = pass.twin(*a, kernel, out)
        }
        Stmt::Let(value, expr)
            if pass.fits(*value) && kernel.type_of(*value).int_bits() >= Some(32) =>
        {
            if let Some(twin) = pass.computed(*value, expr, kernel, out) {
                *stmt = pass.widened(*value, twin, kernel);
            }
        }
        Stmt::Check(Check::Below(a, b) | Check::AtMost(a, b), ..) => {
            pass.hints.small.extend([*a, *b].into_iter().filter(|value| fitting.contains(value)));
        }
        _ => {}
    });
}

struct Narrow<'a> {
    definitions: Vec<Option<Expr>>,
    fitting: &'a HashSet<Value>,
    /// The `i32` that each value is widened from.
    twins: HashMap<Value, Value>,
    hints: &'a mut Hints,
}

impl Narrow<'_> {
    fn fits(&self, value: Value) -> bool {
        self.fitting.contains(&value) || self.twins.contains_key(&value)
    }

    fn is_widened(&self, value: Value, kernel: &Kernel) -> bool {
        matches!(self.definitions[value.0], Some(Expr::Cast(a)) if kernel.type_of(a).int_bits().is_some_and(|bits| bits <= 32))
    }

    fn twin(&self, value: Value, kernel: &mut Kernel, out: &mut Vec<Stmt>) -> Value {
        self.twins
            .get(&value)
            .copied()
            .unwrap_or_else(|| kernel.define(Scalar::I32, Expr::Cast(value), out))
    }

    fn widened(&mut self, value: Value, twin: Value, kernel: &mut Kernel) -> Stmt {
        if kernel.values[twin.0].name.is_none() {
            kernel.values[twin.0].name = kernel.values[value.0].name.clone();
        }
        self.twins.insert(value, twin);
        Stmt::Let(value, Expr::Cast(twin))
    }

    /// The value's twin, if that is made from the twins of its operands or from a builtin.
    fn computed(
        &mut self,
        value: Value,
        expr: &Expr,
        kernel: &mut Kernel,
        out: &mut Vec<Stmt>,
    ) -> Option<Value> {
        use BinaryOp::*;
        let ty = kernel.type_of(value);
        let narrow = match *expr {
            Expr::Builtin(..) => Expr::Cast(kernel.define(ty, expr.clone(), out)),
            Expr::Cast(a) if kernel.type_of(a).int_bits().is_some() => {
                return Some(self.twin(a, kernel, out));
            }
            Expr::Select(condition, a, b) => {
                Expr::Select(condition, self.twin(a, kernel, out), self.twin(b, kernel, out))
            }
            Expr::Binary(op, a, b) => {
                let shifts = ty.int_bits() == Some(32)
                    || matches!(self.definitions[b.0], Some(Expr::Literal(..32)));
                let op = match op {
                    Add | Sub | Mul | And | Or | Xor | Max => op,
                    Min if self.fits(a) && self.fits(b) => op,
                    Shl if shifts => op,
                    Shr if shifts && !ty.is_unsigned() => op,
                    Div | Rem | SaturatingSub | Shr
                        if ty.is_unsigned() && (op != Shr || shifts) =>
                    {
                        let [a, b] = [a, b].map(|operand| {
                            let twin = self.twin(operand, kernel, out);
                            kernel.define(Scalar::U32, Expr::Cast(twin), out)
                        });
                        let result = kernel.define(Scalar::U32, Expr::Binary(op, a, b), out);
                        return Some(kernel.define(Scalar::I32, Expr::Cast(result), out));
                    }
                    _ => return None,
                };
                let narrow = Expr::Binary(op, self.twin(a, kernel, out), self.twin(b, kernel, out));
                let twin = kernel.define(Scalar::I32, narrow, out);
                self.hints.exact.extend(matches!(op, Add | Sub | Mul).then_some(twin));
                return Some(twin);
            }
            _ => return None,
        };
        Some(kernel.define(Scalar::I32, narrow, out))
    }
}
