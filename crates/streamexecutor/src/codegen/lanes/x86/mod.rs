//! AVX2 and AVX-512, each as tables from operations to intrinsics.
//!
//! A gang of 32-bit lanes fills one register, and a gang of 64-bit lanes two.

/// Defines a register type from a table of intrinsics.
///
/// Its shape is `whole` or `halves`. The latter calls the `split_mask` and `join_masks` in scope.
macro_rules! register {
    (
        $name:ident($raw:ty) of $element:ident in $simd:ident, $shape:tt;
        splat: $splat:expr, select: $select:expr;
        $(unary: $($unary:ident = $unary_with:expr),*;)?
        binary: $($binary:ident = $binary_with:expr),*;
        $(mul_add: $mul_add:expr;)?
        compare: $($compare:ident = $compare_with:expr),*;
    ) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name($raw);

        impl Register<$simd> for $name {
            type Element = $element;

            #[inline(always)]
            unsafe fn splat(value: $element) -> Self {
                // SAFETY: the caller vouches for the processor.
                unsafe { register!(@splat $shape $splat(value)) }
            }

            #[inline(always)]
            fn select(mask: <$simd as Backend>::Mask, yes: Self, no: Self) -> Self {
                // SAFETY: the operands exist, so the processor has the instruction set.
                unsafe { register!(@select $shape $select, mask, yes, no) }
            }

            $($(register!(@method $shape $unary, $unary_with,);)*)?
            $(register!(@method $shape $binary, $binary_with, other);)*
            $(register!(@method $shape mul_add, $mul_add, factor addend);)?

            $(#[inline(always)]
            fn $compare(self, other: Self) -> <$simd as Backend>::Mask {
                // SAFETY: the operands exist, so the processor has the instruction set.
                Truths(unsafe { register!(@compare $shape $compare_with, self, other) })
            })*
        }
    };
    (@method $shape:tt $name:ident, $with:expr, $($operand:ident)*) => {
        #[inline(always)]
        fn $name(self $(, $operand: Self)*) -> Self {
            // SAFETY: the operands exist, so the processor has the instruction set.
            Self(unsafe { register!(@apply $shape $with, self $($operand)*) })
        }
    };
    (@apply whole $with:expr, $($operand:ident)*) => { $with($($operand.0),*) };
    (@apply halves $with:expr, $($operand:ident)*) => {
        [$with($($operand.0[0]),*), $with($($operand.0[1]),*)]
    };
    (@splat whole $raw:expr) => { Self($raw) };
    (@splat halves $raw:expr) => {{
        let half = $raw;
        Self([half, half])
    }};
    (@select whole $with:expr, $mask:ident, $yes:ident, $no:ident) => {
        Self($with($mask.0, $no.0, $yes.0))
    };
    (@select halves $with:expr, $mask:ident, $yes:ident, $no:ident) => {{
        let [low, high] = split_mask($mask.0);
        Self([$with(low, $no.0[0], $yes.0[0]), $with(high, $no.0[1], $yes.0[1])])
    }};
    (@compare whole $with:expr, $a:ident, $b:ident) => { $with($a.0, $b.0) };
    (@compare halves $with:expr, $a:ident, $b:ident) => {
        join_masks(register!(@apply halves $with, $a $b))
    };
}

/// Returns `$value` converted from `T` to `U`, if the table has a row for those types.
macro_rules! conversions {
    ($value:ident: $($from:ident => $to:ident: |$raw:tt: $raw_type:ty| $converted:expr;)*) => {$(
        if const { is::<T, $from>() && is::<U, $to>() } {
            // SAFETY: `$value` exists, so the processor has the instruction set, and every bit
            // pattern is a valid register.
            return unsafe {
                let $raw: $raw_type = reinterpret($value);
                reinterpret($converted)
            };
        }
    )*};
}

/// Gives functions the target features of an instruction set, as `Isa::is_supported` lists them.
macro_rules! features {
    (avx2 $($function:item)*) => {$(
        #[inline]
        #[target_feature(enable = "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt")]
        $function
    )*};
    (avx512 $($function:item)*) => {
        features! { avx2 $(
            #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl")]
            $function
        )* }
    };
}

mod avx2;
mod avx2_memory;
mod avx512;
mod avx512_memory;
mod pair;
mod strips;

use std::arch::x86_64::{
    _MM_FROUND_NO_EXC, _MM_FROUND_TO_NEAREST_INT, _MM_FROUND_TO_NEG_INF, _MM_FROUND_TO_POS_INF,
    _MM_FROUND_TO_ZERO,
};

pub use avx2::Avx2;
pub use avx512::Avx512;
pub use pair::Avx2Pair;

const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;
const DOWN: i32 = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;
const UP: i32 = _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC;
const INWARD: i32 = _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC;
