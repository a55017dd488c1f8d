//! Scans and ordered reductions on the host, in one pass over memory.
//!
//! A worker finds the totals of a tile, level by level, which vectorises for any operator. It then
//! takes its turn at the prefix in front of the tile, and goes back down the levels.

use std::marker::PhantomData;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use streamexecutor::bytemuck::{Pod, cast_slice, cast_slice_mut};
use streamexecutor::{DeviceSlice, DeviceSliceMut, In, InOut, Result, Stream};

use super::Kind;
use crate::buffers::Buffers;
use crate::cache::{LINE, Streamer, prefetch};
use crate::simd::{self, Isa, Job};
use crate::sync::lock;

/// An associative operator.
pub trait Combine<T>: 'static {
    const IDENTITY: T;

    fn combine(left: T, right: T) -> T;

    /// Does the first pairs of [`spread`], if it has a faster way for vectors of `BYTES`, and says how many.
    #[inline(always)]
    fn spread_first<const BYTES: usize, const IS_INCLUSIVE: bool>(
        _x: Option<&[T]>,
        _above: &[T],
        _out: &mut [T],
    ) -> usize {
        0
    }

    /// Has a last look at prefixes of a tile, which has this total, and this prefix in front of it.
    #[inline(always)]
    fn finish(_prefixes: &mut [T], _total: T, _before: T) {}
}

/// From this size on, the output is written past the caches, and the input is fetched ahead.
const STREAMED_BYTES: usize = 16 << 20;

/// The elements that are written at a time. Fewer overlap better with the traffic to memory.
const PIECE: usize = 256;

/// The pairs that are read before any is written, which lets them be vectors whatever may alias.
const GROUP: usize = 8;

/// A power of two, such that a tile and its totals stay in the L2 cache.
fn tile_len<T>() -> usize {
    ((32 << 10) / size_of::<T>().max(1)).max(2).next_power_of_two()
}

/// `x` is not empty, and `out` is as long.
pub fn scan<T: Pod + Send + Sync, C: Combine<T>>(
    call: &str,
    stream: &Stream,
    kind: Kind,
    x: DeviceSlice<'_, T>,
    out: DeviceSliceMut<'_, T>,
) -> Result<()> {
    let (isa, len) = (Isa::of(stream.device()), tile_len::<T>());
    stream.run_on_host::<(In<T>, InOut<T>)>(call, (x, out), move |cores, (x, out)| {
        let (buffers, chain) = (Buffers::<[Vec<T>; 2]>::new(), Chain::default());
        let ahead = (size_of_val(x) >= STREAMED_BYTES).then(|| cores.count() * len);
        cores.for_each(x.chunks(len).zip(out.chunks_mut(len)).enumerate(), |(tile, (x, out))| {
            let _guard = BreakOnPanic(&chain.turn);
            buffers.with(|[levels, staged]| {
                let total = simd::run(isa, Up::<T, C>(x, levels, PhantomData));
                let Some(around) = chain.pass::<C>(tile, total) else { return };
                let (out, streamed) = match ahead {
                    None => (out, None),
                    Some(ahead) => {
                        staged.resize(x.len(), C::IDENTITY);
                        (&mut staged[..], Some((Streamer::new(cast_slice_mut(out)), ahead)))
                    }
                };
                simd::run(
                    isa,
                    Down::<T, C> {
                        kind,
                        x,
                        levels,
                        total,
                        around,
                        out,
                        streamed,
                        operator: PhantomData,
                    },
                );
            });
        });
    })?;
    Ok(())
}

/// `x` is not empty, and `out` has one element.
pub fn reduce<T: Pod + Send + Sync, C: Combine<T>>(
    call: &str,
    stream: &Stream,
    x: DeviceSlice<'_, T>,
    out: DeviceSliceMut<'_, T>,
) -> Result<()> {
    let (isa, len) = (Isa::of(stream.device()), tile_len::<T>());
    stream.run_on_host::<(In<T>, InOut<T>)>(call, (x, out), move |cores, (x, out)| {
        let buffers = Buffers::<Vec<T>>::new();
        let total =
            |x: &[T]| buffers.with(|levels| simd::run(isa, Up::<T, C>(x, levels, PhantomData)));
        let mut totals = vec![C::IDENTITY; x.len().div_ceil(len)];
        cores.for_each(x.chunks(len).zip(&mut totals), |(x, out)| *out = total(x));
        out[0] = total(&totals);
    })?;
    Ok(())
}

/// Gives the total of a slice, and leaves the totals of its pairs, of those pairs' pairs and so on in
/// the buffer, with a free place in front of each level. An odd one out is not among them.
struct Up<'a, T, C>(&'a [T], &'a mut Vec<T>, PhantomData<C>);

impl<T: Copy, C: Combine<T>> Job for Up<'_, T, C> {
    type Output = T;

    #[inline(always)]
    fn run<const BYTES: usize>(self) -> T {
        let Self(mut below, levels, _) = self;
        levels.resize(below.len() + below.len().ilog2() as usize + 1, C::IDENTITY);
        let (mut free, mut total) = (&mut levels[..], None);
        while !below.is_empty() {
            let (pairs, odd) = below.as_chunks::<2>();
            if let [odd] = *odd {
                total = Some(total.map_or(odd, |later| C::combine(odd, later)));
            }
            let level;
            (level, free) = free.split_at_mut(1 + pairs.len());
            let ((groups, rest), (totals, rest_totals)) =
                (pairs.as_chunks::<GROUP>(), level[1..].as_chunks_mut::<GROUP>());
            for (totals, &group) in totals.iter_mut().zip(groups) {
                let mut found = [C::IDENTITY; GROUP];
                for i in 0..GROUP {
                    found[i] = C::combine(group[i][0], group[i][1]);
                }
                *totals = found;
            }
            for (total, &[left, right]) in rest_totals.iter_mut().zip(rest) {
                *total = C::combine(left, right);
            }
            below = &level[1..];
        }
        total.expect("the last level has one")
    }
}

