//! The harness: it gives one workload to a Rust kernel and its twins, compares what they write,
//! and times them in turns.

pub mod check;
pub mod counts;
pub mod inputs;
pub mod ispc;
pub mod report;
pub mod side;
pub mod workload;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// What a kernel's file needs to describe its workload.
pub mod prelude {
    pub use streamexecutor::{Dims, kernels};

    pub use crate::inputs::Random;
    pub use crate::workload::{Element, Number, Out, Size, Workload};
}
