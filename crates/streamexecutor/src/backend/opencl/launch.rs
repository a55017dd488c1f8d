//! Turns a launch's arguments into those of the OpenCL kernel, and queues it.

use std::ptr::{null, null_mut};
use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use super::driver::{call, drain, finish};
use super::kernel::{Arguments, Generated, Kernel, Origin};
use super::memory::Memory;
use super::overflow::Overflow;
use super::stack;
use super::stream::Stream;
use crate::backend::{AddressSpace, Arg, INLINE_ARGS, Launch, Region, ReportedParam, downcast};
use crate::error::error;
use crate::{Error, ErrorKind, Result};

/// For each position in an argument list, a buffer and its size. They stand in for slices that
/// cannot be sub-buffers. The queue is in-order, so a run of launches shares them.
pub type Staging = Vec<Option<(Memory, usize)>>;

impl Stream {
    /// # Safety
    ///
    /// The arguments match the kernel, and are valid and free of conflicts until it has run.
    #[inline]
    pub unsafe fn launch(&self, launch: &Launch<'_>, tag: u32) -> Result<()> {
        let kernel: &Kernel = downcast(launch.kernel);
        let threads = self.global_size(launch)?;
        match &kernel.origin {
            Origin::Generated(Generated { can_fault, overflow, thread_bytes, copies }) => {
                if *can_fault {
                    self.may_fault.store(true, Ordering::Relaxed);
                }
                let (mut kernel, mut threads, mut block) = (kernel, threads, launch.block);
                let mut cut = None;
                if let Some(copies) = copies {
                    if let Some(axis) = copies.turned.axis_for(block) {
                        kernel = copies.turned.kernel(&self.context, axis)?;
                        threads.swap(0, axis);
                        block.swap(0, axis);
                    } else if let Some(pieces) = self.rank.cut(&self.context, launch.grid) {
                        (kernel, cut) = (copies.piecewise.kernel(&self.context)?, Some(pieces));
                    }
                }
                // SAFETY: the caller's contract, and only the piecewise copy is given pieces.
                let run = |piece: &[usize], threads| unsafe {
                    let list = self.set_generated(kernel, overflow, launch.args, tag, piece)?;
                    self.enqueue(list, threads, block)
                };
                let queue = || match cut {
                    None => run(&[], threads),
                    Some(cut) => cut
                        .pieces(block)
                        .try_for_each(|(piece, threads)| run(piece.as_flattened(), threads))
                        .inspect_err(|_| drain(&self.queue)),
                };
                let block_bytes = thread_bytes * block.iter().product::<usize>();
                match self.context.adapter.stack_owner {
                    // A launch that had to wait would be run by whichever thread ended the wait.
                    Some(owner) if owner.needs_thread(block_bytes) => {
                        stack::on_roomy_thread(|| {
                            finish(&self.queue)
                                .and_then(|()| queue())
                                .inspect(|()| drain(&self.queue))
                        })
                    }
                    _ => queue(),
                }
            }
            // SAFETY: the caller's contract.
            Origin::Foreign { params } => unsafe {
                self.launch_foreign(kernel, params, launch, threads)
                    .map_err(|error| self.blame_size_of_arguments(error, launch.args))
            },
        }
    }

    #[inline]
    fn global_size(&self, launch: &Launch<'_>) -> Result<[usize; 3]> {
        let threads = [0, 1, 2].map(|axis| launch.grid[axis] * launch.block[axis]);
        let limit = self.context.adapter.max_global_size;
        if threads.iter().any(|&count| count > limit) {
            return Err(error!(
                InvalidArgument,
                "the launch has {threads:?} threads, and the device allows {limit} along an axis"
            ));
        }
        Ok(threads)
    }

