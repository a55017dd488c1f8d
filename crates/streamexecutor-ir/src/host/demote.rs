//! Finds what is the same throughout a block, and yet is better computed by each gang.
//!
//! The skeleton holds all that is uniform. A loop's counter would take its loop along, and cut the
//! body into regions, each with a loop over gangs. So would a load that has to wait for a check.

use std::collections::HashSet;
use std::slice;

use super::lockstep;
use crate::analysis::steering;
use crate::kernel::{Expr, Kernel, Node, Stmt, any_stmt, walk};

/// The indexed loads, and the variables that barrier-free branches and loops set, that have no
/// bearing on which barriers are reached.
pub fn of(kernel: &Kernel) -> HashSet<Node> {
    // Without barriers there is no skeleton.
    if !any_stmt(&kernel.body, &Stmt::is_barrier) {
        return HashSet::new();
    }
    let needed = steering(kernel, Stmt::is_barrier);
    let (mut demoted, in_step) = (HashSet::new(), lockstep::loops(kernel));
    walk(&kernel.body, &mut |stmt| match stmt {
        Stmt::Let(value, Expr::Load(place)) if place.indices().count() > 0 => {
            demoted.insert(Node::Value(*value));
        }
        Stmt::Loop(label, _) if in_step.contains(label) => {}
        _ if stmt.lists().count() > 0 && !any_stmt(slice::from_ref(stmt), &Stmt::is_barrier) => {
            walk(slice::from_ref(stmt), &mut |stmt| {
                if let Stmt::Set(var, _) = stmt {
                    demoted.insert(Node::Var(*var));
                }
            });
        }
        _ => {}
    });
    demoted.retain(|node| !needed.contains(node));
    demoted
}
