//! Sorting a run that the cache holds, on one core.
//!
//! Up to three counting passes order it by a few more of its top bits than it takes to tell its keys apart.
//! The few keys that agree in those are then sorted among themselves.

use streamexecutor::Scalar;
use streamexecutor::bytemuck::Pod;

use super::run::{Run, Spread, rank};
use crate::simd::Isa;

/// The most bits of a pass, so that its counts stay in the L1 cache.
const DIGIT_BITS: u32 = 11;
const DIGITS: usize = 1 << DIGIT_BITS;

const PASSES: usize = 3;

/// With this many more bits than it takes to number the keys, about one key in 64 has a tie.
const SURPLUS_BITS: u32 = 6;

/// Up to this length, an insertion sort is faster.
const SHORT: usize = 24;

/// What a worker keeps from one run to the next.
pub struct Room<K, V> {
    keys: Vec<K>,
    values: Vec<V>,
    counts: Box<[[u32; DIGITS]; PASSES]>,
}

impl<K, V> Default for Room<K, V> {
    fn default() -> Self {
        Self { keys: Vec::new(), values: Vec::new(), counts: Box::new([[0; DIGITS]; PASSES]) }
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
    let wanted = spread.bits().min(len.ilog2() + SURPLUS_BITS);
    let most = DIGIT_BITS.min(len.ilog2());
    let passes = wanted.div_ceil(most).min(PASSES as u32);
    let bits = spread.bits().div_ceil(passes).min(most);
    let (ignored, mask) = (spread.bits().saturating_sub(passes * bits), (1 << bits) - 1);
    let top = move |key: K| ((rank(key) - spread.least) >> ignored) as usize;

    if room.keys.len() < len {
        room.keys.resize(len, K::ZERO);
        room.values.resize(len, V::zeroed());
    }
    let (mut from, mut to) =
        (run.part(0..len), Run::new(&mut room.keys[..len], &mut room.values[..len]));
    let counts = &mut *room.counts;
    counts.iter_mut().for_each(|counts| counts[..=mask].fill(0));
    for &key in &*from.keys {
        let top = top(key);
        counts[0][(top & mask) % DIGITS] += 1;
        if passes > 1 {
            counts[1][(top >> bits & mask) % DIGITS] += 1;
        }
        if passes > 2 {
            counts[2][(top >> bits >> bits) % DIGITS] += 1;
        }
    }
    for (pass, places) in (0..passes).zip(counts) {
        let mut next = 0;
        places[..=mask].iter_mut().for_each(|place| next += std::mem::replace(place, next));
        let shift = ignored + pass * bits;
        distribute(&from, &mut to, places, move |key| {
            (((rank(key) - spread.least) >> shift) as usize & mask) % DIGITS
        });
        std::mem::swap(&mut from, &mut to);
    }
    if passes % 2 == 1 {
        to.copy_from(&from);
    }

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
