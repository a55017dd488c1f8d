//! Running sums, and a user's operators.

use streamexecutor::{ErrorKind, kernels};
use streamexecutor_ops::{Ops, operator};

use crate::harness::{LENGTHS, bits, everywhere, floats, host, integers, run};

#[kernels]
mod maps {
    /// Its floats show the shape of the tree, and its integers the order of the operands.
    #[derive(Debug, PartialEq)]
    pub struct Step {
        pub scale: u32,
        pub shift: u32,
        pub weight: f32,
    }

    pub const NONE: Step = Step { scale: 1, shift: 0, weight: 0.0 };

    pub fn then(f: Step, g: Step) -> Step {
        assert!(g.scale != 0, "a step collapses");
        let shift = f.shift.wrapping_mul(g.scale).wrapping_add(g.shift);
        Step { scale: f.scale.wrapping_mul(g.scale), shift, weight: f.weight + g.weight }
    }
}

operator!(const THEN in maps { item: Step, identity: NONE, combine: then });

fn steps(len: usize) -> Vec<maps::Step> {
    let step = |(bits, weight): (u64, f32)| maps::Step {
        scale: bits as u32 | 1,
        shift: (bits >> 32) as u32,
        weight,
    };
    integers(len).into_iter().zip(floats(len)).map(step).collect()
}

fn running<T: Copy, S: Copy>(x: &[T], first: S, next: impl Fn(S, T) -> S) -> Vec<S> {
    let mut all = vec![first];
    x.iter().for_each(|&x| all.push(next(all[all.len() - 1], x)));
    all
}

#[test]
fn running_sums_of_integers_wrap() {
    for len in LENGTHS.into_iter().chain([0]) {
        let (x, expected) = (integers(len), running(&integers(len), 0, u64::wrapping_add));
        assert_eq!(
            everywhere((&x, len), |stream, x, out| stream.exclusive_sum(x, out)),
            expected[..len]
        );
        assert_eq!(
            everywhere((&x, len), |stream, x, out| stream.inclusive_sum(x, out)),
            expected[1..]
        );
    }
}

#[test]
fn the_host_streams_a_long_output_at_any_offset() {
    let len = (2 << 20) + 77;
    let sums =
        run(&host(), (&vec![3_u64; len], len), |stream, x, out| stream.inclusive_sum(x, out));
    assert!(sums.into_iter().eq((1..=len as u64).map(|i| 3 * i)));
}

#[test]
fn running_sums_of_floats_are_within_their_bound() {
    for len in LENGTHS.into_iter().chain([4 * 8192]) {
        let x = floats(len);
        let inclusive = everywhere((&x, len), |stream, x, out| stream.inclusive_sum(x, out));
        let exclusive = run(&host(), (&x, len), |stream, x, out| stream.exclusive_sum(x, out));
        assert_eq!(bits(&exclusive), bits(&[&[0.0], &inclusive[..len - 1]].concat()));
        let exact = running(&x, (0.0, 0.0), |(sum, size), x| {
            (sum + f64::from(x), size + f64::from(x.abs()))
        });
        for (&got, (sum, size)) in inclusive.iter().zip(&exact[1..]) {
            assert!(
                (f64::from(got) - sum).abs()
                    <= (len as f64).log2() * f64::from(f32::EPSILON) * size
            );
        }
    }
}

#[test]
fn an_infinity_or_a_nan_reaches_only_later_sums() {
    let mut x = vec![1.0_f32; 5000];
    (x[1001], x[3001]) = (f32::INFINITY, f32::NEG_INFINITY);
    let sums = everywhere((&x, 5000), |stream, x, out| stream.exclusive_sum(x, out));
    assert!(sums[..=1001].iter().copied().eq((0..=1001).map(|i| i as f32)));
    assert!(
        sums[1002..=3001].iter().all(|&sum| sum == f32::INFINITY)
            && sums[3002..].iter().all(|sum| sum.is_nan())
    );
}

#[test]
fn an_operator_keeps_the_order_of_its_operands() {
    let exact =
        |steps: &[maps::Step]| Vec::from_iter(steps.iter().map(|step| (step.scale, step.shift)));
    for len in [0, 1, 7, 1023, 1024, 1025, 3 * 4096 + 11] {
        let (x, expected) = (steps(len), exact(&running(&steps(len), maps::NONE, maps::then)));
        assert_eq!(
            exact(&everywhere((&x, 1), |stream, x, out| stream.reduce(x, out, THEN))),
            expected[len..]
        );
        assert_eq!(
            exact(&everywhere((&x, len), |stream, x, out| stream.inclusive_scan(x, out, THEN))),
            expected[1..]
        );
        assert_eq!(
            exact(&everywhere((&x, len), |stream, x, out| stream.exclusive_scan(x, out, THEN))),
            expected[..len]
        );
    }
}

#[test]
fn a_panic_in_an_operator_is_a_fault() {
    let mut x = steps(30_000);
    x[1].scale = 0;
    for stream in crate::harness::streams::<u32>() {
        let (x, mut out) = (stream.device().upload(&x).unwrap(), stream.alloc(x.len()).unwrap());
        let error =
            stream.inclusive_scan(&x, &mut out, THEN).and_then(|_| out.to_vec()).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Fault && error.message().contains("a step collapses"),
            "{error}"
        );
    }
}
