//! Removes the checks that only the interpreter makes.

use crate::kernel::{Kernel, Stmt, retain};

pub fn run(kernel: &mut Kernel) {
    retain(&mut kernel.body, &mut |stmt| !matches!(stmt, Stmt::Debug(_)));
}
