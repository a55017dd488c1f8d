//! Copies of boxes.

use std::sync::Arc;

use super::null_pointer;
use super::transfer::End;
use crate::driver::work::{BoxCopy, Pitch, Work};
use crate::driver::{Driver, Handle};
use crate::memory::{Allocation, Kind, Span};
use crate::status::{Result, Status, require};

/// One side of a `CUDA_MEMCPY3D` or a `CUDA_MEMCPY3D_PEER`.
#[repr(C)]
struct Side {
    x: usize,
    y: usize,
    z: usize,
    level: usize,
    memory_type: u32,
    host: u64,
    device: u64,
    array: usize,
    /// Reserved, except in a copy between contexts.
    context: Handle,
    pitch: usize,
    height: usize,
}

/// `CUDA_MEMCPY3D` and `CUDA_MEMCPY3D_PEER`.
#[repr(C)]
pub struct CopyParams {
    from: Side,
    to: Side,
    size: [usize; 3],
}

impl Side {
    /// # Safety
    /// As for [`End::span`].
    unsafe fn locate(
        &self,
        [width, rows, planes]: [usize; 3],
        max_pitch: u32,
    ) -> Result<(Span, Pitch)> {
        require(self.level == 0, "the level of detail is not 0")?;
        let pitches = self.x.saturating_add(width)..=max_pitch as usize;
        let is_one_row = [rows, planes, self.y + 1, self.z + 1] == [1; 4];
        require(
            pitches.contains(&self.pitch) || self.pitch == 0 && is_one_row,
            "the pitch is out of range",
        )?;
        let is_one_plane = planes == 1 && self.z == 0;
        let is_high = self.height >= self.y.saturating_add(rows);
        require(is_high || self.height == 0 && is_one_plane, "the height is less than the box's")?;
        let (row, plane) = (self.pitch, self.pitch.saturating_mul(self.height));
        let offset = |x: usize, y: usize, z: usize| {
            z.saturating_mul(plane).saturating_add(y.saturating_mul(row)).saturating_add(x)
        };
        let start = offset(self.x, self.y, self.z) as u64;
        let end = match self.memory_type {
            1 => End::Host(self.host.wrapping_add(start)),
            2 => End::Device(self.device.wrapping_add(start)),
            4 => End::Unified(self.device.wrapping_add(start)),
            3 => return Err(Status::NOT_SUPPORTED.into()),
            _ => return Err(Status::INVALID_VALUE.violation("the memory type is unknown")),
        };
        // SAFETY: by this function's contract.
        Ok((unsafe { end.span(offset(width, rows - 1, planes - 1)) }?, [row, plane]))
    }
}

impl CopyParams {
    /// A `CUDA_MEMCPY3D`, unless it is empty.
    ///
    /// # Safety
    /// As for [`End::span`].
    pub unsafe fn local(&self, driver: &Driver) -> Result<Option<BoxCopy>> {
        require(self.from.context == 0 && self.to.context == 0, "a reserved field is set")?;
        // SAFETY: by this function's contract.
        unsafe { self.checked(driver) }
    }

    /// # Safety
    /// As for [`End::span`].
    unsafe fn checked(&self, driver: &Driver) -> Result<Option<BoxCopy>> {
        let (size, max_pitch) = (self.size, driver.settings.max_pitch);
        if size.contains(&0) {
            return Ok(None);
        }
        // SAFETY: by this function's contract.
        let (to, from) =
            unsafe { (self.to.locate(size, max_pitch)?, self.from.locate(size, max_pitch)?) };
        let copy = BoxCopy { to, from, size };
        if copy.to.0.overlaps(&copy.from.0) {
            let starts = |(span, pitch): &(Span, Pitch)| {
                let first = span.address();
                copy.starts(*pitch).map(move |start| first + start as u64)
            };
            let mut rows: Vec<_> = starts(&copy.to).chain(starts(&copy.from)).collect();
            rows.sort_unstable();
            let are_apart = rows.windows(2).all(|pair| pair[1] - pair[0] >= size[0] as u64);
            require(are_apart, "the source and the destination overlap")?;
        }
        Ok(Some(copy))
    }
}

/// Treats pageable memory as a linear copy does: a source is staged, and a destination waited for.
fn queue(driver: &mut Driver, copy: Option<BoxCopy>, stream: Handle) -> Result {
    let stream = driver.resolve_stream(stream)?;
    let Some(mut copy) = copy else { return Ok(()) };
    if driver.streams.live(stream)?.capture.is_some() {
        return driver.submit(stream, Work::CopyBox(copy));
    }
    let (target, source) = (copy.to.0.allocation.kind, copy.from.0.allocation.kind);
    let blocks = target == Kind::Pageable || !target.on_device() && !source.on_device();
    if source == Kind::Pageable && !blocks {
        let [width, rows, planes] = copy.size;
        let staging = Allocation::new(Kind::Pageable, 0, width * rows * planes)
            .ok_or(Status::OUT_OF_MEMORY)?;
        let staged = (Span::whole(Arc::new(staging)), [width, width * rows]);
        driver.unlocked(|| BoxCopy { to: staged.clone(), ..copy.clone() }.run());
        copy.from = staged;
    }
    let context = driver.streams.live(stream)?.context;
    let done = driver.enqueue(stream, None, Work::CopyBox(copy))?;
    if blocks {
        driver.wait(done);
    }
    driver.check_health(context)
}

driver_functions! {
    [Context] fn cuMemcpy3DAsync_v2(driver, params: Option<&CopyParams>, stream: Handle) {
        // SAFETY: the caller vouches for both ends during the call, and `queue` keeps to that.
        let copy = unsafe { params.ok_or_else(null_pointer)?.local(driver) }?;
        queue(driver, copy, stream)
    }

    [Context] fn cuMemcpy3DPeerAsync(driver, params: Option<&CopyParams>, stream: Handle) {
        let params = params.ok_or_else(null_pointer)?;
        // SAFETY: as above.
        let copy = unsafe { params.checked(driver) }?;
        if let Some(BoxCopy { to, from, .. }) = &copy {
            for (memory, context) in [(&to.0, params.to.context), (&from.0, params.from.context)] {
                driver.check_health(context)?;
                require(memory.allocation.context == context, "the memory is not of the context given for it")?;
            }
        }
        queue(driver, copy, stream)
    }
}
