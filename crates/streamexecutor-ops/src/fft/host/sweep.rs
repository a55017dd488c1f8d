//! One trip over an array: the cores take its lines a vector at a time, transform them in a buffer
//! that fits their caches, and write them out.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use streamexecutor::bytemuck::{cast_slice, cast_slice_mut};
use streamexecutor::{Cores, Float, Scalar};

use super::line::{Line, Packing, buffer_len};
use super::tile::{Lines, Tile};
use super::twiddles::Twiddles;
use super::vector::{Lanes, MAX_LANES, MIN_LANES, Vector};
use crate::fft::plan::{Direction, Domain};
use crate::fft::pointwise::Axis;

/// The elements that a core takes at once. Fewer would not pay for waking it.
const SHARE: usize = 1 << 13;
/// Tiles of columns are moved in groups, so that each visit to a row uses several cache lines. That
/// is worth more than keeping the group in the second cache.
const MAX_GROUP: usize = 8;
const GROUP_BYTES: usize = 1 << 20;
/// The floats of each line that one tile of a group moves before the next has its turn.
const TURN: usize = 16;
/// No element of a buffer is larger.
const CACHE_LINE: usize = 64;

pub struct Memory<'a, T> {
    /// `None` to transform `y` in place.
    pub x: Option<&'a [T]>,
    pub y: &'a mut [T],
    /// Of the size that [`Sweep::buffer_bytes`] gives.
    pub buffers: &'a mut [u8],
}

impl<'a, T: Float> Memory<'a, T> {
    pub fn cast<U: Float>(self) -> Memory<'a, U> {
        Memory { x: self.x.map(cast_slice), y: cast_slice_mut(self.y), buffers: self.buffers }
    }
}

#[derive(Clone, Copy)]
pub struct Sweep {
    /// The lines to transform. Their length is the real one, if they are real.
    pub axis: Axis,
    pub domain: Domain,
    pub direction: Direction,
    /// Above one, this is the first half of a transform that is `rest` times as long. It then
    /// multiplies by twiddles, and transposes its result for the second half.
    pub rest: usize,
}

impl Sweep {
    /// The lines that it reads, and those that it writes.
    pub fn lines(&self) -> [Lines; 2] {
        let Axis { len, inner, .. } = self.axis;
        let [from, to] = match (self.domain, self.direction) {
            (Domain::Complex, _) => [2 * len, 2 * len],
            (Domain::Real, Direction::Forward) => [len, len / 2 * 2 + 2],
            (Domain::Real, Direction::Inverse) => [len / 2 * 2 + 2, len],
        };
        [Lines { floats: from, inner }, Lines { floats: to, inner: inner / self.rest }]
    }

    pub fn works_in_place(&self) -> bool {
        self.domain == Domain::Complex && self.rest == 1
    }

    /// The tiles of a group, and the elements between their buffers. Those are odd, to spread the
    /// buffers over a cache's sets.
    fn group(&self) -> (usize, usize) {
        let pitch = buffer_len(Packing::of(self.axis.len, self.domain).len(self.axis.len)) | 1;
        let most = MAX_GROUP.min(self.axis.inner.div_ceil(MAX_LANES));
        ((GROUP_BYTES / (pitch * CACHE_LINE)).clamp(1, most), pitch)
    }

    /// The lines that a core takes at once.
    fn share(&self, lines_of_group: usize) -> usize {
        SHARE.div_ceil(self.axis.len).next_multiple_of(lines_of_group)
    }

    /// Room for a buffer for each core that may have work, and for aligning them.
    pub fn buffer_bytes(&self, cores: usize) -> usize {
        let (group, pitch) = self.group();
        let shares = self.axis.lines().div_ceil(self.share(group * MIN_LANES));
        (cores.clamp(1, shares) * group * pitch + 1) * CACHE_LINE
    }

