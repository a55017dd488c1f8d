//! Floating-point arithmetic that has one right answer, in every format.

use streamexecutor::half::{bf16, f16};
use streamexecutor::{Device, Dims, Double2, ErrorKind, Float, Float4, Scalar, kernels};

use super::{check_map, needs_f64, pairs};
use crate::case::{Check, skip};
use crate::support::assert_fails;

part! {
    group: "language",
    cases: [
        f32_arithmetic_rounds_as_rust_does,
        f64_arithmetic_rounds_as_rust_does,
        f64_is_unsupported_where_the_device_lacks_it,
        conversions_to_and_from_f64,
        sixteen_bit_floats_convert_exactly,
        vectors_work_element_by_element,
    ],
    kernels: [
        floats::arithmetic::<f32>(),
        floats::arithmetic::<f64>(),
        floats::doubles(),
        floats::convert::<f16>(),
        floats::convert::<bf16>(),
        floats::vectors(),
    ],
}

#[kernels]
mod floats {
    use streamexecutor::thread::*;

    /// The first `DIVISIONS` results are exact only where the device says so.
    pub const DIVISIONS: usize = 3;

    pub fn results<T: Float>(a: T, b: T) -> [T; 24] {
        let mut assigned = a;
        assigned += b;
        assigned *= b;
        assigned -= T::ONE;
        // Adding zero hides which zero `min` and `max` chose.
        let (least, most) = (a.min(b) + T::ZERO, a.max(b) + T::ZERO);
        let product = a * b;
        [
            a / b,
            a.sqrt(),
            a.recip(),
            a + b,
            a - b,
            product,
            a % b,
            -a,
            assigned,
            // Zero unless fused, and then the error of the product.
            a * b - product,
            a.mul_add(b, -product),
            least,
            most,
            a.clamp(-T::ONE, 2.5f32.cast::<T>()),
            a.abs(),
            a.floor(),
            a.ceil(),
            a.trunc(),
            a.round(),
            a.round_ties_even(),
            a.fract(),
            a.signum(),
            if b.is_nan() { T::MAX } else { a.copysign(b) },
            // Reassociation would give `a`.
            (a + b) - b,
        ]
    }

    pub fn integers<T: Float>(a: T, b: T) -> [u64; 12] {
        let order = (a < b) as u64 | ((a <= b) as u64) << 1 | ((a > b) as u64) << 2;
        let sameness = (a >= b) as u64 | ((a == b) as u64) << 1 | ((a != b) as u64) << 2;
        let class = a.is_nan() as u64 | (a.is_finite() as u64) << 1 | (a.is_infinite() as u64) << 2;
        let small = (a > T::EPSILON) as u64 | ((a >= T::MIN_POSITIVE) as u64) << 1;
        [
            order | sameness << 8,
            class | small << 8,
            a.cast::<u8>() as u64,
            a.cast::<i8>() as u64,
            a.cast::<u16>() as u64,
            a.cast::<i16>() as u64,
            a.cast::<u32>() as u64,
            a.cast::<i32>() as u64,
            a.cast::<u64>(),
            a.cast::<i64>() as u64,
            a.cast::<usize>() as u64,
            a.cast::<isize>() as u64,
        ]
    }

    #[kernel]
    pub fn arithmetic<T: Float>(out: &mut [[T; 24]], whole: &mut [[u64; 12]], pairs: &[[T; 2]]) {
        let i = global_idx().x;
        if i < pairs.len() {
            let [a, b] = pairs[i];
            out[i] = results(a, b);
            whole[i] = integers(a, b);
        }
    }

    pub fn double_results(bits: u64) -> [u64; 12] {
        let x = f64::from_bits(bits);
        let x = if x.is_nan() { f64::NEG_INFINITY } else { x };
        let v =
            Double2::new(bits as f64, 0.1) * Double2::splat(3.0) - Double2 { x: 1.0, y: 1e-300 };
        [
            (bits as f64).to_bits(),
            (bits as i64 as f64).to_bits(),
            (bits as u32 as f64).to_bits(),
            (bits as i32 as f64).to_bits(),
            (bits as i16 as f64 + bits as u8 as f64).to_bits(),
            (x as f32).to_bits() as u64,
            (x as f32 as f64).to_bits(),
            x as u64 ^ x as i32 as u64,
            x.is_sign_negative() as u64,
            v.x.to_bits(),
            (-v).y.to_bits(),
            (std::f64::consts::PI * 2.5e-3).to_bits(),
        ]
    }

