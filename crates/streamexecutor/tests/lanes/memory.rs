//! Loads, stores and private arrays.

use streamexecutor::codegen::lanes::{Area, M, Simd, V, prefetch};
use streamexecutor::half::f16;

use crate::{GATHERS, Random, Sample, Supported, active, bytes, lanes_of, on_each_isa};

const LEN: usize = 600;
const MIDDLE: usize = LEN / 2;

/// Checks that a load and a store reach the elements that `indices` name, and no others.
fn check<T: Sample, S: Simd>(
    isa: Supported<S>,
    indices: &[usize],
    load: &dyn Fn(*const u8, M<S>) -> V<T, S>,
    store: &dyn Fn(V<T, S>, *mut u8, M<S>),
) {
    let mut random = Random(3);
    let memory: Vec<T> = (0..LEN).map(|_| random.bits()).collect();
    let values: Vec<T> = (0..S::LANES).map(|_| random.bits()).collect();
    for mask in isa.masks() {
        let context = format!("{} at {indices:?} under {:#x}", T::NAME, mask.bits());
        let (mut stored, mut expected) = (memory.clone(), memory.clone());
        let loaded = load(memory.as_ptr().cast(), mask);
        store(isa.vector(&values), stored.as_mut_ptr().cast(), mask);
        for lane in active(mask) {
            assert!(loaded.lane(lane).same(memory[indices[lane]]), "lane {lane} of {context}");
            expected[indices[lane]] = values[lane];
        }
        let extended = mask.and_not(loaded.eq(isa.vector(&lanes_of(loaded))));
        assert!(size_of::<T>() >= 4 || !extended.any(), "extension of {context}");
        assert!(bytes(&stored) == bytes(&expected), "store of {context}");
    }
}

fn strides<T: Sample, const RACY: bool, S: Simd>(isa: Supported<S>) {
    let start = MIDDLE * size_of::<T>();
    for step in [1, 0, 2, 3, 4, 5, 17, -1, -3] {
        let indices: Vec<_> = (0..16).map(|lane| MIDDLE.wrapping_add_signed(lane * step)).collect();
        let stride = (step * size_of::<T>() as isize) as usize;
        // SAFETY: every lane's element is within the `LEN` that `check` provides.
        check(
            isa,
            &indices,
            &|ptr, mask| unsafe { V::<T, S>::load_strided::<RACY>(ptr.add(start), stride, mask) },
            // SAFETY: as above.
            &|value, ptr, mask| unsafe {
                value.store_strided::<RACY>(ptr.add(start), stride, mask)
            },
        );
    }
}

fn gathers<T: Sample, const RACY: bool, S: Simd>(isa: Supported<S>) {
    let patterns: [fn(usize) -> usize; 8] = [
        |lane| lane + 9,
        |lane| lane.clamp(1, 6) + 9,
        |lane| lane * 211 % LEN,
        |lane| lane % 3,
        |lane| 20 - lane,
        |lane| 64 + (lane ^ 5) * 2,
        |lane| LEN - 1 - lane / 2,
        |lane| [0, LEN - 1][lane % 2],
    ];
    for (pattern, gathers) in patterns.into_iter().flat_map(|at| GATHERS.map(|how| (at, how))) {
        let indices: Vec<_> = (0..16).map(pattern).collect();
        let bytes: Vec<_> = indices.iter().map(|index| index * size_of::<T>()).collect();
        let wide = |mask| V::select(mask, isa.vector(&bytes), isa.vector(&[0x4000_0000_7000_0000]));
        let area = |start| Area { start, bytes: LEN * size_of::<T>(), has_slack: false, gathers };
        // SAFETY: every active lane's element is within the `LEN` that `check` provides.
        unsafe {
            check(
                isa,
                &indices,
                &|ptr, mask| {
                    V::<T, S>::gather::<RACY>(area(ptr.cast_mut()), wide(mask).cast(), mask)
                },
                &|value, ptr, mask| value.scatter::<RACY>(ptr, wide(mask).cast(), mask),
            );
            check(
                isa,
                &indices,
                &|ptr, mask| {
                    V::<T, S>::gather_apart::<RACY>(area(ptr.cast_mut()), wide(mask), mask)
                },
                &|value, ptr, mask| value.scatter_apart::<RACY>(area(ptr), wide(mask), mask),
            );
        }
    }
}

macro_rules! for_each_size {
    ($check:ident) => {
        for_each_size!($check: u8 i8 i16 f16 f32 u64)
    };
    ($check:ident: $($ty:ident)*) => {{
        fn both<T: Sample, S: Simd>(isa: Supported<S>) {
            $check::<T, false, S>(isa);
            $check::<T, true, S>(isa);
        }
        $(on_each_isa!(both::<$ty>());)*
    }};
}

#[test]
fn strided_accesses_reach_the_active_lanes_alone() {
    for_each_size!(strides);
}

#[test]
fn gathers_and_scatters_ignore_the_offsets_of_inactive_lanes() {
    for_each_size!(gathers);
}

/// An address that nothing maps lies one stride away from a valid one.
#[test]
fn inactive_lanes_do_not_fault() {
    fn run<T: Sample, const RACY: bool, S: Simd>(isa: Supported<S>) {
        let (mut cell, value, mask) = (T::zeroed(), Random(5).bits::<T>(), isa.mask(2));
        let stride = 1 << 60;
        let ptr = (&raw mut cell).cast::<u8>().wrapping_sub(stride);
        prefetch(ptr);
        // SAFETY: the one active lane's address is that of `cell`.
        let loaded = unsafe {
            isa.vector(&[value]).store_strided::<RACY>(ptr, stride, mask);
            V::<T, S>::load_strided::<RACY>(ptr, stride, mask)
        };
        assert!(cell.same(value) && loaded.lane(1).same(value));
    }
    for_each_size!(run);
}

#[test]
fn each_lane_has_its_own_private_array() {
    fn run<T: Sample, S: Simd>(isa: Supported<S>) {
        let mut random = Random(4);
        let mut gang = || isa.vector(&[(); 16].map(|()| random.bits::<T>()));
        let (before, value) = ([gang(), gang(), gang()], gang());
        for (mask, indices) in
            isa.masks().into_iter().flat_map(|mask| [(mask, &[1u32][..]), (mask, &[2, 0, 1])])
        {
            let (mut array, index) =
                (before, V::select(mask, isa.vector(indices), isa.vector(&[1u32 << 30])));
            // SAFETY: the active indices are below 3.
            let picked = unsafe {
                value.place(array.as_mut_ptr(), index, mask);
                V::pick({ before }.as_mut_ptr(), GATHERS[mask.bits() as usize % 2], index, mask)
            };
            let mut expected = before.map(lanes_of);
            for lane in active(mask) {
                let at = index.lane(lane) as usize;
                assert!(picked.lane(lane).same(expected[at][lane]));
                expected[at][lane] = value.lane(lane);
            }
            assert_eq!(bytes(&array.map(lanes_of).concat()), bytes(&expected.concat()));
        }
    }
    on_each_isa!(run::<i8>());
    on_each_isa!(run::<f32>());
    on_each_isa!(run::<u64>());
}
