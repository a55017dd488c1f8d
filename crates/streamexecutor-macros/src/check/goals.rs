//! The bounds that a function's body needs, and what they tell about its types.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Error, Result};

use super::Checker;
use crate::resolve::ty::{Bound, Shape, Ty};
use crate::solve::{Goal, Solver, Verdict};

impl Checker<'_> {
    pub(super) fn solver(&mut self) -> Solver<'_> {
        Solver::new(self.program, &mut self.table, &self.given)
    }

    /// Takes the function's own bounds as given, with what they say of associated types applied.
    pub(super) fn assume(&mut self, bounds: Vec<Bound>) {
        self.given = Solver::elaborate(self.program, bounds);
        let mut normal = Vec::new();
        for bound in self.given.clone() {
            let (mut solver, mut needed) = (self.solver(), Vec::new());
            let own = bound.map(|ty| solver.normalise(ty, &mut needed));
            let mut goals = Vec::from_iter(needed.into_iter().map(|it| Goal::new(it, ())));
            let is_settled = solver.fulfil(&mut goals).is_empty() && goals.is_empty();
            normal.push(if is_settled { own.map(|ty| self.table.solved(ty)) } else { bound });
        }
        self.given = normal;
    }

    fn push_goals(&mut self, bounds: Vec<Bound>, span: Span) {
        self.pending.extend(bounds.into_iter().map(|bound| Goal::new(bound, span)));
    }

    /// The type with variables for its associated types, which are solved as soon as they can be.
    pub(super) fn normalised(&mut self, ty: &Ty, span: Span) -> Ty {
        let mut bounds = Vec::new();
        let ty = self.solver().normalise(ty, &mut bounds);
        self.push_goals(bounds, span);
        ty
    }

    /// Requires an item's bounds, for these arguments of its generics.
    pub(super) fn require_all(&mut self, own: &[Bound], arguments: &[Ty], span: Span) {
        let mut bounds = Vec::new();
        self.solver().instantiate(own, arguments, &mut bounds);
        self.push_goals(bounds, span);
    }

    pub(super) fn require(&mut self, of_trait: &str, arguments: impl Into<Vec<Ty>>, span: Span) {
        self.push_goals(vec![Bound::new(self.program.lang_trait(of_trait), arguments)], span);
    }

    /// The associated type of this number, of one of the prelude's traits.
    pub(super) fn project(
        &mut self,
        (of_trait, index): (&str, usize),
        arguments: Vec<Ty>,
        span: Span,
    ) -> Ty {
        let id = self.program.lang_trait(of_trait);
        let mut bound = Bound::new(id, arguments);
        let ty = self.table.fresh(crate::solve::Class::Any);
        bound.bindings.push((index, ty.clone()));
        self.push_goals(vec![bound], span);
        ty
    }

    pub(super) fn verdict(&mut self, of_trait: &str, arguments: impl Into<Vec<Ty>>) -> Verdict {
        let bound = Bound::new(self.program.lang_trait(of_trait), arguments);
        self.solver().evaluate(vec![bound])
    }

    /// Infers what the pending bounds leave no doubt about.
    pub(super) fn settle(&mut self) -> Result<()> {
        let mut pending = std::mem::take(&mut self.pending);
        let failed = self.solver().fulfil(&mut pending);
        // One that only a literal's choice among many types could settle will tell nothing.
        pending.retain(|Goal { bound, .. }| {
            let is_of_literal = self.table.is_primitive(&bound.arguments[0]);
            !(is_of_literal && bound.arguments.len() == 1 && bound.bindings.is_empty())
        });
        self.pending = pending;
        // Any other may hold by an `impl` that is out of sight, and matters only if it is called.
        match failed.iter().find(|goal| !goal.bound.bindings.is_empty()) {
            Some(goal) => Err(self.unimplemented(&goal.bound, goal.about)),
            None => Ok(()),
        }
    }

    pub(super) fn unimplemented(&self, bound: &Bound, span: Span) -> Error {
        let solved = bound.map(|ty| self.table.resolve(ty).unwrap_or(Ty::Never));
        let of_trait = self.program.describe_trait(&solved, &self.env.generics.params);
        let owner = self.show(&bound.arguments[0]);
        Error::new(
            span,
            format!(
                "kernels know no such `{of_trait}` for {owner}; implement it inside the module"
            ),
        )
    }

    /// Takes both sides of an operator to have one type, where one is a number and nothing is known
    /// of the other.
    fn guess_operands(&mut self) {
        for Goal { bound, .. } in &self.pending {
            let scope = self.program.trait_scope(bound.id);
            if let [left, right] = &bound.arguments[..]
                && scope.and_then(|scope| self.program.library_of(scope)) == Some("ops")
                && self
                    .program
                    .lang_name(bound.id)
                    .is_some_and(|name| name != "Callable" && !name.starts_with("Sh"))
                && [left, right]
                    .into_iter()
                    .all(|ty| self.table.is_primitive(ty) || self.table.is_unknown(ty))
            {
                self.table.unify(left, right);
            }
        }
    }

    /// Ends inference.
    pub(super) fn settle_all(&mut self) -> Result<()> {
        self.settle()?;
        self.guess_operands();
        self.settle()?;
        self.guess_outside_types();
        self.settle()?;
        self.table.fall_back();
        self.settle()?;
        for ty in std::mem::take(&mut self.diverging) {
            self.table.unify(&ty, &Ty::unit());
        }
        self.settle()
    }

    /// The head of a type, with all that can be inferred of it by now.
    pub(super) fn current(&mut self, ty: &Ty) -> Result<Ty> {
        if self.table.class(ty).is_some() && !self.pending.is_empty() {
            self.settle()?;
        }
        Ok(self.table.head(ty))
    }

    /// The head of a type that must be known by now.
    pub(super) fn known(&mut self, ty: &Ty, span: Span) -> Result<Ty> {
        self.current(ty)?;
        if self.table.is_unknown(ty) && !self.outside.is_empty() {
            self.guess_operands();
            self.settle()?;
        }
        match self.outside_with_type(ty) {
            _ if !self.table.is_unknown(ty) => Ok(self.table.head(ty)),
            Some(constant) => Err(Error::new(constant.path.span(), constant.advice())),
            None => Err(Error::new(span, "the type must be known here; write it out")),
        }
    }

    /// What `*` gives, for a type whose head is known.
    pub(super) fn deref_step(&mut self, ty: &Ty, span: Span) -> Option<Ty> {
        if let Some(target) = ty.target() {
            return Some(target.clone());
        }
        let may_have = matches!(
            ty,
            Ty::Param(_)
                | Ty::Compound(Shape::Adt(_) | Shape::Opaque(..) | Shape::Projection(..), _)
        );
        (may_have && self.verdict("Deref", [ty.clone()]) != Verdict::No)
            .then(|| self.project(("Deref", 0), vec![ty.clone()], span))
    }
}
