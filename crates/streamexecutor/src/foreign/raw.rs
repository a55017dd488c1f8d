//! Drivers' handles, in and out, for working beside other libraries.

use std::sync::Arc;

use bytemuck::Pod;

use super::ArgList;
use crate::error::error;
use crate::memory::Lease;
use crate::order::{Backing, Bound, Mode, Parcel, Span, Uses, ledger};
use crate::process::fork;
use crate::{
    Device, DeviceArc, DeviceMemory, DeviceSlice, DeviceSliceMut, Kernel, Platform, RawHandle,
    Result, Stream,
};

/// A range of device memory as its driver knows it.
///
/// An OpenCL handle is not an address, so the offset is kept apart on every platform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RawSlice {
    /// The whole allocation.
    pub handle: RawHandle,
    /// Where the range starts in it.
    pub byte_offset: usize,
    /// The size of the range.
    pub byte_len: usize,
}

impl RawSlice {
    pub(super) fn of(span: Span<'_>) -> Self {
        Self { handle: span.raw_handle(), byte_offset: span.byte_offset, byte_len: span.byte_len }
    }

    /// One for each slice among the arguments.
    pub(super) fn all_of(args: &[Bound<'_>]) -> Vec<Self> {
        let raw = |arg: &Bound<'_>| {
            let Bound::Slice { span, .. } = *arg else { return None };
            Some(Self::of(span))
        };
        args.iter().filter_map(raw).collect()
    }
}

impl Platform {
    /// Opens a device within a context that another library made, so that the two can share memory
    /// and streams. The result is a device of its own, unequal to any other.
    ///
    /// # Safety
    ///
    /// `context` is a context of that device, and outlives the result and everything made from it.
    pub unsafe fn import_context(&self, ordinal: usize, context: RawHandle) -> Result<Device> {
        let import = || {
            let listed = self.try_devices()?.into_iter().nth(ordinal);
            let listed =
                listed.ok_or_else(|| error!(Unavailable, "{self} has no device {ordinal}"))?;
            check_not_null(context)?;
            let device = Device::new(*self, ordinal, listed.info().clone());
            // SAFETY: the caller's contract.
            device.attach(unsafe { self.backend().import_context(ordinal, context) }?);
            Ok(device)
        };
        import().map_err(|error: crate::Error| error.during("import_context"))
    }
}

impl Device {
    /// The driver's handle of the device.
    pub fn raw_handle(&self) -> Result<RawHandle> {
        Ok(self.backend()?.raw_handle())
    }

    /// The driver's handle of the context, which is valid while any handle of this device lives.
    pub fn raw_context(&self) -> Result<RawHandle> {
        Ok(self.backend()?.raw_context())
    }

    /// Makes a stream of a queue that another library made, and leaves it that library's to destroy.
    ///
    /// # Safety
    ///
    /// `stream` is an in-order queue of this device's context. It outlives the result and the work
    /// that is queued on that, and meanwhile no CUDA graph is captured from it.
    pub unsafe fn import_stream(&self, stream: RawHandle) -> Result<Stream> {
        // SAFETY: the caller's contract.
        (self.backend().and_then(|device| unsafe { device.import_stream(stream) }))
            .and_then(|stream| Stream::from_backend(self, stream))
            .map_err(|error| error.during("import_stream"))
    }

    /// Uses `len` elements that another library allocated, and leaves them that library's to free.
    ///
    /// # Safety
    ///
    /// `memory` is an allocation of this device's context with that many initialized elements,
    /// aligned for `T` and for any type that they are cast to. It outlives the result and the work
    /// that uses that. Meanwhile, other code touches it only when this library's work on it has
    /// finished, or through [`Stream::with_raw_handles`].
    ///
    /// No two imports overlap. On OpenCL, a buffer and its sub-buffers count as overlapping, and the
    /// buffer's flags allow all that is done with it.
    pub unsafe fn import_memory<T: Pod>(
        &self,
        memory: RawHandle,
        len: usize,
    ) -> Result<DeviceMemory<T>> {
        // SAFETY: the caller's contract.
        unsafe { self.wrap_memory("import_memory", memory, len, false) }
    }

    /// # Safety
    ///
    /// As for [`Device::import_memory`], or for [`DeviceMemory::from_raw`] if `owned`.
    unsafe fn wrap_memory<T>(
        &self,
        call: &str,
        memory: RawHandle,
        len: usize,
        owned: bool,
    ) -> Result<DeviceMemory<T>> {
        DeviceMemory::allocate(call, len, |byte_len| {
            if memory == RawHandle::NULL && byte_len == 0 {
                return Lease::unpooled(self, Backing::Empty, 0);
            }
            check_not_null(memory)?;
            // SAFETY: the caller's contract.
            let memory = unsafe { self.backend()?.import_memory(memory, byte_len, owned) }?;
            Lease::unpooled(self, Backing::Device(memory), byte_len)
        })
    }
}

fn check_not_null(handle: RawHandle) -> Result<()> {
    if handle == RawHandle::NULL {
        Err(error!(InvalidArgument, "the handle is null"))
    } else {
        Ok(())
    }
}

