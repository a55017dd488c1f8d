//! Tests of whether a guess about a gang's integers holds. Each is given the first lane of a ramp.

use crate::codegen::lanes::{Lane, Simd, scalar};

/// The last lane.
#[inline(always)]
pub fn last<T: Lane, S: Simd>(first: T, stride: i64) -> T {
    scalar::add(first, scalar::cast(stride * (S::LANES as i64 - 1)))
}

/// Whether it stays within its type.
#[inline(always)]
pub fn is_unwrapped<T: Lane, S: Simd>(first: T, stride: i64) -> bool {
    let reach = stride.unsigned_abs() * (S::LANES as u64 - 1);
    let last = last::<T, S>(first, stride);
    let is_short = size_of::<T>() == 8 || reach < 1 << (8 * size_of::<T>());
    is_short && if stride < 0 { scalar::le(last, first) } else { scalar::ge(last, first) }
}

/// Whether consecutive numbers, of which the first leaves `remainder`, have one quotient.
#[inline(always)]
pub fn has_one_quotient<T: Lane, S: Simd>(first: T, remainder: T, divisor: T) -> bool {
    let is_natural = scalar::ge(first, T::zeroed()) && scalar::gt(divisor, T::zeroed());
    let room = scalar::sub(divisor, remainder);
    is_natural && is_unwrapped::<T, S>(first, 1) && scalar::ge(room, scalar::cast(S::LANES))
}

/// Whether consecutive numbers stay so under the mask.
#[inline(always)]
pub fn has_one_multiple<T: Lane, S: Simd>(first: T, mask: T) -> bool {
    let is_low_bits =
        scalar::eq(scalar::and(mask, scalar::add(mask, scalar::cast(1))), T::zeroed());
    let room = scalar::and(scalar::not(first), mask);
    is_low_bits && scalar::ge(room, scalar::cast(S::LANES - 1))
}
