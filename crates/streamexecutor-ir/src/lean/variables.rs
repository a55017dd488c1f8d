//! Bounds on variables, by induction.
//!
//! A variable holds one of the values that it has been set to, until a loop changes it. How far it
//! then goes is guessed. Each assignment in the loop must bear that out, or the guess is dropped and
//! the walk is made again.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::bounds::Bounds;
use super::claims::Bound;
use super::context::Context;
use super::counted::Counted;
use super::proof::{Goal, Term};
use crate::analysis::{Analysed, Dependence};
use crate::interval::Interval;
use crate::kernel::{BinaryOp, Expr, Label, Node, Stmt, Value, Var, any_stmt, walk};

#[derive(Clone, Copy, PartialEq)]
enum Guess {
    /// It stays at or below where it and its partners start, as the ends of a search do.
    Sinks,
    /// Loops only add to it.
    Rises,
    /// One assignment in each turn of this `for` adds or subtracts a value from outside it.
    Steps(Label, BinaryOp, Value),
}

#[derive(Clone, Default)]
pub struct Variables {
    /// For those that loops change. None is a guess that has been dropped.
    guesses: HashMap<Var, Option<Guess>>,
    /// The others of its scope that a loop computes each from.
    partners: HashMap<Var, BTreeSet<Var>>,
    /// The assignments that are in a loop which the declaration is not in.
    repeated: HashSet<(Var, Value)>,
    /// How many loops are around each declaration.
    depths: HashMap<Var, usize>,
    /// How many low bits are always zero, as in a loop that steps by 16.
    zeros: HashMap<Var, u32>,
    walk: Walk,
}

/// What is known at the statement that a walk has got to.
#[derive(Clone, Default)]
struct Walk {
    bounds: HashMap<Var, Bound>,
    /// For one that steps, its bound once it has done so in this turn.
    stepped: HashMap<Var, Bound>,
    reads: HashMap<Value, Bound>,
    refuted: Vec<Var>,
}

impl Variables {
    pub fn of(analysed: &Analysed) -> Self {
        let mut found = Self::default();
        let flow = Dependence::within(&analysed.kernel.body, &analysed.kernel, |stmt| {
            matches!(stmt, Stmt::Let(..)) && stmt.place().is_none()
        });
        found.search(analysed, &flow, &analysed.kernel.body, &mut Vec::new());
        found
    }

    fn search<'a>(
        &mut self,
        analysed: &Analysed,
        flow: &Dependence,
        stmts: &'a [Stmt],
        loops: &mut Vec<(Label, &'a [Stmt])>,
    ) {
        for stmt in stmts {
            match *stmt {
                Stmt::Declare(var) => _ = self.depths.insert(var, loops.len()),
                Stmt::Set(var, value) if analysed.kernel.vars[var.0].ty.int_bits().is_some() => {
                    let zeros =
                        low_zeros(analysed, value, &|read| if read == var { u32::BITS } else { 0 });
                    self.zeros
                        .entry(var)
                        .and_modify(|least| *least = zeros.min(*least))
                        .or_insert(zeros);
                    if let around @ [_, ..] = &loops[self.depths[&var]..] {
                        self.repeated.insert((var, value));
                        let guess = guess(analysed, var, value, around);
                        let is_same =
                            |old| old == guess && !matches!(guess, Some(Guess::Steps(..)));
                        self.guesses
                            .entry(var)
                            .and_modify(|old| *old = guess.filter(|_| is_same(*old)))
                            .or_insert(guess);
                        let read = flow.sources([value]).into_iter().filter_map(|node| {
                            if let Node::Var(var) = node { Some(var) } else { None }
                        });
                        let is_partner = |other: &Var| {
                            self.depths[other] == self.depths[&var]
                                && analysed.kernel.vars[other.0].ty
                                    == analysed.kernel.vars[var.0].ty
                        };
                        let partners = Vec::from_iter(read.filter(is_partner));
                        self.partners.entry(var).or_default().extend(partners);
                    }
                }
                Stmt::Loop(label, ref body) => {
                    loops.push((label, body));
                    self.search(analysed, flow, body, loops);
                    loops.pop();
                }
                _ => stmt.lists().for_each(|list| self.search(analysed, flow, list, loops)),
            }
        }
    }

