//! The steps that reduce real transforms to complex ones, and any length to a smooth one. Each
//! element of their output stands alone, and one function gives it on every device.

pub use kernels::{Axis, Kind, Map, apply};

impl Axis {
    pub fn elements(self) -> usize {
        self.outer * self.len * self.inner
    }

    pub fn lines(self) -> usize {
        self.outer * self.inner
    }
}

impl Map {
    #[inline]
    pub fn new(kind: Kind, from: Axis, to: Axis) -> Self {
        Self { code: kind as usize, from, to }
    }

    /// The parts of the circle whose roots it uses.
    pub fn parts(self) -> usize {
        2 * self.from.len.min(self.to.len)
    }
}

#[streamexecutor::kernels(import(super::super::number::arithmetic))]
mod kernels {
    use streamexecutor::thread::*;

    /// An array of `outer` × `len` × `inner` elements, as lines along its middle axis.
    pub struct Axis {
        pub outer: usize,
        pub len: usize,
        pub inner: usize,
    }

    #[derive(Clone, Copy)]
    pub enum Kind {
        /// Multiplies by the chirp and pads with zeros. Lines that the source lacks get the filter.
        Chirp,
        /// Multiplies by the filter's spectrum.
        Filter,
        /// Multiplies by the chirp, and drops the padding.
        Dechirp,
        /// From the spectrum of a real row read as pairs, to half of its own.
        Untangle,
        /// The reverse.
        Tangle,
        /// From real numbers to complex ones.
        Widen,
        /// The reverse.
        Narrow,
        /// From the spectrum of a real row of odd length, to half of it.
        Halve,
        /// The reverse.
        Mirror,
    }

    pub struct Map {
        /// A `Kind`, since an enum cannot be a kernel's argument.
        pub(super) code: usize,
        pub from: Axis,
        pub to: Axis,
    }

    impl Map {
        #[inline(always)]
        pub fn kind(self) -> Kind {
            match self.code {
                0 => Kind::Chirp,
                1 => Kind::Filter,
                2 => Kind::Dechirp,
                3 => Kind::Untangle,
                4 => Kind::Tangle,
                5 => Kind::Widen,
                6 => Kind::Narrow,
                7 => Kind::Halve,
                _ => Kind::Mirror,
            }
        }

        /// The floats in an element of the output.
        #[inline]
        pub fn floats(self) -> usize {
            if matches!(self.kind(), Kind::Narrow) { 1 } else { 2 }
        }

        #[inline(always)]
        fn get<T: Float>(self, x: &[T], o: usize, j: usize, i: usize) -> Number<T> {
            let at = 2 * ((o * self.from.len + j) * self.from.inner + i);
            Number { re: x[at], im: x[at + 1] }
        }

        /// The output at `[o, j, i]`. `root` is of a circle in `self.parts()`, and goes round it
        /// the other way for an inverse transform.
        #[inline(always)]
        pub fn element<T: Float>(
            self,
            x: &[T],
            [o, j, i]: [usize; 3],
            root: impl Fn(usize) -> Number<T>,
        ) -> Number<T> {
            let (from, to) = (self.from, self.to);
            match self.kind() {
                Kind::Chirp | Kind::Dechirp => {
                    let n = from.len.min(to.len);
                    let is_filter = o == from.outer || i == from.inner;
                    let k = if is_filter { j.min(to.len - j) } else { j };
                    if k >= n {
                        return Number::real(T::ZERO);
                    }
                    let chirp = root(square_modulo(k, 2 * n));
                    if is_filter { chirp.conj() } else { self.get(x, o, j, i) * chirp }
                }
                Kind::Filter if from.outer > to.outer => {
                    self.get(x, o, j, i) * self.get(x, to.outer, j, i)
                }
                Kind::Filter => self.get(x, o, j, i) * self.get(x, o, j, to.inner),
                Kind::Untangle if j == 0 || j == from.len => {
                    let z = self.get(x, o, 0, 0);
                    Number::real(if j == 0 { z.re + z.im } else { z.re - z.im })
                }
                Kind::Untangle | Kind::Tangle => {
                    let (a, b) =
                        (self.get(x, o, j, 0), self.get(x, o, from.len.min(to.len) - j, 0).conj());
                    let half = 0.5_f32.cast::<T>();
                    if j == 0 {
                        return Number { re: a.re + b.re, im: a.re - b.re }.scale(half);
                    }
                    let odd = (if from.len > to.len { b - a } else { a - b }).turned() * root(j);
                    (a + b + odd).scale(half)
                }
                Kind::Widen => Number::real(x[o * from.len + j]),
                Kind::Mirror if j >= from.len => self.get(x, o, to.len - j, 0).conj(),
                Kind::Narrow | Kind::Halve | Kind::Mirror => {
                    let z = self.get(x, o, j, 0);
                    if j == 0 { Number::real(z.re) } else { z }
                }
            }
        }
    }

    #[kernel(no_host, block = 256)]
    pub fn apply<T: Float>(
        y: &mut [T],
        x: &[T],
        map: Map,
        inverse: bool,
        scale: T,
        parts: usize,
        step: T,
    ) {
        let at = global_idx().x;
        let row = at / map.to.inner;
        let o = row / map.to.len;
        if o < map.to.outer {
            let place = [o, row - o * map.to.len, at - row * map.to.inner];
            let root = |k: usize| Circle { parts, step }.root(k).conj_if(inverse);
            let z = map.element(x, place, root).scale(scale);
            y[at * map.floats()] = z.re;
            if map.floats() == 2 {
                y[2 * at + 1] = z.im;
            }
        }
    }
}
