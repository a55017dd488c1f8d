//! Matrix products and copies, with nothing installed.

mod device;
mod host;
mod kernels;
mod slices;

use streamexecutor::bytemuck::Pod;
use streamexecutor::{DeviceSlice, Result, Scalar, Stream};

use crate::element::Element;
use crate::matrix::{Product, Shape, View, ViewMut};
use crate::operand::is_host;

/// Sums go straight to `c` if they can. Those of several slices, and those that must be rounded to
/// a half, go to scratch memory, and a second step finishes them.
pub fn gemm<A: Element<Sum = C::Sum>, B: Element<Sum = C::Sum>, C: Element>(
    stream: &Stream,
    Product { alpha, a, b, beta, c }: Product<'_, A, B, C>,
) -> Result<()> {
    let (zero, one, on_host) = (C::Sum::ZERO, C::Sum::ONE, is_host(stream));
    // The second step works along rows, and its two sides must agree on which way they run.
    let is_turned = c.shape.column_stride != 1 || (c.shape.columns == 1 && c.shape.row_stride == 1);
    let turn = |shape: Shape| if is_turned { shape.transposed() } else { shape };
    let finish = |alpha, sums: DeviceSlice<'_, _>, c: ViewMut<'_, C>| {
        let c = ViewMut { shape: turn(c.shape), data: c.data };
        let finish = if on_host { host::finish } else { device::finish };
        finish(stream, alpha, sums, beta, c)
    };
    // As in BLAS, an `alpha` of 0 leaves the factors unread.
    if a.shape.columns == 0 || alpha == zero {
        return finish(zero, stream.alloc(0)?.slice(..)?, c);
    }

    let slices = match on_host {
        true => host::slices(a.shape, b.shape),
        false => device::slices(stream, a.shape, b.shape),
    };
    let multiply = if on_host { host::multiply } else { device::multiply };
    if slices.count == 1 && size_of::<C>() == size_of::<C::Sum>() {
        let c = ViewMut { data: c.data.cast::<C::Sum>()?, shape: c.shape };
        return multiply(stream, Product { alpha, a, b, beta, c }, slices);
    }
    let Shape { batches, rows, columns, .. } = turn(c.shape);
    let mut sums = stream.alloc(batches * slices.count * rows * columns)?;
    let shape = turn(Shape::packed(batches * slices.count, rows, columns));
    let to = ViewMut { data: sums.slice_mut(..)?, shape };
    multiply(stream, Product { alpha: one, a, b, beta: zero, c: to }, slices)?;
    finish(alpha, sums.slice(..)?, c)
}

/// Copies matrices to others of the same shape, which is not empty, and of any strides.
pub fn copy<T: Pod>(stream: &Stream, from: View<'_, T>, to: ViewMut<'_, T>) -> Result<()> {
    if is_host(stream) { host::copy(stream, from, to) } else { device::copy(stream, from, to) }
}
