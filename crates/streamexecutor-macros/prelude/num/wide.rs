//! `i128` and `u128`, in halves. The compiler calls these by the names of its own operations.

fn halves<T>(value: T) -> (u64, u64) {
    reinterpret(value)
}

fn whole<T>(low: u64, high: u64) -> T {
    reinterpret((low, high))
}

fn low<T>(value: T) -> u64 {
    halves(value).0
}

fn high<T>(value: T) -> u64 {
    halves(value).1
}

fn not<T>(a: T) -> T {
    whole(!low(a), !high(a))
}

fn and<T>(a: T, b: T) -> T {
    whole(low(a) & low(b), high(a) & high(b))
}

fn or<T>(a: T, b: T) -> T {
    whole(low(a) | low(b), high(a) | high(b))
}

fn xor<T>(a: T, b: T) -> T {
    whole(low(a) ^ low(b), high(a) ^ high(b))
}

fn shl<T>(a: T, n: u32) -> T {
    let (moved, carried) = (low(a) << n, low(a) >> 1 >> !n);
    if n & 64 == 0 { whole(moved, high(a) << n | carried) } else { whole(0, moved) }
}

fn shr<T: Integer>(a: T, n: u32) -> T {
    let (moved, sign) = if T::SIGNED {
        ((high(a) as i64 >> n) as u64, (high(a) as i64 >> 63) as u64)
    } else {
        (high(a) >> n, 0)
    };
    if n & 64 == 0 { whole(low(a) >> n | high(a) << 1 << !n, moved) } else { whole(moved, sign) }
}

fn eq<T>(a: T, b: T) -> bool {
    (low(a) == low(b)) & (high(a) == high(b))
}

fn lt<T: Integer>(a: T, b: T) -> bool {
    let is_below = if T::SIGNED { (high(a) as i64) < high(b) as i64 } else { high(a) < high(b) };
    is_below | (high(a) == high(b)) & (low(a) < low(b))
}

fn ne<T: Integer>(a: T, b: T) -> bool {
    !(a == b)
}

fn le<T: Integer>(a: T, b: T) -> bool {
    !(b < a)
}

fn gt<T: Integer>(a: T, b: T) -> bool {
    b < a
}

fn ge<T: Integer>(a: T, b: T) -> bool {
    !(a < b)
}

fn add<T>(a: T, b: T) -> T {
    let sum = low(a) + low(b);
    whole(sum, high(a) + high(b) + (sum < low(a)) as u64)
}

fn sub<T>(a: T, b: T) -> T {
    whole(low(a) - low(b), high(a) - high(b) - (low(a) < low(b)) as u64)
}

fn neg<T: Integer>(a: T) -> T {
    0 - a
}

fn abs<T: Integer>(a: T) -> T {
    if a < 0 { -a } else { a }
}

fn mul<T>(a: T, b: T) -> T {
    whole(low(a) * low(b), high_product(low(a), low(b)) + low(a) * high(b) + high(a) * low(b))
}

fn high_product(a: u64, b: u64) -> u64 {
    let ((a0, a1), (b0, b1)) = ((a & 0xffff_ffff, a >> 32), (b & 0xffff_ffff, b >> 32));
    let first = a1 * b0 + (a0 * b0 >> 32);
    let second = a0 * b1 + (first & 0xffff_ffff);
    a1 * b1 + (first >> 32) + (second >> 32)
}

fn div<T: Integer>(a: T, b: T) -> T {
    let quotient = divided(a, b).0 as T;
    if (a < 0) != (b < 0) { -quotient } else { quotient }
}

fn rem<T: Integer>(a: T, b: T) -> T {
    let rest = divided(a, b).1 as T;
    if a < 0 { -rest } else { rest }
}

