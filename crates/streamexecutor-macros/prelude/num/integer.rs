//! The methods of integers.

#[inherent]
trait Integer: Number + Ord {
    type Unsigned: UnsignedInteger;
    type Signed: SignedInteger;

    fn count_ones(self) -> u32;
    fn leading_zeros(self) -> u32;
    fn trailing_zeros(self) -> u32;
    fn reverse_bits(self) -> Self;
    fn swap_bytes(self) -> Self;
    #[doc(hidden)]
    fn abs(self) -> Self;
    fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }

    fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }

    fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }

    fn rotate_left(self, n: u32) -> Self {
        self << n | (self as Self::Unsigned >> (0 - n)) as Self
    }

    fn rotate_right(self, n: u32) -> Self {
        self << (0 - n) | (self as Self::Unsigned >> n) as Self
    }

    fn to_le(self) -> Self {
        self
    }

    fn from_le(value: Self) -> Self {
        value
    }

    fn to_be(self) -> Self {
        self.swap_bytes()
    }

    fn from_be(value: Self) -> Self {
        value.swap_bytes()
    }

    fn pow(self, n: u32) -> Self {
        power(self, n)
    }

    fn abs_diff(self, other: Self) -> Self::Unsigned {
        (self.max(other) - self.min(other)) as Self::Unsigned
    }

    fn midpoint(self, other: Self) -> Self {
        let floor = ((self ^ other) >> 1) + (self & other);
        floor + ((floor < 0) as Self & (self ^ other))
    }

    fn rem_euclid(self, other: Self) -> Self {
        let r = self % other;
        if Self::SIGNED && r < 0 { r + other.abs() } else { r }
    }

    fn div_euclid(self, other: Self) -> Self {
        let q = self / other;
        if Self::SIGNED && self % other < 0 { if other > 0 { q - 1 } else { q + 1 } } else { q }
    }

    fn ilog2(self) -> u32 {
        assert!(self > 0);
        Self::BITS - 1 - self.leading_zeros()
    }

    fn ilog10(self) -> u32 {
        self.ilog(10)
    }

    fn ilog(self, base: Self) -> u32 {
        assert!(self > 0 && base > 1);
        let (mut rest, mut digits) = (self, 0);
        while rest >= base {
            (rest, digits) = (rest / base, digits + 1);
        }
        digits
    }

    fn checked_ilog2(self) -> Option<u32> {
        (self > 0).then(|| self.ilog2())
    }

    fn checked_ilog10(self) -> Option<u32> {
        self.checked_ilog(10)
    }

    fn checked_ilog(self, base: Self) -> Option<u32> {
        (self > 0 && base > 1).then(|| self.ilog(base))
    }

    /// One bit of the root at a time, from the top.
    fn isqrt(self) -> Self {
        assert!(self >= 0);
        let (mut rest, mut root) = (self as Self::Unsigned, 0 as Self::Unsigned);
        for step in 0..Self::BITS / 2 {
            let bit = (1 as Self::Unsigned) << (Self::BITS - 2 - 2 * step);
            let fits = rest >= root + bit;
            (rest, root) =
                if fits { (rest - (root + bit), (root >> 1) + bit) } else { (rest, root >> 1) };
        }
        root as Self
    }
}

#[inherent]
trait SignedInteger: Integer {
    fn abs(self) -> Self;
    fn signum(self) -> Self {
        (self > 0) as Self - (self < 0) as Self
    }

    fn is_positive(self) -> bool {
        self > 0
    }

    fn is_negative(self) -> bool {
        self < 0
    }

    fn cast_unsigned(self) -> Self::Unsigned {
        self as Self::Unsigned
    }

    fn unsigned_abs(self) -> Self::Unsigned {
        self.abs() as Self::Unsigned
    }

    fn wrapping_abs(self) -> Self {
        self.abs()
    }

    fn overflowing_abs(self) -> (Self, bool) {
        (self.abs(), self == Self::MIN)
    }

    fn checked_abs(self) -> Option<Self> {
        unless_overflowed(self.overflowing_abs())
    }

    fn saturating_abs(self) -> Self {
        self.checked_abs().unwrap_or(Self::MAX)
    }

    fn saturating_neg(self) -> Self {
        if self == Self::MIN { Self::MAX } else { 0 - self }
    }

    fn checked_isqrt(self) -> Option<Self> {
        (self >= 0).then(|| self.isqrt())
    }

    fn wrapping_add_unsigned(self, other: Self::Unsigned) -> Self {
        self + other as Self
    }

    fn wrapping_sub_unsigned(self, other: Self::Unsigned) -> Self {
        self - other as Self
    }

    fn checked_add_unsigned(self, other: Self::Unsigned) -> Option<Self> {
        let sum = self + other as Self;
        (sum >= self).then_some(sum)
    }

