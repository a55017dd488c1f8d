//! `core::marker`, and the families of types that the compiler knows.

pub trait Copy: Clone {}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PhantomData<T>;

impl<T> Default for PhantomData<T> {
    fn default() -> Self {
        PhantomData
    }
}

/// The numbers, `bool` and `char`.
trait Primitive: Copy {}

/// The integers, `f32` and `f64`.
trait Number: Primitive {}
