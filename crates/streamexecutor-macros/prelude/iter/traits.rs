//! The traits of `core::iter`.
//!
//! A `for` loop hands its body to `each`, which a `break` or a `return` in that body leaves too. So an
//! iterator that is used up needs no `Option` and no state, and becomes the loop that one would write.

/// How an iterator's items can be had: only from `next`.
const ONE_BY_ONE: u8 = 0;
/// From `item_at` too, for each index from zero in turn. `items` may be `usize::MAX` for more.
const IN_ORDER: u8 = 1;
/// For any index below `items`, since getting one has no effect.
const ANY_ORDER: u8 = 2;

pub trait Iterator {
    type Item;

    #[doc(hidden)]
    const ACCESS: u8 = ONE_BY_ONE;

    fn next(&mut self) -> Option<Self::Item>;
    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, None)
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        let mut left = n;
        loop {
            let item = self.next();
            if left == 0 || item.is_none() {
                return item;
            }
            left -= 1;
        }
    }

    #[doc(hidden)]
    fn items(&self) -> usize {
        unreachable!()
    }

    #[doc(hidden)]
    fn item_at(&mut self, _: usize) -> Self::Item {
        unreachable!()
    }

    #[doc(hidden)]
    fn each(self, body: impl FnMut(Self::Item)) {
        if Self::ACCESS == ONE_BY_ONE { one_by_one(self, body) } else { by_index(self, body) }
    }

    /// Calls `body` for the first item, and for every `step`th after it.
    #[doc(hidden)]
    fn each_step(self, step: usize, body: impl FnMut(Self::Item)) {
        in_steps(self, step, body)
    }

    fn by_ref(&mut self) -> &mut Self {
        self
    }

    fn map<B, F: FnMut(Self::Item) -> B>(self, f: F) -> Map<Self, F> {
        Map { iter: self, f }
    }

    fn inspect<F: FnMut(&Self::Item)>(self, f: F) -> Inspect<Self, F> {
        Inspect { iter: self, f }
    }

    fn copied<T>(self) -> Copied<Self>
    where
        Self: Iterator<Item = &T>,
    {
        Copied { iter: self }
    }

    fn cloned<T>(self) -> Cloned<Self>
    where
        Self: Iterator<Item = &T>,
    {
        Cloned { iter: self }
    }

    fn enumerate(self) -> Enumerate<Self> {
        Enumerate { iter: self, next: 0 }
    }

    fn rev(self) -> Rev<Self> {
        Rev { iter: self }
    }

    fn scan<S, B, F: FnMut(&mut S, Self::Item) -> Option<B>>(
        self,
        state: S,
        f: F,
    ) -> Scan<Self, S, F> {
        Scan { iter: self, state, f }
    }

    fn filter<P: FnMut(&Self::Item) -> bool>(self, test: P) -> Filter<Self, P> {
        Filter { iter: self, test }
    }

    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> FilterMap<Self, F> {
        FilterMap { iter: self, f }
    }

    fn skip(self, n: usize) -> Skip<Self> {
        Skip { iter: self, n }
    }

    fn take(self, n: usize) -> Take<Self> {
        Take { iter: self, n }
    }

    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0);
        StepBy { iter: self, step, is_first: true }
    }

    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, test: P) -> SkipWhile<Self, P> {
        SkipWhile { iter: self, test, has_begun: false }
    }

    fn take_while<P: FnMut(&Self::Item) -> bool>(self, test: P) -> TakeWhile<Self, P> {
        TakeWhile { iter: self, test, has_ended: false }
    }

    fn map_while<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> MapWhile<Self, F> {
        MapWhile { iter: self, f }
    }

    fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> {
        Zip { a: self, b: other.into_iter() }
    }

    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter> {
        Chain { a: self.fuse(), b: other.into_iter().fuse() }
    }

    fn flatten(self) -> Flatten<Self>
    where
        Self::Item: IntoIterator,
    {
        Flatten(Nested::new(self))
    }

    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(self, f: F) -> FlatMap<Self, U, F> {
        FlatMap(Nested::new(self.map(f)))
    }

    fn cycle(self) -> Cycle<Self>
    where
        Self: Clone,
    {
        Cycle { whole: self.clone(), iter: self }
    }

    fn fuse(self) -> Fuse<Self> {
        Fuse { iter: self, has_ended: false }
    }

    fn peekable(self) -> Peekable<Self> {
        Peekable { iter: self, peeked: None }
    }

    fn for_each<F: FnMut(Self::Item)>(self, f: F) {
        self.each(f)
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut so_far: B, mut f: F) -> B {
        self.each(|item| so_far = f(so_far, item));
        so_far
    }

    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(
        mut self,
        f: F,
    ) -> Option<Self::Item> {
        self.next().map(|first| self.fold(first, f))
    }

    fn count(self) -> usize {
        if Self::ACCESS == ANY_ORDER { self.items() } else { self.fold(0, |n, _| n + 1) }
    }

    fn last(mut self) -> Option<Self::Item> {
        if Self::ACCESS == ANY_ORDER {
            self.items().checked_sub(1).map(|last| self.item_at(last))
        } else {
            self.fold(None, |_, item| Some(item))
        }
    }

    fn sum<S: Sum<Self::Item>>(self) -> S {
        S::sum(self)
    }

    fn product<P: Product<Self::Item>>(self) -> P {
        P::product(self)
    }

    fn collect<B: FromIterator<Self::Item>>(self) -> B {
        B::from_iter(self)
    }

    fn partition<B: Default + Extend<Self::Item>, F: FnMut(&Self::Item) -> bool>(
        self,
        mut test: F,
    ) -> (B, B) {
        let (mut yes, mut no) = (B::default(), B::default());
        self.each(|item| if test(&item) { yes.extend(Some(item)) } else { no.extend(Some(item)) });
        (yes, no)
    }

    fn unzip<A, B, X: Default + Extend<A>, Y: Default + Extend<B>>(self) -> (X, Y)
    where
        Self: Iterator<Item = (A, B)>,
    {
        self.collect()
    }

    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        if is_primitive::<Self::Item>() { self.reduce(Ord::min) } else { self.min_by(Ord::cmp) }
    }

    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        if is_primitive::<Self::Item>() { self.reduce(Ord::max) } else { self.max_by(Ord::cmp) }
    }

    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut compare: F,
    ) -> Option<Self::Item> {
        self.reduce(|a, b| min_by(a, b, &mut compare))
    }

    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut compare: F,
    ) -> Option<Self::Item> {
        self.reduce(|a, b| max_by(a, b, &mut compare))
    }

    fn min_by_key<B: Ord, F: FnMut(&Self::Item) -> B>(self, mut key: F) -> Option<Self::Item> {
        self.map(|item| (key(&item), item)).min_by(|a, b| a.0.cmp(&b.0)).map(|(_, item)| item)
    }

    fn max_by_key<B: Ord, F: FnMut(&Self::Item) -> B>(self, mut key: F) -> Option<Self::Item> {
        self.map(|item| (key(&item), item)).max_by(|a, b| a.0.cmp(&b.0)).map(|(_, item)| item)
    }

    #[lends]
    fn try_fold<B, F: FnMut(B, Self::Item) -> R, R: Try<Output = B>>(
        self,
        mut so_far: B,
        mut f: F,
    ) -> R {
        for item in self {
            match f(so_far, item).split() {
                Ok(next) => so_far = next,
                Err(end) => return end,
            }
        }
        R::wrap(so_far)
    }

    #[lends]
    fn try_for_each<F: FnMut(Self::Item) -> R, R: Try<Output = ()>>(self, mut f: F) -> R {
        for item in self {
            if let Err(end) = f(item).split() {
                return end;
            }
        }
        R::wrap(())
    }

    #[lends]
    fn any<F: FnMut(Self::Item) -> bool>(self, mut test: F) -> bool {
        for item in self {
            if test(item) {
                return true;
            }
        }
        false
    }

    #[lends]
    fn all<F: FnMut(Self::Item) -> bool>(self, mut test: F) -> bool {
        for item in self {
            if !test(item) {
                return false;
            }
        }
        true
    }

    #[lends]
    fn find<P: FnMut(&Self::Item) -> bool>(self, mut test: P) -> Option<Self::Item> {
        for item in self {
            if test(&item) {
                return Some(item);
            }
        }
        None
    }

    #[lends]
    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(self, mut f: F) -> Option<B> {
        for item in self {
            if let Some(found) = f(item) {
                return Some(found);
            }
        }
        None
    }

    #[lends]
    fn position<P: FnMut(Self::Item) -> bool>(self, mut test: P) -> Option<usize> {
        for (index, item) in self.enumerate() {
            if test(item) {
                return Some(index);
            }
        }
        None
    }

    #[lends]
    fn rposition<P: FnMut(Self::Item) -> bool>(self, mut test: P) -> Option<usize>
    where
        Self: DoubleEndedIterator + ExactSizeIterator,
    {
        for (index, item) in self.enumerate().rev() {
            if test(item) {
                return Some(index);
            }
        }
        None
    }

    fn cmp<I: IntoIterator<Item = Self::Item>>(self, other: I) -> Ordering
    where
        Self::Item: Ord,
    {
        first_difference(self, other.into_iter(), |a, b| Some(a.cmp(&b))).unwrap_or(Ordering::Equal)
    }

    fn partial_cmp<I: IntoIterator>(self, other: I) -> Option<Ordering>
    where
        Self::Item: PartialOrd<I::Item>,
    {
        first_difference(self, other.into_iter(), |a, b| a.partial_cmp(&b))
    }

    fn eq<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialEq<I::Item>,
    {
        first_difference(self, other.into_iter(), |a, b| (a == b).then_some(Ordering::Equal))
            .is_some_and(Ordering::is_eq)
    }

    fn ne<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialEq<I::Item>,
    {
        !self.eq(other)
    }

    fn lt<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialOrd<I::Item>,
    {
        self.partial_cmp(other).is_some_and(Ordering::is_lt)
    }

    fn le<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialOrd<I::Item>,
    {
        self.partial_cmp(other).is_some_and(Ordering::is_le)
    }

    fn gt<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialOrd<I::Item>,
    {
        self.partial_cmp(other).is_some_and(Ordering::is_gt)
    }

    fn ge<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialOrd<I::Item>,
    {
        self.partial_cmp(other).is_some_and(Ordering::is_ge)
    }

    fn is_sorted(self) -> bool
    where
        Self::Item: PartialOrd,
    {
        self.is_sorted_by(|a, b| *a <= *b)
    }

    fn is_sorted_by_key<F: FnMut(Self::Item) -> K, K: PartialOrd>(self, key: F) -> bool {
        self.map(key).is_sorted()
    }

    fn is_sorted_by<F: FnMut(&Self::Item, &Self::Item) -> bool>(mut self, mut in_order: F) -> bool {
        let Some(mut last) = self.next() else { return true };
        for item in self {
            if !in_order(&last, &item) {
                return false;
            }
            last = item;
        }
        true
    }
}

