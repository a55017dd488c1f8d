//! Filling, copying, moving and sorting the elements of slices.

/// The longest slice that `sort_unstable` sorts by insertion. The standard library does so too, which
/// gives equal elements of such slices the same order on both sides.
const SHORT_SORT: usize = 20;

impl<T> [T] {
    pub fn swap(&mut self, a: usize, b: usize) {
        (self[b], self[a]) = (self[a], self[b]);
    }

    pub fn reverse(&mut self) {
        for i in 0..self.len() / 2 {
            exchange(self, i, self.len() - 1 - i);
        }
    }

    pub fn fill(&mut self, value: T)
    where
        T: Clone,
    {
        let len = self.len();
        // The last one gets the original.
        for (i, place) in self.iter_mut().enumerate() {
            *place = if has_plain_clone::<T>() || i + 1 == len { value } else { T::clone(&value) };
        }
    }

    pub fn fill_with<F: FnMut() -> T>(&mut self, mut value: F) {
        for place in self {
            *place = value();
        }
    }

    pub fn copy_from_slice(&mut self, source: &[T]) {
        assert!(self.len() == source.len());
        for (to, from) in self.iter_mut().zip(source) {
            *to = *from;
        }
    }

    pub fn clone_from_slice(&mut self, source: &[T])
    where
        T: Clone,
    {
        assert!(self.len() == source.len());
        for (to, from) in self.iter_mut().zip(source) {
            T::clone_from(to, from);
        }
    }

    pub fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(self.len() == other.len());
        for (a, b) in self.iter_mut().zip(other) {
            swap(a, b);
        }
    }

    pub fn copy_within<R: Part>(&mut self, source: R, to: usize) {
        let Range { start, end } = source.checked(self.len());
        let len = end - start;
        check_at_most(to, self.len() - len);
        for turn in 0..len {
            let i = if to <= start { turn } else { len - 1 - turn };
            *writable(element(self, to + i)) = *element(self, start + i);
        }
    }

    pub fn rotate_left(&mut self, n: usize) {
        let (front, back) = self.split_at_mut(n);
        front.reverse();
        back.reverse();
        self.reverse();
    }

    pub fn rotate_right(&mut self, n: usize) {
        check_at_most(n, self.len());
        self.rotate_left(self.len() - n);
    }

    pub fn sort(&mut self)
    where
        T: Ord,
    {
        if is_primitive::<T>() { self.sort_unstable() } else { insertion_sort(self, T::lt) }
    }

    pub fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        insertion_sort(self, |a, b| compare(a, b).is_lt())
    }

    pub fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        insertion_sort(self, |a, b| key(a) < key(b))
    }

    pub fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        any_sort(self, |a, b| *a < *b)
    }

    pub fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        any_sort(self, |a, b| compare(a, b).is_lt())
    }

    pub fn sort_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        any_sort(self, |a, b| key(a) < key(b))
    }

    pub fn select_nth_unstable(&mut self, n: usize) -> (&mut [T], &mut T, &mut [T])
    where
        T: Ord,
    {
        self.sort_unstable();
        self.around(n)
    }

    pub fn select_nth_unstable_by<F: FnMut(&T, &T) -> Ordering>(
        &mut self,
        n: usize,
        compare: F,
    ) -> (&mut [T], &mut T, &mut [T]) {
        self.sort_unstable_by(compare);
        self.around(n)
    }

    pub fn select_nth_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(
        &mut self,
        n: usize,
        key: F,
    ) -> (&mut [T], &mut T, &mut [T]) {
        self.sort_unstable_by_key(key);
        self.around(n)
    }

    fn around(&mut self, n: usize) -> (&mut [T], &mut T, &mut [T]) {
        let nth = &mut self[n];
        (&mut self[..n], nth, &mut self[n + 1..])
    }
}

/// `swap`, of indices that are in bounds.
fn exchange<T>(slice: &mut [T], a: usize, b: usize) {
    swap(writable(element(slice, a)), writable(element(slice, b)));
}

fn any_sort<T>(slice: &mut [T], is_less: impl FnMut(&T, &T) -> bool) {
    if slice.len() <= SHORT_SORT {
        insertion_sort(slice, is_less)
    } else {
        heap_sort(slice, is_less)
    }
}

fn insertion_sort<T>(slice: &mut [T], mut is_less: impl FnMut(&T, &T) -> bool) {
    for next in 1..slice.len() {
        for moved in 0..next {
            let at = next - moved;
            if !is_less(element(slice, at), element(slice, at - 1)) {
                break;
            }
            exchange(slice, at - 1, at);
        }
    }
}

/// The first turns build the heap, and each of the rest moves its top behind it.
fn heap_sort<T>(slice: &mut [T], mut is_less: impl FnMut(&T, &T) -> bool) {
    let len = slice.len();
    for turn in (0..len + len / 2).rev() {
        if turn < len {
            exchange(slice, 0, turn);
        }
        let (mut parent, end) = (turn.saturating_sub(len), turn.min(len));
        // A heap has no more levels than this, and a loop with a count is known to end.
        for _ in 0..usize::BITS {
            let mut child = 2 * parent + 1;
            if child >= end {
                break;
            }
            if child + 1 < end && is_less(element(slice, child), element(slice, child + 1)) {
                child += 1;
            }
            if !is_less(element(slice, parent), element(slice, child)) {
                break;
            }
            exchange(slice, parent, child);
            parent = child;
        }
    }
}
