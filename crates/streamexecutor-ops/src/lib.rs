//! Reductions, scans, sorts, random numbers, matrix products and FFTs for every device of
//! [`streamexecutor`], as the methods of [`Ops`]. They need nothing installed.
//!
//! ```
//! use streamexecutor_ops::Ops;
//!
//! let device = streamexecutor::Device::best()?;
//! let (mut x, mut total) = (device.alloc::<f32>(1000)?, device.alloc(1)?);
//! device.create_stream()?.fill_uniform(&mut x, 42)?.sum(&x, &mut total)?;
//! assert!((total.to_vec()?[0] - 500.0).abs() < 30.0);
//! # Ok::<(), streamexecutor::Error>(())
//! ```
//!
//! `docs/ops.md` in the repository has the conventions and the error bounds.

mod buffers;
mod cache;
mod choose;
mod element;
mod fft;
mod histogram;
mod library;
mod matrix;
mod number;
mod operand;
mod ops;
mod product;
mod random;
mod reduce;
mod scan;
mod select;
mod simd;
mod sort;
mod sync;
mod transform;
mod word;

pub use element::Element;
pub use library::{Libraries, Provider};
pub use matrix::Matrix;
pub use num_complex;
pub use number::Count;
pub use ops::Ops;
pub use random::philox;
pub use random::philox::Philox;
pub use scan::operator::Operator;

/// What `operator!` names.
#[doc(hidden)]
pub mod __private {
    pub use streamexecutor::kernels;

    pub use crate::scan::operator::{TileKernel, tiles};
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/ops.md")]
struct Manual;
