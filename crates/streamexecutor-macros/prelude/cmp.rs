//! `core::cmp`.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(i8)]
pub enum Ordering {
    Less = -1,
    Equal,
    Greater,
}

impl Ordering {
    pub fn is_eq(self) -> bool {
        matches!(self, Ordering::Equal)
    }

    pub fn is_ne(self) -> bool {
        !self.is_eq()
    }

    pub fn is_lt(self) -> bool {
        matches!(self, Ordering::Less)
    }

    pub fn is_gt(self) -> bool {
        matches!(self, Ordering::Greater)
    }

    pub fn is_le(self) -> bool {
        !self.is_gt()
    }

    pub fn is_ge(self) -> bool {
        !self.is_lt()
    }

    pub fn then(self, other: Self) -> Self {
        if self.is_eq() { other } else { self }
    }

    pub fn then_with<F: FnOnce() -> Self>(self, other: F) -> Self {
        if self.is_eq() { other() } else { self }
    }

    pub fn reverse(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::Equal => Self::Equal,
            Self::Greater => Self::Less,
        }
    }
}

/// `cmp` of numbers.
fn order<T: Primitive>(a: T, b: T) -> Ordering {
    if a < b {
        Ordering::Less
    } else if a > b {
        Ordering::Greater
    } else {
        Ordering::Equal
    }
}

/// `partial_cmp` of numbers.
fn partial_order<T: Primitive>(a: T, b: T) -> Option<Ordering> {
    if is_integer::<T>() || a == a && b == b { Some(order(a, b)) } else { None }
}

pub trait PartialEq<Rhs = Self> {
    fn eq(&self, other: &Rhs) -> bool;
    fn ne(&self, other: &Rhs) -> bool {
        !Self::eq(self, other)
    }
}

pub trait Eq: PartialEq {}

pub trait PartialOrd<Rhs = Self>: PartialEq<Rhs> {
    fn partial_cmp(&self, other: &Rhs) -> Option<Ordering>;
    fn lt(&self, other: &Rhs) -> bool {
        Self::partial_cmp(self, other).is_some_and(Ordering::is_lt)
    }

    fn le(&self, other: &Rhs) -> bool {
        Self::partial_cmp(self, other).is_some_and(Ordering::is_le)
    }

    fn gt(&self, other: &Rhs) -> bool {
        Self::partial_cmp(self, other).is_some_and(Ordering::is_gt)
    }

    fn ge(&self, other: &Rhs) -> bool {
        Self::partial_cmp(self, other).is_some_and(Ordering::is_ge)
    }
}

pub trait Ord: Eq + PartialOrd {
    fn cmp(&self, other: &Self) -> Ordering;
    fn max(self, other: Self) -> Self {
        if other < self { self } else { other }
    }

    fn min(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max);
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }
}

pub fn min<T: Ord>(a: T, b: T) -> T {
    a.min(b)
}

pub fn max<T: Ord>(a: T, b: T) -> T {
    a.max(b)
}

pub fn min_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, compare: F) -> T {
    if compare(&a, &b).is_gt() { b } else { a }
}

pub fn max_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, compare: F) -> T {
    if compare(&a, &b).is_gt() { a } else { b }
}

pub fn min_by_key<T, F: FnMut(&T) -> K, K: Ord>(a: T, b: T, mut key: F) -> T {
    if key(&b) < key(&a) { b } else { a }
}

pub fn max_by_key<T, F: FnMut(&T) -> K, K: Ord>(a: T, b: T, mut key: F) -> T {
    if key(&b) < key(&a) { a } else { b }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Reverse<T>(pub T);

impl<T: PartialOrd> PartialOrd for Reverse<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        other.0.partial_cmp(&self.0)
    }
}

impl<T: Ord> Ord for Reverse<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }
}

impl<A: PartialEq<B>, B> PartialEq<&B> for &A {
    fn eq(&self, other: &&B) -> bool {
        **self == **other
    }

    fn ne(&self, other: &&B) -> bool {
        **self != **other
    }
}

impl<A: PartialEq<B>, B> PartialEq<&mut B> for &A {
    fn eq(&self, other: &&mut B) -> bool {
        **self == **other
    }

    fn ne(&self, other: &&mut B) -> bool {
        **self != **other
    }
}

impl<A: PartialEq<B>, B> PartialEq<&B> for &mut A {
    fn eq(&self, other: &&B) -> bool {
        **self == **other
    }

    fn ne(&self, other: &&B) -> bool {
        **self != **other
    }
}

impl<A: PartialEq<B>, B> PartialEq<&mut B> for &mut A {
    fn eq(&self, other: &&mut B) -> bool {
        **self == **other
    }

    fn ne(&self, other: &&mut B) -> bool {
        **self != **other
    }
}

impl<A: Eq> Eq for &A {}
impl<A: PartialOrd<B>, B> PartialOrd<&B> for &A {
    fn partial_cmp(&self, other: &&B) -> Option<Ordering> {
        A::partial_cmp(&**self, &**other)
    }

    fn lt(&self, other: &&B) -> bool {
        **self < **other
    }

    fn le(&self, other: &&B) -> bool {
        **self <= **other
    }

    fn gt(&self, other: &&B) -> bool {
        **self > **other
    }

    fn ge(&self, other: &&B) -> bool {
        **self >= **other
    }
}

impl<A: Ord> Ord for &A {
    fn cmp(&self, other: &Self) -> Ordering {
        A::cmp(&**self, &**other)
    }
}

impl<A: Eq> Eq for &mut A {}
impl<A: PartialOrd<B>, B> PartialOrd<&mut B> for &mut A {
    fn partial_cmp(&self, other: &&mut B) -> Option<Ordering> {
        A::partial_cmp(&**self, &**other)
    }

    fn lt(&self, other: &&mut B) -> bool {
        **self < **other
    }

    fn le(&self, other: &&mut B) -> bool {
        **self <= **other
    }

    fn gt(&self, other: &&mut B) -> bool {
        **self > **other
    }

    fn ge(&self, other: &&mut B) -> bool {
        **self >= **other
    }
}

impl<A: Ord> Ord for &mut A {
    fn cmp(&self, other: &Self) -> Ordering {
        A::cmp(&**self, &**other)
    }
}
