//! Floats from random bits. The logarithm and the sine are series in `+ - * /`, since each platform's own
//! functions round differently, and the standard library's do not vectorise.

#[streamexecutor::kernels]
pub mod floats {
    use streamexecutor::thread::*;

    /// A number in [0, 1) from the top 24 bits.
    #[inline(always)]
    pub fn unit_from_word<T: Float>(bits: u32) -> T {
        ((bits >> 8) as i32).cast::<T>() * (1.0 / 16_777_216_f32).cast()
    }

    /// A number in [0, 1) from the top 53 bits of a low and a high word.
    #[inline(always)]
    pub fn unit_from_words<T: Float>([low, high]: [u32; 2]) -> T {
        // Vectors convert an `i32` quickly, and each part and the sum are exact.
        let rest = ((high & 255) << 21 | low >> 11) as i32;
        unit_from_word::<T>(high) + rest.cast::<T>() * (1.0 / 9_007_199_254_740_992_f32).cast()
    }

    /// Two normal numbers from two in [0, 1).
    #[inline(always)]
    pub fn box_muller<T: Float>([u, v]: [T; 2]) -> [T; 2] {
        let radius = (minus_ln(T::ONE - u) * 2_i32.cast()).sqrt();
        let [cos, sin] = on_circle(v);
        [radius * cos, radius * sin]
    }

    /// A constant as three `f32`s, so that a device without `f64` needs none.
    #[inline(always)]
    fn joined<T: Float>([high, middle, low]: [f32; 3]) -> T {
        high.cast::<T>() + (middle.cast::<T>() + low.cast())
    }

    /// `-ln(x)`, for 2^-53 <= x <= 1.
    #[inline(always)]
    fn minus_ln<T: Float>(x: T) -> T {
        // Scaling by 2^doublings brings it to within a factor of the root of 2 of one.
        let doublings = (0x3FB5_04F3 - x.cast::<f32>().to_bits()) >> 23;
        let near_one = x * f32::from_bits((127 + doublings) << 23).cast();
        let ratio = (T::ONE - near_one) / (T::ONE + near_one);
        let (terms, mut series): (i32, _) = (if size_of::<T>() == 4 { 5 } else { 11 }, T::ZERO);
        for step in 0..terms {
            series = series * (ratio * ratio) + 2_i32.cast::<T>() / (2 * (terms - step) - 1).cast();
        }
        (doublings as i32).cast::<T>()
            * joined([std::f32::consts::LN_2, -1.904_654_2e-9, -8.783_184e-17])
            + ratio * series
    }

    /// The cosine and the sine of a fraction of a turn.
    #[inline(always)]
    fn on_circle<T: Float>(turns: T) -> [T; 2] {
        let [eighth, quarter, half]: [T; 3] = [0.125_f32.cast(), 0.25_f32.cast(), 0.5_f32.cast()];
        // Three exact reflections bring it into the first eighth.
        let above = turns.min(T::ONE - turns);
        let right = above.min(half - above);
        let angle = right.min(quarter - right)
            * joined([std::f32::consts::TAU, -1.748_455_5e-7, -6.860_498e-15]);
        let (terms, mut cos, mut sin): (i32, _, _) =
            (if size_of::<T>() == 4 { 5 } else { 8 }, T::ONE, T::ONE);
        for step in 0..terms {
            let power = 2 * (terms - step);
            cos = T::ONE - cos * (angle * angle * (T::ONE / (power * (power - 1)).cast()));
            sin = T::ONE - sin * (angle * angle * (T::ONE / (power * (power + 1)).cast()));
        }
        let (cos, sin) = if right > eighth { (sin * angle, cos) } else { (cos, sin * angle) };
        [if above > quarter { -cos } else { cos }, if turns > half { -sin } else { sin }]
    }
}
