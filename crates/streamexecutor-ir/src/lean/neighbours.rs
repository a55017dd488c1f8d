//! Puts a thread's stores to an aligned slice side by side, behind the loads that go with them. A
//! compiler merges accesses only if nothing that might overlap lies between them.

use std::mem;

use crate::analysis::Hints;
use crate::analysis::linear::Sums;
use crate::kernel::{Kernel, Place, Stmt};

/// Each store that waits takes a register.
const MOST_WAITING: usize = 16;

pub fn run(kernel: &mut Kernel, hints: &Hints) {
    let (definitions, mut body) = (kernel.definitions(), mem::take(&mut kernel.body));
    list(&mut body, &Sums { kernel, definitions: &definitions }, hints);
    kernel.body = body;
}

fn list(stmts: &mut Vec<Stmt>, sums: &Sums<'_>, hints: &Hints) {
    let mut waiting = Vec::<Stmt>::new();
    for mut stmt in mem::take(stmts) {
        stmt.lists_mut().for_each(|inner| list(inner, sums, hints));
        let is_passed = match &stmt {
            Stmt::Store(place, _) if hints.aligned.contains(&place.mem) => {
                if waiting.len() == MOST_WAITING {
                    stmts.append(&mut waiting);
                }
                waiting.push(stmt);
                continue;
            }
            Stmt::Let(..) => stmt.place().is_none_or(|read| {
                waiting.iter().filter_map(Stmt::place).all(|written| are_apart(read, written, sums))
            }),
            Stmt::Declare(_) | Stmt::Set(..) => true,
            _ => false,
        };
        if !is_passed {
            stmts.append(&mut waiting);
        }
        stmts.push(stmt);
    }
    stmts.append(&mut waiting);
}

/// Two scalars of one memory are the same or do not overlap at all.
fn are_apart(a: &Place, b: &Place, sums: &Sums<'_>) -> bool {
    a.mem != b.mem
        || sums
            .of_place(a)
            .zip(sums.of_place(b))
            .is_some_and(|(a, b)| a.terms == b.terms && a.constant as u32 != b.constant as u32)
}
