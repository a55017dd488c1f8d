//! Products by cuBLAS.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::{Arc, Mutex};

use streamexecutor::backend::loader::{Found, Library, Nvidia};
use streamexecutor::{Device, RawHandle, RawSlice, Result, Stream};

use super::blas::{Gemm, Operands};
use super::shared::{address, work_area};
use super::sys::call;
use super::sys::cublas::*;
use crate::element::Format;
use crate::sync::lock;

const FILES: Nvidia = Nvidia {
    title: "cuBLAS",
    variable: "STREAMEXECUTOR_CUBLAS",
    stem: "cublas",
    versions: &[12, 13],
    companion: Some("cublasLt"),
};

/// A workspace starts at a multiple of this.
const WORKSPACE_ALIGN: usize = 256;
/// No call fails for want of more than 16 KiB.
const LEAST_WORKSPACE: usize = (16 << 10) + WORKSPACE_ALIGN;

/// A device's one handle, since destroying a handle waits for the device. Streams take turns to
/// queue work through it, and that work overlaps, because each call has a workspace of its own.
pub struct Cublas {
    api: Api,
    handle: Mutex<RawHandle>,
}

impl Cublas {
    #[inline]
    pub fn find(device: &Device) -> Result<Found<Arc<Self>>> {
        let start = |library: &'static Library| {
            // SAFETY: a library of this name, or one that the user chose, is cuBLAS.
            let api = unsafe { Api::resolve(library) }?;
            let started = device.with_context(|| Self::start(api)).flatten();
            started.map(Arc::new).map_err(|error| error.to_string())
        };
        // SAFETY: these are NVIDIA's names.
        unsafe { FILES.find(device.info(), &start) }
    }

    #[inline]
    fn start(api: Api) -> Result<Self> {
        let mut handle = ptr::null_mut();
        // SAFETY: it only writes its argument.
        unsafe { call!(api, cublasCreate_v2(&mut handle)) }?;
        let this = Self { api, handle: Mutex::new(RawHandle::from_ptr(handle)) };
        // The default has no TF32, but would add up the parts of a split sum in the output's type.
        let mode = CUBLAS_DEFAULT_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
        // SAFETY: the handle is live.
        unsafe { call!(this.api, cublasSetMathMode(handle, mode)) }?;
        Ok(this)
    }

    /// Whether cuBLAS has a product of these types and sizes.
    #[inline]
    pub fn takes(device: &Device, gemm: &Gemm) -> bool {
        let [a, b, c] = gemm.storage;
        let least = if a.format == Format::Bf16 { (8, 0) } else { (5, 3) };
        let sizes = [gemm.batches, gemm.m, gemm.n, gemm.k, a.ld, b.ld, c.ld];
        a.format == b.format
            && (c.format == a.format || c.format == Format::F32)
            && device.info().compute_capability >= Some(least)
            && sizes.iter().all(|&size| size <= c_int::MAX as usize)
    }

    /// Queues a product that it [takes](Self::takes), unless there is no room for a workspace.
    #[inline]
    pub fn gemm(
        self: &Arc<Self>,
        stream: &Stream,
        gemm: Gemm,
        operands: Operands<'_>,
    ) -> Result<bool> {
        // These are the sizes that NVIDIA recommends.
        let is_new = stream.device().info().compute_capability >= Some((9, 0));
        let mut work = work_area(stream, if is_new { 32 << 20 } else { 4 << 20 })?;
        if work.is_none() {
            work = work_area(stream, LEAST_WORKSPACE)?;
        }
        let (this, Some(mut work)) = (self.clone(), work) else { return Ok(false) };
        // SAFETY: the slices hold the matrices, and cuBLAS writes only `c` and the workspace.
        unsafe {
            let enqueue = move |queue, slices: &[RawSlice]| this.enqueue(&gemm, queue, slices);
            stream.call_library("cuBLAS gemm", &operands.with(&mut work), enqueue).map(|_| true)
        }
    }

    /// # Safety
    ///
    /// The handle's context is current, and has the queue and the slices: the product's matrices and
    /// a workspace.
    #[inline]
    unsafe fn enqueue(&self, gemm: &Gemm, queue: RawHandle, slices: &[RawSlice]) -> Result<()> {
        let [batches, m, n, k] = [gemm.batches, gemm.m, gemm.n, gemm.k].map(|size| size as c_int);
        let [a, b, c, work] = [0, 1, 2, 3].map(|index| address::<c_void>(slices[index]));
        let [a_op, b_op, _] =
            gemm.storage.map(|it| if it.is_transposed { CUBLAS_OP_T } else { CUBLAS_OP_N });
        let [a_ld, b_ld, c_ld] = gemm.storage.map(|it| it.ld as c_int);
        let [a_step, b_step, c_step] = gemm.storage.map(|it| it.batch_stride as i64);
        let [a_type, b_type, c_type] = gemm.storage.map(|it| match it.format {
            Format::F16 => CUDA_R_16F,
            Format::Bf16 => CUDA_R_16BF,
            Format::F32 => CUDA_R_32F,
            Format::F64 => CUDA_R_64F,
        });
        let (wide, narrow) = ([gemm.alpha, gemm.beta], [gemm.alpha as f32, gemm.beta as f32]);
        let (compute, [alpha, beta]) = match c_type {
            CUDA_R_64F => (CUBLAS_COMPUTE_64F, wide.each_ref().map(|it| ptr::from_ref(it).cast())),
            _ => (CUBLAS_COMPUTE_32F, narrow.each_ref().map(|it| ptr::from_ref(it).cast())),
        };
        let skipped = work.addr().wrapping_neg() % WORKSPACE_ALIGN;
        let (work, work_bytes) = (work.wrapping_byte_add(skipped), slices[3].byte_len - skipped);

        let (api, turn) = (&self.api, lock(&self.handle));
        let handle = turn.as_ptr();
        // SAFETY: the caller's contract. The lock keeps the settings ours, and the factors are read
        // before the call returns.
        #[rustfmt::skip]
        unsafe {
            // In this order, because setting the stream forgets the workspace.
            call!(api, cublasSetStream_v2(handle, queue.as_ptr()))?;
            call!(api, cublasSetWorkspace_v2(handle, work, work_bytes))?;
            match batches {
                1 => call!(api, cublasGemmEx(
                    handle, a_op, b_op, m, n, k, alpha, a, a_type, a_ld, b, b_type, b_ld,
                    beta, c, c_type, c_ld, compute, CUBLAS_GEMM_DEFAULT,
                )),
                _ => call!(api, cublasGemmStridedBatchedEx(
                    handle, a_op, b_op, m, n, k, alpha, a, a_type, a_ld, a_step, b, b_type, b_ld, b_step,
                    beta, c, c_type, c_ld, c_step, batches, compute, CUBLAS_GEMM_DEFAULT,
                )),
            }?;
        };
        Ok(())
    }
}

impl Drop for Cublas {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the handle is live, and each call's work has held a reference until it finished.
        let result = unsafe { call!(self.api, cublasDestroy_v2(lock(&self.handle).as_ptr())) };
        result.unwrap_or_else(|error| log::warn!("{error}"));
    }
}
