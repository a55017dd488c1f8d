//! Collecting into a type of the user's, since Rust's own collections all allocate.

pub trait FromIterator<A> {
    fn from_iter<I: IntoIterator<Item = A>>(items: I) -> Self;
}

pub trait Extend<A> {
    fn extend<I: IntoIterator<Item = A>>(&mut self, items: I);
}

impl FromIterator<()> for () {
    fn from_iter<I: IntoIterator<Item = ()>>(items: I) {
        for () in items {}
    }
}

impl<A, B, X: Default + Extend<A>, Y: Default + Extend<B>> FromIterator<(A, B)> for (X, Y) {
    fn from_iter<I: IntoIterator<Item = (A, B)>>(items: I) -> Self {
        let (mut x, mut y) = (X::default(), Y::default());
        for (a, b) in items {
            x.extend(Some(a));
            y.extend(Some(b));
        }
        (x, y)
    }
}

impl<A, E, V: FromIterator<A>> FromIterator<Result<A, E>> for Result<V, E> {
    fn from_iter<I: IntoIterator<Item = Result<A, E>>>(items: I) -> Self {
        unless_error(items.into_iter(), |values| V::from_iter(values))
    }
}

impl<A, V: FromIterator<A>> FromIterator<Option<A>> for Option<V> {
    fn from_iter<I: IntoIterator<Item = Option<A>>>(items: I) -> Self {
        unless_error(items.into_iter().map(|it| it.ok_or(())), |values| V::from_iter(values)).ok()
    }
}
