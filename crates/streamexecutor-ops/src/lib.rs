//! Ready-made operations for [`streamexecutor`].

mod element;
mod fft;
mod library;
mod matrix;
mod operand;
mod ops;
mod product;
mod simd;
mod transform;

pub use element::Element;
pub use library::{Libraries, Provider};
pub use matrix::Matrix;
pub use num_complex;
pub use ops::Ops;
