//! Sorts, against the standard library's stable one.

use std::cmp::Ordering;

use streamexecutor::{Scalar, Stream};
use streamexecutor_ops::Ops;

use crate::harness::{Padded, bits, floats, host, integers, streams};

fn check<K: Scalar>(
    streams: &[Stream],
    keys: impl IntoIterator<Item = K>,
    order: fn(&K, &K) -> Ordering,
) {
    let mut pairs = Vec::from_iter(keys.into_iter().zip((0..).map(|i: u32| [i, !i, 5])));
    let (keys, values): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    pairs.sort_by(|a, b| order(&a.0, &b.0));
    let (sorted, moved): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    for stream in streams {
        let [mut alone, mut paired] = [(); 2].map(|()| Padded::new(stream, &keys));
        let mut values = Padded::new(stream, &values);
        stream
            .sort(alone.get_mut())
            .unwrap()
            .sort_by_key(paired.get_mut(), values.get_mut())
            .unwrap();
        let are_sorted = [alone, paired].iter().all(|keys| bits(&keys.to_vec()) == bits(&sorted));
        assert!(
            are_sorted && values.to_vec() == moved,
            "{} keys on {}",
            keys.len(),
            stream.device()
        );
    }
}

#[test]
fn equal_integers_keep_their_order() {
    for len in [0, 1, 2, 4099] {
        check(
            &streams::<u32>(),
            integers(len).into_iter().map(|x| (x % 700 * 6_135_667) as u32),
            u32::cmp,
        );
    }
    check(
        &streams::<i32>(),
        integers(97).into_iter().map(|x| x as i32).chain([i32::MAX, i32::MIN]),
        i32::cmp,
    );
    check(&streams::<i8>(), integers(300).into_iter().map(|x| x as i8), i8::cmp);
}

#[test]
fn floats_are_in_the_order_of_total_cmp() {
    let odd = [
        f32::NAN,
        -f32::NAN,
        f32::from_bits(u32::MAX),
        f32::INFINITY,
        f32::NEG_INFINITY,
        0.0,
        -0.0,
        1e-44,
    ];
    let keys = [&odd[..], &floats(500), &odd].concat();
    check(&streams::<f32>(), keys.iter().copied(), f32::total_cmp);
    // A sort moves bits, so it needs no `f64` of the device.
    check(&streams::<u64>(), keys.iter().map(|&key| f64::from(key)), f64::total_cmp);
}

#[test]
fn the_host_splits_any_spread_of_keys() {
    let shapes: [fn(usize, u64) -> i64; 6] = [
        |_, bits| bits as i64,
        |_, bits| bits as i64 >> (bits % 64),
        |i, bits| if i == 9 { i64::MIN } else { (bits % 3) as i64 },
        |_, bits| (bits & 0xF000_0000_0000_0FFF) as i64,
        |i, _| i as i64 / 2,
        |i, _| -(i as i64) / 2,
    ];
    for shape in shapes {
        check(
            &[host()],
            integers(70_001).into_iter().enumerate().map(|(i, bits)| shape(i, bits)),
            i64::cmp,
        );
    }
}
