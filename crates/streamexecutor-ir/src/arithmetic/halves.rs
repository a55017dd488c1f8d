//! The 16-bit floats, to and from `f32`. The `half` crate would bring a derive macro in with it.

/// The least `f16` above zero.
const TINY: f32 = 1.0 / (1 << 24) as f32;

/// The difference between the exponents' biases, where an `f32` has its exponent.
const REBIAS: u32 = (127 - 15) << 23;

pub fn from_f16(bits: u16) -> f32 {
    let (sign, rest) = (u32::from(bits >> 15) << 31, u32::from(bits & 0x7FFF));
    let magnitude = match rest {
        ..0x400 => (rest as f32 * TINY).to_bits(),
        0x400..0x7C00 => (rest << 13) + REBIAS,
        0x7C00 => f32::INFINITY.to_bits(),
        _ => 0x7FC0_0000 | rest << 13,
    };
    f32::from_bits(sign | magnitude)
}

pub fn to_f16(value: f32) -> u16 {
    let (sign, size) = (value.to_bits() >> 31 << 15, value.abs());
    let magnitude = match size {
        _ if size.is_nan() => 0x7E00 | size.to_bits() >> 13 & 0x3FF,
        _ if size < 1024.0 * TINY => (size / TINY).round_ties_even() as u32,
        _ => rounded(size.to_bits() - REBIAS, 13).min(0x7C00),
    };
    (sign | magnitude) as u16
}

pub fn from_bf16(bits: u16) -> f32 {
    let value = f32::from_bits(u32::from(bits) << 16);
    if value.is_nan() { f32::from_bits(value.to_bits() | 1 << 22) } else { value }
}

pub fn to_bf16(value: f32) -> u16 {
    (if value.is_nan() { value.to_bits() >> 16 | 0x40 } else { rounded(value.to_bits(), 16) })
        as u16
}

/// Without its low bits, to the nearest with ties to even.
fn rounded(bits: u32, dropped: u32) -> u32 {
    (bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped
}

#[cfg(test)]
mod tests {
    use half::{bf16, f16};

    #[test]
    fn conversions_agree_with_the_half_crate_at_and_between_all_values() {
        for bits in 0..=u16::MAX {
            let exact = [f16::from_bits(bits).to_f32(), bf16::from_bits(bits).to_f32()];
            let ours = [super::from_f16(bits), super::from_bf16(bits)];
            assert_eq!(ours.map(f32::to_bits), exact.map(f32::to_bits));
            let tie = (exact[0] + f16::from_bits(bits.wrapping_add(1)).to_f32()) / 2.0;
            for centre in [exact[0].to_bits(), tie.to_bits(), exact[1].to_bits() | 0x8000] {
                for step in [-1, 0, 1] {
                    let value = f32::from_bits(centre.wrapping_add_signed(step));
                    assert_eq!(super::to_f16(value), f16::from_f32(value).to_bits(), "{value}");
                    assert_eq!(super::to_bf16(value), bf16::from_f32(value).to_bits(), "{value}");
                }
            }
        }
    }
}
