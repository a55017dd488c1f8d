//! The step from one level of running sums to the next, with AVX2. The compiler's own shuffles for it
//! take three times as long.

use std::arch::x86_64::*;

use streamexecutor::Scalar;

use crate::number::rules::is_float;

/// As `host::spread`, for numbers of 4 or 8 bytes. It does the first pairs, and says how many.
#[target_feature(enable = "avx2")]
#[inline]
pub fn spread<T: Scalar, const IS_INCLUSIVE: bool>(
    x: Option<&[T]>,
    above: &[T],
    out: &mut [T],
) -> usize {
    let (lanes, is_wide) = (32 / size_of::<T>(), size_of::<T>() == 8);
    let firsts = if is_wide {
        _mm256_setr_epi32(-1, -1, 0, 0, -1, -1, 0, 0)
    } else {
        _mm256_set1_epi64x(0xFFFF_FFFF)
    };
    let around = match (IS_INCLUSIVE, is_wide) {
        (true, false) => _mm256_setr_epi32(0, 1, 1, 2, 2, 3, 3, 4),
        (true, true) => _mm256_setr_epi32(0, 1, 2, 3, 2, 3, 4, 5),
        (false, false) => _mm256_setr_epi32(0, 0, 1, 1, 2, 2, 3, 3),
        (false, true) => _mm256_setr_epi32(0, 1, 0, 1, 2, 3, 2, 3),
    };
    let vectors = (out.len() / lanes).min((above.len() / (lanes / 2)).saturating_sub(1));
    let to = out.as_mut_ptr();
    let from = x.map_or(to.cast_const(), |x| x[..vectors * lanes].as_ptr());
    for i in 0..vectors {
        // SAFETY: `vectors` leaves a whole vector at each of these places.
        let (x, above) = unsafe {
            (
                _mm256_loadu_si256(from.add(i * lanes).cast()),
                _mm256_loadu_si256(above.as_ptr().add(i * lanes / 2).cast()),
            )
        };
        let around = _mm256_permutevar8x32_epi32(above, around);
        let x = match (IS_INCLUSIVE, is_wide) {
            (true, _) => x,
            (false, false) => _mm256_slli_epi64::<32>(x),
            (false, true) => _mm256_bslli_epi128::<8>(x),
        };
        let sums = match (is_float::<T>(), is_wide) {
            (true, false) => _mm256_castps_si256(_mm256_add_ps(
                _mm256_castsi256_ps(around),
                _mm256_castsi256_ps(x),
            )),
            (true, true) => _mm256_castpd_si256(_mm256_add_pd(
                _mm256_castsi256_pd(around),
                _mm256_castsi256_pd(x),
            )),
            (false, false) => _mm256_add_epi32(around, x),
            (false, true) => _mm256_add_epi64(around, x),
        };
        let (first, second) = if IS_INCLUSIVE { (sums, around) } else { (around, sums) };
        // SAFETY: as above.
        unsafe {
            _mm256_storeu_si256(to.add(i * lanes).cast(), _mm256_blendv_epi8(second, first, firsts))
        };
    }
    vectors * lanes / 2
}
