//! The bounds of generic kernels.

use half::{bf16, f16};

use crate::codegen::lanes::Lane;
use sealed::{Arithmetic, Real, Wide};

/// An integer of up to 64 bits, `f32` or `f64`.
///
/// A `T: Scalar` has `+ - * / %` with their assignments, comparisons, and the methods `min`, `max`,
/// `clamp` and `abs` (which wraps, and leaves an unsigned integer as it is). An iterator of `T` or
/// `&T` has `sum` and `product`.
///
/// ```
/// use streamexecutor::Scalar;
///
/// fn relu<T: Scalar>(x: T) -> T {
///     x.max(T::ZERO)
/// }
/// assert_eq!(relu(-3), 0);
/// assert_eq!(relu(300.5_f32).cast::<u8>(), 255);
/// ```
pub trait Scalar: Lane + Arithmetic {
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The least finite value.
    const MIN: Self;
    /// The greatest finite value.
    const MAX: Self;

    /// Converts as `as` does.
    #[inline]
    fn cast<U: Scalar>(self) -> U {
        U::narrow(self.widen())
    }
}

/// `f32` or `f64`.
///
/// Beyond what [`Scalar`] gives, a `T: Float` has negation and these methods of `f32`: `sqrt`,
/// `cbrt`, `recip`, `mul_add`, `floor`, `ceil`, `trunc`, `round`, `round_ties_even`, `fract`,
/// `signum`, `copysign`, `exp`, `exp2`, `exp_m1`, `ln`, `log2`, `log10`, `ln_1p`, `powf`, `powi`,
/// `hypot`, `sin`, `cos`, `sin_cos`, `tan`, `asin`, `acos`, `atan`, `atan2`, `sinh`, `cosh`, `tanh`,
/// `is_nan`, `is_finite` and `is_infinite`. Write other constants as `0.5_f32.cast::<T>()`.
pub trait Float: Scalar + Real {
    /// Positive infinity.
    const INFINITY: Self;
    /// Negative infinity.
    const NEG_INFINITY: Self;
    /// Not a number.
    const NAN: Self;
    /// The step from one to the next greater value.
    const EPSILON: Self;
    /// The least positive normal value.
    const MIN_POSITIVE: Self;

    /// The error function.
    ///
    /// The standard library has an unstable method of this name, so outside a `#[kernels]` module
    /// rustc warns of `x.erf()` on an `f32` or `f64`. It does not warn of `Float::erf(x)`.
    ///
    /// ```
    /// use streamexecutor::{Float, Scalar};
    ///
    /// fn gelu<T: Float>(x: T) -> T {
    ///     let scaled = x * std::f64::consts::FRAC_1_SQRT_2.cast::<T>();
    ///     0.5_f32.cast::<T>() * x * (T::ONE + scaled.erf())
    /// }
    /// assert!((gelu(1.0_f32) - 0.841_344_7).abs() < 1e-6);
    /// assert_eq!(Float::erf(f64::NEG_INFINITY), -1.0);
    /// ```
    #[doc(alias = "erff")]
    #[inline]
    fn erf(self) -> Self {
        libm::erf(self.cast()).cast()
    }

    /// `1 - erf(self)`, which stays accurate where [`erf`](Self::erf) is close to 1.
    ///
    /// ```
    /// use streamexecutor::Float;
    ///
    /// assert_eq!(1.0 - Float::erf(5.0_f32), 0.0);
    /// assert_eq!(Float::erfc(5.0_f32), 1.537_459_8e-12);
    /// ```
    #[doc(alias = "erfcf")]
    #[inline]
    fn erfc(self) -> Self {
        libm::erfc(self.cast()).cast()
    }
}

/// `f32`, [`f16`](struct@f16) or [`bf16`]: a format that is stored as it is and computed as `f32`.
///
/// ```
/// use streamexecutor::{FloatStorage, half::f16};
///
/// fn halve<W: FloatStorage>(weight: W) -> W {
///     W::from_f32(weight.to_f32() * 0.5)
/// }
/// assert_eq!(halve(f16::from_f32(3.0)).to_f32(), halve(3.0_f32));
/// ```
pub trait FloatStorage: Lane + std::fmt::Debug + std::fmt::Display + Default {
    /// Converts exactly.
    fn to_f32(self) -> f32;
    /// Rounds to the nearest value, with ties to even.
    fn from_f32(value: f32) -> Self;
}

/// These traits hold the methods that share a name with one of `Ord`'s or of a number's own. A bound
/// reaches them, but no import does, so `i.min(j)` on a `usize` does not become ambiguous.
pub(crate) mod sealed {
    use std::fmt::{Debug, Display, LowerExp};
    use std::iter::{Product, Sum};
    use std::ops::{
        Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign,
    };

    /// Holds any scalar exactly.
    pub enum Wide {
        Integer(i128),
        Float(f64),
    }

