//! Keeps blocks that are one thread wide away from PoCL.
//!
//! Around a barrier that not every path reaches, PoCL 3.1 runs the first thread ahead of its loops
//! over the others. In a block such as 1 by 5 there is no loop along x to skip it, so it runs
//! twice. Such a launch gets a copy of the kernel in which x has changed places with another axis.

use std::sync::{Arc, OnceLock};

use super::device::Context;
use super::kernel::Kernel;
use crate::Result;
use crate::backend::Compiled;

/// The copies of a generated kernel with y and with z in the place of x, each built on first use.
pub struct Turned {
    compiled: Compiled,
    kernels: [OnceLock<Result<Kernel>>; 2],
}

impl Turned {
    pub fn new(compiled: &Compiled) -> Self {
        Self { compiled: *compiled, kernels: Default::default() }
    }

    /// The copy to launch once x has been swapped with `axis`, which is 1 or 2.
    #[cold]
    pub fn kernel(&self, context: &Arc<Context>, axis: usize) -> Result<&Kernel> {
        let build = || Kernel::build(context, &self.compiled, &preamble(axis), None);
        self.kernels[axis - 1].get_or_init(build).as_ref().map_err(Clone::clone)
    }
}

fn preamble(axis: usize) -> String {
    let queries = ["global_id", "local_id", "group_id", "global_size", "local_size", "num_groups"];
    let swapped = queries.map(|name| {
        format!("#define get_{name}(a) get_{name}((a) == 0 ? {axis} : (a) == {axis} ? 0 : (a))\n")
    });
    // The runtime has checked the block against the original's.
    swapped.concat() + "#define reqd_work_group_size(x, y, z)\n"
}
