//! Turns arguments into kernel parameters, as `codegen::abi` lays them out.

use std::ffi::c_void;
use std::ptr;

use smallvec::SmallVec;

use super::driver::call;
use super::fault::Gate;
use super::grid;
use super::kernel::Kernel;
use super::memory::Memory;
use super::stream::Queue;
use super::sys::cuda::CUdeviceptr;
use crate::Result;
use crate::backend::{Arg, INLINE_ARGS, Launch, downcast};

/// # Safety
///
/// The queue's context is current, and the arguments match the kernel and outlive its run.
#[inline]
pub(super) unsafe fn launch(
    queue: &Queue,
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
    let [gate, record] = gate.addresses();
    if is_generated {
        params.push(param(&gate));
        params.push(param(&record));
        params.push(param(&tag));
    }
    let (limit, unfolded) = (queue.context.gpu.info.max_grid, grid.map(|blocks| blocks as u32));
    if grid[1] > limit[1] || grid[2] > limit[2] {
        (grid, kernel) = (grid::fold(grid, limit)?, kernel.folded()?);
        params.push(param(&unfolded));
    }
    // SAFETY: the parameters are those that the kernel takes, and the rest is the caller's contract.
    unsafe { start(queue, kernel, grid, launch.block, launch.shared_bytes, &mut params) }
}

/// The driver only reads through it, and before the launch call returns.
pub(super) fn param<T: ?Sized>(value: &T) -> *mut c_void {
    ptr::from_ref(value).cast_mut().cast()
}

/// # Safety
///
/// The queue's context is current. `params` point to the kernel's parameters, the sizes are within
/// its limits, and all that it touches outlives its run.
#[inline]
pub(super) unsafe fn start(
    queue: &Queue,
    kernel: &Kernel,
    grid: [usize; 3],
    block: [usize; 3],
    shared_bytes: usize,
    params: &mut [*mut c_void],
) -> Result<()> {
    // Each limit that they are within was reported as an `int`.
    let ([grid_x, grid_y, grid_z], [x, y, z]) = (grid.map(|n| n as u32), block.map(|n| n as u32));
    let (function, shared, stream) = (kernel.raw(), shared_bytes as u32, queue.raw());
    let (params, extra) = (params.as_mut_ptr(), ptr::null_mut());
    // SAFETY: this is the caller's contract.
    unsafe {
        call!(
            queue.context.driver,
            cuLaunchKernel(
                function, grid_x, grid_y, grid_z, x, y, z, shared, stream, params, extra
            )
        )
    }
}
