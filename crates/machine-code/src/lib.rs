//! Compiles CUDA C with NVRTC, and reads NVIDIA's machine code for it. It needs no GPU.

mod flow;
mod tools;

pub use flow::{Code, Part};
pub use tools::{Build, Tools};

/// An error is only ever shown.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