    #[kernel]
    pub fn doubles(out: &mut [[u64; 12]], bits: &[u64]) {
        let i = global_idx().x;
        if i < bits.len() {
            out[i] = double_results(bits[i]);
        }
    }

    #[kernel]
    pub fn convert<W: FloatStorage>(narrow: &mut [W], wide: &mut [f32]) {
        let i = global_idx().x;
        if i < narrow.len() {
            let old = narrow[i];
            narrow[i] = W::from_f32(wide[i]);
            wide[i] = old.to_f32();
        }
    }

    pub fn vector_results(v: Float4) -> [Float4; 4] {
        let mut w = Float4::new(v.w, 1.5, v.x, -2.0);
        w += v;
        w *= 0.5;
        w.y = f32::from_bits(v.z.to_bits() ^ 1 << 31);
        let pair = Float2::new(v.x, v.y) * Float2 { x: 3.0, y: v.w } - 1.0;
        let Float2 { x, y } = -pair;
        let literals = Float4 { x: 0.1, y: 16_777_217.0, z: f32::MAX, w: f32::NEG_INFINITY };
        [w, 2.0 * v - w * v, Float4 { x, y, ..Float4::splat(v.z as i16 as f32) }, literals]
    }

    #[kernel]
    pub fn vectors(out: &mut [[Float4; 4]], input: &[Float4]) {
        let i = global_idx().x;
        if i < input.len() {
            out[i] = vector_results(input[i]);
        }
    }
}

/// Values at which rounding or a cast changes, of either sign.
pub(super) fn edges<T: Float>() -> Vec<T> {
    let ordinary = [0.0, 0.1, 0.5, 1.0, 1.5, 2.5, 3.0, 127.9, 128.5, 255.5, 65_536.0, 1e15];
    let powers = [23, 31, 32, 52, 63, 64].map(|exponent| 2f64.powi(exponent));
    let below_a_half = 0.5f32.cast::<T>() - T::EPSILON / 4f32.cast();
    let subnormal = T::MIN_POSITIVE / 8f32.cast();
    let special = [below_a_half, T::ONE + T::EPSILON, subnormal, T::MAX, T::INFINITY];
    let positive = ordinary.into_iter().chain(powers).map(Scalar::cast);
    positive.chain(special).flat_map(|x| [x, -x]).chain([T::NAN]).collect()
}

/// Tells all values apart, zeros of either sign included, except NaNs.
fn identity<T: Float>(x: T) -> Option<u64> {
    (!x.is_nan()).then(|| x.cast::<f64>().to_bits())
}

fn is_subnormal<T: Float>(x: T) -> bool {
    x != T::ZERO && x.abs() < T::MIN_POSITIVE
}

/// The results by ordinary Rust, but for `mul_add` and `round`, which MinGW's C library rounds twice.
fn reference<T: Float>(a: T, b: T) -> [T; 24] {
    let (mut results, addend) = (floats::results(a, b), -(a * b));
    results[10] = match size_of::<T>() {
        4 => libm::fmaf(a.cast(), b.cast(), addend.cast()).cast(),
        _ => libm::fma(a.cast(), b.cast(), addend.cast()).cast(),
    };
    results[18] = libm::round(a.cast()).cast();
    results
}

