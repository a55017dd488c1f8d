//! Inference variables and unification.
//!
//! rustc checks the same bodies, so this has only to agree with it on programs that it accepts.
//! Unless it is choosing among functions, it therefore ignores what does not change a value:
//! mutability, and whether a borrowed array has become a slice.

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
    /// The slots that the current unification has changed, with what they held.
    trail: Vec<(usize, Slot)>,
    /// Whether a literal may have the type of a parameter, as in the prelude.
    pub generic_literals: bool,
}

impl Table {
    pub fn fresh(&mut self, class: Class) -> Ty {
        self.slots.push(Slot::Open(class));
        Ty::Infer(self.slots.len() - 1)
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

    /// The type with all solved variables replaced, unless that is too large or contains itself.
    pub fn resolve(&self, ty: &Ty) -> Option<Ty> {
        ty.rewrite(&mut |part| self.head(part))
    }

    /// Gives the literals that nothing constrained Rust's default types.
    pub fn fall_back(&mut self) {
        for slot in &mut self.slots {
            match slot {
                Slot::Open(Class::Integer) => *slot = Slot::Solved(Ty::Scalar(Scalar::I32)),
                Slot::Open(Class::Float) => *slot = Slot::Solved(Ty::Scalar(Scalar::F64)),
                _ => {}
            }
        }
    }

    /// Makes the types equal, or changes nothing and returns false.
    pub fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        let unified = self.join(a, b, false, &mut { limits::TYPE_SIZE });
        self.finish(unified);
        unified
    }

    /// Whether [`Table::unify`] would succeed.
    pub fn could_coerce(&mut self, a: &Ty, b: &Ty) -> bool {
        let unified = self.join(a, b, false, &mut { limits::TYPE_SIZE });
        self.finish(false);
        unified
    }

    /// Whether the types can become the very same.
    pub fn could_be(&mut self, a: &Ty, b: &Ty) -> bool {
        let unified = self.join(a, b, true, &mut { limits::TYPE_SIZE });
        self.finish(false);
        unified
    }

    fn finish(&mut self, keep: bool) {
        for (index, slot) in self.trail.drain(..).rev().filter(|_| !keep) {
            self.slots[index] = slot;
        }
    }

    fn join(&mut self, a: &Ty, b: &Ty, exact: bool, budget: &mut usize) -> bool {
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
            (Ty::Compound(a, a_parts), Ty::Compound(b, b_parts)) => {
                let alike = match (a, b) {
                    (Shape::Ref { .. }, Shape::Ref { .. }) if !exact => true,
                    (Shape::Array, Shape::Slice) | (Shape::Slice, Shape::Array) => !exact,
                    _ => a == b && a_parts.len() == b_parts.len(),
                };
                alike && a_parts.iter().zip(&*b_parts).all(|(a, b)| self.join(a, b, exact, budget))
            }
            // Only rustc can compare these. Lowering checks a copy between such arrays.
            (Ty::Symbol(_), Ty::Symbol(_) | Ty::Known(_)) | (Ty::Known(_), Ty::Symbol(_)) => true,
            (a, b) => a == b,
        }
    }

    fn solve(&mut self, index: usize, ty: Ty) -> bool {
        let fits = match (self.class(&Ty::Infer(index)), &ty) {
            (Some(Class::Any), _) => true,
            (class, Ty::Infer(_)) => class == self.class(&ty),
            (Some(Class::Integer), Ty::Scalar(scalar)) => is_integer(*scalar),
            (Some(Class::Float), Ty::Scalar(scalar)) => family(*scalar) == Family::Float,
            (_, Ty::Param(_)) => self.generic_literals,
            _ => false,
        };
        if fits {
            let old = std::mem::replace(&mut self.slots[index], Slot::Solved(ty));
            self.trail.push((index, old));
        }
        fits
    }
}
