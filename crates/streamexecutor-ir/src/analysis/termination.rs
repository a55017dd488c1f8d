//! How often each loop can go round.
//!
//! A loop ends if every turn moves some integer variable the same way without wrapping. A C compiler
//! may assume of any loop that it ends, so the others need help: see `c/faults.rs`.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::facts::{Fact, implied};
use super::{Dependence, Node, ranges};
use crate::interval::Interval;
use crate::kernel::{BinaryOp, Builtin, Expr, Kernel, Label, Stmt, Value, Var, walk};

/// No more turns than this take no time worth saving after a fault.
pub const FEW_TURNS: u32 = 1024;

/// A bound on a loop's turns. The tighter come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turns {
    /// At most so many, which is no more than 1,024.
    Few(u32),
    /// At most this value, which is computed from constants before the loop's first test.
    Constant(Value),
    /// The loop ends.
    Finite,
    /// The loop may never end.
    Unknown,
}

/// The one assignment that each turn of a loop makes to a counter. The loop ends if it raises the
/// counter without wrapping, which a launch may be able to show.
#[derive(Clone, Copy)]
pub struct Stride {
    pub label: Label,
    pub counter: Var,
    pub next: Value,
    /// `next` is `old` plus or times `step`. A counter that is multiplied starts above zero.
    pub op: BinaryOp,
    pub old: Value,
    pub step: Value,
}

#[derive(Clone, Default)]
pub struct Loops {
    pub turns: HashMap<Label, Turns>,
    /// For some of the loops that may never end.
    pub strides: Vec<Stride>,
}

impl Loops {
    pub fn of(kernel: &Kernel, var_ranges: &[Option<Interval>]) -> Self {
        let mut loops = Self::default();
        let operands = ranges::operands_of_sets(kernel, var_ranges);
        let definitions = kernel.definitions();
        let mut sets = HashMap::<_, Vec<_>>::new();
        walk(&kernel.body, &mut |stmt| {
            if let Stmt::Set(var, value) = *stmt {
                sets.entry(var).or_default().push(value);
            }
        });
        let dependence = Dependence::of(kernel);
        let pass = Pass { kernel, definitions, dependence, var_ranges, operands, sets };
        walk(&kernel.body, &mut |stmt| {
            if let Stmt::Loop(label, body) = stmt {
                let (turns, stride) = pass.bound(*label, body);
                loops.turns.insert(*label, turns);
                loops.strides.extend(stride.filter(|_| turns == Turns::Unknown));
            }
        });
        loops
    }
}

/// Whether every way from the top of a loop's body back to there has a statement that passes.
pub fn each_turn(body: &[Stmt], test: &dyn Fn(&Stmt) -> bool) -> bool {
    /// `missed` collects the labels that are broken to without passing one.
    fn passes(stmts: &[Stmt], test: &dyn Fn(&Stmt) -> bool, missed: &mut HashSet<Label>) -> bool {
        stmts.iter().any(|stmt| match stmt {
            Stmt::If(_, then, otherwise) => {
                passes(then, test, missed) & passes(otherwise, test, missed)
            }
            Stmt::Block(label, body) => passes(body, test, missed) && !missed.contains(label),
            Stmt::Loop(label, body) => {
                passes(body, test, missed);
                !missed.contains(label)
            }
            // Nothing gets to the end of this list.
            Stmt::Break(label) => {
                missed.insert(*label);
                true
            }
            _ => test(stmt),
        })
    }
    passes(body, test, &mut HashSet::new())
}

/// What an assignment does to its variable, for certain.
#[derive(Clone, Copy)]
struct Move {
    rises: bool,
    /// How often it can be repeated.
    repeats: i128,
}

struct Pass<'a> {
    kernel: &'a Kernel,
    definitions: Vec<Option<Expr>>,
    dependence: Dependence,
    var_ranges: &'a [Option<Interval>],
    operands: HashMap<(Var, Value), [Interval; 2]>,
    /// All that each variable is set to.
    sets: HashMap<Var, Vec<Value>>,
}

