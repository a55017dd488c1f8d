//! Lets a compiler merge a thread's neighbouring accesses into one of up to 128 bits.
//!
//! For that it must know their alignment. So a launch shows that the slice is aligned, and that an
//! argument such as a row's length is a multiple of what it takes.

use std::collections::{BTreeMap, BTreeSet};

use super::claims::Claims;
use super::counted::Counted;
use super::proof::{Goal, Term};
use super::variables::{Variables, low_zeros};
use crate::analysis::linear::{Sum, Sums, place_offset};
use crate::analysis::{Analysed, Hints};
use crate::kernel::{BinaryOp, Expr, Kernel, Mem, Space, Stmt, Value};

const WIDEST: u64 = 16;
/// The fewest turns of a loop that a compiler puts side by side.
const UNROLLED: u64 = 4;

/// How many low bits of some arguments are to be zero.
type Multiples = BTreeMap<Value, u32>;

pub fn run(kernel: &mut Kernel, analysed: &Analysed, claims: &mut Claims<'_>, hints: &mut Hints) {
    let mut pass = Align {
        analysed,
        variables: Variables::of(analysed),
        claims,
        hints,
        multiples: Multiples::new(),
    };
    pass.list(&analysed.kernel.body, None);
    let multiples = pass.multiples;
    kernel.rewrite(&mut |kernel, stmt, out| {
        if let Stmt::Let(value, expr) = stmt
            && let Some(zeros) = multiples.get(value)
        {
            let ty = kernel.type_of(*value);
            let mask = u64::MAX >> (64 - ty.int_bits().unwrap_or(64)) >> zeros << zeros;
            *expr = Expr::Binary(
                BinaryOp::And,
                kernel.define(ty, expr.clone(), out),
                kernel.define(ty, Expr::Literal(mask), out),
            );
        }
    });
}

struct Align<'a, 'c> {
    analysed: &'a Analysed,
    variables: Variables,
    claims: &'a mut Claims<'c>,
    hints: &'a mut Hints,
    multiples: Multiples,
}

impl Align<'_, '_> {
    /// `index` is the counter of the innermost loop around the list, if that steps by one.
    fn list(&mut self, stmts: &[Stmt], index: Option<Value>) {
        let Analysed { kernel, definitions, .. } = self.analysed;
        let mut groups = BTreeMap::<_, BTreeSet<u64>>::new();
        for stmt in stmts {
            match stmt {
                Stmt::Loop(label, _) if self.hints.rare.contains(label) => {}
                Stmt::Loop(label, body) => {
                    let counted = Counted::of(kernel, definitions, *label, body);
                    let by_one = counted
                        .filter(|counted| definitions[counted.step.0] == Some(Expr::Literal(1)));
                    self.list(
                        body,
                        by_one
                            .map(|counted| counted.index)
                            .filter(|_| self.starts_at_zero(stmts, counted)),
                    );
                }
                Stmt::Let(value, Expr::Load(place)) | Stmt::Store(place, value)
                    if matches!(kernel.space_of(place.mem), Space::Global { .. })
                        && let Some(Sum { terms, constant }) =
                            (Sums { kernel, definitions }).of_place(place) =>
                {
                    let size = kernel.type_of(*value).byte_size().unwrap_or(WIDEST);
                    groups.entry((place.mem, size, terms)).or_default().insert(constant);
                }
                _ => stmt.lists().for_each(|list| self.list(list, None)),
            }
        }
        for ((mem, size, mut terms), offsets) in groups {
            let has_run = |bytes: u64| {
                offsets.iter().any(|first| {
                    first % bytes == 0
                        && (0..bytes)
                            .step_by(size as usize)
                            .all(|at| offsets.contains(&first.wrapping_add(at)))
                })
            };
            let mut bytes = [WIDEST, 8, 4, 2]
                .into_iter()
                .find(|bytes| *bytes > size && has_run(*bytes))
                .unwrap_or(size);
            if let Some(index) = index
                && terms.get(&index) == Some(&bytes)
                && offsets.len() as u64 == bytes / size
            {
                terms.remove(&index);
                bytes = (UNROLLED * bytes).min(WIDEST);
            }
            let mut widths =
                [WIDEST, 8, 4, 2].into_iter().filter(|width| (size + 1..=bytes).contains(width));
            _ = widths.any(|width| self.assume(mem, &terms, width.ilog2()).is_some());
        }
    }

    fn starts_at_zero(&self, stmts: &[Stmt], counted: Option<Counted>) -> bool {
        stmts.iter().any(|stmt| matches!(*stmt, Stmt::Set(var, start)
            if counted.is_some_and(|it| it.counter == var) && low_zeros(self.analysed, start, &|_| 0) >= UNROLLED.ilog2()))
    }

    /// Has the launch show that a sum of these terms is an address with so many low zeros.
    fn assume(&mut self, mem: Mem, terms: &BTreeMap<Value, u64>, zeros: u32) -> Option<()> {
        let (kernel, mut multiples) = (&self.analysed.kernel, Multiples::new());
        for (value, factor) in terms {
            self.raise(*value, zeros.saturating_sub(factor.trailing_zeros()), &mut multiples, 6)?;
        }
        let param = |mem| kernel.params.iter().position(|param| *param == mem);
        let mut goals = vec![Goal::Aligned(param(mem)?)];
        for (value, zeros) in &multiples {
            let term = match self.analysed.definitions[value.0].as_ref()? {
                Expr::Load(place) => Term::Argument(
                    param(place.mem)?,
                    place_offset(kernel, place, |_| None)?,
                    kernel.type_of(*value),
                ),
                Expr::Len(mem) => Term::Len(param(*mem)?),
                _ => return None,
            };
            goals.push(Goal::Multiple(self.claims.add(term)?, *zeros));
        }
        self.claims.require(&goals).then_some(())?;
        self.hints.aligned.insert(mem);
        multiples.into_iter().for_each(|(value, zeros)| note(&mut self.multiples, value, zeros));
        Some(())
    }

    /// Finds the arguments that would give a value so many low zeros.
    fn raise(&self, value: Value, zeros: u32, multiples: &mut Multiples, depth: u32) -> Option<()> {
        let known = |value| low_zeros(self.analysed, value, &|var| self.variables.zeros(var));
        if known(value) >= zeros {
            return Some(());
        }
        let depth = depth
            .checked_sub(1)
            .filter(|_| self.analysed.kernel.type_of(value).int_bits().is_some())?;
        match *self.analysed.definitions[value.0].as_ref()? {
            Expr::Cast(a) => self.raise(a, zeros, multiples, depth),
            Expr::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) => {
                [a, b].into_iter().try_for_each(|part| self.raise(part, zeros, multiples, depth))
            }
            Expr::Binary(BinaryOp::Mul, a, b) => {
                [(b, a), (a, b)].into_iter().find_map(|(factor, other)| {
                    let mut tried = multiples.clone();
                    self.raise(factor, zeros.saturating_sub(known(other)), &mut tried, depth)
                        .map(|()| *multiples = tried)
                })
            }
            Expr::Load(ref place) if *self.analysed.kernel.space_of(place.mem) != Space::Param => {
                None
            }
            Expr::Load(_) | Expr::Len(_) => {
                note(multiples, value, zeros);
                Some(())
            }
            _ => None,
        }
    }
}

fn note(multiples: &mut Multiples, value: Value, zeros: u32) {
    multiples.entry(value).and_modify(|most| *most = zeros.max(*most)).or_insert(zeros);
}
