//! `core::array`.

pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(element: F) -> [T; N] {
    build_array(element)
}

pub fn from_ref<T>(element: &T) -> &[T; 1] {
    alone(element)
}

pub fn from_mut<T>(element: &mut T) -> &mut [T; 1] {
    writable(alone(&*element))
}

pub fn repeat<T: Clone, const N: usize>(value: T) -> [T; N] {
    let all = repeat_n(value, N);
    build_array(|i| all.at(i))
}

impl<T, const N: usize> [T; N] {
    pub fn map<F: FnMut(T) -> U, U>(self, mut f: F) -> [U; N] {
        build_array(|i| f(*element(&self, i)))
    }

    pub fn as_slice(&self) -> &[T] {
        self
    }

    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }

    pub fn each_ref(&self) -> [&T; N] {
        build_array(|i| element(self, i))
    }

    pub fn each_mut(&mut self) -> [&mut T; N] {
        reinterpret(self.each_ref())
    }
}

impl<T: Default, const N: usize> Default for [T; N] {
    fn default() -> Self {
        if is_primitive::<T>() { [T::default(); N] } else { build_array(|_| T::default()) }
    }
}

pub struct IntoIter<T, const N: usize> {
    array: [T; N],
    left: Range<usize>,
}

impl<T, const N: usize> Sequence for IntoIter<T, N> {
    type Element = T;
    fn left(&self) -> &Range<usize> {
        &self.left
    }

    fn at(&self, index: usize) -> T {
        *element(&self.array, index)
    }
}

impl<T, const N: usize> IntoIterator for [T; N] {
    type Item = T;
    type IntoIter = IntoIter<T, N>;
    fn into_iter(self) -> IntoIter<T, N> {
        IntoIter { array: self, left: 0..N }
    }
}

#[derive(Clone, Copy)]
pub struct TryFromSliceError(());

impl<T, const N: usize> TryFrom<&[T]> for &[T; N] {
    type Error = TryFromSliceError;
    fn try_from(slice: &[T]) -> Result<Self, TryFromSliceError> {
        slice.as_array().ok_or(TryFromSliceError(()))
    }
}

impl<T, const N: usize> TryFrom<&mut [T]> for &mut [T; N] {
    type Error = TryFromSliceError;
    fn try_from(slice: &mut [T]) -> Result<Self, TryFromSliceError> {
        slice.as_mut_array().ok_or(TryFromSliceError(()))
    }
}

impl<T, const N: usize> TryFrom<&[T]> for [T; N] {
    type Error = TryFromSliceError;
    fn try_from(slice: &[T]) -> Result<Self, TryFromSliceError> {
        slice.as_array().copied().ok_or(TryFromSliceError(()))
    }
}

impl<T, const N: usize> TryFrom<&mut [T]> for [T; N] {
    type Error = TryFromSliceError;
    fn try_from(slice: &mut [T]) -> Result<Self, TryFromSliceError> {
        slice.as_array().copied().ok_or(TryFromSliceError(()))
    }
}

impl<T> From<(T, T)> for [T; 2] {
    fn from((a, b): (T, T)) -> Self {
        [a, b]
    }
}

impl<T> From<[T; 2]> for (T, T) {
    fn from([a, b]: [T; 2]) -> Self {
        (a, b)
    }
}

impl<T> From<(T, T, T)> for [T; 3] {
    fn from((a, b, c): (T, T, T)) -> Self {
        [a, b, c]
    }
}

impl<T> From<[T; 3]> for (T, T, T) {
    fn from([a, b, c]: [T; 3]) -> Self {
        (a, b, c)
    }
}

impl<T> From<(T, T, T, T)> for [T; 4] {
    fn from((a, b, c, d): (T, T, T, T)) -> Self {
        [a, b, c, d]
    }
}

impl<T> From<[T; 4]> for (T, T, T, T) {
    fn from([a, b, c, d]: [T; 4]) -> Self {
        (a, b, c, d)
    }
}