    pub fn zeros(&self, var: Var) -> u32 {
        self.zeros.get(&var).copied().unwrap_or(0)
    }

    pub fn read(&self, value: Value) -> Option<Bound> {
        self.walk.reads.get(&value).copied()
    }

    /// The guesses for another walk, if this one has refuted any. With `gives_up`, it has none.
    pub fn revised(&self, gives_up: bool) -> Option<Self> {
        let mut next = Self { walk: Walk::default(), ..self.clone() };
        next.guesses.extend(self.walk.refuted.iter().map(|var| (*var, None)));
        if gives_up {
            next.guesses.values_mut().for_each(|guess| *guess = None);
        }
        (!self.walk.refuted.is_empty()).then_some(next)
    }
}

fn guess(analysed: &Analysed, var: Var, next: Value, loops: &[(Label, &[Stmt])]) -> Option<Guess> {
    let Analysed { kernel, definitions, .. } = analysed;
    let Some(Expr::Binary(op, old, step)) = definitions[next.0] else { return Some(Guess::Sinks) };
    if definitions[old.0] != Some(Expr::Read(var)) {
        return Some(Guess::Sinks);
    }
    let defines = |body, value| any_stmt(body, &|stmt| stmt.defines() == Some(value));
    match (op, loops) {
        (BinaryOp::Add | BinaryOp::Sub, &[(label, body)])
            if Counted::of(kernel, definitions, label, body)
                .is_some_and(|counted| counted.counter != var)
                && defines(body, old)
                && (!defines(body, step)
                    || matches!(definitions[step.0], Some(Expr::Literal(_)))) =>
        {
            Some(Guess::Steps(label, op, step))
        }
        (BinaryOp::Add, _) => Some(Guess::Rises),
        (BinaryOp::Mul | BinaryOp::Shl, _) => None,
        _ => Some(Guess::Sinks),
    }
}

/// How many low bits of an integer are zero, given that for variables.
pub fn low_zeros(analysed: &Analysed, value: Value, of_var: &dyn Fn(Var) -> u32) -> u32 {
    fn within(analysed: &Analysed, value: Value, of_var: &dyn Fn(Var) -> u32, depth: u32) -> u32 {
        let of = |value| if depth == 0 { 0 } else { within(analysed, value, of_var, depth - 1) };
        let zeros = match analysed.definitions[value.0] {
            _ if analysed.kernel.type_of(value).int_bits().is_none() => 0,
            Some(Expr::Literal(bits)) => bits.trailing_zeros(),
            Some(Expr::Read(var)) => of_var(var),
            Some(Expr::Cast(a)) => of(a),
            Some(Expr::Binary(BinaryOp::Add | BinaryOp::Sub, a, b)) => of(a).min(of(b)),
            Some(Expr::Binary(BinaryOp::Mul, a, b)) => of(a) + of(b),
            _ => 0,
        };
        zeros.min(u32::BITS)
    }
    within(analysed, value, of_var, 6)
}

impl Bounds<'_, '_> {
    pub fn note_read(&mut self, value: Value, var: Var) {
        let bound = self.variables.walk.bounds.get(&var).copied().or_else(|| self.whole(var));
        self.variables.walk.reads.extend(bound.map(|bound| (value, bound)));
    }

    /// What it can hold in any launch.
    fn whole(&mut self, var: Var) -> Option<Bound> {
        let known = self.analysed.var_ranges.get(var.0).copied().flatten();
        let Interval(low, high) =
            known.unwrap_or(Interval::of(self.analysed.kernel.vars[var.0].ty));
        self.claims.fixed(low, high)
    }

    fn is_dropped(&self, var: Var) -> bool {
        self.analysed.kernel.vars[var.0].ty.int_bits().is_none()
            || self.variables.guesses.get(&var) == Some(&None)
    }

    fn keep(&mut self, var: Var, bound: Option<Bound>) {
        match bound {
            Some(bound) => _ = self.variables.walk.bounds.insert(var, bound),
            None => self.variables.walk.refuted.push(var),
        }
    }

