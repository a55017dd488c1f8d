//! The ranges of `core::ops`.

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Range<T> {
    pub start: T,
    pub end: T,
}

#[derive(Clone, PartialEq, Eq)]
pub struct RangeInclusive<T> {
    start: T,
    end: T,
    is_spent: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub struct RangeFrom<T> {
    pub start: T,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RangeTo<T> {
    pub end: T,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RangeToInclusive<T> {
    pub end: T,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct RangeFull;

impl<T: PartialOrd> Range<T> {
    pub fn contains(&self, item: &T) -> bool {
        self.start <= *item && *item < self.end
    }

    pub fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

impl<T> RangeInclusive<T> {
    pub fn new(start: T, end: T) -> Self {
        start..=end
    }

    pub fn start(&self) -> &T {
        &self.start
    }

    pub fn end(&self) -> &T {
        &self.end
    }

    pub fn into_inner(self) -> (T, T) {
        (self.start, self.end)
    }
}

impl<T: PartialOrd> RangeInclusive<T> {
    pub fn contains(&self, item: &T) -> bool {
        self.start <= *item && if self.is_spent { *item < self.end } else { *item <= self.end }
    }

    pub fn is_empty(&self) -> bool {
        !(self.start <= self.end && !self.is_spent)
    }
}

impl<T: PartialOrd> RangeFrom<T> {
    pub fn contains(&self, item: &T) -> bool {
        self.start <= *item
    }
}

impl<T: PartialOrd> RangeTo<T> {
    pub fn contains(&self, item: &T) -> bool {
        *item < self.end
    }
}

impl<T: PartialOrd> RangeToInclusive<T> {
    pub fn contains(&self, item: &T) -> bool {
        *item <= self.end
    }
}

/// What a range can go through.
trait Step: Primitive {
    /// Its width, if it is an integer that a loop can count in.
    const COUNTS: u32;
    /// The steps from `self` up to `end`, which is not below it, or `usize::MAX` if there are more.
    fn distance(self, end: Self) -> usize;
    fn forward(self, steps: usize) -> Self;
    fn backward(self, steps: usize) -> Self;
}

impl<T: Number> Step for T {
    const COUNTS: u32 = if T::BITS <= 64 { T::BITS } else { 0 };
    fn distance(self, end: T) -> usize {
        span(end - self)
    }

    fn forward(self, steps: usize) -> T {
        self + steps as T
    }

    fn backward(self, steps: usize) -> T {
        self - steps as T
    }
}

fn span<T: Integer>(difference: T) -> usize {
    let steps = difference as T::Unsigned;
    if T::BITS > 64 && steps >> 64 != 0 { usize::MAX } else { steps as usize }
}

impl<T: Step> Iterator for Range<T> {
    type Item = T;
    const ACCESS: u8 = if T::COUNTS > 0 { ANY_ORDER } else { ONE_BY_ONE };

    fn next(&mut self) -> Option<T> {
        let item = self.start;
        if item < self.end {
            self.start = item.forward(1);
            Some(item)
        } else {
            None
        }
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        if n < self.items() {
            let item = self.start.forward(n);
            self.start = item.forward(1);
            Some(item)
        } else {
            self.start = self.end;
            None
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.items())
    }

    fn items(&self) -> usize {
        if self.start < self.end { self.start.distance(self.end) } else { 0 }
    }

    fn item_at(&mut self, index: usize) -> T {
        self.start.forward(index)
    }

    fn each(self, body: impl FnMut(T)) {
        if T::COUNTS > 0 { count(self.start, self.end, body) } else { one_by_one(self, body) }
    }

    fn each_step(self, step: usize, body: impl FnMut(T)) {
        if T::COUNTS > 0 {
            count_by(self.start, self.end, step, body)
        } else {
            step_by_step(self, step, body)
        }
    }
}

impl<T: Step> DoubleEndedIterator for Range<T> {
    fn next_back(&mut self) -> Option<T> {
        if self.start < self.end {
            self.end = self.end.backward(1);
            Some(self.end)
        } else {
            None
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<T> {
        if n < self.items() {
            self.end = self.end.backward(n + 1);
            Some(self.end)
        } else {
            self.end = self.start;
            None
        }
    }
}

impl<T: Step> ExactSizeIterator for Range<T> {}

impl<T: Step> RangeInclusive<T> {
    fn steps(&self, step: usize) -> usize {
        let last = self.start.distance(self.end) / step;
        if self.has_items() { last.saturating_add(1) } else { 0 }
    }

    fn has_items(&self) -> bool {
        self.start <= self.end && !self.is_spent
    }

    /// Whether the end is known, so that it can be written as a range that leaves its end out.
    fn is_short(&self) -> bool {
        T::COUNTS > 0
            && is_literal(self.end)
            && is_literal(self.is_spent)
            && self.end.forward(1) > self.end
            && !self.is_spent
    }
}

impl<T: Step> Iterator for RangeInclusive<T> {
    type Item = T;
    // It may have 2^64 items, one more than a count can hold.
    const ACCESS: u8 = if T::COUNTS == 0 {
        ONE_BY_ONE
    } else if T::COUNTS < 64 {
        ANY_ORDER
    } else {
        IN_ORDER
    };

    fn next(&mut self) -> Option<T> {
        self.nth(0)
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        if !self.has_items() {
            return None;
        }
        let last = self.start.distance(self.end);
        let item = self.start.forward(n);
        (self.start, self.is_spent) =
            if n < last { (item.forward(1), false) } else { (self.end, true) };
        if n <= last { Some(item) } else { None }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let last = self.start.distance(self.end);
        if self.has_items() { (last.saturating_add(1), last.checked_add(1)) } else { exactly(0) }
    }

    fn items(&self) -> usize {
        if self.has_items() { self.start.distance(self.end).saturating_add(1) } else { 0 }
    }

    fn item_at(&mut self, index: usize) -> T {
        self.start.forward(index)
    }

    fn each(self, mut body: impl FnMut(T)) {
        if self.is_short() {
            count(self.start, self.end.forward(1), body)
        } else if T::COUNTS > 0 {
            count(0, self.items(), |index| body(self.start.forward(index)))
        } else {
            one_by_one(self, body)
        }
    }

    fn each_step(self, step: usize, mut body: impl FnMut(T)) {
        if self.is_short() {
            count_by(self.start, self.end.forward(1), step, body)
        } else if T::COUNTS > 0 {
            count(0, self.steps(step), |index: usize| body(self.start.forward(index * step)))
        } else {
            step_by_step(self, step, body)
        }
    }
}

impl<T: Step> DoubleEndedIterator for RangeInclusive<T> {
    fn next_back(&mut self) -> Option<T> {
        self.nth_back(0)
    }

    fn nth_back(&mut self, n: usize) -> Option<T> {
        if !self.has_items() {
            return None;
        }
        let last = self.start.distance(self.end);
        let item = self.end.backward(n);
        (self.end, self.is_spent) =
            if n < last { (item.backward(1), false) } else { (self.start, true) };
        if n <= last { Some(item) } else { None }
    }

    fn each_back(self, mut body: impl FnMut(T)) {
        if T::COUNTS > 0 {
            count(0, self.items(), |index| body(self.end.backward(index)))
        } else {
            one_by_one(Rev { iter: self }, body)
        }
    }

    fn each_step_back(self, step: usize, mut body: impl FnMut(T)) {
        if T::COUNTS > 0 {
            count(0, self.steps(step), |index: usize| body(self.end.backward(index * step)))
        } else {
            step_by_step(Rev { iter: self }, step, body)
        }
    }
}

impl<T: Step> ExactSizeIterator for RangeInclusive<T> {}

impl<T: Step> Iterator for RangeFrom<T> {
    type Item = T;
    const ACCESS: u8 = if T::COUNTS > 0 { IN_ORDER } else { ONE_BY_ONE };

    fn next(&mut self) -> Option<T> {
        self.nth(0)
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        let item = self.start.forward(n);
        self.start = item.forward(1);
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }

    fn items(&self) -> usize {
        usize::MAX
    }

    fn item_at(&mut self, index: usize) -> T {
        self.start.forward(index)
    }
}
