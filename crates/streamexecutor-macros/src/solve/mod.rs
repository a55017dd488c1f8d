//! Decides which `impl` gives a type a trait, and what its associated types are.
//!
//! rustc checks the same program, so this has only to agree with it on those that it accepts. It
//! serves the checker, where types are still being inferred, and lowering, where all are known.

mod builtin;
mod table;

use crate::resolve::ty::{Bound, Shape, Ty};
use crate::resolve::{ImplId, Program};
pub use table::{Class, Table};

/// How deep bounds are followed to choose between `impl` blocks.
const DEPTH: usize = 48;
/// How many bounds one call goes through, since an `impl` can require ever larger ones.
const STEPS: usize = 20_000;

pub struct Solver<'a> {
    pub program: &'a mut Program,
    pub table: &'a mut Table,
    /// What the generics in force are known to meet. See [`Solver::elaborate`].
    pub given: &'a [Bound],
    depth: usize,
    steps: usize,
}

/// Why a bound holds.
#[derive(Clone)]
pub enum Source {
    /// With the arguments of the block's generics.
    Impl(ImplId, Vec<Ty>),
    /// By a derive, or by a rule of the language.
    Builtin,
    /// By a bound on a generic parameter, an associated type or an `impl Trait`.
    Given,
}

pub enum Step {
    /// If these hold too.
    Holds(Source, Vec<Bound>),
    /// Too little is known of its types, or its trait is out of sight.
    Waits,
    Fails,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Yes,
    Maybe,
    No,
}

/// A bound that has yet to be shown, with what its owner wants to keep with it.
#[derive(Clone)]
pub struct Goal<T> {
    pub bound: Bound,
    pub about: T,
    /// The variables that it waits for, once it has been tried.
    stalled: Option<Vec<usize>>,
}

impl<T> Goal<T> {
    pub fn new(bound: Bound, about: T) -> Self {
        Goal { bound, about, stalled: None }
    }
}

impl<'a> Solver<'a> {
    pub fn new(program: &'a mut Program, table: &'a mut Table, given: &'a [Bound]) -> Self {
        Solver { program, table, given, depth: 0, steps: 0 }
    }

    /// The bounds with all that their supertraits add.
    pub fn elaborate(program: &mut Program, mut bounds: Vec<Bound>) -> Vec<Bound> {
        let mut next = 0;
        while let Some(bound) = bounds.get(next).cloned().filter(|_| next < STEPS / 10) {
            for implied in program.implied(bound.id).iter().flat_map(|all| &**all) {
                let wider = implied.substitute(&bound.arguments);
                if implied.arguments[0] == Ty::Param(0) && !bounds.contains(&wider) {
                    bounds.push(wider);
                }
            }
            next += 1;
        }
        bounds
    }

    /// Puts a variable in place of each associated type, and adds the bound that will solve it.
    pub fn normalise(&mut self, ty: &Ty, bounds: &mut Vec<Bound>) -> Ty {
        let is_projection = |part: &Ty| matches!(part, Ty::Compound(Shape::Projection(..), _));
        let Some((shape, parts)) = ty.parts().filter(|_| ty.any(&is_projection)) else {
            return ty.clone();
        };
        let parts = Vec::from_iter(parts.iter().map(|part| self.normalise(part, bounds)));
        let Shape::Projection(id, index) = shape else { return shape.of(parts) };
        // One bound serves for all, or a chain of adapters would double them at each link.
        let at = bounds.iter().position(|bound| bound.id == id && bound.arguments == parts);
        let at = at.unwrap_or_else(|| {
            bounds.push(Bound::new(id, parts));
            bounds.len() - 1
        });
        let bindings = &mut bounds[at].bindings;
        if !bindings.iter().any(|(own, _)| *own == index) {
            bindings.push((index, self.table.fresh(Class::Any)));
        }
        bindings.iter().find(|(own, _)| *own == index).map_or(Ty::Never, |(_, ty)| ty.clone())
    }

    /// Adds bounds of an item, for these arguments of its generics.
    pub fn instantiate(&mut self, own: &[Bound], arguments: &[Ty], bounds: &mut Vec<Bound>) {
        for bound in own {
            let bound = bound.map(|ty| self.normalise(&ty.substitute(arguments), bounds));
            bounds.push(bound);
        }
    }

