//! Exact operations, casts and masks.

use streamexecutor::codegen::lanes::{M, Simd, V, scalar};
use streamexecutor::half::{bf16, f16};

use crate::{Random, Sample, Supported, active, lanes_of, on_each_isa};

/// An operation of up to three operands: its name, what it must give, and its two forms.
type Case<T, U, S> = (&'static str, fn(T, T, T) -> U, fn(T, T, T) -> U, VectorForm<T, U, S>);
type VectorForm<T, U, S> = fn(V<T, S>, V<T, S>, V<T, S>) -> V<U, S>;

/// Checks both forms of an operation on the operands, a gang at a time.
fn check<T: Sample, U: Sample, S: Simd>(
    isa: Supported<S>,
    operands: &[Vec<T>; 3],
    case: Case<T, U, S>,
) {
    let (name, reference, scalar, vector) = case;
    let [a, b, c] = operands;
    for start in (0..a.len()).step_by(S::LANES) {
        let gang =
            vector(isa.vector(&a[start..]), isa.vector(&b[start..]), isa.vector(&c[start..]));
        // Equal lanes can differ in their extension, which a comparison would trip over later.
        let lanes = lanes_of(gang);
        let canonical = size_of::<U>() >= 4 || gang.eq(isa.vector(&lanes)).all();
        for (index, got) in (start..a.len()).zip(lanes) {
            let (a, b, c) = (a[index], b[index], c[index]);
            let (expected, alone) = (reference(a, b, c), scalar(a, b, c));
            let either_zero = matches!(name, "min" | "max") && a == b;
            let is_right = |got: U| got.same(expected) || either_zero && got == expected;
            assert!(
                is_right(got) && is_right(alone) && canonical,
                "{name} of {} {a:?}, {b:?}, {c:?}: {got:?} in {} lanes (extended: {canonical}) and \
                 {alone:?} alone, not {} {expected:?}",
                T::NAME,
                S::LANES,
                U::NAME,
            );
        }
    }
}

/// Every pair of edge values, then whole gangs of small values, which have fast paths of their own.
fn pairs<T: Sample>() -> [Vec<T>; 3] {
    let (edges, mut random) = (T::edges(), Random(7));
    let mut a: Vec<T> = edges.iter().flat_map(|&a| vec![a; edges.len()]).collect();
    let mut b = edges.repeat(edges.len());
    for shift in [34, 40, 57] {
        for _ in 0..48 {
            a.push(scalar::cast(random.next() >> shift));
            b.push(scalar::cast(random.next() >> 56));
        }
        for _ in 0..48 {
            a.push(scalar::cast(random.next() as i64 >> shift));
            b.push(scalar::cast(random.next() as i64 >> 56));
        }
    }
    let c = (0..a.len()).map(|_| edges[random.next() as usize % edges.len()]).collect();
    [a, b, c]
}

/// Each edge value among its neighbours, then filling a gang, and then random bits.
fn singles<T: Sample>() -> [Vec<T>; 3] {
    let (mut values, mut random) = (T::edges(), Random(9));
    values.extend(T::edges().into_iter().flat_map(|value| [value; 32]));
    values.extend((0..64).map(|_| random.bits::<T>()));
    [values.clone(), values.clone(), values]
}

/// Checks `name(operands) = reference` for values, then for comparisons.
macro_rules! check_all {
    (
        $isa:ident, $ty:ty: $($name:ident($a:ident $(, $rest:ident)*) = $reference:expr;)*
        -- $($test:ident($x:ident $(, $y:ident)?) = $truth:expr;)*
    ) => {
        let operands = pairs::<$ty>();
        $(check::<$ty, $ty, S>($isa, &operands, (
            stringify!($name),
            check_all!(@closure $a $($rest)* => $reference),
            check_all!(@closure $a $($rest)* => scalar::$name($a $(, $rest)*)),
            check_all!(@closure $a $($rest)* => $a.$name($($rest),*)),
        ));)*
        $(check::<$ty, u32, S>($isa, &operands, (
            stringify!($test),
            check_all!(@closure $x $($y)? => u32::from($truth)),
            check_all!(@closure $x $($y)? => u32::from(scalar::$test($x $(, $y)?))),
            check_all!(@closure $x $($y)? => ones($x.$test($($y)?))),
        ));)*
    };
    (@closure $a:ident => $body:expr) => { |$a, _, _| $body };
    (@closure $a:ident $b:ident => $body:expr) => { |$a, $b, _| $body };
    (@closure $a:ident $b:ident $c:ident => $body:expr) => { |$a, $b, $c| $body };
}

fn ones<S: Simd>(mask: M<S>) -> V<u32, S> {
    // SAFETY: the mask exists, so the processor has the instruction set.
    unsafe { V::select(mask, V::splat(1), V::splat(0)) }
}

macro_rules! integer_tests {
    ($($test:ident $ty:ident)*) => {$(
        #[test]
        fn $test() {
            fn run<S: Simd>(isa: Supported<S>) {
                check_all! { isa, $ty:
                    neg(a) = a.wrapping_neg();
                    not(a) = !a;
                    abs(a) = (a as i128).unsigned_abs() as $ty;
                    count_ones(a) = a.count_ones() as $ty;
                    leading_zeros(a) = a.leading_zeros() as $ty;
                    trailing_zeros(a) = a.trailing_zeros() as $ty;
                    reverse_bits(a) = a.reverse_bits();
                    swap_bytes(a) = a.swap_bytes();
                    add(a, b) = a.wrapping_add(b);
                    sub(a, b) = a.wrapping_sub(b);
                    mul(a, b) = a.wrapping_mul(b);
                    and(a, b) = a & b;
                    or(a, b) = a | b;
                    xor(a, b) = a ^ b;
                    shl(a, b) = a.wrapping_shl(b as u32);
                    shr(a, b) = a.wrapping_shr(b as u32);
                    min(a, b) = a.min(b);
                    max(a, b) = a.max(b);
                    saturating_add(a, b) = a.saturating_add(b);
                    saturating_sub(a, b) = a.saturating_sub(b);
                    --
                    eq(a, b) = a == b; ne(a, b) = a != b;
                    lt(a, b) = a < b; le(a, b) = a <= b; gt(a, b) = a > b; ge(a, b) = a >= b;
                    is_zero_divisor(b) = b == 0;
                    division_overflows(a, b) = b != 0 && a.checked_div(b).is_none();
                }
                // A zero divisor must not trap. What it gives is free, so it is replaced with zero.
                let operands = pairs::<$ty>();
                for &divisor in <$ty>::edges().iter().chain(&[3, 7, 100]).filter(|by| **by != 0) {
                    let by_one = [operands[0].clone(), vec![divisor; operands[0].len()], operands[2].clone()];
                    check::<$ty, $ty, S>(isa, &by_one, (
                        "div_by",
                        |a, b, _| a.wrapping_div(b),
                        |a, b, _| scalar::div(a, b),
                        |a, b, _| a.div_by(b.first()),
                    ));
                    check::<$ty, $ty, S>(isa, &by_one, (
                        "rem_by",
                        |a, b, _| a.wrapping_rem(b),
                        |a, b, _| scalar::wrapped(a, b),
                        |a, b, _| a.rem_by(b.first()),
                    ));
                }
                check::<$ty, $ty, S>(isa, &operands, (
                    "div",
                    |a, b, _| if b == 0 { 0 } else { a.wrapping_div(b) },
                    |a, b, _| scalar::div(a, b) * $ty::from(b != 0),
                    |a, b, _| V::select(b.is_zero_divisor(), b, a.div(b)),
                ));
                check::<$ty, $ty, S>(isa, &operands, (
                    "rem",
                    |a, b, _| if b == 0 { 0 } else { a.wrapping_rem(b) },
                    |a, b, _| scalar::rem(a, b) * $ty::from(b != 0),
                    |a, b, _| V::select(b.is_zero_divisor(), b, a.rem(b)),
                ));
                for (base, stride) in [(0, 1), ($ty::MAX - 5, 3), (7, !0), (1, $ty::MAX / 3)] {
                    // SAFETY: `isa` is proof of the processor.
                    let ramp = unsafe { V::<$ty, S>::ramp(base, stride) };
                    let expected: Vec<_> = (0..S::LANES as $ty)
                        .map(|lane| lane.wrapping_mul(stride).wrapping_add(base))
                        .collect();
                    assert!(ramp.eq(isa.vector(&expected)).all(), "{:?}", lanes_of(ramp));
                    assert_eq!(ramp.first(), base);
                }
            }
            on_each_isa!(run());
        }
    )*};
}

integer_tests! {
    u8_operations_match_rust u8 u16_operations_match_rust u16 u32_operations_match_rust u32
    u64_operations_match_rust u64 usize_operations_match_rust usize
    i8_operations_match_rust i8 i16_operations_match_rust i16 i32_operations_match_rust i32
    i64_operations_match_rust i64 isize_operations_match_rust isize
}

macro_rules! float_tests {
    ($($test:ident $ty:ident)*) => {$(
        #[test]
        fn $test() {
            fn run<S: Simd>(isa: Supported<S>) {
                check_all! { isa, $ty:
                    neg(a) = -a;
                    abs(a) = a.abs();
                    sqrt(a) = a.sqrt();
                    floor(a) = a.floor();
                    ceil(a) = a.ceil();
                    trunc(a) = a.trunc();
                    round(a) = libm::Libm::<$ty>::round(a);
                    round_ties_even(a) = a.round_ties_even();
                    add(a, b) = a + b;
                    sub(a, b) = a - b;
                    mul(a, b) = a * b;
                    div(a, b) = a / b;
                    rem(a, b) = a % b;
                    // On Arm, Rust's own do not pass over a signalling NaN.
                    min(a, b) = if a.is_nan() { b } else if b.is_nan() { a } else { a.min(b) };
                    max(a, b) = if a.is_nan() { b } else if b.is_nan() { a } else { a.max(b) };
                    copysign(a, b) = a.copysign(b);
                    mul_add(a, b, c) = libm::Libm::<$ty>::fma(a, b, c);
                    --
                    eq(a, b) = a == b; ne(a, b) = a != b;
                    lt(a, b) = a < b; le(a, b) = a <= b; gt(a, b) = a > b; ge(a, b) = a >= b;
                    is_zero_divisor(_b) = false;
                    division_overflows(_a, _b) = false;
                }
            }
            on_each_isa!(run());
        }
    )*};
}

float_tests!(f32_operations_match_rust f32 f64_operations_match_rust f64);

fn check_cast<T: Sample, U: Sample, S: Simd>(
    isa: Supported<S>,
    values: &[Vec<T>; 3],
    reference: fn(T, T, T) -> U,
) {
    check(isa, values, ("cast", reference, |a, _, _| scalar::cast(a), |a, _, _| a.cast()));
}

#[test]
fn casts_match_as() {
    macro_rules! from_each {
        ($($from:ident)*) => {$(
            let values = singles::<$from>();
            from_each!(@to values, $from: u8 u16 u32 u64 usize i8 i16 i32 i64 f32 f64);
        )*};
        (@to $values:ident, $from:ident: $($to:ident)*) => {
            $(on_each_isa!(check_cast::<$from, $to>(&$values, |a, _, _| a as $to));)*
        };
    }
    from_each!(u8 u16 u32 u64 i8 i16 i32 i64 isize f32 f64);
}

#[test]
fn sixteen_bit_floats_convert_as_the_half_crate_does() {
    on_each_isa!(check_cast::<f32, f16>(&singles(), |a, _, _| f16::from_f32(a)));
    on_each_isa!(check_cast::<f32, bf16>(&singles(), |a, _, _| bf16::from_f32(a)));
    on_each_isa!(check_cast::<f16, f32>(&singles(), |a, _, _| a.to_f32()));
    on_each_isa!(check_cast::<bf16, f32>(&singles(), |a, _, _| a.to_f32()));
    on_each_isa!(check_cast::<f16, f16>(&singles(), |a, _, _| a));
    on_each_isa!(check_cast::<bf16, bf16>(&singles(), |a, _, _| a));
}

#[test]
fn bitcasts_keep_the_bits() {
    fn run<T: Sample, U: Sample, S: Simd>(isa: Supported<S>) {
        let reference = |a, _, _| streamexecutor::bytemuck::cast::<T, U>(a);
        check(
            isa,
            &singles(),
            ("bitcast", reference, |a, _, _| scalar::bitcast(a), |a, _, _| a.bitcast()),
        );
    }
    macro_rules! both_ways {
        ($($a:ident $b:ident,)*) => {$(
            on_each_isa!(run::<$a, $b>());
            on_each_isa!(run::<$b, $a>());
        )*};
    }
    both_ways!(u8 i8, i16 f16, u16 bf16, u32 f32, u64 f64,);
}

#[test]
fn masks_behave_as_their_bits() {
    fn run<S: Simd>(isa: Supported<S>) {
        let full = (1 << S::LANES) - 1;
        for n in (0..20).chain([256, usize::MAX]) {
            // SAFETY: `isa` is proof of the processor.
            let (first, same) = unsafe { (M::<S>::first_n(n), M::<S>::splat(n > 0)) };
            assert_eq!(active(first), Vec::from_iter(0..n.min(S::LANES)));
            assert_eq!((first.any(), first.all()), (n > 0, n >= S::LANES));
            assert_eq!(same.bits(), if n > 0 { full } else { 0 });
        }
        let (a, b, c) = (0x3a6c, 0xc5aa, 0x9d17);
        let [x, y, z] = [a, b, c].map(|bits| isa.mask(bits));
        assert_eq!(
            [x.and(y), x.or(y), x.xor(y), x.not(), x.and_not(y), M::select(x, y, z)].map(M::bits),
            [a & b, a | b, a ^ b, !a, a & !b, a & b | !a & c].map(|bits| bits & full),
        );
    }
    on_each_isa!(run());
}