pub trait DoubleEndedIterator: Iterator {
    fn next_back(&mut self) -> Option<Self::Item>;
    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        let mut left = n;
        loop {
            let item = self.next_back();
            if left == 0 || item.is_none() {
                return item;
            }
            left -= 1;
        }
    }

    #[doc(hidden)]
    fn each_back(self, body: impl FnMut(Self::Item)) {
        if Self::ACCESS == ANY_ORDER {
            by_index(self.rev(), body)
        } else {
            one_by_one(self.rev(), body)
        }
    }

    #[doc(hidden)]
    fn each_step_back(self, step: usize, body: impl FnMut(Self::Item)) {
        in_steps(self.rev(), step, body)
    }

    fn rfold<B, F: FnMut(B, Self::Item) -> B>(self, first: B, f: F) -> B {
        self.rev().fold(first, f)
    }

    #[lends]
    fn try_rfold<B, F: FnMut(B, Self::Item) -> R, R: Try<Output = B>>(self, first: B, f: F) -> R {
        self.rev().try_fold(first, f)
    }

    #[lends]
    fn rfind<P: FnMut(&Self::Item) -> bool>(self, test: P) -> Option<Self::Item> {
        self.rev().find(test)
    }
}

pub trait ExactSizeIterator: Iterator {
    fn len(&self) -> usize {
        self.size_hint().0
    }
}

pub trait FusedIterator: Iterator {}

pub trait IntoIterator {
    type Item;
    type IntoIter: Iterator<Item = Self::Item>;
    fn into_iter(self) -> Self::IntoIter;
}

impl<I: Iterator> IntoIterator for I {
    type Item = I::Item;
    type IntoIter = I;
    fn into_iter(self) -> I {
        self
    }
}

impl<I: Iterator> Iterator for &mut I {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        I::next(*self)
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        I::nth(*self, n)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        I::size_hint(*self)
    }

    // `self.items()` arrives here from a method that takes `&mut self`.
    fn items(&self) -> usize {
        I::items(*self)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for &mut I {
    fn next_back(&mut self) -> Option<I::Item> {
        I::next_back(*self)
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        I::nth_back(*self, n)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for &mut I {
    fn len(&self) -> usize {
        I::len(*self)
    }
}
