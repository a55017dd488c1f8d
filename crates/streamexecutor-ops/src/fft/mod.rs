//! Fourier transforms, with nothing installed. A complex number is a pair of `T`.

use streamexecutor::{DeviceSlice, DeviceSliceMut, Error, ErrorKind, Float, Result, Stream};

use crate::transform::Transform;

pub fn complex<T: Float>(
    _: &Stream,
    _: Transform,
    _: DeviceSlice<'_, T>,
    _: DeviceSliceMut<'_, T>,
    _is_inverse: bool,
) -> Result<()> {
    Err(Error::new(ErrorKind::Unsupported, "the FFT is not written yet"))
}

pub fn real_forward<T: Float>(
    _: &Stream,
    _: Transform,
    _: DeviceSlice<'_, T>,
    _: DeviceSliceMut<'_, T>,
) -> Result<()> {
    Err(Error::new(ErrorKind::Unsupported, "the FFT is not written yet"))
}

pub fn real_inverse<T: Float>(
    _: &Stream,
    _: Transform,
    _: DeviceSlice<'_, T>,
    _: DeviceSliceMut<'_, T>,
) -> Result<()> {
    Err(Error::new(ErrorKind::Unsupported, "the FFT is not written yet"))
}
