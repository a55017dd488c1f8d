//! Sorting a run that the cache holds, on one core.
//!
//! Two counting passes order it by a few more of its top bits than it takes to tell its keys apart.
//! The few keys that agree in those are then sorted among themselves.

use streamexecutor::Scalar;
use streamexecutor::bytemuck::Pod;

use super::run::{Run, Spread, rank};
use crate::simd::Isa;

/// The most bits of a pass, so that its counts stay in the L1 cache.
const DIGIT_BITS: u32 = 11;
const DIGITS: usize = 1 << DIGIT_BITS;

/// Up to this length, an insertion sort is faster.
const SHORT: usize = 24;

/// What a worker keeps from one run to the next.
pub struct Room<K, V> {
    keys: Vec<K>,
    values: Vec<V>,
    counts: Box<[[u32; DIGITS]; 2]>,
}

impl<K, V> Default for Room<K, V> {
    fn default() -> Self {
        Self { keys: Vec::new(), values: Vec::new(), counts: Box::new([[0; DIGITS]; 2]) }
    }
}

/// The run has fewer than 2^32 elements.
pub fn sort<K: Scalar, V: Pod>(isa: Isa, mut run: Run<'_, K, V>, room: &mut Room<K, V>) {
    let len = run.len();
    if len <= SHORT {
        return insertion_sort(run);
    }
    let spread = Spread::of(isa, run.keys);
    if spread.bits() == 0 {
        return;
    }
    let bits = DIGIT_BITS.min(spread.bits().div_ceil(2)).min(len.ilog2() / 2 + 4);
    let (ignored, mask) = (spread.bits().saturating_sub(2 * bits), (1 << bits) - 1);
    let top = move |key: K| ((rank(key) - spread.least) >> ignored) as usize;
    let digits = [0, bits].map(|shift| move |key: K| (top(key) >> shift & mask) % DIGITS);

    let [low, high] = &mut *room.counts;
    low[..=mask].fill(0);
    high[..=mask].fill(0);
    for &key in &*run.keys {
        let top = top(key);
        low[(top & mask) % DIGITS] += 1;
        high[(top >> bits) % DIGITS] += 1;
    }
    let (mut low_start, mut high_start) = (0, 0);
    for (low, high) in low[..=mask].iter_mut().zip(&mut high[..=mask]) {
        low_start += std::mem::replace(low, low_start);
        high_start += std::mem::replace(high, high_start);
    }
    if room.keys.len() < len {
        room.keys.resize(len, K::ZERO);
        room.values.resize(len, V::zeroed());
    }
    let mut spare = Run::new(&mut room.keys[..len], &mut room.values[..len]);
    distribute(&run, &mut spare, low, digits[0]);
    distribute(&spare, &mut run, high, digits[1]);

    let mut start = 0;
    while ignored > 0
        && let Some(tie) =
            run.keys[start..].windows(2).position(|pair| top(pair[0]) == top(pair[1]))
    {
        let first = start + tie;
        let alike = top(run.keys[first]);
        start = first + run.keys[first..].iter().take_while(|&&key| top(key) == alike).count();
        sort(isa, run.part(first..start), room);
    }
}

#[inline(always)]
fn distribute<K: Copy, V: Copy>(
    from: &Run<'_, K, V>,
    to: &mut Run<'_, K, V>,
    next: &mut [u32; DIGITS],
    digit: impl Fn(K) -> usize,
) {
    let (keys, values) = (&mut *to.keys, &mut *to.values);
    let values = &mut values[..keys.len()];
    for (&key, &value) in from.keys.iter().zip(&*from.values) {
        let next = &mut next[digit(key)];
        let place = *next as usize;
        *next += 1;
        (keys[place], values[place]) = (key, value);
    }
}

fn insertion_sort<K: Scalar, V: Copy>(Run { keys, values }: Run<'_, K, V>) {
    for end in 1..keys.len() {
        let (key, value, mut place) = (keys[end], values[end], end);
        while place > 0 && rank(keys[place - 1]) > rank(key) {
            (keys[place], values[place]) = (keys[place - 1], values[place - 1]);
            place -= 1;
        }
        (keys[place], values[place]) = (key, value);
    }
}
