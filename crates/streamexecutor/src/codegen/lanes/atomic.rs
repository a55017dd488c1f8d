//! Relaxed read-modify-write operations.
//!
//! Lanes take effect in rising order. Without `RACY` the memory is a block's own, which one thread
//! runs, so plain loads and stores do.

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

use super::backend::Simd;
use super::lane::is_float;
use super::mask::set_bits;
use super::scalar::{self, bitcast, with_atomic};
use super::{Lane, M, V};

use sealed::Update;

mod sealed {
    use super::Lane;

    pub trait Update {
        /// What memory that held `old` holds afterwards.
        fn apply<T: Lane>(old: T, operand: T) -> T;

        /// An integer operand that has the effect of `first` and then `second`.
        #[inline(always)]
        fn merge<T: Lane>(first: T, second: T) -> T {
            Self::apply(first, second)
        }

        /// Applies it to an integer atomically, and returns the old value.
        ///
        /// # Safety
        ///
        /// As for a `RACY` load and store.
        #[inline(always)]
        unsafe fn fetch<T: Lane>(ptr: *mut u8, operand: T) -> T {
            // SAFETY: the caller's contract.
            unsafe { super::replace::<T, true>(ptr, |old| Self::apply(old, operand)) }
        }
    }
}

/// One of this module's unit types.
pub trait Operation: Update {}

