//! The transform of any length, complex or real, for a vector of lines in a buffer.

use std::sync::Arc;

use streamexecutor::Scalar;
use streamexecutor::bytemuck::cast_slice;

use super::passes::{Passes, radices};
use super::tables::{cached, root};
use super::vector::{Lanes, Vector, add, mul, splat, sub};
use crate::fft::number::arithmetic::square_modulo;
use crate::fft::plan::{Direction, Domain, smooth_len};

/// How real lines become complex ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    /// They are complex already.
    None,
    /// Two neighbours are one number, and the transform has half the length.
    Pairs,
    /// The length is odd, so the imaginary parts are zero.
    Single,
}

impl Packing {
    pub fn of(len: usize, domain: Domain) -> Self {
        match domain {
            Domain::Complex => Self::None,
            Domain::Real if len.is_multiple_of(2) => Self::Pairs,
            Domain::Real => Self::Single,
        }
    }

    /// The length of the complex transform.
    pub fn len(self, len: usize) -> usize {
        if self == Self::Pairs { len / 2 } else { len }
    }
}

/// The elements that a complex transform of this length needs in its buffer.
pub fn buffer_len(len: usize) -> usize {
    if radices(len).is_some() { len + 1 } else { 2 * smooth_len(2 * len - 1) }
}

pub struct Line<V: Vector> {
    /// That of the complex transform.
    len: usize,
    packing: Packing,
    direction: Direction,
    passes: Passes<V::Lane>,
    convolution: Option<Convolution<V::Lane>>,
    /// For `Packing::Pairs`, the first quarter of the roots for the real length.
    twists: Vec<[V::Lane; 2]>,
    /// For each float of the output, its vector in the buffer. The inverse transform is the
    /// forward one, read backwards.
    pub slots: Vec<u32>,
}

/// Bluestein's algorithm, for a length with a large prime factor.
struct Convolution<T> {
    chirp: Vec<[T; 2]>,
    /// The spectrum of the chirp's conjugate, over its length.
    filter: Vec<[T; 2]>,
    places: Vec<u32>,
}

impl<V: Vector> Line<V> {
    pub fn of(len: usize, domain: Domain, direction: Direction) -> Arc<Self> {
        cached([len, 2 * domain as usize + direction as usize], &|| {
            let line = Self::new(len, Packing::of(len, domain), direction);
            // An element has at most a twiddle, half a twist and two slots; a convolution's, less.
            let bytes = buffer_len(line.len) * (size_of::<[V::Lane; 2]>() * 3 / 2 + 8);
            (line, bytes)
        })
    }

    fn new(full: usize, packing: Packing, direction: Direction) -> Self {
        let len = packing.len(full);
        let (passes, convolution, mut places) = match Passes::new(len) {
            Some(passes) => {
                let places = passes.places();
                (passes, None, places)
            }
            None => {
                let passes = Passes::new(smooth_len(2 * len - 1)).expect("the length is smooth");
                let convolution = Self::convolution(len, &passes);
                (passes, Some(convolution), (0..len as u32).collect())
            }
        };
        match (direction, packing) {
            (Direction::Inverse, _) => places[1..].reverse(),
            (_, Packing::Pairs) => places.push(len as u32),
            (_, Packing::Single) => places.truncate(len / 2 + 1),
            (_, Packing::None) => {}
        }
        let mut slots = Vec::with_capacity(2 * places.len());
        for place in places {
            slots.push(2 * place);
            if (direction, packing) != (Direction::Inverse, Packing::Single) {
                slots.push(2 * place + 1);
            }
        }
        let mut twists = Vec::new();
        while packing == Packing::Pairs && twists.len() <= len / 2 {
            twists.push(root(twists.len(), full));
        }
        Self { len, packing, direction, passes, convolution, twists, slots }
    }

    fn convolution(len: usize, passes: &Passes<V::Lane>) -> Convolution<V::Lane> {
        let places = passes.places();
        let (mut chirp, mut filter) = (Vec::with_capacity(len), Vec::with_capacity(places.len()));
        let mut buffer = vec![[V::zeroed(); 2]; places.len()];
        for j in 0..len {
            let [re, im] = root::<V::Lane>(square_modulo(j, 2 * len), 2 * len);
            chirp.push([re, im]);
            buffer[j] = splat([re, -im]);
            buffer[(places.len() - j) % places.len()] = buffer[j];
        }
        passes.run(&mut buffer);
        for &place in &places {
            let lanes: &[V::Lane] = cast_slice(&buffer[place as usize]);
            filter.push([lanes[0] / places.len().cast(), lanes[V::LANES] / places.len().cast()]);
        }
        Convolution { chirp, filter, places }
    }

