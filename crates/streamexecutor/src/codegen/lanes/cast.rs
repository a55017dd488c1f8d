//! Conversions between vectors of different types.

use half::{bf16, f16};

use super::backend::{Register, Simd, is_basic};
use super::lane::{bits, greatest, is, is_float, is_narrow, is_signed, least};
use super::{Lane, V};
use crate::codegen::Isa;

impl<T: Lane, S: Simd> V<T, S> {
    /// [`scalar::cast`](super::scalar::cast) in each lane.
    #[inline(always)]
    pub fn cast<U: Lane>(self) -> V<U, S> {
        if const { is::<T, U>() } {
            self.retype()
        } else if const { is::<T, bf16>() } {
            self.retype::<u32>().shl(self.constant(16)).retype::<f32>().cast()
        } else if const { is::<U, bf16>() } {
            self.cast::<f32>().to_bf16().retype()
        } else if const { is::<T, f16>() } {
            S::convert::<T, f32>(self).cast()
        } else if const { is::<U, f16>() } {
            S::convert(self.cast::<f32>())
        } else if const { is_narrow::<T>() } {
            self.retype::<i32>().cast()
        } else if const { is_float::<T>() && !is_float::<U>() && !is_basic::<S>() } {
            self.to_integer()
        } else if const { is_float::<T>() || is_float::<U>() } {
            S::convert(self)
        } else if const { (bits::<T>() == 64) == (bits::<U>() == 64) } {
            self.retype::<U>().wrap()
        } else if const { bits::<T>() == 64 } {
            S::convert::<i64, i32>(self.retype()).retype::<U>().wrap()
        } else {
            S::convert::<T, i64>(self).retype()
        }
    }

    /// Truncates a float, saturating.
    #[inline(always)]
    fn to_integer<U: Lane>(self) -> V<U, S> {
        // NaN becomes the least value here, which is right for the unsigned types.
        let raised = Self(self.0.max(self.like(const { least::<U>() }).0));
        // AVX2 converts to no wider integer, and an index seldom needs one.
        if const { bits::<U>() == 64 && matches!(S::ISA, Isa::Avx2) }
            && raised.abs().lt(self.like(1_u32 << 31)).all()
        {
            return S::convert::<T, i32>(raised).cast();
        }
        let whole = if const { is_narrow::<U>() } {
            S::convert::<T, i32>(raised).retype()
        } else {
            S::convert::<T, U>(raised)
        };
        let too_large = self.ge(self.like(const { (greatest::<U>() as u128 + 1) as f64 }));
        let whole = V::select(too_large, whole.like(const { greatest::<U>() }), whole);
        if const { is_signed::<U>() } {
            V::select(self.is_number(), whole, V::zero(self))
        } else {
            whole
        }
    }
}

impl<S: Simd> V<f32, S> {
    /// Rounds to nearest, ties to even.
    #[inline(always)]
    fn to_bf16(self) -> V<u32, S> {
        let (all, sixteen) = (self.retype::<u32>(), self.constant(16));
        let top = all.shr(sixteen);
        let rounded = all.add(top.and(self.constant(1))).add(self.constant(0x7fff)).shr(sixteen);
        // A NaN whose payload is all in the lower half must not become an infinity.
        V::select(self.is_number(), rounded, top.or(self.constant(0x40)))
    }
}
