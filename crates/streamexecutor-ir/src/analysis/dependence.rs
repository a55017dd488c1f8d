//! Which values, variables and private arrays are computed from which.

use std::collections::{HashMap, HashSet};

use crate::kernel::{Kernel, Node, Stmt, Value, walk};

/// The flow of data, not of control.
pub struct Dependence(HashMap<Node, Vec<Node>>);

impl Dependence {
    pub fn of(kernel: &Kernel) -> Self {
        Self::within(&kernel.body, kernel, |_| true)
    }

    /// By those of the statements that pass the test.
    pub fn within(stmts: &[Stmt], kernel: &Kernel, counts: impl Fn(&Stmt) -> bool) -> Self {
        let mut inputs = HashMap::<_, Vec<_>>::new();
        walk(stmts, &mut |stmt| {
            if let Some(node) = Node::written_by(stmt, kernel).filter(|_| counts(stmt)) {
                inputs.entry(node).or_default().extend(Node::read_by(stmt, kernel));
            }
        });
        Self(inputs)
    }

    /// The roots, and all that they are computed from.
    pub fn sources(&self, roots: impl IntoIterator<Item = Value>) -> HashSet<Node> {
        let mut pending: Vec<_> = roots.into_iter().map(Node::Value).collect();
        let mut found = HashSet::new();
        while let Some(node) = pending.pop() {
            if found.insert(node) {
                pending.extend(self.0.get(&node).into_iter().flatten());
            }
        }
        found
    }
}
