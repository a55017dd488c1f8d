//! Transforms by kernels: a launch for each factor of the length, in which a thread does one
//! butterfly in its registers. Stockham's order needs no permutation at the end.

use streamexecutor::{DeviceSlice, DeviceSliceMut, Dims, Float, Result, Scalar, Stream};

use super::number::Circle;
use super::plan::{Direction, Domain, Method, Step, Work};
use super::pointwise::{self, Axis};

pub struct Pass {
    axis: Axis,
    radix: usize,
    /// The product of the radices before it.
    done: usize,
    direction: Direction,
}

impl Method for Pass {
    fn direct(axis: Axis, domain: Domain, direction: Direction) -> Option<Vec<Step<Self>>> {
        if domain == Domain::Real {
            return None;
        }
        let (mut steps, mut done) = (Vec::new(), 1);
        for radix in [16, 8, 4, 2, 7, 5, 3] {
            while (axis.len / done).is_multiple_of(radix) {
                let work = Work::Own(Self { axis, radix, done, direction });
                steps.push(Step { work, len: 2 * axis.elements(), in_place: false });
                done *= radix;
            }
        }
        (done == axis.len).then_some(steps)
    }
}

pub fn queue<T: Float>(
    stream: &Stream,
    work: Work<Pass>,
    x: Option<DeviceSlice<'_, T>>,
    y: DeviceSliceMut<'_, T>,
) -> Result<()> {
    let (device, x) = (stream.device(), x.expect("no kernel works in place"));
    match work {
        Work::Pointwise { map, direction, scale } => {
            let Circle { parts, step } = Circle::<T>::new(map.parts());
            let args = (y, x, map, direction == Direction::Inverse, scale.cast::<T>(), parts, step);
            let threads = Dims::cover(map.to.elements());
            stream.launch(&device.load(pointwise::apply::<T>())?, threads, args)?;
        }
        Work::Own(Pass { axis, radix, done, direction }) => {
            let kernel = match radix {
                16 => kernels::pass::<T, 16>(),
                8 => kernels::pass::<T, 8>(),
                7 => kernels::pass::<T, 7>(),
                5 => kernels::pass::<T, 5>(),
                4 => kernels::pass::<T, 4>(),
                3 => kernels::pass::<T, 3>(),
                _ => kernels::pass::<T, 2>(),
            };
            let (mut re, mut im) = ([T::ZERO; 16], [T::ZERO; 16]);
            for k in 0..radix {
                let root = Circle::<f64>::new(radix).root(k);
                (re[k], im[k]) = (root.re.cast(), root.im.cast());
            }
            // The inverse is the conjugate of the conjugate's transform.
            let sign = if direction == Direction::Inverse { -T::ONE } else { T::ONE };
            let scale = direction.scale(if done * radix == axis.len { axis.len } else { 1 });
            let step = Circle::<T>::new(done * radix).step;
            let (y, x) = (y.cast::<[T; 2]>()?, x.cast::<[T; 2]>()?);
            let args = (y, x, axis.len, axis.inner, done, step, re, im, sign, scale.cast::<T>());
            stream.launch(&device.load(kernel)?, Dims::cover(axis.elements() / radix), args)?;
        }
    }
    Ok(())
}

#[streamexecutor::kernels(import(super::super::number::arithmetic))]
mod kernels {
    use streamexecutor::thread::*;

    const THREADS: usize = 64;
    const MAX_RADIX: usize = 16;
    /// A thread's share of the staged output. It is odd, so that threads use different banks.
    const PITCH: usize = MAX_RADIX + 1;

    fn four<T: Float>([a, b, c, d]: [Number<T>; 4]) -> [Number<T>; 4] {
        let (even, odd) = (a - c, (b - d).turned());
        [(a + c) + (b + d), even + odd, (a + c) - (b + d), even - odd]
    }

