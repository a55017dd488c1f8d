//! Turns arguments into kernel parameters, as `ir::c` lays them out.

use std::ffi::c_void;
use std::ptr;

use smallvec::SmallVec;

use super::fault::Gate;
use super::grid;
use super::kernel::Kernel;
use super::memory::Memory;
use super::sink::Sink;
use super::sys::cuda::CUdeviceptr;
use crate::Result;
use crate::backend::{Arg, INLINE_ARGS, Launch, downcast};

/// # Safety
///
/// The sink's context is current, and the arguments match the kernel and outlive its run.
#[inline]
pub(super) unsafe fn launch(
    sink: &impl Sink,
    launch: &Launch<'_>,
    gate: &Gate,
    tag: u32,
) -> Result<()> {
    let (mut kernel, mut grid) = (downcast::<Kernel>(launch.kernel), launch.grid);
    // The driver wants a pointer to each parameter. Lengths and offsets are 64 bits where they
    // lie, so only addresses need a place, which must not move.
    let mut addresses = SmallVec::<[CUdeviceptr; INLINE_ARGS]>::new();
    addresses.resize(launch.args.len(), 0);
    let mut params = SmallVec::<[*mut c_void; 2 * INLINE_ARGS + 4]>::new();
    let is_generated = kernel.is_generated();
    for (arg, address) in launch.args.iter().zip(&mut addresses) {
        let (first, len) = match arg {
            Arg::Value(bytes) => (param(*bytes), None),
            Arg::Slice { region, len, .. } => {
                *address = region.as_ref().map_or(0, Memory::address);
                (param(address), Some(len))
            }
            Arg::Shared { byte_offset, len, .. } if is_generated => (param(byte_offset), Some(len)),
            Arg::Shared { .. } => continue,
        };
        params.push(first);
        if let Some(len) = len.filter(|_| is_generated) {
            params.push(param(len));
        }
    }
    let gpu = &gate.context.gpu;
    let [gate, record] = gate.addresses();
    if is_generated {
        params.push(param(&gate));
        params.push(param(&record));
        params.push(param(&tag));
    }
    let (limit, unfolded) = (gpu.info.max_grid, grid.map(|blocks| blocks as u32));
    if grid[1] > limit[1] || grid[2] > limit[2] {
        (grid, kernel) = (grid::fold(grid, limit)?, kernel.folded()?);
        params.push(param(&unfolded));
    }
    // SAFETY: the parameters are those that the kernel takes, and the rest is the caller's contract.
    unsafe { sink.start(kernel, grid, launch.block, launch.shared_bytes, &mut params) }
}

/// The driver only reads through it, and before the launch call returns.
pub(super) fn param<T: ?Sized>(value: &T) -> *mut c_void {
    ptr::from_ref(value).cast_mut().cast()
}
