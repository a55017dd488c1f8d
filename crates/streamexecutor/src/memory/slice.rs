//! Borrowed views of device memory, and the calls that all its handles share.

use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use bytemuck::Pod;

use super::Source;

use crate::order::Span;
use crate::{Device, Result};

/// `len`, `is_empty` and `Debug`, for a handle with a `span` method.
macro_rules! sized_handle {
    ($handle:ident $(<$lifetime:lifetime>)?) => {
        impl<T> $handle<$($lifetime,)? T> {
            /// The number of elements.
            #[inline]
            #[doc(alias = "getElementCount")]
            pub fn len(&self) -> usize {
                self.span().len::<T>()
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }
        }

        impl<T> std::fmt::Debug for $handle<$($lifetime,)? T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let span = self.span();
                write!(f, "{}<{}>", stringify!($handle), std::any::type_name::<T>())?;
                write!(f, "({} elements at byte {}", self.len(), span.byte_offset)?;
                write!(f, ", of {})", span.parcel.context.name)
            }
        }
    };
}

/// The blocking calls that read device memory.
macro_rules! blocking_reads {
    () => {
        /// Waits for queued writes to these elements, and returns them.
        pub fn to_vec(&self) -> Result<Vec<T>> {
            self.span().to_vec()
        }

        /// Waits for queued writes to these elements, and copies them to a slice of equal length.
        #[doc(alias = "synchronousCopyD2H")]
        pub fn copy_to_slice(&self, to: &mut [T]) -> Result<()> {
            self.span().copy_to_slice(to)
        }
    };
}

/// The blocking calls that write device memory, through `&self` or `&mut self`.
macro_rules! blocking_writes {
    ($($mutable:ident)?) => {
        /// Waits for queued work on these elements, and sets them from a slice of equal length.
        #[doc(alias = "synchronousCopyH2D")]
        pub fn copy_from_slice(&$($mutable)? self, from: &[T]) -> Result<()> {
            self.span().copy_from_slice(from)
        }

        /// Waits for queued work on both sides, and copies from equally long memory of any device.
        #[doc(alias = "synchronousCopyD2D")]
        pub fn copy_from_device(&$($mutable)? self, from: impl Source<T>) -> Result<()> {
            self.span().copy_from_device::<T>(from.source())
        }

        /// Waits for queued work on these elements, and lets them be read even if a fault spoilt
        /// them. Their values are then whatever the failed work left.
        pub fn clear_fault(&$($mutable)? self) -> Result<()> {
            self.span().clear_fault()
        }
    };
}

/// Where a view starts.
macro_rules! offsets {
    () => {
        /// Where it starts in its allocation, in elements, rounded down after a cast.
        #[doc(alias = "getElementOffset")]
        pub fn offset(&self) -> usize {
            self.byte_offset() / size_of::<T>()
        }

        /// Where it starts in its allocation, in bytes.
        pub fn byte_offset(&self) -> usize {
            self.span().byte_offset
        }
    };
}

/// Borrowing parts of a handle that may be written, as the two slice types given.
macro_rules! slicing {
    ($slice:ident, $slice_mut:ident) => {
        /// Borrows a range of the elements for reading.
        #[inline]
        pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<$slice<'_, T>> {
            self.span().slice::<T>(range).map($slice::new)
        }

        /// Borrows a range of the elements for writing.
        #[inline]
        pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<$slice_mut<'_, T>> {
            self.span().slice::<T>(range).map($slice_mut::new)
        }

        /// Borrows the elements before `mid` and the rest, both for writing.
        pub fn split_at_mut(
            &mut self,
            mid: usize,
        ) -> Result<($slice_mut<'_, T>, $slice_mut<'_, T>)> {
            let (left, right) = self.span().split_at::<T>(mid)?;
            Ok(($slice_mut::new(left), $slice_mut::new(right)))
        }
    };
}

/// What a pair of slice types has in common, each being a `Span` and a marker.
macro_rules! slice_types {
    ($slice:ident, $slice_mut:ident) => {
        slice_types!(@either $slice);
        slice_types!(@either $slice_mut);

        impl<'a, T> $slice<'a, T> {
            /// A range of the elements.
            #[inline]
            pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<$slice<'a, T>> {
                self.span().slice::<T>(range).map(Self::new)
            }
        }

        impl<T> $slice_mut<'_, T> {
            slicing!($slice, $slice_mut);
        }

        impl<T> Clone for $slice<'_, T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $slice<'_, T> {}
    };
    (@either $slice:ident) => {
        sized_handle!($slice<'_>);

        impl<'a, T> $slice<'a, T> {
            #[inline]
            pub(crate) fn new(span: Span<'a>) -> Self {
                Self(span, PhantomData)
            }

            #[inline]
            pub(crate) fn span(&self) -> Span<'a> {
                self.0
            }

            offsets!();

            /// The same bytes as elements of another type. Their size and alignment must allow it.
            pub fn cast<U: Pod>(self) -> Result<$slice<'a, U>> {
                self.0.cast::<U>().map($slice::new)
            }
        }
    };
}

pub(super) use {blocking_reads, blocking_writes, offsets, sized_handle, slice_types, slicing};

/// A range of [`DeviceMemory`](crate::DeviceMemory), borrowed for reading.
///
/// The borrow ends when a call that takes the slice returns, though the work may run later.
#[doc(alias("GlobalDeviceMemorySlice", "sub-buffer"))]
pub struct DeviceSlice<'a, T>(Span<'a>, PhantomData<fn() -> T>);

/// A range of [`DeviceMemory`](crate::DeviceMemory), borrowed for writing.
///
/// A call that takes it by value uses it up. Pass `&mut slice` to use it again.
///
/// ```
/// let device = streamexecutor::Device::best()?;
/// let (stream, mut memory) = (device.create_stream()?, device.zeros::<u16>(4)?);
/// let mut middle = memory.slice_mut(1..3)?;
/// stream.fill(&mut middle, 5)?.fill(middle.slice_mut(1..)?.cast::<u8>()?, 1)?;
/// assert_eq!(memory.to_vec()?, [0, 5, 0x0101, 0]);
/// # Ok::<(), streamexecutor::Error>(())
/// ```
pub struct DeviceSliceMut<'a, T>(Span<'a>, PhantomData<fn() -> T>);

slice_types!(DeviceSlice, DeviceSliceMut);

impl<T> DeviceSlice<'_, T> {
    /// Whether it is memory of this device.
    pub fn is_on(&self, device: &Device) -> bool {
        device.context().is_ok_and(|context| Arc::ptr_eq(context, &self.0.parcel.context))
    }

    /// Whether the two have a byte in common, as parts of one [`DeviceArc`](crate::DeviceArc) can.
    pub fn overlaps<U>(&self, other: DeviceSlice<'_, U>) -> bool {
        let (own, theirs) = (self.0.range(), other.0.range());
        Arc::ptr_eq(self.0.parcel, other.0.parcel)
            && own.start.max(theirs.start) < own.end.min(theirs.end)
    }
}

impl<T: Pod> DeviceSlice<'_, T> {
    blocking_reads!();
}

impl<T: Pod> DeviceSliceMut<'_, T> {
    blocking_reads!();
    blocking_writes!(mut);
}
