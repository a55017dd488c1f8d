//! Calls that all the lanes of a warp make together.

use super::{Collective, outside_a_kernel};

/// The threads in a warp, on every platform.
///
/// A warp is so many consecutive threads of a block, with x fastest. The last may have fewer.
#[doc(alias = "warpSize")]
pub const WARP: usize = streamexecutor_ir::WARP;

/// The thread's place in its warp.
#[doc(alias = "get_sub_group_local_id")]
#[track_caller]
pub fn lane_idx() -> usize {
    outside_a_kernel("lane_idx")
}

/// The warp's place in its block.
#[doc(alias = "get_sub_group_id")]
#[track_caller]
pub fn warp_idx() -> usize {
    outside_a_kernel("warp_idx")
}

/// Waits for every lane of the warp. What they wrote before it, they can all read after it.
///
/// It is a compile error if the whole warp is not certain to reach the call. The same goes for
/// [`warp_sum`] and the other `warp_*` calls, though those order no accesses.
#[doc(alias = "__syncwarp")]
#[track_caller]
pub fn sync_warp() {
    outside_a_kernel("sync_warp")
}

/// The sum of `value` over the warp, in the order of [`block_sum`](super::block_sum).
#[doc(alias = "sub_group_reduce_add")]
#[track_caller]
pub fn warp_sum<T: Collective>(value: T) -> T {
    let _ = value;
    outside_a_kernel("warp_sum")
}

/// The least `value` in the warp.
#[doc(alias = "sub_group_reduce_min")]
#[track_caller]
pub fn warp_min<T: Collective>(value: T) -> T {
    let _ = value;
    outside_a_kernel("warp_min")
}

/// The greatest `value` in the warp.
#[doc(alias = "sub_group_reduce_max")]
#[track_caller]
pub fn warp_max<T: Collective>(value: T) -> T {
    let _ = value;
    outside_a_kernel("warp_max")
}

/// The sum of `value` over the lanes before this one, in the order of
/// [`block_exclusive_sum`](super::block_exclusive_sum).
#[doc(alias = "sub_group_scan_exclusive_add")]
#[track_caller]
pub fn warp_exclusive_sum<T: Collective>(value: T) -> T {
    let _ = value;
    outside_a_kernel("warp_exclusive_sum")
}

/// Whether `condition` holds for any lane of the warp.
#[doc(alias = "__any_sync")]
#[track_caller]
pub fn warp_any(condition: bool) -> bool {
    let _ = condition;
    outside_a_kernel("warp_any")
}

/// Whether `condition` holds for every lane of the warp.
#[doc(alias = "__all_sync")]
#[track_caller]
pub fn warp_all(condition: bool) -> bool {
    let _ = condition;
    outside_a_kernel("warp_all")
}

/// Bit `l` is lane `l`'s `condition`, and zero if there is no such lane.
#[doc(alias = "__ballot_sync")]
#[track_caller]
pub fn warp_ballot(condition: bool) -> u32 {
    let _ = condition;
    outside_a_kernel("warp_ballot")
}

/// The `value` of `lane`, or the caller's own if there is no such lane.
///
/// Where the result decides which warp calls are reached, an absent lane is a fault instead.
#[doc(alias = "__shfl_sync")]
#[track_caller]
pub fn warp_shuffle<T: Collective>(value: T, lane: usize) -> T {
    let _ = (value, lane);
    outside_a_kernel("warp_shuffle")
}

/// The `value` of lane `lane_idx() ^ mask`, or the caller's own if there is no such lane.
#[doc(alias = "__shfl_xor_sync")]
#[track_caller]
pub fn warp_shuffle_xor<T: Collective>(value: T, mask: usize) -> T {
    let _ = (value, mask);
    outside_a_kernel("warp_shuffle_xor")
}

/// The `value` of lane `lane_idx() - n`, or the caller's own if there is no such lane.
#[doc(alias = "__shfl_up_sync")]
#[track_caller]
pub fn warp_shuffle_up<T: Collective>(value: T, n: usize) -> T {
    let _ = (value, n);
    outside_a_kernel("warp_shuffle_up")
}

/// The `value` of lane `lane_idx() + n`, or the caller's own if there is no such lane.
#[doc(alias = "__shfl_down_sync")]
#[track_caller]
pub fn warp_shuffle_down<T: Collective>(value: T, n: usize) -> T {
    let _ = (value, n);
    outside_a_kernel("warp_shuffle_down")
}
