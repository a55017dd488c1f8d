//! Short vectors, aligned so that a device moves each in one access.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use bytemuck::{Pod, Zeroable};

macro_rules! vector {
    ($(#[$attribute:meta])* $name:ident: $element:ident $($field:ident)*) => {
        $(#[$attribute])*
        ///
        /// `+ - * /` work element by element, also with a scalar on either side. An iterator's `sum`
        /// adds in order, starting from `splat(0.0)`.
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $name {
            $(
                #[doc = concat!("The `", stringify!($field), "` element.")]
                pub $field: $element,
            )*
        }

        const _: () = assert!(size_of::<$name>() == size_of_val(&[$($name::splat(0.0).$field),*]));

        // SAFETY: all zeros is a float.
        unsafe impl Zeroable for $name {}
        // SAFETY: any bits are a float, and the assertion above rules out padding.
        unsafe impl Pod for $name {}

        impl $name {
            /// The vector of these elements.
            #[inline]
            pub const fn new($($field: $element),*) -> Self {
                Self { $($field),* }
            }

            /// The vector with `value` in every element.
            #[inline]
            pub const fn splat(value: $element) -> Self {
                Self { $($field: value),* }
            }
        }

        impl Neg for $name {
            type Output = Self;

            #[inline]
            fn neg(self) -> Self {
                Self { $($field: -self.$field),* }
            }
        }

        impl Sum for $name {
            #[inline]
            fn sum<I: Iterator<Item = Self>>(vectors: I) -> Self {
                vectors.fold(Self::splat(0.0), Add::add)
            }
        }

        impl<'a> Sum<&'a Self> for $name {
            #[inline]
            fn sum<I: Iterator<Item = &'a Self>>(vectors: I) -> Self {
                vectors.copied().sum()
            }
        }

        operator!($name $element [$($field)*] Add add AddAssign add_assign);
        operator!($name $element [$($field)*] Sub sub SubAssign sub_assign);
        operator!($name $element [$($field)*] Mul mul MulAssign mul_assign);
        operator!($name $element [$($field)*] Div div DivAssign div_assign);
    };
}

macro_rules! operator {
    ($name:ident $element:ident [$($field:ident)*] $Op:ident $op:ident $Assign:ident $assign:ident) => {
        impl $Op for $name {
            type Output = Self;

            #[inline]
            fn $op(self, other: Self) -> Self {
                Self { $($field: self.$field.$op(other.$field)),* }
            }
        }

        impl $Op<$element> for $name {
            type Output = Self;

            #[inline]
            fn $op(self, other: $element) -> Self {
                self.$op(Self::splat(other))
            }
        }

        impl $Op<$name> for $element {
            type Output = $name;

            #[inline]
            fn $op(self, other: $name) -> $name {
                $name::splat(self).$op(other)
            }
        }

        impl $Assign for $name {
            #[inline]
            fn $assign(&mut self, other: Self) {
                *self = self.$op(other);
            }
        }

        impl $Assign<$element> for $name {
            #[inline]
            fn $assign(&mut self, other: $element) {
                *self = self.$op(other);
            }
        }
    };
}

vector! {
    /// Two `f32`s, aligned to 8 bytes.
    #[doc(alias = "float2")]
    #[repr(C, align(8))]
    Float2: f32 x y
}

vector! {
    /// Four `f32`s, aligned to 16 bytes.
    ///
    /// ```
    /// use streamexecutor::Float4;
    ///
    /// let v = 2.0 * Float4::new(1.0, 2.0, 3.0, 4.0) - Float4::splat(1.0);
    /// assert_eq!([v.x, v.y, v.z, v.w], [1.0, 3.0, 5.0, 7.0]);
    /// ```
    #[doc(alias = "float4")]
    #[repr(C, align(16))]
    Float4: f32 x y z w
}

vector! {
    /// Two `f64`s, aligned to 16 bytes.
    #[doc(alias = "double2")]
    #[repr(C, align(16))]
    Double2: f64 x y
}

#[cfg(test)]
mod tests {
    use super::{Double2, Float2};

    #[test]
    fn a_sum_adds_in_order_from_positive_zero() {
        let vectors = [Float2::new(1.0, 1e9), Float2::new(1e9, -1e9), Float2::new(-1e9, 1.0)];
        assert_eq!(vectors.iter().sum::<Float2>(), Float2::new(0.0, 1.0));
        assert!([Double2::splat(-0.0)].into_iter().sum::<Double2>().x.is_sign_positive());
    }
}
