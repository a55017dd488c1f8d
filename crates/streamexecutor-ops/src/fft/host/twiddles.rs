//! The factors between the halves of a long transform.

use std::sync::Arc;

use streamexecutor::bytemuck::cast_slice_mut;

use super::tables::{Roots, cached};
use super::vector::{Lanes, MAX_LANES, Vector, mul, splat};
use crate::fft::plan::Direction;

/// Root `j k` for frequency `k` of part `j`, where each of `rest` parts has `len` frequencies.
pub struct Twiddles<V> {
    roots: Arc<Roots>,
    /// For each `k`, root `k l` in lane `l`.
    steps: Vec<Lanes<V>>,
}

impl<V: Vector> Twiddles<V> {
    pub fn of(len: usize, rest: usize) -> Arc<Self> {
        let parts = len * rest;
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

    /// Multiplies transforms that lie at `slots`. `parts` has each lane's `j`.
    pub fn apply(
        &self,
        parts: [usize; MAX_LANES],
        direction: Direction,
        slots: &[u32],
        buffer: &mut [Lanes<V>],
    ) {
        let in_order = (0..V::LANES).all(|lane| parts[lane] == parts[0] + lane);
        let equal = parts[..V::LANES].iter().all(|&part| part == parts[0]);
        // With a number's parts swapped before and after, it is multiplied by the conjugate.
        let (re, im) = if direction == Direction::Inverse { (1, 0) } else { (0, 1) };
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
