//! The code that the patched copy of `streamexecutor` gains, as its module `probe`.
//!
//! It is a module of this program too, so that the two agree on these names.

use std::env;
use std::fs::File;
use std::io::Write;

use streamexecutor_ir::{Kernel, Stmt};

/// The variable that names the barrier to remove, as `file:line`.
pub const REMOVE: &str = "KERNEL_FUZZ_REMOVE";
/// The variable that names the log. Each line of that starts with one of the labels below.
pub const LOG: &str = "KERNEL_FUZZ_LOG";

pub const NAME: &str = "name ";
pub const KEPT: &str = "kept ";
pub const REMOVED: &str = "removed ";
pub const FOUND: &str = "found ";

fn log(label: &str, text: &str) {
    let path = env::var_os(LOG).expect("`kernel-fuzz barriers` names a log");
    let mut file = File::options().append(true).open(path).expect("the log exists");
    // One write, so that threads do not mix their lines.
    file.write_all(format!("{label}{text}\n").as_bytes()).expect("the log has room");
}

/// Notes the name of a case or a benchmark, and selects only the one that the filter spells out.
pub fn selects(name: &str, filter: &str) -> bool {
    log(NAME, name);
    name == filter
}

/// Notes what the debug device has found, since the program may expect or ignore the error.
pub fn found(finding: &str) {
    log(FOUND, finding);
}

/// Notes each barrier, and removes every inlined copy of the chosen one. Collectives stay.
pub fn without_barrier(mut kernel: Kernel) -> Kernel {
    let mut body = std::mem::take(&mut kernel.body);
    remove(&mut body, &kernel, &env::var(REMOVE).unwrap_or_default());
    Kernel { body, ..kernel }
}

fn remove(stmts: &mut Vec<Stmt>, kernel: &Kernel, chosen: &str) {
    stmts.retain_mut(|stmt| {
        stmt.lists_mut().for_each(|list| remove(list, kernel, chosen));
        let Stmt::Barrier(site) = *stmt else { return true };
        let (file, line) = kernel.location(site);
        let place = format!("{file}:{line}");
        log(if place == chosen { REMOVED } else { KEPT }, &place);
        place != chosen
    });
}
