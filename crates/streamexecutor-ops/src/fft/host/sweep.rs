//! One trip over an array: the cores take its lines a vector at a time, transform them in a buffer
//! that fits their caches, and write them out.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use streamexecutor::bytemuck::cast_slice_mut;
use streamexecutor::{Cores, Scalar};

use super::line::{Line, Packing};
use super::tables::{Roots, cached};
use super::tile::{Lines, Tile};
use super::vector::{Lanes, MAX_LANES, Vector, mul, splat};
use crate::fft::plan::{Direction, Domain};
use crate::fft::pointwise::Axis;

/// The elements that a core takes at once. Fewer would not pay for waking it.
const SHARE: usize = 1 << 13;
/// Tiles of columns are moved in groups, so that each visit to a row uses several cache lines.
const MAX_GROUP: usize = 8;
const GROUP_BYTES: usize = 256 << 10;
/// The floats of each line that one tile of a group moves before the next has its turn.
const TURN: usize = 16;
const CACHE_LINE: usize = 64;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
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

    /// Transforms `x` into `y`, or `y` in place.
    pub fn run<V: Vector>(&self, cores: &mut Cores, x: Option<&[V::Lane]>, y: &mut [V::Lane]) {
        let ([from, to], count) = (self.lines(), self.axis.lines());
        assert!(x.map_or(self.works_in_place(), |x| x.len() == count * from.floats));
        assert!(y.len() == count * to.floats && self.axis.inner.is_multiple_of(self.rest));
        assert!(self.domain == Domain::Complex || self.axis.inner == 1);

        let line = Line::<V>::of(self.axis.len, self.domain, self.direction);
        let fit = GROUP_BYTES / (line.buffer_len() * size_of::<Lanes<V>>());
        let group = if from.inner == 1 { 1 } else { fit.clamp(2, MAX_GROUP) };
        let share = SHARE.div_ceil(self.axis.len).next_multiple_of(group * V::LANES);
        let twiddles = (self.rest > 1).then(|| Twiddles::of(self));
        let y = y.as_mut_ptr();
        let x = x.map_or(y.cast_const(), <[_]>::as_ptr);
        let job = &Job { sweep: self, line, twiddles, group, x, y };
        cores.for_each(0..count.div_ceil(share), |item| {
            BUFFER.with_borrow_mut(|bytes| {
                let len = group * job.pitch() * size_of::<Lanes<V>>();
                bytes.resize(bytes.len().max(len + CACHE_LINE), 0);
                let skip = bytes.as_ptr().addr().wrapping_neg() % CACHE_LINE;
                let buffer = cast_slice_mut(&mut bytes[skip..][..len]);
                // SAFETY: The lengths are checked above. Each item comes once, and has its own
                // lines, which are whole groups. In place, it writes the lines that it reads.
                unsafe { job.run(item * share..count.min((item + 1) * share), buffer) };
            });
        });
    }
}

struct Job<'a, V: Vector> {
    sweep: &'a Sweep,
    line: Arc<Line<V>>,
    twiddles: Option<Arc<Twiddles<V>>>,
    group: usize,
    x: *const V::Lane,
    y: *mut V::Lane,
}

// SAFETY: Only `run` uses the pointers, and its callers keep to different lines.
unsafe impl<V: Vector> Sync for Job<'_, V> {}

impl<V: Vector> Job<'_, V> {
    /// The elements between the buffers of a group. It is odd, to spread them over a cache's sets.
    fn pitch(&self) -> usize {
        self.line.buffer_len() | 1
    }

    /// # Safety
    ///
    /// The pointers are to the sweep's arrays, and no other thread uses these lines. They are
    /// whole tiles, unless they are the last.
    unsafe fn run(&self, lines: Range<usize>, buffer: &mut [Lanes<V>]) {
        let Sweep { axis, domain, direction, .. } = *self.sweep;
        let ([from, to], pitch) = (self.sweep.lines(), self.pitch());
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
                            twiddles.apply(self.sweep, first, &self.line.slots, buffer);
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

/// The factors between the halves of a long transform: root `j k` for frequency `k` of part `j`.
struct Twiddles<V> {
    roots: Arc<Roots>,
    /// For each `k`, root `k l` in lane `l`.
    steps: Vec<Lanes<V>>,
}

impl<V: Vector> Twiddles<V> {
    fn of(sweep: &Sweep) -> Arc<Self> {
        let (len, parts) = (sweep.axis.len, sweep.axis.len * sweep.rest);
        cached([len, parts], &|| {
            let (roots, mut steps) = (Roots::of(parts), Vec::with_capacity(len));
            for k in 0..len {
                steps.push(Self::gather(&roots, |lane| k * lane % parts));
            }
            (Self { roots, steps }, len * size_of::<Lanes<V>>())
        })
    }

    #[inline(always)]
    fn gather(roots: &Roots, power: impl Fn(usize) -> usize) -> Lanes<V> {
        let mut vectors = [V::zeroed(); 2];
        let lanes: &mut [V::Lane] = cast_slice_mut(&mut vectors);
        for lane in 0..V::LANES {
            let root = roots.get(power(lane));
            (lanes[lane], lanes[V::LANES + lane]) = (root.re, root.im);
        }
        vectors
    }

    /// Multiplies the transforms of the lines from `first` on.
    fn apply(&self, sweep: &Sweep, first: usize, slots: &[u32], buffer: &mut [Lanes<V>]) {
        let (mut parts, inner) = ([0; MAX_LANES], sweep.axis.inner / sweep.rest);
        for (line, part) in (first..).zip(&mut parts[..V::LANES]) {
            *part = line.min(sweep.axis.lines() - 1) / inner % sweep.rest;
        }
        let in_order = inner == 1 && parts[V::LANES - 1] == parts[0] + V::LANES - 1;
        let equal = parts[..V::LANES].iter().all(|&part| part == parts[0]);
        // Conjugating the product of a conjugate is multiplying by the twiddle's conjugate, and
        // swapping the parts does as well.
        let (re, im) = if sweep.direction == Direction::Inverse { (1, 0) } else { (0, 1) };
        V::enter(
            #[inline(always)]
            || {
                for k in 1..self.steps.len() {
                    let root = self.roots.get(k * parts[0]);
                    let twiddle = match (in_order, equal) {
                        (true, _) => mul(self.steps[k], splat([root.re, root.im])),
                        (_, true) => splat([root.re, root.im]),
                        _ => Self::gather(&self.roots, |lane| k * parts[lane]),
                    };
                    let z = &mut buffer[slots[2 * k] as usize / 2];
                    [z[re], z[im]] = mul([z[re], z[im]], twiddle);
                }
            },
        );
    }
}
