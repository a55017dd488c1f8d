//! Device memory with one owner.

use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use bytemuck::Pod;

use super::elements::byte_len_of;
use super::slice::{blocking_reads, blocking_writes, sized_handle, slicing};
use super::{DeviceArc, DeviceSlice, DeviceSliceMut, Lease, Source};
use crate::order::{Parcel, Span, ledger};
use crate::process::fork;
use crate::{Device, Result};

/// An array in a device's memory, with one owner.
///
/// Dropping it never blocks. The storage goes back to the device's pool, and is not reused while
/// queued work can still touch it.
///
/// ```
/// let device = streamexecutor::Device::best()?;
/// let mut memory = device.upload(&[1, 2, 3, 4])?;
/// let (front, mut back) = memory.split_at_mut(2)?;
/// back.copy_from_device(&front)?;
/// assert_eq!(memory.slice(1..)?.to_vec()?, [2, 1, 2]);
/// # Ok::<(), streamexecutor::Error>(())
/// ```
#[doc(alias("GlobalDeviceMemory", "ScopedDeviceMemory", "DeviceMemoryBase", "buffer"))]
pub struct DeviceMemory<T> {
    pub(crate) lease: Arc<Lease>,
    byte_len: usize,
    element: PhantomData<fn() -> T>,
}

impl Device {
    /// Allocates `len` elements, whose values are unspecified.
    ///
    /// If dropped memory piles up behind queued work, or there is no room without it, this waits
    /// for that work. It gives up on work that a callback is holding back.
    #[doc(alias("allocateDeviceMemory", "AllocateArray", "malloc"))]
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<DeviceMemory<T>> {
        DeviceMemory::allocate("alloc", len, |byte_len| Ok(self.lease(byte_len, None)?.0))
    }

    /// Allocates `len` zeros. It waits only as [`alloc`](Self::alloc) does.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<DeviceMemory<T>> {
        let memory = self.alloc(len)?;
        memory.span().zero()?;
        Ok(memory)
    }

    /// Allocates a copy of `values`. It waits only as [`alloc`](Self::alloc) does.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<DeviceMemory<T>> {
        let mut memory = self.alloc(values.len())?;
        memory.copy_from_slice(values)?;
        Ok(memory)
    }
}

sized_handle!(DeviceMemory);

impl<T> DeviceMemory<T> {
    /// Makes `len` elements of the storage that `lease` gives for their size in bytes.
    pub(crate) fn allocate(
        call: &str,
        len: usize,
        lease: impl FnOnce(usize) -> Result<Arc<Lease>>,
    ) -> Result<Self> {
        let make = |byte_len| Ok(Self { lease: lease(byte_len)?, byte_len, element: PhantomData });
        byte_len_of::<T>(len).and_then(make).map_err(|error| error.during(call))
    }

    #[inline]
    pub(crate) fn span(&self) -> Span<'_> {
        self.lease.span(self.byte_len)
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        &self.lease.device
    }

    slicing!(DeviceSlice, DeviceSliceMut);

    /// The same bytes as elements of another type, of which they must be a whole number.
    ///
    /// On failure the memory is dropped. A slice's [`cast`](DeviceSlice::cast) only borrows it.
    pub fn into_cast<U: Pod>(self) -> Result<DeviceMemory<U>> {
        self.span().cast::<U>()?;
        Ok(DeviceMemory { lease: self.lease, byte_len: self.byte_len, element: PhantomData })
    }

    /// Turns it into a view that can be cloned.
    pub fn into_arc(self) -> DeviceArc<T> {
        DeviceArc::new(self.lease, 0..self.byte_len)
    }

    /// Gives the storage back to the driver rather than the pool, and returns any failure.
    ///
    /// It waits for work on the memory that the device has been given. If a graph holds the memory,
    /// or its work is behind a callback, it is freed later, as by dropping.
    #[doc(alias = "freeDeviceMemory")]
    pub fn free(self) -> Result<()> {
        fork::check()?;
        let pending = ledger().pending_points(self.lease.parcel.slot);
        pending.iter().for_each(|point| point.wait_for_device());
        self.lease.into_parcel().map_or(Ok(()), Parcel::free).map_err(|error| error.during("free"))
    }
}

impl<T: Pod> DeviceMemory<T> {
    blocking_reads!();
    blocking_writes!(mut);
}
