//! The pointwise steps, on the host's cores.

use streamexecutor::{Cores, Float};

use super::tables::Roots;
use crate::fft::pointwise::{Axis, Kind, Map};

/// The elements that a core takes at once.
const SHARE: usize = 1 << 12;

pub fn run<T: Float>(cores: &mut Cores, map: Map, inverse: bool, scale: T, x: &[T], y: &mut [T]) {
    let roots = Roots::of(map.parts());
    cores.for_each(y.chunks_mut(SHARE * map.floats()).enumerate(), |(share, y)| {
        let part = Part { x, y, first: share * SHARE, roots: &roots, inverse, scale };
        // The common kinds get loops of their own, from which the compiler drops all the others.
        match map.kind() {
            Kind::Chirp | Kind::Dechirp => part.fill(Map::new(Kind::Chirp, map.from, map.to)),
            Kind::Filter => part.fill(Map::new(Kind::Filter, map.from, map.to)),
            Kind::Untangle => part.fill(Map::new(Kind::Untangle, map.from, map.to)),
            Kind::Tangle => part.fill(Map::new(Kind::Tangle, map.from, map.to)),
            _ => part.fill(map),
        }
    });
}

/// The output from element `first` on.
struct Part<'a, T> {
    x: &'a [T],
    y: &'a mut [T],
    first: usize,
    roots: &'a Roots,
    inverse: bool,
    scale: T,
}

impl<T: Float> Part<'_, T> {
    #[inline(always)]
    fn fill(self, map: Map) {
        let (Self { x, y, first, roots, inverse, scale }, Axis { len, inner, .. }) = (self, map.to);
        let [mut o, mut j, mut i] = [first / inner / len, first / inner % len, first % inner];
        for y in y.chunks_exact_mut(map.floats()) {
            let z = map.element(
                x,
                [o, j, i],
                #[inline(always)]
                |k| roots.get(k).conj_if(inverse),
            );
            y[0] = z.re * scale;
            if let Some(im) = y.get_mut(1) {
                *im = z.im * scale;
            }
            i += 1;
            if i == inner {
                (j, i) = (j + 1, 0);
                if j == len {
                    (o, j) = (o + 1, 0);
                }
            }
        }
    }
}
