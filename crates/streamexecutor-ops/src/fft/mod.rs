//! Fourier transforms, with nothing installed. A complex number is a pair of `T`.

mod chain;
mod host;
mod number;
mod plan;
mod pointwise;
mod stockham;

use streamexecutor::{DeviceSlice, DeviceSliceMut, Float, Result, Stream};

use crate::operand::is_host;
use crate::transform::Transform;
use plan::{Direction, Domain};

pub fn complex<T: Float>(
    stream: &Stream,
    transform: Transform,
    x: DeviceSlice<'_, T>,
    y: DeviceSliceMut<'_, T>,
    is_inverse: bool,
) -> Result<()> {
    let direction = if is_inverse { Direction::Inverse } else { Direction::Forward };
    queue(stream, transform, Domain::Complex, direction, x, y)
}

pub fn real_forward<T: Float>(
    stream: &Stream,
    transform: Transform,
    x: DeviceSlice<'_, T>,
    y: DeviceSliceMut<'_, T>,
) -> Result<()> {
    queue(stream, transform, Domain::Real, Direction::Forward, x, y)
}

pub fn real_inverse<T: Float>(
    stream: &Stream,
    transform: Transform,
    x: DeviceSlice<'_, T>,
    y: DeviceSliceMut<'_, T>,
) -> Result<()> {
    queue(stream, transform, Domain::Real, Direction::Inverse, x, y)
}

fn queue<T: Float>(
    stream: &Stream,
    Transform { extents, batches }: Transform,
    domain: Domain,
    direction: Direction,
    x: DeviceSlice<'_, T>,
    y: DeviceSliceMut<'_, T>,
) -> Result<()> {
    if is_host(stream) {
        chain::queue(stream, plan::steps(&extents, batches, domain, direction), x, y, host::queue)
    } else {
        let steps = plan::steps(&extents, batches, domain, direction);
        chain::queue(stream, steps, x, y, stockham::queue)
    }
}