    /// The transform of `v`, given the roots of unity for its length.
    fn butterfly<T: Float, const R: usize>(
        mut v: [Number<T>; R],
        root: impl Fn(usize) -> Number<T>,
    ) -> [Number<T>; R] {
        let mut out = v;
        if R == 2 {
            (out[0], out[R - 1]) = (v[0] + v[R - 1], v[0] - v[R - 1]);
        } else if R % 2 == 1 {
            for j in 1..R / 2 + 1 {
                (v[j], v[R - j]) = (v[j] + v[R - j], (v[R - j] - v[j]).turned());
                out[0] = out[0] + v[j];
            }
            for k in 1..R / 2 + 1 {
                let (mut even, mut odd) = (v[0], Number::real(T::ZERO));
                for j in 1..R / 2 + 1 {
                    even = even + v[j].scale(root(j * k % R).re);
                    odd = odd + v[R - j].scale(root(j * k % R).im);
                }
                (out[k], out[R - k]) = (even + odd, even - odd);
            }
        } else {
            let q = R / 4;
            for j in 0..q {
                let z = four([v[j], v[j + q], v[j + 2 * q], v[j + 3 * q]]);
                for k in 0..4 {
                    v[j + k * q] = if j * k == 0 { z[k] } else { z[k] * root(j * k) };
                }
            }
            for k in 0..4 {
                let at = k * q;
                let z = match q {
                    1 => [v[at]; 4],
                    2 => [v[at] + v[at + 1], v[at] - v[at + 1], v[at], v[at]],
                    _ => four([v[at], v[at + 1], v[at + 2], v[at + 3]]),
                };
                for j in 0..q {
                    out[k + 4 * j] = z[j];
                }
            }
        }
        out
    }

    /// Joins `R` transforms of length `done`, in lines of `len` whose elements are `inner` apart.
    #[kernel(no_host, block = THREADS)]
    pub fn pass<T: Float, const R: usize>(
        y: &mut [[T; 2]],
        x: &[[T; 2]],
        len: usize,
        inner: usize,
        done: usize,
        step: T,
        roots_re: [T; MAX_RADIX],
        roots_im: [T; MAX_RADIX],
        sign: T,
        scale: T,
    ) {
        // Threads past the end repeat the last one, so that they too reach the barrier.
        let at = global_idx().x.min(x.len() / R - 1);
        let (from_stride, to_stride) = (len / R * inner, done * inner);
        let (from, to) = (at % from_stride, at % to_stride);
        let mut v = [Number::real(T::ZERO); R];
        for r in 0..R {
            let [re, im] = x[(at - from) * R + from + r * from_stride];
            v[r] = Number { re, im: im * sign };
        }
        if to >= inner {
            // Each twiddle is a root or the product of two, so errors do not build up.
            let (circle, k) = (Circle { parts: done * R, step }, to / inner);
            let mut low = [Number::real(T::ONE); 4];
            let mut high = low;
            for r in 1..R.min(4) {
                low[r] = circle.root(k * r);
            }
            for r in 1..R.div_ceil(4) {
                high[r] = circle.root(4 * k * r);
            }
            for r in 1..R {
                let (low, high) = (low[r % 4], high[r / 4]);
                v[r] = v[r]
                    * if r < 4 {
                        low
                    } else if r % 4 == 0 {
                        high
                    } else {
                        high * low
                    };
            }
        }
        let root = |k: usize| Number { re: roots_re[k], im: roots_im[k] };
        let v = butterfly(v, root).map(|z| [z.re * scale, z.im * (sign * scale)]);

        let mut staged = shared::<[[T; THREADS * PITCH]; 2]>();
        let own = thread_idx().x;
        if to_stride == 1 {
            // A thread's outputs are neighbours, so the block trades them to write whole lines.
            for r in 0..R {
                (staged[0][own * PITCH + r], staged[1][own * PITCH + r]) = (v[r][0], v[r][1]);
            }
            sync_threads();
            for r in 0..R {
                let place = r * THREADS + own;
                let slot = place / R * PITCH + place % R;
                if let Some(out) = y.get_mut(block_idx().x * THREADS * R + place) {
                    *out = [staged[0][slot], staged[1][slot]];
                }
            }
        } else if at == global_idx().x {
            for r in 0..R {
                y[(at - to) * R + to + r * to_stride] = v[r];
            }
        }
    }
}
