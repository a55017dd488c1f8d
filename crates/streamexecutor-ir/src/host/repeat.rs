//! Repeats the body of a loop in which each thread reads along a row of its own, so that several
//! turns' loads make one [`Strip`](super::Strip). Every copy keeps its exits.

use std::collections::{HashMap, HashSet};

use super::Optimised;
use super::strips::STRIP_BYTES;
use crate::analysis::linear::Precision;
use crate::kernel::{Expr, Kernel, Stmt, Value, Var, any_stmt, walk, walk_mut};
use crate::passes::copy::{Renaming, cost};

/// The most that the repeated body may [`cost`].
const BUDGET: usize = 480;

pub fn run(kernel: &mut Kernel, optimised: &Optimised) {
    let mut body = std::mem::take(&mut kernel.body);
    walk_mut(&mut body, &mut |stmt| {
        if let Stmt::Loop(_, body) = stmt {
            let once = body.clone();
            for _ in 1..copies(&once, optimised).unwrap_or(1) {
                body.extend(Renaming::default().list(&once, kernel));
            }
        }
    });
    kernel.body = body;
}

fn copies(body: &[Stmt], optimised: &Optimised) -> Option<u64> {
    let (kernel, sums) = (&optimised.analysed.kernel, optimised.sums());
    let is_in_the_way = |stmt: &Stmt| stmt.is_meeting() || matches!(stmt, Stmt::Loop(..));
    if any_stmt(body, &is_in_the_way) || matches!(body.last(), Some(Stmt::Break(_))) {
        return None;
    }
    let read_of = |value: Value| match sums.definitions[value.0] {
        Some(Expr::Read(var)) => Some(var),
        _ => None,
    };
    // What each turn adds to a variable, and the values that may differ from turn to turn.
    let (mut steps, mut changing) = (HashMap::<Var, Option<u64>>::new(), HashSet::new());
    walk(body, &mut |stmt| {
        if let Stmt::Set(var, next) = *stmt {
            let sum = sums.of_value(next, Precision::Low);
            let is_step =
                matches!(Vec::from_iter(sum.terms)[..], [(old, 1)] if read_of(old) == Some(var));
            steps
                .entry(var)
                .and_modify(|step| *step = None)
                .or_insert(is_step.then_some(sum.constant));
        }
    });
    walk(body, &mut |stmt| {
        let changes = match stmt {
            Stmt::Let(_, Expr::Read(var)) => steps.contains_key(var),
            _ if stmt.place().is_some_and(|place| !kernel.is_read_only(place.mem)) => true,
            _ => stmt.operands().iter().any(|operand| changing.contains(operand)),
        };
        changing.extend(stmt.defines().filter(|_| changes));
    });
    let motion = |stmt: &Stmt| {
        optimised.scattered(stmt)?;
        let mut terms = sums.of_place(stmt.place()?)?.terms;
        terms.retain(|term, _| changing.contains(term));
        let moves =
            terms.iter().map(|(term, by)| Some((*steps.get(&read_of(*term)?)?)?.wrapping_mul(*by)));
        let bytes = moves.into_iter().try_fold(0u64, |total, by| Some(total.wrapping_add(by?)))?;
        Some(u64::from((bytes as i32).unsigned_abs())).filter(|bytes| *bytes > 0)
    };
    let loads = body.iter().filter(|stmt| matches!(stmt, Stmt::Let(..)));
    let wanted = STRIP_BYTES / loads.filter_map(motion).min()?;
    let affordable = (BUDGET / cost(body, kernel)) as u64;
    Some(1 << wanted.min(affordable).checked_ilog2()?)
}
