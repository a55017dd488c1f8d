//! Moves in front of a loop its loads from one element of a read-only slice.
//!
//! `let point = points[i]` copies nothing if the element holds an array, so a loop that uses
//! `point[0]` would gather it at every turn.

use std::mem;

use super::Optimised;
use crate::analysis::{Analysed, Level};
use crate::kernel::{Check, Expr, Kernel, Layout, Len, Mem, Place, Step, Stmt, Value, retain};

pub fn run(kernel: &mut Kernel, Optimised { analysed, .. }: &Optimised) {
    let body = mem::take(&mut kernel.body);
    let mut pass = Hoist { kernel, analysed, checked: Vec::new() };
    pass.kernel.body = pass.list(body);
}

struct Hoist<'a> {
    kernel: &'a mut Kernel,
    analysed: &'a Analysed,
    /// The elements that every thread here has found to be in their slices.
    checked: Vec<(Mem, Step)>,
}

impl Hoist<'_> {
    fn list(&mut self, stmts: Vec<Stmt>) -> Vec<Stmt> {
        let (mut out, outer) = (Vec::new(), self.checked.len());
        for mut stmt in stmts {
            match &mut stmt {
                Stmt::Check(Check::Below(index, len), ..) => {
                    if let Some(Expr::Len(mem)) = self.analysed.definitions[len.0]
                        && self.kernel.is_read_only(mem)
                    {
                        self.checked.push((mem, Step::Index(*index)));
                    }
                }
                Stmt::Loop(_, body) => retain(body, &mut |stmt| !self.take(stmt, &mut out)),
                _ => {}
            }
            stmt.lists_mut().for_each(|list| *list = self.list(mem::take(list)));
            out.push(stmt);
        }
        self.checked.truncate(outer);
        out
    }

    /// Adds the statement to `out`, if it is a load that may be made there.
    fn take(&mut self, stmt: &Stmt, out: &mut Vec<Stmt>) -> bool {
        let Stmt::Let(value, Expr::Load(place)) = stmt else { return false };
        let [element, parts @ ..] = &place.path[..] else { return false };
        if self.analysed.uniformity.value(*value) != Level::Varying
            || !self.checked.contains(&(place.mem, *element))
            || !self.is_fixed_part(place)
        {
            return false;
        }
        let mut path = vec![*element];
        path.extend(parts.iter().map(|step| match *step {
            Step::Index(index) if let Some(bits) = self.literal(index) => {
                let copy = self.kernel.fresh_value(self.kernel.type_of(index));
                out.push(Stmt::Let(copy, Expr::Literal(bits)));
                Step::Index(copy)
            }
            field => field,
        }));
        out.push(Stmt::Let(*value, Expr::Load(Place { path, ..*place })));
        true
    }

    /// Whether the way from the element to the place is by fields, and literals that are in bounds.
    fn is_fixed_part(&self, place: &Place) -> bool {
        let mut layout = self.kernel.memories[place.mem.0].layout.after(place.path[0]);
        place.path[1..].iter().all(|step| {
            let is_fixed = match (*step, layout) {
                (Step::Index(index), Layout::Array(_, Len::Known(len))) => {
                    self.literal(index).is_some_and(|index| index < *len)
                }
                _ => matches!(step, Step::Field(_)),
            };
            layout = layout.after(*step);
            is_fixed
        })
    }

    fn literal(&self, value: Value) -> Option<u64> {
        let Some(Expr::Literal(bits)) = self.analysed.definitions.get(value.0)? else {
            return None;
        };
        Some(*bits)
    }
}
