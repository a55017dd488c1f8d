//! Checking a launch.

use std::sync::Arc;

use super::Stream;
use crate::backend::MAX_ALIGN;
use crate::error::error;
use crate::order::{Bound, Loaded, Mode, Op, Uses, check_disjoint};
use crate::{Args, Device, Dims, Kernel, Occupancy, Result};

impl Stream {
    /// Queues a kernel, with a tuple of one [`Arg`](crate::Arg) for each parameter.
    ///
    /// The arguments are borrowed only for the call. An empty grid does nothing.
    ///
    /// ```
    /// use streamexecutor::{Device, Dims, SharedMemory, kernels};
    ///
    /// #[kernels]
    /// mod pairs {
    ///     use streamexecutor::{SharedMemory, thread::*};
    ///
    ///     #[kernel]
    ///     pub fn swap(from: &[i32], to: &mut [i32], mut tile: SharedMemory<i32>) {
    ///         let i = thread_idx().x;
    ///         tile[i] = from[i];
    ///         sync_threads();
    ///         to[i] = tile[i ^ 1];
    ///     }
    /// }
    ///
    /// # fn main() -> streamexecutor::Result<()> {
    /// let device = Device::best()?;
    /// let (stream, swap) = (device.create_stream()?, device.load(pairs::swap())?);
    /// let (from, mut to) = (device.upload(&[0, 1, 2, 3])?, device.zeros(5)?);
    /// let args = (&from, to.slice_mut(1..)?, SharedMemory::new(4));
    /// stream.launch(&swap, Dims::grid(1).block(4), args)?;
    /// assert_eq!(to.to_vec()?, [0, 1, 0, 3, 2]);
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the block, the grid or the shared memory is too large, if the kernel or
    /// an argument is of another device, or if a written argument overlaps another. A bad index is
    /// found when the kernel runs, and becomes the stream's `Fault`.
    #[inline]
    #[doc(alias = "thenLaunch")]
    pub fn launch<S>(&self, kernel: &Kernel<S>, dims: Dims, args: impl Args<S>) -> Result<&Self> {
        // SAFETY: the arguments fit `S`, and a generated kernel stays within its arguments.
        unsafe { self.launch_bound(kernel.device(), &kernel.loaded, dims, args.bind().as_ref()) }
    }

    /// Checks and queues a kernel that is loaded on `device`.
    ///
    /// # Safety
    ///
    /// The arguments match its parameters, and it touches only them and only as they allow.
    pub(crate) unsafe fn launch_bound(
        &self,
        device: &Device,
        kernel: &Arc<Loaded>,
        dims: Dims,
        args: &[Bound<'_>],
    ) -> Result<&Self> {
        let mut uses = Uses::new();
        let mut check = || {
            if device != self.device() {
                return Err(self.other_device("the kernel", &device.to_string()));
            }
            let (shared_bytes, limits) = (self.check_args(args, &mut uses)?, &kernel.limits);
            if shared_bytes > limits.max_dynamic_shared_bytes as u128 {
                return Err(error!(
                    InvalidArgument,
                    "the arguments ask for {shared_bytes} bytes of shared memory, over this \
                     kernel's limit of {} on {device}",
                    limits.max_dynamic_shared_bytes
                ));
            }
            let (grid, block) = dims.resolve(limits, device.info())?;
            if limits.is_cooperative {
                check_resident(kernel, device, grid, block, shared_bytes as usize)?;
            }
            Ok((grid, block))
        };
        let (grid, block) =
            check().map_err(|error| error.during(format_args!("launch `{}`", kernel.name)))?;
        if grid[0] == 0 {
            return self.submit_nothing();
        }
        if let Some(variables) = &kernel.variables {
            variables.for_each_span(|span, mode| uses.push(span.usage(mode)));
        }
        // SAFETY: the shape and the devices were checked here, and the arguments by the caller.
        unsafe { self.submit(&Op::Launch { kernel, grid, block, args }, &uses) }
    }

    /// Lists the memory that arguments touch, and returns the size of their shared region.
    #[inline]
    pub(crate) fn check_args(&self, args: &[Bound<'_>], uses: &mut Uses) -> Result<u128> {
        let mut shared_bytes = 0u128;
        for (index, arg) in args.iter().enumerate() {
            match *arg {
                Bound::Value(_) => {}
                Bound::Slice { span, len, writable } => {
                    let context = &span.parcel.context;
                    if !Arc::ptr_eq(context, &self.context) {
                        return Err(self.other_device(&format!("argument {index}"), &context.name));
                    }
                    if len > 0 {
                        uses.push(span.usage(if writable { Mode::Update } else { Mode::Read }));
                    }
                }
                Bound::Shared { size: 0, .. } | Bound::Shared { align: TOO_ALIGNED.., .. } => {
                    return Err(error!(
                        InvalidArgument,
                        "the elements of argument {index} must have a size, and an alignment of \
                         {MAX_ALIGN} at most"
                    ));
                }
                Bound::Shared { len, size, align } => {
                    let start = shared_bytes.checked_next_multiple_of(align as u128);
                    let byte_len = len as u128 * size as u128;
                    shared_bytes = start.unwrap_or(u128::MAX).saturating_add(byte_len);
                }
            }
        }
        check_disjoint(uses)?;
        Ok(shared_bytes)
    }

    #[cold]
    pub(crate) fn other_device(&self, what: &str, other: &str) -> crate::Error {
        let own = self.device();
        error!(InvalidArgument, "{what} is of another device, {other}, and the stream is of {own}")
    }
}

#[cold]
fn check_resident(
    kernel: &Loaded,
    device: &Device,
    grid: [usize; 3],
    block: [usize; 3],
    shared_bytes: usize,
) -> Result<()> {
    let (blocks, threads) = (grid.iter().product::<usize>(), block.iter().product());
    let Occupancy { blocks_per_unit, resident_blocks, .. } =
        kernel.occupancy(device.info(), threads, shared_bytes)?;
    if blocks > resident_blocks {
        return Err(error!(
            InvalidArgument,
            "a cooperative launch needs all its {blocks} blocks to be resident at once, and {device} \
             holds {resident_blocks} of {threads} threads and {shared_bytes} bytes of \
             `SharedMemory` ({blocks_per_unit} on each multiprocessor); size the grid with `occupancy`"
        ));
    }
    Ok(())
}

const TOO_ALIGNED: usize = MAX_ALIGN + 1;