    fn checked_sub_unsigned(self, other: Self::Unsigned) -> Option<Self> {
        let rest = self - other as Self;
        (rest <= self).then_some(rest)
    }

    fn saturating_add_unsigned(self, other: Self::Unsigned) -> Self {
        self.checked_add_unsigned(other).unwrap_or(Self::MAX)
    }

    fn saturating_sub_unsigned(self, other: Self::Unsigned) -> Self {
        self.checked_sub_unsigned(other).unwrap_or(Self::MIN)
    }
}

#[inherent]
trait UnsignedInteger: Integer {
    fn cast_signed(self) -> Self::Signed {
        self as Self::Signed
    }

    fn div_ceil(self, other: Self) -> Self {
        self / other + (self % other > 0) as Self
    }

    fn is_multiple_of(self, other: Self) -> bool {
        if other == 0 { self == 0 } else { self % other == 0 }
    }

    fn next_multiple_of(self, other: Self) -> Self {
        let r = self % other;
        if r == 0 { self } else { self + (other - r) }
    }

    fn checked_next_multiple_of(self, other: Self) -> Option<Self> {
        if other == 0 {
            None
        } else {
            Some(self.next_multiple_of(other)).filter(|&next| next >= self)
        }
    }

    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }

    fn next_power_of_two(self) -> Self {
        if self <= 1 { 1 } else { (Self::MAX >> (self - 1).leading_zeros()) + 1 }
    }

    fn checked_next_power_of_two(self) -> Option<Self> {
        Some(self.next_power_of_two()).filter(|&power| power != 0)
    }

    fn wrapping_add_signed(self, other: Self::Signed) -> Self {
        self + other as Self
    }

    fn wrapping_sub_signed(self, other: Self::Signed) -> Self {
        self - other as Self
    }

    fn overflowing_add_signed(self, other: Self::Signed) -> (Self, bool) {
        let sum = self + other as Self;
        (sum, (sum < self) != (other < 0))
    }

    fn checked_add_signed(self, other: Self::Signed) -> Option<Self> {
        unless_overflowed(self.overflowing_add_signed(other))
    }

    fn checked_sub_signed(self, other: Self::Signed) -> Option<Self> {
        let rest = self - other as Self;
        ((rest > self) == (other < 0)).then_some(rest)
    }

    fn saturating_add_signed(self, other: Self::Signed) -> Self {
        self.checked_add_signed(other).unwrap_or(if other < 0 { 0 } else { Self::MAX })
    }

    fn saturating_sub_signed(self, other: Self::Signed) -> Self {
        self.checked_sub_signed(other).unwrap_or(if other < 0 { Self::MAX } else { 0 })
    }

    fn carrying_add(self, other: Self, carry: bool) -> (Self, bool) {
        let (sum, first) = (self + other, self + other < self);
        (sum + carry as Self, first || sum + (carry as Self) < sum)
    }

    fn borrowing_sub(self, other: Self, borrow: bool) -> (Self, bool) {
        let rest = self - other;
        (rest - borrow as Self, self < other || rest < borrow as Self)
    }
}

/// By squaring, in the order that `powi` multiplies in.
fn power<T: Primitive>(mut base: T, mut n: u32) -> T {
    let mut product = T::ONE;
    while n > 0 {
        if n & 1 == 1 {
            product *= base;
        }
        (base, n) = (base * base, n >> 1);
    }
    product
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TryFromIntError(());

impl Integer for u8 {
    type Unsigned = u8;
    type Signed = i8;
}

impl UnsignedInteger for u8 {}
impl Integer for i8 {
    type Unsigned = u8;
    type Signed = i8;
}

impl SignedInteger for i8 {}
impl Integer for u16 {
    type Unsigned = u16;
    type Signed = i16;
}

impl UnsignedInteger for u16 {}
impl Integer for i16 {
    type Unsigned = u16;
    type Signed = i16;
}

impl SignedInteger for i16 {}
impl Integer for u32 {
    type Unsigned = u32;
    type Signed = i32;
}

impl UnsignedInteger for u32 {}
impl Integer for i32 {
    type Unsigned = u32;
    type Signed = i32;
}

impl SignedInteger for i32 {}
impl Integer for u64 {
    type Unsigned = u64;
    type Signed = i64;
}

impl UnsignedInteger for u64 {}
impl Integer for i64 {
    type Unsigned = u64;
    type Signed = i64;
}

impl SignedInteger for i64 {}
impl Integer for usize {
    type Unsigned = usize;
    type Signed = isize;
}

impl UnsignedInteger for usize {}
impl Integer for isize {
    type Unsigned = usize;
    type Signed = isize;
}

impl SignedInteger for isize {}
impl Integer for u128 {
    type Unsigned = u128;
    type Signed = i128;
}

impl UnsignedInteger for u128 {}
impl Integer for i128 {
    type Unsigned = u128;
    type Signed = i128;
}

impl SignedInteger for i128 {}
