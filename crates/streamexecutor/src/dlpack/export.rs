//! Handing memory to another library.

use std::ptr::null_mut;

use super::element::Element;
use super::managed::{Managed, Owner};
use super::sys::*;
use super::tensor::{Tensor, check_shape};
use crate::error::error;
use crate::order::{Backing, Mode, Span, ledger};
use crate::process::fork;
use crate::{Device, DeviceArc, Error, HostMemory, Result, Stream};

const HOST: DLDevice = DLDevice { device_type: DL_CPU, device_id: 0 };

/// What the protocol calls a device's memory, if it is addressed by pointers.
pub fn place_of(device: &Device) -> Option<DLDevice> {
    match device.platform().name() {
        "Host" | "Debug" => Some(HOST),
        "CUDA" => Some(DLDevice { device_type: DL_CUDA, device_id: device.ordinal() as i32 }),
        _ => None,
    }
}

/// Books what another library has queued on a stream so far as a use of memory. The stream first
/// waits for the work that conflicts, and takes the fault of any that spoils the memory.
pub fn book_foreign_work(stream: &Stream, span: Span<'_>, may_write: bool) -> Result<()> {
    // A fault of the stream does not stop that library's work, so it must not count as spoiling.
    let usage = span.usage(if may_write { Mode::Inspect } else { Mode::Read });
    match span.byte_len {
        0 => Ok(()),
        _ => stream.rail("DLPack")?.run_external(&[usage], false, || ()),
    }
}

/// What an exported tensor keeps alive.
pub struct Exported {
    /// The shape, then the strides.
    _axes: Vec<i64>,
    pub storage: Storage,
}

pub enum Storage {
    Device(Visited),
    Host { _memory: Box<dyn Send> },
}

/// Device memory that a consumer is using.
pub struct Visited {
    pub bytes: DeviceArc<u8>,
    consumer: Option<Stream>,
    may_write: bool,
}

impl Drop for Visited {
    fn drop(&mut self) {
        // A consumer deletes a tensor as soon as its work is queued, and the pool must wait for that.
        if let Some(stream) = &self.consumer
            && book_foreign_work(stream, self.bytes.span(), self.may_write).is_err()
        {
            _ = stream.synchronize();
        }
    }
}

impl Managed {
    /// `shape` has been checked.
    fn ours<T: Element>(
        (data, device): (*mut u8, DLDevice),
        shape: &[usize],
        flags: u64,
        storage: Storage,
    ) -> Self {
        let ndim = shape.len();
        let stride = |axis| shape[axis + 1..].iter().map(|&len: &usize| len.max(1)).product();
        let axes = shape.iter().copied().chain((0..ndim).map(stride));
        let mut axes: Vec<i64> = axes.map(|value| value as i64).collect();
        let start = axes.as_mut_ptr();
        let tensor = DLTensor {
            // Many consumers ignore `byte_offset`, so the address has it.
            data: if shape.contains(&0) { null_mut() } else { data.cast() },
            byte_offset: 0,
            device,
            dtype: T::DTYPE,
            ndim: ndim as i32,
            shape: start,
            strides: start.wrapping_add(ndim),
        };
        Self { tensor, flags, owner: Owner::Ours(Exported { _axes: axes, storage }) }
    }

    /// Waits for queued work on host memory, and makes a tensor of it. That is pinned memory if
    /// CUDA locked it. Until it is deleted, a graph that holds the memory is refused. An error
    /// [gives the memory back](Error::take_argument).
    pub fn from_host<T: Element>(mut memory: HostMemory<T>, shape: &[usize]) -> Result<Self> {
        // The guard lasts until the memory is dropped.
        let guarded = check_shape::<T>(shape, memory.len())
            .and_then(|()| memory.write().map(std::mem::forget));
        if let Err(error) = guarded {
            return Err(error.with_argument("from_host", memory));
        }
        let Backing::Host(bytes) = &memory.span().parcel.backing else {
            unreachable!("host memory has host bytes")
        };
        let is_cuda = place_of(memory.device()).is_some_and(|place| place.device_type == DL_CUDA);
        let device_type = if is_cuda && bytes.pinned.is_some() { DL_CUDA_HOST } else { DL_CPU };
        let place = (bytes.start.as_ptr(), DLDevice { device_type, ..HOST });
        Ok(Self::ours::<T>(place, shape, 0, Storage::Host { _memory: Box::new(memory) }))
    }
}

impl<T: Element> Tensor<T> {
    /// Shares the elements with another library, once the work that is queued on them is done.
    ///
    /// On CUDA, `consumer` is the stream that the library named, from
    /// [`import_stream`](Device::import_stream). It is made to wait for that work, and the memory is
    /// not reused before what is queued on it when the tensor is deleted. The caller waits only for
    /// work that may fault. Without a stream, and on the host, the caller waits for all of it, and
    /// the library must have finished with the memory when it deletes the tensor.
    ///
    /// # Errors
    ///
    /// `Fault` if one has spoilt the memory, and `Unsupported` on OpenCL.
    pub fn export(&self, consumer: Option<Stream>) -> Result<Managed> {
        let export = || {
            fork::check()?;
            let (device, span, may_write) = (self.device(), self.memory.span(), !self.is_read_only);
            let place = place_of(device).ok_or_else(|| {
                error!(Unsupported, "the memory of {device} has no address; copy it to the host")
            })?;
            if let Some(other) =
                consumer.as_ref().map(Stream::device).filter(|other| *other != device)
            {
                return Err(error!(
                    InvalidArgument,
                    "the stream is of {other}, and the tensor is on {device}"
                ));
            }
            let consumer = consumer.filter(|_| place.device_type == DL_CUDA);
            match &consumer {
                Some(stream) => {
                    // Booking looks for the faults of other streams alone.
                    stream.rail("export")?.end().wait()?;
                    ledger().check_not_recorded(&[span.usage(Mode::Read)])?;
                    book_foreign_work(stream, span, may_write)?;
                }
                None => span.wait_as(if may_write { Mode::Inspect } else { Mode::Read })?,
            }
            let data = span.raw_handle().as_ptr::<u8>().wrapping_add(span.byte_offset);
            let storage =
                Storage::Device(Visited { bytes: self.memory.cast()?, consumer, may_write });
            let flags = if may_write { 0 } else { FLAG_READ_ONLY };
            Ok(Managed::ours::<T>((data, place), &self.shape, flags, storage))
        };
        export().map_err(|error: Error| error.during("export"))
    }
}
