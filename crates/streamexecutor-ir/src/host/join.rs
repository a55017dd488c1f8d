//! Makes one scatter of the two that end the sides of a branch, as in a partition.
//!
//! A scatter costs the same however few lanes run. Each side keeps its own check.

use std::mem;

use super::Optimised;
use crate::kernel::{Expr, Kernel, Place, Step, Stmt, Value, escapes};

pub fn run(kernel: &mut Kernel, optimised: &Optimised) {
    let body = mem::take(&mut kernel.body);
    kernel.body = list(body, kernel, optimised);
}

/// A store to one index, at this position in its list.
struct Scatter {
    at: usize,
    place: Place,
    operands: [Value; 2],
}

fn list(stmts: Vec<Stmt>, kernel: &mut Kernel, optimised: &Optimised) -> Vec<Stmt> {
    let mut out = Vec::new();
    for mut stmt in stmts {
        let mut after = Vec::new();
        if let Stmt::If(condition, then, otherwise) = &mut stmt
            && !optimised.analysed.uniformity.value(*condition).is_scalar()
            && let Some((one, other)) =
                last_scatter(then, optimised).zip(last_scatter(otherwise, optimised))
            && one.place.mem == other.place.mem
        {
            let types = one.operands.map(|operand| kernel.type_of(operand));
            let vars = types.map(|ty| kernel.fresh_var(ty, ""));
            let [index, value] = types.map(|ty| kernel.fresh_value(ty));
            out.extend(vars.map(Stmt::Declare));
            for (side, Scatter { at, operands, .. }) in [(then, &one), (otherwise, &other)] {
                side.splice(*at..=*at, [0, 1].map(|part| Stmt::Set(vars[part], operands[part])));
            }
            after = vec![
                Stmt::Let(index, Expr::Read(vars[0])),
                Stmt::Let(value, Expr::Read(vars[1])),
                Stmt::Store(Place { path: vec![Step::Index(index)], ..one.place }, value),
            ];
        }
        stmt.lists_mut().for_each(|inner| *inner = list(mem::take(inner), kernel, optimised));
        out.push(stmt);
        out.extend(after);
    }
    out
}

/// The scatter that every thread on this side makes, if nothing after it could tell that it is late.
fn last_scatter(side: &[Stmt], optimised: &Optimised) -> Option<Scatter> {
    let only_computes = |stmt: &Stmt| {
        matches!(stmt, Stmt::Let(..) | Stmt::Set(..) | Stmt::Declare(_)) && stmt.place().is_none()
    };
    let at = side.iter().rposition(|stmt| !only_computes(stmt))?;
    let Stmt::Store(place, value) = &side[at] else { return None };
    let [Step::Index(index)] = place.path[..] else { return None };
    (optimised.is_unordered(index) && escapes(side).is_empty()).then(|| Scatter {
        at,
        place: place.clone(),
        operands: [index, *value],
    })
}
