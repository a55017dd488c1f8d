//! Lending slices to a device for the length of a closure.

use bytemuck::Pod;

use super::loan::{Lender, Loan};
use super::{DeviceSlice, DeviceSliceMut};
use crate::{Device, Result};

impl Device {
    /// Lends slices to the device for the length of `work`, which queues work on them.
    ///
    /// The host uses them where they are, except within a callback. Other devices get copies, and
    /// mutable slices are copied back. When `work` returns or panics, this waits for all the work on
    /// them, of any stream. A graph that recorded them is refused from then on.
    ///
    /// ```
    /// let device = streamexecutor::Device::best()?;
    /// let stream = device.create_stream()?;
    /// let (from, mut to) = (vec![1, 2], [0; 3]);
    /// device.lend((&from, &mut to[1..]), |(from, to)| stream.copy(from, to))?;
    /// assert_eq!(to, [0, 1, 2]);
    /// # Ok::<(), streamexecutor::Error>(())
    /// ```
    ///
    /// What is lent cannot leave the closure, and a shared slice cannot be written:
    ///
    /// ```compile_fail
    /// let escaped = streamexecutor::Device::best()?.lend(&[1], |lent| Ok(lent))?;
    /// # Ok::<(), streamexecutor::Error>(())
    /// ```
    ///
    /// ```compile_fail,E0277
    /// let device = streamexecutor::Device::best()?;
    /// device.lend(&[1], |lent| device.create_stream()?.fill(lent, 2).map(drop))?;
    /// # Ok::<(), streamexecutor::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// That of `work`, or else a `Fault` if one spoilt a mutable slice. That slice then holds a mix
    /// of its old values and of what the work wrote. The others hold their results.
    #[doc(alias("borrow", "scope", "zero-copy"))]
    pub fn lend<L: Lend, R>(
        &self,
        data: L,
        work: impl FnOnce(L::Lent<'_>) -> Result<R>,
    ) -> Result<R> {
        // SAFETY: the loans stay in this frame. The closure gets only slices that borrow them.
        let lender = unsafe { Lender::new(self) };
        let mut loans = data.open(&lender).map_err(|error| error.during("lend"))?;
        let result = work(L::lent(&mut loans, &lender));
        let ended = L::end(&mut loans, &lender).map_err(|error| error.during("lend"));
        result.and_then(|value| ended.map(|()| value))
    }
}

/// What [`Device::lend`] takes.
///
/// | Given | The closure gets |
/// |---|---|
/// | `&[T]`, `&Vec<T>`, `&[T; N]` | [`DeviceSlice<T>`] |
/// | `&mut` of the same | [`DeviceSliceMut<T>`] |
/// | with the feature `ndarray`: a view, or a reference to an array | the same, in row-major order, and the shape |
/// | a tuple of up to 12 of these, or a `Vec` of them | a tuple or a `Vec` of those |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be lent to a device",
    label = "expected `&[T]`, `&mut [T]` or a tuple of them, where `T` is `Pod`"
)]
pub trait Lend: sealed::Sealed {
    /// What the closure gets.
    type Lent<'a>;
    #[doc(hidden)]
    type Loans;

    #[doc(hidden)]
    fn open(self, lender: &Lender<'_>) -> Result<Self::Loans>;
    #[doc(hidden)]
    fn lent<'a>(loans: &'a mut Self::Loans, lender: &Lender<'_>) -> Self::Lent<'a>;
    /// Ends every loan, and gives the first error.
    #[doc(hidden)]
    fn end(loans: &mut Self::Loans, lender: &Lender<'_>) -> Result<()>;
}

pub(super) mod sealed {
    pub trait Sealed {}
}

macro_rules! slices {
    ($([$($generics:tt)*] $elements:ty;)*) => {$(
        slices!(@one [$($generics)*] &'v $elements, DeviceSlice, share, slice);
        slices!(@one [$($generics)*] &'v mut $elements, DeviceSliceMut, share_mut, slice_mut);
    )*};
    (@one [$($generics:tt)*] $data:ty, $lent:ident, $share:ident, $slice:ident) => {
        impl<'v, T: Pod, $($generics)*> sealed::Sealed for $data {}

        impl<'v, T: Pod, $($generics)*> Lend for $data {
            type Lent<'a> = $lent<'a, T>;
            type Loans = Loan<'v>;

            fn open(self, lender: &Lender<'_>) -> Result<Loan<'v>> {
                lender.$share::<T>(self)
            }

            fn lent<'a>(loan: &'a mut Loan<'v>, _: &Lender<'_>) -> $lent<'a, T> {
                loan.$slice()
            }

            fn end(loan: &mut Loan<'v>, _: &Lender<'_>) -> Result<()> {
                loan.end()
            }
        }
    };
}

slices! {
    [] [T];
    [] Vec<T>;
    [const N: usize] [T; N];
}

impl<L: Lend> sealed::Sealed for Vec<L> {}

impl<L: Lend> Lend for Vec<L> {
    type Lent<'a> = Vec<L::Lent<'a>>;
    type Loans = Vec<L::Loans>;

    fn open(self, lender: &Lender<'_>) -> Result<Self::Loans> {
        self.into_iter().map(|data| data.open(lender)).collect()
    }

    fn lent<'a>(loans: &'a mut Self::Loans, lender: &Lender<'_>) -> Self::Lent<'a> {
        loans.iter_mut().map(|loan| L::lent(loan, lender)).collect()
    }

    fn end(loans: &mut Self::Loans, lender: &Lender<'_>) -> Result<()> {
        let ends: Vec<_> = loans.iter_mut().map(|loan| L::end(loan, lender)).collect();
        ends.into_iter().collect()
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        tuples!(@one $first $($rest)*);
        tuples!($($rest)*);
    };
    (@one $($part:ident)*) => {
        impl<$($part: Lend),*> sealed::Sealed for ($($part,)*) {}

        #[allow(non_snake_case)]
        #[diagnostic::do_not_recommend]
        impl<$($part: Lend),*> Lend for ($($part,)*) {
            type Lent<'a> = ($($part::Lent<'a>,)*);
            type Loans = ($($part::Loans,)*);

            fn open(self, lender: &Lender<'_>) -> Result<Self::Loans> {
                let ($($part,)*) = self;
                Ok(($($part.open(lender)?,)*))
            }

            fn lent<'a>(($($part,)*): &'a mut Self::Loans, lender: &Lender<'_>) -> Self::Lent<'a> {
                ($($part::lent($part, lender),)*)
            }

            fn end(($($part,)*): &mut Self::Loans, lender: &Lender<'_>) -> Result<()> {
                Ok(())$(.and($part::end($part, lender)))*
            }
        }
    };
}

tuples!(A B C D E F G H I J K L);
