//! `core::option`.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Option<T> {
    None,
    Some(T),
}

impl<T> Option<T> {
    pub fn is_some(&self) -> bool {
        matches!(*self, Some(_))
    }

    pub fn is_none(&self) -> bool {
        matches!(*self, None)
    }

    pub fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, test)
    }

    pub fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(true, test)
    }

    pub fn as_ref(&self) -> Option<&T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    pub fn as_mut(&mut self) -> Option<&mut T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    pub fn as_deref(&self) -> Option<&T::Target>
    where
        T: Deref,
    {
        self.as_ref().map(T::deref)
    }

    pub fn as_deref_mut(&mut self) -> Option<&mut T::Target>
    where
        T: DerefMut,
    {
        self.as_mut().map(T::deref_mut)
    }

    pub fn unwrap(self) -> T {
        if let Some(value) = self { value } else { panic!() }
    }

    pub fn expect(self, _: &str) -> T {
        self.unwrap()
    }

    pub fn unwrap_or(self, default: T) -> T {
        if let Some(value) = self { value } else { default }
    }

    pub fn unwrap_or_else<F: FnOnce() -> T>(self, default: F) -> T {
        if let Some(value) = self { value } else { default() }
    }

    pub fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.unwrap_or_else(T::default)
    }

    pub fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Option<U> {
        if let Some(value) = self { Some(f(value)) } else { None }
    }

    pub fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        if let Some(value) = self { f(value) } else { default }
    }

    pub fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        if let Some(value) = self { f(value) } else { default() }
    }

    pub fn inspect<F: FnOnce(&T)>(self, f: F) -> Self {
        if let Some(value) = &self {
            f(value);
        }
        self
    }

    pub fn ok_or<E>(self, error: E) -> Result<T, E> {
        if let Some(value) = self { Ok(value) } else { Err(error) }
    }

    pub fn ok_or_else<E, F: FnOnce() -> E>(self, error: F) -> Result<T, E> {
        if let Some(value) = self { Ok(value) } else { Err(error()) }
    }

    pub fn and<U>(self, other: Option<U>) -> Option<U> {
        if self.is_some() { other } else { None }
    }

    pub fn and_then<U, F: FnOnce(T) -> Option<U>>(self, f: F) -> Option<U> {
        self.map_or(None, f)
    }

    pub fn filter<P: FnOnce(&T) -> bool>(self, test: P) -> Self {
        match self {
            Some(value) if test(&value) => Some(value),
            _ => None,
        }
    }

    pub fn or(self, other: Self) -> Self {
        if self.is_some() { self } else { other }
    }

    pub fn or_else<F: FnOnce() -> Self>(self, other: F) -> Self {
        if self.is_some() { self } else { other() }
    }

    pub fn xor(self, other: Self) -> Self {
        if self.is_some() == other.is_some() { None } else { self.or(other) }
    }

    pub fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        if let (Some(a), Some(b)) = (self, other) { Some((a, b)) } else { None }
    }

    pub fn take(&mut self) -> Self {
        replace(self, None)
    }

    pub fn take_if<P: FnOnce(&mut T) -> bool>(&mut self, test: P) -> Self {
        if self.as_mut().is_some_and(test) { self.take() } else { None }
    }

    pub fn replace(&mut self, value: T) -> Self {
        replace(self, Some(value))
    }

    pub fn insert(&mut self, value: T) -> &mut T {
        *self = Some(value);
        self.as_mut().unwrap()
    }

    pub fn get_or_insert(&mut self, value: T) -> &mut T {
        self.get_or_insert_with(|| value)
    }

    pub fn get_or_insert_default(&mut self) -> &mut T
    where
        T: Default,
    {
        self.get_or_insert_with(T::default)
    }

    pub fn get_or_insert_with<F: FnOnce() -> T>(&mut self, value: F) -> &mut T {
        if self.is_none() {
            *self = Some(value());
        }
        self.as_mut().unwrap()
    }

    pub fn iter(&self) -> Iter<T> {
        Iter(self.as_ref())
    }

    pub fn iter_mut(&mut self) -> IterMut<T> {
        IterMut(self.as_mut())
    }
}

impl<T> Option<&T> {
    pub fn copied(self) -> Option<T> {
        self.map(|value| *value)
    }

    pub fn cloned(self) -> Option<T>
    where
        T: Clone,
    {
        self.map(T::clone)
    }
}

impl<T> Option<&mut T> {
    pub fn copied(self) -> Option<T> {
        self.map(|value| *value)
    }

    pub fn cloned(self) -> Option<T>
    where
        T: Clone,
    {
        self.map(|value| T::clone(value))
    }
}

impl<T> Option<Option<T>> {
    pub fn flatten(self) -> Option<T> {
        self.unwrap_or(None)
    }
}

impl<A, B> Option<(A, B)> {
    pub fn unzip(self) -> (Option<A>, Option<B>) {
        self.map_or((None, None), |(a, b)| (Some(a), Some(b)))
    }
}

impl<T, E> Option<Result<T, E>> {
    pub fn transpose(self) -> Result<Option<T>, E> {
        self.map_or(Ok(None), |result| result.map(Some))
    }
}

impl<T> Default for Option<T> {
    fn default() -> Self {
        None
    }
}

impl<T> From<T> for Option<T> {
    fn from(value: T) -> Self {
        Some(value)
    }
}

impl bool {
    pub fn then<T, F: FnOnce() -> T>(self, value: F) -> Option<T> {
        if self { Some(value()) } else { None }
    }

    pub fn then_some<T>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }
}

#[derive(Clone)]
pub struct IntoIter<T>(Option<T>);
#[derive(Clone)]
pub struct Iter<T>(Option<&T>);
pub struct IterMut<T>(Option<&mut T>);

impl<T> Single for IntoIter<T> {
    type Element = T;
    fn held(&self) -> &Option<T> {
        &self.0
    }
}

impl<T> Single for Iter<T> {
    type Element = &T;
    fn held(&self) -> &Option<&T> {
        &self.0
    }
}

impl<T> Single for IterMut<T> {
    type Element = &mut T;
    fn held(&self) -> &Option<&mut T> {
        &self.0
    }
}

impl<T> IntoIterator for Option<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;
    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self)
    }
}

impl<T> IntoIterator for &Option<T> {
    type Item = &T;
    type IntoIter = Iter<T>;
    fn into_iter(self) -> Iter<T> {
        self.iter()
    }
}

impl<T> IntoIterator for &mut Option<T> {
    type Item = &mut T;
    type IntoIter = IterMut<T>;
    fn into_iter(self) -> IterMut<T> {
        self.iter_mut()
    }
}
