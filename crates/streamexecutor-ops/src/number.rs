//! What the operations need of any number, and the integers that hold counts and positions.

use streamexecutor::{Result, Scalar, kernels};

use crate::operand::invalid;

/// An integer that holds a count or a position: `u32`, `u64`, `usize`, or their signed kin. A call is
/// refused if its result might not fit.
pub trait Count: Scalar + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! counts {
    ($($ty:ty)*) => {$(
        impl sealed::Sealed for $ty {}
        impl Count for $ty {}
    )*};
}
counts!(u32 u64 usize i32 i64 isize);

/// Refuses a type of result that cannot hold `greatest`.
pub fn check_holds<I: Count>(call: &str, greatest: usize) -> Result<()> {
    if greatest > I::MAX.cast() {
        let name = std::any::type_name::<I>();
        return Err(invalid!(
            "{call}: the result can reach {greatest}, which is too much for `{name}`; use `u64`"
        ));
    }
    Ok(())
}

/// Adds as a kernel does, whatever the build's overflow checks.
#[inline(always)]
pub fn add<T: Scalar>(a: T, b: T) -> T {
    if rules::is_float::<T>() { a + b } else { a.cast::<u64>().wrapping_add(b.cast()).cast() }
}

#[kernels]
pub mod rules {
    use streamexecutor::thread::*;

    #[inline(always)]
    pub fn is_float<T: Scalar>() -> bool {
        0.5_f32.cast::<T>() != T::ZERO
    }

    #[inline(always)]
    #[allow(clippy::eq_op)]
    pub fn is_nan<T: Scalar>(x: T) -> bool {
        x != x
    }

    /// Platforms differ in which NaN their arithmetic gives.
    #[inline(always)]
    pub fn with_plain_nan<T: Scalar>(x: T) -> T {
        if is_nan(x) { f32::NAN.cast() } else { x }
    }

    /// Stores element `index` of `len` counts, which are one or two words each. So one kernel
    /// serves every type of count.
    pub fn store_count(words: &mut [u32], len: usize, index: usize, count: u64) {
        if words.len() == len {
            words[index] = count as u32;
        } else {
            words[2 * index] = count as u32;
            words[2 * index + 1] = (count >> 32) as u32;
        }
    }
}
