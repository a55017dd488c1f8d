//! Running a routine with the vectors that the processor has.

use std::marker::PhantomData;

use super::vector::{Routine, Sum};
use crate::simd::{self, Isa, Job};

/// A choice of vector that this processor can run.
pub trait Unit: Copy + Sync {
    fn run<S: Sum>(self, routine: impl Routine<S>);
}

impl Unit for Isa {
    fn run<S: Sum>(self, routine: impl Routine<S>) {
        simd::run(self, ByWidth(routine, PhantomData));
    }
}

struct ByWidth<R, S>(R, PhantomData<S>);

impl<S: Sum, R: Routine<S>> Job for ByWidth<R, S> {
    type Output = ();

    #[inline(always)]
    fn run<const BYTES: usize>(self) {
        // SAFETY: `simd::run` gives a width only where the processor has its instructions.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            if const { BYTES == 64 } {
                return self.0.run::<super::x86::Avx512<S>>();
            } else if const { BYTES == 32 } {
                return self.0.run::<super::x86::Avx2<S>>();
            }
            #[cfg(target_arch = "aarch64")]
            self.0.run::<super::neon::Neon<S>>();
            #[cfg(not(target_arch = "aarch64"))]
            if const { size_of::<S>() == 4 } {
                self.0.run::<[S; 4]>();
            } else {
                self.0.run::<[S; 2]>();
            }
        }
    }
}
