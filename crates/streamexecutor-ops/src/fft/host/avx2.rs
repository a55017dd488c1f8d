//! Vectors of AVX2. Processors with AVX-512 use them too: twice the lanes would halve the length
//! of the lines that fit a cache, and every program would compile the transform once more.

use std::arch::x86_64::*;
use std::ops::{Add, Mul, Sub};

use streamexecutor::bytemuck::{Pod, Zeroable};
use streamexecutor::{Cores, Float};

use super::sweep::{Memory, Sweep};
use super::vector::{MAX_LANES, Vector};

/// Runs the sweep with this module's vectors, which no other code can name.
///
/// # Safety
///
/// The processor has AVX2 and FMA.
pub unsafe fn run<T: Float>(sweep: &Sweep, cores: &mut Cores, memory: Memory<'_, T>) {
    if const { size_of::<T>() == 4 } {
        sweep.run::<F32x8>(cores, memory.cast());
    } else {
        sweep.run::<F64x4>(cores, memory.cast());
    }
}

#[target_feature(enable = "avx2,fma")]
#[inline(never)]
fn enter(work: impl FnOnce()) {
    work();
}

macro_rules! avx2 {
    ($body:expr) => {
        // SAFETY: These vectors are used only under `run`, whose caller vouches for the processor.
        unsafe { $body }
    };
}

macro_rules! vector {
    (
        $name:ident($register:ty) of $lane:ty,
        $splat:ident $fused:ident $negated:ident, $($operator:ident $method:ident $intrinsic:ident),*;
        $($shuffles:item)*
    ) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        struct $name($register);

        // SAFETY: Zero is a float.
        unsafe impl Zeroable for $name {}
        // SAFETY: It is floats without padding, and any bits are a float.
        unsafe impl Pod for $name {}

        $(impl $operator for $name {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(avx2!($intrinsic(self.0, other.0)))
            }
        })*

        impl Vector for $name {
            type Lane = $lane;

            #[inline(always)]
            fn enter(work: impl FnOnce()) {
                avx2!(enter(work));
            }

            #[inline(always)]
            fn splat(value: $lane) -> Self {
                Self(avx2!($splat(value)))
            }

            #[inline(always)]
            fn add_product(self, a: Self, b: Self) -> Self {
                Self(avx2!($fused(a.0, b.0, self.0)))
            }

            #[inline(always)]
            fn sub_product(self, a: Self, b: Self) -> Self {
                Self(avx2!($negated(a.0, b.0, self.0)))
            }

            $(#[inline(always)] $shuffles)*
        }
    };
}

impl F32x8 {
    /// The low halves of two vectors, and the high ones.
    #[inline(always)]
    fn halves(a: __m256, b: __m256) -> [Self; 2] {
        let low = avx2!(_mm256_permute2f128_ps::<0x20>(a, b));
        [Self(low), Self(avx2!(_mm256_permute2f128_ps::<0x31>(a, b)))]
    }

    /// Transposes the two squares of four lanes.
    #[inline(always)]
    fn squares(a: Self, b: Self, c: Self, d: Self) -> [__m256; 4] {
        avx2!({
            let low = (_mm256_unpacklo_ps(a.0, b.0), _mm256_unpacklo_ps(c.0, d.0));
            let high = (_mm256_unpackhi_ps(a.0, b.0), _mm256_unpackhi_ps(c.0, d.0));
            [
                _mm256_shuffle_ps::<0x44>(low.0, low.1),
                _mm256_shuffle_ps::<0xee>(low.0, low.1),
                _mm256_shuffle_ps::<0x44>(high.0, high.1),
                _mm256_shuffle_ps::<0xee>(high.0, high.1),
            ]
        })
    }
}

vector! {
    F32x8(__m256) of f32, _mm256_set1_ps _mm256_fmadd_ps _mm256_fnmadd_ps,
    Add add _mm256_add_ps, Sub sub _mm256_sub_ps, Mul mul _mm256_mul_ps;

    fn unzip([a, b]: [Self; 2]) -> [Self; 2] {
        let [Self(a), Self(b)] = Self::halves(a.0, b.0);
        avx2!([Self(_mm256_shuffle_ps::<0x88>(a, b)), Self(_mm256_shuffle_ps::<0xdd>(a, b))])
    }

    fn zip([a, b]: [Self; 2]) -> [Self; 2] {
        avx2!(Self::halves(_mm256_unpacklo_ps(a.0, b.0), _mm256_unpackhi_ps(a.0, b.0)))
    }

    fn transpose(rows: &mut [Self; MAX_LANES]) {
        let top = Self::squares(rows[0], rows[1], rows[2], rows[3]);
        let bottom = Self::squares(rows[4], rows[5], rows[6], rows[7]);
        for i in 0..4 {
            [rows[i], rows[i + 4]] = Self::halves(top[i], bottom[i]);
        }
    }
}

impl F64x4 {
    /// The low halves of two vectors, and the high ones.
    #[inline(always)]
    fn halves(a: Self, b: Self) -> [Self; 2] {
        let low = avx2!(_mm256_permute2f128_pd::<0x20>(a.0, b.0));
        [Self(low), Self(avx2!(_mm256_permute2f128_pd::<0x31>(a.0, b.0)))]
    }

    /// Transposes the two squares of two lanes.
    #[inline(always)]
    fn squares([a, b]: [Self; 2]) -> [Self; 2] {
        avx2!([Self(_mm256_unpacklo_pd(a.0, b.0)), Self(_mm256_unpackhi_pd(a.0, b.0))])
    }
}

vector! {
    F64x4(__m256d) of f64, _mm256_set1_pd _mm256_fmadd_pd _mm256_fnmadd_pd,
    Add add _mm256_add_pd, Sub sub _mm256_sub_pd, Mul mul _mm256_mul_pd;

    fn unzip([a, b]: [Self; 2]) -> [Self; 2] {
        Self::squares(Self::halves(a, b))
    }

    fn zip(pair: [Self; 2]) -> [Self; 2] {
        let [a, b] = Self::squares(pair);
        Self::halves(a, b)
    }

    fn transpose(rows: &mut [Self; MAX_LANES]) {
        let (top, bottom) = (Self::squares([rows[0], rows[1]]), Self::squares([rows[2], rows[3]]));
        for i in 0..2 {
            [rows[i], rows[i + 2]] = Self::halves(top[i], bottom[i]);
        }
    }
}
