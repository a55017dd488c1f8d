//! Vectors of floats, each lane of which belongs to another line.

use std::ops::{Add, Mul, Sub};

use streamexecutor::Float;
use streamexecutor::bytemuck::{Pod, Zeroable};

pub const MIN_LANES: usize = 2;
pub const MAX_LANES: usize = 8;

/// Arithmetic is fast only in code that is inlined into [`enter`](Self::enter).
pub trait Vector:
    Pod + Send + Sync + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    type Lane: Float;
    const LANES: usize = size_of::<Self>() / size_of::<Self::Lane>();

    /// Calls `work` in a function that is compiled for these vectors.
    fn enter(work: impl FnOnce());
    fn splat(value: Self::Lane) -> Self;
    /// `self + a * b`
    fn add_product(self, a: Self, b: Self) -> Self;
    /// `self - a * b`
    fn sub_product(self, a: Self, b: Self) -> Self;
    /// The even and the odd lanes of two vectors.
    fn unzip(pair: [Self; 2]) -> [Self; 2];
    fn zip(pair: [Self; 2]) -> [Self; 2];
    /// Transposes the square of the first `LANES` vectors.
    fn transpose(rows: &mut [Self; MAX_LANES]);
}

/// Sixteen bytes, which the compiler keeps in a register of SSE2 or NEON.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Portable<T, const N: usize>([T; N]);

macro_rules! portable {
    ($lane:ty, $($i:tt)*) => {
        const _: () = {
            const N: usize = 16 / size_of::<$lane>();
            type V = Portable<$lane, N>;

            // SAFETY: Zero is a float.
            unsafe impl Zeroable for V {}
            // SAFETY: The floats fill all 16 bytes, and any bits are a float.
            unsafe impl Pod for V {}

            portable!(@operator Add add + $($i)*);
            portable!(@operator Sub sub - $($i)*);
            portable!(@operator Mul mul * $($i)*);

            impl Vector for V {
                type Lane = $lane;

                #[inline(never)]
                fn enter(work: impl FnOnce()) {
                    work();
                }

                #[inline(always)]
                fn splat(value: $lane) -> Self {
                    Self([value; N])
                }

                #[inline(always)]
                fn add_product(self, a: Self, b: Self) -> Self {
                    self + a * b
                }

                #[inline(always)]
                fn sub_product(self, a: Self, b: Self) -> Self {
                    self - a * b
                }

                #[inline(always)]
                fn unzip(pair: [Self; 2]) -> [Self; 2] {
                    let even = Self([$(pair[2 * $i / N].0[2 * $i % N]),*]);
                    [even, Self([$(pair[2 * $i / N].0[2 * $i % N + 1]),*])]
                }

                #[inline(always)]
                fn zip(pair: [Self; 2]) -> [Self; 2] {
                    let low = Self([$(pair[$i % 2].0[$i / 2]),*]);
                    [low, Self([$(pair[$i % 2].0[N / 2 + $i / 2]),*])]
                }

                #[inline(always)]
                fn transpose(rows: &mut [Self; MAX_LANES]) {
                    let old = *rows;
                    let column = |lane: usize| Self([$(old[$i].0[lane]),*]);
                    $(rows[$i] = column($i);)*
                }
            }
        };
    };
    (@operator $operator:ident $method:ident $sign:tt $($i:tt)*) => {
        impl $operator for V {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self([$(self.0[$i] $sign other.0[$i]),*])
            }
        }
    };
}

portable!(f32, 0 1 2 3);
portable!(f64, 0 1);

/// A complex number in each lane: the real parts, and the imaginary ones.
pub type Lanes<V> = [V; 2];

#[inline(always)]
pub fn add<V: Vector>(a: Lanes<V>, b: Lanes<V>) -> Lanes<V> {
    [a[0] + b[0], a[1] + b[1]]
}

#[inline(always)]
pub fn sub<V: Vector>(a: Lanes<V>, b: Lanes<V>) -> Lanes<V> {
    [a[0] - b[0], a[1] - b[1]]
}

#[inline(always)]
pub fn mul<V: Vector>(a: Lanes<V>, b: Lanes<V>) -> Lanes<V> {
    [(a[0] * b[0]).sub_product(a[1], b[1]), (a[0] * b[1]).add_product(a[1], b[0])]
}

#[inline(always)]
pub fn splat<V: Vector>(z: [V::Lane; 2]) -> Lanes<V> {
    [V::splat(z[0]), V::splat(z[1])]
}
