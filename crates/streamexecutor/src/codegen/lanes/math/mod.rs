//! Transcendental functions.
//!
//! Each reduces its argument to a short interval and evaluates a polynomial there. The
//! coefficients, lowest power first, are Remez or Chebyshev fits.
//! A lane's result never depends on its neighbours. Instruction sets may differ
//! in the last bits.

mod error_function;
mod exponential;
mod fast;
mod logarithm;
mod power;
mod real;
mod trigonometry;

use super::backend::Simd;
use super::lane::is;
use super::{Lane, V};

/// Defines methods from an implementation for both float types.
macro_rules! functions {
    ($($name:ident($($other:ident)?) in $module:ident,)*) => {$(
        #[doc = concat!("The float method `", stringify!($name), "` in each lane.")]
        #[inline(always)]
        pub fn $name(self $(, $other: Self)?) -> Self {
            if const { is::<T, f32>() } {
                functions!(@call f32, $module $name, self $($other)?).retype()
            } else {
                functions!(@call f64, $module $name, self $($other)?).retype()
            }
        }
    )*};
    (@call $ty:ident, $module:ident $name:ident, $a:ident) => {
        $a.retype::<$ty>().outlined(#[inline(always)] |a| $module::$name(a))
    };
    (@call $ty:ident, $module:ident $name:ident, $a:ident $b:ident) => {
        $a.retype::<$ty>()
            .outlined_with($b.retype(), #[inline(always)] |(a, b)| $module::$name(a, b))
    };
}

impl<T: Lane, S: Simd> V<T, S> {
    functions! {
        exp() in exponential, exp2() in exponential, exp_m1() in exponential,
        sinh() in exponential, cosh() in exponential, tanh() in exponential,
        ln() in logarithm, log2() in logarithm, log10() in logarithm, ln_1p() in logarithm,
        cbrt() in power, powf(power) in power, hypot(other) in power,
        sin() in trigonometry, cos() in trigonometry, tan() in trigonometry,
        asin() in trigonometry, acos() in trigonometry, atan() in trigonometry,
        atan2(x) in trigonometry,
        erf() in error_function, erfc() in error_function,
    }
}
