//! Untyped ranges of storage.

use std::ops::Range;
use std::sync::Arc;

use super::{Backing, Parcel};
use crate::RawHandle;
use crate::backend::{Place, Region};
use crate::order::{Mode, Use};

/// Bytes within a parcel.
///
/// The hidden methods of public traits return one, so other crates must find it opaque:
///
/// ```compile_fail,E0616
/// fn stretch(memory: impl streamexecutor::Source<u8>) {
///     memory.source().byte_len += 1;
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub(crate) parcel: &'a Arc<Parcel>,
    pub(crate) byte_offset: usize,
    pub(crate) byte_len: usize,
}

impl<'a> Span<'a> {
    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.byte_offset..self.byte_offset + self.byte_len
    }

    #[inline]
    pub(crate) fn usage(self, mode: Mode) -> Use {
        let is_variable =
            self.parcel.byte_len == Parcel::MODULE_BYTES && self.byte_len != Parcel::MODULE_BYTES;
        let mode = if mode == Mode::Read && is_variable { Mode::Inspect } else { mode };
        Use { slot: self.parcel.slot, mode, range: self.range() }
    }

    /// The span as a back end takes it, if it is device memory and not empty.
    #[inline]
    pub(crate) fn region(self) -> Option<Region<'a>> {
        let Self { byte_offset, byte_len, .. } = self;
        match &self.parcel.backing {
            Backing::Device(memory) if byte_len > 0 => {
                Some(Region { memory: &**memory, byte_offset, byte_len })
            }
            _ => None,
        }
    }

    /// One side of a copy that is not empty.
    pub(crate) fn place(self) -> Place<'a> {
        match &self.parcel.backing {
            Backing::Host(bytes) => {
                Place::Host(bytes.start.as_ptr().wrapping_add(self.byte_offset))
            }
            _ => Place::Device(self.region().expect("empty copies are not queued")),
        }
    }

    /// The driver's handle of the whole parcel.
    pub(crate) fn raw_handle(self) -> RawHandle {
        match &self.parcel.backing {
            Backing::Device(memory) => memory.raw_handle(),
            Backing::Host(bytes) => RawHandle::from_ptr(bytes.start.as_ptr()),
            Backing::Empty => RawHandle::NULL,
        }
    }

    /// Bytes of the span, which has them.
    #[inline]
    pub(crate) fn part(self, bytes: Range<usize>) -> Self {
        Self { byte_offset: self.byte_offset + bytes.start, byte_len: bytes.len(), ..self }
    }
}
