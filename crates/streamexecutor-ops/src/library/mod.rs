//! cuBLAS, cuFFT and CLBlast. Each function says whether it has queued the work.

use streamexecutor::{DeviceSlice, DeviceSliceMut, Float, Result, Stream};

use crate::element::Element;
use crate::matrix::Product;
use crate::transform::{Kind, Transform};

pub fn gemm<A: Element<Sum = C::Sum>, B: Element<Sum = C::Sum>, C: Element>(
    _: &Stream,
    _: &mut Product<'_, A, B, C>,
) -> Result<bool> {
    Ok(false)
}

pub fn fft<T: Float>(
    _: &Stream,
    _: Kind,
    _: Transform,
    _: DeviceSlice<'_, T>,
    _: &mut DeviceSliceMut<'_, T>,
) -> Result<bool> {
    Ok(false)
}
