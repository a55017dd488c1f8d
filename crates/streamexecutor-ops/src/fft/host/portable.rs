//! Vectors in plain Rust, for a processor that has no module here.

use std::ops::{Add, Mul, Sub};

use streamexecutor::bytemuck::{Pod, Zeroable};

use super::vector::{MAX_LANES, Vector};

pub type F32x4 = Portable<f32, 4>;
pub type F64x2 = Portable<f64, 2>;

/// Sixteen bytes, which the compiler keeps in a register of SSE2 or the like.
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
