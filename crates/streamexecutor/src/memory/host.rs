//! Host memory that streams can copy to and from.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, RangeBounds};
use std::ptr::NonNull;
use std::sync::Arc;

use bytemuck::Pod;

use super::Lease;
use super::elements::byte_len_of;
use super::slice::{offsets, sized_handle, slice_types, slicing};
use crate::error::error;
use crate::order::{Backing, HostBytes, Mode, Span, Use, ledger};
use crate::process::fork;
use crate::{Device, Result};

/// An array in page-locked host memory, for copies that overlap other work.
///
/// Queued copies own it jointly, so its elements are reached through [`read`](Self::read) and
/// [`write`](Self::write), which wait for them.
///
/// ```
/// let device = streamexecutor::Device::best()?;
/// let (mut host, mut memory) = (device.alloc_host::<u8>(3)?, device.alloc::<u8>(3)?);
/// host.write()?.copy_from_slice(b"abc");
/// device.create_stream()?.copy(&host, &mut memory)?;
/// host.write()?[0] = b'x'; // Waits for the copy.
/// assert_eq!(memory.to_vec()?, b"abc");
/// # Ok::<(), streamexecutor::Error>(())
/// ```
#[doc(alias("RegisteredHostMemory", "pinned"))]
pub struct HostMemory<T> {
    owner: Owner,
    /// Invariant, so that `into_vec` asks for the type that was registered.
    element: PhantomData<fn(T) -> T>,
}

/// The lease of a handle. No guard outlives it, so it ends those that were forgotten.
struct Owner(Arc<Lease>);

impl Drop for Owner {
    fn drop(&mut self) {
        if !fork::is_cut_off() {
            ledger().clear_guards(self.0.parcel.slot);
        }
    }
}

/// A range of [`HostMemory`] for a stream to read.
#[doc(alias = "RegisteredHostMemorySlice")]
pub struct HostSlice<'a, T>(Span<'a>, PhantomData<fn() -> T>);

/// A range of [`HostMemory`] for a stream to write.
#[doc(alias = "MutableRegisteredHostMemorySlice")]
pub struct HostSliceMut<'a, T>(Span<'a>, PhantomData<fn() -> T>);

slice_types!(HostSlice, HostSliceMut);
sized_handle!(HostMemory);

impl Device {
    /// Allocates `len` zeros in page-locked host memory. It waits only as [`alloc`](Self::alloc)
    /// does.
    #[doc(alias = "allocateHostMemory")]
    pub fn alloc_host<T: Pod>(&self, len: usize) -> Result<HostMemory<T>> {
        let allocate = || {
            fork::check()?;
            let byte_len = byte_len_of::<T>(len)?;
            let no_room = || error!(OutOfMemory, "the host has no room for {byte_len} bytes");
            if byte_len > crate::backend::host::memory_bytes() {
                return Err(no_room());
            }
            if byte_len > 0
                && let Some(pinned) =
                    self.pool().leaving.make_way_for(|| self.backend()?.alloc_host(byte_len))?
            {
                let start = pinned.start();
                // SAFETY: the back end allocated that many bytes, and nothing else has them yet.
                unsafe { start.write_bytes(0, byte_len) };
                return self.wrap(HostBytes { start, pinned: Some(pinned), vec: None }, byte_len);
            }
            self.pin(bytemuck::try_zeroed_vec(len).map_err(|()| no_room())?)
        };
        allocate().map_err(|error| error.during("alloc_host"))
    }

    /// Page-locks a vector where it is. [`HostMemory::into_vec`] gives it back.
    #[doc(alias = "registerHostMemory")]
    pub fn register_host<T: Pod>(&self, values: Vec<T>) -> Result<HostMemory<T>> {
        self.pin(values).map_err(|error| error.during("register_host"))
    }

    fn pin<T: Pod>(&self, mut values: Vec<T>) -> Result<HostMemory<T>> {
        fork::check()?;
        let byte_len = byte_len_of::<T>(values.len())?;
        let start = NonNull::new(values.as_mut_ptr()).expect("a vector is never null").cast();
        self.pool().leaving.catch_up();
        let pinned = match byte_len {
            0 => None,
            // SAFETY: the vector is kept beside the result, is dropped after it, and never grows.
            _ => unsafe { self.backend()?.register_host(start, byte_len) }
                // Pageable memory is slower to copy but still right, and the values are not lost.
                .inspect_err(|error| log::warn!("using {byte_len} bytes unlocked: {error}"))
                .unwrap_or(None),
        };
        self.wrap(HostBytes { start, pinned, vec: Some(Box::new(values)) }, byte_len)
    }

    fn wrap<T>(&self, bytes: HostBytes, byte_len: usize) -> Result<HostMemory<T>> {
        let lease = Lease::unpooled(self, Backing::Host(bytes), byte_len)?;
        Ok(HostMemory { owner: Owner(lease), element: PhantomData })
    }
}

impl<T> HostMemory<T> {
    #[inline]
    pub(crate) fn span(&self) -> Span<'_> {
        self.owner.0.span(self.owner.0.parcel.byte_len)
    }

    /// The device that it is locked for. Streams of other devices can copy it too.
    pub fn device(&self) -> &Device {
        &self.owner.0.device
    }

    slicing!(HostSlice, HostSliceMut);
}

