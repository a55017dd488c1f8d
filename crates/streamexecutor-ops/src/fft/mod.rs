//! Fourier transforms, with nothing installed. A complex number is a pair of `T`.

mod chain;
mod host;
mod number;
mod plan;
mod pointwise;
mod stockham;

use streamexecutor::{DeviceSlice, DeviceSliceMut, Float, Result, Stream};

use crate::operand::is_host;
use crate::transform::{Kind, Transform};
use plan::{Direction, Domain};

pub fn transform<T: Float>(
    stream: &Stream,
    kind: Kind,
    Transform { extents, batches }: Transform,
    x: DeviceSlice<'_, T>,
    y: DeviceSliceMut<'_, T>,
) -> Result<()> {
    let (domain, direction) = match kind {
        Kind::Forward => (Domain::Complex, Direction::Forward),
        Kind::Inverse => (Domain::Complex, Direction::Inverse),
        Kind::RealForward => (Domain::Real, Direction::Forward),
        Kind::RealInverse => (Domain::Real, Direction::Inverse),
    };
    if is_host(stream) {
        chain::queue(stream, plan::steps(&extents, batches, domain, direction), x, y, host::queue)
    } else {
        let steps = plan::steps(&extents, batches, domain, direction);
        chain::queue(stream, steps, x, y, stockham::queue)
    }
}