    /// Shows what can be shown by now. The goals that wait stay, and those that fail are returned.
    pub fn fulfil<T: Clone>(&mut self, goals: &mut Vec<Goal<T>>) -> Vec<Goal<T>> {
        let mut failed = Vec::new();
        loop {
            let before = self.table.progress();
            let mut pending = std::mem::take(goals);
            pending.reverse();
            while let Some(mut goal) = pending.pop() {
                let is_open = |variable: &usize| self.table.is_open(*variable);
                if goal.stalled.as_ref().is_some_and(|all| all.iter().all(is_open)) {
                    goals.push(goal);
                    continue;
                }
                match self.step(&goal.bound) {
                    Step::Holds(_, nested) => {
                        let nested = nested.into_iter().rev();
                        pending.extend(nested.map(|bound| Goal::new(bound, goal.about.clone())));
                    }
                    Step::Fails => failed.push(goal),
                    Step::Waits => {
                        let mut open = Vec::new();
                        goal.bound
                            .arguments
                            .iter()
                            .for_each(|ty| _ = self.table.open_in(ty, &mut open));
                        goal.stalled = Some(open);
                        goals.push(goal);
                    }
                }
            }
            if goals.is_empty() || self.table.progress() == before {
                return failed;
            }
        }
    }

    /// Whether all the bounds can hold. It infers nothing.
    pub fn evaluate(&mut self, bounds: Vec<Bound>) -> Verdict {
        if self.depth == DEPTH {
            return Verdict::Maybe;
        }
        let snapshot = self.table.snapshot();
        let mut goals = Vec::from_iter(bounds.into_iter().map(|bound| Goal::new(bound, ())));
        self.depth += 1;
        let failed = self.fulfil(&mut goals);
        self.depth -= 1;
        self.table.rewind(snapshot);
        match (&failed[..], &goals[..]) {
            ([], []) => Verdict::Yes,
            ([], _) => Verdict::Maybe,
            _ => Verdict::No,
        }
    }

    /// Finds the one reason why the bound may hold, and infers what follows from it.
    pub fn step(&mut self, goal: &Bound) -> Step {
        self.steps += 1;
        if self.steps > STEPS || self.table.is_unknown(&goal.arguments[0]) {
            return Step::Waits;
        }
        // Once all types are known, a bound says only that some `impl` is there.
        let is_concrete = self.table.sees_through_opaques;
        if !is_concrete && let Some(step) = self.assumed(goal) {
            return step;
        }
        match self.builtin(goal).unwrap_or_else(|| self.implemented(goal)) {
            Step::Fails if is_concrete && let Some(step) = self.assumed(goal) => step,
            Step::Fails if self.program.is_unseen(goal.id) => Step::Waits,
            step => step,
        }
    }

    /// The bounds that are declared on an associated type or on an `impl Trait`.
    fn declared(&mut self, ty: &Ty) -> Vec<Bound> {
        let bounds = match ty.parts() {
            Some((Shape::Opaque(function, index), arguments)) => {
                let Ok(signature) = self.program.signature(function) else { return Vec::new() };
                signature.opaques[index].iter().map(|bound| bound.substitute(arguments)).collect()
            }
            Some((shape @ Shape::Projection(id, _), arguments)) => {
                let Ok(implied) = self.program.implied(id) else { return Vec::new() };
                let is_on_it =
                    |it: &&Bound| it.arguments[0].parts().is_some_and(|(own, _)| own == shape);
                implied.iter().filter(is_on_it).map(|bound| bound.substitute(arguments)).collect()
            }
            _ => return Vec::new(),
        };
        Solver::elaborate(self.program, bounds)
    }

    fn assumed(&mut self, goal: &Bound) -> Option<Step> {
        let owner = self.table.head(&goal.arguments[0]);
        if let Ty::Infer(_) = owner {
            return None;
        }
        let declared = self.declared(&owner);
        let mut fitting = Vec::new();
        for (bound, is_raw) in
            self.given.iter().map(|it| (it, false)).chain(declared.iter().map(|it| (it, true)))
        {
            let snapshot = self.table.snapshot();
            if bound.id == goal.id && self.fits(bound, is_raw, goal, &mut Vec::new()) {
                fitting.push((bound, is_raw));
            }
            self.table.rewind(snapshot);
        }
        let &(first, is_raw) = fitting.first()?;
        if fitting.iter().any(|(other, _)| other.arguments != first.arguments)
            && self.has_variables(goal)
        {
            return Some(Step::Waits);
        }
        let mut nested = Vec::new();
        self.fits(first, is_raw, goal, &mut nested);
        for (index, wanted) in &goal.bindings {
            let mut known = fitting.iter().flat_map(|(bound, _)| &bound.bindings);
            let itself = Shape::Projection(goal.id, *index).of(goal.arguments.clone());
            let value =
                match known.find(|(own, ty)| own == index && *ty != self.table.solved(&itself)) {
                    Some((_, value)) => self.normalise(value, &mut nested),
                    None => itself,
                };
            if !self.table.unify(wanted, &value) {
                return Some(Step::Fails);
            }
        }
        Some(Step::Holds(Source::Given, nested))
    }

