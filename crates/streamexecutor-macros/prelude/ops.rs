//! The traits of `core::ops`. The compiler implements the operators' for numbers.

pub trait Add<Rhs = Self> {
    type Output;
    fn add(self, other: Rhs) -> Self::Output;
}

pub trait AddAssign<Rhs = Self> {
    fn add_assign(&mut self, other: Rhs);
}

pub trait Sub<Rhs = Self> {
    type Output;
    fn sub(self, other: Rhs) -> Self::Output;
}

pub trait SubAssign<Rhs = Self> {
    fn sub_assign(&mut self, other: Rhs);
}

pub trait Mul<Rhs = Self> {
    type Output;
    fn mul(self, other: Rhs) -> Self::Output;
}

pub trait MulAssign<Rhs = Self> {
    fn mul_assign(&mut self, other: Rhs);
}

pub trait Div<Rhs = Self> {
    type Output;
    fn div(self, other: Rhs) -> Self::Output;
}

pub trait DivAssign<Rhs = Self> {
    fn div_assign(&mut self, other: Rhs);
}

pub trait Rem<Rhs = Self> {
    type Output;
    fn rem(self, other: Rhs) -> Self::Output;
}

pub trait RemAssign<Rhs = Self> {
    fn rem_assign(&mut self, other: Rhs);
}

pub trait BitAnd<Rhs = Self> {
    type Output;
    fn bitand(self, other: Rhs) -> Self::Output;
}

pub trait BitAndAssign<Rhs = Self> {
    fn bitand_assign(&mut self, other: Rhs);
}

pub trait BitOr<Rhs = Self> {
    type Output;
    fn bitor(self, other: Rhs) -> Self::Output;
}

pub trait BitOrAssign<Rhs = Self> {
    fn bitor_assign(&mut self, other: Rhs);
}

pub trait BitXor<Rhs = Self> {
    type Output;
    fn bitxor(self, other: Rhs) -> Self::Output;
}

pub trait BitXorAssign<Rhs = Self> {
    fn bitxor_assign(&mut self, other: Rhs);
}

pub trait Shl<Rhs = Self> {
    type Output;
    fn shl(self, other: Rhs) -> Self::Output;
}

pub trait ShlAssign<Rhs = Self> {
    fn shl_assign(&mut self, other: Rhs);
}

pub trait Shr<Rhs = Self> {
    type Output;
    fn shr(self, other: Rhs) -> Self::Output;
}

pub trait ShrAssign<Rhs = Self> {
    fn shr_assign(&mut self, other: Rhs);
}

pub trait Neg {
    type Output;
    fn neg(self) -> Self::Output;
}

pub trait Not {
    type Output;
    fn not(self) -> Self::Output;
}

pub trait Index<I> {
    type Output;
    fn index(&self, index: I) -> &Self::Output;
}

pub trait IndexMut<I>: Index<I> {
    fn index_mut(&mut self, index: I) -> &mut Self::Output;
}

pub trait Deref {
    type Target;
    fn deref(&self) -> &Self::Target;
}

pub trait DerefMut: Deref {
    fn deref_mut(&mut self) -> &mut Self::Target;
}

impl<T> Deref for &T {
    type Target = T;
    fn deref(&self) -> &T {
        *self
    }
}

impl<T> Deref for &mut T {
    type Target = T;
    fn deref(&self) -> &T {
        *self
    }
}

impl<T> DerefMut for &mut T {
    fn deref_mut(&mut self) -> &mut T {
        *self
    }
}

/// Only so that a type with it can be refused.
pub trait Drop {}

/// `Fn`, `FnMut` and `FnOnce`, of a tuple.
trait Callable<Inputs> {
    type Output;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ControlFlow<B, C = ()> {
    Continue(C),
    Break(B),
}

impl<B, C> ControlFlow<B, C> {
    pub fn is_break(&self) -> bool {
        matches!(self, Self::Break(_))
    }

    pub fn is_continue(&self) -> bool {
        !self.is_break()
    }

    pub fn break_value(self) -> Option<B> {
        if let Self::Break(value) = self { Some(value) } else { None }
    }

    pub fn continue_value(self) -> Option<C> {
        if let Self::Continue(value) = self { Some(value) } else { None }
    }
}

/// What `try_fold` and its like stop at.
trait Try {
    type Output;
    fn wrap(output: Self::Output) -> Self;
    /// What to go on with, or else what to give back.
    fn split(self) -> Result<Self::Output, Self>;
}

impl<T> Try for Option<T> {
    type Output = T;
    fn wrap(output: T) -> Self {
        Some(output)
    }

    fn split(self) -> Result<T, Self> {
        self.ok_or(None)
    }
}

impl<T, E> Try for Result<T, E> {
    type Output = T;
    fn wrap(output: T) -> Self {
        Ok(output)
    }

    fn split(self) -> Result<T, Self> {
        self.map_err(Err)
    }
}

impl<B, C> Try for ControlFlow<B, C> {
    type Output = C;
    fn wrap(output: C) -> Self {
        Self::Continue(output)
    }

    fn split(self) -> Result<C, Self> {
        match self {
            Self::Continue(output) => Ok(output),
            other => Err(other),
        }
    }
}
