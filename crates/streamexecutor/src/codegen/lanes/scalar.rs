//! The operations on values that are the same in every lane.
//!
//! Each gives what the Rust method of its name gives in a release build. Shifts mask their amount.
//! Integer division never traps: a zero divisor gives any value.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

use half::{bf16, f16};

use super::Lane;
use super::vector::reinterpret;

pub(super) use sealed::{Native, Operations};

/// Declares each operation as a method that a type may lack, and as a free function.
macro_rules! operations {
    ($($name:ident($($operand:ident),*) -> $result:ty;)*) => {
        mod sealed {
            use super::super::lane::{Lane, Sealed};

            /// Implements [`Operations`] for every lane type, away from the names that users see.
            pub struct Native;

            pub trait Operations<T> {
                fn widen(a: T) -> T::LaneWide where T: Sealed;
                fn narrow(a: T::LaneWide) -> T where T: Sealed;
                fn cast<U: Lane>(a: T) -> U;
                fn from_u64(a: u64) -> T;
                fn from_i64(a: i64) -> T;
                fn from_f32(a: f32) -> T;
                fn from_f64(a: f64) -> T;
                $(fn $name($($operand: T),*) -> $result {
                    let _ = ($($operand,)*);
                    unreachable!("{} has no `{}`", std::any::type_name::<T>(), stringify!($name))
                })*
            }
        }

        $(
            #[doc = concat!("The operation `", stringify!($name), "`.")]
            #[inline(always)]
            pub fn $name<T: Lane>($($operand: T),*) -> $result {
                T::LaneOperations::$name($($operand),*)
            }
        )*
    };
}

operations! {
    neg(a) -> T; not(a) -> T; abs(a) -> T;
    count_ones(a) -> T; leading_zeros(a) -> T; trailing_zeros(a) -> T;
    reverse_bits(a) -> T; swap_bytes(a) -> T;
    sqrt(a) -> T; floor(a) -> T; ceil(a) -> T; trunc(a) -> T;
    round(a) -> T; round_ties_even(a) -> T;
    add(a, b) -> T; sub(a, b) -> T; mul(a, b) -> T; div(a, b) -> T; rem(a, b) -> T;
    and(a, b) -> T; or(a, b) -> T; xor(a, b) -> T; shl(a, b) -> T; shr(a, b) -> T;
    min(a, b) -> T; max(a, b) -> T; saturating_add(a, b) -> T; saturating_sub(a, b) -> T;
    copysign(a, b) -> T; mul_add(a, b, c) -> T;
    eq(a, b) -> bool; ne(a, b) -> bool;
    lt(a, b) -> bool; le(a, b) -> bool; gt(a, b) -> bool; ge(a, b) -> bool;
    is_zero_divisor(b) -> bool; division_overflows(a, b) -> bool;
}

/// Defines methods whose operands are all `$ty`.
macro_rules! define {
    ($ty:ty => $result:ty: $($name:ident($($operand:ident),*) = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name($($operand: $ty),*) -> $result {
            $body
        }
    )*};
}

/// What integers and floats do alike. Casts go through `$via`, which holds every `$ty` exactly.
macro_rules! number {
    ($ty:ty, $via:ty, $from:ident) => {
        define! { $ty => <$ty as super::lane::Sealed>::LaneWide: widen(a) = a as _; }
        define! { <$ty as super::lane::Sealed>::LaneWide => $ty: narrow(a) = a as _; }
        define! { u64 => $ty: from_u64(a) = a as _; }
        define! { i64 => $ty: from_i64(a) = a as _; }
        define! { f32 => $ty: from_f32(a) = a as _; }
        define! { f64 => $ty: from_f64(a) = a as _; }
        define! { $ty => bool:
            eq(a, b) = a == b; ne(a, b) = a != b;
            lt(a, b) = a < b; le(a, b) = a <= b; gt(a, b) = a > b; ge(a, b) = a >= b;
        }

        #[inline(always)]
        fn cast<U: Lane>(a: $ty) -> U {
            U::LaneOperations::$from(a as $via)
        }
    };
}

macro_rules! integers {
    ($via:ty, $from:ident: $($ty:ty)*) => {$(
        impl Operations<$ty> for Native {
            number!($ty, $via, $from);
            define! { $ty => $ty:
                min(a, b) = a.min(b);
                max(a, b) = a.max(b);
                neg(a) = a.wrapping_neg();
                not(a) = !a;
                abs(a) = a.abs_diff(0) as _;
                count_ones(a) = a.count_ones() as _;
                leading_zeros(a) = a.leading_zeros() as _;
                trailing_zeros(a) = a.trailing_zeros() as _;
                reverse_bits(a) = a.reverse_bits();
                swap_bytes(a) = a.swap_bytes();
                add(a, b) = a.wrapping_add(b);
                sub(a, b) = a.wrapping_sub(b);
                mul(a, b) = a.wrapping_mul(b);
                div(a, b) = if b == 0 { 0 } else { a.wrapping_div(b) };
                rem(a, b) = if b == 0 { 0 } else { a.wrapping_rem(b) };
                and(a, b) = a & b;
                or(a, b) = a | b;
                xor(a, b) = a ^ b;
                shl(a, b) = a.wrapping_shl(b as u32);
                shr(a, b) = a.wrapping_shr(b as u32);
                saturating_add(a, b) = a.saturating_add(b);
                saturating_sub(a, b) = a.saturating_sub(b);
            }
            define! { $ty => bool:
                is_zero_divisor(b) = b == 0;
                division_overflows(a, b) = <$ty>::MIN != 0 && a == <$ty>::MIN && b == !0;
            }
        }
    )*};
}

integers!(u64, from_u64: u8 u16 u32 u64 usize);
integers!(i64, from_i64: i8 i16 i32 i64 isize);

