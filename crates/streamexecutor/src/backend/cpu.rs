//! What the back ends that run on the processor, the host and the debug device, have in common.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use super::MAX_ALIGN;
use crate::error::error;
use crate::sync::lock;
use crate::{RawHandle, Result};

/// More than any GPU has, so that every kernel that runs on one runs here, yet within an L2 cache.
pub const MAX_SHARED_BYTES: usize = 256 << 10;

/// How much of a fill is built by doubling before it is copied on. It should stay in the L1 cache.
const TILE_BYTES: usize = 4 << 10;

/// Zeroed bytes, aligned to [`MAX_ALIGN`], and the vector that holds them.
pub fn aligned_zeros(byte_len: usize) -> Option<(*mut u8, Vec<u8>)> {
    // Aligning by hand lets the allocator hand over fresh zero pages without touching them.
    let mut owner = bytemuck::try_zeroed_vec::<u8>(byte_len.checked_add(MAX_ALIGN)?).ok()?;
    let start = owner.as_mut_ptr().map_addr(|address| address.next_multiple_of(MAX_ALIGN));
    Some((start, owner))
}

/// The owners of allocations that were given out as raw handles, by address, in case they come back.
pub struct GivenOut<T> {
    device: &'static str,
    owners: LazyLock<Mutex<HashMap<u64, T>>>,
}

impl<T> GivenOut<T> {
    /// `device` is how an error names it.
    pub const fn new(device: &'static str) -> Self {
        Self { device, owners: LazyLock::new(Mutex::default) }
    }

    pub fn keep(&self, start: RawHandle, owner: T) {
        lock(&self.owners).insert(start.as_u64(), owner);
    }

    pub fn take_back(&self, start: RawHandle) -> Result<T> {
        lock(&self.owners).remove(&start.as_u64()).ok_or_else(|| {
            let device = self.device;
            error!(InvalidArgument, "{device} can free only memory from `into_raw`; borrow this")
        })
    }
}

/// Fills `bytes`, which are a whole number of patterns long.
pub fn repeat(bytes: &mut [u8], pattern: &[u8]) {
    if let [byte] = *pattern {
        return bytes.fill(byte);
    }
    let mut filled = pattern.len();
    bytes[..filled].copy_from_slice(pattern);
    while filled < TILE_BYTES && 2 * filled <= bytes.len() {
        bytes.copy_within(..filled, filled);
        filled *= 2;
    }
    let (tile, rest) = bytes.split_at_mut(filled);
    rest.chunks_mut(filled).for_each(|part| part.copy_from_slice(&tile[..part.len()]));
}
