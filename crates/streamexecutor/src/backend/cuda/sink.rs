//! The driver's own kinds of work, which every command is made of.

use std::ffi::c_void;
use std::sync::Arc;

use super::context::Context;
use super::kernel::Kernel;
use super::sys::cuda::*;
use crate::Result;
use crate::backend::BoxShape;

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

    /// Its pitches are within the GPU's limit.
    unsafe fn copy_box(&self, route: Route<'_>, shape: &BoxShape) -> Result<()>;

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

impl Route<'_> {
    /// The route between bytes that lie this far after its ends.
    pub(super) fn offset(self, from_by: usize, to_by: usize) -> Self {
        let (source, target) = (from_by as u64, to_by as u64);
        match self {
            Self::Upload(from, to) => Self::Upload(from.wrapping_byte_add(from_by), to + target),
            Self::Download(from, to) => Self::Download(from + source, to.wrapping_byte_add(to_by)),
            Self::Within(from, to) => Self::Within(from + source, to + target),
            Self::Between(from, to) => {
                Self::Between((from.0 + source, from.1), (to.0 + target, to.1))
            }
        }
    }

    /// A copy of `size` bytes, rows and planes, without pitches and contexts.
    pub(super) fn copy(self, size: [usize; 3]) -> CUDA_MEMCPY3D {
        let mut copy = CUDA_MEMCPY3D {
            srcMemoryType: CU_MEMORYTYPE_DEVICE,
            dstMemoryType: CU_MEMORYTYPE_DEVICE,
            WidthInBytes: size[0],
            Height: size[1],
            Depth: size[2],
            ..Default::default()
        };
        match self {
            Self::Upload(from, to) => {
                (copy.srcMemoryType, copy.srcHost, copy.dstDevice) = (CU_MEMORYTYPE_HOST, from, to);
            }
            Self::Download(from, to) => {
                (copy.srcDevice, copy.dstMemoryType, copy.dstHost) = (from, CU_MEMORYTYPE_HOST, to);
            }
            Self::Within(from, to) | Self::Between((from, _), (to, _)) => {
                (copy.srcDevice, copy.dstDevice) = (from, to);
            }
        }
        copy
    }

    /// A copy of a box, without contexts.
    pub(super) fn copy_box(self, &BoxShape { size, from, to }: &BoxShape) -> CUDA_MEMCPY3D {
        CUDA_MEMCPY3D {
            srcPitch: from.row,
            srcHeight: from.plane / from.row,
            dstPitch: to.row,
            dstHeight: to.plane / to.row,
            ..self.copy(size)
        }
    }
}
