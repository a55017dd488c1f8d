//! Finds the varying integers that are affine in most gangs.
//!
//! A clamped, wrapped or widened index is one, except at an edge. Beside its vector, the host keeps
//! such a value's first lane and whether the *guess* holds in this gang. Where it does, an access
//! is a plain vector move, and nothing needs the vector.

use std::collections::{HashMap, HashSet};

use crate::analysis::{Dependence, Level, Uniformity, WIDEST_GANG};
use crate::kernel::{BinaryOp, Expr, Kernel, Node, Scalar, Stmt, UnaryOp, Value, walk};

/// What has to be so for a guess to hold, besides those of its operands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Premise {
    /// Nothing more.
    None,
    /// This operand does not wrap from lane to lane, in its own type.
    Unwrapped(Value),
    /// That, and the first and last lane are as far apart as the guess says. It is enough for an
    /// operation that is monotonic, and takes no larger steps than this operand.
    Ends(Value),
    /// The first of two operands is not negative, and has one quotient by the second.
    OneQuotient(Value, Value),
    /// The same for one more than the second, which is a mask of low bits.
    OneMultiple(Value, Value),
    /// The condition of a select is this in every running lane; for `None`, the same in all.
    Choice(Option<bool>),
}

/// That a value is `first + stride * lane` in the running lanes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Guess {
    /// The difference between neighbouring lanes, if it is a constant.
    pub stride: Option<i64>,
    /// When it holds.
    pub premise: Premise,
}

/// The guesses that an index or a division can use.
#[derive(Clone, Default)]
pub struct Guesses {
    all: HashMap<Node, Guess>,
    fickle: HashSet<Value>,
}

impl Guesses {
    pub(super) fn of(
        kernel: &Kernel,
        uniformity: &Uniformity,
        definitions: &[Option<Expr>],
        dependence: &Dependence,
    ) -> Self {
        let mut pass = Pass {
            kernel,
            uniformity,
            definitions,
            found: Self::default(),
            regular: HashSet::new(),
            refuted: HashSet::new(),
        };
        loop {
            let refuted = pass.refuted.len();
            walk(&kernel.body, &mut |stmt| pass.stmt(stmt));
            if refuted == pass.refuted.len() {
                break;
            }
            (pass.found, pass.regular) = Default::default();
        }
        let mut roots = Vec::new();
        walk(&kernel.body, &mut |stmt| match stmt {
            Stmt::Let(value, Expr::Binary(BinaryOp::Div | BinaryOp::Rem, ..)) => roots.push(*value),
            _ => roots.extend(stmt.place().into_iter().flat_map(|place| place.indices())),
        });
        roots.retain(|root| pass.found.get(Node::Value(*root)).is_some());
        let used = dependence.sources(roots);
        let mut found = pass.found;
        found.all.retain(|node, _| used.contains(node));
        let changes = |by| dependence.sources([by]).iter().any(|node| matches!(node, Node::Var(_)));
        walk(&kernel.body, &mut |stmt| {
            let Some(value) = stmt.defines() else { return };
            let is_fickle = match found.get(Node::Value(value)).map(|guess| guess.premise) {
                Some(Premise::OneQuotient(_, by) | Premise::OneMultiple(_, by)) if changes(by) => {
                    true
                }
                Some(_) => stmt.operands().iter().any(|operand| found.is_fickle(*operand)),
                None => false,
            };
            found.fickle.extend(is_fickle.then_some(value));
        });
        found
    }

    /// Whether its guess rests on a divisor that changes, as from one stage of a transform to the next.
    /// That is likely to be less than a gang at some point, and the guess then fails in all of them.
    pub fn is_fickle(&self, value: Value) -> bool {
        self.fickle.contains(&value)
    }

    /// The guess about a value or a variable.
    pub fn get(&self, node: Node) -> Option<Guess> {
        self.all.get(&node).copied()
    }

