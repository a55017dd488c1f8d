//! Hoists checks out of the kernel and into the launch.
//!
//! Most indices are computed from the thread's position, loop counters and arguments. Given the
//! grid and the arguments, interval arithmetic can show that no thread's index is out of bounds.
//! This pass writes that arithmetic down, and removes the checks that it covers. A driver gets the
//! kernel with and without them, and each launch runs the second if its proof goes through. The
//! same arithmetic shows that a loop such as `while i < n { i += stride }` ends.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::mem;

use super::proof::{Goal, Proof, TERM_LIMIT, Term};
use crate::analysis::facts::{Fact, implied};
use crate::analysis::termination::Stride;
use crate::analysis::{Analysed, Turns};
use crate::interval::Interval;
use crate::kernel::{
    BinaryOp, Builtin, Check, Expr, Kernel, Label, Layout, Mem, Place, Space, Step, Stmt, Value,
    Var, walk,
};

/// The most operations between a check and the leaves of its index.
const DEPTH_LIMIT: usize = 48;

/// The most facts kept about the code around a check.
const FACT_LIMIT: usize = 64;

/// A range of fewer values is worth trying, though nothing else is known of it.
const NARROW: i128 = 1 << 16;

/// Removes the checks that the proof stands for, and bounds the loops that it shows to end.
pub fn run(analysed: &mut Analysed) -> Proof {
    let alignments = alignments(&analysed.kernel, &analysed.definitions);
    let mut body = mem::take(&mut analysed.kernel.body);
    let mut prover = Prover {
        analysed,
        alignments,
        facts: Vec::new(),
        known: HashMap::new(),
        numbers: HashMap::new(),
        proof: Proof::default(),
        ended: Vec::new(),
    };
    prover.list(&mut body, Vec::new());
    let Prover { proof, ended, .. } = prover;
    analysed.loops.turns.extend(ended);
    analysed.kernel.body = body;
    proof.trimmed()
}

/// For each variable, how many of its low bits are always zero, as in a loop that steps by 16.
fn alignments(kernel: &Kernel, definitions: &[Option<Expr>]) -> HashMap<Var, u32> {
    let mut alignments = HashMap::new();
    walk(&kernel.body, &mut |stmt| {
        let Stmt::Set(var, value) = *stmt else { return };
        let of = |value: Value| match definitions[value.0] {
            Some(Expr::Literal(bits)) => bits.trailing_zeros().min(32),
            Some(Expr::Read(read)) if read == var => 32,
            _ => 0,
        };
        let zeros = match definitions[value.0] {
            Some(Expr::Binary(BinaryOp::Add | BinaryOp::Sub, a, b)) => of(a).min(of(b)),
            _ => of(value),
        };
        let least = alignments.entry(var).or_insert(zeros);
        *least = zeros.min(*least);
    });
    alignments
}

/// A term, and whether it may be tight enough to prove anything.
#[derive(Clone, Copy)]
struct Bound {
    term: usize,
    is_useful: bool,
}

struct Prover<'a> {
    analysed: &'a Analysed,
    alignments: HashMap<Var, u32>,
    facts: Vec<Fact>,
    /// The bound of a value, given so many of the facts.
    known: HashMap<(Value, usize), Bound>,
    numbers: HashMap<Term, usize>,
    proof: Proof,
    ended: Vec<(Label, Turns)>,
}

