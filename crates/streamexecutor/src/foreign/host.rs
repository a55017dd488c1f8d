//! Rust functions that stand in for a foreign kernel on the host device.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut, Range, RangeBounds};
use std::ptr::NonNull;
use std::slice::SliceIndex;

use bytemuck::Pod;

use crate::backend::ForeignBlock;
use crate::thread::Dim3;
use crate::{Bool, In, InOut, Param, SharedMemory, Signature};

/// The block that a host function has been called for. The function does all its threads' work.
#[derive(Clone, Copy, Debug)]
pub struct HostBlock {
    grid_dim: Dim3,
    block_dim: Dim3,
    block_idx: Dim3,
}

impl HostBlock {
    pub(super) fn new(block: &ForeignBlock<'_>) -> Self {
        let [grid_dim, block_dim, block_idx] =
            [block.grid, block.block, block.block_idx].map(|[x, y, z]| Dim3 { x, y, z });
        Self { grid_dim, block_dim, block_idx }
    }

    /// The number of blocks in the grid.
    pub fn grid_dim(&self) -> Dim3 {
        self.grid_dim
    }

    /// The number of threads in a block.
    pub fn block_dim(&self) -> Dim3 {
        self.block_dim
    }

    /// This block's position in the grid.
    pub fn block_idx(&self) -> Dim3 {
        self.block_idx
    }

    /// The positions of this block's threads in the whole launch, along x.
    pub fn global_x(&self) -> Range<usize> {
        threads_of(self.block_idx.x, self.block_dim.x)
    }

    /// The position of each of this block's threads in the whole launch, with x changing fastest.
    pub fn global_indices(&self) -> impl Iterator<Item = Dim3> + use<> {
        let Self { block_idx: at, block_dim: size, .. } = *self;
        threads_of(at.z, size.z)
            .flat_map(move |z| threads_of(at.y, size.y).map(move |y| (y, z)))
            .flat_map(move |(y, z)| threads_of(at.x, size.x).map(move |x| Dim3 { x, y, z }))
    }
}

fn threads_of(block_idx: usize, block_dim: usize) -> Range<usize> {
    block_idx * block_dim..(block_idx + 1) * block_dim
}

/// A host function's view of an [`InOut`] argument, which other blocks are using at the same time.
///
/// Index it by a position or a range, as you would a slice. That borrows those elements alone,
/// whereas a `&mut [T]` would claim them all.
pub struct GlobalSlice<'a, T> {
    elements: NonNull<[T]>,
    _launch: PhantomData<&'a mut [T]>,
}

impl<T> GlobalSlice<'_, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.elements.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The first element, for atomics and for C functions.
    pub fn as_mut_ptr(&self) -> *mut T {
        self.elements.as_ptr().cast()
    }

    #[track_caller]
    fn element(&self, index: usize) -> *mut T {
        let len = self.len();
        assert!(index < len, "index {index} is out of bounds for a slice of length {len}");
        self.as_mut_ptr().wrapping_add(index)
    }

    #[track_caller]
    fn part<R>(&self, range: R) -> *mut [T]
    where
        R: RangeBounds<usize> + SliceIndex<[()], Output = [()]>,
    {
        let start = match range.start_bound() {
            std::ops::Bound::Included(&start) => start,
            _ => 0,
        };
        // A slice of nothing checks the range, with Rust's own messages, and borrows no element.
        let len = [(); usize::MAX][..self.len()][range].len();
        std::ptr::slice_from_raw_parts_mut(self.as_mut_ptr().wrapping_add(start), len)
    }
}

macro_rules! index_by {
    ($($index:ty => $output:ty, $locate:ident;)*) => {$(
        impl<T> Index<$index> for GlobalSlice<'_, T> {
            type Output = $output;

            #[track_caller]
            fn index(&self, index: $index) -> &$output {
                // SAFETY: it is in bounds, and the launch's caller vouched that no other block
                // writes what this one borrows.
                unsafe { &*self.$locate(index) }
            }
        }

        impl<T> IndexMut<$index> for GlobalSlice<'_, T> {
            #[track_caller]
            fn index_mut(&mut self, index: $index) -> &mut $output {
                // SAFETY: it is in bounds, and the launch's caller vouched that no other block
                // touches what this one borrows mutably.
                unsafe { &mut *self.$locate(index) }
            }
        }
    )*};
}

index_by! {
    usize => T, element;
    Range<usize> => [T], part;
    std::ops::RangeFrom<usize> => [T], part;
    std::ops::RangeTo<usize> => [T], part;
    std::ops::RangeFull => [T], part;
    std::ops::RangeInclusive<usize> => [T], part;
    std::ops::RangeToInclusive<usize> => [T], part;
}