/// Whether Rust's `min` and `max` give NaN for a signalling one, where vectors give the other operand.
const KEEPS_SIGNALLING: bool = cfg!(target_arch = "aarch64");

macro_rules! floats {
    ($($ty:ident, $from:ident, $fma:ident, $round:ident;)*) => {$(
        impl Operations<$ty> for Native {
            number!($ty, $ty, $from);
            define! { $ty => $ty:
                min(a, b) = if KEEPS_SIGNALLING { if b.is_nan() || a < b { a } else { b } } else { a.min(b) };
                max(a, b) = if KEEPS_SIGNALLING { if b.is_nan() || a > b { a } else { b } } else { a.max(b) };
                neg(a) = -a;
                abs(a) = a.abs();
                sqrt(a) = a.sqrt();
                floor(a) = a.floor();
                ceil(a) = a.ceil();
                trunc(a) = a.trunc();
                round(a) = super::system::$round(a);
                round_ties_even(a) = a.round_ties_even();
                add(a, b) = a + b;
                sub(a, b) = a - b;
                mul(a, b) = a * b;
                div(a, b) = a / b;
                rem(a, b) = a % b;
                and(a, b) = $ty::from_bits(a.to_bits() & b.to_bits());
                or(a, b) = $ty::from_bits(a.to_bits() | b.to_bits());
                xor(a, b) = $ty::from_bits(a.to_bits() ^ b.to_bits());
                copysign(a, b) = a.copysign(b);
                mul_add(a, b, c) = super::system::$fma(a, b, c);
            }
            define! { $ty => bool:
                is_zero_divisor(_b) = false;
                division_overflows(_a, _b) = false;
            }
        }
    )*};
}

floats!(f32, from_f32, fmaf, roundf; f64, from_f64, fma, round;);

macro_rules! halves {
    ($($ty:ident)*) => {$(
        impl Operations<$ty> for Native {
            define! { $ty => i32: widen(a) = a.to_bits().into(); }
            define! { i32 => $ty: narrow(a) = $ty::from_bits(a as u16); }
            define! { u64 => $ty: from_u64(a) = $ty::from_f32(a as f32); }
            define! { i64 => $ty: from_i64(a) = $ty::from_f32(a as f32); }
            define! { f32 => $ty: from_f32(a) = $ty::from_f32(a); }
            define! { f64 => $ty: from_f64(a) = $ty::from_f32(a as f32); }

            #[inline(always)]
            fn cast<U: Lane>(a: $ty) -> U {
                if const { super::lane::is::<$ty, U>() } {
                    bitcast(a)
                } else {
                    U::LaneOperations::from_f32(a.to_f32())
                }
            }
        }
    )*};
}

halves!(f16 bf16);

/// The upper half of the product.
#[inline(always)]
pub fn mul_high(a: u32, b: u32) -> u32 {
    ((u64::from(a) * u64::from(b)) >> 32) as u32
}

/// [`rem`], for a dividend that is seldom twice the divisor, as a wrapped index is.
#[inline(always)]
pub fn wrapped<T: Lane>(a: T, b: T) -> T {
    let once = if lt(a, b) { a } else { sub(a, b) };
    let is_natural = ge(a, T::zeroed()) && gt(b, T::zeroed());
    if is_natural && lt(once, b) { once } else { rem(a, b) }
}

/// `a as U`. The 16-bit floats convert by way of `f32`.
#[inline(always)]
pub fn cast<T: Lane, U: Lane>(a: T) -> U {
    T::LaneOperations::cast(a)
}

/// The same bits as another type of the same size.
#[inline(always)]
pub fn bitcast<T: Lane, U: Lane>(a: T) -> U {
    // SAFETY: both types are `Pod`.
    unsafe { reinterpret(a) }
}

/// Evaluates `$body` with `$cell` as the atomic integer of `$ty`'s size at `$ptr`.
macro_rules! with_atomic {
    ($ty:ty, $ptr:expr, |$cell:ident| $body:expr) => {
        with_atomic!($ty, $ptr, $cell, $body, AtomicU8 AtomicU16 AtomicU32 AtomicU64)
    };
    ($ty:ty, $ptr:expr, $cell:ident, $body:expr, $($atomic:ident)*) => {
        $(if const { size_of::<$ty>() == size_of::<$atomic>() } {
            let $cell = &*$ptr.cast::<$atomic>();
            $body
        } else)* {
            unreachable!()
        }
    };
}
pub(super) use with_atomic;

/// Reads an element. With `RACY` it is a relaxed atomic load.
///
/// # Safety
///
/// `ptr` is aligned and valid for reading an initialised `T`. Other threads may write it only with
/// `RACY`, and only through this module's `RACY` operations.
#[inline(always)]
pub unsafe fn load<T: Lane, const RACY: bool>(ptr: *const u8) -> T {
    // SAFETY: the caller's contract, and each atomic integer is aligned to its size, as `T` is.
    unsafe {
        if RACY { with_atomic!(T, ptr, |cell| bitcast(cell.load(Relaxed))) } else { *ptr.cast() }
    }
}

/// Writes an element. With `RACY` it is a relaxed atomic store.
///
/// # Safety
///
/// `ptr` is aligned and valid for writing a `T`. Other threads may access it only with `RACY`, and
/// only through this module's `RACY` operations.
#[inline(always)]
pub unsafe fn store<T: Lane, const RACY: bool>(ptr: *mut u8, value: T) {
    // SAFETY: the caller's contract, and each atomic integer is aligned to its size, as `T` is.
    unsafe {
        if RACY {
            with_atomic!(T, ptr, |cell| cell.store(bitcast(value), Relaxed));
        } else {
            *ptr.cast() = value;
        }
    }
}
