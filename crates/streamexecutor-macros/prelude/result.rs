//! `core::result`.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Result<T, E> {
    Ok(T),
    Err(E),
}

impl<T, E> Result<T, E> {
    pub fn is_ok(&self) -> bool {
        matches!(*self, Ok(_))
    }

    pub fn is_err(&self) -> bool {
        matches!(*self, Err(_))
    }

    pub fn is_ok_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, test)
    }

    pub fn is_err_and(self, test: impl FnOnce(E) -> bool) -> bool {
        self.err().map_or(false, test)
    }

    pub fn ok(self) -> Option<T> {
        if let Ok(value) = self { Some(value) } else { None }
    }

    pub fn err(self) -> Option<E> {
        if let Err(error) = self { Some(error) } else { None }
    }

    pub fn as_ref(&self) -> Result<&T, &E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    pub fn as_mut(&mut self) -> Result<&mut T, &mut E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    pub fn unwrap(self) -> T {
        if let Ok(value) = self { value } else { panic!() }
    }

    pub fn expect(self, _: &str) -> T {
        self.unwrap()
    }

    pub fn unwrap_err(self) -> E {
        self.err().unwrap()
    }

    pub fn expect_err(self, _: &str) -> E {
        self.unwrap_err()
    }

    pub fn unwrap_or(self, default: T) -> T {
        if let Ok(value) = self { value } else { default }
    }

    pub fn unwrap_or_else<F: FnOnce(E) -> T>(self, default: F) -> T {
        self.map_or_else(default, |value| value)
    }

    pub fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.ok().unwrap_or_default()
    }

    pub fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Result<U, E> {
        match self {
            Ok(value) => Ok(f(value)),
            Err(error) => Err(error),
        }
    }

    pub fn map_err<G, F: FnOnce(E) -> G>(self, f: F) -> Result<T, G> {
        self.map_or_else(|error| Err(f(error)), Ok)
    }

    pub fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        if let Ok(value) = self { f(value) } else { default }
    }

    pub fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        match self {
            Ok(value) => f(value),
            Err(error) => default(error),
        }
    }

    pub fn inspect<F: FnOnce(&T)>(self, f: F) -> Self {
        if let Ok(value) = &self {
            f(value);
        }
        self
    }

    pub fn inspect_err<F: FnOnce(&E)>(self, f: F) -> Self {
        if let Err(error) = &self {
            f(error);
        }
        self
    }

    pub fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        self.and_then(|_| other)
    }

    pub fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, f: F) -> Result<U, E> {
        self.map_or_else(Err, f)
    }

    pub fn or<G>(self, other: Result<T, G>) -> Result<T, G> {
        self.map_or(other, Ok)
    }

    pub fn or_else<G, F: FnOnce(E) -> Result<T, G>>(self, f: F) -> Result<T, G> {
        self.map_or_else(f, Ok)
    }
}

impl<T, E> Result<&T, E> {
    pub fn copied(self) -> Result<T, E> {
        self.map(|value| *value)
    }

    pub fn cloned(self) -> Result<T, E>
    where
        T: Clone,
    {
        self.map(T::clone)
    }
}

impl<T, E> Result<Result<T, E>, E> {
    pub fn flatten(self) -> Result<T, E> {
        self.and_then(|inner| inner)
    }
}

impl<T, E> Result<Option<T>, E> {
    pub fn transpose(self) -> Option<Result<T, E>> {
        self.map_or_else(|error| Some(Err(error)), |value| value.map(Ok))
    }
}

#[derive(Clone)]
pub struct IntoIter<T>(Option<T>);

impl<T> Single for IntoIter<T> {
    type Element = T;
    fn held(&self) -> &Option<T> {
        &self.0
    }
}

impl<T, E> IntoIterator for Result<T, E> {
    type Item = T;
    type IntoIter = IntoIter<T>;
    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self.ok())
    }
}