    pub fn run<V: Vector>(&self, cores: &mut Cores, Memory { x, y, buffers }: Memory<'_, V::Lane>) {
        let ([from, to], count) = (self.lines(), self.axis.lines());
        assert!(x.map_or(self.works_in_place(), |x| x.len() == count * from.floats));
        assert!(y.len() == count * to.floats && self.axis.inner.is_multiple_of(self.rest));
        assert!(self.domain == Domain::Complex || self.axis.inner == 1);

        let line = Line::<V>::of(self.axis.len, self.domain, self.direction);
        let twiddles = (self.rest > 1).then(|| Twiddles::of(self.axis.len, self.rest));
        let (group, pitch) = self.group();
        let y = y.as_mut_ptr();
        let x = x.map_or(y.cast_const(), <[_]>::as_ptr);
        let job = &Job { sweep: self, line, twiddles, group, pitch, x, y };

        let (share, next) = (self.share(group * V::LANES), AtomicUsize::new(0));
        let skip = buffers.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        let buffers = buffers[skip..].chunks_exact_mut(group * pitch * CACHE_LINE);
        cores.for_each(buffers.take(count.div_ceil(share)), |buffer| {
            loop {
                let first = next.fetch_add(share, Ordering::Relaxed);
                if first >= count {
                    break;
                }
                // SAFETY: The lengths are checked above. The counter gives out each share of lines
                // once, and a share is whole groups. In place, it writes the lines that it reads.
                unsafe { job.run(first..count.min(first + share), cast_slice_mut(buffer)) };
            }
        });
    }

    /// In the first half of a long transform, the part of it that each line from `first` on is.
    fn parts(&self, first: usize) -> [usize; MAX_LANES] {
        let (last, inner) = (self.axis.lines() - 1, self.axis.inner / self.rest);
        std::array::from_fn(|lane| (first + lane).min(last) / inner % self.rest)
    }
}

struct Job<'a, V: Vector> {
    sweep: &'a Sweep,
    line: Arc<Line<V>>,
    twiddles: Option<Arc<Twiddles<V>>>,
    group: usize,
    pitch: usize,
    x: *const V::Lane,
    y: *mut V::Lane,
}

// SAFETY: Only `run` uses the pointers, and its callers keep to different lines.
unsafe impl<V: Vector> Sync for Job<'_, V> {}

impl<V: Vector> Job<'_, V> {
    /// # Safety
    ///
    /// The pointers are to the sweep's arrays, and no other thread uses these lines. They are
    /// whole tiles, unless they are the last.
    unsafe fn run(&self, lines: Range<usize>, buffer: &mut [Lanes<V>]) {
        let Sweep { axis, domain, direction, .. } = *self.sweep;
        let ([from, to], pitch) = (self.sweep.lines(), self.pitch);
        let is_single = Packing::of(axis.len, domain) == Packing::Single;
        let spread = if is_single && direction == Direction::Forward { 2 } else { 1 };
        let turn = |lines: Lines| if lines.inner == 1 { lines.floats } else { TURN };
        let mut tiles = Vec::with_capacity(self.group);
        V::enter(
            #[inline(always)]
            || {
                let scale = V::splat(direction.scale(axis.len).cast());
                for first in lines.clone().step_by(self.group * V::LANES) {
                    tiles.clear();
                    for first in (first..lines.end).step_by(V::LANES).take(self.group) {
                        let tile = |lines| Tile::new(lines, first, axis.lines(), V::LANES);
                        tiles.push((first, tile(from), tile(to)));
                    }
                    for start in (0..from.floats).step_by(turn(from)) {
                        for (i, (_, tile, _)) in tiles.iter().enumerate() {
                            let floats = start..from.floats.min(start + turn(from));
                            let buffer = buffer[i * pitch..].as_flattened_mut();
                            // SAFETY: The tile's lines are among the caller's.
                            unsafe { tile.load(self.x, floats, buffer, spread) };
                        }
                    }
                    for (i, &(first, ..)) in tiles.iter().enumerate() {
                        let buffer = &mut buffer[i * pitch..];
                        self.line.run(buffer);
                        if let Some(twiddles) = &self.twiddles {
                            twiddles.apply(
                                self.sweep.parts(first),
                                direction,
                                &self.line.slots,
                                buffer,
                            );
                        }
                    }
                    for start in (0..to.floats).step_by(turn(to)) {
                        for (i, (.., tile)) in tiles.iter().enumerate() {
                            let floats = start..to.floats.min(start + turn(to));
                            let buffer = buffer[i * pitch..].as_flattened();
                            // SAFETY: As above.
                            unsafe { tile.store(self.y, floats, buffer, &self.line.slots, scale) };
                        }
                    }
                }
            },
        );
    }
}
