//! Moves the test of the gate from a kernel's start to its first effect.
//!
//! Loads then need not wait for the gate's. They may find what a faulted launch left, but keep
//! their checks, so only stores and long loops have to be kept from it. A closed gate records no fault.

use crate::analysis::{Analysed, Turns};
use crate::kernel::{Kernel, Space, Stmt, any_stmt};

/// A loop of no more turns takes no time worth saving.
const BRIEF: u32 = 32;

pub fn run(kernel: &mut Kernel, analysed: &Analysed) {
    // Its threads could disagree on a gate that closes while they start, or take an index from spoilt memory.
    if analysed.can_fault() && any_stmt(&kernel.body, &Stmt::is_meeting) || analysed.has_unchecked {
        return;
    }
    let needs_gate = |stmt: &Stmt| match stmt {
        Stmt::Store(place, _) | Stmt::Atomic { place, .. } => {
            matches!(analysed.kernel.space_of(place.mem), Space::Global { .. })
        }
        Stmt::Loop(label, body) => {
            analysed.turns(*label) > Turns::Few(BRIEF)
                || any_stmt(body, &|stmt| matches!(stmt, Stmt::Loop(..)))
        }
        _ => false,
    };
    place(&mut kernel.body, &needs_gate);
}

fn place(stmts: &mut Vec<Stmt>, needs_gate: &impl Fn(&Stmt) -> bool) {
    let Some(at) = stmts.iter().position(|stmt| any_stmt(std::slice::from_ref(stmt), needs_gate))
    else {
        return;
    };
    let is_last = !any_stmt(&stmts[at + 1..], &|stmt| needs_gate(stmt) || stmt.is_meeting());
    let is_loop = matches!(stmts[at], Stmt::Loop(..));
    let mut lists = Vec::from_iter(stmts[at].lists_mut().filter(|list| any_stmt(list, needs_gate)));
    match &mut lists[..] {
        [only] if is_last && !is_loop => place(only, needs_gate),
        _ => stmts.insert(at, Stmt::Gate),
    }
}
