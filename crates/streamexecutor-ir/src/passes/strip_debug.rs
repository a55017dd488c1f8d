//! Removes the checks that only the interpreter makes.

use crate::kernel::{Check, Kernel, Stmt, any_stmt, retain};

pub fn run(kernel: &mut Kernel) {
    retain(&mut kernel.body, &mut |stmt| !matches!(stmt, Stmt::Debug(_)));
}

pub fn drops_an_index_check(kernel: &Kernel) -> bool {
    let is_of_index = |stmt: &Stmt| matches!(stmt, Stmt::Check(Check::Below(..), ..));
    any_stmt(
        &kernel.body,
        &|stmt| matches!(stmt, Stmt::Debug(checks) if any_stmt(checks, &is_of_index)),
    )
}
