//! Philox with AVX2. Each round waits for the last, so it takes several vectors at once to be fast,
//! which the compiler does not find.

use std::arch::x86_64::*;

use streamexecutor::bytemuck::cast;

use super::philox::{KEY_STEPS, MULTIPLIERS, Philox};

const VECTORS: usize = 2;

/// The blocks that it makes at once.
pub const GROUP: usize = 4 * VECTORS;

/// The blocks from `start.offset` on. A word is the low half of a lane, whose high half is ignored.
#[target_feature(enable = "avx2")]
#[inline]
pub fn blocks(start: Philox, out: &mut [[[u32; 4]; GROUP]]) {
    let splat = |word: u64| _mm256_set1_epi64x(word as i64);
    let high = |lanes| _mm256_shuffle_epi32::<0b11_11_01_01>(lanes);
    // Unpacking works within halves, and this order makes up for that.
    let mut next = _mm256_add_epi64(splat(start.offset), _mm256_setr_epi64x(0, 2, 1, 3));
    for out in out {
        let mut words = [[next, next, splat(start.stream), splat(start.stream >> 32)]; VECTORS];
        for [a, b, ..] in &mut words {
            (*a, *b, next) = (next, high(next), _mm256_add_epi64(next, splat(4)));
        }
        let mut keys = [splat(start.seed), splat(start.seed >> 32)];
        for _ in 0..10 {
            for [a, b, c, d] in &mut words {
                let first = _mm256_mul_epu32(*a, splat(MULTIPLIERS[0].into()));
                let second = _mm256_mul_epu32(*c, splat(MULTIPLIERS[1].into()));
                *a = _mm256_xor_si256(high(second), _mm256_xor_si256(*b, keys[0]));
                *c = _mm256_xor_si256(high(first), _mm256_xor_si256(*d, keys[1]));
                (*b, *d) = (second, first);
            }
            for (key, step) in keys.iter_mut().zip(KEY_STEPS) {
                *key = _mm256_add_epi32(*key, splat(step.into()));
            }
        }
        for (out, [a, b, c, d]) in out.as_chunks_mut::<4>().0.iter_mut().zip(words) {
            let join =
                |low, high| _mm256_blend_epi32::<0b1010_1010>(low, _mm256_slli_epi64::<32>(high));
            let (front, back) = (join(a, b), join(c, d));
            *out = cast([_mm256_unpacklo_epi64(front, back), _mm256_unpackhi_epi64(front, back)]);
        }
    }
}
