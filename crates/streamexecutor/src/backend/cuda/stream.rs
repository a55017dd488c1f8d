//! Streams.

use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, OnceLock};

use super::context::{Context, Relaxed};
use super::driver::{Handle, call};
use super::event::Event;
use super::fault::Gate;
use super::graph::Graph;
use super::kernel::Kernel;
use super::module::Modules;
use super::sink::{Route, Sink};
use super::sys::cuda::*;
use super::{launch, transfer};
use crate::backend::{self, BoxShape, Command, Fault, Tags, downcast};
use crate::error::error;
use crate::{Priority, RawHandle, Result};

/// A `CUstream`.
pub(super) struct Queue {
    pub(super) context: Arc<Context>,
    raw: Handle<CUstream_st>,
    owned: bool,
}

impl Queue {
    pub(super) fn new(context: &Arc<Context>, priority: Priority) -> Result<Self> {
        let driver = context.driver;
        let _current = context.enter()?;
        let (mut raw, mut least, mut greatest) = (ptr::null_mut(), 0, 0);
        // SAFETY: the context is current, and these only write their arguments.
        unsafe {
            call!(driver, cuCtxGetStreamPriorityRange(&mut least, &mut greatest))?;
            let priority = match priority {
                Priority::Low => least,
                Priority::Normal => 0,
                Priority::High => greatest,
            };
            call!(driver, cuStreamCreateWithPriority(&mut raw, CU_STREAM_NON_BLOCKING, priority))?;
        }
        Ok(Self { context: Arc::clone(context), raw: Handle(raw), owned: true })
    }

    /// # Safety
    ///
    /// `raw` is a stream of this context that outlives the result.
    pub(super) unsafe fn borrowed(context: &Arc<Context>, raw: RawHandle) -> Result<Self> {
        if raw.as_u64() == CU_STREAM_PER_THREAD.into() {
            return Err(error!(
                InvalidArgument,
                "CU_STREAM_PER_THREAD is another stream on each thread; pass one from cuStreamCreate"
            ));
        }
        Ok(Self { context: Arc::clone(context), raw: Handle(raw.as_ptr()), owned: false })
    }

    pub(super) fn raw(&self) -> CUstream {
        self.raw.0
    }

    pub(super) fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive, and `wait` makes its context current.
        self.context.wait(|| unsafe { call!(self.context.driver, cuStreamSynchronize(self.raw())) })
    }

    /// Readies a copy between this stream's context and another.
    fn connect(&self, source: &Arc<Context>, target: &Arc<Context>) -> (CUcontext, CUcontext) {
        self.context.connect(if Arc::ptr_eq(source, &self.context) { target } else { source });
        (source.raw(), target.raw())
    }

    /// Windows' display driver model holds work back in batches until somebody asks about it.
    #[inline]
    fn flush(&self) {
        if cfg!(windows) {
            let _relaxed = Relaxed::new(self.context.driver);
            // SAFETY: the stream is alive. Any error comes back from the next wait too.
            let _ = unsafe { self.context.driver.status(|api| (api.cuStreamQuery)(self.raw())) };
        }
    }
}

impl Sink for Queue {
    #[inline]
    unsafe fn start(
        &self,
        kernel: &Kernel,
        grid: [usize; 3],
        block: [usize; 3],
        shared_bytes: usize,
        params: &mut [*mut c_void],
    ) -> Result<()> {
        // Each limit that they are within was reported as an `int`.
        let ([grid_x, grid_y, grid_z], [x, y, z]) =
            (grid.map(|n| n as u32), block.map(|n| n as u32));
        let (function, shared, stream) = (kernel.raw(), shared_bytes as u32, self.raw());
        let (params, extra) = (params.as_mut_ptr(), ptr::null_mut());
        // SAFETY: this is the caller's contract.
        unsafe {
            if kernel.is_cooperative() {
                return call!(
                    self.context.driver,
                    cuLaunchCooperativeKernel(
                        function, grid_x, grid_y, grid_z, x, y, z, shared, stream, params
                    )
                );
            }
            call!(
                self.context.driver,
                cuLaunchKernel(
                    function, grid_x, grid_y, grid_z, x, y, z, shared, stream, params, extra
                )
            )
        }
    }

