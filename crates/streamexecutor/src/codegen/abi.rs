//! The contract between generated host code and the back end that runs it.

use std::ops::Range;

use super::{Failure, Scratch};

/// The default block of a launch with one, two and three axes.
pub const USUAL_BLOCKS: [[usize; 3]; 3] = [[256, 1, 1], [16, 16, 1], [8, 8, 4]];

/// An instruction set that host code is cloned for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Isa {
    /// Whatever the target always has: SSE2 or NEON.
    Baseline,
    /// x86-64-v3.
    Avx2,
    /// x86-64-v4.
    Avx512,
}

impl Isa {
    /// Whether this processor runs it.
    pub fn is_supported(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        {
            macro_rules! has {
                ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
            }
            match self {
                Isa::Baseline => true,
                Isa::Avx2 => has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt"),
                Isa::Avx512 => {
                    Isa::Avx2.is_supported()
                        && has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl")
                }
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        {
            self == Isa::Baseline
        }
    }
}

/// One argument of a host launch.
#[derive(Clone, Copy, Debug)]
pub struct HostArg {
    /// A value's bytes (at any alignment), or a slice's first element. Unused for shared memory.
    pub ptr: *mut u8,
    /// The number of elements of a slice or of shared memory. Unused for a value.
    pub len: usize,
}

/// A launch as host code sees it.
#[derive(Clone, Copy, Debug)]
pub struct HostLaunch<'a> {
    /// Blocks along x, y and z.
    pub grid: [usize; 3],
    /// Threads of a block along x, y and z.
    pub block: [usize; 3],
    /// One for each parameter.
    pub args: &'a [HostArg],
}

impl HostLaunch<'_> {
    /// With x and y swapped.
    pub fn transposed(mut self) -> Self {
        self.grid.swap(0, 1);
        self.block.swap(0, 1);
        self
    }
}

/// Runs a range of blocks, numbered with x fastest, and stops at the first fault. See
/// [`Scratch::obey`] for stopping at another thread's.
///
/// Any number of threads may run blocks of one launch at once. Unoptimised code for a large kernel
/// can take several MiB of stack.
///
/// # Safety
///
/// The processor has the instruction set. The arguments match the kernel's signature; nothing else
/// writes what it reads, or touches what it writes, during the launch. The block has 1 to
/// [`MAX_BLOCK_THREADS`](streamexecutor_ir::MAX_BLOCK_THREADS) threads and is [`super::Definition::block`] if that is set, the range lies in the
/// grid, and the grid's thread count fits a `usize`.
pub type HostEntry = unsafe fn(&HostLaunch<'_>, Range<usize>, &mut Scratch) -> Result<(), Failure>;

/// A kernel's code for one instruction set. Any block may be run by either entry.
#[derive(Clone, Copy, Debug)]
pub struct HostCode {
    /// Runs threads in gangs.
    pub gangs: HostEntry,
    /// Runs them one at a time, for a kernel that may be faster so.
    pub single: Option<HostEntry>,
    /// See [`Generated::MERGED_WIDTH`](super::Generated::MERGED_WIDTH).
    pub merged_width: usize,
}
