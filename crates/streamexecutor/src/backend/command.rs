//! The work that a stream is given.

use super::{BoxShape, Kernel, Memory};

/// One piece of work. It borrows from the caller's stack.
///
/// A back end answers `Unsupported` to a kind of command, or of argument, that it does not know.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Command<'a> {
    /// Runs a kernel.
    Launch(Launch<'a>),
    /// Copies between ranges that do not overlap, though they may be of one allocation.
    ///
    /// At least one is memory of the stream's device. The other may be a peer's.
    Copy {
        /// The source.
        from: Place<'a>,
        /// The destination.
        to: Place<'a>,
        /// The size of each.
        byte_len: usize,
    },
    /// Copies a box between places as for [`Command::Copy`], each of which spans its box.
    ///
    /// The boxes have no byte in common. If their spans overlap, their pitches are equal.
    CopyBox {
        /// The source.
        from: Place<'a>,
        /// The destination.
        to: Place<'a>,
        /// It has two rows or more.
        shape: &'a BoxShape,
    },
    /// Repeats a pattern over a range.
    Fill {
        /// The range, a whole number of patterns long. It may start at any byte.
        to: Region<'a>,
        /// One byte or more, of any size. It is cut to its shortest period, so zeros are one byte.
        pattern: &'a [u8],
    },
}

/// A range of an allocation.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    /// The allocation.
    pub memory: &'a dyn Memory,
    /// Where the range starts.
    pub byte_offset: usize,
    /// Its size, which is not zero.
    pub byte_len: usize,
}

/// One side of a copy.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    /// Device memory.
    Device(Region<'a>),
    /// Host memory, page-locked if its platform could do that.
    Host(*mut u8),
}

/// A kernel with its shape and arguments.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// The kernel, which knows whether it is generated or foreign.
    pub kernel: &'a dyn Kernel,
    /// Blocks along x, y and z.
    pub grid: [usize; 3],
    /// Threads of a block along x, y and z.
    pub block: [usize; 3],
    /// The size of the dynamic shared region that holds every [`Arg::Shared`].
    pub shared_bytes: usize,
    /// One for each parameter. A generated kernel has 16 at most, and a [log](super::ir::log) if it
    /// prints. A foreign one has any number.
    pub args: &'a [Arg<'a>],
}

/// One argument of a launch.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Arg<'a> {
    /// The bytes of a value, at any alignment. A `bool` is one byte, 0 or 1.
    Value(&'a [u8]),
    /// Device memory.
    Slice {
        /// Its bytes, or `None` if it is empty.
        region: Option<Region<'a>>,
        /// The number of elements.
        len: usize,
        /// Whether the kernel may write it.
        writable: bool,
    },
    /// Dynamic shared memory.
    Shared {
        /// Where it starts in the dynamic region: the next multiple of its element's alignment.
        byte_offset: usize,
        /// Its size, which may be zero.
        byte_len: usize,
        /// The number of elements.
        len: usize,
    },
}

impl super::ir::lean::Launch for Launch<'_> {
    #[inline]
    fn grid(&self) -> [usize; 3] {
        self.grid
    }

    #[inline]
    fn block(&self) -> [usize; 3] {
        self.block
    }

    #[inline]
    fn len_of(&self, argument: usize) -> usize {
        match self.args[argument] {
            Arg::Slice { len, .. } | Arg::Shared { len, .. } => len,
            Arg::Value(_) => unreachable!("the arguments match the signature"),
        }
    }

    #[inline]
    fn bytes_of(&self, argument: usize) -> &[u8] {
        let Arg::Value(bytes) = self.args[argument] else {
            unreachable!("the arguments match the signature")
        };
        bytes
    }

    #[inline]
    fn address_of(&self, argument: usize) -> usize {
        let Arg::Slice { region, .. } = self.args[argument] else {
            unreachable!("the arguments match the signature")
        };
        region.map_or(0, |region| {
            region.memory.raw_handle().as_ptr::<u8>().addr() + region.byte_offset
        })
    }
}
