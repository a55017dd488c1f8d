//! Atomic operations on global and shared memory, and the fence that orders other accesses.

use std::ops::{BitAnd, BitOr, BitXor};

use super::{Scalar, outside_a_kernel};

macro_rules! atomics {
    ($($(#[$doc:meta])* $name:ident $(: $bound:ident)?;)*) => {$(
        $(#[$doc])*
        ///
        /// Returns the old value. `target` is a 32- or 64-bit element of a slice parameter or of
        /// shared memory. The operation is atomic and relaxed: it orders no other access.
        #[track_caller]
        pub fn $name<T: Scalar $(+ $bound)?>(target: &mut T, value: T) -> T {
            let _ = (target, value);
            outside_a_kernel(stringify!($name))
        }
    )*};
}

atomics! {
    /// Adds `value` to `target`. Integers wrap.
    #[doc(alias = "atomicAdd")]
    atomic_add;
    /// Subtracts `value` from `target`. Integers wrap.
    #[doc(alias = "atomicSub")]
    atomic_sub;
    /// Sets `target` to the lesser of it and `value`.
    #[doc(alias = "atomicMin")]
    atomic_min;
    /// Sets `target` to the greater of it and `value`.
    #[doc(alias = "atomicMax")]
    atomic_max;
    /// Sets `target` to `target & value`.
    #[doc(alias = "atomicAnd")]
    atomic_and: BitAnd;
    /// Sets `target` to `target | value`.
    #[doc(alias = "atomicOr")]
    atomic_or: BitOr;
    /// Sets `target` to `target ^ value`.
    #[doc(alias = "atomicXor")]
    atomic_xor: BitXor;
    /// Sets `target` to `value`.
    #[doc(alias("atomicExch", "atomic_xchg"))]
    atomic_swap;
}

/// Sets `target` to `new` if it has the same bits as `current`.
///
/// Returns the old value, which is `current` if the exchange took place. `target` is as for
/// [`atomic_add`].
#[doc(alias("atomicCAS", "atomic_cmpxchg"))]
#[track_caller]
pub fn atomic_compare_exchange<T: Scalar>(target: &mut T, current: T, new: T) -> T {
    let _ = (target, current, new);
    outside_a_kernel("atomic_compare_exchange")
}

/// Reads `source`, which other threads may be changing with atomics.
///
/// It is relaxed, and `source` is as the target of [`atomic_add`].
#[track_caller]
pub fn atomic_load<T: Scalar>(source: &T) -> T {
    let _ = source;
    outside_a_kernel("atomic_load")
}

/// Sets `target` to `value`, while other threads may be using it with atomics.
///
/// It is relaxed, and `target` is as for [`atomic_add`].
#[track_caller]
pub fn atomic_store<T: Scalar>(target: &mut T, value: T) {
    let _ = (target, value);
    outside_a_kernel("atomic_store")
}

/// A sequentially consistent fence over the device.
///
/// To hand data to another block, write it, call this, and then change a flag with an atomic. The
/// reader finds the change with an atomic, calls this too, and then reads the data.
#[doc(alias("__threadfence", "mem_fence"))]
#[track_caller]
pub fn fence() {
    outside_a_kernel("fence")
}
