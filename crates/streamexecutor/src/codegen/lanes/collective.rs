//! Block-wide reductions and scans, in the order that every platform uses.
//!
//! Threads form groups of 32, like warps. A reduction combines each group by a halving tree (thread
//! `i` with `i + 16`, then 8, 4, 2 and 1), and then the groups' results by the same tree. A scan is
//! Hillis and Steele's within each group, plus the running total of the groups before it. Absent
//! threads are filled in with a value that changes nothing, not even the sign of a zero.

use super::backend::Simd;
use super::lane::{greatest, is_float, least};
use super::{Lane, Lanes, M, V, scalar};

const GROUP: usize = streamexecutor_ir::WARP;
/// The vectors in a group, for the instruction set with the fewest lanes.
const MOST_VECTORS: usize = 8;

/// Defines a reduction from its vector operation and that operation's identity.
macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident: $operation:ident, $float:expr, $integer:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        ///
        /// The processor has the instruction set, and `n` is 1 to 1,024. `ptr` has `n` values and
        /// room for 1,056, all of which may be overwritten.
        #[inline(always)]
        pub unsafe fn $name<T: Lane, S: Simd>(ptr: *mut T, n: usize) -> T {
            // SAFETY: the caller's contract.
            unsafe {
                S::with_features((ptr, n), #[inline(always)] |(ptr, n)| {
                    let identity = if const { is_float::<T>() } {
                        scalar::cast($float)
                    } else {
                        scalar::cast($integer)
                    };
                    reduce::<T, S>(ptr, n, identity, #[inline(always)] |a, b| a.$operation(b))
                })
            }
        }

        impl<T: Lane> Lanes<T> {
            $(#[$doc])*
            ///
            /// # Safety
            ///
            /// The processor has the instruction set, and `n` is 1 to 32.
            #[inline(always)]
            pub unsafe fn $name<S: Simd>(mut self, n: usize) -> T {
                let identity = if const { is_float::<T>() } {
                    scalar::cast($float)
                } else {
                    scalar::cast($integer)
                };
                // SAFETY: the caller's contract, and these are one group.
                unsafe {
                    pad(self.0.as_mut_ptr(), n, identity);
                    reduce_group::<T, S>(self.0.as_ptr(), #[inline(always)] |a, b| a.$operation(b))
                }
            }
        }
    )*};
}

reductions! {
    /// The sum of `n` values.
    sum: add, -0.0_f32, 0;
    /// The least of `n` values.
    min: min, f32::NAN, greatest::<T>();
    /// The greatest of `n` values.
    max: max, f32::NAN, least::<T>();
}

/// Replaces each of `n` values with the sum of those before it.
///
/// # Safety
///
/// As for [`sum`].
#[inline(always)]
pub unsafe fn exclusive_sum<T: Lane, S: Simd>(ptr: *mut T, n: usize) {
    // SAFETY: the caller's contract, and padding initialises every group that is scanned.
    unsafe {
        S::with_features(
            (ptr, n),
            #[inline(always)]
            |(ptr, n)| {
                let mut before = V::<T, S>::splat(T::zeroed());
                for group in 0..pad(ptr, n, T::zeroed()) {
                    before = scan_group(ptr.add(group * GROUP), before);
                }
            },
        );
    }
}

impl<T: Lane> Lanes<T> {
    /// Each value becomes the sum of those before it.
    ///
    /// # Safety
    ///
    /// The processor has the instruction set.
    #[inline(always)]
    pub unsafe fn exclusive_sum<S: Simd>(mut self, _lanes: usize) -> Self {
        // SAFETY: the caller's contract, and these are one group.
        unsafe { scan_group::<T, S>(self.0.as_mut_ptr(), V::splat(T::zeroed())) };
        self
    }
}

/// Fills up the last group, and returns the number of groups.
///
/// # Safety
///
/// `ptr` has room for the whole of that group.
#[inline(always)]
unsafe fn pad<T: Lane>(ptr: *mut T, n: usize, identity: T) -> usize {
    for absent in n..n.next_multiple_of(GROUP) {
        // SAFETY: the caller's contract.
        unsafe { ptr.add(absent).write(identity) }
    }
    n.div_ceil(GROUP)
}

