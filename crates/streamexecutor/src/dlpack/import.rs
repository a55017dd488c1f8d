//! Taking memory from another library.

use std::sync::Arc;

use super::claim::Claim;
use super::element::Element;
use super::export::{Exported, Storage, book_foreign_work, place_of};
use super::managed::{Managed, Owner};
use super::strided::Strided;
use super::sys::*;
use super::tensor::Tensor;
use crate::error::error;
use crate::memory::Lease;
use crate::order::Point;
use crate::{Device, DeviceArc, DeviceMemory, Error, RawHandle, Result, Stream};

impl<T: Element> Tensor<T> {
    /// Takes a tensor for reading on the stream's device. The result is read-only.
    ///
    /// Memory of that device is shared if it is row-major, without gaps and aligned. Other host
    /// memory is copied, and other CUDA memory is refused.
    ///
    /// On CUDA, give the producer this stream's [`raw_handle`](Stream::raw_handle), so that it makes
    /// the stream wait for the tensor's values. Work on any stream then waits for them too.
    ///
    /// The tensor is deleted once it has no handle and its work has been seen to finish, or at once
    /// if it is copied or refused.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if it does not hold `T`, cannot be shared or copied, or overlaps a tensor
    /// from [`import_mut`](Self::import_mut) that has a handle.
    pub fn import(stream: &Stream, managed: Managed) -> Result<Self> {
        Self::take(stream, managed, false).map_err(|error| error.during("import"))
    }

    /// Takes a tensor for writing in place. It is as [`import`](Self::import), but never copies.
    ///
    /// Wait for the work, as with [`Stream::synchronize`], before the producer uses the results.
    /// That is also the only way to learn of a fault.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if it does not hold `T`, is read-only, cannot be shared, or overlaps any
    /// imported tensor that has a handle.
    pub fn import_mut(stream: &Stream, managed: Managed) -> Result<Self> {
        Self::take(stream, managed, true).map_err(|error| error.during("import_mut"))
    }

    fn take(stream: &Stream, managed: Managed, is_writable: bool) -> Result<Self> {
        let (device, layout) = (stream.device(), Strided::of::<T>(&managed)?);
        device.admit::<T>()?;
        if is_writable && managed.is_read_only() {
            return Err(error!(InvalidArgument, "the tensor is read-only, and was to be written"));
        }
        let (memory, claim) = match &managed.owner {
            Owner::Ours(Exported { storage: Storage::Device(own), .. }) => {
                let own = own.bytes.clone();
                // This books what a consumer has queued.
                drop(managed);
                let (claim, earlier) = Claim::take_own(&own, layout.extent, is_writable)?;
                earlier.iter().try_for_each(Point::wait)?;
                let memory = take_back(device, own.cast()?, is_writable)?;
                (memory, (own.device() == device).then(|| Arc::new(claim)))
            }
            _ => match obstacle::<T>(device, &managed, &layout) {
                None => (share(stream, managed, &layout, is_writable)?, None),
                Some(_) if is_on_host(&managed) && !is_writable => {
                    (copy(stream, &managed, &layout)?, None)
                }
                Some(error) => return Err(error),
            },
        };
        Ok(Self { memory, shape: layout.shape, is_read_only: !is_writable, _claim: claim })
    }
}

fn is_on_host(managed: &Managed) -> bool {
    matches!(managed.device().device_type, DL_CPU | DL_CUDA_HOST)
}

/// Why a device cannot use a tensor where it is.
fn obstacle<T>(device: &Device, managed: &Managed, layout: &Strided) -> Option<Error> {
    let (place, align) = (managed.device(), align_of::<T>());
    let reaches =
        |own: DLDevice| own == place || (own.device_type == DL_CPU && is_on_host(managed));
    let reason = if !place_of(device).is_some_and(reaches) {
        format!("is in {place}, which {device} cannot use")
    } else if !layout.is_packed::<T>() {
        let (shape, strides) = (managed.shape(), managed.strides().unwrap_or_default());
        format!(
            "is not contiguous in row-major order: its shape is {shape:?}, and its strides {strides:?}"
        )
    } else if !layout.start.is_multiple_of(align) {
        format!("is not aligned: its address {:#x} is no multiple of {align}", layout.start)
    } else {
        return None;
    };
    Some(error!(InvalidArgument, "the tensor {reason}"))
}

/// Uses memory of this library, which may have other handles, under the ledger's own order.
fn take_back<T: Element>(
    device: &Device,
    own: DeviceArc<T>,
    is_writable: bool,
) -> Result<DeviceArc<T>> {
    let home = own.device();
    if home == device {
        return Ok(own);
    }
    if is_writable {
        return Err(error!(
            InvalidArgument,
            "the tensor is on {home}, so {device} cannot write it"
        ));
    }
    let mut copy = device.alloc(own.len())?;
    copy.copy_from_device(&own)?;
    Ok(copy.into_arc())
}

fn share<T>(
    stream: &Stream,
    managed: Managed,
    layout: &Strided,
    is_writable: bool,
) -> Result<DeviceArc<T>> {
    let (rail, is_queued) = (stream.rail("DLPack")?, !is_on_host(&managed));
    let (claim, earlier) = Claim::take(layout.extent.clone(), is_writable)?;
    let is_followed = |point: &Point| Arc::ptr_eq(&point.rail, rail);
    earlier.iter().filter(|point| !is_followed(point)).try_for_each(|point| point.wait())?;
    let (address, byte_len) = (RawHandle::from_u64(layout.start as u64), layout.extent.len());
    // SAFETY: the tensor's maker vouched for the memory until it is deleted, and against other code.
    // The claim and the waits keep other imports off it, and only a writable one is written.
    let lease =
        unsafe { Lease::of_guest(stream.device(), address, byte_len, Some(Box::new(managed))) }?;
    let memory = DeviceArc::new(claim.cover(lease), 0..byte_len);
    if is_queued || earlier.iter().any(is_followed) {
        book_foreign_work(stream, memory.span(), true)?;
    }
    Ok(memory)
}

fn copy<T: Element>(stream: &Stream, managed: &Managed, layout: &Strided) -> Result<DeviceArc<T>> {
    let device = stream.device();
    let (_claim, earlier) = Claim::take(layout.extent.clone(), false)?;
    earlier.iter().try_for_each(|point| point.wait())?;
    if managed.device().device_type == DL_CUDA_HOST && !device.is_host() {
        // The producer may have made the stream wait for a download.
        stream.synchronize()?;
    }
    let memory = if layout.len > 0 && layout.is_packed::<T>() {
        let start = std::ptr::with_exposed_provenance::<u8>(layout.start);
        // SAFETY: the extent is the tensor's elements, in host memory that nothing is writing.
        let bytes = unsafe { std::slice::from_raw_parts(start, layout.extent.len()) };
        device.upload(bytes)?.into_cast()?
    } else {
        // SAFETY: as above.
        DeviceMemory::from_vec(device, unsafe { layout.gather() }?)?
    };
    Ok(memory.into_arc())
}
