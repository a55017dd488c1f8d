//! The forward transform of a length with small factors, in place and by decimation in frequency.
//! The result is left in digit-reversed order, which costs its reader little: an element is a
//! whole cache line.

use streamexecutor::{Float, Scalar};

use super::tables::root;
use super::vector::{Lanes, Vector, add, mul, splat, sub};

/// A butterfly's cost grows as the square of its radix. Past this, a convolution is cheaper.
const MAX_RADIX: usize = 61;
/// Blocks of this size stay in the first cache through all their remaining passes.
const BLOCK_BYTES: usize = 24 << 10;

pub struct Passes<T>(Vec<Pass<T>>);

struct Pass<T> {
    radix: usize,
    /// The length of the transforms that it leaves to do.
    stride: usize,
    /// The roots of unity for the radix.
    roots: Vec<[T; 2]>,
    /// For each butterfly of a block, the factors of its outputs after the first.
    twiddles: Vec<[T; 2]>,
}

/// The radices for a length, or `None` if it has a large prime factor.
pub fn radices(mut len: usize) -> Option<Vec<usize>> {
    let mut radices = Vec::new();
    // Two passes of 4 are faster than one of 8 and one of 2.
    while len.is_multiple_of(2) {
        let radix = if len.trailing_zeros() == 4 { 4 } else { 1 << len.trailing_zeros().min(3) };
        radices.push(radix);
        len /= radix;
    }
    for radix in (3..=MAX_RADIX).step_by(2) {
        while len >= radix && len.is_multiple_of(radix) {
            radices.push(radix);
            len /= radix;
        }
    }
    // The last pass has no twiddles, which saves most where the radix is large.
    radices.sort_unstable();
    (len == 1).then_some(radices)
}

impl<T: Float> Passes<T> {
    pub fn new(mut len: usize) -> Option<Self> {
        let mut passes = Vec::new();
        for radix in radices(len)? {
            let stride = len / radix;
            let (mut roots, mut twiddles) = (Vec::new(), Vec::with_capacity(len - stride));
            for k in 0..radix {
                roots.push(root(k, radix));
            }
            for j in 0..stride {
                for k in 1..radix {
                    twiddles.push(root(j * k, len));
                }
            }
            passes.push(Pass { radix, stride, roots, twiddles });
            len = stride;
        }
        Some(Self(passes))
    }

    /// Where each frequency is left.
    pub fn places(&self) -> Vec<u32> {
        let mut places = vec![0];
        for pass in &self.0 {
            let known = places.len();
            for k in known..known * pass.radix {
                places.push(places[k - known] + pass.stride as u32);
            }
        }
        places
    }

    pub fn run<V: Vector<Lane = T>>(&self, data: &mut [Lanes<V>]) {
        run(&self.0, data);
    }
}

fn run<V: Vector>(passes: &[Pass<V::Lane>], data: &mut [Lanes<V>]) {
    for (done, pass) in passes.iter().enumerate() {
        match pass.radix {
            2 => pass.fixed::<V, 2>(data),
            3 => pass.fixed::<V, 3>(data),
            4 => pass.fixed::<V, 4>(data),
            5 => pass.fixed::<V, 5>(data),
            7 => pass.fixed::<V, 7>(data),
            8 => pass.fixed::<V, 8>(data),
            _ => pass.any_odd(data),
        }
        if size_of_val(data) > BLOCK_BYTES {
            let blocks = data.chunks_exact_mut(pass.stride);
            return blocks.for_each(|block| run(&passes[done + 1..], block));
        }
    }
}

impl<T: Float> Pass<T> {
    fn fixed<V: Vector<Lane = T>, const R: usize>(&self, data: &mut [Lanes<V>]) {
        V::enter(
            #[inline(always)]
            || {
                let stride = self.stride;
                let roots: [[T; 2]; R] = self.roots[..].try_into().expect("`R` is the radix");
                for block in data.chunks_exact_mut(R * stride) {
                    for (j, twiddles) in (0..stride).zip(self.twiddles.chunks_exact(R - 1)) {
                        let mut v = [[V::zeroed(); 2]; R];
                        for (r, v) in v.iter_mut().enumerate() {
                            // SAFETY: `j < stride` and `r < R`, in a block of `R * stride`.
                            *v = unsafe { *block.get_unchecked(j + r * stride) };
                        }
                        // SAFETY: As above, since a butterfly has outputs below `R`.
                        let mut put =
                            |r, z| unsafe { *block.get_unchecked_mut(j + r * stride) = z };
                        // A factor of one is skipped, or it would turn an infinity into a NaN.
                        let v = butterfly(v, &roots);
                        put(0, v[0]);
                        for r in 1..R {
                            put(r, if j == 0 { v[r] } else { mul(v[r], splat(twiddles[r - 1])) });
                        }
                    }
                }
            },
        );
    }