    #[allow(missing_docs, reason = "described on `Scalar`")]
    #[diagnostic::on_unimplemented(
        message = "kernels have this method only for a `{Self}: Scalar`"
    )]
    pub trait Arithmetic:
        Copy
        + Debug
        + Display
        + LowerExp
        + Default
        + PartialOrd
        + Add<Output = Self>
        + Sub<Output = Self>
        + Mul<Output = Self>
        + Div<Output = Self>
        + Rem<Output = Self>
        + AddAssign
        + SubAssign
        + MulAssign
        + DivAssign
        + RemAssign
        + Sum
        + Product
        + for<'a> Sum<&'a Self>
        + for<'a> Product<&'a Self>
    {
        #[doc(hidden)]
        fn widen(self) -> Wide;
        #[doc(hidden)]
        fn narrow(wide: Wide) -> Self;
        fn min(self, other: Self) -> Self;
        fn max(self, other: Self) -> Self;
        fn clamp(self, min: Self, max: Self) -> Self;
        fn abs(self) -> Self;
    }

    macro_rules! real {
        ($($($name:ident)* : $arguments:tt -> $output:ty;)*) => {
            #[allow(missing_docs, reason = "described on `Float`")]
            #[diagnostic::on_unimplemented(message = "kernels have this method only for a `{Self}: Float`")]
            pub trait Real: Neg<Output = Self> + Copy {
                $($(real!(@declare $name $arguments $output);)*)*
            }
            impl Real for f32 {
                $($(real!(@forward $name $arguments $output);)*)*
            }
            impl Real for f64 {
                $($(real!(@forward $name $arguments $output);)*)*
            }
        };
        (@declare $name:ident ($($argument:ident: $ty:ty),*) $output:ty) => {
            fn $name(self, $($argument: $ty),*) -> $output;
        };
        (@forward $name:ident ($($argument:ident: $ty:ty),*) $output:ty) => {
            #[inline]
            fn $name(self, $($argument: $ty),*) -> $output {
                Self::$name(self, $($argument),*)
            }
        };
    }

    real! {
        sqrt cbrt recip floor ceil trunc round round_ties_even fract signum: () -> Self;
        exp exp2 exp_m1 ln log2 log10 ln_1p sin cos tan asin acos atan sinh cosh tanh: () -> Self;
        copysign powf hypot atan2: (other: Self) -> Self;
        is_nan is_finite is_infinite: () -> bool;
        mul_add: (a: Self, b: Self) -> Self;
        powi: (n: i32) -> Self;
        sin_cos: () -> (Self, Self);
    }
}

macro_rules! scalars {
    ($wide:ident, $order:ident, $abs:expr, $($ty:ident)*) => {$(
        impl Scalar for $ty {
            const ZERO: Self = 0 as $ty;
            const ONE: Self = 1 as $ty;
            const MIN: Self = $ty::MIN;
            const MAX: Self = $ty::MAX;
        }

        impl Arithmetic for $ty {
            #[inline]
            fn widen(self) -> Wide {
                Wide::$wide(self as _)
            }

            #[inline]
            fn narrow(wide: Wide) -> Self {
                match wide {
                    Wide::Integer(value) => value as $ty,
                    Wide::Float(value) => value as $ty,
                }
            }

            #[inline]
            fn min(self, other: Self) -> Self {
                $order::min(self, other)
            }

            #[inline]
            fn max(self, other: Self) -> Self {
                $order::max(self, other)
            }

            #[inline]
            fn clamp(self, min: Self, max: Self) -> Self {
                $order::clamp(self, min, max)
            }

            #[inline]
            fn abs(self) -> Self {
                $abs(self)
            }
        }
    )*};
}

scalars!(Integer, Ord, std::convert::identity, u8 u16 u32 u64 usize);
scalars!(Integer, Ord, Self::wrapping_abs, i8 i16 i32 i64 isize);
scalars!(Float, Self, Self::abs, f32 f64);

macro_rules! floats {
    ($($ty:ident)*) => {$(
        impl Float for $ty {
            const INFINITY: Self = $ty::INFINITY;
            const NEG_INFINITY: Self = $ty::NEG_INFINITY;
            const NAN: Self = $ty::NAN;
            const EPSILON: Self = $ty::EPSILON;
            const MIN_POSITIVE: Self = $ty::MIN_POSITIVE;
        }
    )*};
}

floats!(f32 f64);

macro_rules! storage {
    ($($ty:ident: $to:expr, $from:expr;)*) => {$(
        impl FloatStorage for $ty {
            #[inline]
            fn to_f32(self) -> f32 {
                $to(self)
            }

            #[inline]
            fn from_f32(value: f32) -> Self {
                $from(value)
            }
        }
    )*};
}

storage! {
    f32: std::convert::identity, std::convert::identity;
    f16: f16::to_f32, f16::from_f32;
    bf16: bf16::to_f32, bf16::from_f32;
}

#[cfg(test)]
mod tests {
    use super::Scalar;

    #[test]
    fn cast_is_the_as_operator() {
        assert_eq!((-1_i8).cast::<u64>(), u64::MAX);
        assert_eq!(u64::MAX.cast::<i16>(), -1);
        assert_eq!(f32::NAN.cast::<i32>(), 0);
        assert_eq!((-1e30_f64).cast::<i32>(), i32::MIN);
        // Going through `f64` would round twice and land on the even neighbour below.
        let just_above_a_tie = (1_u64 << 60) + (1 << 36) + 1;
        assert_eq!(just_above_a_tie.cast::<f32>(), just_above_a_tie as f32);
    }

    #[test]
    fn a_scalar_bound_gives_sums_and_products() {
        fn totals<T: Scalar>(x: [T; 3]) -> [T; 4] {
            [x.iter().sum(), x.into_iter().sum(), x.iter().product(), x.into_iter().product()]
        }
        assert_eq!(totals([2_u8, 3, 4]), [9, 9, 24, 24]);
        assert_eq!(totals([0.5, -3.0, 4.0]), [1.5, 1.5, -6.0, -6.0]);
    }
}
