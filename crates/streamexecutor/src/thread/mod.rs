//! What the code inside a [`#[kernels]`](crate::kernels) module can call.
//!
//! The kernel compiler translates these calls. They exist as Rust functions so that rustc and
//! editors can check kernels, and each of them panics if ordinary Rust calls it. The number traits
//! and the vector types work everywhere.

mod atomic;
mod block;
mod index;
pub(crate) mod scalar;
mod shared;
mod vector;
mod warp;

pub use half::{bf16, f16};

#[doc(no_inline)]
pub use crate::SharedMemory;
pub use atomic::{
    atomic_add, atomic_and, atomic_compare_exchange, atomic_load, atomic_max, atomic_min,
    atomic_or, atomic_store, atomic_sub, atomic_swap, atomic_xor, fence,
};
pub use block::{
    Collective, block_all, block_any, block_broadcast, block_exclusive_sum, block_max, block_min,
    block_sum, sync_threads,
};
pub use index::{Dim3, block_dim, block_idx, global_idx, grid_dim, thread_idx};
pub use scalar::{Float, FloatStorage, Scalar};
pub use shared::{Shared, shared};
pub use vector::{Double2, Float2, Float4};
pub use warp::{
    WARP, lane_idx, sync_warp, warp_all, warp_any, warp_ballot, warp_exclusive_sum, warp_idx,
    warp_max, warp_min, warp_shuffle, warp_shuffle_down, warp_shuffle_up, warp_shuffle_xor,
    warp_sum,
};

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/kernel-language.md")]
struct Reference;

#[cold]
#[track_caller]
fn outside_a_kernel(what: &str) -> ! {
    panic!("`{what}` only works inside a running kernel, but ordinary Rust called it")
}
