//! Neighbouring accesses of one thread, which the host makes together.

use std::fmt::Debug;

use streamexecutor::bytemuck::{self, Pod};
use streamexecutor::half::f16;
use streamexecutor::{Device, Dims, kernels};

use super::{Map, map};
use crate::case::Check;
use crate::support::{assert_same, numbers};

part! {
    group: "language",
    cases: [strips_hold_fields_of_mixed_sizes, strips_hold_generic_elements_of_any_size],
    kernels: [
        near::shuffle_pixels(),
        near::shuffle_entries(),
        near::rotate::<u8, 5>(),
        near::rotate::<i16, 2>(),
        near::rotate::<u32, 3>(),
        near::rotate::<u64, 2>(),
        near::swap::<f16>(),
        near::swap::<f32>(),
    ],
}

#[kernels]
mod near {
    use streamexecutor::thread::*;

    /// Shorter than two words, so that every other one starts within a word.
    #[derive(Debug, PartialEq)]
    pub struct Pixel {
        pub red: u8,
        pub green: i8,
        pub depth: i16,
        pub blue: [u8; 2],
    }

    /// Longer than one strip.
    #[derive(Debug, PartialEq)]
    pub struct Entry {
        pub tag: u8,
        pub sign: i8,
        pub half: i16,
        pub word: u32,
        pub wide: i64,
        pub pixel: Pixel,
        pub last: u16,
    }

    pub fn shuffled_pixel(Pixel { red, green, depth, blue }: Pixel) -> Pixel {
        Pixel { red: blue[1], green: red as i8, depth: depth ^ green as i16, blue: [red, blue[0]] }
    }

    pub fn shuffled_entry(old: Entry) -> Entry {
        Entry {
            tag: old.last as u8,
            sign: old.tag as i8,
            half: old.sign as i16,
            word: (old.wide >> 20) as u32,
            wide: old.wide ^ (old.half as i64 * old.word as i64),
            pixel: shuffled_pixel(old.pixel),
            last: old.half as u16,
        }
    }

    #[kernel]
    pub fn shuffle_pixels(out: &mut [Pixel], x: &[Pixel]) {
        let i = global_idx().x;
        if i < x.len() {
            out[i] = shuffled_pixel(x[i]);
        }
    }

    /// Its strips are scattered, and then read and written in place.
    #[kernel]
    pub fn shuffle_entries(out: &mut [Entry], x: &[Entry]) {
        let i = global_idx().x * 7 % x.len();
        if global_idx().x < x.len() {
            out[i] = x[i];
            out[i] = shuffled_entry(out[i]);
        }
    }

    #[kernel]
    pub fn rotate<T: Scalar, const N: usize>(out: &mut [[T; N]], x: &[[T; N]]) {
        let i = global_idx().x;
        if i < x.len() {
            for j in 0..N {
                out[i][j] = x[i][(j + 1) % N];
            }
        }
    }

    #[kernel]
    pub fn swap<T: FloatStorage>(out: &mut [T], x: &[T]) {
        let i = 2 * global_idx().x;
        if i < x.len() {
            (out[i], out[i + 1]) = (x[i + 1], x[i]);
        }
    }
}

/// Less than a vector, whole vectors, and a ragged end. None is a multiple of seven.
const LENS: [usize; 3] = [1, 32, 101];

#[track_caller]
fn check_strips<T: Pod + PartialEq + Debug>(
    device: &Device,
    def: fn() -> Map<T, T>,
    expected: fn(T) -> T,
) -> Check {
    for len in LENS {
        let bytes = Vec::from_iter(numbers(len * size_of::<T>(), 1).into_iter().map(|n| n as u8));
        let x = Vec::from_iter(bytes.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned));
        let out = map(device, def(), Dims::cover(len), &x)?;
        assert_same(&out, &Vec::from_iter(x.into_iter().map(expected)));
    }
    Ok(())
}

fn strips_hold_fields_of_mixed_sizes(device: &Device) -> Check {
    check_strips(device, near::shuffle_pixels, near::shuffled_pixel)?;
    check_strips(device, near::shuffle_entries, near::shuffled_entry)
}

fn strips_hold_generic_elements_of_any_size(device: &Device) -> Check {
    fn rotated<T, const N: usize>(mut strip: [T; N]) -> [T; N] {
        strip.rotate_left(1);
        strip
    }
    check_strips(device, near::rotate::<u8, 5>, rotated)?;
    check_strips(device, near::rotate::<i16, 2>, rotated)?;
    check_strips(device, near::rotate::<u32, 3>, rotated)?;
    check_strips(device, near::rotate::<u64, 2>, rotated)?;

    let [x, swapped] = [0, 1].map(|flip| Vec::from_iter((0..202u8).map(|i| f32::from(i ^ flip))));
    assert_same(&map(device, near::swap(), Dims::cover(101), &x)?, &swapped);
    let [x, swapped] = [x, swapped].map(|x| Vec::from_iter(x.into_iter().map(f16::from_f32)));
    assert_same(&map(device, near::swap(), Dims::cover(101), &x)?, &swapped);
    Ok(())
}
