//! Calls that all the threads of a block make together.

use super::{Double2, Float2, Float4, Scalar, outside_a_kernel};

/// What [`block_sum`], [`warp_shuffle`](super::warp_shuffle) and the other calls that combine or
/// exchange values take: a [`Scalar`], a [`Float2`], [`Float4`] or [`Double2`], or an array of
/// any `Collective` type.
///
/// They work element by element, so each element gets the result of a call for it alone. This trait
/// is sealed.
///
/// ```
/// use streamexecutor::thread::{Collective, Float4, block_sum};
///
/// fn total<T: Collective>(value: T) -> T {
///     block_sum(value)
/// }
/// let _ = (total::<u32>, total::<Float4>, total::<[f32; 3]>, total::<[[Float4; 2]; 2]>);
/// ```
#[diagnostic::on_unimplemented(
    message = "a block cannot combine or broadcast a `{Self}`",
    note = "it takes a `Scalar`, a `Float2`, `Float4` or `Double2`, or an array of these"
)]
pub trait Collective: Copy + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

#[diagnostic::do_not_recommend]
impl<T: Scalar> Collective for T {}
impl Collective for Float2 {}
impl Collective for Float4 {}
impl Collective for Double2 {}
impl<T: Collective, const N: usize> Collective for [T; N] {}

impl<T: Scalar> sealed::Sealed for T {}
impl sealed::Sealed for Float2 {}
impl sealed::Sealed for Float4 {}
impl sealed::Sealed for Double2 {}
impl<T: Collective, const N: usize> sealed::Sealed for [T; N] {}

/// Waits for every thread of the block. What they wrote before it, they can all read after it.
///
/// It is a compile error if the whole block is not certain to reach the call. The same goes for
/// [`block_sum`] and the other `block_*` calls, each of which is a barrier too.
#[doc(alias("__syncthreads", "barrier"))]
#[track_caller]
pub fn sync_threads() {
    outside_a_kernel("sync_threads")
}

/// The sum of `value` over the block, given to every thread.
///
/// The order is the same on all platforms. Threads are numbered with x fastest and split into
/// groups of 32. Each group is combined by a halving tree: thread `i` with `i + 16`, then `i + 8`,
/// 4, 2 and 1, skipping absent threads. The groups' results are combined by the same tree.
#[doc(alias = "work_group_reduce_add")]
#[track_caller]
pub fn block_sum<T: Collective>(value: T) -> T {
    let _ = value;
    outside_a_kernel("block_sum")
}

/// The least `value` in the block, combined in the order of [`block_sum`].
#[doc(alias = "work_group_reduce_min")]
#[track_caller]
pub fn block_min<T: Collective>(value: T) -> T {
    let _ = value;
    outside_a_kernel("block_min")
}

/// The greatest `value` in the block, combined in the order of [`block_sum`].
#[doc(alias = "work_group_reduce_max")]
#[track_caller]
pub fn block_max<T: Collective>(value: T) -> T {
    let _ = value;
    outside_a_kernel("block_max")
}

/// The sum of `value` over the threads before this one, numbered with x fastest.
///
/// The order is the same on all platforms. Each group of 32 threads takes a Hillis-Steele inclusive
/// scan `I`, with offsets 1, 2, 4, 8 and 16. Thread `l` of group `g` gets `P[g] + I[l - 1]`, or
/// `P[g] + 0` if `l` is 0, where `P[0]` is 0 and `P[g + 1]` is `P[g]` plus group `g`'s `I[31]`.
#[doc(alias = "work_group_scan_exclusive_add")]
#[track_caller]
pub fn block_exclusive_sum<T: Collective>(value: T) -> T {
    let _ = value;
    outside_a_kernel("block_exclusive_sum")
}

/// The `value` of the thread numbered `thread`, with x fastest.
///
/// `thread` must be the same for the whole block. The launch faults if there is no such thread.
#[doc(alias = "work_group_broadcast")]
#[track_caller]
pub fn block_broadcast<T: Collective>(value: T, thread: usize) -> T {
    let _ = (value, thread);
    outside_a_kernel("block_broadcast")
}

/// Whether `condition` holds for any thread of the block.
#[doc(alias("__syncthreads_or", "work_group_any"))]
#[track_caller]
pub fn block_any(condition: bool) -> bool {
    let _ = condition;
    outside_a_kernel("block_any")
}

/// Whether `condition` holds for every thread of the block.
#[doc(alias("__syncthreads_and", "work_group_all"))]
#[track_caller]
pub fn block_all(condition: bool) -> bool {
    let _ = condition;
    outside_a_kernel("block_all")
}
