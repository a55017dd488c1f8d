//! Matrix products and copies, with nothing installed.

use streamexecutor::bytemuck::Pod;
use streamexecutor::{Error, ErrorKind, Result, Stream};

use crate::element::Element;
use crate::matrix::{Product, View, ViewMut};

pub fn gemm<A: Element<Sum = C::Sum>, B: Element<Sum = C::Sum>, C: Element>(
    _: &Stream,
    _: Product<'_, A, B, C>,
) -> Result<()> {
    Err(Error::new(ErrorKind::Unsupported, "gemm is not written yet"))
}

/// Copies matrices to others of the same shape, which is not empty, and of any strides.
pub fn copy<T: Pod>(_: &Stream, _: View<'_, T>, _: ViewMut<'_, T>) -> Result<()> {
    Err(Error::new(ErrorKind::Unsupported, "transpose is not written yet"))
}
