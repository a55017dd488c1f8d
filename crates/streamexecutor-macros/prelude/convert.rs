//! `core::convert`.

pub fn identity<T>(value: T) -> T {
    value
}

pub trait From<T> {
    fn from(value: T) -> Self;
}

pub trait Into<T> {
    fn into(self) -> T;
}

impl<T> From<T> for T {
    fn from(value: T) -> T {
        value
    }
}

impl<T: Primitive, U: Primitive> From<U> for T {
    fn from(value: U) -> T {
        value as T
    }
}

impl<T, U: From<T>> Into<U> for T {
    fn into(self) -> U {
        U::from(self)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Infallible {}

pub trait TryFrom<T> {
    type Error;
    fn try_from(value: T) -> Result<Self, Self::Error>;
}

pub trait TryInto<T> {
    type Error;
    fn try_into(self) -> Result<T, Self::Error>;
}

impl<T, U: TryFrom<T>> TryInto<U> for T {
    type Error = U::Error;
    fn try_into(self) -> Result<U, U::Error> {
        U::try_from(self)
    }
}

/// The error of `try_from` between two integers, which the compiler knows.
trait Narrowed<From> {
    type Error;
}

impl<T: Number + Narrowed<U, Error = E>, U: Number, E: Refusal> TryFrom<U> for T {
    type Error = E;
    fn try_from(value: U) -> Result<T, E> {
        let converted = value as T;
        E::unless(converted as U == value && (converted < 0) == (value < 0), converted)
    }
}

trait Refusal {
    fn unless<T>(fits: bool, value: T) -> Result<T, Self>;
}

impl Refusal for Infallible {
    fn unless<T>(_: bool, value: T) -> Result<T, Self> {
        Ok(value)
    }
}

impl Refusal for TryFromIntError {
    fn unless<T>(fits: bool, value: T) -> Result<T, Self> {
        if fits { Ok(value) } else { Err(TryFromIntError(())) }
    }
}

pub trait AsRef<T> {
    fn as_ref(&self) -> &T;
}

pub trait AsMut<T> {
    fn as_mut(&mut self) -> &mut T;
}

impl<T: AsRef<U>, U> AsRef<U> for &T {
    fn as_ref(&self) -> &U {
        T::as_ref(*self)
    }
}

impl<T: AsRef<U>, U> AsRef<U> for &mut T {
    fn as_ref(&self) -> &U {
        T::as_ref(*self)
    }
}

impl<T: AsMut<U>, U> AsMut<U> for &mut T {
    fn as_mut(&mut self) -> &mut U {
        T::as_mut(*self)
    }
}

impl<T> AsRef<[T]> for [T] {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> AsMut<[T]> for [T] {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

impl<T, const N: usize> AsRef<[T]> for [T; N] {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T, const N: usize> AsMut<[T]> for [T; N] {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}
