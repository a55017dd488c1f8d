//! Comparing and searching slices.

impl<T> [T] {
    pub fn contains(&self, wanted: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|it| *it == *wanted)
    }

    pub fn starts_with(&self, prefix: &[T]) -> bool
    where
        T: PartialEq,
    {
        prefix.len() <= self.len() && *prefix == *window(self, 0, prefix.len())
    }

    pub fn ends_with(&self, suffix: &[T]) -> bool
    where
        T: PartialEq,
    {
        suffix.len() <= self.len()
            && *suffix == *window(self, self.len() - suffix.len(), suffix.len())
    }

    pub fn strip_prefix<P: AsRef<[T]>>(&self, prefix: &P) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let prefix = P::as_ref(prefix);
        self.starts_with(prefix).then_some(window(self, prefix.len(), self.len() - prefix.len()))
    }

    pub fn strip_suffix<P: AsRef<[T]>>(&self, suffix: &P) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let suffix = P::as_ref(suffix);
        self.ends_with(suffix).then_some(window(self, 0, self.len() - suffix.len()))
    }

    pub fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        self.is_sorted_by(|a, b| *a <= *b)
    }

    pub fn is_sorted_by<F: FnMut(&T, &T) -> bool>(&self, mut in_order: F) -> bool {
        self.array_windows().all(|[a, b]| in_order(a, b))
    }

    pub fn is_sorted_by_key<F: FnMut(&T) -> K, K: PartialOrd>(&self, key: F) -> bool {
        self.iter().is_sorted_by_key(key)
    }

    pub fn binary_search(&self, wanted: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|it| T::cmp(it, wanted))
    }

    pub fn binary_search_by_key<B: Ord, F: FnMut(&T) -> B>(
        &self,
        wanted: &B,
        mut key: F,
    ) -> Result<usize, usize> {
        self.binary_search_by(|it| B::cmp(&key(it), wanted))
    }

    /// Its turns depend on the length alone, and of equal elements it finds the last.
    pub fn binary_search_by<F: FnMut(&T) -> Ordering>(
        &self,
        mut compare: F,
    ) -> Result<usize, usize> {
        if self.is_empty() {
            return Err(0);
        }
        let (mut base, mut size) = (0, self.len());
        while size > 1 {
            let half = size / 2;
            if !compare(element(self, base + half)).is_gt() {
                base += half;
            }
            size -= half;
        }
        let order = compare(element(self, base));
        if order.is_eq() { Ok(base) } else { Err(base + order.is_lt() as usize) }
    }

    pub fn partition_point<P: FnMut(&T) -> bool>(&self, mut is_before: P) -> usize {
        self.binary_search_by(|it| if is_before(it) { Ordering::Less } else { Ordering::Greater })
            .unwrap_or_else(|at| at)
    }
}

fn are_equal<A: PartialEq<B>, B>(a: &[A], b: &[B]) -> bool {
    if !is_primitive::<A>() || !is_literal(a.len()) && !is_literal(b.len()) {
        return a.len() == b.len() && a.iter().zip(b).all(|(a, b)| *a == *b);
    }
    let mut equal = a.len() == b.len();
    if equal {
        each_index(if is_literal(a.len()) { a.len() } else { b.len() }, |i| {
            equal &= *element(a, i) == *element(b, i)
        });
    }
    equal
}

impl<A: PartialEq<B>, B> PartialEq<[B]> for [A] {
    fn eq(&self, other: &[B]) -> bool {
        are_equal::<A, B>(self, other)
    }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<[B; N]> for [A; N] {
    fn eq(&self, other: &[B; N]) -> bool {
        are_equal::<A, B>(self, other)
    }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<[B]> for [A; N] {
    fn eq(&self, other: &[B]) -> bool {
        are_equal::<A, B>(self, other)
    }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<[B; N]> for [A] {
    fn eq(&self, other: &[B; N]) -> bool {
        are_equal::<A, B>(self, other)
    }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<&[B]> for [A; N] {
    fn eq(&self, other: &&[B]) -> bool {
        are_equal::<A, B>(self, other)
    }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<[B; N]> for &[A] {
    fn eq(&self, other: &[B; N]) -> bool {
        are_equal::<A, B>(self, other)
    }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<&mut [B]> for [A; N] {
    fn eq(&self, other: &&mut [B]) -> bool {
        are_equal::<A, B>(self, other)
    }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<[B; N]> for &mut [A] {
    fn eq(&self, other: &[B; N]) -> bool {
        are_equal::<A, B>(self, other)
    }
}

impl<T: Eq> Eq for [T] {}
impl<T: PartialOrd> PartialOrd for [T] {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.iter().partial_cmp(other)
    }
}

impl<T: Ord> Ord for [T] {
    fn cmp(&self, other: &Self) -> Ordering {
        self.iter().cmp(other)
    }
}

impl<T: Eq, const N: usize> Eq for [T; N] {}
impl<T: PartialOrd, const N: usize> PartialOrd for [T; N] {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.iter().partial_cmp(other)
    }
}

impl<T: Ord, const N: usize> Ord for [T; N] {
    fn cmp(&self, other: &Self) -> Ordering {
        self.iter().cmp(other)
    }
}
