//! Complex numbers and roots of unity, for kernels and for the host's tables.

pub use arithmetic::{Circle, Number};

#[streamexecutor::kernels]
pub mod arithmetic {
    use std::ops::{Add, Mul, Sub};

    use streamexecutor::thread::*;

    /// `num_complex` asks for bounds that a `Float` does not have.
    #[derive(Clone, Copy)]
    pub struct Number<T> {
        pub re: T,
        pub im: T,
    }

    impl<T: Float> Number<T> {
        pub fn real(re: T) -> Self {
            Self { re, im: T::ZERO }
        }

        pub fn conj(self) -> Self {
            Self { re: self.re, im: -self.im }
        }

        pub fn conj_if(self, condition: bool) -> Self {
            if condition { self.conj() } else { self }
        }

        pub fn scale(self, by: T) -> Self {
            Self { re: self.re * by, im: self.im * by }
        }

        /// Times -i.
        pub fn turned(self) -> Self {
            Self { re: self.im, im: -self.re }
        }
    }

    impl<T: Float> Add for Number<T> {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            Self { re: self.re + other.re, im: self.im + other.im }
        }
    }

    impl<T: Float> Sub for Number<T> {
        type Output = Self;

        fn sub(self, other: Self) -> Self {
            Self { re: self.re - other.re, im: self.im - other.im }
        }
    }

    impl<T: Float> Mul for Number<T> {
        type Output = Self;

        fn mul(self, other: Self) -> Self {
            let re = self.re * other.re - self.im * other.im;
            Self { re, im: self.re * other.im + self.im * other.re }
        }
    }

    /// The unit circle in `parts` equal parts.
    #[derive(Clone, Copy)]
    pub struct Circle<T> {
        pub parts: usize,
        /// A quarter of a part's angle. The host divides, since a device may do so inexactly.
        pub step: T,
    }

    impl<T: Float> Circle<T> {
        /// `exp(-2πi k / parts)`, for `k` below `parts`. Integers find the nearest quarter turn,
        /// so the error does not grow with `parts`, and the series need only reach π/4.
        pub fn root(self, k: usize) -> Number<T> {
            let (k, n) = (k as i64, self.parts as i64);
            let past = |eighths: i64| (8 * k > eighths * n) as i64;
            let quarters = past(1) + past(3) + past(5) + past(7);
            let angle = (4 * k - quarters * n).cast::<T>() * self.step;
            let square = angle * angle;
            let term = |rest: T, divisor: i32| T::ONE - square * divisor.cast::<T>().recip() * rest;
            let (mut sin, mut cos) = (T::ONE, T::ONE);
            if size_of::<T>() == 8 {
                sin = term(term(term(term(sin, 272), 210), 156), 110);
                cos = term(term(term(cos, 240), 182), 132);
            }
            sin = term(term(term(term(sin, 72), 42), 20), 6);
            cos = term(term(term(term(term(cos, 90), 56), 30), 12), 2);
            let near = Number { re: cos, im: -angle * sin };
            let near = if quarters & 1 == 1 { near.turned() } else { near };
            near.scale(if quarters & 2 == 2 { -T::ONE } else { T::ONE })
        }
    }

    /// `j² % modulus`, for `j` and `modulus` below 2⁴¹.
    #[inline]
    pub fn square_modulo(j: usize, modulus: usize) -> usize {
        let (high, low) = (j >> 20, j & 0xf_ffff);
        let carried = if high == 0 { 0 } else { (j * high % modulus) << 20 };
        (carried + j * low) % modulus
    }
}

impl<T: streamexecutor::Float> Circle<T> {
    pub fn new(parts: usize) -> Self {
        use streamexecutor::Scalar;

        Self { parts, step: (std::f64::consts::FRAC_PI_2 / parts as f64).cast() }
    }
}

#[cfg(test)]
mod tests {
    use super::arithmetic::square_modulo;
    use super::*;

    #[test]
    fn roots_stay_accurate_on_circles_of_more_than_2_to_the_32_parts() {
        for parts in [7, 1000, (1 << 24) + 1, (1 << 36) + 31] {
            for k in (0..997).map(|share| parts * share / 997) {
                let (sin, cos) = (std::f64::consts::TAU * (k as f64 / parts as f64)).sin_cos();
                let root = Circle::<f32>::new(parts).root(k);
                let error = (f64::from(root.re) - cos).hypot(f64::from(root.im) + sin);
                assert!(error < 1.5 * f64::from(f32::EPSILON), "{k} of {parts}: {error}");
            }
        }
    }

    #[test]
    fn squares_do_not_overflow() {
        for (j, modulus) in [(5, 14), ((1 << 32) + 14, (1 << 33) + 30), (1 << 40, (1 << 41) - 2)] {
            assert_eq!(square_modulo(j, modulus) as u128, (j as u128).pow(2) % modulus as u128);
        }
    }
}
