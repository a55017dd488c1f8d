//! What integers do about overflow.

#[inherent]
trait Overflow: Integer {
    fn wrapping_add(self, other: Self) -> Self {
        self + other
    }

    fn wrapping_sub(self, other: Self) -> Self {
        self - other
    }

    fn wrapping_mul(self, other: Self) -> Self {
        self * other
    }

    fn wrapping_neg(self) -> Self {
        Self::ZERO - self
    }

    fn wrapping_shl(self, n: u32) -> Self {
        self << n
    }

    fn wrapping_shr(self, n: u32) -> Self {
        self >> n
    }

    fn wrapping_pow(self, n: u32) -> Self {
        power(self, n)
    }

    fn wrapping_div(self, other: Self) -> Self {
        if Self::SIGNED && other == -1 { Self::ZERO - self } else { self / other }
    }

    fn wrapping_rem(self, other: Self) -> Self {
        if Self::SIGNED && other == -1 { 0 } else { self % other }
    }

    fn wrapping_div_euclid(self, other: Self) -> Self {
        if Self::SIGNED && other == -1 { Self::ZERO - self } else { self.div_euclid(other) }
    }

    fn wrapping_rem_euclid(self, other: Self) -> Self {
        if Self::SIGNED && other == -1 { 0 } else { self.rem_euclid(other) }
    }

    fn unbounded_shl(self, n: u32) -> Self {
        self.checked_shl(n).unwrap_or(0)
    }

    fn unbounded_shr(self, n: u32) -> Self {
        self.checked_shr(n).unwrap_or(if self < 0 { !0 } else { 0 })
    }

    fn overflowing_add(self, other: Self) -> (Self, bool) {
        (self + other, (self + other < self) != (other < 0))
    }

    fn overflowing_sub(self, other: Self) -> (Self, bool) {
        (
            self - other,
            if Self::SIGNED { (self - other > self) != (other < 0) } else { self < other },
        )
    }

    fn overflowing_neg(self) -> (Self, bool) {
        Self::ZERO.overflowing_sub(self)
    }

    fn overflowing_shl(self, n: u32) -> (Self, bool) {
        (self << n, n >= Self::BITS)
    }

    fn overflowing_shr(self, n: u32) -> (Self, bool) {
        (self >> n, n >= Self::BITS)
    }

    fn overflowing_div(self, other: Self) -> (Self, bool) {
        (self.wrapping_div(other), self.is_too_negative_for(other))
    }

    fn overflowing_rem(self, other: Self) -> (Self, bool) {
        (self.wrapping_rem(other), self.is_too_negative_for(other))
    }

    fn overflowing_mul(self, other: Self) -> (Self, bool) {
        let product = self * other;
        if Self::BITS <= 32 {
            (product, self as i64 * other as i64 != product as i64)
        } else {
            (
                product,
                self != 0
                    && (product.wrapping_div(self) != other || other.is_too_negative_for(self)),
            )
        }
    }

    fn overflowing_pow(mut self, mut n: u32) -> (Self, bool) {
        let (mut product, mut overflowed) = (Self::ONE, false);
        while n > 0 {
            let (times, square) = (product.overflowing_mul(self), self.overflowing_mul(self));
            if n & 1 == 1 {
                (product, overflowed) = (times.0, overflowed | times.1);
            }
            (self, n) = (square.0, n >> 1);
            overflowed |= square.1 && n > 0;
        }
        (product, overflowed)
    }

    #[doc(hidden)]
    fn is_too_negative_for(self, divisor: Self) -> bool {
        Self::SIGNED && self == Self::MIN && divisor == -1
    }

    fn checked_add(self, other: Self) -> Option<Self> {
        unless_overflowed(self.overflowing_add(other))
    }

    fn checked_sub(self, other: Self) -> Option<Self> {
        unless_overflowed(self.overflowing_sub(other))
    }

    fn checked_mul(self, other: Self) -> Option<Self> {
        unless_overflowed(self.overflowing_mul(other))
    }

    fn checked_neg(self) -> Option<Self> {
        unless_overflowed(self.overflowing_neg())
    }

    fn checked_shl(self, n: u32) -> Option<Self> {
        unless_overflowed(self.overflowing_shl(n))
    }

    fn checked_shr(self, n: u32) -> Option<Self> {
        unless_overflowed(self.overflowing_shr(n))
    }

    fn checked_pow(self, n: u32) -> Option<Self> {
        unless_overflowed(self.overflowing_pow(n))
    }

    fn checked_div(self, other: Self) -> Option<Self> {
        self.divides_by(other).then(|| self / other)
    }

    fn checked_rem(self, other: Self) -> Option<Self> {
        self.divides_by(other).then(|| self % other)
    }

    fn checked_div_euclid(self, other: Self) -> Option<Self> {
        self.divides_by(other).then(|| self.div_euclid(other))
    }

    fn checked_rem_euclid(self, other: Self) -> Option<Self> {
        self.divides_by(other).then(|| self.rem_euclid(other))
    }

    #[doc(hidden)]
    fn divides_by(self, divisor: Self) -> bool {
        divisor != 0 && !self.is_too_negative_for(divisor)
    }

    fn saturating_add(self, other: Self) -> Self;
    fn saturating_sub(self, other: Self) -> Self;
    fn saturating_mul(self, other: Self) -> Self {
        self.checked_mul(other).unwrap_or(if (self < 0) == (other < 0) {
            Self::MAX
        } else {
            Self::MIN
        })
    }

    fn saturating_div(self, other: Self) -> Self {
        if self.is_too_negative_for(other) { Self::MAX } else { self / other }
    }

    fn saturating_pow(self, n: u32) -> Self {
        self.checked_pow(n).unwrap_or(if self < 0 && n & 1 == 1 { Self::MIN } else { Self::MAX })
    }
}

impl<T: Integer> Overflow for T {}

fn unless_overflowed<T>((value, overflowed): (T, bool)) -> Option<T> {
    if overflowed { None } else { Some(value) }
}
