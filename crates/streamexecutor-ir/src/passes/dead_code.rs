//! Removes what has no effect.

use std::collections::HashSet;
use std::mem;

use crate::analysis::Dependence;
use crate::kernel::{Kernel, Node, Stmt, walk};

pub fn run(kernel: &mut Kernel) {
    let mut roots = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        if only_writes(stmt, kernel).is_none() {
            roots.extend(stmt.operands());
        }
    });
    let live = Dependence::of(kernel).sources(roots);
    let mut body = mem::take(&mut kernel.body);
    sweep(&mut body, kernel, &live);
    kernel.body = body;
}

/// What the statement writes, if it does nothing else.
fn only_writes(stmt: &Stmt, kernel: &Kernel) -> Option<Node> {
    let has_effect =
        matches!(stmt, Stmt::Atomic { .. } | Stmt::Collective { .. } | Stmt::Warp { .. });
    Node::written_by(stmt, kernel).filter(|_| !has_effect)
}

fn sweep(stmts: &mut Vec<Stmt>, kernel: &Kernel, live: &HashSet<Node>) {
    stmts.retain_mut(|stmt| {
        stmt.lists_mut().for_each(|list| sweep(list, kernel, live));
        if let Stmt::Block(label, body) = stmt {
            body.pop_if(|last| matches!(last, Stmt::Break(target) if target == label));
        }
        match stmt {
            Stmt::If(..) | Stmt::Block(..) => stmt.lists().any(|list| !list.is_empty()),
            _ => only_writes(stmt, kernel).is_none_or(|node| live.contains(&node)),
        }
    });
}
