//! Doubles for the parts of cuBLAS, cuFFT and NCCL that the workspace calls.

pub mod cublas;
pub mod cufft;
mod dft;
pub mod nccl;
mod reduce;

use std::sync::Arc;

use super::transfer::mapped;
use super::{Needs, enter};
use crate::driver::context::top;
use crate::driver::library::{Binding, Routine};
use crate::driver::work::Work;
use crate::driver::{Driver, Handle};
use crate::memory::{Kind, Span};
use crate::ptx::{Direction, Format, Rounding};
use crate::status::{Result, Status};

fn rule(holds: bool, status: Status, broken: &str) -> Result {
    if holds { Ok(()) } else { Err(status.violation(broken)) }
}

fn new_binding(driver: &mut Driver, no_room: Status) -> Result<Binding> {
    let tables = driver.allocate(top(), Kind::Variable, 256, |_| ()).map_err(|_| no_room)?;
    Ok(Binding::new(tables))
}

/// Device memory of the current context.
fn memory(address: u64, len: usize, align: usize, invalid: Status) -> Result<Span> {
    rule(address.is_multiple_of(align as u64), invalid, "a pointer is misaligned")?;
    let span = mapped(address, len).map_err(|mut error| {
        error.status = invalid;
        error
    })?;
    let is_own = span.allocation.kind.on_device() && span.allocation.context == top();
    rule(is_own, invalid, "a pointer is not to the current context's device memory")?;
    Ok(span)
}

fn queue(
    driver: &mut Driver,
    (stream, failure): (Handle, Status),
    memory: Vec<Span>,
    run: impl Fn() + Send + Sync + 'static,
) -> Result {
    let stream = driver.resolve_stream(stream)?;
    rule(driver.streams[&stream].context == top(), failure, "the stream is of another context")?;
    driver.submit(stream, Work::Routine(Arc::new(Routine { memory, run: Box::new(run) })))
}

fn round(format: Format, value: f64) -> f64 {
    format.widen(Rounding(format, Direction::Nearest).float(value))
}

/// Floats in device memory.
#[derive(Clone)]
struct Floats {
    span: Span,
    format: Format,
}

impl Floats {
    fn size(format: Format) -> usize {
        usize::from(format.bits() / 8)
    }

    fn element(&self, index: usize) -> Span {
        let size = Self::size(self.format);
        self.span.part(index * size, size)
    }

    fn get(&self, index: usize) -> f64 {
        let mut bytes = [0; 8];
        self.element(index).read(&mut bytes[..Self::size(self.format)]);
        self.format.widen(u64::from_le_bytes(bytes))
    }

    fn set(&self, index: usize, value: f64) {
        let bits = Rounding(self.format, Direction::Nearest).float(value);
        self.element(index).write(&bits.to_le_bytes()[..Self::size(self.format)]);
    }
}
