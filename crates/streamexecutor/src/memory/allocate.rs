//! Getting storage from a device's pool, or from its driver when the pool has none.

use std::sync::Arc;

use super::Lease;
use crate::error::error;
use crate::order::{Backing, Parcel, Rail, ledger, wait_for_any};
use crate::pool::{LAST_PATIENCE, PATIENCE, class_of, is_full};
use crate::process::fork;
use crate::{Device, MemoryStats, Result};

impl Device {
    /// How much of the device's memory is in use, and how much is kept for reuse.
    pub fn memory_stats(&self) -> MemoryStats {
        if fork::is_cut_off() { MemoryStats::default() } else { self.pool().stats() }
    }

    /// Gives the driver back all memory that is kept for reuse and has no unfinished work, and
    /// starts the peaks of [`memory_stats`](Self::memory_stats) afresh.
    pub fn trim(&self) -> Result<()> {
        fork::check()?;
        let released = self.pool().release_unused().map(drop);
        self.pool().reset_peaks();
        released.map_err(|error| error.during("trim"))
    }

    /// Limits [`MemoryStats::reserved_bytes`]. An allocation that would pass the limit, even after
    /// queued work has finished with unused memory and that is given back, fails with `OutOfMemory`.
    pub fn set_memory_limit(&self, bytes: Option<usize>) {
        if !fork::is_cut_off() {
            self.pool().set_limit(bytes);
        }
    }

    /// Finds storage, and says whether it has unretired work, which can only be on `rail`.
    pub(crate) fn lease(&self, byte_len: usize, rail: Option<&Rail>) -> Result<(Arc<Lease>, bool)> {
        fork::check()?;
        if byte_len == 0 {
            return Ok((Lease::unpooled(self, Backing::Empty, 0)?, false));
        }
        let (pool, largest) = (self.pool(), self.info().max_alloc_bytes.min(isize::MAX as usize));
        if byte_len > largest {
            return Err(error!(
                OutOfMemory,
                "{byte_len} bytes are over the limit of {largest} for one allocation on {self}, \
                 which has {} in all",
                self.info().memory_bytes
            ));
        }
        let (parcel, is_pending) = match pool.reuse(byte_len, rail) {
            Some(reused) => reused,
            None => self.grow(byte_len, class_of(byte_len).min(largest), rail)?,
        };
        if let (Backing::Device(memory), false) = (&parcel.backing, is_pending) {
            memory.discard();
        }
        pool.add_use(byte_len);
        Ok((Lease::pooled(self, parcel, byte_len), is_pending))
    }

    /// Gets a parcel that queued work gives up, or else a new one, of `class` bytes if there is room.
    fn grow(
        &self,
        byte_len: usize,
        class: usize,
        rail: Option<&Rail>,
    ) -> Result<(Arc<Parcel>, bool)> {
        let pool = self.pool();
        while wait_for_any(&pool.make_room(byte_len, class, rail), PATIENCE) {
            if let Some(reused) = pool.reuse(byte_len, rail) {
                return Ok(reused);
            }
        }
        let reserve = |byte_len| pool.reserve(self.context()?, byte_len);
        let mut result = reserve(class);
        if is_full(&result) {
            // A callback may own memory, and drop it when it runs.
            let backend = &self.context()?.backend;
            let mut callbacks = ledger().pending_callbacks(backend);
            let most = self.memory_stats().limit_bytes.unwrap_or(self.info().memory_bytes);
            loop {
                callbacks.retain(|work| !ledger().is_retired(*work));
                if let Some(reused) = pool.reuse(byte_len, rail) {
                    return Ok(reused);
                }
                let pending = [&pool.release_unused()?[..], &callbacks].concat();
                result = reserve(byte_len);
                if !is_full(&result) || byte_len > most || !wait_for_any(&pending, LAST_PATIENCE) {
                    break;
                }
            }
        }
        let result = result.map(|parcel| (parcel, false));
        result.map_err(|error| {
            let MemoryStats { used_bytes, reserved_bytes, .. } = self.memory_stats();
            error.during(format_args!(
                "cannot get {byte_len} bytes on {self}, with {used_bytes} in use and \
                 {reserved_bytes} reserved"
            ))
        })
    }
}
