//! Ready-made operations for [`streamexecutor`].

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
