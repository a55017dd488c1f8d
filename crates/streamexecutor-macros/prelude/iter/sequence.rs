//! The two patterns that most sources of items follow.

/// Has an item for each index in a range.
trait Sequence {
    type Element;
    /// The indices that have yet to be taken.
    fn left(&self) -> &Range<usize>;
    fn at(&self, index: usize) -> Self::Element;
}

impl<S: Sequence> Iterator for S {
    type Item = S::Element;
    const ACCESS: u8 = ANY_ORDER;

    fn next(&mut self) -> Option<S::Element> {
        writable(self.left()).next().map(|index| self.at(index))
    }

    fn nth(&mut self, n: usize) -> Option<S::Element> {
        writable(self.left()).nth(n).map(|index| self.at(index))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.items())
    }

    fn items(&self) -> usize {
        self.left().end - self.left().start
    }

    fn item_at(&mut self, index: usize) -> S::Element {
        self.at(self.left().start + index)
    }

    fn each(self, mut body: impl FnMut(S::Element)) {
        count(self.left().start, self.left().end, |index| body(self.at(index)))
    }
}

impl<S: Sequence> DoubleEndedIterator for S {
    fn next_back(&mut self) -> Option<S::Element> {
        writable(self.left()).next_back().map(|index| self.at(index))
    }

    fn nth_back(&mut self, n: usize) -> Option<S::Element> {
        writable(self.left()).nth_back(n).map(|index| self.at(index))
    }
}

impl<S: Sequence> ExactSizeIterator for S {}

impl<S: Sequence> Clone for S {
    fn clone(&self) -> S {
        *self
    }
}

/// Has one item at most.
trait Single {
    type Element;
    fn held(&self) -> &Option<Self::Element>;
}

impl<S: Single> Iterator for S {
    type Item = S::Element;
    fn next(&mut self) -> Option<S::Element> {
        writable(self.held()).take()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.held().is_some() as usize)
    }

    fn each(self, mut body: impl FnMut(S::Element)) {
        if let Some(item) = *self.held() {
            body(item);
        }
    }
}

impl<S: Single> DoubleEndedIterator for S {
    fn next_back(&mut self) -> Option<S::Element> {
        self.next()
    }
}

impl<S: Single> ExactSizeIterator for S {}