/// # Safety
///
/// As for [`sum`].
#[inline(always)]
unsafe fn reduce<T: Lane, S: Simd>(
    ptr: *mut T,
    n: usize,
    identity: T,
    combine: impl Fn(V<T, S>, V<T, S>) -> V<T, S> + Copy,
) -> T {
    let mut results = [identity; GROUP];
    // SAFETY: the caller's contract, and padding initialises every group that is read.
    unsafe {
        let groups = pad(ptr, n, identity);
        for (group, result) in results.iter_mut().enumerate().take(groups) {
            *result = reduce_group(ptr.add(group * GROUP), combine);
        }
        if groups == 1 { results[0] } else { reduce_group(results.as_ptr(), combine) }
    }
}

/// Loads a group into the first `GROUP / S::LANES` vectors.
///
/// # Safety
///
/// The processor has the instruction set, and `ptr` has a group of values.
#[inline(always)]
unsafe fn load_group<T: Lane, S: Simd>(ptr: *const T) -> [V<T, S>; MOST_VECTORS] {
    // SAFETY: the caller's contract.
    unsafe {
        let all = M::splat(true);
        let mut vectors = [V::zero(all); MOST_VECTORS];
        for (index, vector) in vectors[..GROUP / S::LANES].iter_mut().enumerate() {
            *vector = V::load::<false>(ptr.add(index * S::LANES).cast(), all);
        }
        vectors
    }
}

/// `low` and `high` end to end, from lane `start` on. LLVM makes one shuffle of a constant `start`.
#[inline(always)]
fn window<T: Lane, S: Simd>(low: V<T, S>, high: V<T, S>, start: usize) -> V<T, S> {
    let (low, high) = (low.retype::<T::LaneWide>(), high.retype::<T::LaneWide>());
    let lane = |lane| if start + lane < S::LANES { &low } else { &high }.get(start + lane);
    V::<T::LaneWide, S>::from_fn(low, lane).retype()
}

/// # Safety
///
/// As for [`load_group`].
#[inline(always)]
unsafe fn reduce_group<T: Lane, S: Simd>(
    ptr: *const T,
    combine: impl Fn(V<T, S>, V<T, S>) -> V<T, S>,
) -> T {
    // SAFETY: the caller's contract.
    let mut vectors = unsafe { load_group::<T, S>(ptr) };
    macro_rules! levels {
        ($($distance:literal)*) => {$(
            if const { $distance >= S::LANES } {
                let apart = $distance / S::LANES;
                for index in 0..apart {
                    vectors[index] = combine(vectors[index], vectors[index + apart]);
                }
            } else {
                vectors[0] = combine(vectors[0], window(vectors[0], vectors[0], $distance));
            }
        )*};
    }
    levels!(16 8 4 2 1);
    vectors[0].first()
}

/// Scans a group in place, on top of `before`, and returns what comes before the next group.
///
/// # Safety
///
/// `ptr` has a group of values that may be overwritten.
#[inline(always)]
unsafe fn scan_group<T: Lane, S: Simd>(ptr: *mut T, before: V<T, S>) -> V<T, S> {
    let count = GROUP / S::LANES;
    let identity = before.like(-0.0_f32);
    // SAFETY: the caller's contract, and `before` exists.
    let mut sums = unsafe { load_group::<T, S>(ptr) };
    macro_rules! levels {
        ($($distance:literal)*) => {$(
            for index in ($distance / S::LANES..count).rev() {
                let earlier = if const { $distance >= S::LANES } {
                    sums[index - $distance / S::LANES]
                } else {
                    let low = if index == 0 { identity } else { sums[index - 1] };
                    window(low, sums[index], S::LANES - $distance)
                };
                sums[index] = sums[index].add(earlier);
            }
        )*};
    }
    levels!(1 2 4 8 16);
    let mut low = V::zero(before);
    for (index, &high) in sums[..count].iter().enumerate() {
        let exclusive = before.add(window(low, high, S::LANES - 1));
        // SAFETY: the caller's contract, and `before` exists.
        unsafe { exclusive.store::<false>(ptr.add(index * S::LANES).cast(), M::splat(true)) }
        low = high;
    }
    before.add(before.constant(low.lane(S::LANES - 1)))
}
