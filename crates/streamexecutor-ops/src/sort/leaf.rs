//! Sorting a run that the cache holds, on one core.
//!
//! Up to three counting passes order it by a few more of its top bits than it takes to tell its keys
//! apart. The few keys that agree in those are then sorted among themselves.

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
    /// Between passes a key lies beside its value, so that moving both misses the cache once.
    pairs: Vec<(K, V)>,
    counts: Box<[[u32; DIGITS]; PASSES]>,
}

impl<K, V> Default for Room<K, V> {
    fn default() -> Self {
        Self { pairs: Vec::new(), counts: Box::new([[0; DIGITS]; PASSES]) }
    }
}

/// Leaves the result in `to` if there is one, and else in `run`, which has fewer than 2^32 elements.
pub fn sort<'a, K: Scalar, V: Pod>(
    isa: Isa,
    run: Run<'a, K, V>,
    mut to: Option<Run<'a, K, V>>,
    room: &mut Room<K, V>,
) {
    let len = run.len();
    let spread = (len > SHORT).then(|| Spread::of(isa, run.keys));
    let Some(spread) = spread.filter(|spread| spread.bits() > 0) else {
        to.iter_mut().for_each(|to| to.copy_from(&run));
        if len <= SHORT {
            insertion_sort(to.unwrap_or(run));
        }
        return;
    };
    let most = DIGIT_BITS.min(len.ilog2());
    let passes = spread.bits().min(len.ilog2() + SURPLUS_BITS).div_ceil(most).min(PASSES as u32);
    let bits = spread.bits().div_ceil(passes).min(most);
    let (ignored, mask) = (spread.bits().saturating_sub(passes * bits), (1 << bits) - 1);
    let above = move |shift: u32| move |key: K| ((rank(key) - spread.least) >> shift) as usize;
    let top = above(ignored);

    let counts = &mut *room.counts;
    counts.iter_mut().for_each(|counts| counts[..=mask].fill(0));
    for &key in &*run.keys {
        let top = top(key);
        counts[0][(top & mask) % DIGITS] += 1;
        if passes > 1 {
            counts[1][(top >> bits & mask) % DIGITS] += 1;
        }
        if passes > 2 {
            counts[2][(top >> bits >> bits) % DIGITS] += 1;
        }
    }
    if room.pairs.len() < 2 * len {
        room.pairs.resize(2 * len, (K::ZERO, V::zeroed()));
    }
    let (mut sorted, mut spare) = room.pairs[..2 * len].split_at_mut(len);
    for (pass, places) in (0..passes).zip(counts) {
        let mut next = 0;
        places[..=mask].iter_mut().for_each(|place| next += std::mem::replace(place, next));
        let digit = above(ignored + pass * bits);
        let put = |pair: (K, V)| {
            let place = &mut places[(digit(pair.0) & mask) % DIGITS];
            spare[std::mem::replace(place, *place + 1) as usize] = pair;
        };
        match pass {
            0 => run.keys.iter().copied().zip(run.values.iter().copied()).for_each(put),
            _ => sorted.iter().copied().for_each(put),
        }
        std::mem::swap(&mut sorted, &mut spare);
    }
    let mut run = to.unwrap_or(run);
    for ((key, value), pair) in run.keys.iter_mut().zip(&mut *run.values).zip(sorted) {
        (*key, *value) = *pair;
    }

    let mut start = 0;
    while ignored > 0
        && let Some(tie) =
            run.keys[start..].windows(2).position(|pair| top(pair[0]) == top(pair[1]))
    {
        let first = start + tie;
        let alike = top(run.keys[first]);
        start = first + run.keys[first..].iter().take_while(|&&key| top(key) == alike).count();
        sort(isa, run.part(first..start), None, room);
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