    /// The stride that a value has or is guessed to have, if it is a constant.
    pub fn stride(&self, kernel: &Kernel, uniformity: &Uniformity, value: Value) -> Option<i64> {
        match uniformity.value(value) {
            Level::Varying => self.get(Node::Value(value))?.stride,
            level => Some(kernel.type_of(value).signed(level.stride()?)),
        }
    }
}

struct Pass<'a> {
    kernel: &'a Kernel,
    uniformity: &'a Uniformity,
    definitions: &'a [Option<Expr>],
    found: Guesses,
    /// The conditions that follow from the thread's position, and so seldom differ within a gang.
    regular: HashSet<Value>,
    /// The variables that are not always set to one stride.
    refuted: HashSet<Node>,
}

impl Pass<'_> {
    fn stride(&self, value: Value) -> Option<i64> {
        self.found.stride(self.kernel, self.uniformity, value)
    }

    fn literal(&self, value: Value) -> Option<i64> {
        let Some(Expr::Literal(bits)) = self.definitions[value.0] else { return None };
        Some(self.kernel.type_of(value).integer(bits) as i64)
    }

    fn is_ramp(&self, value: Value) -> bool {
        let is_known = self.uniformity.value(value) != Level::Varying;
        (is_known || self.found.get(Node::Value(value)).is_some())
            && self.kernel.type_of(value).int_bits().is_some()
    }

    fn is_regular(&self, condition: Value) -> bool {
        self.uniformity.value(condition).is_scalar() || self.regular.contains(&condition)
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match *stmt {
            Stmt::Let(value, ref expr) if self.uniformity.value(value) == Level::Varying => {
                let (ty, operands) = (self.kernel.type_of(value), stmt.operands());
                if ty.int_bits().is_some() {
                    let guess = match self.guess(ty, expr, &operands) {
                        Some((stride, premise)) => {
                            Some(Guess { stride: Some(ty.signed(stride as u64)), premise })
                        }
                        None => self
                            .with_any_stride(ty, expr)
                            .map(|premise| Guess { stride: None, premise }),
                    };
                    self.found.all.extend(guess.map(|guess| (Node::Value(value), guess)));
                } else if match expr {
                    Expr::Compare(..) => operands.iter().all(|a| self.stride(*a).is_some()),
                    Expr::Unary(..) | Expr::Binary(..) | Expr::Select(..) => {
                        ty == Scalar::Bool && operands.iter().all(|a| self.is_regular(*a))
                    }
                    _ => false,
                } {
                    self.regular.insert(value);
                }
            }
            Stmt::Set(var, value) if self.uniformity.var(var) == Level::Varying => {
                let node = Node::Var(var);
                let is_whole = !self.uniformity.is_masked_set(var, value)
                    && self.kernel.type_of(value).int_bits().is_some();
                let guess = Guess { stride: self.stride(value), premise: Premise::None };
                let guess = (is_whole && self.is_ramp(value)).then_some(guess);
                match guess {
                    _ if self.refuted.contains(&node) => {}
                    Some(new) if *self.found.all.entry(node).or_insert(new) == new => {}
                    _ => _ = self.refuted.insert(node),
                }
            }
            _ => {}
        }
    }

    /// The premise of a guess whose stride is known only when the kernel runs.
    fn with_any_stride(&self, ty: Scalar, expr: &Expr) -> Option<Premise> {
        let is_factor = |value| self.stride(value) == Some(0);
        let is_linear = match *expr {
            Expr::Cast(a)
                if self.is_ramp(a) && ty.int_bits() > self.kernel.type_of(a).int_bits() =>
            {
                return Some(Premise::Unwrapped(a));
            }
            Expr::Read(var) => self.found.get(Node::Var(var)).is_some(),
            Expr::Cast(a) => self.is_ramp(a),
            Expr::Binary(op, a, b) if self.is_ramp(a) && self.is_ramp(b) => match op {
                BinaryOp::Add | BinaryOp::Sub => true,
                BinaryOp::Mul => is_factor(a) || is_factor(b),
                BinaryOp::Shl => is_factor(b),
                _ => false,
            },
            _ => false,
        };
        is_linear.then_some(Premise::None)
    }

    fn guess(&self, ty: Scalar, expr: &Expr, operands: &[Value]) -> Option<(i64, Premise)> {
        use BinaryOp::{
            Add, And, Div, Max, Min, Mul, Rem, SaturatingAdd, SaturatingSub, Shl, Shr, Sub,
        };
        let is_integer = |a: &Value| self.kernel.type_of(*a).int_bits().is_some();
        let stride = |a| self.stride(a).filter(|_| is_integer(&a));
        let is_wide = |n: i64| n >= WIDEST_GANG as i64;
        Some(match *expr {
            Expr::Read(var) => (self.found.get(Node::Var(var))?.stride?, Premise::None),
            Expr::Select(condition, a, b) if self.is_regular(condition) => {
                let is_scalar = self.uniformity.value(condition).is_scalar();
                match (stride(a), stride(b)) {
                    (Some(0), Some(0)) if !is_scalar => return None,
                    (Some(a), Some(b)) if a == b => (a, Premise::Choice(None)),
                    (Some(a @ 1), _) | (Some(a), Some(0)) => (a, Premise::Choice(Some(true))),
                    (_, Some(b @ 1)) | (Some(0), Some(b)) => (b, Premise::Choice(Some(false))),
                    _ => return None,
                }
            }
            Expr::Cast(a) if ty.int_bits() > self.kernel.type_of(a).int_bits() => {
                (stride(a)?, Premise::Unwrapped(a))
            }
            Expr::Cast(a) => (stride(a)?, Premise::None),
            Expr::Unary(..) | Expr::Binary(..)
                if operands.iter().all(|a| stride(*a) == Some(0)) =>
            {
                (0, Premise::None)
            }
            Expr::Unary(UnaryOp::Neg, a) => (stride(a)?.wrapping_neg(), Premise::None),
            Expr::Unary(UnaryOp::Abs, a) if stride(a)? == 1 => (1, Premise::Ends(a)),
            Expr::Binary(op, a, b) => match (op, stride(a)?, stride(b)?) {
                (Add, of_a, of_b) => (of_a.wrapping_add(of_b), Premise::None),
                (Sub, of_a, of_b) => (of_a.wrapping_sub(of_b), Premise::None),
                (Mul, by, 0) => (by.wrapping_mul(self.literal(b)?), Premise::None),
                (Mul, 0, by) => (by.wrapping_mul(self.literal(a)?), Premise::None),
                (Shl, by, 0) => {
                    (by << (self.literal(b)? as u64 % u64::from(ty.int_bits()?)), Premise::None)
                }
                (Min | Max | SaturatingAdd | SaturatingSub, 1, 0) => (1, Premise::Ends(a)),
                (Min | Max | SaturatingAdd, 0, 1) => (1, Premise::Ends(b)),
                (Shr, 1, 0) if self.literal(b).is_some_and(|by| is_wide(1 << (by & 31))) => {
                    (0, Premise::Ends(a))
                }
                (Div | Rem, 1, 0) if self.literal(b).is_none_or(is_wide) => {
                    ((op == Rem).into(), Premise::OneQuotient(a, b))
                }
                (And, 1, 0)
                    if self
                        .literal(b)
                        .is_none_or(|mask| is_wide(mask) || mask == WIDEST_GANG as i64 - 1) =>
                {
                    self.is_mask(b).then_some((1, Premise::OneMultiple(a, b)))?
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    /// Whether it is a literal or `n - 1`, as the mask that wraps an index is.
    fn is_mask(&self, value: Value) -> bool {
        match self.definitions[value.0] {
            Some(Expr::Binary(BinaryOp::Sub, _, one)) => self.literal(one) == Some(1),
            _ => self.literal(value).is_some_and(|mask| mask & mask.wrapping_add(1) == 0),
        }
    }
}
