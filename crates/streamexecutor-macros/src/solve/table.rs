//! Inference variables and unification.

use crate::ir::Scalar;
use crate::resolve::limits;
use crate::resolve::ty::{Family, Shape, Ty, family, is_integer};

/// What is known of a variable that is not yet solved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Any,
    Integer,
    Float,
}

#[derive(Clone)]
enum Slot {
    Open(Class),
    Solved(Ty),
}

#[derive(Default)]
pub struct Table {
    slots: Vec<Slot>,
    /// The slots that have been solved, with what they were.
    trail: Vec<(usize, Class)>,
    /// There a literal may have the type of a parameter.
    pub in_prelude: bool,
    /// Whether an `impl Trait` may be any type, as it is once all types are known.
    pub sees_through_opaques: bool,
}

/// A state of the table that it can go back to.
#[derive(Clone, Copy)]
pub struct Snapshot {
    slots: usize,
    trail: usize,
}

impl Table {
    pub fn fresh(&mut self, class: Class) -> Ty {
        self.slots.push(Slot::Open(class));
        Ty::Infer(self.slots.len() - 1)
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot { slots: self.slots.len(), trail: self.trail.len() }
    }

    pub fn rewind(&mut self, snapshot: Snapshot) {
        for (index, class) in self.trail.drain(snapshot.trail..) {
            self.slots[index] = Slot::Open(class);
        }
        self.slots.truncate(snapshot.slots);
    }

    /// Grows whenever a variable is solved.
    pub fn progress(&self) -> usize {
        self.trail.len()
    }

    pub fn is_open(&self, variable: usize) -> bool {
        matches!(self.slots[variable], Slot::Open(_))
    }

    /// The type with its outermost variables replaced by their solutions.
    pub fn head<'a>(&'a self, mut ty: &'a Ty) -> Ty {
        while let Ty::Infer(index) = ty
            && let Slot::Solved(solution) = &self.slots[*index]
        {
            ty = solution;
        }
        ty.clone()
    }

    /// The class of the type, if it is an unsolved variable.
    pub fn class(&self, ty: &Ty) -> Option<Class> {
        match self.head(ty) {
            Ty::Infer(index) => match self.slots[index] {
                Slot::Open(class) => Some(class),
                Slot::Solved(_) => None,
            },
            _ => None,
        }
    }

    /// Whether nothing at all is known of the type.
    pub fn is_unknown(&self, ty: &Ty) -> bool {
        self.class(ty) == Some(Class::Any)
    }

    /// Whether it is a number, a `bool` or a `char`, or the type of a literal.
    pub fn is_primitive(&self, ty: &Ty) -> bool {
        self.head(ty).is_primitive() || self.class(ty).is_some_and(|class| class != Class::Any)
    }

    /// The type with all solved variables replaced, unless that is too large.
    pub fn resolve(&self, ty: &Ty) -> Option<Ty> {
        ty.rewrite(&mut |part| self.head(part))
    }

    /// The same, for a type whose size has been checked.
    pub fn solved(&self, ty: &Ty) -> Ty {
        match self.head(ty) {
            Ty::Compound(shape, parts) => shape.of(parts.iter().map(|part| self.solved(part))),
            head => head,
        }
    }

    /// Adds the unsolved variables of a type to the list. Gives false if the type is too large.
    pub fn open_in(&self, ty: &Ty, open: &mut Vec<usize>) -> bool {
        let (mut pending, mut budget) = (vec![ty.clone()], limits::INLINED_TYPE_SIZE);
        while let Some(ty) = pending.pop().filter(|_| budget > 0) {
            budget -= 1;
            match self.head(&ty) {
                Ty::Infer(index) => open.push(index),
                Ty::Compound(_, parts) => pending.extend(parts.iter().cloned()),
                _ => {}
            }
        }
        budget > 0
    }

    /// Gives the literals that nothing constrained Rust's default types.
    pub fn fall_back(&mut self) {
        for index in 0..self.slots.len() {
            match self.slots[index] {
                Slot::Open(Class::Integer) => _ = self.solve(index, Ty::Scalar(Scalar::I32)),
                Slot::Open(Class::Float) => _ = self.solve(index, Ty::Scalar(Scalar::F64)),
                _ => {}
            }
        }
    }

    /// Makes the types equal, or changes nothing and returns false.
    pub fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        let snapshot = self.snapshot();
        let unified = self.join(a, b, &mut { limits::INLINED_TYPE_SIZE });
        if !unified {
            self.rewind(snapshot);
        }
        unified
    }

    /// Whether [`Table::unify`] would succeed.
    pub fn could_be(&mut self, a: &Ty, b: &Ty) -> bool {
        let snapshot = self.snapshot();
        let unified = self.unify(a, b);
        self.rewind(snapshot);
        unified
    }

    fn join(&mut self, a: &Ty, b: &Ty, budget: &mut usize) -> bool {
        let Some(left) = budget.checked_sub(1) else { return false };
        *budget = left;
        match (self.head(a), self.head(b)) {
            (Ty::Never, _) | (_, Ty::Never) => true,
            (Ty::Infer(a), Ty::Infer(b)) => {
                // Solving the newer variable keeps chains short.
                let (old, new) = (a.min(b), a.max(b));
                a == b || self.solve(new, Ty::Infer(old)) || self.solve(old, Ty::Infer(new))
            }
            (Ty::Infer(index), other) | (other, Ty::Infer(index)) => self.solve(index, other),
            (Ty::Compound(Shape::Opaque(..), _), _) | (_, Ty::Compound(Shape::Opaque(..), _))
                if self.sees_through_opaques =>
            {
                true
            }
            (Ty::Compound(a, a_parts), Ty::Compound(b, b_parts)) => {
                a == b
                    && a_parts.len() == b_parts.len()
                    && a_parts.iter().zip(&*b_parts).all(|(a, b)| self.join(a, b, budget))
            }
            // Only rustc can compare these. Lowering checks a copy between such arrays.
            (Ty::Symbol(_), Ty::Symbol(_) | Ty::Known(_)) | (Ty::Known(_), Ty::Symbol(_)) => true,
            (a, b) => a == b,
        }
    }

    fn solve(&mut self, index: usize, ty: Ty) -> bool {
        let Slot::Open(class) = self.slots[index] else { return false };
        let fits = match (class, &ty) {
            (Class::Any, Ty::Compound(..)) => {
                let mut open = Vec::new();
                self.open_in(&ty, &mut open) && !open.contains(&index)
            }
            (Class::Any, _) | (Class::Integer, Ty::Wide { .. }) => true,
            (_, Ty::Infer(_)) => Some(class) == self.class(&ty),
            (Class::Integer, Ty::Scalar(scalar)) => is_integer(*scalar),
            (Class::Float, Ty::Scalar(scalar)) => family(*scalar) == Family::Float,
            (_, Ty::Param(_) | Ty::Compound(Shape::Projection(..), _)) => self.in_prelude,
            _ => false,
        };
        if fits {
            self.slots[index] = Slot::Solved(ty);
            self.trail.push((index, class));
        }
        fits
    }
}
