//! Host memory between two pages that cannot be read.
//!
//! The host loads whole strips and vectors where they lie within a slice. One that does not gives no
//! wrong value, so it has to end the process.

use std::ptr;

use streamexecutor::bytemuck::{self, Pod};
use streamexecutor::{Device, DeviceMemory, RawHandle, Result};

/// A multiple of every page size.
const PAGE_BYTES: usize = 1 << 16;

/// A mapping that holds a copy of one input.
pub struct Fenced {
    start: *mut u8,
    bytes: usize,
}

impl Fenced {
    /// Copies the data up against the page after it, or else the page before it.
    ///
    /// # Safety
    ///
    /// The device is the host. The mapping outlives the memory and all work on it.
    pub unsafe fn upload<T: Pod>(
        device: &Device,
        data: &[T],
        at_end: bool,
    ) -> Result<(Self, DeviceMemory<T>)> {
        let source: &[u8] = bytemuck::cast_slice(data);
        let room = source.len().next_multiple_of(PAGE_BYTES);
        let (bytes, flags) = (room + 2 * PAGE_BYTES, libc::MAP_PRIVATE | libc::MAP_ANON);
        // SAFETY: the copy is within the new mapping's middle, which is made writable. The caller
        // promises the rest.
        unsafe {
            let start = libc::mmap(ptr::null_mut(), bytes, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(start, libc::MAP_FAILED, "cannot map {bytes} bytes");
            let (fenced, middle) = (Self { start: start.cast(), bytes }, start.add(PAGE_BYTES));
            assert_eq!(libc::mprotect(middle, room, libc::PROT_READ | libc::PROT_WRITE), 0);
            let copy = middle.cast::<u8>().add(if at_end { room - source.len() } else { 0 });
            copy.copy_from_nonoverlapping(source.as_ptr(), source.len());
            Ok((fenced, device.import_memory(RawHandle::from_ptr(copy), data.len())?))
        }
    }
}

impl Drop for Fenced {
    fn drop(&mut self) {
        // SAFETY: it is this value's mapping, which by the contract of `upload` is no longer used.
        unsafe { libc::munmap(self.start.cast(), self.bytes) };
    }
}
