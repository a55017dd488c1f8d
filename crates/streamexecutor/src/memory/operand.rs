//! What copies and fills read and write.

use super::{
    DeviceArc, DeviceMemory, DeviceSlice, DeviceSliceMut, HostMemory, HostSlice, HostSliceMut,
    Variable,
};
use crate::order::Span;

/// Memory of `T` that a copy can read: a slice, or a reference to memory or to a slice.
#[diagnostic::on_unimplemented(
    message = "a copy cannot read `{Self}` as elements of `{T}`",
    label = "expected `&DeviceMemory`, `&DeviceArc`, `&HostMemory` or a slice of one",
    note = "for an ordinary slice, use the blocking `copy_from_slice`, or `register_host`"
)]
pub trait Source<T>: sealed::Sealed {
    #[doc(hidden)]
    fn source(&self) -> Span<'_>;
}

/// Memory of `T` that a copy or a fill can write: a mutable slice, a mutable reference to memory
/// or to such a slice, or a `DeviceArc` or a `Variable` or a reference to one.
#[diagnostic::on_unimplemented(
    message = "a copy or a fill cannot write `{Self}` as elements of `{T}`",
    label = "expected `&mut DeviceMemory`, `&DeviceArc`, `&mut HostMemory` or a `slice_mut` of one",
    note = "for an ordinary slice, use the blocking `copy_to_slice`, or `register_host`"
)]
pub trait Destination<T>: sealed::Sealed {
    #[doc(hidden)]
    fn destination(&self) -> Span<'_>;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! operands {
    (read: $($read:ty),*; written: $($written:ty),*;) => {
        operands!(@sources $($read,)* $($written),*);
        $(impl<T> Destination<T> for $written {
            #[inline]
            fn destination(&self) -> Span<'_> {
                self.span()
            }
        })*
    };
    (@sources $($operand:ty),*) => {$(
        impl<T> sealed::Sealed for $operand {}

        impl<T> Source<T> for $operand {
            #[inline]
            fn source(&self) -> Span<'_> {
                self.span()
            }
        }
    )*};
}

operands! {
    read: &DeviceMemory<T>, DeviceSlice<'_, T>, &DeviceSlice<'_, T>, &DeviceSliceMut<'_, T>,
        &HostMemory<T>, HostSlice<'_, T>, &HostSlice<'_, T>, &HostSliceMut<'_, T>;
    written: &mut DeviceMemory<T>, DeviceSliceMut<'_, T>, &mut DeviceSliceMut<'_, T>,
        DeviceArc<T>, &DeviceArc<T>, &mut DeviceArc<T>, Variable<T>, &Variable<T>,
        &mut HostMemory<T>, HostSliceMut<'_, T>, &mut HostSliceMut<'_, T>;
}
