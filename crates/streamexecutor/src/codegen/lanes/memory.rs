//! Loads and stores.
//!
//! # The contract of every access
//!
//! The mask is not empty. The address of each active lane meets the contract of [`scalar::load`] or
//! [`scalar::store`]; those of the other lanes may be anything, and are never touched. An access
//! that is given an [`Area`](super::Area) may also read any other part of that. With `RACY`,
//! each element is accessed as by a relaxed atomic. A load leaves any value in an inactive lane.
//! Of lanes that store to one address, the highest wins.

use std::mem::MaybeUninit;

use super::backend::{Simd, is_basic};
use super::mask::set_bits;
use super::{Lane, M, V, scalar};

impl<T: Lane, S: Simd> V<T, S> {
    /// Loads consecutive elements.
    ///
    /// # Safety
    ///
    /// The contract of every access, in this module's documentation.
    #[inline(always)]
    pub unsafe fn load<const RACY: bool>(ptr: *const u8, mask: M<S>) -> Self {
        // SAFETY: the caller's contract.
        unsafe { S::load::<T, RACY>(ptr, mask) }
    }

    /// Loads consecutive elements in every lane.
    ///
    /// # Safety
    ///
    /// The processor has the instruction set. Otherwise as for [`Self::load`] with a full mask.
    #[inline(always)]
    pub unsafe fn load_whole<const RACY: bool>(ptr: *const u8) -> Self {
        // SAFETY: the caller's contract.
        unsafe { S::load_whole::<T, RACY>(ptr) }
    }

    /// Stores consecutive elements.
    ///
    /// # Safety
    ///
    /// As for [`Self::load`].
    #[inline(always)]
    pub unsafe fn store<const RACY: bool>(self, ptr: *mut u8, mask: M<S>) {
        // SAFETY: the caller's contract.
        unsafe { S::store::<T, RACY>(self, ptr, mask) }
    }

    /// Loads from `ptr + lane * stride_bytes`, wrapping.
    ///
    /// # Safety
    ///
    /// As for [`Self::load`].
    #[inline(always)]
    pub unsafe fn load_strided<const RACY: bool>(
        ptr: *const u8,
        stride_bytes: usize,
        mask: M<S>,
    ) -> Self {
        // SAFETY: the caller's contract; both arms read the same addresses.
        unsafe {
            if stride_bytes == size_of::<T>() {
                S::load::<T, RACY>(ptr, mask)
            } else {
                S::load_strided::<T, RACY>(ptr, stride_bytes, mask)
            }
        }
    }

    /// Stores to `ptr + lane * stride_bytes`, wrapping.
    ///
    /// # Safety
    ///
    /// As for [`Self::load`].
    #[inline(always)]
    pub unsafe fn store_strided<const RACY: bool>(
        self,
        ptr: *mut u8,
        stride_bytes: usize,
        mask: M<S>,
    ) {
        // SAFETY: the caller's contract; both arms write the same addresses.
        unsafe {
            if stride_bytes == size_of::<T>() {
                S::store::<T, RACY>(self, ptr, mask);
            } else {
                S::store_strided::<T, RACY>(self, ptr, stride_bytes, mask);
            }
        }
    }

    /// Puts the lanes in `memory`, and gives a function that reads one, for a run of accesses.
    ///
    /// LLVM would extract each from the register, which made a histogram several times as slow on
    /// Zen 4. Ice Lake is slow to forward the upper half of a 64-byte store, so these are shorter.
    #[inline(always)]
    pub(super) fn spill(self, memory: &mut MaybeUninit<Self>) -> impl Fn(usize) -> T + Copy {
        let (from, to) = ((&raw const self).cast::<S::Spill>(), memory.as_mut_ptr());
        // SAFETY: a register is a whole number of those, and an array of `S::LANES` wide lanes.
        // All are written before the function can read one, and it borrows the memory.
        unsafe {
            if const { is_basic::<S>() } {
                to.write(self);
            } else {
                for part in 0..size_of::<Self>() / size_of::<S::Spill>() {
                    to.cast::<S::Spill>().add(part).write_volatile(from.add(part).read());
                }
            }
            let memory = memory.assume_init_ref();
            #[inline(always)]
            move |lane| match const { is_basic::<S>() } {
                true => memory.get(lane),
                false => {
                    let wide = (&raw const *memory).cast::<T::LaneWide>().add(lane % S::LANES);
                    <T::LaneOperations as scalar::Operations<T>>::narrow(wide.read_volatile())
                }
            }
        }
    }