impl<T: Pod> HostMemory<T> {
    /// Waits for queued writes, and lends the elements. Until the guard is dropped, a replay that
    /// would write them is refused.
    pub fn read(&self) -> Result<ReadGuard<'_, T>> {
        let guard = Guard::take(self.span(), Mode::Read).map_err(|e| e.during("read"))?;
        Ok(ReadGuard { values: self.elements(), _guard: guard, borrow: PhantomData })
    }

    /// Waits for all queued work on the memory, and lends the elements for writing. Until the guard
    /// is dropped, a replay that would touch them is refused.
    pub fn write(&mut self) -> Result<WriteGuard<'_, T>> {
        let guard = Guard::take(self.span(), Mode::Update).map_err(|e| e.during("write"))?;
        Ok(WriteGuard { values: self.elements(), _guard: guard, borrow: PhantomData })
    }

    /// Waits for queued work on the memory, and lets it be read even if a fault spoilt it.
    pub fn clear_fault(&mut self) -> Result<()> {
        fork::check()?;
        ledger().clear_guards(self.span().parcel.slot);
        self.span().clear_fault()
    }

    /// Waits for queued work, and gives the elements. A vector that was registered comes back
    /// without a copy, unless a graph still holds it.
    pub fn into_vec(self) -> Result<Vec<T>> {
        let is_vec =
            matches!(&self.span().parcel.backing, Backing::Host(bytes) if bytes.vec.is_some());
        let guard = Guard::take(self.span(), Mode::Update).map_err(|e| e.during("into_vec"))?;
        let lease = &self.owner.0;
        if !is_vec || Arc::strong_count(lease) > 1 || Arc::strong_count(&lease.parcel) > 1 {
            // SAFETY: the guard keeps queued work away, and `self` excludes guards.
            return Ok(unsafe { self.elements().as_ref() }.to_vec());
        }
        let parcel = lease.parcel.clone();
        drop(guard);
        drop(self);
        let Some(Backing::Host(mut bytes)) = parcel.into_backing() else {
            unreachable!("the only owner waited for all work on a vector")
        };
        let vec = bytes.vec.take().and_then(|vec| vec.downcast().ok());
        Ok(*vec.expect("host memory is never cast"))
    }

    fn elements(&self) -> NonNull<[T]> {
        let Backing::Host(bytes) = &self.span().parcel.backing else {
            unreachable!("host memory has host bytes")
        };
        NonNull::slice_from_raw_parts(bytes.start.cast(), self.len())
    }
}

/// A guard as the ledger counts it.
///
/// The lifetime keeps the memory borrowed until the destructor runs, and not just until the guard's
/// last use. Otherwise a stale guard would end the mark of a newer one, or of other memory.
struct Guard<'a>(Use, PhantomData<Span<'a>>);

impl<'a> Guard<'a> {
    fn take(span: Span<'a>, mode: Mode) -> Result<Self> {
        fork::check()?;
        let usage = span.usage(mode);
        let blockers = ledger().add_guard(&usage)?;
        let guard = Self(usage, PhantomData);
        blockers.iter().try_for_each(|point| point.wait())?;
        let clean = ledger().check_clean(std::slice::from_ref(&guard.0));
        clean.map(|()| guard)
    }
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        if !fork::is_cut_off() {
            ledger().remove_guard(&self.0);
        }
    }
}

/// The elements of [`HostMemory`], which no stream writes while this lives.
///
/// The memory stays borrowed until the guard is dropped:
///
/// ```compile_fail,E0505
/// let host = streamexecutor::Device::best()?.alloc_host::<u8>(1)?;
/// let guard = host.read()?;
/// drop(host);
/// # Ok::<(), streamexecutor::Error>(())
/// ```
pub struct ReadGuard<'a, T> {
    values: NonNull<[T]>,
    _guard: Guard<'a>,
    borrow: PhantomData<&'a [T]>,
}

/// The elements of [`HostMemory`], which no stream touches while this lives.
///
/// The memory stays borrowed until the guard is dropped:
///
/// ```compile_fail,E0499
/// let mut host = streamexecutor::Device::best()?.alloc_host::<u8>(1)?;
/// let first = host.write()?;
/// let second = host.write()?;
/// # Ok::<(), streamexecutor::Error>(())
/// ```
pub struct WriteGuard<'a, T> {
    values: NonNull<[T]>,
    _guard: Guard<'a>,
    borrow: PhantomData<&'a mut [T]>,
}

// The guards keep pointers, not references, which would have to stay valid for the whole of a call
// that drops the guard, when work may already write the memory.
macro_rules! guards {
    ($($guard:ident)*) => {$(
        // SAFETY: a guard is a borrow of the elements, and its entry in the ledger can end on any thread.
        unsafe impl<T: Send + Sync> Send for $guard<'_, T> {}
        // SAFETY: a shared guard gives only `&[T]`.
        unsafe impl<T: Sync> Sync for $guard<'_, T> {}

        impl<T> Deref for $guard<'_, T> {
            type Target = [T];

            fn deref(&self) -> &[T] {
                // SAFETY: the guard keeps queued writes away, and the borrow of the memory keeps it
                // alive and excludes any other writer.
                unsafe { self.values.as_ref() }
            }
        }

        impl<T: fmt::Debug> fmt::Debug for $guard<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                (**self).fmt(f)
            }
        }
    )*};
}

guards!(ReadGuard WriteGuard);

impl<T> DerefMut for WriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the guard keeps all queued work away, and the memory is borrowed exclusively.
        unsafe { self.values.as_mut() }
    }
}
