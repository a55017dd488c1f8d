//! What decides which threads get to a barrier or a warp call.

use std::collections::HashSet;

use super::Dependence;
use crate::kernel::{CollectiveOp, Kernel, Label, Node, Stmt, Value};

/// The conditions on the way to the statements that pass the test, and all that they depend on.
pub fn steering(kernel: &Kernel, is_meeting: fn(&Stmt) -> bool) -> HashSet<Node> {
    let dependence = Dependence::of(kernel);
    let mut steering = Steering {
        is_meeting,
        roots: HashSet::new(),
        labels: HashSet::new(),
        needed: HashSet::new(),
    };
    loop {
        let before = (steering.needed.len(), steering.labels.len());
        steering.list(&kernel.body);
        steering.needed = dependence.sources(steering.roots.iter().copied());
        if before == (steering.needed.len(), steering.labels.len()) {
            return steering.needed;
        }
    }
}

struct Steering {
    is_meeting: fn(&Stmt) -> bool,
    /// The conditions on the way to a meeting, or to an assignment that one depends on.
    roots: HashSet<Value>,
    /// The blocks and loops around either.
    labels: HashSet<Label>,
    needed: HashSet<Node>,
}

impl Steering {
    /// Whether a meeting depends on which threads get here.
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
            Stmt::Collective { op: CollectiveOp::Broadcast(from), .. }
                if (self.is_meeting)(stmt) =>
            {
                self.roots.insert(from);
                true
            }
            _ => (self.is_meeting)(stmt),
        }
    }
}
