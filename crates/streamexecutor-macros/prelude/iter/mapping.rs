//! The adapters that give one item for each of another iterator's.

/// The access that is left where getting an item has effects.
fn with_effects(access: u8) -> u8 {
    if access == ANY_ORDER { IN_ORDER } else { access }
}

#[derive(Clone)]
pub struct Map<I, F> {
    iter: I,
    f: F,
}

impl<I: Iterator, B, F: FnMut(I::Item) -> B> Iterator for Map<I, F> {
    type Item = B;
    const ACCESS: u8 = with_effects(I::ACCESS);

    fn next(&mut self) -> Option<B> {
        self.iter.next().map(|item| (self.f)(item))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }

    fn items(&self) -> usize {
        self.iter.items()
    }

    fn item_at(&mut self, index: usize) -> B {
        let item = self.iter.item_at(index);
        (self.f)(item)
    }

    fn each(self, mut body: impl FnMut(B)) {
        let mut f = self.f;
        self.iter.each(|item| body(f(item)))
    }
}

impl<I: DoubleEndedIterator, B, F: FnMut(I::Item) -> B> DoubleEndedIterator for Map<I, F> {
    fn next_back(&mut self) -> Option<B> {
        self.iter.next_back().map(|item| (self.f)(item))
    }

    fn each_back(self, mut body: impl FnMut(B)) {
        let mut f = self.f;
        self.iter.each_back(|item| body(f(item)))
    }
}

impl<I: ExactSizeIterator, F> ExactSizeIterator for Map<I, F> {}

#[derive(Clone)]
pub struct Inspect<I, F> {
    iter: I,
    f: F,
}

fn inspected<T>(item: T, f: impl FnOnce(&T)) -> T {
    f(&item);
    item
}

impl<I: Iterator, F: FnMut(&I::Item)> Iterator for Inspect<I, F> {
    type Item = I::Item;
    const ACCESS: u8 = with_effects(I::ACCESS);

    fn next(&mut self) -> Option<I::Item> {
        self.iter.next().map(|item| inspected(item, &mut self.f))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }

    fn items(&self) -> usize {
        self.iter.items()
    }

    fn item_at(&mut self, index: usize) -> I::Item {
        let item = self.iter.item_at(index);
        inspected(item, &mut self.f)
    }

    fn each(self, mut body: impl FnMut(I::Item)) {
        let mut f = self.f;
        self.iter.each(|item| body(inspected(item, &mut f)))
    }
}

impl<I: DoubleEndedIterator, F: FnMut(&I::Item)> DoubleEndedIterator for Inspect<I, F> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.iter.next_back().map(|item| inspected(item, &mut self.f))
    }

    fn each_back(self, mut body: impl FnMut(I::Item)) {
        let mut f = self.f;
        self.iter.each_back(|item| body(inspected(item, &mut f)))
    }
}

impl<I: ExactSizeIterator, F> ExactSizeIterator for Inspect<I, F> {}

#[derive(Clone)]
pub struct Copied<I> {
    iter: I,
}

impl<I: Iterator<Item = &T>, T> Iterator for Copied<I> {
    type Item = T;
    const ACCESS: u8 = I::ACCESS;

    fn next(&mut self) -> Option<T> {
        self.iter.next().map(|item| *item)
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        self.iter.nth(n).map(|item| *item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }

    fn items(&self) -> usize {
        self.iter.items()
    }

    fn item_at(&mut self, index: usize) -> T {
        let item = self.iter.item_at(index);
        *item
    }

    fn each(self, mut body: impl FnMut(T)) {
        self.iter.each(|item| body(*item))
    }
}

impl<I: DoubleEndedIterator<Item = &T>, T> DoubleEndedIterator for Copied<I> {
    fn next_back(&mut self) -> Option<T> {
        self.iter.next_back().map(|item| *item)
    }

    fn nth_back(&mut self, n: usize) -> Option<T> {
        self.iter.nth_back(n).map(|item| *item)
    }