impl<T> fmt::Debug for GlobalSlice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GlobalSlice").field("len", &self.len()).finish_non_exhaustive()
    }
}

/// A parameter as a host function receives it.
///
/// | Parameter | The function gets |
/// |---|---|
/// | a `Pod` value | the value |
/// | [`Bool`] | `bool` |
/// | [`In<T>`] | `&[T]` |
/// | [`InOut<T>`] | [`GlobalSlice<T>`] |
/// | [`SharedMemory<T>`] | `&mut [T]`, for this block alone, with unspecified values |
pub trait HostParam: Param {
    /// What the function gets.
    type View<'a>;

    /// # Safety
    ///
    /// `bytes` is this parameter's entry in a [`ForeignBlock`] that outlives `'a`.
    #[doc(hidden)]
    unsafe fn view<'a>(bytes: *mut [u8]) -> Self::View<'a>;
}

pub(super) fn elements<T>(bytes: *mut [u8]) -> *mut [T] {
    std::ptr::slice_from_raw_parts_mut(
        bytes.cast(),
        bytes.len().checked_div(size_of::<T>()).unwrap_or(0),
    )
}

impl<T: Pod> HostParam for T {
    type View<'a> = T;

    unsafe fn view<'a>(bytes: *mut [u8]) -> Self::View<'a> {
        // SAFETY: the caller's contract.
        bytemuck::pod_read_unaligned(unsafe { &*bytes })
    }
}

impl HostParam for Bool {
    type View<'a> = bool;

    unsafe fn view<'a>(bytes: *mut [u8]) -> Self::View<'a> {
        // SAFETY: the caller's contract, and it is passed as one byte.
        unsafe { u8::view(bytes) != 0 }
    }
}

impl<T: Pod> HostParam for In<T> {
    type View<'a> = &'a [T];

    unsafe fn view<'a>(bytes: *mut [u8]) -> Self::View<'a> {
        // SAFETY: the caller's contract. Nothing writes an input while its launch runs.
        unsafe { &*elements(bytes) }
    }
}

impl<T: Pod> HostParam for InOut<T> {
    type View<'a> = GlobalSlice<'a, T>;

    unsafe fn view<'a>(bytes: *mut [u8]) -> Self::View<'a> {
        let elements = NonNull::new(elements(bytes)).expect("even an empty slice is not null");
        GlobalSlice { elements, _launch: PhantomData }
    }
}

impl<T: Pod> HostParam for SharedMemory<T> {
    type View<'a> = &'a mut [T];

    unsafe fn view<'a>(bytes: *mut [u8]) -> Self::View<'a> {
        // SAFETY: the caller's contract. It is this block's alone, and apart from its other ones.
        unsafe { &mut *elements(bytes) }
    }
}

/// A signature as a host function receives it: a tuple with a [`HostParam::View`] for each parameter.
pub trait HostSignature: Signature {
    /// What the function gets.
    type Views<'a>;

    /// # Safety
    ///
    /// The block's arguments have this signature.
    #[doc(hidden)]
    unsafe fn views<'a>(block: &'a ForeignBlock<'_>) -> Self::Views<'a>;
}

impl HostSignature for () {
    type Views<'a> = ();

    unsafe fn views(_: &ForeignBlock<'_>) {}
}

macro_rules! host_signatures {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: HostParam, $($rest: HostParam),*> HostSignature for ($first, $($rest),*) {
            type Views<'a> = ($first::View<'a>, $($rest::View<'a>),*);

            unsafe fn views<'a>(block: &'a ForeignBlock<'_>) -> Self::Views<'a> {
                let mut args = block.args.iter().copied();
                let mut next = || args.next().expect("the signature was checked");
                // SAFETY: the caller's contract.
                unsafe { ($first::view(next()), $($rest::view(next())),*) }
            }
        }
        host_signatures!($($rest)*);
    };
}
host_signatures!(A B C D E F G H I J K L M N O P);

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;

    #[test]
    fn a_global_slice_is_indexed_and_checked_like_a_slice() {
        let mut values = [10, 11, 12, 13];
        let mut slice =
            GlobalSlice { elements: NonNull::from(&mut values[..]), _launch: PhantomData };
        slice[1..=2].reverse();
        slice[3] += 7;
        assert_eq!(
            (&slice[..1], &slice[1..], &slice[4..]),
            (&[10][..], &[12, 11, 20][..], &[][..])
        );
        assert!(catch_unwind(AssertUnwindSafe(|| slice[4])).is_err());
        assert!(catch_unwind(AssertUnwindSafe(|| slice[2..5].len())).is_err());
    }
}
