//! One borrowed slice as device memory, and how the device is made to let go of it.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;

use bytemuck::Pod;

use super::elements::check_element;
use super::{DeviceSlice, DeviceSliceMut, Lease};
use crate::backend::{Command, Place};
use crate::order::{Mode, Span, is_in_callback, ledger};
use crate::process::fork;
use crate::{Device, RawHandle, Result};

/// The right to make loans. Only [`Device::lend`] has one, and it never forgets a loan.
pub struct Lender<'a>(&'a Device);

impl<'a> Lender<'a> {
    /// # Safety
    ///
    /// Each loan that is made with it is dropped before what it borrows can be used again.
    pub(super) unsafe fn new(device: &'a Device) -> Self {
        Self(device)
    }

    pub(super) fn share<'v, T: Pod>(&self, values: &'v [T]) -> Result<Loan<'v>> {
        check_element::<T>()?;
        let bytes: &[u8] = bytemuck::cast_slice(values);
        // SAFETY: the loan borrows the bytes, and does not write them.
        unsafe { self.open(bytes.into(), false) }
    }

    pub(super) fn share_mut<'v, T: Pod>(&self, values: &'v mut [T]) -> Result<Loan<'v>> {
        check_element::<T>()?;
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(values);
        // SAFETY: the loan borrows the bytes exclusively.
        unsafe { self.open(bytes.into(), true) }
    }

    /// # Safety
    ///
    /// The bytes are borrowed for `'v`, exclusively if `is_mutable`.
    unsafe fn open<'v>(&self, bytes: NonNull<[u8]>, is_mutable: bool) -> Result<Loan<'v>> {
        // A callback cannot wait for work that it queues behind itself, so that must get a copy.
        let is_copy = !self.0.is_host() || is_in_callback();
        let lease = if is_copy {
            // SAFETY: the caller's contract.
            self.0.upload(unsafe { bytes.as_ref() })?.lease.wrapped(Reinstated)
        } else {
            // SAFETY: the loan ends before the borrow does, and its end outwaits all work on the lease.
            unsafe {
                Lease::of_guest(
                    self.0,
                    RawHandle::from_ptr(bytes.cast::<u8>().as_ptr()),
                    bytes.len(),
                    None,
                )
            }?
        };
        Ok(Loan { lease, bytes, is_mutable, is_copy, has_ended: false, borrow: PhantomData })
    }
}

/// The lease of a loan's copy, which goes back to the pool as any other does.
struct Reinstated(Arc<Lease>);

impl Drop for Reinstated {
    fn drop(&mut self) {
        if !fork::is_cut_off() {
            ledger().reinstate(self.0.parcel.slot);
        }
    }
}

/// Borrowed bytes that a device has, until [`Loan::end`] or the destructor.
pub struct Loan<'v> {
    lease: Arc<Lease>,
    bytes: NonNull<[u8]>,
    is_mutable: bool,
    is_copy: bool,
    has_ended: bool,
    borrow: PhantomData<&'v [u8]>,
}

impl Loan<'_> {
    fn span(&self) -> Span<'_> {
        self.lease.span(self.bytes.len())
    }

    /// `T` is the type that was lent.
    pub(super) fn slice<T>(&self) -> DeviceSlice<'_, T> {
        DeviceSlice::new(self.span())
    }

    /// `T` is the type that was lent.
    pub(super) fn slice_mut<T>(&mut self) -> DeviceSliceMut<'_, T> {
        assert!(self.is_mutable);
        DeviceSliceMut::new(self.span())
    }

    /// Refuses new work, waits for the rest, and brings its results back.
    ///
    /// Whatever it returns, nothing touches the bytes afterwards: the wait fails only in a callback,
    /// whose loans are copies, and a forked child has none of the threads that run work.
    pub(super) fn end(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.has_ended, true) {
            return Ok(());
        }
        fork::check()?;
        let span = self.span();
        let pending = ledger().revoke(span.parcel.slot);
        pending.iter().try_for_each(|point| point.wait())?;
        if !self.is_mutable || span.byte_len == 0 {
            return Ok(());
        }
        ledger().check_clean(&[span.usage(Mode::Read)])?;
        if !self.is_copy {
            return Ok(());
        }
        let to = Place::Host(self.bytes.as_ptr().cast());
        let download = Command::Copy { from: span.place(), to, byte_len: span.byte_len };
        // SAFETY: the parcel is idle and revoked, and the bytes are borrowed exclusively.
        span.parcel.context.with_rail(|transfer| unsafe { transfer.run(&download) })
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        // The caller is already on its way out, with a panic or another error.
        _ = self.end();
    }
}
