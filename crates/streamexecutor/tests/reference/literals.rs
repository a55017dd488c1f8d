//! Literals and casts.

use crate::harness::{assert_agrees, mapping, rules};

rules! {
    #[allow(overflowing_literals)]
    fn literals_have_rusts_values_and_types(a, b) {
        items {}
        "expr.literal.byte-char.single" { b'A' as u32 + a }
        "expr.literal.byte-char.escape" { b'\n' as u32 * 256 + b'\xF0' as u32 + b'\'' as u32 }
        "expr.literal.bool.result" { (true & (a > b)) as u32 + 2 * (false | (a == b)) as u32 }
        "expr.literal.int.suffix" { (0x7Fu8 << (a % 8)) as u32 + (0x7Fu16 << b) as u32 }
        "expr.literal.int.inference-unique-type" {
            let shifted = 0x7F << (a % 8);
            let _: u8 = shifted;
            shifted as u32
        }
        "expr.literal.int.inference-default" { let one = 1; ((one << 31) >> a) as u32 }
        "expr.literal.int.radix expr.literal.int.radix-prefix-stripped" { 0b101 + 0o17 * a + 0x1F * b + 010 }
        "expr.literal.int.type-suffix-stripped" { 0x1f32 + 0xAu8 as u32 + 0b1_u16 as u32 }
        "expr.literal.int.separators-stripped" { 1_0__0_ + 0x_F_F }
        "expr.literal.int.u128-value expr.literal.int.cast" {
            257u8 as u32 + 0xFFi8 as u16 as u32 + (0x1_0000_0000_0000_0005u64 >> a) as u32
        }
        "expr.operator.int-overflow.unary-neg" { (-128i8 >> (a % 8)) as u32 ^ (-(32768i16)) as u32 }
        "expr.literal.float.intro expr.literal.float.suffix" { (5f32 / 3. + 1e-1).to_bits() }
        "expr.literal.float.inference-unique-type" { let tenth = 0.1; (tenth * a as f32).to_bits() }
        "expr.literal.float.inference-default" { let tenth = 0.1; (tenth * 1e10) as u32 }
        "expr.literal.float.separators-stripped expr.literal.float.type-suffix-stripped" {
            1_0.2_5E+0_1_f32.to_bits()
        }
        // Rounding to `f64` first would land on a tie, and then on 1.0.
        "expr.literal.float.value" { 1.00000005960464477539062501f32.to_bits() ^ (-0.0f32).to_bits() }
    }
}

mapping! {
    #[streamexecutor::kernels]
    mod casts(u64) -> [u64; 16] {
        pub fn results(bits: u64) -> [u64; 16] {
            let double = f64::from_bits(bits);
            let single = if double.is_nan() { 0.0 } else { double as f32 };
            [
                // expr.as.numeric.int-same-size
                (bits as i64 >> 1) as u64,
                // expr.as.numeric.int-truncation
                bits as u8 as u64,
                bits as i64 as u16 as u64,
                // expr.as.numeric.int-extension
                bits as i8 as u64,
                bits as u16 as i64 as u64,
                bits as i16 as u32 as u64,
                // expr.as.numeric.float-as-int
                double as u64,
                double as i8 as u64,
                double as f32 as i32 as u64,
                single as u16 as u64,
                // expr.as.numeric.int-as-float
                (bits as f32).to_bits() as u64,
                (bits as i64 as f64).to_bits(),
                // expr.as.numeric.float-narrowing
                single.to_bits() as u64,
                // expr.as.numeric.float-widening
                (single as f64).to_bits(),
                // expr.as.bool-char-as-int
                (bits > 9) as i8 as u64,
                // expr.as.coercions
                (&[bits; 3] as &[u64]).len() as u64,
            ]
        }
    }
}

#[test]
fn casts_truncate_extend_round_and_saturate() {
    let floats = [0.1, -0.9, 127.9, -129.0, 65536.0, 3e9, 2e19, 1e300, -f64::INFINITY, f64::NAN];
    let integers = [0, 0x80, 0xFFFF, (1 << 24) + 1, (1 << 60) + (1 << 36) + 1, u64::MAX];
    let inputs: Vec<_> = floats.map(f64::to_bits).into_iter().chain(integers).collect();
    assert_agrees(casts::map, casts::results, &inputs);
}

rules! {
    #[allow(non_snake_case)]
    fn the_witness_accepts_what_rust_does(a, b) {
        items {
            struct P(u32);

            impl P {
                fn plusFirst(&self, (x, n): (&[u32], u32)) -> u32 { self.0 + x[0] + n }
            }
        }
        "expr.operator.int-overflow.unary-neg" { let (low, least): (i8, _) = (-128, -2147483648); (low.max(-128) as i32 ^ least) as u32 }
        "expr.operator.int-overflow.unary-neg" { let ends: [i16; 2] = [-32768, 32767]; ends[a as usize % 2] as u32 }
        "coerce.site.argument coerce.site.tuple" { P(a).plusFirst((&[b, 1][..], P(b).plusFirst((&[a], 2)))) }
    }
}
