//! Storage as elements of a type: their sizes, and the arithmetic of slicing them.

use std::any::type_name;
use std::ops::{Bound, RangeBounds};

use crate::Result;
use crate::backend::MAX_ALIGN;
use crate::error::error;
use crate::order::Span;

impl Span<'_> {
    /// The number of elements. No handle is made for a type of no size.
    #[inline]
    pub(crate) fn len<T>(self) -> usize {
        self.byte_len / size_of::<T>()
    }

    #[inline]
    pub(crate) fn slice<T>(self, range: impl RangeBounds<usize>) -> Result<Self> {
        // Wide enough that no bound can wrap.
        let len = self.len::<T>() as u128;
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&start) => start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            return Err(error!(
                InvalidArgument,
                "slice: the range {start}..{end} is not within a length of {len}"
            ));
        }
        Ok(self.part(start as usize * size_of::<T>()..end as usize * size_of::<T>()))
    }

    pub(crate) fn split_at<T>(self, mid: usize) -> Result<(Self, Self)> {
        Ok((self.slice::<T>(..mid)?, self.slice::<T>(mid..)?))
    }

    /// Checks that the span is a whole number of aligned `U`.
    pub(crate) fn cast<U>(self) -> Result<Self> {
        check_element::<U>().map_err(|error| error.during("cast"))?;
        let (Self { byte_offset, byte_len, .. }, name) = (self, type_name::<U>());
        let (size, align) = (size_of::<U>(), align_of::<U>());
        if !byte_len.is_multiple_of(size) {
            return Err(error!(
                InvalidArgument,
                "cast: {byte_len} bytes are not a whole number of `{name}`, whose size is {size}"
            ));
        }
        let is_aligned = (self.parcel.skew + byte_offset).is_multiple_of(align);
        if !is_aligned && self.parcel.skew.is_multiple_of(align) {
            return Err(error!(
                InvalidArgument,
                "cast: byte offset {byte_offset} is not a multiple of {align}, the alignment of \
                 `{name}`"
            ));
        }
        if !is_aligned {
            return Err(error!(
                InvalidArgument,
                "cast: the memory was allocated elsewhere, and this address is not a multiple of \
                 {align}, the alignment of `{name}`; copy it to memory from `alloc`"
            ));
        }
        Ok(self)
    }
}

/// Refuses a type that memory cannot hold.
#[inline]
pub fn check_element<T>() -> Result<()> {
    if size_of::<T>() == 0 || align_of::<T>() > MAX_ALIGN {
        return Err(error!(
            InvalidArgument,
            "`{}` cannot be an element: it must have a size, and an alignment of {MAX_ALIGN} at most",
            type_name::<T>()
        ));
    }
    Ok(())
}

/// The size of `len` elements.
pub fn byte_len_of<T>(len: usize) -> Result<usize> {
    check_element::<T>()?;
    len.checked_mul(size_of::<T>()).ok_or_else(|| {
        let size = size_of::<T>();
        error!(InvalidArgument, "the size of {len} elements of {size} bytes overflows 64 bits")
    })
}
