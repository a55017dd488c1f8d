//! The SIMD library under generated host code, against plain Rust on every instruction set.

mod accuracy;
mod arithmetic;
mod atomics;
mod collectives;
mod memory;
#[cfg(unix)]
mod overreads;

use std::fmt::Debug;

use streamexecutor::codegen::lanes::{Gathers, Lane, M, Simd, V};
use streamexecutor::half::{bf16, f16};

/// Either works on any processor.
const GATHERS: [Gathers; 2] = [Gathers::Slow, Gathers::Quick];

/// Calls `$check::<$types.., S>(..)` for each instruction set that this processor has.
macro_rules! on_each_isa {
    ($check:ident $(::<$($ty:ty),+>)? ($($argument:expr),*)) => {{
        use streamexecutor::codegen::lanes;
        $check::<$($($ty,)+)? lanes::Portable>($crate::Supported::portable(), $($argument),*);
        #[cfg(target_arch = "aarch64")]
        $check::<$($($ty,)+)? lanes::Neon>($crate::Supported::portable(), $($argument),*);
        #[cfg(target_arch = "x86_64")]
        {
            use streamexecutor::codegen::Isa;
            if let Some(isa) = $crate::Supported::detect(Isa::Avx2) {
                $check::<$($($ty,)+)? lanes::Avx2>(isa, $($argument),*);
            }
            if let Some(isa) = $crate::Supported::detect(Isa::Avx2) {
                $check::<$($($ty,)+)? lanes::Avx2Pair>(isa, $($argument),*);
            }
            if let Some(isa) = $crate::Supported::detect(Isa::Avx512) {
                $check::<$($($ty,)+)? lanes::Avx512>(isa, $($argument),*);
            }
        }
    }};
}
use on_each_isa;

/// Proof that the processor has the instruction set `S`. Only `on_each_isa!` makes one.
#[derive(Clone, Copy)]
struct Supported<S>(std::marker::PhantomData<fn() -> S>);

impl<S: Simd> Supported<S> {
    fn portable() -> Self {
        Self(std::marker::PhantomData)
    }

    #[cfg(target_arch = "x86_64")]
    fn detect(isa: streamexecutor::codegen::Isa) -> Option<Self> {
        if !isa.is_supported() {
            eprintln!("skipped {isa:?}: this processor lacks it");
        }
        isa.is_supported().then(Self::portable)
    }

    /// The first values of a slice, which repeats if it is short.
    fn vector<T: Lane>(self, values: &[T]) -> V<T, S> {
        let lanes: [T; 16] = std::array::from_fn(|lane| values[lane % values.len()]);
        // SAFETY: `self` is proof of the processor, and no instruction set has more lanes.
        unsafe { V::load::<false>(lanes.as_ptr().cast(), M::splat(true)) }
    }

    fn mask(self, bits: u32) -> M<S> {
        let lanes: [u32; 16] = std::array::from_fn(|lane| bits >> lane & 1);
        self.vector(&lanes).eq(self.vector(&[1]))
    }

    /// Full, partial and scattered masks, none of them empty.
    fn masks(self) -> [M<S>; 6] {
        [0xffff, 1, 7, 1 << (S::LANES - 1), 0xfffe, 0xa6d6].map(|bits| self.mask(bits))
    }
}

fn active<S: Simd>(mask: M<S>) -> Vec<usize> {
    (0..S::LANES).filter(|lane| mask.bits() >> lane & 1 == 1).collect()
}

fn lanes_of<T: Lane, S: Simd>(vector: V<T, S>) -> Vec<T> {
    (0..S::LANES).map(|lane| vector.lane(lane)).collect()
}

/// A repeatable stream of random bits (SplitMix64).
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    fn bits<T: Lane>(&mut self) -> T {
        streamexecutor::bytemuck::pod_read_unaligned(&self.next().to_ne_bytes()[..size_of::<T>()])
    }

    /// In `-1.0..1.0`.
    fn signed_unit(&mut self) -> f64 {
        self.next() as i64 as f64 / -(i64::MIN as f64)
    }
}

trait Sample: Lane + Debug + PartialOrd {
    /// Values at which operations and casts change behaviour.
    fn edges() -> Vec<Self>;

    /// Bit for bit, except that all NaNs are alike.
    fn same(self, other: Self) -> bool {
        let is_nan = |value: Self| value.partial_cmp(&value).is_none();
        bytes(&[self]) == bytes(&[other]) || is_nan(self) && is_nan(other)
    }
}

fn bytes<T: Lane>(values: &[T]) -> &[u8] {
    streamexecutor::bytemuck::cast_slice(values)
}

macro_rules! integer_samples {
    ($($ty:ty)*) => {$(
        impl Sample for $ty {
            fn edges() -> Vec<Self> {
                let near = [0, 1, 3, 5, 6, 7, 8, 15, 16, 24, 30, 31, 32, 53, 63]
                    .into_iter()
                    .filter(|&power| power < <$ty>::BITS)
                    .flat_map(|power| [-1, 0, 1].map(|step| (1_i128 << power) + step))
                    .flat_map(|value| [value as $ty, -value as $ty]);
                let mut values: Vec<_> =
                    near.chain([100, Random(1).bits(), Random(2).bits()]).collect();
                values.sort();
                values.dedup();
                values
            }
        }
    )*};
}
integer_samples!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

macro_rules! float_samples {
    ($($ty:ident)*) => {$(
        impl Sample for $ty {
            fn edges() -> Vec<Self> {
                let powers = [-25, -1, 0, 7, 8, 15, 16, 23, 31, 32, 52, 63, 64]
                    .map(|power| $ty::powi(2.0, power));
                let near = powers.into_iter().flat_map(|x| [x.next_down(), x, x.next_up()]);
                // Ties for whole numbers, `f16` and `bf16`, and the first overflow of `f16`.
                let ties = [1.5, 2.5, 2049.0, 2051.0, 257.0, 259.0, 65520.0];
                let limits = [0.0, $ty::from_bits(1), $ty::MIN_POSITIVE, $ty::MAX, $ty::INFINITY];
                let nans = [$ty::NAN, $ty::from_bits($ty::INFINITY.to_bits() + 1)];
                let sizes = near.chain(ties).chain(limits).chain(nans).chain([0.1, 3e9]);
                sizes.flat_map(|x| [x, -x]).collect()
            }
        }
    )*};
}
float_samples!(f32 f64);

macro_rules! half_samples {
    ($($ty:ident)*) => {$(
        impl Sample for $ty {
            fn edges() -> Vec<Self> {
                let subnormals = [1, 0x3ff].map($ty::from_bits);
                f32::edges().into_iter().map($ty::from_f32).chain(subnormals).collect()
            }
        }
    )*};
}
half_samples!(f16 bf16);
