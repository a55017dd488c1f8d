//! The driver's own kinds of work, which every command is made of.

use std::ffi::c_void;
use std::sync::Arc;

use super::context::Context;
use super::kernel::Kernel;
use super::sys::cuda::CUdeviceptr;
use crate::Result;

/// Takes work, which runs in the order given: a stream, or a graph that is being built.
///
/// # Safety
///
/// For each unsafe method, the sink's context is current, and all that the work touches outlives
/// its runs.
pub(super) trait Sink {
    /// `params` point to the kernel's parameters, and the sizes are within its limits.
    unsafe fn start(
        &self,
        kernel: &Kernel,
        grid: [usize; 3],
        block: [usize; 3],
        shared_bytes: usize,
        params: &mut [*mut c_void],
    ) -> Result<()>;

    unsafe fn copy(&self, route: Route<'_>, byte_len: usize) -> Result<()>;

    /// Repeats a word of 1, 2 or 4 bytes, for which `to` is aligned.
    unsafe fn set(&self, to: CUdeviceptr, word: &[u8], count: usize) -> Result<()>;
}

/// The source and the destination of a copy.
#[derive(Clone, Copy)]
pub(super) enum Route<'a> {
    Upload(*const c_void, CUdeviceptr),
    Download(CUdeviceptr, *mut c_void),
    Within(CUdeviceptr, CUdeviceptr),
    Between((CUdeviceptr, &'a Arc<Context>), (CUdeviceptr, &'a Arc<Context>)),
}