    unsafe fn copy(&self, route: Route<'_>, len: usize) -> Result<()> {
        let (driver, stream) = (self.context.driver, self.raw());
        // SAFETY: the caller vouches for `len` bytes on each side.
        unsafe {
            match route {
                Route::Upload(from, to) => {
                    call!(driver, cuMemcpyHtoDAsync_v2(to, from, len, stream))
                }
                Route::Download(from, to) => {
                    call!(driver, cuMemcpyDtoHAsync_v2(to, from, len, stream))
                }
                Route::Within(from, to) => {
                    call!(driver, cuMemcpyDtoDAsync_v2(to, from, len, stream))
                }
                Route::Between((from, source), (to, target)) => {
                    let (source, target) = self.connect(source, target);
                    call!(driver, cuMemcpyPeerAsync(to, target, from, source, len, stream))
                }
            }
        }
    }

    unsafe fn copy_box(&self, route: Route<'_>, shape: &BoxShape) -> Result<()> {
        let (driver, stream, copy) = (self.context.driver, self.raw(), route.copy_box(shape));
        let Route::Between((_, source), (_, target)) = route else {
            // SAFETY: the caller vouches for the box on each side.
            return unsafe { call!(driver, cuMemcpy3DAsync_v2(&copy, stream)) };
        };
        let (source, target) = self.connect(source, target);
        let copy = CUDA_MEMCPY3D_PEER {
            srcMemoryType: copy.srcMemoryType,
            srcDevice: copy.srcDevice,
            srcContext: source,
            srcPitch: copy.srcPitch,
            srcHeight: copy.srcHeight,
            dstMemoryType: copy.dstMemoryType,
            dstDevice: copy.dstDevice,
            dstContext: target,
            dstPitch: copy.dstPitch,
            dstHeight: copy.dstHeight,
            WidthInBytes: copy.WidthInBytes,
            Height: copy.Height,
            Depth: copy.Depth,
            ..Default::default()
        };
        // SAFETY: as above.
        unsafe { call!(driver, cuMemcpy3DPeerAsync(&copy, stream)) }
    }

    unsafe fn set(&self, to: CUdeviceptr, word: &[u8], count: usize) -> Result<()> {
        let (driver, stream) = (self.context.driver, self.raw());
        // SAFETY: the caller vouches for the range.
        unsafe {
            match *word {
                [a, b, c, d] => {
                    call!(
                        driver,
                        cuMemsetD32Async(to, u32::from_le_bytes([a, b, c, d]), count, stream)
                    )
                }
                [a, b] => {
                    call!(driver, cuMemsetD16Async(to, u16::from_le_bytes([a, b]), count, stream))
                }
                _ => call!(driver, cuMemsetD8Async(to, word[0], count, stream)),
            }
        }
    }
}

