//! Finds the loops that stay in the skeleton, so that every gang makes one turn before any makes the next.
//!
//! A sum over a tile is one chain of additions, each of which waits for the last. If a block has few
//! gangs, LLVM keeps all their sums in registers, and the processor has that many chains to work on.

use std::collections::HashSet;

use crate::analysis::WIDEST_GANG;
use crate::kernel::{Expr, Kernel, Label, Space, Stmt, walk};

/// Their sums leave half of AVX-512's registers free.
const MOST_GANGS: u64 = 16;

/// The most operations on floats in a turn. With more, one gang has enough to do.
const MOST_OPERATIONS: usize = 2;

/// Those that end at a barrier, and do little but read shared memory.
pub fn loops(kernel: &Kernel) -> HashSet<Label> {
    let block = [0, 1, 2].map(|axis| kernel.known_block(axis));
    let mut found = HashSet::new();
    if !matches!(block, [Some(WIDEST_GANG), Some(4..=MOST_GANGS), Some(1)]) {
        return found;
    }
    let mut search = |stmts: &[Stmt]| {
        for pair in stmts.windows(2) {
            if let [Stmt::Loop(label, body), Stmt::Barrier(_)] = pair
                && is_light(body, kernel)
            {
                found.insert(*label);
            }
        }
    };
    search(&kernel.body);
    walk(&kernel.body, &mut |stmt| stmt.lists().for_each(|list| search(list)));
    found
}

fn is_light(body: &[Stmt], kernel: &Kernel) -> bool {
    let operations = body.iter().map(|stmt| match stmt {
        Stmt::Let(_, Expr::Load(place)) => {
            (*kernel.space_of(place.mem) == Space::Shared).then_some(0)
        }
        Stmt::Let(_, Expr::Read(_) | Expr::Literal(_)) | Stmt::Set(..) => Some(0),
        Stmt::Let(value, _) => Some(usize::from(kernel.type_of(*value).is_float())),
        Stmt::If(..) => {
            stmt.lists().flatten().all(|stmt| matches!(stmt, Stmt::Break(_))).then_some(0)
        }
        _ => None,
    });
    operations.sum::<Option<usize>>().is_some_and(|total| (1..=MOST_OPERATIONS).contains(&total))
}
