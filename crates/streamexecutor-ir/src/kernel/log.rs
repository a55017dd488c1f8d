//! The memory that a kernel prints to.
//!
//! A kernel that prints has one more parameter than its function, a `&mut [u32]` of [`LEN`] zeros.
//! It fills that with ordinary atomics and stores, so a back end needs to know nothing of printing.
//!
//! | At | Is |
//! |---|---|
//! | [`TAKEN`] | how many elements the records take, or a larger number once one has not fitted |
//! | [`DROPPED`] | how many records have not fitted |
//! | [`RECORDS`] | records, up to a zero: the site plus one, the record's length, and then two elements for each number, the low half first |

/// The elements of a log.
pub const LEN: usize = 1 << 18;

/// See the table.
pub const TAKEN: usize = 0;

/// See the table.
pub const DROPPED: usize = 1;

/// See the table.
pub const RECORDS: usize = 2;

/// The elements of a record in front of its numbers.
pub const HEAD: usize = 2;

/// The most numbers in a record. All threads that run at once may add their records' lengths to
/// [`TAKEN`] before any sets it back, and that must not wrap.
pub const MAX_NUMBERS: usize = 4096;