impl Prover<'_> {
    fn implied(&self, condition: Value, truth: bool) -> Vec<Fact> {
        implied(&self.analysed.kernel, &self.analysed.definitions, condition, truth)
    }

    fn learn(&mut self, facts: Vec<Fact>) {
        self.facts.extend(facts.into_iter().filter(|fact| !matches!(fact, Fact::Is(..))));
        self.facts.truncate(FACT_LIMIT);
    }

    fn list(&mut self, stmts: &mut Vec<Stmt>, given: Vec<Fact>) {
        let outer = self.facts.len();
        self.learn(given);
        stmts.retain_mut(|stmt| {
            match stmt {
                Stmt::Check(check, ..) => return !self.take_on(*check),
                Stmt::Set(var, value) => {
                    for stride in &self.analysed.loops.strides {
                        if (stride.counter, stride.next) == (*var, *value) {
                            self.end_loop(stride);
                        }
                    }
                }
                Stmt::If(condition, then, otherwise) => {
                    self.list(then, self.implied(*condition, true));
                    self.list(otherwise, self.implied(*condition, false));
                    for (list, truth) in [(then, false), (otherwise, true)] {
                        if matches!(list.last(), Some(Stmt::Break(_))) {
                            self.learn(self.implied(*condition, truth));
                        }
                    }
                }
                _ => stmt.lists_mut().for_each(|list| self.list(list, Vec::new())),
            }
            true
        });
        if self.facts.len() > outer {
            self.facts.truncate(outer);
            self.known.retain(|(_, facts), _| *facts <= outer);
        }
    }

    fn take_on(&mut self, check: Check) -> bool {
        let Some(goal) = self.goal(check) else { return false };
        self.require(goal);
        true
    }

    fn require(&mut self, goal: Goal) {
        if !self.proof.goals.contains(&goal) {
            self.proof.goals.push(goal);
        }
    }

    fn end_loop(&mut self, stride: &Stride) {
        let Some(goals) = self.rises(stride) else { return };
        goals.into_iter().for_each(|goal| self.require(goal));
        let turns = if stride.op == BinaryOp::Mul { Turns::Few(u64::BITS) } else { Turns::Finite };
        self.ended.push((stride.label, turns));
    }

    /// That the step is positive, and that the counter does not wrap.
    fn rises(&mut self, &Stride { op, old, step, .. }: &Stride) -> Option<[Goal; 2]> {
        let (_, max) = self.analysed.kernel.type_of(old).int_range()?;
        let (old, step) = (self.useful(old)?, self.useful(step)?);
        // One that varies may well have zero in its interval, and yet never be zero.
        self.is_single(step).then_some(())?;
        let next = self.add(Term::Binary(op, old, step, Interval::UNKNOWN), true)?.term;
        let (zero, max) =
            (self.fixed(Interval::exactly(0))?.term, self.fixed(Interval::exactly(max))?.term);
        Some([Goal::Ordered(zero, 1, step), Goal::Ordered(next, 0, max)])
    }

    fn useful(&mut self, value: Value) -> Option<usize> {
        let bound = self.bound(value, self.facts.len(), 0)?;
        bound.is_useful.then_some(bound.term)
    }

    fn goal(&mut self, check: Check) -> Option<Goal> {
        let mut useful = |value| self.useful(value);
        match check {
            Check::Below(a, b) => Some(Goal::Ordered(useful(a)?, 1, useful(b)?)),
            Check::AtMost(a, b) => Some(Goal::Ordered(useful(a)?, 0, useful(b)?)),
            // A divisor that varies may well have zero in its interval, and yet never be zero.
            Check::NonZero(b) | Check::NoOverflow(_, b) => {
                let term = useful(b)?;
                let excluded = if matches!(check, Check::NonZero(_)) { 0 } else { -1 };
                self.is_single(term).then_some(Goal::Excludes(term, excluded))
            }
            Check::True(_) => None,
        }
    }

    /// Whether the term is one value for the whole launch.
    fn is_single(&self, term: usize) -> bool {
        let mut single = Vec::new();
        for term in &self.proof.terms[..=term] {
            single.push(match *term {
                Term::Fixed(Interval(low, high)) => low == high,
                Term::Builtin(builtin, _) => {
                    matches!(builtin, Builtin::BlockDim | Builtin::GridDim)
                }
                Term::Len(_) | Term::Argument(..) => true,
                Term::Binary(_, a, b, _) => single[a] && single[b],
                Term::Union(..) => false,
                Term::Cast(a, _)
                | Term::Below(a, ..)
                | Term::Above(a, ..)
                | Term::Except(a, _)
                | Term::Multiples(a, _) => single[a],
            });
        }
        single[term]
    }

    fn add(&mut self, term: Term, is_useful: bool) -> Option<Bound> {
        let next = self.proof.terms.len();
        let number = match self.numbers.entry(term) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(_) if next == TERM_LIMIT => return None,
            Entry::Vacant(place) => {
                self.proof.terms.push(term);
                *place.insert(next)
            }
        };
        Some(Bound { term: number, is_useful })
    }

    fn fixed(&mut self, range: Interval) -> Option<Bound> {
        self.add(Term::Fixed(range), range.1 - range.0 < NARROW)
    }

    /// Uses only the first `facts` facts, which keeps two values from being bounded by each other.
    fn bound(&mut self, value: Value, facts: usize, depth: usize) -> Option<Bound> {
        if let Some(bound) = self.known.get(&(value, facts)) {
            return Some(*bound);
        }
        let depth = (depth < DEPTH_LIMIT).then_some(depth + 1)?;
        let mut bound = self.by_definition(value, facts, depth)?;
        for earlier in 0..facts {
            let (term, is_useful) = match self.facts[earlier] {
                Fact::Ordered { low, gap, high } if low == value => {
                    let high = self.bound(high, earlier, depth)?;
                    (Term::Below(bound.term, gap, high.term), high.is_useful)
                }
                Fact::Ordered { low, gap, high } if high == value => {
                    (Term::Above(bound.term, gap, self.bound(low, earlier, depth)?.term), false)
                }
                Fact::Differ(a, b) if a == value || b == value => {
                    let other = self.bound(if a == value { b } else { a }, earlier, depth)?;
                    (Term::Except(bound.term, other.term), false)
                }
                _ => continue,
            };
            bound = self.add(term, bound.is_useful || is_useful)?;
        }
        if let Some(Expr::Read(var)) = self.analysed.definitions[value.0]
            && let Some(&zeros @ 1..) = self.alignments.get(&var)
        {
            bound = self.add(Term::Multiples(bound.term, zeros), bound.is_useful)?;
        }
        self.known.insert((value, facts), bound);
        Some(bound)
    }

    fn by_definition(&mut self, value: Value, facts: usize, depth: usize) -> Option<Bound> {
        use BinaryOp::{
            Add, And, Div, Max, Min, Mul, Rem, SaturatingAdd, SaturatingSub, Shl, Shr, Sub,
        };
        let Analysed { kernel, definitions, var_ranges, .. } = self.analysed;
        let is_integer = |value| kernel.type_of(value).int_bits().is_some();
        let ty = kernel.type_of(value);
        let limits = Some(Interval::of(ty)).filter(|limits| *limits != Interval::UNKNOWN)?;
        let param = |mem: Mem| kernel.params.iter().position(|param| *param == mem);
        let Some(expr) = definitions[value.0].as_ref().filter(|_| is_integer(value)) else {
            return self.fixed(limits);
        };
        match *expr {
            Expr::Literal(bits) => self.fixed(Interval::exactly(ty.integer(bits))),
            Expr::Builtin(builtin, axis) => self.add(Term::Builtin(builtin, axis), true),
            Expr::Len(mem) => self.add(Term::Len(param(mem)?), true),
            Expr::Load(ref place)
                if matches!(kernel.space_of(place.mem), Space::Param)
                    && place.indices().count() == 0 =>
            {
                self.add(Term::Argument(param(place.mem)?, offset(kernel, place), ty), true)
            }
            Expr::Read(var) => self.fixed(var_ranges[var.0].unwrap_or(limits)),
            Expr::Cast(a) if is_integer(a) => {
                let a = self.bound(a, facts, depth)?;
                self.add(Term::Cast(a.term, limits), a.is_useful || limits.1 < NARROW)
            }
            Expr::Select(_, a, b) => {
                let (a, b) = (self.bound(a, facts, depth)?, self.bound(b, facts, depth)?);
                self.add(Term::Union(a.term, b.term), a.is_useful && b.is_useful)
            }
            Expr::Binary(
                op @ (Add | Sub | Mul | Div | Rem | And | Shl | Shr | Min | Max | SaturatingAdd
                | SaturatingSub),
                a,
                b,
            ) => {
                let (a, b) = (self.bound(a, facts, depth)?, self.bound(b, facts, depth)?);
                let is_useful = match op {
                    Min | And => a.is_useful || b.is_useful,
                    Rem => b.is_useful,
                    _ => a.is_useful && b.is_useful,
                };
                self.add(Term::Binary(op, a.term, b.term, limits), is_useful)
            }
            _ => self.fixed(limits),
        }
    }
}

/// The bytes in front of a field, in its parameter.
fn offset(kernel: &Kernel, place: &Place) -> usize {
    let (mut layout, mut offset) = (&kernel.memories[place.mem.0].layout, 0);
    for step in &place.path {
        if let (Layout::Record(record), Step::Field(field)) = (layout, step) {
            offset += record.offset_of(*field);
        }
        layout = layout.after(*step);
    }
    offset
}
