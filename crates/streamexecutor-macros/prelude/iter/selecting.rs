//! The adapters that leave items out.

fn at_most(hint: (usize, Option<usize>)) -> (usize, Option<usize>) {
    (0, hint.1)
}

#[derive(Clone)]
pub struct Filter<I, P> {
    iter: I,
    test: P,
}

impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for Filter<I, P> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        self.iter.find(&mut self.test)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        at_most(self.iter.size_hint())
    }

    fn each(self, mut body: impl FnMut(I::Item)) {
        let mut test = self.test;
        self.iter.each(|item| {
            if test(&item) {
                body(item)
            }
        })
    }

    fn count(self) -> usize {
        let mut test = self.test;
        self.iter.fold(0, |n, item| n + test(&item) as usize)
    }
}

impl<I: DoubleEndedIterator, P: FnMut(&I::Item) -> bool> DoubleEndedIterator for Filter<I, P> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.iter.rfind(&mut self.test)
    }

    fn each_back(self, body: impl FnMut(I::Item)) {
        self.iter.rev().filter(self.test).each(body)
    }
}

#[derive(Clone)]
pub struct FilterMap<I, F> {
    iter: I,
    f: F,
}

impl<I: Iterator, B, F: FnMut(I::Item) -> Option<B>> Iterator for FilterMap<I, F> {
    type Item = B;
    fn next(&mut self) -> Option<B> {
        self.iter.find_map(&mut self.f)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        at_most(self.iter.size_hint())
    }

    fn each(self, mut body: impl FnMut(B)) {
        let mut f = self.f;
        self.iter.each(|item| {
            if let Some(kept) = f(item) {
                body(kept)
            }
        })
    }
}

impl<I: DoubleEndedIterator, B, F: FnMut(I::Item) -> Option<B>> DoubleEndedIterator
    for FilterMap<I, F>
{
    fn next_back(&mut self) -> Option<B> {
        self.iter.by_ref().rev().find_map(&mut self.f)
    }

    fn each_back(self, body: impl FnMut(B)) {
        self.iter.rev().filter_map(self.f).each(body)
    }
}

#[derive(Clone)]
pub struct SkipWhile<I, P> {
    iter: I,
    test: P,
    has_begun: bool,
}

impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for SkipWhile<I, P> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        self.iter.find(|item| {
            self.has_begun = self.has_begun || !(self.test)(item);
            self.has_begun
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        at_most(self.iter.size_hint())
    }

    fn each(self, mut body: impl FnMut(I::Item)) {
        let (mut test, mut has_begun) = (self.test, self.has_begun);
        for item in self.iter {
            has_begun = has_begun || !test(&item);
            if has_begun {
                body(item);
            }
        }
    }
}

#[derive(Clone)]
pub struct TakeWhile<I, P> {
    iter: I,
    test: P,
    has_ended: bool,
}

impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for TakeWhile<I, P> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        if self.has_ended {
            return None;
        }
        self.iter.next().filter(|item| {
            self.has_ended = !(self.test)(item);
            !self.has_ended
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.has_ended { exactly(0) } else { at_most(self.iter.size_hint()) }
    }

    fn each(self, mut body: impl FnMut(I::Item)) {
        let mut test = self.test;
        if !self.has_ended {
            for item in self.iter {
                if !test(&item) {
                    break;
                }
                body(item);
            }
        }
    }
}

#[derive(Clone)]
pub struct MapWhile<I, F> {
    iter: I,
    f: F,
}

impl<I: Iterator, B, F: FnMut(I::Item) -> Option<B>> Iterator for MapWhile<I, F> {
    type Item = B;
    fn next(&mut self) -> Option<B> {
        self.iter.next().and_then(&mut self.f)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        at_most(self.iter.size_hint())
    }

    fn each(self, mut body: impl FnMut(B)) {
        let mut f = self.f;
        for item in self.iter {
            let Some(mapped) = f(item) else { break };
            body(mapped);
        }
    }
}

#[derive(Clone)]
pub struct Scan<I, S, F> {
    iter: I,
    state: S,
    f: F,
}

impl<I: Iterator, S, B, F: FnMut(&mut S, I::Item) -> Option<B>> Iterator for Scan<I, S, F> {
    type Item = B;
    fn next(&mut self) -> Option<B> {
        self.iter.next().and_then(|item| (self.f)(&mut self.state, item))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        at_most(self.iter.size_hint())
    }

    fn each(self, body: impl FnMut(B)) {
        let (mut state, mut f) = (self.state, self.f);
        self.iter.map_while(|item| f(&mut state, item)).each(body)
    }
}

#[derive(Clone)]
pub struct Skip<I> {
    iter: I,
    n: usize,
}

impl<I: Iterator> Iterator for Skip<I> {
    type Item = I::Item;
    const ACCESS: u8 = if I::ACCESS == ANY_ORDER { ANY_ORDER } else { ONE_BY_ONE };

