//! The numbers that matrices are multiplied in.

use streamexecutor::bytemuck::Pod;
use streamexecutor::half::{bf16, f16};
use streamexecutor::{Float, Scalar};

/// An element of a matrix in a product: `f32`, `f16` or `bf16`, which may be mixed, or `f64`.
pub trait Element: Pod + Send + Sync + sealed::Sealed {
    /// What products are added up in: `f64` for `f64`, and `f32` for the others.
    type Sum: Float + Element<Sum = Self::Sum>;

    /// What stands for it in a kernel, where no bound covers both the halves and `f64`.
    #[doc(hidden)]
    type Bits: Scalar;

    #[doc(hidden)]
    const FORMAT: Format;

    #[doc(hidden)]
    fn to_sum(self) -> Self::Sum;

    #[doc(hidden)]
    fn from_sum(sum: Self::Sum) -> Self;
}

/// Which type an [`Element`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    F16,
    Bf16,
    F32,
    F64,
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! elements {
    ($($ty:ident $format:ident $sum:ident $bits:ident $to_sum:expr, $from_sum:expr;)*) => {$(
        impl sealed::Sealed for $ty {}

        impl Element for $ty {
            type Sum = $sum;
            type Bits = $bits;
            const FORMAT: Format = Format::$format;

            #[inline(always)]
            fn to_sum(self) -> $sum {
                $to_sum(self)
            }

            #[inline(always)]
            fn from_sum(sum: $sum) -> Self {
                $from_sum(sum)
            }
        }
    )*};
}

elements! {
    f16 F16 f32 u16 f16::to_f32, f16::from_f32;
    bf16 Bf16 f32 i16 bf16::to_f32, bf16::from_f32;
    f32 F32 f32 f32 f32::from, f32::from;
    f64 F64 f64 f64 f64::from, f64::from;
}
