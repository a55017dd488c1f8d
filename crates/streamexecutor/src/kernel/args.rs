//! Which arguments each parameter takes.

use bytemuck::Pod;

use super::params::sealed::SealedTuple;
use super::params::{Bool, In, InOut, Param, ParamInfo, Signature};
use crate::order::{Bound, Span};
use crate::{DeviceArc, DeviceMemory, DeviceSlice, DeviceSliceMut, SharedMemory};

/// An argument for a kernel's parameter `P`.
///
/// | Parameter | Argument |
/// |---|---|
/// | a `Pod` type | a value of it |
/// | [`Bool`] | `bool` |
/// | [`In<T>`] | `&DeviceMemory<T>`, `DeviceSlice<T>`, a reference to either slice, or as below |
/// | [`InOut<T>`] | `&mut DeviceMemory<T>`, `DeviceSliceMut<T>` or `&mut` of it, `DeviceArc<T>` or a reference to it |
/// | [`SharedMemory<T>`] | `SharedMemory<T>`, or a reference to it |
#[diagnostic::on_unimplemented(
    message = "a kernel's parameter `{P}` cannot take `{Self}`",
    label = "wrong type of argument",
    note = "`In<T>` takes `&DeviceMemory<T>` or a slice, `InOut<T>` takes `&mut DeviceMemory<T>` \
            or a `slice_mut`, and a value must have exactly the parameter's type"
)]
pub trait Arg<P>: sealed::Sealed<P> {
    #[doc(hidden)]
    fn bind(&self) -> Bound<'_>;
}

/// A tuple with an [`Arg`] for each parameter of the signature `S`.
#[diagnostic::on_unimplemented(
    message = "the arguments `{Self}` do not fit a kernel whose parameters are `{S}`",
    label = "expected a tuple with one argument for each parameter",
    note = "a tuple of one is written `(x,)`"
)]
#[doc(alias = "PackedKernelArgumentArray")]
pub trait Args<S>: SealedTuple {
    #[doc(hidden)]
    fn bind(&self) -> impl AsRef<[Bound<'_>]>;
}

mod sealed {
    pub trait Sealed<P> {}
}

macro_rules! args {
    ($([$($generics:tt)*] $param:ty: $($arg:ty),+ => |$this:ident| $bound:expr;)*) => {
        $(args!(@each [$($generics)*] $param: $($arg),+ => |$this| $bound);)*
    };
    (@each $generics:tt $param:ty: $($arg:ty),+ => |$this:ident| $bound:expr) => {
        $(args!(@one $generics $param: $arg => |$this| $bound);)+
    };
    (@one [$($generics:tt)*] $param:ty: $arg:ty => |$this:ident| $bound:expr) => {
        impl<$($generics)*> sealed::Sealed<$param> for $arg {}

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Arg<$param> for $arg {
            #[inline]
            fn bind(&self) -> Bound<'_> {
                let $this = self;
                $bound
            }
        }
    };
}

args! {
    [T: Pod] T: T => |value| Bound::Value(bytemuck::bytes_of(value));
    [] Bool: bool => |value| Bound::Value(bytemuck::bytes_of(value));
    [T: Pod] In<T>:
        &DeviceMemory<T>, &mut DeviceMemory<T>, DeviceSlice<'_, T>, &DeviceSlice<'_, T>,
        DeviceSliceMut<'_, T>, &DeviceSliceMut<'_, T>, &mut DeviceSliceMut<'_, T>,
        DeviceArc<T>, &DeviceArc<T>, &mut DeviceArc<T>
        => |memory| Bound::Slice { span: memory.span(), len: memory.len(), writable: false };
    [T: Pod] InOut<T>:
        &mut DeviceMemory<T>, DeviceSliceMut<'_, T>, &mut DeviceSliceMut<'_, T>,
        DeviceArc<T>, &DeviceArc<T>, &mut DeviceArc<T>
        => |memory| Bound::Slice { span: memory.span(), len: memory.len(), writable: true };
    [T: Pod] SharedMemory<T>: SharedMemory<T>, &SharedMemory<T>
        => |shared| Bound::Shared { len: shared.len, size: size_of::<T>(), align: align_of::<T>() };
}

impl<'a, T: Pod> DeviceSlice<'a, T> {
    /// Borrows whatever a launch takes for an [`In<T>`], for a function that takes the same.
    pub fn of(memory: &'a impl Arg<In<T>>) -> Self {
        Self::new(span_of(memory.bind()))
    }
}

impl<'a, T: Pod> DeviceSliceMut<'a, T> {
    /// Borrows whatever a launch takes for an [`InOut<T>`], for a function that takes the same.
    pub fn of(memory: &'a mut impl Arg<InOut<T>>) -> Self {
        Self::new(span_of((*memory).bind()))
    }
}

fn span_of(memory: Bound<'_>) -> Span<'_> {
    let Bound::Slice { span, .. } = memory else {
        unreachable!("only slices fit these parameters")
    };
    span
}

macro_rules! tuples {
    () => { tuples!(@one); };
    ($first_param:ident $first_arg:ident $($param:ident $arg:ident)*) => {
        tuples!(@one $first_param $first_arg $($param $arg)*);
        tuples!($($param $arg)*);
    };
    (@one $($param:ident $arg:ident)*) => {
        impl<$($param),*> SealedTuple for ($($param,)*) {}

        impl<$($param: Param),*> Signature for ($($param,)*) {
            const PARAMS: &'static [ParamInfo] = &[$($param::INFO),*];
        }

        impl<$($param, $arg: Arg<$param>),*> Args<($($param,)*)> for ($($arg,)*) {
            #[inline]
            #[allow(non_snake_case)]
            fn bind(&self) -> impl AsRef<[Bound<'_>]> {
                let ($($arg,)*) = self;
                let bound: [Bound<'_>; _] = [$(Arg::bind($arg)),*];
                bound
            }
        }
    };
}

tuples!(
    P0 A0 P1 A1 P2 A2 P3 A3 P4 A4 P5 A5 P6 A6 P7 A7
    P8 A8 P9 A9 P10 A10 P11 A11 P12 A12 P13 A13 P14 A14 P15 A15
);
