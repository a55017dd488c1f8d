//! The host device's memory, and copies and fills of it on all cores.

use std::mem::MaybeUninit;

use super::allocation::{Owner, allocate};
use super::worker::Worker;
use crate::backend::cpu::{GivenOut, repeat};
use crate::backend::{self, BoxShape, Region, downcast};
use crate::error::error;
use crate::{RawHandle, Result};

/// The size from which a copy or a fill is shared. Below it, waking a worker takes longer.
const SHARE_FROM_BYTES: usize = 512 << 10;

/// The unit in which it is shared.
const PIECE_BYTES: usize = 64 << 10;

/// A copy this large would not stay in the cache, so it goes around it.
#[cfg(target_arch = "x86_64")]
const UNCACHED_FROM_BYTES: usize = 32 << 20;

static GIVEN_OUT: GivenOut<Owner> = GivenOut::new("the host");

pub struct Memory {
    start: RawHandle,
    /// Holds the bytes, unless they are borrowed.
    owner: Option<Owner>,
}

impl Memory {
    pub fn alloc(byte_len: usize) -> Result<Self> {
        let (start, owner) = allocate(byte_len)
            .ok_or_else(|| error!(OutOfMemory, "the system refused {byte_len} bytes"))?;
        Ok(Self { start: RawHandle::from_ptr(start), owner: Some(owner) })
    }

    pub fn import(start: RawHandle, owned: bool) -> Result<Self> {
        Ok(Self { start, owner: owned.then(|| GIVEN_OUT.take_back(start)).transpose()? })
    }
}

impl backend::Memory for Memory {
    fn raw_handle(&self) -> RawHandle {
        self.start
    }

    fn into_raw(self: Box<Self>) -> RawHandle {
        if let Some(owner) = self.owner {
            GIVEN_OUT.keep(self.start, owner);
        }
        self.start
    }
}

#[inline]
pub fn address(region: Region<'_>) -> *mut u8 {
    downcast::<Memory>(region.memory).start.as_ptr::<u8>().wrapping_add(region.byte_offset)
}

/// Pointers that the threads of one job may all hold.
pub struct Unshared<T>(T);

// SAFETY: the caller of `new` promises it.
unsafe impl<T> Sync for Unshared<T> {}

impl<T: Copy> Unshared<T> {
    /// # Safety
    ///
    /// What the threads do with the pointers is free of data races.
    pub unsafe fn new(pointers: T) -> Self {
        Self(pointers)
    }

    pub fn get(&self) -> T {
        self.0
    }
}

/// Calls `part` with the offset and length of disjoint parts that start at multiples of `piece`.
fn in_parts(
    byte_len: usize,
    piece: usize,
    worker: &mut Worker<'_>,
    part: impl Fn(usize, usize) + Sync,
) {
    if byte_len < SHARE_FROM_BYTES {
        return part(0, byte_len);
    }
    worker.share(byte_len.div_ceil(piece), usize::MAX, &|pieces, _| {
        let start = pieces.start * piece;
        part(start, byte_len.min(pieces.end * piece) - start);
        true
    });
}

/// # Safety
///
/// Both ranges are valid and apart, the source is initialized, and nothing conflicts with the copy.
pub unsafe fn copy(from: *const u8, to: *mut u8, byte_len: usize, worker: &mut Worker<'_>) {
    // SAFETY: each thread has its own part.
    let ends = unsafe { Unshared::new((from, to)) };
    in_parts(byte_len, PIECE_BYTES, worker, |offset, len| {
        let (from, to) = ends.get();
        // SAFETY: the part is within both ranges, which nothing else writes.
        let (from, to): (&[MaybeUninit<u8>], _) = unsafe {
            let to = std::slice::from_raw_parts_mut(to.add(offset).cast(), len);
            (std::slice::from_raw_parts(from.add(offset).cast(), len), to)
        };
        match byte_len {
            #[cfg(target_arch = "x86_64")]
            UNCACHED_FROM_BYTES.. => copy_past_the_cache(from, to),
            _ => to.copy_from_slice(from),
        }
    });
}

/// # Safety
///
/// Both boxes are valid and have no byte in common, and nothing conflicts with the copy.
pub unsafe fn copy_box(from: *const u8, to: *mut u8, shape: &BoxShape, worker: &mut Worker<'_>) {
    // SAFETY: each thread has its own rows.
    let ends = unsafe { Unshared::new((from, to)) };
    // A row costs a line of the cache, however short it is.
    let (width, cost) = (shape.size[0], shape.size[0].max(64));
    in_parts(
        shape.row_count() * cost,
        PIECE_BYTES.next_multiple_of(cost),
        worker,
        |offset, len| {
            let ((from, to), rows) =
                (ends.get(), shape.rows_in(offset / cost..(offset + len) / cost));
            // SAFETY: the row is within both boxes.
            let copy = |(source, target), width| unsafe {
                to.add(target).copy_from_nonoverlapping(from.add(source), width)
            };
            // A known size is one load and one store.
            match width {
                4 => rows.for_each(|row| copy(row, 4)),
                8 => rows.for_each(|row| copy(row, 8)),
                _ => rows.for_each(|row| copy(row, width)),
            }
        },
    );
}

/// Ordinary stores would first read each line that they replace.
#[cfg(target_arch = "x86_64")]
fn copy_past_the_cache(from: &[MaybeUninit<u8>], to: &mut [MaybeUninit<u8>]) {
    use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128};

    // SAFETY: any bytes are a `MaybeUninit`.
    let (head, middle, tail) = unsafe { to.align_to_mut::<MaybeUninit<__m128i>>() };
    head.copy_from_slice(&from[..head.len()]);
    tail.copy_from_slice(&from[from.len() - tail.len()..]);
    // SAFETY: each access is to a chunk of its size, and the source is initialized. The fence comes
    // before anything else touches the bytes.
    unsafe {
        for (to, from) in middle.iter_mut().zip(from[head.len()..].as_chunks::<16>().0) {
            _mm_stream_si128(to.as_mut_ptr(), _mm_loadu_si128(from.as_ptr().cast()));
        }
        _mm_sfence();
    }
}

/// # Safety
///
/// The range is initialized, is a whole number of patterns, and nothing else touches it.
pub unsafe fn fill(to: *mut u8, byte_len: usize, pattern: &[u8], worker: &mut Worker<'_>) {
    // SAFETY: each thread has its own part.
    let to = unsafe { Unshared::new(to) };
    in_parts(byte_len, PIECE_BYTES.next_multiple_of(pattern.len()), worker, |offset, len| {
        // SAFETY: the part is within the range, and is this thread's alone.
        repeat(unsafe { std::slice::from_raw_parts_mut(to.get().add(offset), len) }, pattern);
    });
}