macro_rules! operations {
    ($(
        $(#[$doc:meta])*
        $name:ident: $apply:expr $(, fetch $fetch:ident)? $(, merge $merge:path)?;
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl Operation for $name {}

        impl Update for $name {
            #[inline(always)]
            fn apply<T: Lane>(old: T, operand: T) -> T {
                $apply(old, operand)
            }

            $(#[inline(always)]
            fn merge<T: Lane>(first: T, second: T) -> T {
                $merge(first, second)
            })?

            $(#[inline(always)]
            unsafe fn fetch<T: Lane>(ptr: *mut u8, operand: T) -> T {
                // SAFETY: the caller's contract.
                unsafe {
                    with_atomic!(T, ptr, |cell| bitcast(cell.$fetch(bitcast(operand), Relaxed)))
                }
            })?
        }
    )*};
}

operations! {
    /// Adds the operand.
    Add: scalar::add, fetch fetch_add;
    /// Subtracts the operand.
    Sub: scalar::sub, fetch fetch_sub, merge scalar::add;
    /// Keeps the lesser.
    Min: scalar::min;
    /// Keeps the greater.
    Max: scalar::max;
    /// Keeps the bits that both have.
    And: scalar::and, fetch fetch_and;
    /// Sets the operand's bits.
    Or: scalar::or, fetch fetch_or;
    /// Flips the operand's bits.
    Xor: scalar::xor, fetch fetch_xor;
    /// Stores the operand.
    Swap: second, fetch swap;
}

/// Changes nothing.
#[derive(Clone, Copy, Debug)]
pub struct Load;

impl Operation for Load {}

impl Update for Load {
    #[inline(always)]
    fn apply<T: Lane>(old: T, _: T) -> T {
        old
    }
}

/// Stores the operand, and gives no old value.
#[derive(Clone, Copy, Debug)]
pub struct Store;

impl Operation for Store {}

impl Update for Store {
    #[inline(always)]
    fn apply<T: Lane>(_: T, operand: T) -> T {
        operand
    }

    #[inline(always)]
    unsafe fn fetch<T: Lane>(ptr: *mut u8, operand: T) -> T {
        // SAFETY: the caller's contract.
        unsafe { scalar::store::<T, true>(ptr, operand) };
        operand
    }
}

#[inline(always)]
fn second<T>(_: T, operand: T) -> T {
    operand
}

#[inline(always)]
fn same_bits<T: Lane>(a: T, b: T) -> bool {
    bytemuck::bytes_of(&a) == bytemuck::bytes_of(&b)
}

/// Replaces an element with a function of it, which may be called again, and returns the old value.
///
/// # Safety
///
/// As for a load and a store.
#[inline(always)]
unsafe fn replace<T: Lane, const RACY: bool>(ptr: *mut u8, mut function: impl FnMut(T) -> T) -> T {
    // SAFETY: the caller's contract.
    unsafe {
        let mut old = scalar::load::<T, RACY>(ptr);
        if !RACY {
            scalar::store::<T, false>(ptr, function(old));
            return old;
        }
        loop {
            let new = function(old);
            // Most minima and maxima change nothing, and need not take the cache line.
            if same_bits(old, new) {
                return old;
            }
            let outcome = with_atomic!(T, ptr, |cell| cell
                .compare_exchange_weak(bitcast(old), bitcast(new), Relaxed, Relaxed)
                .map(drop)
                .map_err(bitcast));
            match outcome {
                Ok(()) => return old,
                Err(found) => old = found,
            }
        }
    }
}

/// Applies one operand, and returns the old value.
///
/// # Safety
///
/// As for a load and a store.
#[inline(always)]
unsafe fn update<T: Lane, Op: Operation, const RACY: bool>(ptr: *mut u8, operand: T) -> T {
    // SAFETY: the caller's contract.
    unsafe {
        if const { RACY && !is_float::<T>() } {
            Op::fetch(ptr, operand)
        } else {
            replace::<T, RACY>(ptr, |old| Op::apply(old, operand))
        }
    }
}

impl<T: Lane, S: Simd> V<T, S> {
    /// Applies each active lane to the element at `base + byte_offsets`. Returns the old values if
    /// they are `USED`.
    ///
    /// # Safety
    ///
    /// As for [`Self::gather`] and [`Self::scatter`].
    #[inline(always)]
    pub unsafe fn atomic<Op: Operation, const RACY: bool, const USED: bool>(
        self,
        base: *mut u8,
        byte_offsets: V<usize, S>,
        mask: M<S>,
    ) -> Self {
        let mut memory = MaybeUninit::uninit();
        let (mut olds, byte_offsets) = (Self::zero(mask), byte_offsets.spill(&mut memory));
        mask.for_each(
            #[inline(always)]
            |lane| {
                let ptr = base.wrapping_add(byte_offsets(lane));
                // SAFETY: the lane is active, so the caller vouches for its address.
                let old = unsafe { update::<T, Op, RACY>(ptr, self.get(lane)) };
                if USED {
                    olds.set(lane, old);
                }
            },
        );
        olds
    }

    /// [`Self::atomic`] with one address for all lanes, which is updated once.
    ///
    /// # Safety
    ///
    /// The mask is not empty, and `ptr` is as for [`scalar::load`] and [`scalar::store`].
    #[inline(always)]
    pub unsafe fn atomic_at<Op: Operation, const RACY: bool, const USED: bool>(
        self,
        ptr: *mut u8,
        mask: M<S>,
    ) -> Self {
        let mut olds = Self::zero(mask);
        let mut apply_all = |mut value| {
            mask.for_each(|lane| {
                if USED {
                    olds.set(lane, value);
                }
                value = Op::apply(value, self.get(lane));
            });
            value
        };
        if const { RACY && !is_float::<T>() } {
            let mut merged = None;
            mask.for_each(|lane| {
                let operand = self.get(lane);
                merged = Some(merged.map_or(operand, |earlier| Op::merge(earlier, operand)));
            });
            // SAFETY: the caller's contract.
            merged.map(|operand| apply_all(unsafe { Op::fetch(ptr, operand) }));
        } else {
            // Float addition is not associative: merged operands would match no order of threads.
            // SAFETY: the caller's contract.
            unsafe { replace::<T, RACY>(ptr, apply_all) };
        }
        olds
    }

    /// Stores each active lane at `base + byte_offsets` if the element has the bits of `expected`.
    /// Returns the old values.
    ///
    /// # Safety
    ///
    /// As for [`Self::gather`] and [`Self::scatter`].
    #[inline(always)]
    pub unsafe fn compare_exchange<const RACY: bool>(
        self,
        base: *mut u8,
        byte_offsets: V<usize, S>,
        expected: Self,
        mask: M<S>,
    ) -> Self {
        let mut olds = Self::zero(mask);
        for lane in set_bits(mask.bits()) {
            let exchange =
                |old| if same_bits(old, expected.get(lane)) { self.get(lane) } else { old };
            let ptr = base.wrapping_add(byte_offsets.get(lane));
            // SAFETY: the lane is active, so the caller vouches for its address.
            olds.set(lane, unsafe { replace::<T, RACY>(ptr, exchange) });
        }
        olds
    }
}
