//! The vectors of AVX2 and AVX-512.

use std::arch::x86_64::*;
use std::marker::PhantomData;

use super::vector::{Sum, Vector};
use crate::element::{Element, Format};

/// One intrinsic for `f32` and another for `f64`, on the bits of some vectors.
macro_rules! either {
    ($single:ident, $double:ident, [$to_double:ident $from_double:ident], $($vector:ident),*) => {
        Self(
            if const { size_of::<S>() == 4 } {
                $single($($vector.0),*)
            } else {
                $from_double($double($($to_double($vector.0)),*))
            },
            PhantomData,
        )
    };
}

macro_rules! vector {
    (
        $name:ident($bits:ty), $casts:tt, $load:ident $store:ident,
        $splat:ident $splat_double:ident $from_double:ident,
        $add:ident $add_double:ident, $mul:ident $mul_double:ident, $fma:ident $fma_double:ident,
        $halves:ident $f16:ident $extend:ident $shift:ident $from_integers:ident
    ) => {
        #[derive(Clone, Copy)]
        pub struct $name<S>($bits, PhantomData<S>);

        #[allow(unsafe_op_in_unsafe_fn, reason = "the intrinsics have the methods' contract")]
        impl<S: Sum> Vector for $name<S> {
            type Sum = S;
            const LANES: usize = size_of::<Self>() / size_of::<S>();
            const HAS_32: bool = size_of::<Self>() == 64;

            #[inline(always)]
            unsafe fn splat(value: S) -> Self {
                if const { size_of::<S>() == 4 } {
                    Self($splat(std::mem::transmute_copy(&value)), PhantomData)
                } else {
                    Self($from_double($splat_double(std::mem::transmute_copy(&value))), PhantomData)
                }
            }

            #[inline(always)]
            unsafe fn load<E: Element<Sum = S>>(from: *const E) -> Self {
                let bits = if const { matches!(E::FORMAT, Format::F16) } {
                    $f16($halves(from.cast()))
                } else if const { matches!(E::FORMAT, Format::Bf16) } {
                    $from_integers($shift::<16>($extend($halves(from.cast()))))
                } else {
                    $load(from.cast())
                };
                Self(bits, PhantomData)
            }

            #[inline(always)]
            unsafe fn store(self, to: *mut S) {
                $store(to.cast(), self.0)
            }

            #[inline(always)]
            unsafe fn add(self, other: Self) -> Self {
                either!($add, $add_double, $casts, self, other)
            }

            #[inline(always)]
            unsafe fn mul(self, other: Self) -> Self {
                either!($mul, $mul_double, $casts, self, other)
            }

            #[inline(always)]
            unsafe fn mul_add(self, factor: Self, sum: Self) -> Self {
                either!($fma, $fma_double, $casts, self, factor, sum)
            }

            #[inline(always)]
            fn mul_add_one(a: S, b: S, sum: S) -> S {
                a.mul_add(b, sum)
            }
        }
    };
}

vector! {
    Avx2(__m256), [_mm256_castps_pd _mm256_castpd_ps], _mm256_loadu_ps _mm256_storeu_ps,
    _mm256_set1_ps _mm256_set1_pd _mm256_castpd_ps,
    _mm256_add_ps _mm256_add_pd, _mm256_mul_ps _mm256_mul_pd, _mm256_fmadd_ps _mm256_fmadd_pd,
    _mm_loadu_si128 _mm256_cvtph_ps _mm256_cvtepu16_epi32 _mm256_slli_epi32 _mm256_castsi256_ps
}

vector! {
    Avx512(__m512), [_mm512_castps_pd _mm512_castpd_ps], _mm512_loadu_ps _mm512_storeu_ps,
    _mm512_set1_ps _mm512_set1_pd _mm512_castpd_ps,
    _mm512_add_ps _mm512_add_pd, _mm512_mul_ps _mm512_mul_pd, _mm512_fmadd_ps _mm512_fmadd_pd,
    _mm256_loadu_si256 _mm512_cvtph_ps _mm512_cvtepu16_epi32 _mm512_slli_epi32 _mm512_castsi512_ps
}
