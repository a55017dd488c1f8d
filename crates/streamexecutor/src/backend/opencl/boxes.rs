//! Queued copies of boxes.

use std::ptr::{null, null_mut};

use super::driver::{check, drain};
use super::memory::Memory;
use super::stream::Stream;
use super::sys::{self, Raw, Status};
use crate::Result;
use crate::backend::{BoxShape, Pitch, Place, Region};

impl Stream {
    /// # Safety
    ///
    /// Both boxes are valid, and free of conflicts, until the copy has finished.
    pub unsafe fn copy_box(&self, from: Place<'_>, to: Place<'_>, shape: &BoxShape) -> Result<()> {
        let is_within = matches!((from, to), (Place::Device(from), Place::Device(to))
            if Memory::of(&from).id() == Memory::of(&to).id());
        // Within one buffer, OpenCL wants equal pitches, and a driver's test for overlap may be coarse.
        if !is_within || shape.from == shape.to {
            // SAFETY: the caller's contract.
            match unsafe { self.enqueue_box(from, to, shape) } {
                (_, sys::CL_MEM_COPY_OVERLAP) if is_within => {}
                (function, status) => return check(function, status),
            }
        }
        let (packed, byte_len) = (Pitch::packed(shape.size), shape.size.iter().product());
        let memory = Memory::alloc_lazily(&self.context, byte_len)?;
        let staging = Place::Device(Region { memory: &memory, byte_offset: 0, byte_len });
        let steps = [
            (from, staging, BoxShape { to: packed, ..*shape }),
            (staging, to, BoxShape { from: packed, ..*shape }),
        ];
        let run = |(from, to, shape)| {
            // SAFETY: the caller's contract, and the driver keeps the staging buffer for the copies.
            let (function, status) = unsafe { self.enqueue_box(from, to, &shape) };
            check(function, status)
        };
        steps.into_iter().try_for_each(run).inspect_err(|_| drain(&self.queue))
    }

    /// Gives the function that it called, and that function's status.
    ///
    /// # Safety
    ///
    /// As for [`Stream::copy_box`].
    unsafe fn enqueue_box(
        &self,
        from: Place<'_>,
        to: Place<'_>,
        shape: &BoxShape,
    ) -> (&'static str, Status) {
        let (api, queue, size) = (self.context.api(), self.queue.raw(), &shape.size);
        let (source, target, wait, start) = (shape.from, shape.to, sys::CL_FALSE, &[0; 3]);
        // SAFETY: the caller's contract.
        unsafe {
            match (from, to) {
                (Place::Host(from), Place::Device(to)) => {
                    let (to, at) = locate(to, target, size);
                    (
                        "clEnqueueWriteBufferRect",
                        api.clEnqueueWriteBufferRect(
                            queue,
                            to,
                            wait,
                            &at,
                            start,
                            size,
                            target.row,
                            target.plane,
                            source.row,
                            source.plane,
                            from.cast(),
                            0,
                            null(),
                            null_mut(),
                        ),
                    )
                }
                (Place::Device(from), Place::Host(to)) => {
                    let (from, at) = locate(from, source, size);
                    (
                        "clEnqueueReadBufferRect",
                        api.clEnqueueReadBufferRect(
                            queue,
                            from,
                            wait,
                            &at,
                            start,
                            size,
                            source.row,
                            source.plane,
                            target.row,
                            target.plane,
                            to.cast(),
                            0,
                            null(),
                            null_mut(),
                        ),
                    )
                }
                (Place::Device(from), Place::Device(to)) => {
                    let ((from, from_at), (to, to_at)) =
                        (locate(from, source, size), locate(to, target, size));
                    (
                        "clEnqueueCopyBufferRect",
                        api.clEnqueueCopyBufferRect(
                            queue,
                            from,
                            to,
                            &from_at,
                            &to_at,
                            size,
                            source.row,
                            source.plane,
                            target.row,
                            target.plane,
                            0,
                            null(),
                            null_mut(),
                        ),
                    )
                }
                (Place::Host(_), Place::Host(_)) => {
                    unreachable!("one side of a copy is on the device")
                }
            }
        }
    }
}

/// The buffer, and the byte, row and plane at which the region starts. OpenCL wants plane 0 for a
/// box that has only one.
fn locate(region: Region<'_>, pitch: Pitch, [_, _, planes]: &[usize; 3]) -> (Raw, [usize; 3]) {
    let plane = if *planes == 1 { 0 } else { region.byte_offset / pitch.plane };
    let rest = region.byte_offset - plane * pitch.plane;
    (Memory::of(&region).raw(), [rest % pitch.row, rest / pitch.row, plane])
}