/// The quotient and the remainder of the magnitudes.
fn divided<T: Integer>(a: T, b: T) -> (u128, u128) {
    // These fault as the division would.
    let _ = 1 / (low(b) | high(b));
    if T::SIGNED {
        let _ = (if a == T::MIN { i64::MIN } else { 0 }) / (if b == -1 { -1 } else { 1 });
    }
    let (a, b) = (a.abs() as u128, b.abs() as u128);
    // A divisor of more than 64 bits is cut to its top ones, which makes the quotient one too small at most.
    let is_long = high(b) != 0;
    let cut = 64 - high(b).leading_zeros();
    let (dividend, divisor) = (if is_long { a >> 1 } else { a }, low(b >> cut));
    let (upper, rest) = (high(dividend) / divisor, high(dividend) % divisor);
    let lower = short_quotient(rest, low(dividend), divisor);
    let guess: u128 =
        if is_long { (lower >> (cut - 1)).saturating_sub(1) as u128 } else { whole(lower, upper) };
    let rest = a - guess * b;
    if rest >= b { (guess + 1, rest - b) } else { (guess, rest) }
}

/// `(upper * 2^64 + lower) / divisor` for `upper < divisor`, as long division by digits of 32 bits.
fn short_quotient(upper: u64, lower: u64, divisor: u64) -> u64 {
    let shift = divisor.leading_zeros();
    let (divisor, moved) = (divisor << shift, whole::<u128>(lower, upper) << shift);
    let (top, bottom) = (divisor >> 32 | 1 << 31, divisor & 0xffff_ffff);
    let (mut rest, mut quotient) = (high(moved), 0);
    for at in 0..2 {
        let next = low(moved) >> (32 - 32 * at) & 0xffff_ffff;
        let (mut digit, mut left) = (rest / top, rest % top);
        for _ in 0..2 {
            if left >> 32 == 0 && (digit >> 32 != 0 || digit * bottom > left << 32 | next) {
                (digit, left) = (digit - 1, left + top);
            }
        }
        (rest, quotient) = ((rest << 32 | next) - digit * divisor, quotient << 32 | digit);
    }
    quotient
}

fn saturating_add<T: Overflow>(a: T, b: T) -> T {
    a.checked_add(b).unwrap_or(if b < 0 { T::MIN } else { T::MAX })
}

fn saturating_sub<T: Overflow>(a: T, b: T) -> T {
    a.checked_sub(b).unwrap_or(if b < 0 { T::MAX } else { T::MIN })
}

fn count_ones<T>(a: T) -> u32 {
    low(a).count_ones() + high(a).count_ones()
}

fn leading_zeros<T>(a: T) -> u32 {
    if high(a) == 0 { 64 + low(a).leading_zeros() } else { high(a).leading_zeros() }
}

fn trailing_zeros<T>(a: T) -> u32 {
    if low(a) == 0 { 64 + high(a).trailing_zeros() } else { low(a).trailing_zeros() }
}

fn reverse_bits<T>(a: T) -> T {
    whole(high(a).reverse_bits(), low(a).reverse_bits())
}

fn swap_bytes<T>(a: T) -> T {
    whole(high(a).swap_bytes(), low(a).swap_bytes())
}

/// The top 64 bits round as the whole does, if their lowest tells whether any below it is set.
fn to_float<T: Integer, F: Number>(a: T) -> F {
    let magnitude = a.abs() as u128;
    let cut = 64 - high(magnitude).leading_zeros();
    let top = low(magnitude >> cut) | (magnitude >> cut << cut != magnitude) as u64;
    let value = top as F * (1_u64 << (cut / 2)) as F * (1_u64 << (cut - cut / 2)) as F;
    if a < 0 { -value } else { value }
}

fn from_float<F: Real, T: Integer>(a: F) -> T {
    let (magnitude, unit): (F, F) = (a.abs(), 18446744073709551616.0);
    let upper = (magnitude / unit) as u64;
    let bits: u128 = if magnitude / unit >= unit {
        u128::MAX
    } else {
        whole((magnitude - upper as F * unit) as u64, upper)
    };
    if a < 0 {
        if bits > T::MIN as u128 { T::MIN } else { -(bits as T) }
    } else {
        bits.min(T::MAX as u128) as T
    }
}