/// Gives a sink a command. Generated kernels report to `gate` under `tag`.
///
/// # Safety
///
/// The sink's context is current, and the command meets the contract of [`backend::Stream::submit`].
#[inline]
pub(super) unsafe fn push(
    sink: &impl Sink,
    command: &Command<'_>,
    gate: &Gate,
    tag: u32,
) -> Result<()> {
    // SAFETY: the caller's contract is theirs.
    unsafe {
        match *command {
            Command::Launch(ref launch) => launch::launch(sink, launch, gate, tag),
            Command::Copy { from, to, byte_len } => sink.copy(transfer::route(from, to), byte_len),
            Command::CopyBox { from, to, shape } => transfer::copy_box(
                sink,
                transfer::route(from, to),
                shape,
                gate.context.gpu.max_pitch,
            ),
            Command::Fill { to, pattern } => transfer::fill(sink, to, pattern),
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if self.owned {
            // SAFETY: we made the stream, and no call is using it.
            self.context
                .destroy("cuStreamDestroy", |api| unsafe { (api.cuStreamDestroy_v2)(self.raw()) });
        }
    }
}

pub(super) struct Stream {
    queue: Queue,
    gate: Arc<Gate>,
    modules: Arc<Modules>,
    inherit: Arc<OnceLock<Kernel>>,
}

impl Stream {
    pub(super) fn new(
        queue: Queue,
        modules: &Arc<Modules>,
        inherit: &Arc<OnceLock<Kernel>>,
    ) -> Result<Self> {
        let gate = match queue.owned {
            true => Gate::new(&queue)?,
            false => Gate::new(&Queue::new(&queue.context, Priority::Normal)?)?,
        };
        Ok(Self { queue, gate, modules: Arc::clone(modules), inherit: Arc::clone(inherit) })
    }
}

impl backend::Stream for Stream {
    unsafe fn submit(&self, command: &Command<'_>, tag: u32) -> Result<()> {
        let _current = self.queue.context.make_current()?;
        // SAFETY: the context is current, and the caller vouches for the command.
        let result = unsafe { push(&self.queue, command, &self.gate, tag) };
        if result.is_err() && matches!(command, Command::Fill { .. } | Command::CopyBox { .. }) {
            // These may be several calls, and the runtime will not wait for the earlier ones.
            let _ = self.queue.synchronize();
        }
        self.queue.flush();
        result
    }

    fn create_event(&self, timed: bool) -> Result<Box<dyn backend::Event>> {
        Ok(Box::new(Event::new(&self.gate, timed)?))
    }

    unsafe fn record(&self, event: &dyn backend::Event) -> Result<()> {
        let (context, event) = (&self.queue.context, downcast::<Event>(event));
        let _current = context.make_current()?;
        // SAFETY: this stream made the event, so they share a context.
        unsafe { call!(context.driver, cuEventRecord(event.raw(), self.queue.raw())) }?;
        self.queue.flush();
        Ok(())
    }

    unsafe fn wait(&self, event: &dyn backend::Event) -> Result<()> {
        let (context, event) = (&self.queue.context, downcast::<Event>(event));
        let _current = context.make_current()?;
        // SAFETY: both are alive, and the event may be of any context.
        unsafe { call!(context.driver, cuStreamWaitEvent(self.queue.raw(), event.raw(), 0)) }
    }

    fn waits_copy_events(&self) -> bool {
        true
    }

    fn inherits_faults(&self) -> bool {
        true
    }

    unsafe fn inherit_fault(
        &self,
        source: &dyn backend::Stream,
        tags: Tags,
        tag: u32,
    ) -> Result<()> {
        let kernel = self.inherit.get().expect("only a generated kernel closes a gate");
        let _current = self.queue.context.make_current()?;
        // SAFETY: the context is current, and the caller vouches for the source.
        unsafe { self.gate.inherit(&self.queue, kernel, &downcast::<Self>(source).gate, tags, tag) }
    }

    fn synchronize(&self) -> Result<Option<Fault>> {
        self.queue.synchronize()?;
        Ok(self.gate.fault())
    }

    unsafe fn build_graph(
        &self,
        commands: &[Command<'_>],
    ) -> Result<Option<Box<dyn backend::Graph>>> {
        // SAFETY: the caller's contract is the same.
        let graph = unsafe { Graph::build(commands, &self.gate, &self.modules) }?;
        Ok(graph.map(|graph| Box::new(graph) as _))
    }

    unsafe fn replay(&self, graph: &dyn backend::Graph, first_tag: u32) -> Result<()> {
        let _current = self.queue.context.make_current()?;
        // SAFETY: the context is current, and the caller vouches for the graph's commands.
        unsafe { downcast::<Graph>(graph).launch(&self.queue, first_tag) }?;
        self.queue.flush();
        Ok(())
    }

    fn raw_handle(&self) -> RawHandle {
        RawHandle::from_ptr(self.queue.raw())
    }
}
