//! Kernels for what GPUs have: warps, wide accesses, packed arithmetic and fast maths. Only the twins
//! of the last also build as OpenCL C.

#![allow(clippy::needless_range_loop)]

mod bench;

pub use bench::BENCH;

use crate::kernels::{Entry, entries};

entries! {
    PATTERNS:
    gather axpy_by_4 half_pairs warp_dot_int8 warp_spmv warp_softmax
    fast_nbody fast_activations fast_waves
}
