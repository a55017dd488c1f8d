//! `match`: its arms, and their guards.

use std::borrow::Cow;
use std::collections::HashSet;

use super::object::Object;
use super::patterns::{binds, borrows};
use super::{Flow, Lowering, Stop};
use crate::check::tree::{Arm, Exit, Expr, Kind, Pattern};
use crate::ir::{Stmt, Value, any_stmt, walk};

/// A `match` with more arms becomes a flat list of tests, rather than a nest of them.
const NESTED_ARMS: usize = 8;

pub struct Scrutinee {
    place: Object,
    /// What the place holds, while that can stand in for it. It spares each arm a load.
    value: Option<Object>,
}

impl Scrutinee {
    pub fn current(&self) -> &Object {
        self.value.as_ref().unwrap_or(&self.place)
    }
}

/// An arm, with its pattern or one alternative of that.
type Case<'a> = (Cow<'a, Pattern>, &'a Arm);

impl Lowering<'_> {
    pub(super) fn scrutinee<'p>(
        &mut self,
        value: &Expr,
        patterns: impl IntoIterator<Item = &'p Pattern>,
    ) -> Flow<Scrutinee> {
        let borrowed = patterns.into_iter().filter_map(borrows).max();
        let place = self.place(value, borrowed == Some(true))?;
        let value = (borrowed.is_none() && !place.has_array()).then(|| self.read(&place));
        Ok(Scrutinee { value: value.transpose()?, place })
    }

    pub(super) fn match_(&mut self, value: &Expr, arms: &[Arm]) -> Flow<Object> {
        let mut scrutinee = self.scrutinee(value, arms.iter().map(|arm| &arm.pattern))?;
        let mut cases = Vec::new();
        for arm in arms {
            match self.repeats_guard(arm) {
                true => cases.extend(
                    self.alternatives(&arm.pattern)?.into_iter().map(|it| (Cow::Owned(it), arm)),
                ),
                false => cases.push((Cow::Borrowed(&arm.pattern), arm)),
            }
        }
        if cases.len() <= NESTED_ARMS && arms.iter().all(|arm| !arm.falls_through) {
            return self.cases(&mut scrutinee, &cases);
        }
        // The checker numbers its exits from zero.
        let exit = Exit(usize::MAX - self.depth);
        let (tested, last) = cases.split_at(cases.len() - 1);
        self.block(exit, |this| {
            for case @ (pattern, arm) in tested {
                let (test, place) = (this.test(case, &mut scrutinee)?, scrutinee.current().clone());
                let taken = |this: &mut Self| {
                    let value = this.bind(pattern, &place).and_then(|()| this.value(&arm.value))?;
                    if arm.falls_through { Ok(value) } else { this.leave(exit, &value) }
                };
                this.branch(test, taken, |_| Ok(Object::unit()))?;
                scrutinee.value.take_if(|_| arm.falls_through);
            }
            this.cases(&mut scrutinee, last)
        })
    }

    fn cases(&mut self, scrutinee: &mut Scrutinee, cases: &[Case<'_>]) -> Flow<Object> {
        let Some((case @ (pattern, arm), rest)) = cases.split_first() else {
            return self.unreachable();
        };
        self.nested(|this| {
            // rustc has checked that the arms are exhaustive.
            let test =
                if rest.is_empty() { this.boolean(true) } else { this.test(case, scrutinee)? };
            let place = scrutinee.current().clone();
            let taken =
                |this: &mut Self| this.bind(pattern, &place).and_then(|()| this.value(&arm.value));
            this.branch(test, taken, |this| this.cases(scrutinee, rest))
        })
    }

    fn test(&mut self, (pattern, arm): &Case<'_>, scrutinee: &mut Scrutinee) -> Flow<Value> {
        let test = self.matches(pattern, scrutinee.current())?;
        let Some(guard) = &arm.guard else { return Ok(test) };
        self.lazily(true, test, |this| {
            this.bind(pattern, scrutinee.current())?;
            let list = this.list(|this| this.condition(guard))?;
            // rustc protects only the parts that patterns test. A later arm may bind the others.
            if writes_outside(&list.statements)
                || any_stmt(&list.statements, &Stmt::orders_accesses)
            {
                scrutinee.value = None;
            }
            this.kernel.body.extend(list.statements);
            list.value.ok_or(Stop::Diverged)
        })
    }

    /// Rust tries a guard once for each alternative that matches, which shows only if the
    /// alternatives bind, or if the guard has effects.
    fn repeats_guard(&mut self, arm: &Arm) -> bool {
        let guard = arm.guard.as_ref().or(arm.falls_through.then_some(&arm.value));
        let Some(guard) = guard.filter(|_| arm.pattern.any(&|it| matches!(it, Pattern::Any(_))))
        else {
            return false;
        };
        arm.pattern.any(&|it| matches!(it, Pattern::Any(_)) && binds(it))
            || guard.any(&|kind| {
                matches!(
                    kind,
                    Kind::Assign(..)
                        | Kind::Update(..)
                        | Kind::Call(..)
                        | Kind::Invoke(..)
                        | Kind::Print { .. }
                )
            })
    }

    /// The patterns without `|` that this one stands for, in the order in which Rust tries them.
    fn alternatives(&mut self, pattern: &Pattern) -> Flow<Vec<Pattern>> {
        let mut combinations = vec![Vec::new()];
        for part in pattern.parts() {
            let own = self.nested(|this| this.alternatives(part))?;
            if let Pattern::Any(_) = pattern {
                combinations[0].extend(own);
                continue;
            }
            self.spend(combinations.len() * own.len() * 16)?;
            let longer = |before: &Vec<Pattern>| {
                Vec::from_iter(
                    own.iter().map(|it| [&before[..], std::slice::from_ref(it)].concat()),
                )
            };
            combinations = combinations.iter().flat_map(longer).collect();
        }
        let rebuild = |mut parts: Vec<Pattern>| match pattern {
            Pattern::Any(_) => parts,
            Pattern::All(_) => vec![Pattern::All(parts)],
            Pattern::Field(index, _) => vec![Pattern::Field(*index, parts.remove(0).into())],
            Pattern::Variant(index, _) => vec![Pattern::Variant(*index, parts.remove(0).into())],
            Pattern::Deref(_) => vec![Pattern::Deref(parts.remove(0).into())],
            Pattern::Elements(first, rest, last) => {
                let last = parts.split_off(parts.len() - last.len());
                let rest = rest.as_ref().map(|_| parts.remove(first.len()).into());
                vec![Pattern::Elements(parts, rest, last)]
            }
            Pattern::Wild | Pattern::Bind(..) | Pattern::Compare(..) => vec![pattern.clone()],
        };
        Ok(combinations.into_iter().flat_map(rebuild).collect())
    }
}

/// Whether the statements write to something that they do not declare.
fn writes_outside(statements: &[Stmt]) -> bool {
    let (mut vars, mut arrays, mut writes) = (HashSet::new(), HashSet::new(), false);
    walk(statements, &mut |statement| match statement {
        Stmt::Declare(var) => _ = vars.insert(*var),
        Stmt::DeclareArray(mem) => _ = arrays.insert(*mem),
        Stmt::Set(var, _) => writes |= !vars.contains(var),
        Stmt::Store(place, _) | Stmt::Atomic { place, .. } => {
            writes |= !arrays.contains(&place.mem);
        }
        _ => {}
    });
    writes
}
