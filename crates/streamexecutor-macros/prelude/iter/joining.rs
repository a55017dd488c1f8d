//! The adapters that join iterators.

fn lesser(a: (usize, Option<usize>), b: (usize, Option<usize>)) -> (usize, Option<usize>) {
    (a.0.min(b.0), a.1.zip(b.1).map(|(a, b)| a.min(b)).or(a.1).or(b.1))
}

fn added(a: (usize, Option<usize>), b: (usize, Option<usize>)) -> (usize, Option<usize>) {
    (a.0.saturating_add(b.0), a.1.zip(b.1).and_then(|(a, b)| a.checked_add(b)))
}

pub fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> {
    a.into_iter().zip(b)
}

pub fn chain<A: IntoIterator, B: IntoIterator<Item = A::Item>>(
    a: A,
    b: B,
) -> Chain<A::IntoIter, B::IntoIter> {
    a.into_iter().chain(b)
}

#[derive(Clone)]
pub struct Zip<A, B> {
    a: A,
    b: B,
}

impl<A: Iterator, B: Iterator> Iterator for Zip<A, B> {
    type Item = (A::Item, B::Item);
    const ACCESS: u8 = if A::ACCESS < B::ACCESS { A::ACCESS } else { B::ACCESS };

    fn next(&mut self) -> Option<Self::Item> {
        Some((self.a.next()?, self.b.next()?))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        lesser(self.a.size_hint(), self.b.size_hint())
    }

    fn items(&self) -> usize {
        self.a.items().min(self.b.items())
    }

    fn item_at(&mut self, index: usize) -> Self::Item {
        (self.a.item_at(index), self.b.item_at(index))
    }

    fn each(self, mut body: impl FnMut(Self::Item)) {
        if Self::ACCESS != ONE_BY_ONE {
            return by_index(self, body);
        }
        let mut b = self.b;
        for first in self.a {
            let Some(second) = b.next() else { break };
            body((first, second));
        }
    }
}

impl<A, B> DoubleEndedIterator for Zip<A, B>
where
    A: DoubleEndedIterator + ExactSizeIterator,
    B: DoubleEndedIterator + ExactSizeIterator,
{
    fn next_back(&mut self) -> Option<Self::Item> {
        // Each side first drops what the other has no partner for.
        let (in_a, in_b) = (self.a.len(), self.b.len());
        let (mut surplus_a, mut surplus_b) = (in_a.saturating_sub(in_b), in_b.saturating_sub(in_a));
        let (mut a, mut b);
        loop {
            a = self.a.next_back();
            if surplus_a == 0 {
                break;
            }
            surplus_a -= 1;
        }
        loop {
            b = self.b.next_back();
            if surplus_b == 0 {
                break;
            }
            surplus_b -= 1;
        }
        a.zip(b)
    }
}

impl<A: ExactSizeIterator, B: ExactSizeIterator> ExactSizeIterator for Zip<A, B> {}

#[derive(Clone)]
pub struct Chain<A, B> {
    a: Fuse<A>,
    b: Fuse<B>,
}

impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for Chain<A, B> {
    type Item = A::Item;
    fn next(&mut self) -> Option<A::Item> {
        self.a.next().or_else(|| if self.b.has_ended { None } else { self.b.iter.next() })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        added(self.a.size_hint(), self.b.size_hint())
    }

    fn each(self, mut body: impl FnMut(A::Item)) {
        self.a.each(&mut body);
        self.b.each(body)
    }
}

impl<A: DoubleEndedIterator, B: DoubleEndedIterator<Item = A::Item>> DoubleEndedIterator
    for Chain<A, B>
{
    fn next_back(&mut self) -> Option<A::Item> {
        self.b.next_back().or_else(|| if self.a.has_ended { None } else { self.a.iter.next_back() })
    }

    fn each_back(self, mut body: impl FnMut(A::Item)) {
        self.b.each_back(&mut body);
        self.a.each_back(body)
    }
}

#[derive(Clone)]
pub struct Cycle<I> {
    whole: I,
    iter: I,
}

