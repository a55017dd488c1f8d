//! Device memory with many owners.

use std::marker::PhantomData;
use std::ops::{Range, RangeBounds};
use std::sync::Arc;

use bytemuck::Pod;

use super::slice::{blocking_reads, blocking_writes, offsets, sized_handle};
use super::{DeviceMemory, Lease, Source};
use crate::order::Span;
use crate::{Device, Result};

/// A shared, owned view of device memory, for libraries whose tensors alias.
///
/// It is read and written through `&`. That is safe because calls are ordered when they are made,
/// and a call that writes a range which another of its arguments touches is refused.
///
/// ```
/// let device = streamexecutor::Device::best()?;
/// let matrix = device.zeros::<f32>(4)?.into_arc();
/// let (stream, second_row) = (device.create_stream()?, matrix.slice(2..)?);
/// stream.fill(&second_row, 1.0)?.copy(matrix.slice(3..)?, matrix.slice(..1)?)?;
/// assert_eq!(matrix.to_vec()?, [1.0, 0.0, 1.0, 1.0]);
/// # Ok::<(), streamexecutor::Error>(())
/// ```
pub struct DeviceArc<T> {
    lease: Arc<Lease>,
    bytes: Range<usize>,
    element: PhantomData<fn() -> T>,
}

sized_handle!(DeviceArc);

impl<T> DeviceArc<T> {
    pub(crate) fn new(lease: Arc<Lease>, bytes: Range<usize>) -> Self {
        Self { lease, bytes, element: PhantomData }
    }

    #[inline]
    pub(crate) fn span(&self) -> Span<'_> {
        Span {
            parcel: &self.lease.parcel,
            byte_offset: self.bytes.start,
            byte_len: self.bytes.len(),
        }
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        &self.lease.device
    }

    offsets!();

    /// A view of a range of the elements. It keeps the whole allocation alive.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(Self::new(self.lease.clone(), self.span().slice::<T>(range)?.range()))
    }

    /// A view of the same bytes as another type. Their size and alignment must allow it.
    pub fn cast<U: Pod>(&self) -> Result<DeviceArc<U>> {
        Ok(DeviceArc::new(self.lease.clone(), self.span().cast::<U>()?.range()))
    }
}

impl<T: Pod> DeviceArc<T> {
    blocking_reads!();
    blocking_writes!();
}

impl<T> Clone for DeviceArc<T> {
    fn clone(&self) -> Self {
        Self::new(self.lease.clone(), self.bytes.clone())
    }
}

impl<T> From<DeviceMemory<T>> for DeviceArc<T> {
    fn from(memory: DeviceMemory<T>) -> Self {
        memory.into_arc()
    }
}
