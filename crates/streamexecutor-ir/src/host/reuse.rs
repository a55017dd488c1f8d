//! Uses what a thread has just loaded or stored, in place of loading it again.
//!
//! `simplify` does that only for memory that never changes, and only where the first load is sure
//! to have run. A gather costs too much to leave it at that.

use std::collections::{BTreeMap, HashMap};
use std::mem;

use super::Optimised;
use crate::kernel::{Expr, Kernel, Mem, Scalar, Step, Stmt, Value, Var, walk};

type Key = (Mem, Vec<Step>);

/// What each place is known to hold.
type Known = HashMap<Key, Value>;

/// The most places that are remembered.
const MOST_KNOWN: usize = 64;

pub fn run(kernel: &mut Kernel, optimised: &Optimised) {
    let mut body = mem::take(&mut kernel.body);
    forward(&mut body, Known::new(), kernel);
    share_gathers(&mut body, kernel, optimised);
    kernel.body = body;
}

/// Without a barrier, a fence or an atomic in between, another thread's store would be a race.
fn forward(stmts: &mut [Stmt], mut known: Known, kernel: &Kernel) {
    for stmt in stmts {
        match stmt {
            Stmt::Let(value, expr) => {
                let Expr::Load(place) = expr else { continue };
                match known.get(&(place.mem, place.path.clone())) {
                    Some(&same) => *expr = Expr::Cast(same),
                    None if known.len() < MOST_KNOWN && !kernel.is_read_only(place.mem) => {
                        known.insert((place.mem, place.path.clone()), *value);
                    }
                    None => {}
                }
            }
            // A loop may be waiting for another thread.
            Stmt::Loop(_, body) => forward(body, Known::new(), kernel),
            _ => stmt.lists_mut().for_each(|list| forward(list, known.clone(), kernel)),
        }
        walk(std::slice::from_ref(stmt), &mut |stmt| match stmt {
            Stmt::Store(place, _) => known.retain(|key, _| key.0 != place.mem),
            Stmt::Atomic { .. } => known.clear(),
            _ if stmt.orders_accesses() => known.clear(),
            _ => {}
        });
        if let Stmt::Store(place, value) = stmt {
            known.insert((place.mem, place.path.clone()), *value);
        }
    }
}

/// Where branches that follow each other gather from one read-only place, as a merge's test and its
/// arms do, the later ones load only for the threads that have not yet.
fn share_gathers(stmts: &mut Vec<Stmt>, kernel: &mut Kernel, optimised: &Optimised) {
    let mut branches = BTreeMap::<Key, (Vec<usize>, Scalar)>::new();
    for (at, stmt) in stmts.iter().enumerate().filter(|(_, stmt)| matches!(stmt, Stmt::If(..))) {
        walk(std::slice::from_ref(stmt), &mut |stmt| {
            if let Stmt::Let(value, Expr::Load(place)) = stmt
                && kernel.is_read_only(place.mem)
                && matches!(place.path[..], [Step::Index(at)] if optimised.is_unordered(at))
            {
                let key = (place.mem, place.path.clone());
                let (found, _) =
                    branches.entry(key).or_insert((Vec::new(), kernel.type_of(*value)));
                found.extend((found.last() != Some(&at)).then_some(at));
            }
        });
    }
    // The indices are the same values in both, so they are defined before either.
    let mut shared = Vec::from_iter(branches.into_iter().filter(|(_, (found, _))| found.len() > 1));
    shared.sort_by_key(|(_, (found, _))| found[0]);
    for (key, (found, ty)) in shared.into_iter().rev() {
        let (held, is_held) =
            (kernel.fresh_var(ty, "held"), kernel.fresh_var(Scalar::Bool, "is_held"));
        for stmt in &mut stmts[found[0]..] {
            stmt.lists_mut().for_each(|list| load_once(list, &key, [held, is_held], kernel));
        }
        let no = kernel.fresh_value(Scalar::Bool);
        let start = [
            Stmt::Declare(held),
            Stmt::Declare(is_held),
            Stmt::Let(no, Expr::Literal(0)),
            Stmt::Set(is_held, no),
        ];
        stmts.splice(found[0]..found[0], start);
    }
    stmts
        .iter_mut()
        .flat_map(Stmt::lists_mut)
        .for_each(|list| share_gathers(list, kernel, optimised));
}

fn load_once(
    stmts: &mut Vec<Stmt>,
    key: &Key,
    vars @ [held, is_held]: [Var; 2],
    kernel: &mut Kernel,
) {
    for mut stmt in mem::take(stmts) {
        stmt.lists_mut().for_each(|list| load_once(list, key, vars, kernel));
        match stmt {
            Stmt::Let(value, Expr::Load(place)) if (place.mem, &place.path) == (key.0, &key.1) => {
                let [was_held, yes] = [(); 2].map(|()| kernel.fresh_value(Scalar::Bool));
                let loaded = kernel.fresh_value(kernel.type_of(value));
                let load = vec![
                    Stmt::Let(loaded, Expr::Load(place)),
                    Stmt::Set(held, loaded),
                    Stmt::Let(yes, Expr::Literal(1)),
                    Stmt::Set(is_held, yes),
                ];
                stmts.extend([
                    Stmt::Let(was_held, Expr::Read(is_held)),
                    Stmt::If(was_held, Vec::new(), load),
                    Stmt::Let(value, Expr::Read(held)),
                ]);
            }
            _ => stmts.push(stmt),
        }
    }
}
