//! Vectors of floats, each lane of which belongs to another line.

use std::ops::{Add, Mul, Sub};

use streamexecutor::Float;
use streamexecutor::bytemuck::Pod;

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