    fn each_back(self, mut body: impl FnMut(T)) {
        self.iter.each_back(|item| body(*item))
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Copied<I> {}

#[derive(Clone)]
pub struct Cloned<I> {
    iter: I,
}

impl<I: Iterator<Item = &T>, T: Clone> Iterator for Cloned<I> {
    type Item = T;
    const ACCESS: u8 = if has_plain_clone::<T>() { I::ACCESS } else { with_effects(I::ACCESS) };

    fn next(&mut self) -> Option<T> {
        self.iter.next().map(|item| T::clone(item))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }

    fn items(&self) -> usize {
        self.iter.items()
    }

    fn item_at(&mut self, index: usize) -> T {
        let item = self.iter.item_at(index);
        T::clone(item)
    }

    fn each(self, mut body: impl FnMut(T)) {
        self.iter.each(|item| body(T::clone(item)))
    }
}

impl<I: DoubleEndedIterator<Item = &T>, T: Clone> DoubleEndedIterator for Cloned<I> {
    fn next_back(&mut self) -> Option<T> {
        self.iter.next_back().map(|item| T::clone(item))
    }

    fn each_back(self, mut body: impl FnMut(T)) {
        self.iter.each_back(|item| body(T::clone(item)))
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Cloned<I> {}

#[derive(Clone)]
pub struct Enumerate<I> {
    iter: I,
    next: usize,
}

impl<I: Iterator> Iterator for Enumerate<I> {
    type Item = (usize, I::Item);
    const ACCESS: u8 = I::ACCESS;

    fn next(&mut self) -> Option<Self::Item> {
        self.iter.next().map(|item| {
            self.next += 1;
            (self.next - 1, item)
        })
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        self.iter.nth(n).map(|item| {
            self.next += n + 1;
            (self.next - 1, item)
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }

    fn items(&self) -> usize {
        self.iter.items()
    }

    fn item_at(&mut self, index: usize) -> Self::Item {
        (self.next + index, self.iter.item_at(index))
    }

    fn each(self, mut body: impl FnMut(Self::Item)) {
        if I::ACCESS != ONE_BY_ONE {
            return by_index(self, body);
        }
        let mut index = self.next;
        self.iter.each(|item| {
            body((index, item));
            index += 1;
        })
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Enumerate<I> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.iter.next_back().map(|item| (self.next + self.iter.len(), item))
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.iter.nth_back(n).map(|item| (self.next + self.iter.len(), item))
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Enumerate<I> {}

#[derive(Clone)]
pub struct Rev<I> {
    iter: I,
}

impl<I: DoubleEndedIterator> Iterator for Rev<I> {
    type Item = I::Item;
    const ACCESS: u8 = if I::ACCESS == ANY_ORDER { ANY_ORDER } else { ONE_BY_ONE };

    fn next(&mut self) -> Option<I::Item> {
        self.iter.next_back()
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        self.iter.nth_back(n)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }

    fn items(&self) -> usize {
        self.iter.items()
    }

    fn item_at(&mut self, index: usize) -> I::Item {
        self.iter.item_at(self.items() - 1 - index)
    }

    fn each(self, body: impl FnMut(I::Item)) {
        self.iter.each_back(body)
    }

    fn each_step(self, step: usize, body: impl FnMut(I::Item)) {
        self.iter.each_step_back(step, body)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Rev<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.iter.next()
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        self.iter.nth(n)
    }

    fn each_back(self, body: impl FnMut(I::Item)) {
        self.iter.each(body)
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> ExactSizeIterator for Rev<I> {}

#[derive(Clone)]
pub struct Fuse<I> {
    iter: I,
    has_ended: bool,
}

impl<I: Iterator> Fuse<I> {
    fn unless_ended(&mut self, take: impl FnOnce(&mut I) -> Option<I::Item>) -> Option<I::Item> {
        let item = if self.has_ended { None } else { take(&mut self.iter) };
        self.has_ended = item.is_none();
        item
    }
}

impl<I: Iterator> Iterator for Fuse<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        self.unless_ended(I::next)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.has_ended { exactly(0) } else { self.iter.size_hint() }
    }

    fn each(self, body: impl FnMut(I::Item)) {
        if !self.has_ended {
            self.iter.each(body)
        }
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Fuse<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.unless_ended(I::next_back)
    }

    fn each_back(self, body: impl FnMut(I::Item)) {
        if !self.has_ended {
            self.iter.each_back(body)
        }
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Fuse<I> {}

#[derive(Clone)]
pub struct Peekable<I: Iterator> {
    iter: I,
    peeked: Option<Option<I::Item>>,
}

impl<I: Iterator> Peekable<I> {
    pub fn peek(&mut self) -> Option<&I::Item> {
        self.peek_mut().map(|item| &*item)
    }

    pub fn peek_mut(&mut self) -> Option<&mut I::Item> {
        if self.peeked.is_none() {
            self.peeked = Some(self.iter.next());
        }
        self.peeked.as_mut().and_then(Option::as_mut)
    }

    pub fn next_if(&mut self, test: impl FnOnce(&I::Item) -> bool) -> Option<I::Item> {
        if self.peek().is_some_and(test) { self.peeked.take().flatten() } else { None }
    }

    pub fn next_if_eq<T>(&mut self, expected: &T) -> Option<I::Item>
    where
        I::Item: PartialEq<T>,
    {
        self.next_if(|item| *item == *expected)
    }
}

impl<I: Iterator> Iterator for Peekable<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        self.peeked.take().unwrap_or_else(|| self.iter.next())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match self.peeked {
            Some(None) => exactly(0),
            _ => added(self.iter.size_hint(), exactly(self.peeked.is_some() as usize)),
        }
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Peekable<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if let Some(None) = self.peeked {
            return None;
        }
        self.iter.next_back().or_else(|| self.peeked.as_mut().and_then(Option::take))
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Peekable<I> {}