/// Turns each level into the prefixes in front of its totals and after the last, and writes the output.
struct Down<'a, T, C> {
    kind: Kind,
    x: &'a [T],
    levels: &'a mut [T],
    total: T,
    /// The prefix in front of the tile, and that after it if it is whole.
    around: [T; 2],
    out: &'a mut [T],
    /// Where `out` is passed on to, and how many elements on this worker's next tile is likely to be.
    streamed: Option<(Streamer<'a>, usize)>,
    operator: PhantomData<C>,
}

impl<T: Pod, C: Combine<T>> Job for Down<'_, T, C> {
    type Output = ();

    #[inline(always)]
    fn run<const BYTES: usize>(self) {
        let Self { kind, x, levels, total, around, out, mut streamed, .. } = self;
        let top = tile_len::<T>().ilog2().min(x.len().ilog2() + 1);
        let mut below = &mut levels[..(1..top).map(|level| 1 + (x.len() >> level)).sum()];
        let mut above = &around[..1 + (x.len() >> top)];
        for level in (1..top).rev() {
            let own;
            (below, own) = below.split_at_mut(below.len() - 1 - (x.len() >> level));
            own[0] = around[0];
            spread::<T, C, BYTES, true>(None, above, &mut own[1..]);
            above = own;
        }
        for start in (0..x.len()).step_by(PIECE) {
            let end = x.len().min(start + PIECE);
            let (piece, above, prefixes) =
                (Some(&x[start..end]), &above[start / 2..], &mut out[start..end]);
            match kind {
                Kind::Inclusive => spread::<T, C, BYTES, true>(piece, above, prefixes),
                Kind::Exclusive => spread::<T, C, BYTES, false>(piece, above, prefixes),
            }
            C::finish(prefixes, total, around[0]);
            if let Some((streamer, ahead)) = &mut streamed {
                let next = x.as_ptr().wrapping_add(start + *ahead).cast::<u8>();
                (0..PIECE * size_of::<T>())
                    .step_by(LINE)
                    .for_each(|at| prefetch::<false>(next.wrapping_add(at)));
                streamer.catch_up(cast_slice(&out[..end]));
            }
        }
    }
}

/// Writes the prefixes of `x`, or else of what `out` has now. `above` has the prefix in front of each
/// pair, and after the last.
#[inline(always)]
fn spread<T: Copy, C: Combine<T>, const BYTES: usize, const IS_INCLUSIVE: bool>(
    x: Option<&[T]>,
    above: &[T],
    out: &mut [T],
) {
    let of_pair = |left: T, before: T, after: T| {
        let middle = C::combine(before, left);
        if IS_INCLUSIVE { [middle, after] } else { [before, middle] }
    };
    let done = C::spread_first::<BYTES, IS_INCLUSIVE>(x, above, out);
    let (pairs, odd) = out.as_chunks_mut::<2>();
    let count = pairs.len();
    for (i, out) in pairs.iter_mut().enumerate().skip(done) {
        *out = of_pair(x.map_or(out[0], |x| x[2 * i]), above[i], above[i + 1]);
    }
    if let [out] = odd {
        *out = of_pair(x.map_or(*out, |x| x[2 * count]), above[count], above[count])[0];
    }
}

/// The tiles so far, which add theirs in order.
struct Chain<T> {
    /// The tile that is next, or [`BROKEN`].
    turn: AtomicUsize,
    /// For each set bit of that number, the total of its run of tiles and the prefix after it.
    runs: Mutex<Vec<(T, T)>>,
}

const BROKEN: usize = usize::MAX;

impl<T> Default for Chain<T> {
    fn default() -> Self {
        Self { turn: AtomicUsize::new(0), runs: Mutex::default() }
    }
}

impl<T: Copy> Chain<T> {
    /// Waits for the earlier tiles, which have all been started, and gives the prefixes in front of this
    /// one and after it. It is `None` if one of them panicked.
    fn pass<C: Combine<T>>(&self, tile: usize, mut total: T) -> Option<[T; 2]> {
        for spins in 0_u64.. {
            match self.turn.load(Acquire) {
                BROKEN => return None,
                turn if turn == tile => break,
                _ if spins < 1000 => std::hint::spin_loop(),
                _ => std::thread::yield_now(),
            }
        }
        let mut runs = lock(&self.runs);
        let prefix = |runs: &[(T, T)]| runs.last().map_or(C::IDENTITY, |run| run.1);
        let before = prefix(&runs);
        for _ in 0..tile.trailing_ones() {
            total = C::combine(runs.pop().expect("each set bit has a run").0, total);
        }
        let after = C::combine(prefix(&runs), total);
        runs.push((total, after));
        drop(runs);
        self.turn.fetch_max(tile + 1, Release);
        Some([before, after])
    }
}

/// Keeps later tiles from waiting for one whose operator has panicked.
struct BreakOnPanic<'a>(&'a AtomicUsize);

impl Drop for BreakOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.store(BROKEN, Release);
        }
    }
}
