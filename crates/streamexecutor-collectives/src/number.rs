//! The types that can be reduced, and how two values combine.

use std::any::TypeId;
use std::fmt;

use streamexecutor::bytemuck::Pod;
use streamexecutor::half::{bf16, f16};

/// How the ranks' values of one element combine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub enum Reduction {
    /// Their sum. Integers wrap.
    Sum,
    /// The least. It is NaN only if all are.
    Min,
    /// The greatest. It is NaN only if all are.
    Max,
}

/// A type that can be reduced: an integer of 8 to 64 bits, `f16`, `bf16`, `f32` or `f64`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be reduced",
    note = "to reduce a struct or an array field by field, `cast` its slice to the fields' type"
)]
pub trait Reducible: Arithmetic {}

/// It is public only as the seal of [`Reducible`].
pub trait Arithmetic: Pod {
    const NUMBER: Number;

    fn sum(self, other: Self) -> Self;
    fn least(self, other: Self) -> Self;
    fn greatest(self, other: Self) -> Self;
}

macro_rules! integer {
    () => {
        fn sum(self, other: Self) -> Self {
            self.wrapping_add(other)
        }

        fn least(self, other: Self) -> Self {
            self.min(other)
        }

        fn greatest(self, other: Self) -> Self {
            self.max(other)
        }
    };
}

// `min` and `max` leave the sign of zero open, and every rank must get the same bits.
macro_rules! float {
    () => {
        fn sum(self, other: Self) -> Self {
            self + other
        }

        fn least(self, other: Self) -> Self {
            let wins = other < self || other == self && other.is_sign_negative();
            if wins || self.is_nan() { other } else { self }
        }

        fn greatest(self, other: Self) -> Self {
            let wins = other > self || other == self && other.is_sign_positive();
            if wins || self.is_nan() { other } else { self }
        }
    };
}

macro_rules! numbers {
    ($($variant:ident $type:ident $class:ident,)*) => {
        /// A [`Reducible`] type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
        pub enum Number {
            $($variant,)*
        }

        $(
            impl Reducible for $type {}

            impl Arithmetic for $type {
                const NUMBER: Number = Number::$variant;

                $class!();
            }
        )*

        impl Number {
            pub fn of<T: 'static>() -> Option<Self> {
                $(if TypeId::of::<T>() == TypeId::of::<$type>() {
                    return Some(Self::$variant);
                })*
                None
            }

            pub fn select<S: Select>(self, selection: S) -> S::Output {
                match self {
                    $(Self::$variant => selection.of::<$type>(),)*
                }
            }
        }

        impl fmt::Display for Number {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self {
                    $(Self::$variant => stringify!($type),)*
                })
            }
        }
    };
}

numbers! {
    I8 i8 integer, U8 u8 integer, I16 i16 integer, U16 u16 integer,
    I32 i32 integer, U32 u32 integer, I64 i64 integer, U64 u64 integer,
    F16 f16 float, Bf16 bf16 float, F32 f32 float, F64 f64 float,
}

/// Something that depends on the type which a [`Number`] names.
pub trait Select {
    type Output;

    fn of<T: Arithmetic>(self) -> Self::Output;
}

impl Reduction {
    /// Combines each value with the total at its index.
    pub(crate) fn fold<T: Arithmetic>(self, totals: &mut [T], values: &[T]) {
        let pairs = totals.iter_mut().zip(values);
        match self {
            Self::Sum => pairs.for_each(|(total, &value)| *total = total.sum(value)),
            Self::Min => pairs.for_each(|(total, &value)| *total = total.least(value)),
            Self::Max => pairs.for_each(|(total, &value)| *total = total.greatest(value)),
        }
    }
}
