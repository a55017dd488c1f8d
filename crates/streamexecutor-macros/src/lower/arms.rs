//! `match`: its arms, and their guards.

use std::collections::HashSet;

use super::control::Counter;
use super::object::Object;
use super::patterns::{borrows, has_alternatives};
use super::{Flow, Lowering, Stop};
use crate::check::tree::{Arm, Exit, Expr, Pattern};
use crate::ir::{Stmt, Value, any_stmt, walk};

/// A `match` with more arms becomes a flat list of tests, rather than a nest of them.
const NESTED_ARMS: usize = 8;

struct Scrutinee {
    place: Object,
    /// What the place holds, while that can stand in for it. It spares each arm a load.
    value: Option<Object>,
}

impl Scrutinee {
    fn current(&self) -> &Object {
        self.value.as_ref().unwrap_or(&self.place)
    }
}

impl Lowering<'_> {
    pub(super) fn match_(&mut self, value: &Expr, arms: &[Arm]) -> Flow<Object> {
        let borrowed = arms.iter().filter_map(|arm| borrows(&arm.pattern)).max();
        let place = self.place(value, borrowed == Some(true))?;
        let value = borrowed.is_none().then(|| self.read(&place)).transpose()?;
        let mut scrutinee = Scrutinee { place, value };
        if arms.len() <= NESTED_ARMS {
            return self.arms(&mut scrutinee, arms);
        }
        // The checker numbers its exits from zero.
        let exit = Exit(usize::MAX - self.depth);
        let (tested, last) = arms.split_at(arms.len() - 1);
        self.block(exit, |this| {
            for arm in tested {
                let test = this.test(arm, &mut scrutinee)?;
                let taken =
                    |this: &mut Self| this.value(&arm.value).and_then(|v| this.leave(exit, &v));
                this.branch(test, taken, |_| Ok(Object::unit()))?;
            }
            this.arms(&mut scrutinee, last)
        })
    }

    fn arms(&mut self, scrutinee: &mut Scrutinee, arms: &[Arm]) -> Flow<Object> {
        match arms {
            [] => self.fail("this `match` needs an arm"),
            // rustc has checked that the arms are exhaustive.
            [last] => self
                .matches(&last.pattern, scrutinee.current())
                .and_then(|_| self.value(&last.value)),
            [arm, rest @ ..] => self.nested(|this| {
                let test = this.test(arm, scrutinee)?;
                this.branch(test, |this| this.value(&arm.value), |this| this.arms(scrutinee, rest))
            }),
        }
    }

    fn test(&mut self, arm: &Arm, scrutinee: &mut Scrutinee) -> Flow<Value> {
        let test = self.matches(&arm.pattern, scrutinee.current())?;
        let test = test.unwrap_or_else(|| self.boolean(true));
        let Some(guard) = &arm.guard else { return Ok(test) };
        let guarded = self.branch(
            test,
            |this| this.guard(guard, &arm.pattern, scrutinee),
            |this| Ok(Object::Value(this.boolean(false))),
        )?;
        self.scalar(&guarded)
    }

    /// Rust tries a guard once for each alternative that matches, which shows only if it writes.
    fn guard(
        &mut self,
        guard: &Expr,
        pattern: &Pattern,
        scrutinee: &mut Scrutinee,
    ) -> Flow<Object> {
        let mut list = self.list(|this| this.condition(guard))?;
        let (writes, before) = (writes_outside(&list.statements), scrutinee.current().clone());
        // rustc protects only the parts that patterns test. A later arm may bind the others.
        if writes || any_stmt(&list.statements, &Stmt::is_barrier) {
            scrutinee.value = None;
        }
        let Some(holds) = list.value.filter(|_| writes && has_alternatives(pattern)) else {
            self.kernel.body.extend(list.statements);
            return list.value.map(Object::Value).ok_or(Stop::Diverged);
        };
        let (start, end) = (self.usize(0), self.ways_to_match(pattern, &before)?);
        let (never, label) = (Object::Value(self.boolean(false)), self.new_label());
        let result = self.variable(&never, Some("guard"))?;
        self.count(label, Counter { start, end, step: None }, &mut |this, _| {
            this.kernel.body.append(&mut list.statements);
            this.store(&result, &Object::Value(holds))?;
            this.emit(Stmt::If(holds, vec![Stmt::Break(label)], Vec::new()));
            Ok(())
        })?;
        self.read(&result)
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
