//! Philox, in fills and in a user's kernel.

use streamexecutor::{Dims, Float, kernels};
use streamexecutor_ops::philox::philox4x32;
use streamexecutor_ops::{Ops, Philox};

use crate::harness::{bits, everywhere, host, run};

const START: Philox = Philox::new(0x0123_4567_89AB_CDEF).with_stream(u64::MAX - 2);
const NOTHING: &[u8] = &[];

/// The known answers for ten rounds in `tests/kat_vectors` of D. E. Shaw Research's Random123.
#[test]
fn the_published_vectors_hold() {
    assert_eq!(philox4x32([0; 4], [0; 2]), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
    assert_eq!(philox4x32([!0; 4], [!0; 2]), [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]);
    let (counter, key) =
        ([0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344], [0xa4093822, 0x299f31d0]);
    let expected = [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1];
    assert_eq!(philox4x32(counter, key), expected);
    let start = Philox { seed: 0x299f31d0_a4093822, stream: 0x03707344_13198a2e, offset: 0 };
    assert_eq!(start.block(0x85a308d3_243f6a88), expected);
    assert_eq!(
        everywhere::<_, u32>((NOTHING, 4), |stream, _, out| stream.fill_bits(out, 0)),
        philox4x32([0; 4], [0; 2])
    );
}

#[test]
fn a_fill_gives_the_generators_numbers_from_any_offset() {
    for (offset, len) in [(0, 0), (2, 1), (0, 1031), (3, 97), ((4 << 32) - 5, 11)] {
        let start = START.with_offset(offset);
        macro_rules! check {
            ($fill:ident, $($draw:tt)*) => {
                let mut generator = start.generator();
                let expected = Vec::from_iter((0..len).map(|_| generator.$($draw)*()));
                assert_eq!(expected, everywhere((NOTHING, len), |stream, _, out| stream.$fill(out, start)) as Vec<_>);
            };
        }
        check!(fill_bits, next_u32);
        check!(fill_bits, next_u64);
        check!(fill_uniform, uniform::<f32>);
        check!(fill_uniform, uniform::<f64>);
    }
    let mut generator = START.generator();
    let (mut same, unit) = (generator, 0.5_f64.powi(53));
    assert!((0..100).all(|_| generator.uniform::<f64>() == (same.next_u64() >> 11) as f64 * unit));
    let words = bits(&[0, 1, 2].map(|index| START.block(index)));
    assert_eq!(
        bits(&everywhere::<_, u16>((NOTHING, 13), |stream, _, out| stream
            .fill_bits(out, START.with_offset(9)))),
        words[18..44]
    );
}

fn check_normal<T: Float>() {
    let uniform =
        run::<_, T>(&host(), (NOTHING, 9002), |stream, _, out| stream.fill_uniform(out, 7));
    let expected = uniform.as_chunks().0.iter().flat_map(|&[u, v]| {
        let (radius, angle) =
            ((-2.0 * (1.0 - u.cast::<f64>()).ln()).sqrt(), std::f64::consts::TAU * v.cast::<f64>());
        [(radius, angle.cos()), (radius, angle.sin())]
    });
    let got = everywhere::<_, T>((NOTHING, 9000), |stream, _, out| {
        stream.fill_normal(out, Philox::new(7).with_offset(1))
    });
    for (got, (radius, part)) in got.iter().zip(expected.skip(1)) {
        assert!(
            (got.cast::<f64>() - radius * part).abs() <= 5.0 * T::EPSILON.cast::<f64>() * radius
        );
    }
    assert_eq!(Philox::new(7).with_offset(2).generator().normal_pair::<T>(), got[1..3]);
}

#[test]
fn normal_numbers_are_box_mullers_of_the_uniform_ones() {
    check_normal::<f32>();
    check_normal::<f64>();
    let x = run::<_, f64>(&host(), (NOTHING, 100_000), |stream, _, out| stream.fill_normal(out, 7));
    for (power, expected, margin) in [(1, 0.0, 0.01), (2, 1.0, 0.02), (4, 3.0, 0.1)] {
        assert!((x.iter().map(|x| x.powi(power)).sum::<f64>() / 1e5 - expected).abs() < margin);
    }
}

#[kernels(import(streamexecutor_ops::philox))]
mod user {
    use streamexecutor::thread::*;

    #[kernel(block = 32)]
    pub fn draw(start: Philox, out: &mut [[f32; 6]]) {
        let mut generator = start.with_stream(global_idx().x as u64).generator();
        for i in 0..6 {
            out[global_idx().x][i] = generator.uniform();
        }
    }
}

#[test]
fn a_users_kernel_draws_the_numbers_of_a_fill() {
    let start = START.with_offset(1);
    let drawn = everywhere((NOTHING, 32), |stream, _, out| {
        stream.launch(&stream.device().load(user::draw())?, Dims::grid(1), (start, out))
    });
    assert_eq!(
        drawn[5][..],
        run::<_, f32>(&host(), (NOTHING, 6), |stream, _, out| stream
            .fill_uniform(out, start.with_stream(5)))
    );
}
