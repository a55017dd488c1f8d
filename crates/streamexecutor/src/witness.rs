//! What the output of `#[kernels]` uses to have rustc confirm the macro's reading of a function.
//! None of it ever runs. Not part of the stable interface.

use std::marker::PhantomData;

pub use crate::thread::scalar::sealed::{Arithmetic, Real};

/// The standard macros that kernels know. A glob import of these is ambiguous with any other macro
/// of the same name.
pub mod macros {
    pub use std::{
        assert, assert_eq, assert_ne, debug_assert, debug_assert_eq, debug_assert_ne, eprint,
        eprintln, matches, panic, print, println, todo, unimplemented, unreachable,
    };
}

/// Whether two results of `stringify!` are the same, but for white space and the `$` of `$crate`.
pub const fn same_tokens(a: &str, b: &str) -> bool {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    loop {
        match (a, b) {
            ([x, left @ ..], [y, right @ ..]) if *x == *y => (a, b) = (left, right),
            ([b' ' | b'\n' | b'$', rest @ ..], _) => a = rest,
            (_, [b' ' | b'\n' | b'$', rest @ ..]) => b = rest,
            _ => return a.is_empty() && b.is_empty(),
        }
    }
}

/// Makes what follows unreachable, so that it is type-checked but not borrow-checked.
pub fn stop() -> ! {
    unreachable!("a witness is never called")
}

/// A value of any type.
pub fn any<T>() -> T {
    stop()
}

/// A value of this type.
pub fn of_type<T>(_: PhantomData<T>) -> T {
    stop()
}

/// Compares two types without steering inference.
///
/// `Self` is the type of an integer literal that nothing constrains. Until that falls back to `i32`,
/// which is the last step of inference, the implementations for other integers keep rustc from
/// choosing one. So the two types are not compared before both are final.
#[diagnostic::on_unimplemented(
    message = "Rust reads this as `{Found}`, but the kernel compiler as `{Expected}`",
    label = "a kernel would compute something else here",
    note = "write the type out, as with a suffix on a literal, and define what this names in a \
            `#[kernels]` module"
)]
pub trait Agrees<Found: ?Sized, Expected: ?Sized> {}

#[diagnostic::do_not_recommend]
impl<T: ?Sized> Agrees<T, T> for i32 {}
#[diagnostic::do_not_recommend]
impl<F: ?Sized, E: ?Sized> Agrees<F, E> for u8 {}
#[diagnostic::do_not_recommend]
impl<F: ?Sized, E: ?Sized> Agrees<F, E> for u16 {}

/// Delays a comparison with a primitive type only until rustc knows which one it has.
///
/// rustc looks at every open comparison again and again, so a long function could not afford to
/// keep them all to the end.
#[diagnostic::on_unimplemented(
    message = "Rust reads this as `{Self}`, but the kernel compiler as `{Expected}`",
    label = "a kernel would compute something else here",
    note = "define what this names in a `#[kernels]` module"
)]
pub trait Primitive<Expected> {
    /// Always `i32`, which rustc cannot tell before it has chosen an implementation.
    type Known;
}

macro_rules! primitives {
    ($($ty:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<E> Primitive<E> for $ty {
            type Known = i32;
        }
    )*};
}
primitives!(bool char u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

/// The type of a value, such as a function item, whose type has no name.
pub fn type_of<T>(_: T) -> PhantomData<T> {
    PhantomData
}

/// Gives the reference back, and requires that it is to an `E`.
pub fn place<T: ?Sized, E: ?Sized>(place: &T, _: PhantomData<E>, _: impl Agrees<T, E>) -> &T {
    place
}

/// The same for a value.
pub fn value<T, E>(value: T, _: PhantomData<E>, _: impl Agrees<T, E>) -> T {
    value
}

/// The same as [`place`], for a primitive `E`.
pub fn primitive<T: ?Sized + Primitive<E, Known: Agrees<T, E>>, E>(
    place: &T,
    _: PhantomData<E>,
) -> &T {
    place
}

/// A value of whichever type its context gives it, which must turn out to be the primitive `E`.
pub fn inferred<T: Primitive<E, Known: Agrees<T, E>>, E>(_: PhantomData<E>) -> T {
    stop()
}

/// Requires two types to be the same.
pub fn same<T: ?Sized, E: ?Sized>(_: PhantomData<T>, _: PhantomData<E>, _: impl Agrees<T, E>) {}

/// Stands for the variable, or the label, of this number.
pub struct Variable<const NUMBER: usize>;

/// The value of a constant, or its bits.
pub struct Value<const VALUE: i128>;

/// A constant condition in a `where` clause. The lifetime keeps a false one from being an error.
pub struct Truth<'a, const HOLDS: bool>(PhantomData<&'a ()>);

/// Says that a [`Truth`] holds.
#[diagnostic::on_unimplemented(
    message = "a struct that is kept in device memory or passed to a kernel cannot have padding"
)]
pub trait True {}

impl True for Truth<'_, true> {}

/// What a decoy method returns.
pub struct Decoy;

/// Fails if a method call went past a decoy, to an inherent method.
#[diagnostic::on_unimplemented(
    message = "Rust calls another method here than the kernel compiler would",
    label = "a kernel would compute something else here",
    note = "kernels see only the `impl` blocks of `#[kernels]` modules; move the method into one, \
            or name the trait, as in `Trait::method(value)`"
)]
pub trait IsDecoy {}

#[diagnostic::do_not_recommend]
impl IsDecoy for Decoy {}

/// Requires the result of a decoy method.
pub fn decoy(_: impl IsDecoy) {}