    /// Sets the arguments of a generated kernel.
    ///
    /// # Safety
    ///
    /// As for [`Stream::launch`].
    #[inline]
    unsafe fn set_generated<'k>(
        &self,
        kernel: &'k Kernel,
        overflow: &Overflow,
        args: &[Arg<'_>],
        tag: u32,
        piece: &[usize],
    ) -> Result<Arguments<'k>> {
        let mut list = kernel.arguments();
        let mut sizes = SmallVec::<[usize; 2 * INLINE_ARGS + 1]>::new();
        // SAFETY: the caller's contract, and this is the list that `ir::c` lays down.
        unsafe {
            for (index, arg) in args.iter().enumerate() {
                match *arg {
                    Arg::Value(bytes) if overflow.has_value(index) => {
                        list.value_in_buffer(&self.context, bytes)?
                    }
                    Arg::Value(bytes) => list.value(bytes)?,
                    Arg::Slice { region, len, .. } => {
                        list.buffer(region.as_ref().map(Memory::of))?;
                        sizes.push(region.map_or(0, |region| region.byte_offset));
                        sizes.push(len);
                    }
                    Arg::Shared { byte_len, len, .. } => {
                        list.local(byte_len)?;
                        sizes.push(len);
                    }
                }
            }
            let gate = self.may_fault.load(Ordering::Relaxed).then_some(&self.gate);
            list.buffer(gate)?;
            // Without a gate the tag is not used, and the same struct need not be set again.
            sizes.push(if gate.is_some() { tag as usize } else { 1 });
            sizes.extend_from_slice(piece);
            list.value(bytemuck::cast_slice(&sizes))?;
            if let Some(tables) = &overflow.tables {
                list.buffer(Some(tables))?;
            }
        }
        Ok(list)
    }

    /// A foreign kernel takes a pointer alone, and a `cl_mem` has no offset. So a slice becomes a
    /// sub-buffer, or where the driver allows none, a copy that is made before and put back after.
    ///
    /// # Safety
    ///
    /// As for [`Stream::launch`].
    unsafe fn launch_foreign(
        &self,
        kernel: &Kernel,
        params: &[ReportedParam],
        launch: &Launch<'_>,
        threads: [usize; 3],
    ) -> Result<()> {
        let mut staging = self.staging();
        let mut sub_buffers = SmallVec::<[Memory; 4]>::new();
        let mut staged = SmallVec::<[(usize, Region<'_>, bool); 4]>::new();
        let mut list = kernel.arguments();
        for (index, arg) in launch.args.iter().enumerate() {
            let buffer = match *arg {
                Arg::Value(bytes) => {
                    // SAFETY: the caller's contract.
                    unsafe { list.value(bytes) }?;
                    continue;
                }
                Arg::Shared { byte_len, .. } => {
                    // SAFETY: the caller's contract.
                    unsafe { list.local(byte_len) }?;
                    continue;
                }
                Arg::Slice { region: None, .. } => None,
                Arg::Slice { region: Some(region), writable, .. } => {
                    self.check_constant_size(&region, &params[index], index)?;
                    if can_pass_whole(&region, &params[index], launch.args) {
                        Some(Memory::of(&region))
                    } else if let Some(sub_buffer) = Memory::sub_buffer(&self.context, &region)? {
                        sub_buffers.push(sub_buffer);
                        sub_buffers.last()
                    } else {
                        staged.push((index, region, writable));
                        Some(self.staging_buffer(&mut staging, index, region.byte_len)?)
                    }
                }
            };
            // SAFETY: the caller's contract. The buffer lives until the launch has been queued.
            unsafe { list.buffer(buffer) }?;
        }

        let copy_of = |index: usize| {
            let (memory, byte_len) = staging[index].as_ref().expect("it was made above");
            Region { memory, byte_offset: 0, byte_len: *byte_len }
        };
        // SAFETY: the caller's contract, and each copy is the size of its slice.
        let queue_all = || unsafe {
            for &(index, region, _) in &staged {
                self.copy_region(region, copy_of(index))?;
            }
            self.enqueue(list, threads, launch.block)?;
            for &(index, region, _) in staged.iter().filter(|(.., writable)| *writable) {
                self.copy_region(copy_of(index), region)?;
            }
            Ok(())
        };
        queue_all().inspect_err(|_| {
            if !staged.is_empty() {
                drain(&self.queue);
            }
        })
    }

    /// Some drivers take more than they say, so a foreign launch is tried whatever its size.
    #[cold]
    fn blame_size_of_arguments(&self, error: Error, args: &[Arg<'_>]) -> Error {
        let size = |arg: &Arg<'_>| if let Arg::Value(bytes) = arg { bytes.len() } else { 8 };
        let total: usize = args.iter().map(size).sum();
        let limit = self.context.adapter.max_argument_bytes;
        if total <= limit || error.kind() != ErrorKind::Driver {
            return error;
        }
        error!(
            InvalidArgument,
            "the arguments take {total} bytes, and the device allows {limit} \
             (`CL_DEVICE_MAX_PARAMETER_SIZE`): {}",
            error.message()
        )
    }

    /// OpenCL names no error for a `constant` argument that is too large.
    fn check_constant_size(
        &self,
        region: &Region<'_>,
        param: &ReportedParam,
        index: usize,
    ) -> Result<()> {
        let (size, limit) = (region.byte_len as u64, self.context.adapter.max_constant_bytes);
        if param.space == Some(AddressSpace::Constant) && size > limit {
            return Err(error!(
                InvalidArgument,
                "argument {index} has {size} bytes, and the device allows {limit} in `constant` memory"
            ));
        }
        Ok(())
    }

    fn staging_buffer<'a>(
        &self,
        staging: &'a mut Staging,
        index: usize,
        byte_len: usize,
    ) -> Result<&'a Memory> {
        staging.resize_with(staging.len().max(index + 1), || None);
        let kept = staging[index].take().filter(|(_, size)| *size == byte_len);
        let buffer = match kept {
            Some(kept) => kept,
            None => (Memory::alloc_lazily(&self.context, byte_len)?, byte_len),
        };
        Ok(&staging[index].insert(buffer).0)
    }

    /// # Safety
    ///
    /// Every argument has been set, and what they name is valid until the kernel has run.
    #[inline]
    unsafe fn enqueue(
        &self,
        list: Arguments<'_>,
        threads: [usize; 3],
        block: [usize; 3],
    ) -> Result<()> {
        // A kernel can ask for the number of axes, so those that are not used are left out.
        let axes = threads.iter().rposition(|&count| count > 1).map_or(1, |last| last as u32 + 1);
        let (queue, threads, block) = (self.queue.raw(), threads.as_ptr(), block.as_ptr());
        // SAFETY: the caller's contract, and both sizes have three axes.
        unsafe {
            call!(
                self.context.api(),
                clEnqueueNDRangeKernel(
                    queue,
                    list.kernel(),
                    axes,
                    null(),
                    threads,
                    block,
                    0,
                    null(),
                    null_mut()
                )
            )
        }
    }
}

/// Whether a slice's whole allocation can stand for it.
fn can_pass_whole(region: &Region<'_>, param: &ReportedParam, args: &[Arg<'_>]) -> bool {
    // OpenCL leaves it undefined to use a buffer and its sub-buffer at once, if either is written.
    let is_sibling = |arg: &Arg<'_>| {
        matches!(arg, Arg::Slice { region: Some(other), .. }
            if other.byte_offset != 0 && Memory::of(other).id() == Memory::of(region).id())
    };
    // The limit on `constant` memory applies to the whole buffer.
    region.byte_offset == 0
        && param.space != Some(AddressSpace::Constant)
        && !args.iter().any(is_sibling)
}
