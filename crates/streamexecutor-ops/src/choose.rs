//! Gives a product or a transform to a vendor's library, or else to our own code.

use streamexecutor::bytemuck::Pod;
use streamexecutor::{DeviceSlice, DeviceSliceMut, Float, Result, Stream};

use crate::element::Element;
use crate::matrix::{Product, fit_product};
use crate::operand::check_operands;
use crate::transform::{Kind, Transform};
use crate::{fft, library, product};

pub fn multiply<A: Element<Sum = C::Sum>, B: Element<Sum = C::Sum>, C: Element>(
    call: &str,
    stream: &Stream,
    mut product: Product<'_, A, B, C>,
) -> Result<()> {
    fit_product(call, &mut product.a.shape, &mut product.b.shape, product.c.shape)?;
    if product.c.shape.is_empty() || library::gemm(stream, &mut product)? {
        return Ok(());
    }
    product::gemm(stream, product)
}

/// Complex numbers are passed on as pairs of `T`.
pub fn transform<T: Float, X: Pod, Y: Pod>(
    stream: &Stream,
    kind: Kind,
    shape: &[usize],
    from: DeviceSlice<'_, X>,
    to: DeviceSliceMut<'_, Y>,
) -> Result<()> {
    check_operands!(kind.call(), stream, [from] -> [to])?;
    let Some(shape) = Transform::new(kind, shape, from.len(), to.len())? else { return Ok(()) };
    let (from, mut to) = (from.cast::<T>()?, to.cast()?);
    if library::fft(stream, kind, shape, from, &mut to)? {
        Ok(())
    } else {
        fft::transform(stream, kind, shape, from, to)
    }
}