    pub fn note_set(&mut self, var: Var, value: Value, at: Context) {
        if self.is_dropped(var) {
            return;
        }
        let earlier = self.variables.walk.bounds.get(&var).copied();
        let bound = match self.variables.repeated.contains(&(var, value)) {
            true => earlier.and_then(|bound| self.bear_out(var, bound, value, at)),
            false => self.of(value, at).and_then(|new| {
                earlier.map_or(Some(new), |old| self.claims.add(Term::Union(old, new)))
            }),
        };
        self.keep(var, bound);
    }

    /// Widens the bounds of the variables that the loop changes, and that are declared just outside it.
    pub fn note_loop(
        &mut self,
        label: Label,
        body: &[Stmt],
        depth: usize,
        counted: Option<Counted>,
        at: Context,
    ) {
        let mut changed = BTreeSet::new();
        walk(body, &mut |stmt| {
            if let Stmt::Set(var, _) = *stmt
                && self.variables.depths[&var] == depth
                && !self.is_dropped(var)
            {
                changed.insert(var);
            }
        });
        let widened = Vec::from_iter(
            changed.into_iter().map(|var| (var, self.widened(var, label, counted, at))),
        );
        widened.into_iter().for_each(|(var, bound)| self.keep(var, bound));
    }

    fn widened(
        &mut self,
        var: Var,
        label: Label,
        counted: Option<Counted>,
        at: Context,
    ) -> Option<Bound> {
        let (mut start, whole) = (*self.variables.walk.bounds.get(&var)?, self.whole(var)?);
        match self.variables.guesses[&var]? {
            Guess::Sinks => {
                for partner in &self.variables.partners[&var] {
                    if let Some(other) = self.variables.walk.bounds.get(partner) {
                        start = self.claims.add(Term::Union(start, *other))?;
                    }
                }
                self.claims.add_apart(Term::Below(whole, 0, start))
            }
            Guess::Rises => self.claims.add_apart(Term::Above(whole, 0, start)),
            Guess::Steps(own, op, step) => {
                let counted = counted.filter(|_| own == label)?;
                let (first, end) =
                    (*self.variables.walk.bounds.get(&counted.counter)?, self.of(counted.end, at)?);
                let (zero, one, step) =
                    (self.claims.fixed(0, 0)?, self.claims.fixed(1, 1)?, self.of(step, at)?);
                let limits = Interval::of(self.analysed.kernel.vars[var.0].ty);
                let mut binary = |op, a, b, whole| self.claims.add(Term::Binary(op, a, b, whole));
                let turns = binary(BinaryOp::Sub, end, first, Interval::UNKNOWN)?;
                let earlier = binary(BinaryOp::Sub, turns, one, Interval::UNKNOWN)?;
                let [before, after] = [earlier, turns].map(|most| {
                    let most = self.claims.add(Term::Binary(
                        BinaryOp::Max,
                        most,
                        zero,
                        Interval::UNKNOWN,
                    ))?;
                    let made = self.claims.add(Term::Union(zero, most))?;
                    let moved = self.claims.add(Term::Binary(BinaryOp::Mul, made, step, limits))?;
                    self.claims.add(Term::Binary(op, start, moved, limits))
                });
                self.variables.walk.stepped.insert(var, after?);
                before
            }
        }
    }

    /// Its bound after an assignment in a loop, if that keeps to the guess.
    fn bear_out(&mut self, var: Var, bound: Bound, value: Value, at: Context) -> Option<Bound> {
        let premises = match (self.variables.guesses[&var]?, self.definition(value)) {
            (Guess::Steps(..), _) => return self.variables.walk.stepped.get(&var).copied(),
            (Guess::Sinks, _) => vec![Goal::EndsWithin(self.of(value, at)?, bound)],
            _ if self.analysed.kernel.counters.values().any(|counter| *counter == var) => {
                Vec::new()
            }
            (_, Some(&Expr::Binary(op, old, step))) => {
                let (next, step) = (self.unwrapped(op, old, step, at)?, self.of(step, at)?);
                let limits = Interval::of(self.analysed.kernel.vars[var.0].ty);
                vec![
                    Goal::Ordered(self.claims.fixed(0, 0)?, 0, step),
                    self.within(next, limits)?[1],
                ]
            }
            _ => return None,
        };
        premises.iter().all(|premise| self.claims.holds(*premise)).then_some(())?;
        premises.into_iter().for_each(|premise| self.claims.rest_on(bound, premise));
        Some(bound)
    }
}