impl Stream {
    /// The driver's handle, which is valid while the stream lives. A recording has none.
    ///
    /// Use it to set up another library. To queue work, go through
    /// [`with_raw_handles`](Self::with_raw_handles), which keeps that work in order.
    pub fn raw_handle(&self) -> RawHandle {
        self.rail("raw_handle").map_or(RawHandle::NULL, |rail| rail.backend().raw_handle())
    }

    /// Lets another library, such as cuBLAS or CLBlast, queue work on `memory` in stream order.
    ///
    /// `enqueue` runs on this thread, with the stream's handle and a [`RawSlice`] for each slice of
    /// the list. What it queues counts as one submission that reads and writes as the list says: it
    /// is ordered against other streams and blocking calls, and keeps the memory from being reused.
    ///
    /// On CUDA, the device's context is current while `enqueue` runs.
    ///
    /// The call blocks while the stream is behind a callback, or behind a kernel of another stream
    /// whose fault would be its own. The host has no queue to hand out, so there it waits for the
    /// earlier work, and `enqueue` does its own at once.
    ///
    /// ```
    /// use streamexecutor::{ArgList, Device};
    ///
    /// let device = Device::open("host")?;
    /// let (stream, mut x) = (device.create_stream()?, device.alloc::<u8>(4)?);
    /// stream.fill(&mut x, 1)?;
    /// stream.with_raw_handles(ArgList::new().in_out(x.slice_mut(1..3)?), |_queue, slices| {
    ///     let (base, x) = (slices[0].handle.as_ptr::<u8>(), slices[0]);
    ///     // SAFETY: on the host a handle is an address, and the list says that this is written.
    ///     unsafe { base.add(x.byte_offset).write_bytes(9, x.byte_len) }
    /// })?;
    /// assert_eq!(x.to_vec()?, [1, 9, 9, 1]);
    /// # Ok::<(), streamexecutor::Error>(())
    /// ```
    pub fn with_raw_handles<R>(
        &self,
        memory: &ArgList<'_>,
        enqueue: impl FnOnce(RawHandle, &[RawSlice]) -> R,
    ) -> Result<R> {
        let (rail, args, mut uses) = (self.rail("with_raw_handles")?, memory.bind(), Uses::new());
        self.check_args(&args, &mut uses).map_err(|error| error.during("with_raw_handles"))?;
        let slices = RawSlice::all_of(&args);
        let has_queue = self.device().raw_context()? != RawHandle::NULL;
        rail.run_external(&uses, !has_queue, || {
            let result = self.device().with_context(|| enqueue(self.raw_handle(), &slices))?;
            rail.backend().flush().map(|()| result)
        })?
    }
}

impl<T: Pod> DeviceMemory<T> {
    /// Takes over `len` elements that were allocated elsewhere, or given up by
    /// [`into_raw`](Self::into_raw). Dropping the result frees them.
    ///
    /// # Safety
    ///
    /// As for [`Device::import_memory`], except that nothing else frees the memory if this succeeds.
    pub unsafe fn from_raw(device: &Device, memory: RawHandle, len: usize) -> Result<Self> {
        // SAFETY: the caller's contract.
        unsafe { device.wrap_memory("from_raw", memory, len, true) }
    }

    /// Waits for queued work on the memory, and makes it the caller's to free. The handle is valid
    /// only while its context is, so keep the device.
    ///
    /// It fails, and drops the memory, if a fault has spoilt it or a graph holds it. Memory that
    /// is still a `Vec`'s gives a copy.
    #[doc(alias = "release")]
    pub fn into_raw(self) -> Result<RawHandle> {
        let give_up = || {
            fork::check()?;
            if self.lease.parcel.has_keeper() && Arc::strong_count(&self.lease) == 1 {
                let mut copy = self.device().alloc::<T>(self.len())?;
                return copy.copy_from_device(&self).and_then(|()| copy.into_raw());
            }
            let pending = ledger().pending_points(self.lease.parcel.slot);
            pending.iter().try_for_each(|point| point.wait())?;
            ledger().check_clean(&[self.span().usage(Mode::Read)])?;
            match self
                .lease
                .into_parcel()
                .ok()
                .filter(|parcel| !parcel.has_keeper())
                .and_then(Parcel::into_backing)
            {
                Some(Backing::Device(memory)) => Ok(memory.into_raw()),
                Some(_) => Ok(RawHandle::NULL),
                None => Err(error!(InvalidArgument, "a graph holds the memory; drop that first")),
            }
        };
        give_up().map_err(|error| error.during("into_raw"))
    }
}

macro_rules! raw_handles {
    ($($memory:ty),*) => {$(
        impl<T> $memory {
            /// The driver's handle of the whole allocation, which is valid while that lives.
            ///
            /// Work that is queued on it directly is not ordered against this library's: see
            /// [`Stream::with_raw_handles`].
            #[doc(alias("getHandle", "opaque"))]
            pub fn raw_handle(&self) -> RawHandle {
                self.span().raw_handle()
            }
        }
    )*};
}
raw_handles!(DeviceMemory<T>, DeviceSlice<'_, T>, DeviceSliceMut<'_, T>, DeviceArc<T>);

impl<S> Kernel<S> {
    /// The driver's handle, which is valid while this kernel or a clone lives.
    pub fn raw_handle(&self) -> RawHandle {
        self.loaded.backend.raw_handle()
    }
}