    /// Transforms the start of the buffer, without scaling. Where real numbers are packed singly,
    /// they are in the real parts.
    pub fn run(&self, buffer: &mut [Lanes<V>]) {
        let (len, zero) = (self.len, V::zeroed());
        match (self.direction, self.packing) {
            (Direction::Forward, Packing::Single) => {
                buffer[..len].iter_mut().for_each(|z| z[1] = zero)
            }
            (Direction::Inverse, Packing::Single) => Self::mirror(&mut buffer[..len]),
            (Direction::Inverse, Packing::Pairs) => self.tangle(buffer),
            _ => {}
        }
        match &self.convolution {
            None => self.passes.run(&mut buffer[..len]),
            Some(convolution) => self.convolve(convolution, buffer),
        }
        match (self.direction, self.packing) {
            (Direction::Forward, Packing::Single) => buffer[0][1] = zero,
            (Direction::Forward, Packing::Pairs) => self.untangle(buffer),
            _ => {}
        }
    }

    fn convolve(&self, convolution: &Convolution<V::Lane>, buffer: &mut [Lanes<V>]) {
        let Convolution { chirp, filter, places } = convolution;
        let (first, second) = buffer[..2 * places.len()].split_at_mut(places.len());
        V::enter(
            #[inline(always)]
            || {
                for (z, &chirp) in first.iter_mut().zip(chirp) {
                    *z = mul(*z, splat(chirp));
                }
                first[self.len..].fill([V::zeroed(); 2]);
                self.passes.run(first);
                // With the parts swapped before and after it, a forward transform is an inverse one.
                for ((z, &place), &filter) in second.iter_mut().zip(places).zip(filter) {
                    [z[1], z[0]] = mul(first[place as usize], splat(filter));
                }
                self.passes.run(second);
                for ((z, &place), &chirp) in first.iter_mut().zip(places).zip(chirp) {
                    let [im, re] = second[place as usize];
                    *z = mul([re, im], splat(chirp));
                }
            },
        );
    }

    /// Completes the spectrum of real lines of odd length.
    fn mirror(line: &mut [Lanes<V>]) {
        V::enter(
            #[inline(always)]
            || {
                line[0][1] = V::zeroed();
                for k in 1..line.len() / 2 + 1 {
                    line[line.len() - k] = [line[k][0], V::zeroed() - line[k][1]];
                }
            },
        );
    }

    /// From the spectrum of the pairs to half that of the real lines.
    fn untangle(&self, buffer: &mut [Lanes<V>]) {
        V::enter(
            #[inline(always)]
            || {
                let ([re, im], half) = (buffer[0], V::splat(0.5.cast()));
                (buffer[0], buffer[self.len]) = ([re + im, V::zeroed()], [re - im, V::zeroed()]);
                for k in 1..self.twists.len() {
                    let place = |k: usize| self.slots[2 * k] as usize / 2;
                    let (low, high) = (place(k), place(self.len - k));
                    let [a, b] = twist(buffer[low], buffer[high], splat(self.twists[k]));
                    buffer[low] = [a[0] * half, a[1] * half];
                    buffer[high] = [b[0] * half, b[1] * half];
                }
            },
        );
    }

    /// The reverse, times two. The imaginary parts of the first and last frequency are ignored.
    fn tangle(&self, buffer: &mut [Lanes<V>]) {
        V::enter(
            #[inline(always)]
            || {
                let (first, last) = (buffer[0][0], buffer[self.len][0]);
                buffer[0] = [first + last, first - last];
                for k in 1..self.twists.len() {
                    let ([re, im], high) = (self.twists[k], self.len - k);
                    [buffer[k], buffer[high]] = twist(buffer[k], buffer[high], splat([-re, im]));
                }
            },
        );
    }
}

/// `e + o` and the conjugate of `e - o`, where `e = a + b*` and `o = -iw (a - b*)`.
#[inline(always)]
fn twist<V: Vector>(a: Lanes<V>, b: Lanes<V>, w: Lanes<V>) -> [Lanes<V>; 2] {
    let (sum, difference) = (add(a, b), sub(b, a));
    let (even, odd) = ([sum[0], a[1] - b[1]], mul([sum[1], difference[0]], w));
    [add(even, odd), [even[0] - odd[0], odd[1] - even[1]]]
}
