//! Copies and fills.

use std::sync::Arc;

use super::context::Context;
use super::memory::Memory;
use super::sink::{Route, Sink};
use super::sys::cuda::CUdeviceptr;
use crate::Result;
use crate::backend::{BoxShape, Place, Region, downcast};

pub(super) fn route<'a>(from: Place<'a>, to: Place<'a>) -> Route<'a> {
    match (from, to) {
        (Place::Host(from), Place::Device(to)) => Route::Upload(from.cast(), Memory::address(&to)),
        (Place::Device(from), Place::Host(to)) => {
            Route::Download(Memory::address(&from), to.cast())
        }
        (Place::Device(from), Place::Device(to)) => {
            let (source, target) = (owner(&from), owner(&to));
            let (from, to) = (Memory::address(&from), Memory::address(&to));
            match source.raw() == target.raw() {
                true => Route::Within(from, to),
                false => Route::Between((from, source), (to, target)),
            }
        }
        (Place::Host(_), Place::Host(_)) => unreachable!("a copy has device memory on one side"),
    }
}

pub(super) fn owner<'a>(region: &Region<'a>) -> &'a Arc<Context> {
    &downcast::<Memory>(region.memory).context
}

/// # Safety
///
/// The sink's context is current, and both boxes stay valid until the copy has run.
pub(super) unsafe fn copy_box(
    sink: &impl Sink,
    route: Route<'_>,
    shape: &BoxShape,
    max_pitch: usize,
) -> Result<()> {
    // SAFETY: the caller's contract, and each row is within the boxes.
    unsafe {
        if shape.from.row.max(shape.to.row) <= max_pitch {
            return sink.copy_box(route, shape);
        }
        // Rows that lie gigabytes apart are few.
        shape.rows().try_for_each(|(from, to)| sink.copy(route.offset(from, to), shape.size[0]))
    }
}

/// # Safety
///
/// The sink's context is current, and the region stays valid until the fill has run.
pub(super) unsafe fn fill(sink: &impl Sink, to: Region<'_>, pattern: &[u8]) -> Result<()> {
    let start = Memory::address(&to);
    // SAFETY: each call writes within the region, which is a whole number of patterns.
    unsafe {
        if word(start, pattern).len() == pattern.len() {
            return sink.set(start, pattern, to.byte_len / pattern.len());
        }
        // The driver repeats only aligned words. So write the pattern once, and then double it:
        // that needs no staging memory and no kernel, and a graph can hold it.
        let mut done = 0;
        while done < pattern.len() {
            let word = word(start + done as u64, &pattern[done..]);
            sink.set(start + done as u64, word, 1)?;
            done += word.len();
        }
        while done < to.byte_len {
            let (next, len) = (start + done as u64, done.min(to.byte_len - done));
            sink.copy(Route::Within(start, next), len)?;
            done += len;
        }
    }
    Ok(())
}

/// The longest start of `bytes` that the driver can repeat at `address`.
fn word(address: CUdeviceptr, bytes: &[u8]) -> &[u8] {
    let fits = |&len: &usize| len <= bytes.len() && address.is_multiple_of(len as u64);
    &bytes[..[4, 2].into_iter().find(fits).unwrap_or(1)]
}
