//! What the bindings have in common.

use streamexecutor::{DeviceMemory, ErrorKind, RawHandle, RawSlice, Result, Stream};

/// The start of a slice of a CUDA device.
pub fn address<T>(slice: RawSlice) -> *mut T {
    RawHandle::from_u64(slice.handle.as_u64() + slice.byte_offset as u64).as_ptr()
}

/// A library's work area, or `None` if there is no room. Our kernels may need less.
#[inline]
pub fn work_area(stream: &Stream, byte_len: usize) -> Result<Option<DeviceMemory<u8>>> {
    match stream.alloc(byte_len) {
        Err(error) if error.kind() == ErrorKind::OutOfMemory => Ok(None),
        result => result.map(Some),
    }
}
