//! What a kernel leaves behind when it fails a check.

/// The most numbers that the message of a failed check can show.
pub const MESSAGE_WORDS: usize = 24;

/// The first fault of a stream, as kernels write it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct FaultRecord {
    /// The launch that faulted, or zero. Host code and the interpreter leave it zero.
    pub tag: u32,
    /// An index into [`Kernel::sites`](crate::Kernel::sites).
    pub site: u32,
    /// The bad index, for [`Check::Below`](crate::Check::Below) and
    /// [`Check::AtMost`](crate::Check::AtMost).
    pub index: u64,
    /// The length that it was checked against.
    pub len: u64,
    /// The block's position in the grid.
    pub block: [u64; 3],
    /// The thread's position in its block.
    pub thread: [u32; 3],
    /// The bits of each value that the check shows, zero-extended.
    pub words: [u64; MESSAGE_WORDS],
}