impl Pass<'_> {
    fn bound(&self, label: Label, body: &[Stmt]) -> (Turns, Option<Stride>) {
        if each_turn(body, &|_| false) {
            return (Turns::Few(1), None);
        }
        let (mut sets, mut reads) = (BTreeMap::<_, Vec<_>>::new(), HashMap::new());
        walk(body, &mut |stmt| match *stmt {
            Stmt::Set(var, value) => sets.entry(var).or_default().push(value),
            Stmt::Let(value, Expr::Read(var)) => _ = reads.insert(value, var),
            _ => {}
        });
        let (mut turns, mut stride) = (Turns::Unknown, None);
        for (&var, values) in &sets {
            // A read from before the loop would give every turn the same start.
            let is_old = |value: Value| reads.get(&value) == Some(&var);
            let is_regular =
                || each_turn(body, &|stmt| matches!(stmt, Stmt::Set(own, _) if *own == var));
            let moves: Option<Vec<_>> =
                values.iter().map(|value| self.movement(var, *value, &is_old)).collect();
            let rises = match moves.as_deref() {
                Some([only]) if only.repeats <= FEW_TURNS.into() && is_regular() => {
                    return (Turns::Few(only.repeats.max(1) as u32), None);
                }
                _ if self.kernel.counters.get(&label) == Some(&var) => true,
                Some([first, rest @ ..])
                    if rest.iter().all(|other| other.rises == first.rises) && is_regular() =>
                {
                    first.rises
                }
                _ => {
                    if let (None, &[next]) = (stride, &values[..]) {
                        let found = self.stride(label, body, (var, next), &is_old);
                        stride = found.filter(|_| is_regular());
                    }
                    continue;
                }
            };
            let is_natural = self.var_ranges[var.0].is_some_and(|Interval(least, _)| least >= 0);
            let end = self.end(label, body, &is_old).filter(|_| rises && is_natural);
            let end = end.filter(|end| self.is_constant(*end));
            turns = turns.min(end.map_or(Turns::Finite, Turns::Constant));
        }
        (turns, stride)
    }

    fn movement(&self, var: Var, next: Value, is_old: &dyn Fn(Value) -> bool) -> Option<Move> {
        use BinaryOp::{Add, And, Div, Mul, Rem, Shl, Shr, Sub};
        let Some(Expr::Binary(op, a, b)) = self.definitions[next.0] else { return None };
        let ty = self.kernel.type_of(next);
        let (bits, (min, max)) = (i128::from(ty.int_bits()?), ty.int_range()?);
        let [of_a, of_b] = *self.operands.get(&(var, next))?;
        let (old, by) = match op {
            _ if is_old(a) && op != Rem => (of_a, of_b),
            Add | Mul | Rem if is_old(b) => (of_b, of_a),
            _ => return None,
        };
        let linear = |Interval(least, most)| {
            let (rises, slowest) = (least > 0, least.max(-most));
            let fits = min <= old.0 + least && old.1 + most <= max;
            (slowest > 0 && fits).then(|| Move { rises, repeats: (old.1 - old.0) / slowest + 1 })
        };
        let halves = (old.0 > 0).then_some(Move { rises: false, repeats: bits });
        let grows = |most: i128| {
            let fits = old.1.checked_mul(most).is_some_and(|product| product <= max);
            (old.0 > 0 && fits).then_some(Move { rises: true, repeats: bits })
        };
        let shifts = 0 < by.0 && by.1 < bits;
        match op {
            Add => linear(by),
            Sub => linear(Interval(-by.1, -by.0)),
            Mul if by.0 > 1 => grows(by.1),
            Shl if shifts => grows(1 << by.1),
            Div if by.0 > 1 => halves,
            Shr if shifts => halves,
            // Euclid's algorithm.
            Rem if old.0 > 0 && by.0 >= 0 => Some(Move { rises: false, repeats: old.1 }),
            // Clearing the lowest bit that is set.
            And if matches!(self.definitions[b.0], Some(Expr::Binary(Sub, same, one))
                if same == a && self.literal(one) == Some(1)) =>
            {
                halves
            }
            _ => None,
        }
    }

    fn stride(
        &self,
        label: Label,
        body: &[Stmt],
        (counter, next): (Var, Value),
        is_old: &dyn Fn(Value) -> bool,
    ) -> Option<Stride> {
        let Some(Expr::Binary(op, old, step)) = self.definitions[next.0] else { return None };
        let (_, max) = self.kernel.type_of(next).int_range()?;
        let is_at_least = |value: Value, least: i128| {
            self.literal(value).is_some_and(|bits| (least..=max).contains(&bits.into()))
        };
        let starts_positive =
            || self.sets[&counter].iter().all(|value| *value == next || is_at_least(*value, 1));
        let may_rise = match op {
            BinaryOp::Add => true,
            BinaryOp::Mul => is_at_least(step, 2) && starts_positive(),
            _ => false,
        };
        let is_counter = is_old(old) && self.end(label, body, is_old).is_some();
        (may_rise && is_counter).then_some(Stride { label, counter, next, op, old, step })
    }

    /// The `n` of a loop that starts by testing `counter < n` or `counter <= n`.
    fn end(&self, label: Label, body: &[Stmt], is_old: &dyn Fn(Value) -> bool) -> Option<Value> {
        let first = body.iter().find(|stmt| !matches!(stmt, Stmt::Let(..)))?;
        let Stmt::If(test, then, otherwise) = first else { return None };
        let leaves = |list: &[Stmt]| matches!(list, [Stmt::Break(target)] if *target == label);
        let goes_on = [(otherwise, true), (then, false)].into_iter().find(|arm| leaves(arm.0))?.1;
        let facts = implied(self.kernel, &self.definitions, *test, goes_on);
        facts.into_iter().find_map(|fact| match fact {
            Fact::Ordered { low, high, .. } if is_old(low) => Some(high),
            _ => None,
        })
    }

    fn literal(&self, value: Value) -> Option<u64> {
        if let Some(Expr::Literal(bits)) = self.definitions[value.0] { Some(bits) } else { None }
    }

    /// Whether it is known once the kernel is loaded and its block is chosen.
    fn is_constant(&self, value: Value) -> bool {
        self.dependence.sources([value]).into_iter().all(|node| {
            let Node::Value(value) = node else { return false };
            match self.definitions[value.0] {
                Some(Expr::Builtin(builtin, _)) => builtin == Builtin::BlockDim,
                Some(Expr::Len(_) | Expr::Load(_)) | None => false,
                Some(_) => true,
            }
        })
    }
}