    /// [`Self::load_strided`] lane by lane.
    ///
    /// # Safety
    ///
    /// As for [`Self::load`].
    #[inline(always)]
    pub(super) unsafe fn load_each<const RACY: bool>(
        ptr: *const u8,
        stride: usize,
        mask: M<S>,
    ) -> Self {
        let address = |lane: usize| ptr.wrapping_add(lane.wrapping_mul(stride));
        // SAFETY: it is called only for active lanes, which the caller vouches for.
        let load = |lane| unsafe { scalar::load::<T, RACY>(address(lane)) };
        if mask.all() {
            if const { size_of::<T>() <= 4 && !S::PORTABLE }
                && stride == size_of::<T>().wrapping_neg()
            {
                // SAFETY: these are the lanes' elements, from the last. The mask exists.
                unsafe {
                    let run = Self::load_whole::<RACY>(address(S::LANES - 1)).retype();
                    return S::permute(run, run, V::ramp(S::LANES as u32 - 1, u32::MAX)).retype();
                }
            }
            return Self::from_fn(mask, load);
        }
        let mut result = Self::zero(mask);
        set_bits(mask.bits()).for_each(|lane| result.set(lane, load(lane)));
        result
    }

    /// Stores lane by lane.
    ///
    /// # Safety
    ///
    /// As for [`Self::load`].
    #[inline(always)]
    pub(super) unsafe fn store_each<const RACY: bool>(
        self,
        mask: M<S>,
        address: impl Fn(usize) -> *mut u8,
    ) {
        // SAFETY: it is called only for active lanes, which the caller vouches for.
        mask.for_each(|lane| unsafe { scalar::store::<T, RACY>(address(lane), self.get(lane)) });
    }

    /// [`Self::load`] lane by lane and out of line, for masks that no instruction takes.
    ///
    /// # Safety
    ///
    /// As for [`Self::load`].
    #[cold]
    #[inline(never)]
    pub(super) unsafe fn load_some<const RACY: bool>(ptr: *const u8, active: u32) -> Self {
        // SAFETY: a mask existed, so the processor has the instruction set, and zeros are valid.
        let mut result: Self = unsafe { std::mem::zeroed() };
        for lane in set_bits(active) {
            // SAFETY: the lane is active.
            result.set(lane, unsafe {
                scalar::load::<T, RACY>(ptr.wrapping_add(lane * size_of::<T>()))
            });
        }
        result
    }

    /// [`Self::store`] lane by lane and out of line, for masks that no instruction takes.
    ///
    /// # Safety
    ///
    /// As for [`Self::load`].
    #[cold]
    #[inline(never)]
    pub(super) unsafe fn store_some<const RACY: bool>(self, ptr: *mut u8, active: u32) {
        for lane in set_bits(active) {
            // SAFETY: the lane is active.
            unsafe {
                scalar::store::<T, RACY>(ptr.wrapping_add(lane * size_of::<T>()), self.get(lane))
            }
        }
    }
}

/// Defines a back end's strided accesses as lane by lane, with these attributes.
macro_rules! strided_by_lane {
    ($(#[$attribute:meta])*) => {
        $(#[$attribute])*
        unsafe fn load_strided<T: Lane, const RACY: bool>(
            ptr: *const u8,
            stride: usize,
            mask: M<Self>,
        ) -> V<T, Self> {
            // SAFETY: the caller's contract.
            unsafe { V::load_each::<RACY>(ptr, stride, mask) }
        }

        $(#[$attribute])*
        unsafe fn store_strided<T: Lane, const RACY: bool>(
            value: V<T, Self>,
            ptr: *mut u8,
            stride: usize,
            mask: M<Self>,
        ) {
            // SAFETY: the caller's contract.
            unsafe {
                value.store_each::<RACY>(mask, |lane| ptr.wrapping_add(lane.wrapping_mul(stride)))
            }
        }
    };
}
pub(super) use strided_by_lane;

/// Asks for the line at any address, valid or not, to be brought to the second-level cache.
#[inline(always)]
pub fn prefetch(ptr: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(ptr.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes no memory or register.
    unsafe {
        std::arch::asm!(
            "prfm pldl2keep, [{}]",
            in(reg) ptr,
            options(nostack, readonly, preserves_flags),
        );
    }
    let _ = ptr;
}
