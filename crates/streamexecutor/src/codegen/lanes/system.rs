//! The functions of the C library that lanes fall back on.
//!
//! MinGW's `fma` and `round` round twice, and its others lose digits, so there the crate `libm` stands in.

const IS_MINGW: bool = cfg!(all(windows, target_env = "gnu"));

macro_rules! functions {
    ($($name:ident($($operand:ident),*) = $ty:ident::$method:ident;)*) => {$(
        #[inline(always)]
        pub fn $name($($operand: $ty),*) -> $ty {
            if IS_MINGW { libm::$name($($operand),*) } else { $ty::$method($($operand),*) }
        }
    )*};
}

functions! {
    fmaf(a, b, c) = f32::mul_add;
    fma(a, b, c) = f64::mul_add;
    roundf(a) = f32::round;
    round(a) = f64::round;
    sin(angle) = f64::sin;
    cos(angle) = f64::cos;
    tan(angle) = f64::tan;
    pow(base, power) = f64::powf;
}
