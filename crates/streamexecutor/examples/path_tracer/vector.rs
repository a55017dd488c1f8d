//! Vectors and random numbers. Like all the kernel's code, they round only in `+ - * /` and
//! `sqrt`, so every device gives the same bits.

pub use algebra::*;

#[streamexecutor::kernels(import(streamexecutor_ops::philox))]
pub mod algebra {
    use std::f32::consts::PI;
    use std::ops::{Add, Mul, Sub};

    /// A point, a direction or a colour.
    #[derive(Clone, Copy)]
    pub struct Vec3 {
        pub x: f32,
        pub y: f32,
        pub z: f32,
    }

    pub const fn vec3(x: f32, y: f32, z: f32) -> Vec3 {
        Vec3 { x, y, z }
    }

    impl Vec3 {
        pub const fn splat(value: f32) -> Self {
            vec3(value, value, value)
        }

        pub fn to_array(self) -> [f32; 3] {
            [self.x, self.y, self.z]
        }

        pub fn zip_with(self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
            vec3(f(self.x, other.x), f(self.y, other.y), f(self.z, other.z))
        }

        pub fn dot(self, other: Self) -> f32 {
            self.x * other.x + self.y * other.y + self.z * other.z
        }

        pub fn cross(self, Self { x, y, z }: Self) -> Self {
            vec3(self.y * z - self.z * y, self.z * x - self.x * z, self.x * y - self.y * x)
        }

        pub fn unit(self) -> Self {
            self * (1.0 / self.dot(self).sqrt())
        }
    }

    impl Add for Vec3 {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            self.zip_with(other, |a, b| a + b)
        }
    }

    impl Sub for Vec3 {
        type Output = Self;

        fn sub(self, other: Self) -> Self {
            self.zip_with(other, |a, b| a - b)
        }
    }

    impl Mul for Vec3 {
        type Output = Self;

        fn mul(self, other: Self) -> Self {
            self.zip_with(other, |a, b| a * b)
        }
    }

    impl Mul<f32> for Vec3 {
        type Output = Self;

        fn mul(self, by: f32) -> Self {
            self * Self::splat(by)
        }
    }

    #[derive(Clone, Copy)]
    pub struct Ray {
        pub origin: Vec3,
        /// Of length 1.
        pub direction: Vec3,
    }

    impl Ray {
        pub fn at(&self, distance: f32) -> Vec3 {
            self.origin + self.direction * distance
        }
    }

    pub struct Random {
        sequence: Philox,
        blocks: u64,
    }

    impl Random {
        /// The start of one of many independent sequences.
        pub fn new(sequence: u32) -> Self {
            Self { sequence: Philox::new(0).with_stream(sequence as u64), blocks: 0 }
        }

        /// Numbers from 0 up to 1. Philox makes four at once, so threads that take them all stay in step.
        pub fn fractions(&mut self) -> [f32; 4] {
            self.blocks += 1;
            self.sequence.block(self.blocks).map(|word| (word >> 8) as f32 / 16_777_216.0)
        }
    }

    impl Vec3 {
        /// A point on the unit sphere, from two fractions. Drawing until one fits would keep a thread's
        /// neighbours waiting, so this takes a height and half an angle, with a series for its sine.
        pub fn direction(height: f32, turn: f32) -> Self {
            let (z, half) = (2.0 * height - 1.0, PI * (turn - 0.5));
            let series = [-1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0f32];
            let sin = half * series.iter().fold(0.0, |sum, term| sum * half * half + term);
            let (cos, radius) = ((1.0 - sin * sin).sqrt(), (1.0 - z * z).sqrt());
            vec3(radius * (cos * cos - sin * sin), radius * 2.0 * sin * cos, z)
        }
    }
}
