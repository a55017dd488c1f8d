//! Keeps blocks that are one thread wide away from PoCL.
//!
//! Around a barrier that not every path reaches, PoCL runs the first thread ahead of its loops over
//! the others. In a block such as 1 by 5 there is no loop along x to skip it, so it runs twice. Such
//! a launch gets a copy of the kernel in which x has changed places with another axis.
//!
//! A block of one thread has no other axis, but it needs no barriers, and gets a copy without any.

use std::sync::{Arc, OnceLock};

use super::device::Context;
use super::kernel::Kernel;
use crate::Result;
use crate::backend::Compiled;

/// Makes a kernel fit for blocks of one thread. PoCL 7 adds barriers of its own to a loop that it
/// can prove all threads to reach, so `SE_ALONE` starts the kernel with a branch on the thread.
pub const ALONE: &str = "#define SE_ALONE\n#define barrier(fences) (void)0\n";

/// The copies of a generated kernel for one thread, and with y and with z in the place of x. Each is
/// built on first use.
pub struct Turned {
    compiled: Compiled,
    kernels: [OnceLock<Result<Kernel>>; 3],
}

impl Turned {
    pub fn new(compiled: &Compiled) -> Self {
        Self { compiled: compiled.clone(), kernels: Default::default() }
    }

    /// For a block that needs a copy, the axis to swap with x, which may be x itself.
    #[inline]
    pub fn axis_for(&self, block: [usize; 3]) -> Option<usize> {
        match block.iter().position(|&count| count > 1) {
            // A kernel that fixes this block was built for it.
            None => self.compiled.block().is_none().then_some(0),
            Some(0) => None,
            other => other,
        }
    }

    /// The copy to launch once x has been swapped with `axis`.
    pub fn kernel(&self, context: &Arc<Context>, axis: usize) -> Result<&Kernel> {
        let build = || Kernel::build(context, &self.compiled, &preamble(axis), None);
        self.kernels[axis].get_or_init(build).as_ref().map_err(Clone::clone)
    }
}

fn preamble(axis: usize) -> String {
    if axis == 0 {
        return ALONE.into();
    }
    let queries = ["global_id", "local_id", "group_id", "global_size", "local_size", "num_groups"];
    let swapped = queries.map(|name| {
        format!("#define get_{name}(a) get_{name}((a) == 0 ? {axis} : (a) == {axis} ? 0 : (a))\n")
    });
    // The runtime has checked the block against the original's.
    swapped.concat() + "#define reqd_work_group_size(x, y, z)\n"
}