    fn next(&mut self) -> Option<I::Item> {
        self.iter.nth(take(&mut self.n))
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        let (total, overflowed) = take(&mut self.n).overflowing_add(n);
        if overflowed {
            self.iter.nth(usize::MAX)?;
        }
        self.iter.nth(total)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (least, most) = self.iter.size_hint();
        (least.saturating_sub(self.n), most.map(|most| most.saturating_sub(self.n)))
    }

    fn items(&self) -> usize {
        self.iter.items().saturating_sub(self.n)
    }

    fn item_at(&mut self, index: usize) -> I::Item {
        self.iter.item_at(index + self.n)
    }

    fn each(self, body: impl FnMut(I::Item)) {
        if I::ACCESS == ANY_ORDER {
            by_index(self, body)
        } else if let Some(rest) = skipped(self.iter, self.n) {
            rest.each(body)
        }
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Skip<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if self.len() > 0 { self.iter.next_back() } else { None }
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        let len = self.len();
        if len > 0 { self.iter.nth_back(n.min(len - 1)).filter(|_| n < len) } else { None }
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Skip<I> {}

#[derive(Clone)]
pub struct Take<I> {
    iter: I,
    n: usize,
}

impl<I: Iterator> Iterator for Take<I> {
    type Item = I::Item;
    const ACCESS: u8 = I::ACCESS;

    fn next(&mut self) -> Option<I::Item> {
        if self.n > 0 {
            self.n -= 1;
            self.iter.next()
        } else {
            None
        }
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        let limit = self.n;
        self.n = limit.saturating_sub(n).saturating_sub(1);
        if limit > 0 { self.iter.nth(n.min(limit - 1)).filter(|_| n < limit) } else { None }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        lesser(self.iter.size_hint(), exactly(self.n))
    }

    fn items(&self) -> usize {
        self.iter.items().min(self.n)
    }

    fn item_at(&mut self, index: usize) -> I::Item {
        self.iter.item_at(index)
    }

    fn each(self, mut body: impl FnMut(I::Item)) {
        if I::ACCESS != ONE_BY_ONE {
            return by_index(self, body);
        }
        let mut left = self.n;
        if left > 0 {
            for item in self.iter {
                body(item);
                if left <= 1 {
                    break;
                }
                left -= 1;
            }
        }
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Take<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if self.n > 0 { self.nth_back(0) } else { None }
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        let (len, fits) = (self.iter.len(), n < self.n);
        // Asking for too much empties the inner iterator.
        let dropped = if fits { len.saturating_sub(self.n) + n } else { len.saturating_sub(1) };
        if fits {
            self.n -= n + 1;
        }
        if fits || len > 0 { self.iter.nth_back(dropped).filter(|_| fits) } else { None }
    }
}

impl<I: Iterator> ExactSizeIterator for Take<I> {}

#[derive(Clone)]
pub struct StepBy<I> {
    iter: I,
    step: usize,
    is_first: bool,
}

impl<I> StepBy<I> {
    /// The items of the inner iterator that come before the next one.
    fn gap(&self) -> usize {
        if self.is_first { 0 } else { self.step - 1 }
    }

    /// How many it gives of so many.
    fn among(&self, len: usize) -> usize {
        if len > self.gap() { (len - self.gap() - 1) / self.step + 1 } else { 0 }
    }
}

impl<I: Iterator> Iterator for StepBy<I> {
    type Item = I::Item;
    const ACCESS: u8 = if I::ACCESS == ANY_ORDER { ANY_ORDER } else { ONE_BY_ONE };

    fn next(&mut self) -> Option<I::Item> {
        let gap = self.gap();
        self.is_first = false;
        self.iter.nth(gap)
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        let gap = n.saturating_mul(self.step).saturating_add(self.gap());
        self.is_first = false;
        self.iter.nth(gap)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (least, most) = self.iter.size_hint();
        (self.among(least), most.map(|most| self.among(most)))
    }

    fn items(&self) -> usize {
        self.among(self.iter.items())
    }

    fn item_at(&mut self, index: usize) -> I::Item {
        self.iter.item_at(self.gap() + index * self.step)
    }

    fn each(self, body: impl FnMut(I::Item)) {
        let rest = if self.is_first { Some(self.iter) } else { skipped(self.iter, self.step - 1) };
        if let Some(rest) = rest {
            rest.each_step(self.step, body)
        }
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.nth_back(0)
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        // The items that follow the last one which it gives.
        let rest = self.iter.len() % self.step;
        let tail = if !self.is_first {
            rest
        } else if rest == 0 {
            self.step - 1
        } else {
            rest - 1
        };
        self.iter.nth_back(if is_literal(n) && n == 0 {
            tail
        } else {
            n.saturating_mul(self.step).saturating_add(tail)
        })
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> {}
