//! Memory that knows which of its bytes have been written.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, LazyLock, Mutex};

use crate::backend::ir::interpret::Written;
use crate::backend::{self, MAX_ALIGN, Place, Region, downcast};
use crate::error::error;
use crate::sync::lock;
use crate::{RawHandle, Result};

/// Allocations that were given out as raw handles, by address, in case they come back.
static GIVEN_OUT: LazyLock<Mutex<HashMap<u64, Arc<Allocation>>>> = LazyLock::new(Mutex::default);

pub struct Memory {
    start: RawHandle,
    /// None if the bytes are borrowed.
    allocation: Option<Arc<Allocation>>,
}

struct Allocation {
    _bytes: Vec<u8>,
    marks: Vec<AtomicU64>,
    /// Whether other code has the address, and so may have written anywhere.
    is_exposed: AtomicBool,
}

impl Memory {
    pub fn alloc(byte_len: usize) -> Result<Self> {
        let refused = |()| error!(OutOfMemory, "the system refused {byte_len} bytes");
        // Aligning by hand lets the allocator hand over fresh zero pages without touching them.
        let mut bytes =
            bytemuck::try_zeroed_vec::<u8>(byte_len.saturating_add(MAX_ALIGN)).map_err(refused)?;
        let start = bytes.as_mut_ptr().map_addr(|address| address.next_multiple_of(MAX_ALIGN));
        let marks =
            bytemuck::try_zeroed_vec(byte_len.div_ceil(Written::WORD_BYTES)).map_err(refused)?;
        let allocation = Allocation { _bytes: bytes, marks, is_exposed: AtomicBool::new(false) };
        Ok(Self { start: RawHandle::from_ptr(start), allocation: Some(Arc::new(allocation)) })
    }

    pub fn import(start: RawHandle, owned: bool) -> Result<Self> {
        let take_back = || {
            lock(&GIVEN_OUT).remove(&start.as_u64()).ok_or_else(|| {
                error!(
                    InvalidArgument,
                    "the debug device can free only memory from `into_raw`; borrow this"
                )
            })
        };
        Ok(Self { start, allocation: owned.then(take_back).transpose()? })
    }
}

impl backend::Memory for Memory {
    fn raw_handle(&self) -> RawHandle {
        self.allocation.iter().for_each(|allocation| allocation.is_exposed.store(true, Relaxed));
        self.start
    }

    fn discard(&self) {
        if let Some(allocation) = &self.allocation {
            allocation.is_exposed.store(false, Relaxed);
            Written::new(&allocation.marks, 0)
                .set(0..allocation.marks.len() * Written::WORD_BYTES, false);
        }
    }

    fn into_raw(self: Box<Self>) -> RawHandle {
        let start = self.raw_handle();
        lock(&GIVEN_OUT).extend(self.allocation.map(|allocation| (start.as_u64(), allocation)));
        start
    }
}

/// The bytes that a queued command names.
pub struct Extent {
    start: RawHandle,
    pub byte_len: usize,
    /// With the offset of the bytes in it.
    allocation: Option<(Arc<Allocation>, usize)>,
}

impl Extent {
    /// Of no bytes, at an address that suits any element.
    pub const EMPTY: Self =
        Self { start: RawHandle::from_u64(MAX_ALIGN as u64), byte_len: 0, allocation: None };

    pub fn of(Region { memory, byte_offset, byte_len }: Region<'_>) -> Self {
        let Memory { start, allocation } = downcast(memory);
        let start = RawHandle::from_u64(start.as_u64() + byte_offset as u64);
        Self { start, byte_len, allocation: allocation.clone().map(|whole| (whole, byte_offset)) }
    }

    pub fn at(place: Place<'_>, byte_len: usize) -> Self {
        match place {
            Place::Device(region) => Self::of(region),
            Place::Host(start) => {
                Self { start: RawHandle::from_ptr(start), byte_len, allocation: None }
            }
        }
    }

    pub fn bytes(&self) -> *mut [u8] {
        std::ptr::slice_from_raw_parts_mut(self.start.as_ptr(), self.byte_len)
    }

    /// None if all count as written.
    pub fn written(&self) -> Option<Written<'_>> {
        let (allocation, byte_offset) = self.allocation.as_ref()?;
        (!allocation.is_exposed.load(Relaxed))
            .then(|| Written::new(&allocation.marks, *byte_offset))
    }

    pub fn mark(&self, is_written: bool) {
        self.written().inspect(|written| written.set(0..self.byte_len, is_written));
    }

    /// # Safety
    ///
    /// Both are valid, of one length and apart, and nothing conflicts with the copy.
    pub unsafe fn copy_from(&self, source: &Self) {
        // SAFETY: the caller's contract.
        unsafe {
            self.bytes().cast::<u8>().copy_from_nonoverlapping(source.bytes().cast(), self.byte_len)
        };
        match self.written().zip(source.written()) {
            Some((own, source)) => own.copy_from(source, 0..self.byte_len),
            None => self.mark(true),
        }
    }

    /// # Safety
    ///
    /// It is valid device memory, a whole number of patterns long, and nothing else touches it.
    pub unsafe fn fill(&self, pattern: &[u8]) {
        // SAFETY: the caller's contract.
        let bytes = unsafe { &mut *self.bytes() };
        bytes[..pattern.len()].copy_from_slice(pattern);
        let mut filled = pattern.len();
        while filled < bytes.len() {
            let more = filled.min(bytes.len() - filled);
            bytes.copy_within(..more, filled);
            filled += more;
        }
        self.mark(true);
    }
}
