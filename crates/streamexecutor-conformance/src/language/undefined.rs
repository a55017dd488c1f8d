//! What C leaves undefined, at the places where a check has been removed or could be.
//!
//! Our compiler removes a check by Rust's rules, and a C compiler by C's. Where the generated C
//! let the two differ, an index would go astray.

use streamexecutor::{Device, Dims, ErrorKind, kernels};

use super::{assert_results, map, pairs};
use crate::case::Check;
use crate::support::{assert_fails, assert_same};

part! {
    group: "language",
    cases: [
        an_index_that_needs_no_check_is_in_bounds_at_every_edge,
        a_check_stays_where_only_undefined_arithmetic_could_fail_it,
    ],
    kernels: [edges::unchecked(), edges::checked()],
}

#[kernels]
mod edges {
    use streamexecutor::thread::*;

    /// Indices that interval analysis knows to be below 256.
    fn small(what: usize, a: i32, b: i32) -> usize {
        let float = f32::from_bits(a as u32);
        match what {
            0 => (a as u8).wrapping_add(b as u8) as usize,
            1 => !(a as u8) as usize,
            2 => (a as u8).wrapping_shl(b as u32) as usize,
            3 => (a as u16).wrapping_mul(b as u16) as usize >> 8,
            4 => ((a as i8).wrapping_neg() as i32 + 128) as usize,
            5 => ((a as i8).wrapping_abs() as i32 + 128) as usize,
            6 => (a as u32 >> 24).wrapping_shr(b as u32) as usize,
            7 => ((a >> 24) + 128) as usize,
            8 => float as u8 as usize,
            9 => (float as i8 as i32 + 128) as usize,
            10 => a.leading_zeros() as usize + (b as u8).trailing_zeros() as usize,
            11 => (a as u8).saturating_sub(b as u8) as usize,
            12 => (a as u8 / (b as u8).max(1)) as usize,
            _ => a.rem_euclid(251) as usize & 255,
        }
    }

    pub fn marks(a: i32, b: i32) -> [u16; 256] {
        let mut marks = [0; 256];
        for what in 0..14 {
            marks[small(what, a, b)] |= 1 << what;
        }
        marks
    }

    #[kernel]
    pub fn unchecked(out: &mut [[u16; 256]], pairs: &[[i32; 2]]) {
        let i = global_idx().x;
        if i < pairs.len() {
            out[i] = marks(pairs[i][0], pairs[i][1]);
        }
    }

    /// Each access is in bounds unless something overflows, or is read before it is set.
    #[kernel(block = 1)]
    pub fn checked(out: &mut [[u32; 8]], what: u32, a: i32, b: i32) {
        let (row, float) = (&mut out[0], a as f32);
        match what {
            0 => row[if a + 1 > a { 0 } else { 8 }] = 1,
            1 => row[if a * 2 / 2 == a { 0 } else { 8 }] = 1,
            2 => row[if a.abs() >= 0 { 0 } else { 8 }] = 1,
            3 => row[if a >= 0 || -a > 0 { 0 } else { 8 }] = 1,
            4 => row[if (a as i64) << 32 < i64::MIN + 1 { 8 } else { 0 }] = 1,
            5 => row[if a as u16 * b as u16 == 1 { 8 } else { 0 }] = 1,
            6 => row[if 1u32 << b != 0 && b >= 32 { 8 } else { 0 }] = 1,
            7 => row[if (float * 4.0) as i32 == i32::MAX { 8 } else { 0 }] = 1,
            8 => row[if a.wrapping_div(b) == i32::MIN && b == -1 { 8 } else { 0 }] = 1,
            _ => {
                let first: i32;
                let value = if b < 8 && {
                    first = row[b as usize] as i32;
                    first >= 0
                } {
                    first.min(9) as u32
                } else {
                    7
                };
                row[b as usize] = value;
            }
        }
    }
}

fn an_index_that_needs_no_check_is_in_bounds_at_every_edge(device: &Device) -> Check {
    let floats = [f32::NAN, f32::NEG_INFINITY, 1e30, 256.0, -129.0].map(|x| x.to_bits() as i32);
    let inputs = pairs(&[&[0, 1, -1, 32, 128, 255, i32::MIN, i32::MAX], &floats[..]].concat());
    let outputs = map(device, edges::unchecked(), Dims::cover(inputs.len()).block(32), &inputs)?;
    assert_results(&inputs, &outputs, |[a, b]| edges::marks(a, b));
    Ok(())
}

fn a_check_stays_where_only_undefined_arithmetic_could_fail_it(device: &Device) -> Check {
    let kernel = device.load(edges::checked())?;
    let (max, min) = (i32::MAX, i32::MIN);
    let bad = [
        (max, 1),
        (max, 1),
        (min, 1),
        (min, 1),
        (min, 1),
        (0xFFFF, 0xFFFF),
        (1, 32),
        (max, 1),
        (min, -1),
        (1, 8),
    ];
    for (what, (a, b)) in (0..).zip(bad) {
        let (stream, mut rows) = (device.create_stream()?, device.zeros::<[u32; 8]>(2)?);
        stream.launch(&kernel, Dims::grid(1), (&mut rows, what, 3, 2))?.synchronize()?;
        let ended = stream.launch(&kernel, Dims::grid(1), (&mut rows, what, a, b))?.synchronize();
        assert_fails(ended, ErrorKind::Fault, &["index 8", "row"]);
        rows.clear_fault()?;
        assert_same(&rows.to_vec()?[1], &[0; 8]);
    }
    Ok(())
}
