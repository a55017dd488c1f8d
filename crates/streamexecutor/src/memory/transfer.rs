//! Copies and fills that a thread carries out and waits for.

use bytemuck::Pod;

use crate::Result;
use crate::backend::{Command, Place};
use crate::error::error;
use crate::order::{Mode, Op, Span, TransferRail, Use, check_disjoint, run_on_host};
use crate::process::fork;
use crate::trace::Label;

pub fn check_copy<T>(call: &str, from_bytes: usize, to_bytes: usize) -> Result<()> {
    if from_bytes != to_bytes {
        let (from, to) = (from_bytes / size_of::<T>(), to_bytes / size_of::<T>());
        return Err(error!(
            InvalidArgument,
            "{call}: the source has {from} elements and the destination {to}; slice the longer one"
        ));
    }
    Ok(())
}

/// The shortest start of `pattern` that gives all of it when repeated.
pub fn shortest_period(pattern: &[u8]) -> &[u8] {
    let len = pattern.len();
    let repeats = |&n: &usize| len.is_multiple_of(n) && pattern[n..] == pattern[..len - n];
    &pattern[..(1..len).find(repeats).unwrap_or(len)]
}

/// The blocking calls. Each counts as a submission, and so is ordered like one.
impl Span<'_> {
    fn block_on(
        self,
        call: &'static str,
        uses: &[Use],
        work: impl FnOnce(&mut TransferRail) -> Result<()>,
    ) -> Result<()> {
        fork::check()?;
        if self.byte_len == 0 {
            return Ok(());
        }
        let run = |transfer: &mut TransferRail| {
            let (rail, track) = (transfer.rail.clone(), transfer.track);
            let label = || Label::transfer(call, self.byte_len);
            rail.run_blocking(uses, || track.time(label, || work(transfer)))
        };
        (check_disjoint(uses).and_then(|()| self.parcel.context.with_rail(run)))
            .map_err(|error| error.during(call))
    }

    /// Sets all of `to`, which is as long as the span, if it succeeds.
    fn download<T>(self, call: &'static str, to: *mut T) -> Result<()> {
        self.block_on(call, &[self.usage(Mode::Read)], |transfer| {
            // SAFETY: the read is booked, and both callers have `to` to themselves.
            unsafe { transfer.run(&copy(self.place(), Place::Host(to.cast()), self.byte_len)) }
        })
    }

    pub(crate) fn to_vec<T: Pod>(self) -> Result<Vec<T>> {
        let (mut values, len) = (Vec::<T>::new(), self.len::<T>());
        values.try_reserve_exact(len).map_err(|_| {
            error!(OutOfMemory, "to_vec: the host has no room for {} bytes", self.byte_len)
        })?;
        self.download("to_vec", values.as_mut_ptr())?;
        // SAFETY: the download set `len` elements, and any bytes are a valid `Pod`.
        unsafe { values.set_len(len) };
        Ok(values)
    }

    pub(crate) fn copy_to_slice<T: Pod>(self, to: &mut [T]) -> Result<()> {
        check_copy::<T>("copy_to_slice", self.byte_len, size_of_val(to))?;
        self.download("copy_to_slice", to.as_mut_ptr())
    }

    pub(crate) fn copy_from_slice<T: Pod>(self, from: &[T]) -> Result<()> {
        check_copy::<T>("copy_from_slice", size_of_val(from), self.byte_len)?;
        let from = Place::Host(from.as_ptr().cast_mut().cast());
        self.block_on("copy_from_slice", &[self.usage(Mode::Overwrite)], |transfer| {
            // SAFETY: the write is booked, and the slice is borrowed, as long, and only read.
            unsafe { transfer.run(&copy(from, self.place(), self.byte_len)) }
        })
    }

    pub(crate) fn copy_from_device<T>(self, from: Span<'_>) -> Result<()> {
        check_copy::<T>("copy_from_device", from.byte_len, self.byte_len)?;
        let uses = [from.usage(Mode::Read), self.usage(Mode::Overwrite)];
        let op = Op::Copy { from, to: self };
        self.block_on("copy_from_device", &uses, |transfer| {
            // SAFETY: both sides are booked, and the direct copy is of memory that the device reaches.
            unsafe {
                if op.needs_host(&*self.parcel.context.backend) {
                    run_on_host(&op)
                } else {
                    transfer.run(&copy(from.place(), self.place(), self.byte_len))
                }
            }
        })
    }

    /// Zeroes device memory.
    pub(crate) fn zero(self) -> Result<()> {
        let Some(to) = self.region() else { return Ok(()) };
        self.block_on("zeros", &[self.usage(Mode::Overwrite)], |transfer| {
            // SAFETY: the write is booked.
            unsafe { transfer.run(&Command::Fill { to, pattern: &[0] }) }
        })
    }

    /// Waits for the work that conflicts with a read in this mode, and fails if the bytes are spoilt.
    #[cfg(feature = "dlpack")]
    pub(crate) fn wait_as(self, mode: Mode) -> Result<()> {
        self.block_on("wait", &[self.usage(mode)], |_| Ok(()))
    }

    pub(crate) fn clear_fault(self) -> Result<()> {
        self.block_on("clear_fault", &[self.usage(Mode::Overwrite)], |_| Ok(()))
    }
}

fn copy<'a>(from: Place<'a>, to: Place<'a>, byte_len: usize) -> Command<'a> {
    Command::Copy { from, to, byte_len }
}
