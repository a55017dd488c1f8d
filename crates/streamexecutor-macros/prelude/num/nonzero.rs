//! `core::num::NonZero`.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct NonZero<T>(T);

impl<T: Integer> NonZero<T> {
    pub fn new(number: T) -> Option<Self> {
        (number != 0).then_some(NonZero(number))
    }

    pub fn get(self) -> T {
        self.0
    }
}

impl<T: UnsignedInteger> Div<NonZero<T>> for T {
    type Output = T;

    fn div(self, divisor: NonZero<T>) -> T {
        self / divisor.0
    }
}

impl<T: UnsignedInteger> Rem<NonZero<T>> for T {
    type Output = T;

    fn rem(self, divisor: NonZero<T>) -> T {
        self % divisor.0
    }
}

pub type NonZeroU8 = NonZero<u8>;
pub type NonZeroU16 = NonZero<u16>;
pub type NonZeroU32 = NonZero<u32>;
pub type NonZeroU64 = NonZero<u64>;
pub type NonZeroU128 = NonZero<u128>;
pub type NonZeroUsize = NonZero<usize>;
pub type NonZeroI8 = NonZero<i8>;
pub type NonZeroI16 = NonZero<i16>;
pub type NonZeroI32 = NonZero<i32>;
pub type NonZeroI64 = NonZero<i64>;
pub type NonZeroI128 = NonZero<i128>;
pub type NonZeroIsize = NonZero<isize>;
