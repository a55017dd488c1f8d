//! Lets a more urgent stream get past a long grid on PoCL.
//!
//! PoCL has no priorities, and its threads look at no other command until they have run a whole
//! grid. So a stream that others outrank launches its grids in pieces. That costs a command for
//! each piece, and a copy of the kernel that knows where in the grid its piece lies.

use std::sync::{Arc, OnceLock};

use super::device::Context;
use super::kernel::Kernel;
use crate::backend::Compiled;
use crate::{Priority, Result};

/// Short work waits for one piece for each command that it needs. More pieces slow a short grid.
const MAX_PIECES: usize = 64;

/// Fewer would leave threads idle for much of each piece.
const BLOCKS_PER_UNIT: usize = 2;

/// A global offset would move only `get_global_id`, and PoCL 3.1 assumes that it is as small as the
/// piece. These work only in the kernel's own function.
const PREAMBLE: &str = "\
#define SE_PIECEWISE
#define get_num_groups(a) se_given.grid[a]
#define get_group_id(a) (get_group_id(a) + se_given.first[a])
#define get_global_id(a) (get_group_id(a) * get_local_size(a) + get_local_id(a))
";

/// Has a reference for each stream of a context with a high priority, and one more.
#[derive(Clone, Default)]
pub struct HighStreams(Arc<()>);

/// A stream's place among the others.
pub enum Rank {
    Low,
    Normal,
    High { _counted: HighStreams },
}

impl Rank {
    pub fn new(context: &Context, priority: Priority) -> Self {
        match priority {
            Priority::Low => Self::Low,
            Priority::Normal => Self::Normal,
            Priority::High => Self::High { _counted: context.high_streams.clone() },
        }
    }

    /// How to cut a grid, unless it is small or no stream could want to get past it.
    #[inline]
    pub fn cut(&self, context: &Context, grid: [usize; 3]) -> Option<Cut> {
        let is_outranked = match self {
            Self::Low => true,
            Self::Normal => Arc::strong_count(&context.high_streams.0) > 1,
            Self::High { .. } => false,
        };
        let adapter = context.adapter;
        if !(is_outranked && adapter.is_host_processor()) {
            return None;
        }
        let axis = (0..3).max_by_key(|&axis| grid[axis])?;
        let least = BLOCKS_PER_UNIT * adapter.info.compute_units.max(1);
        let count = (grid.iter().product::<usize>() / least).min(MAX_PIECES);
        (count > 1).then(|| Cut { grid, axis, step: grid[axis].div_ceil(count) })
    }
}

/// A grid in pieces of `step` blocks along one axis.
#[derive(Clone, Copy)]
pub struct Cut {
    grid: [usize; 3],
    axis: usize,
    step: usize,
}

impl Cut {
    /// What tells each piece where it lies, and its global size.
    pub fn pieces(self, block: [usize; 3]) -> impl Iterator<Item = ([[usize; 3]; 2], [usize; 3])> {
        let Self { grid, axis, step } = self;
        (0..grid[axis]).step_by(step).map(move |start| {
            let (mut first, mut blocks) = ([0; 3], grid);
            (first[axis], blocks[axis]) = (start, step.min(grid[axis] - start));
            ([first, grid], [0, 1, 2].map(|axis| blocks[axis] * block[axis]))
        })
    }
}

/// The copy of a generated kernel that runs pieces, which is built on first use.
pub struct Piecewise {
    compiled: Compiled,
    kernel: OnceLock<Result<Kernel>>,
}

impl Piecewise {
    pub fn new(compiled: &Compiled) -> Self {
        Self { compiled: compiled.clone(), kernel: OnceLock::new() }
    }

    pub fn kernel(&self, context: &Arc<Context>) -> Result<&Kernel> {
        let build = || Kernel::build(context, &self.compiled, PREAMBLE, None);
        self.kernel.get_or_init(build).as_ref().map_err(Clone::clone)
    }
}
