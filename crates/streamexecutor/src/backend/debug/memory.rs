//! Memory that knows which of its bytes have been written.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::backend::cpu::{GivenOut, aligned_zeros, repeat};
use crate::backend::ir::interpret::Written;
use crate::backend::{self, MAX_ALIGN, Place, Region, downcast};
use crate::error::error;
use crate::{RawHandle, Result};

static GIVEN_OUT: GivenOut<Arc<Allocation>> = GivenOut::new("the debug device");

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
        let refused = || error!(OutOfMemory, "the system refused {byte_len} bytes");
        let (start, bytes) = aligned_zeros(byte_len).ok_or_else(refused)?;
        let marks = bytemuck::try_zeroed_vec(byte_len.div_ceil(Written::WORD_BYTES))
            .map_err(|()| refused())?;
        let allocation = Allocation { _bytes: bytes, marks, is_exposed: AtomicBool::new(false) };
        Ok(Self { start: RawHandle::from_ptr(start), allocation: Some(Arc::new(allocation)) })
    }

    pub fn import(start: RawHandle, owned: bool) -> Result<Self> {
        Ok(Self { start, allocation: owned.then(|| GIVEN_OUT.take_back(start)).transpose()? })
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
        if let Some(allocation) = self.allocation {
            GIVEN_OUT.keep(start, allocation);
        }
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

    pub fn part(&self, byte_offset: usize, byte_len: usize) -> Self {
        let start = RawHandle::from_u64(self.start.as_u64() + byte_offset as u64);
        let allocation = self.allocation.clone().map(|(whole, at)| (whole, at + byte_offset));
        Self { start, byte_len, allocation }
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
        repeat(unsafe { &mut *self.bytes() }, pattern);
        self.mark(true);
    }
}
