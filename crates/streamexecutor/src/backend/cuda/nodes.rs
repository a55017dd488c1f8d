//! A CUDA graph that is built node by node.
//!
//! A capture would do the same with fewer declarations, but while one is open the driver refuses
//! `cudaDeviceSynchronize` to every thread of the process.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use super::context::Context;
use super::driver::call;
use super::kernel::Kernel;
use super::sink::{Route, Sink};
use super::sys::cuda::*;
use crate::Result;
use crate::backend::BoxShape;

/// A graph in which each node follows the one added before it.
pub(super) struct Chain<'a> {
    context: &'a Arc<Context>,
    raw: CUgraph,
    last: Cell<Option<CUgraphNode>>,
}

impl<'a> Chain<'a> {
    pub(super) fn new(context: &'a Arc<Context>) -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: it only writes `raw`.
        unsafe { call!(context.driver, cuGraphCreate(&mut raw, 0)) }?;
        Ok(Self { context, raw, last: Cell::new(None) })
    }

    /// An executable copy, for the caller to destroy.
    ///
    /// # Safety
    ///
    /// The context is current.
    pub(super) unsafe fn instantiate(&self) -> Result<CUgraphExec> {
        let mut exec = ptr::null_mut();
        // SAFETY: the graph is alive, and the context is current.
        unsafe { call!(self.context.driver, cuGraphInstantiateWithFlags(&mut exec, self.raw, 0)) }?;
        Ok(exec)
    }

    /// # Safety
    ///
    /// As for [`Sink::copy`], with memory of this context or pinned memory.
    unsafe fn add_copy(&self, copy: &CUDA_MEMCPY3D) -> Result<()> {
        let (driver, graph, context) = (self.context.driver, self.raw, self.context.raw());
        // SAFETY: the caller's contract.
        self.append(|node, after, count| unsafe {
            call!(driver, cuGraphAddMemcpyNode(node, graph, after, count, copy, context))
        })
    }

    /// Calls `add` with a place for the new node, and the list of those that it follows.
    fn append(
        &self,
        add: impl FnOnce(&mut CUgraphNode, *const CUgraphNode, usize) -> Result<()>,
    ) -> Result<()> {
        let (mut node, last) = (ptr::null_mut(), self.last.get());
        add(&mut node, last.as_ref().map_or(ptr::null(), ptr::from_ref), last.iter().len())?;
        self.last.set(Some(node));
        Ok(())
    }
}

impl Sink for Chain<'_> {
    unsafe fn start(
        &self,
        kernel: &Kernel,
        grid: [usize; 3],
        block: [usize; 3],
        shared_bytes: usize,
        params: &mut [*mut c_void],
    ) -> Result<()> {
        // Each limit that they are within was reported as an `int`.
        let (grid, block) = (grid.map(|n| n as u32), block.map(|n| n as u32));
        let launch = CUDA_KERNEL_NODE_PARAMS {
            func: kernel.raw(),
            gridDimX: grid[0],
            gridDimY: grid[1],
            gridDimZ: grid[2],
            blockDimX: block[0],
            blockDimY: block[1],
            blockDimZ: block[2],
            sharedMemBytes: shared_bytes as u32,
            kernelParams: params.as_mut_ptr(),
            ..Default::default()
        };
        let (driver, graph) = (self.context.driver, self.raw);
        // SAFETY: the caller's contract. The driver copies the parameters' values during the call.
        self.append(|node, after, count| unsafe {
            call!(driver, cuGraphAddKernelNode_v2(node, graph, after, count, &launch))?;
            if !kernel.is_cooperative() {
                return Ok(());
            }
            let value = CUlaunchAttributeValue { pad: [1, 0, 0, 0, 0, 0, 0, 0] };
            call!(
                driver,
                cuGraphKernelNodeSetAttribute(*node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value)
            )
        })
    }

    unsafe fn copy(&self, route: Route<'_>, byte_len: usize) -> Result<()> {
        // One row needs no pitch, and a pitch has a lower limit than a width.
        // SAFETY: the caller's contract.
        unsafe { self.add_copy(&route.copy([byte_len, 1, 1])) }
    }

    unsafe fn copy_box(&self, route: Route<'_>, shape: &BoxShape) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.add_copy(&route.copy_box(shape)) }
    }

    unsafe fn set(&self, to: CUdeviceptr, word: &[u8], count: usize) -> Result<()> {
        let fill = CUDA_MEMSET_NODE_PARAMS {
            dst: to,
            value: word.iter().rfold(0, |value, &byte| value << 8 | u32::from(byte)),
            elementSize: word.len() as u32,
            width: count,
            height: 1,
            ..Default::default()
        };
        let (driver, graph, context) = (self.context.driver, self.raw, self.context.raw());
        // SAFETY: the caller's contract.
        self.append(|node, after, count| unsafe {
            call!(driver, cuGraphAddMemsetNode(node, graph, after, count, &fill, context))
        })
    }
}

impl Drop for Chain<'_> {
    fn drop(&mut self) {
        // SAFETY: we made it, and its executable copies do not need it.
        self.context.destroy("cuGraphDestroy", |api| unsafe { (api.cuGraphDestroy)(self.raw) });
    }
}
