//! Vectors of sums.

use streamexecutor::Float;

use crate::element::Element;

/// One register of sums.
///
/// The methods need the instructions of their type, and those with a pointer need `LANES` elements
/// behind it, at any alignment.
#[allow(clippy::missing_safety_doc, reason = "stated once, above")]
pub trait Vector: Copy {
    type Sum: Sum;
    const LANES: usize;
    /// Whether the processor has 32 such registers, and not 16.
    const HAS_32: bool;

    unsafe fn splat(value: Self::Sum) -> Self;
    unsafe fn load<E: Element<Sum = Self::Sum>>(from: *const E) -> Self;
    unsafe fn store(self, to: *mut Self::Sum);
    unsafe fn add(self, other: Self) -> Self;
    unsafe fn mul(self, other: Self) -> Self;
    /// `self * factor + sum`, fused if the processor can.
    unsafe fn mul_add(self, factor: Self, sum: Self) -> Self;
    /// The same for one lane.
    fn mul_add_one(a: Self::Sum, b: Self::Sum, sum: Self::Sum) -> Self::Sum;
}

/// The most lanes of any vector.
pub const MOST_LANES: usize = 16;

/// A type that products are summed in.
pub trait Sum: Float + Element<Sum = Self> {}

impl<S: Float + Element<Sum = S>> Sum for S {}

/// Code for any vector. `run` must be `#[inline(always)]`, and keep vectors out of closures, which
/// would be compiled without their instructions.
pub trait Routine<S> {
    /// # Safety
    ///
    /// The processor has the instructions of `V`.
    unsafe fn run<V: Vector<Sum = S>>(self);
}

/// The compiler makes these SSE2 or the like.
impl<S: Sum, const N: usize> Vector for [S; N] {
    type Sum = S;
    const LANES: usize = N;
    const HAS_32: bool = size_of::<Self>() == 64;

    #[inline(always)]
    unsafe fn splat(value: S) -> Self {
        [value; N]
    }

    #[inline(always)]
    unsafe fn load<E: Element<Sum = S>>(from: *const E) -> Self {
        // SAFETY: the caller's contract.
        let from = unsafe { &*from.cast::<[E; N]>() };
        lanes(|i| from[i].to_sum())
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut S) {
        // SAFETY: the caller's contract.
        unsafe { to.cast::<Self>().write(self) }
    }

    #[inline(always)]
    unsafe fn add(self, other: Self) -> Self {
        lanes(|i| self[i] + other[i])
    }

    #[inline(always)]
    unsafe fn mul(self, other: Self) -> Self {
        lanes(|i| self[i] * other[i])
    }

    #[inline(always)]
    unsafe fn mul_add(self, factor: Self, sum: Self) -> Self {
        lanes(|i| Self::mul_add_one(self[i], factor[i], sum[i]))
    }

    #[inline(always)]
    fn mul_add_one(a: S, b: S, sum: S) -> S {
        match cfg!(target_feature = "fma") {
            true => a.mul_add(b, sum),
            false => a * b + sum,
        }
    }
}

#[inline(always)]
fn lanes<S: Float, const N: usize>(lane: impl Fn(usize) -> S) -> [S; N] {
    let (mut all, mut i) = ([S::ZERO; N], 0);
    while i < N {
        all[i] = lane(i);
        i += 1;
    }
    all
}