    /// Unifies a goal with an assumption. A raw one is on the goal's own type, and is not normalised.
    fn fits(&mut self, bound: &Bound, is_raw: bool, goal: &Bound, nested: &mut Vec<Bound>) -> bool {
        bound.arguments.iter().zip(&goal.arguments).skip(is_raw.into()).all(|(own, wanted)| {
            let own = if is_raw { self.normalise(own, nested) } else { own.clone() };
            self.table.unify(&own, wanted)
        })
    }

    fn has_variables(&self, goal: &Bound) -> bool {
        let mut open = Vec::new();
        goal.arguments.iter().for_each(|ty| _ = self.table.open_in(ty, &mut open));
        !open.is_empty()
    }

    /// The `impl` blocks whose headers fit the goal, each with whether it is for any type at all.
    fn candidates(&mut self, goal: &Bound) -> Vec<(ImplId, bool)> {
        let (owner, mut candidates) = (self.table.head(&goal.arguments[0]), Vec::new());
        for id in self.program.impls_of(goal.id) {
            let Ok(header) = self.program.impl_header(id) else { continue };
            let snapshot = self.table.snapshot();
            let differs = matches!((header.owner.parts(), owner.parts()), (Some((a, _)), Some((b, _))) if a != b);
            if !differs && self.enter(id, goal, &mut Vec::new()).is_some() {
                let is_blanket =
                    matches!(header.owner.referent().unwrap_or(&header.owner), Ty::Param(_));
                candidates.push((id, is_blanket));
            }
            self.table.rewind(snapshot);
        }
        candidates
    }

    fn implemented(&mut self, goal: &Bound) -> Step {
        let mut candidates = self.candidates(goal);
        candidates.sort_by_key(|(_, is_blanket)| !is_blanket);
        let mut left = Vec::new();
        for (at, &(id, is_blanket)) in candidates.iter().enumerate() {
            // The only one that remains needs no trial, which keeps a chain of adapters linear.
            let is_last = !is_blanket && left.is_empty() && at + 1 == candidates.len();
            let snapshot = self.table.snapshot();
            let verdict = match is_last {
                true => Verdict::Yes,
                false => {
                    self.confirm(id, goal, false).map_or(Verdict::No, |(_, it)| self.evaluate(it))
                }
            };
            self.table.rewind(snapshot);
            left.extend((verdict != Verdict::No).then_some((verdict, id)));
        }
        match left.iter().min() {
            Some(_) if left.len() > 1 && self.has_variables(goal) => Step::Waits,
            Some(&(_, id)) => match self.confirm(id, goal, true) {
                Some((arguments, nested)) => Step::Holds(Source::Impl(id, arguments), nested),
                None => Step::Fails,
            },
            None => Step::Fails,
        }
    }

    /// Unifies the goal with the header of an `impl` block, and gives the block's arguments.
    fn enter(&mut self, id: ImplId, goal: &Bound, nested: &mut Vec<Bound>) -> Option<Vec<Ty>> {
        let header = self.program.impl_header(id).ok()?;
        let arguments =
            Vec::from_iter(header.generics.params.iter().map(|_| self.table.fresh(Class::Any)));
        let mut pairs = header.of_trait.as_ref()?.arguments.iter().zip(&goal.arguments);
        let fits = pairs.all(|(own, wanted)| {
            let own = self.normalise(&own.substitute(&arguments), nested);
            self.table.unify(&own, wanted)
        });
        fits.then_some(arguments)
    }

    /// The same, with what the block requires, and with `binds` for the goal's associated types too.
    fn confirm(&mut self, id: ImplId, goal: &Bound, binds: bool) -> Option<(Vec<Ty>, Vec<Bound>)> {
        let mut nested = Vec::new();
        let (arguments, own) =
            (self.enter(id, goal, &mut nested)?, self.program.impl_bounds(id).ok()?);
        self.instantiate(&own, &arguments, &mut nested);
        for (index, wanted) in goal.bindings.iter().filter(|_| binds) {
            let name = self.program.traits[goal.id.0].types[*index].clone();
            let value = self.program.associated_type(id, &name)?.ok()?.substitute(&arguments);
            let value = self.normalise(&value, &mut nested);
            self.table.unify(wanted, &value).then_some(())?;
        }
        Some((arguments, nested))
    }
}
