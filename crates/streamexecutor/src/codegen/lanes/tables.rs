//! The macros that make an instruction set from tables of intrinsics.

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
