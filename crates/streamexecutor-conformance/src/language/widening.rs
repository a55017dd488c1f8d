//! Narrow numbers that are widened in one arm of a branch, and meet a constant from the other.

use streamexecutor::{Device, Dims, kernels};

use super::{check_map, map};
use crate::case::Check;
use crate::support::assert_same;

part! {
    group: "language",
    cases: [a_widened_number_meets_a_constant, a_scan_of_signed_bytes_starts_at_zero],
    kernels: [narrow::meet(), narrow::scan()],
}

#[kernels]
mod narrow {
    use streamexecutor::half::f16;
    use streamexecutor::thread::*;

    fn or_one<T: Scalar>(odd: bool, x: T) -> T {
        if odd { T::ONE } else { x }
    }

    #[allow(clippy::manual_clamp, reason = "`clamp` gives other C")]
    pub fn results(x: u32) -> [i32; 12] {
        let (odd, byte) = (x % 2 == 1, (x >> 1) as i8);
        let (mut last, mut level) = (7, 2.0);
        for k in 0..x % 3 {
            (last, level) = ((x >> k) as i8 as i32, (x >> k) as u8 as f32);
        }
        let half = f16::from_bits(x as u16 & 0x7BFF);
        [
            last,
            level as i32,
            (if odd { 2.0 } else { byte as f32 }) as i32,
            (if odd { 2.0 } else { x as u16 as f32 }) as i32,
            (if odd { 2.0 } else { x as i16 as i32 as f32 }) as i32,
            (if odd { 2.0 } else { half.to_f32() }) as i32,
            if odd { 2 } else { half.to_f32() as i32 },
            if odd { 2 } else { byte as i64 as i32 },
            (if odd { 2 } else { byte as i16 }) as i32,
            or_one(odd, byte) as i32,
            byte.max(-3).min(99).saturating_add(100) as i32,
            byte.wrapping_abs() as i32 + (byte as f32 * 1.5) as i8 as i32,
        ]
    }

    #[kernel]
    pub fn meet(out: &mut [[i32; 12]], x: &[u32]) {
        let i = global_idx().x;
        if i < x.len() {
            out[i] = results(x[i]);
        }
    }

    #[kernel(block = 40)]
    pub fn scan(out: &mut [i8], x: &[i8]) {
        out[thread_idx().x] = block_exclusive_sum(x[thread_idx().x]);
    }
}

fn a_widened_number_meets_a_constant(device: &Device) -> Check {
    check_map(device, narrow::meet(), &crate::support::numbers(200, 1), narrow::results)
}

fn a_scan_of_signed_bytes_starts_at_zero(device: &Device) -> Check {
    let x = Vec::from_iter((0..40i8).map(|k| k.wrapping_mul(-37)));
    let sums = (0..40).map(|k| x[..k].iter().copied().fold(0, i8::wrapping_add));
    assert_same(&map(device, narrow::scan(), Dims::grid(1), &x)?, &Vec::from_iter(sums));
    Ok(())
}
