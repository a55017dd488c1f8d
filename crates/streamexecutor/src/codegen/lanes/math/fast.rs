//! The operations that only a `fast_math` kernel has.

use super::super::backend::{Register, Simd, is_basic};
use super::super::lane::{is, is_float};
use super::super::{Lane, V};

impl<T: Lane, S: Simd> V<T, S> {
    /// `self * factor + addend`, fused where that is faster. It takes integers too.
    #[inline(always)]
    pub fn fast_mul_add(self, factor: Self, addend: Self) -> Self {
        if const { S::FMA && is_float::<T>() } {
            self.mul_add(factor, addend)
        } else {
            self.mul(factor).add(addend)
        }
    }

    /// `1 / sqrt(self)`, to within 4 ulps. A subnormal may count as zero.
    #[inline(always)]
    pub fn inverse_sqrt(self) -> Self {
        let one = self.like(1.0_f32);
        if const { is_basic::<S>() || !is::<T, f32>() } {
            return one.div(self.sqrt());
        }
        let rough = Self(self.0.rough_inverse_sqrt());
        let error = self.mul(rough).neg().mul_add(rough, one);
        let refined = rough.mul(self.like(0.5_f32)).mul_add(error, rough);
        // Newton's step spoils the results that are zero or infinite.
        Self::select(error.gt(one.neg()), refined, rough)
    }
}
