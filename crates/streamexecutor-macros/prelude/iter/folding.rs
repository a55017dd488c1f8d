//! The loops that iterators are made of, and sums and products.

fn one_by_one<I: Iterator>(mut iter: I, mut body: impl FnMut(I::Item)) {
    while let Some(item) = iter.next() {
        body(item);
    }
}

fn by_index<I: Iterator>(mut iter: I, mut body: impl FnMut(I::Item)) {
    count(0, iter.items(), |index| body(iter.item_at(index)))
}

fn in_steps<I: Iterator>(mut iter: I, step: usize, mut body: impl FnMut(I::Item)) {
    if I::ACCESS == ANY_ORDER {
        count_by(0, iter.items(), step, |index| body(iter.item_at(index)))
    } else {
        step_by_step(iter, step, body)
    }
}

fn step_by_step<I: Iterator>(mut iter: I, step: usize, mut body: impl FnMut(I::Item)) {
    let mut gap = 0;
    while let Some(item) = iter.nth(gap) {
        body(item);
        gap = step - 1;
    }
}

/// The iterator without its first `n` items, unless it ends among them.
fn skipped<I: Iterator>(mut iter: I, n: usize) -> Option<I> {
    if n == 0 || iter.nth(n - 1).is_some() { Some(iter) } else { None }
}

fn exactly(len: usize) -> (usize, Option<usize>) {
    (len, Some(len))
}

/// What `compare` gives for the first pair that is not equal, or else the order of the lengths.
fn first_difference<A: Iterator, B: Iterator>(
    a: A,
    mut b: B,
    mut compare: impl FnMut(A::Item, B::Item) -> Option<Ordering>,
) -> Option<Ordering> {
    for left in a {
        let Some(right) = b.next() else { return Some(Ordering::Greater) };
        let order = compare(left, right);
        if !order.is_some_and(Ordering::is_eq) {
            return order;
        }
    }
    Some(if b.next().is_some() { Ordering::Less } else { Ordering::Equal })
}

pub trait Sum<A = Self> {
    fn sum<I: Iterator<Item = A>>(terms: I) -> Self;
}

pub trait Product<A = Self> {
    fn product<I: Iterator<Item = A>>(factors: I) -> Self;
}

impl<T: Number> Sum for T {
    // Negative zero is the float that changes no sum.
    fn sum<I: Iterator<Item = T>>(terms: I) -> T {
        terms.fold(if is_integer::<T>() { 0 } else { -0.0f32 as T }, |sum, term| sum + term)
    }
}

impl<T: Number> Sum<&T> for T {
    fn sum<I: Iterator<Item = &T>>(terms: I) -> T {
        terms.copied().sum()
    }
}

impl<T: Number> Product for T {
    fn product<I: Iterator<Item = T>>(factors: I) -> T {
        factors.fold(1, |product, factor| product * factor)
    }
}

impl<T: Number> Product<&T> for T {
    fn product<I: Iterator<Item = &T>>(factors: I) -> T {
        factors.copied().product()
    }
}

/// What `combine` makes of the items' values, unless an error is among them.
fn unless_error<I: Iterator<Item = Result<T, E>>, T, E, R>(
    items: I,
    combine: impl FnOnce(Values<I, E>) -> R,
) -> Result<R, E> {
    let mut error = None;
    let combined = combine(Values { iter: items, error: &mut error });
    error.map_or(Ok(combined), Err)
}

struct Values<I, E> {
    iter: I,
    error: &mut Option<E>,
}

impl<I: Iterator<Item = Result<T, E>>, T, E> Iterator for Values<I, E> {
    type Item = T;
    fn next(&mut self) -> Option<T> {
        self.iter.next()?.map_err(|error| *self.error = Some(error)).ok()
    }

    fn each(self, mut body: impl FnMut(T)) {
        for item in self.iter {
            match item {
                Ok(value) => body(value),
                Err(error) => return *self.error = Some(error),
            }
        }
    }
}

impl<T: Sum<U>, U, E> Sum<Result<U, E>> for Result<T, E> {
    fn sum<I: Iterator<Item = Result<U, E>>>(terms: I) -> Self {
        unless_error(terms, T::sum)
    }
}

impl<T: Product<U>, U, E> Product<Result<U, E>> for Result<T, E> {
    fn product<I: Iterator<Item = Result<U, E>>>(factors: I) -> Self {
        unless_error(factors, T::product)
    }
}

impl<T: Sum<U>, U> Sum<Option<U>> for Option<T> {
    fn sum<I: Iterator<Item = Option<U>>>(terms: I) -> Self {
        unless_error(terms.map(|it| it.ok_or(())), T::sum).ok()
    }
}

impl<T: Product<U>, U> Product<Option<U>> for Option<T> {
    fn product<I: Iterator<Item = Option<U>>>(factors: I) -> Self {
        unless_error(factors.map(|it| it.ok_or(())), T::product).ok()
    }
}
