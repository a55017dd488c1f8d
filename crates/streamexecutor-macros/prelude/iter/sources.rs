//! The functions of `core::iter` that make an iterator from nothing.

pub fn empty<T>() -> Empty<T> {
    Empty(None)
}

pub fn once<T>(item: T) -> Once<T> {
    Once(Some(item))
}

pub fn repeat<T: Clone>(item: T) -> Repeat<T> {
    Repeat(item)
}

pub fn repeat_n<T: Clone>(item: T, n: usize) -> RepeatN<T> {
    RepeatN { item, left: 0..n }
}

pub fn repeat_with<T, F: FnMut() -> T>(f: F) -> RepeatWith<F> {
    RepeatWith(f)
}

pub fn from_fn<T, F: FnMut() -> Option<T>>(f: F) -> FromFn<F> {
    FromFn(f)
}

pub fn successors<T, F: FnMut(&T) -> Option<T>>(next: Option<T>, f: F) -> Successors<T, F> {
    Successors { next, f }
}

#[derive(Clone)]
pub struct Empty<T>(Option<T>);
#[derive(Clone)]
pub struct Once<T>(Option<T>);

impl<T> Single for Empty<T> {
    type Element = T;
    fn held(&self) -> &Option<T> {
        &self.0
    }
}

impl<T> Single for Once<T> {
    type Element = T;
    fn held(&self) -> &Option<T> {
        &self.0
    }
}

#[derive(Clone)]
pub struct Repeat<T>(T);

impl<T: Clone> Iterator for Repeat<T> {
    type Item = T;
    const ACCESS: u8 = IN_ORDER;

    fn next(&mut self) -> Option<T> {
        Some(T::clone(&self.0))
    }

    fn nth(&mut self, _: usize) -> Option<T> {
        self.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }

    fn items(&self) -> usize {
        usize::MAX
    }

    fn item_at(&mut self, _: usize) -> T {
        T::clone(&self.0)
    }
}

impl<T: Clone> DoubleEndedIterator for Repeat<T> {
    fn next_back(&mut self) -> Option<T> {
        self.next()
    }
}

pub struct RepeatN<T> {
    item: T,
    left: Range<usize>,
}

impl<T: Clone> Sequence for RepeatN<T> {
    type Element = T;
    fn left(&self) -> &Range<usize> {
        &self.left
    }

    // The last one is the original.
    fn at(&self, index: usize) -> T {
        if has_plain_clone::<T>() || index + 1 == self.left.end {
            self.item
        } else {
            T::clone(&self.item)
        }
    }
}

#[derive(Clone, Copy)]
pub struct RepeatWith<F>(F);

impl<T, F: FnMut() -> T> Iterator for RepeatWith<F> {
    type Item = T;
    const ACCESS: u8 = IN_ORDER;

    fn next(&mut self) -> Option<T> {
        Some((self.0)())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }

    fn items(&self) -> usize {
        usize::MAX
    }

    fn item_at(&mut self, _: usize) -> T {
        (self.0)()
    }

    fn each(self, body: impl FnMut(T)) {
        one_by_one(self, body)
    }
}

#[derive(Clone)]
pub struct FromFn<F>(F);

impl<T, F: FnMut() -> Option<T>> Iterator for FromFn<F> {
    type Item = T;
    fn next(&mut self) -> Option<T> {
        (self.0)()
    }
}

#[derive(Clone)]
pub struct Successors<T, F> {
    next: Option<T>,
    f: F,
}

impl<T, F: FnMut(&T) -> Option<T>> Iterator for Successors<T, F> {
    type Item = T;
    fn next(&mut self) -> Option<T> {
        self.next.take().inspect(|item| self.next = (self.f)(item))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.next.is_some() { (1, None) } else { exactly(0) }
    }
}