    fn any_odd<V: Vector<Lane = T>>(&self, data: &mut [Lanes<V>]) {
        V::enter(
            #[inline(always)]
            || {
                let (radix, stride, half) = (self.radix, self.stride, self.radix / 2);
                let mut folded = [[[V::zeroed(); 2]; 2]; MAX_RADIX / 2];
                for block in data.chunks_exact_mut(radix * stride) {
                    for (j, twiddles) in self.twiddles.chunks_exact(radix - 1).enumerate() {
                        let first = block[j];
                        let mut total = first;
                        for (r, folded) in (1..).zip(&mut folded[..half]) {
                            let (a, b) = (block[j + r * stride], block[j + (radix - r) * stride]);
                            *folded = [add(a, b), sub(a, b)];
                            total = add(total, folded[0]);
                        }
                        block[j] = total;
                        for k in 1..half + 1 {
                            let [mut a, mut b] = odd_pair(first, &folded[..half], k, &self.roots);
                            if j > 0 {
                                a = mul(a, splat(twiddles[k - 1]));
                                b = mul(b, splat(twiddles[radix - k - 1]));
                            }
                            (block[j + k * stride], block[j + (radix - k) * stride]) = (a, b);
                        }
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn butterfly<V: Vector, const R: usize>(
    mut v: [Lanes<V>; R],
    roots: &[[V::Lane; 2]; R],
) -> [Lanes<V>; R] {
    if const { R == 2 } {
        (v[0], v[1]) = (add(v[0], v[1]), sub(v[0], v[1]));
    } else if const { R == 4 } {
        [v[0], v[1], v[2], v[3]] = four(v[0], v[1], v[2], v[3]);
    } else if const { R == 8 } {
        let (even, odd) = (four(v[0], v[2], v[4], v[6]), four(v[1], v[3], v[5], v[7]));
        let half = V::splat(std::f64::consts::FRAC_1_SQRT_2.cast());
        (v[0], v[4]) = (add(even[0], odd[0]), sub(even[0], odd[0]));
        [v[2], v[6]] = turned(even[2], odd[2]);
        let ([re, im], [a, b]) = (even[1], [odd[1][0] + odd[1][1], odd[1][1] - odd[1][0]]);
        v[1] = [re.add_product(a, half), im.add_product(b, half)];
        v[5] = [re.sub_product(a, half), im.sub_product(b, half)];
        let ([re, im], [a, b]) = (even[3], [odd[3][1] - odd[3][0], odd[3][0] + odd[3][1]]);
        v[3] = [re.add_product(a, half), im.sub_product(b, half)];
        v[7] = [re.sub_product(a, half), im.add_product(b, half)];
    } else {
        let first = v[0];
        let mut folded = [[first; 2]; 3];
        for r in 1..R / 2 + 1 {
            folded[r - 1] = [add(v[r], v[R - r]), sub(v[r], v[R - r])];
            v[0] = add(v[0], folded[r - 1][0]);
        }
        for k in 1..R / 2 + 1 {
            [v[k], v[R - k]] = odd_pair(first, &folded[..R / 2], k, roots);
        }
    }
    v
}

/// `a - ib` and `a + ib`.
#[inline(always)]
fn turned<V: Vector>(a: Lanes<V>, b: Lanes<V>) -> [Lanes<V>; 2] {
    [[a[0] + b[1], a[1] - b[0]], [a[0] - b[1], a[1] + b[0]]]
}

#[inline(always)]
fn four<V: Vector>(a: Lanes<V>, b: Lanes<V>, c: Lanes<V>, d: Lanes<V>) -> [Lanes<V>; 4] {
    let (even, odd) = (add(a, c), add(b, d));
    let [one, three] = turned(sub(a, c), sub(b, d));
    [add(even, odd), one, sub(even, odd), three]
}

/// Outputs `k` and `-k` of an odd butterfly, from the sums and differences of inputs `r` and `-r`.
#[inline(always)]
fn odd_pair<V: Vector>(
    first: Lanes<V>,
    folded: &[[Lanes<V>; 2]],
    k: usize,
    roots: &[[V::Lane; 2]],
) -> [Lanes<V>; 2] {
    let (mut even, mut odd, mut power) = (first, [V::zeroed(); 2], k);
    for [sum, difference] in folded {
        let [re, im] = splat::<V>(roots[power]);
        even = [even[0].add_product(sum[0], re), even[1].add_product(sum[1], re)];
        odd = [odd[0].sub_product(difference[0], im), odd[1].sub_product(difference[1], im)];
        power += k;
        power -= if power >= roots.len() { roots.len() } else { 0 };
    }
    turned(even, odd)
}
