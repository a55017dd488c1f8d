//! Finds what is the same throughout a block, and yet is better computed by each gang.
//!
//! The skeleton holds all that is uniform. A loop's counter would take its loop along, and cut the
//! body into regions, each with a loop over gangs. So would a load that has to wait for a check.

use std::collections::HashSet;
use std::slice;

use super::lockstep;
use crate::analysis::Dependence;
use crate::kernel::{CollectiveOp, Expr, Kernel, Label, Node, Stmt, Value, any_stmt, walk};

/// The indexed loads, and the variables that barrier-free branches and loops set, that have no
/// bearing on which barriers are reached.
pub fn of(kernel: &Kernel) -> HashSet<Node> {
    // Without barriers there is no skeleton.
    if !any_stmt(&kernel.body, &Stmt::is_barrier) {
        return HashSet::new();
    }
    let dependence = Dependence::of(kernel);
    let mut steering = Steering::default();
    loop {
        let before = (steering.needed.len(), steering.labels.len());
        steering.list(&kernel.body);
        steering.needed = dependence.sources(steering.roots.iter().copied());
        if before == (steering.needed.len(), steering.labels.len()) {
            break;
        }
    }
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
    demoted.retain(|node| !steering.needed.contains(node));
    demoted
}

#[derive(Default)]
struct Steering {
    /// The conditions on the way to a barrier, or to an assignment that one depends on.
    roots: HashSet<Value>,
    /// The blocks and loops around either.
    labels: HashSet<Label>,
    needed: HashSet<Node>,
}

impl Steering {
    /// Whether the block depends on which threads get here.
    fn list(&mut self, stmts: &[Stmt]) -> bool {
        stmts.iter().fold(false, |matters, stmt| matters | self.stmt(stmt))
    }

    fn stmt(&mut self, stmt: &Stmt) -> bool {
        match *stmt {
            Stmt::If(condition, ref then, ref otherwise) => {
                let matters = self.list(then) | self.list(otherwise);
                self.roots.extend(matters.then_some(condition));
                matters
            }
            Stmt::Block(label, ref body) | Stmt::Loop(label, ref body) => {
                let matters = self.list(body);
                self.labels.extend(matters.then_some(label));
                matters
            }
            Stmt::Break(label) => self.labels.contains(&label),
            Stmt::Set(var, _) => self.needed.contains(&Node::Var(var)),
            Stmt::Collective { op: CollectiveOp::Broadcast(from), .. } => {
                self.roots.insert(from);
                true
            }
            _ => stmt.is_barrier(),
        }
    }
}