fn arithmetic<T: Float>(device: &Device) -> Check {
    let exact = device.info().exact_math;
    let mut values = edges::<T>();
    values.retain(|&x| exact || !is_subnormal(x));
    let inputs = pairs(&values);
    let (mut out, mut whole) = (device.alloc(inputs.len())?, device.alloc(inputs.len())?);
    let (kernel, input) = (device.load(floats::arithmetic::<T>())?, device.upload(&inputs)?);
    let args = (&mut out, &mut whole, &input);
    device.create_stream()?.launch(&kernel, Dims::cover(inputs.len()), args)?;

    super::assert_results(&inputs, &whole.to_vec()?, |[a, b]| floats::integers(a, b));
    for ([a, b], results) in inputs.into_iter().zip(out.to_vec()?) {
        for (i, (got, expected)) in results.into_iter().zip(reference(a, b)).enumerate() {
            let near = (got - expected).abs() <= expected.abs() * T::EPSILON * 4f32.cast();
            let excused = !exact && (is_subnormal(expected) || i < floats::DIVISIONS && near);
            let right = identity(got) == identity(expected) || excused;
            assert!(right, "result {i} for {a:?} and {b:?} is {got:?} instead of {expected:?}");
        }
    }
    Ok(())
}

fn f32_arithmetic_rounds_as_rust_does(device: &Device) -> Check {
    arithmetic::<f32>(device)
}

fn f64_arithmetic_rounds_as_rust_does(device: &Device) -> Check {
    needs_f64(device)?;
    arithmetic::<f64>(device)
}

fn f64_is_unsupported_where_the_device_lacks_it(device: &Device) -> Check {
    if device.info().has_f64 {
        return skip("the device has f64");
    }
    assert_fails(device.load(floats::doubles()), ErrorKind::Unsupported, &["f64"]);
    Ok(())
}

fn conversions_to_and_from_f64(device: &Device) -> Check {
    needs_f64(device)?;
    let mut inputs: Vec<u64> = edges::<f64>().into_iter().map(f64::to_bits).collect();
    inputs.extend([1, (1 << 53) + 1, (1 << 63) + 1025, u64::MAX, 0xFFFF_FFFF, 0x8000_8080]);
    check_map(device, floats::doubles(), &inputs, floats::double_results)
}

fn sixteen_bit_floats_convert_exactly(device: &Device) -> Check {
    fn convert<W: streamexecutor::FloatStorage>(device: &Device, from_bits: fn(u16) -> W) -> Check {
        // A spread of all the values, the ties between neighbours, and what lies next to a tie.
        let bits = (0..=u16::MAX).step_by(61).chain([1, 0x3FF, 0x7BFF, 0x7C00, 0x7F7F, 0x7F80]);
        let (mut narrow, mut wide) = (Vec::new(), Vec::new());
        for bits in bits {
            let (low, high) = (from_bits(bits), from_bits(bits.wrapping_add(1)));
            let tie = f32::midpoint(low.to_f32(), high.to_f32());
            wide.extend([low.to_f32(), tie.next_down(), tie, tie.next_up()]);
            narrow.extend([low, high, low, high]);
        }
        wide.extend([65_519.9, 65_520.0, f32::MAX, f32::from_bits(0x7F80_0001), 1e-30]);
        narrow.resize(wide.len(), from_bits(0x8000));

        let (mut narrowed, mut widened) = (device.upload(&narrow)?, device.upload(&wide)?);
        let (kernel, dims) = (device.load(floats::convert::<W>())?, Dims::cover(wide.len()));
        device.create_stream()?.launch(&kernel, dims, (&mut narrowed, &mut widened))?;
        let inexact = |x: f32| !device.info().exact_math && is_subnormal(x);
        for (x, got) in narrow.into_iter().zip(widened.to_vec()?) {
            assert!(identity(got) == identity(x.to_f32()) || inexact(x.to_f32()), "{x:?}: {got:?}");
        }
        for (x, got) in wide.into_iter().zip(narrowed.to_vec()?) {
            let expected = W::from_f32(x).to_f32();
            assert!(identity(got.to_f32()) == identity(expected) || inexact(x), "{x:?}: {got:?}");
        }
        Ok(())
    }
    convert(device, f16::from_bits)?;
    convert(device, bf16::from_bits)
}

fn vectors_work_element_by_element(device: &Device) -> Check {
    assert_eq!([align_of::<streamexecutor::Float2>(), align_of::<Double2>()], [8, 16]);
    let vector = |i: i32| Float4::new(i as f32 * 0.3, 7.0 - i as f32, (i * i) as f32, -1.25);
    let inputs: Vec<Float4> = (-150..150).map(vector).collect();
    check_map(device, floats::vectors(), &inputs, floats::vector_results)
}