impl<I: Iterator + Clone> Iterator for Cycle<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        self.iter.next().or_else(|| {
            self.iter = self.whole.clone();
            self.iter.next()
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match self.whole.size_hint() {
            (0, Some(0)) => exactly(0),
            (0, _) => (0, None),
            _ => (usize::MAX, None),
        }
    }
}

/// The items of an iterator's items, with the inner iterators that have been begun at each end.
#[derive(Clone)]
struct Nested<I, J> {
    iter: Fuse<I>,
    front: Option<J>,
    back: Option<J>,
}

impl<I: Iterator<Item = U>, U: IntoIterator<IntoIter = J>, J: Iterator> Nested<I, J> {
    fn new(iter: I) -> Self {
        Nested { iter: iter.fuse(), front: None, back: None }
    }

    fn next(&mut self) -> Option<J::Item> {
        loop {
            if let Some(item) = taken(&mut self.front, J::next) {
                return Some(item);
            }
            let Some(inner) = self.iter.next() else { return taken(&mut self.back, J::next) };
            self.front = Some(inner.into_iter());
        }
    }

    fn next_back(&mut self) -> Option<J::Item>
    where
        I: DoubleEndedIterator,
        J: DoubleEndedIterator,
    {
        loop {
            if let Some(item) = taken(&mut self.back, J::next_back) {
                return Some(item);
            }
            let Some(inner) = self.iter.next_back() else {
                return taken(&mut self.front, J::next_back);
            };
            self.back = Some(inner.into_iter());
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let of = |inner: &Option<J>| inner.as_ref().map_or(exactly(0), J::size_hint);
        let begun = added(of(&self.front), of(&self.back));
        if self.iter.size_hint().1 == Some(0) { begun } else { (begun.0, None) }
    }

    fn each(self, mut body: impl FnMut(J::Item)) {
        // Only one that is known to be fresh is worth loops of its own.
        if is_literal(self.front.is_none() & self.back.is_none())
            && self.front.is_none()
            && self.back.is_none()
        {
            self.iter.each(|inner| inner.into_iter().each(&mut body))
        } else {
            let mut rest = self;
            while let Some(item) = rest.next() {
                body(item);
            }
        }
    }
}

/// An item of an inner iterator, which goes once it has none.
fn taken<J, T>(inner: &mut Option<J>, take: impl FnOnce(&mut J) -> Option<T>) -> Option<T> {
    let item = inner.as_mut().and_then(take);
    if item.is_none() {
        *inner = None;
    }
    item
}

#[derive(Clone)]
pub struct Flatten<I: Iterator<Item: IntoIterator>>(Nested<I, <I::Item as IntoIterator>::IntoIter>);

impl<I: Iterator<Item = U>, U: IntoIterator> Iterator for Flatten<I> {
    type Item = U::Item;
    fn next(&mut self) -> Option<U::Item> {
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }

    fn each(self, body: impl FnMut(U::Item)) {
        self.0.each(body)
    }
}

impl<I: DoubleEndedIterator<Item = U>, U: IntoIterator> DoubleEndedIterator for Flatten<I>
where
    U::IntoIter: DoubleEndedIterator,
{
    fn next_back(&mut self) -> Option<U::Item> {
        self.0.next_back()
    }
}

pub struct FlatMap<I, U: IntoIterator, F>(Nested<Map<I, F>, U::IntoIter>);

impl<I: Clone, U: IntoIterator, F: Clone> Clone for FlatMap<I, U, F> {
    fn clone(&self) -> Self {
        FlatMap(Clone::clone(&self.0))
    }
}

impl<I: Iterator, U: IntoIterator, F: FnMut(I::Item) -> U> Iterator for FlatMap<I, U, F> {
    type Item = U::Item;
    fn next(&mut self) -> Option<U::Item> {
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }

    fn each(self, body: impl FnMut(U::Item)) {
        self.0.each(body)
    }
}

impl<I: DoubleEndedIterator, U: IntoIterator, F: FnMut(I::Item) -> U> DoubleEndedIterator
    for FlatMap<I, U, F>
where
    U::IntoIter: DoubleEndedIterator,
{
    fn next_back(&mut self) -> Option<U::Item> {
        self.0.next_back()
    }
}
