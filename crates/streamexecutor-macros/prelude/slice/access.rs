//! Elements and parts of slices.

impl<T> [T] {
    pub fn len(&self) -> usize;
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get<I: SliceIndex<[T]>>(&self, index: I) -> Option<&I::Output> {
        index.get(self)
    }

    pub fn get_mut<I: SliceIndex<[T]>>(&mut self, index: I) -> Option<&mut I::Output> {
        reinterpret(index.get(self))
    }

    pub unsafe fn get_unchecked<I: SliceIndex<[T]>>(&self, index: I) -> &I::Output {
        index.unchecked(self)
    }

    pub unsafe fn get_unchecked_mut<I: SliceIndex<[T]>>(&mut self, index: I) -> &mut I::Output {
        writable(index.unchecked(self))
    }

    pub fn first(&self) -> Option<&T> {
        self.get(0_usize)
    }

    pub fn first_mut(&mut self) -> Option<&mut T> {
        reinterpret(self.first())
    }

    pub fn last(&self) -> Option<&T> {
        self.get(self.len() - 1)
    }

    pub fn last_mut(&mut self) -> Option<&mut T> {
        reinterpret(self.last())
    }

    pub fn split_first(&self) -> Option<(&T, &[T])> {
        if let [first, rest @ ..] = self { Some((first, rest)) } else { None }
    }

    pub fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        reinterpret(self.split_first())
    }

    pub fn split_last(&self) -> Option<(&T, &[T])> {
        if let [rest @ .., last] = self { Some((last, rest)) } else { None }
    }

    pub fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        reinterpret(self.split_last())
    }

    pub fn split_at(&self, at: usize) -> (&[T], &[T]) {
        (&self[..at], window(self, at, self.len() - at))
    }

    pub fn split_at_mut(&mut self, at: usize) -> (&mut [T], &mut [T]) {
        reinterpret(self.split_at(at))
    }

    pub fn split_at_checked(&self, at: usize) -> Option<(&[T], &[T])> {
        (at <= self.len()).then_some((window(self, 0, at), window(self, at, self.len() - at)))
    }

    pub fn split_at_mut_checked(&mut self, at: usize) -> Option<(&mut [T], &mut [T])> {
        reinterpret(self.split_at_checked(at))
    }

    pub fn split_off_first(self: &mut &Self) -> Option<&T> {
        self.split_first().map(|(first, rest)| {
            *self = rest;
            first
        })
    }

    pub fn split_off_last(self: &mut &Self) -> Option<&T> {
        self.split_last().map(|(last, rest)| {
            *self = rest;
            last
        })
    }

    pub fn first_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        (N <= self.len()).then_some(array_at(self, 0))
    }

    pub fn first_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        reinterpret(self.first_chunk::<N>())
    }

    pub fn last_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        (N <= self.len()).then_some(array_at(self, self.len() - N))
    }

    pub fn last_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        reinterpret(self.last_chunk::<N>())
    }

    pub fn split_first_chunk<const N: usize>(&self) -> Option<(&[T; N], &[T])> {
        self.first_chunk().map(|first| (first, window(self, N, self.len() - N)))
    }

    pub fn split_first_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T; N], &mut [T])> {
        reinterpret(self.split_first_chunk::<N>())
    }

    pub fn split_last_chunk<const N: usize>(&self) -> Option<(&[T], &[T; N])> {
        self.last_chunk().map(|last| (window(self, 0, self.len() - N), last))
    }

    pub fn split_last_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T], &mut [T; N])> {
        reinterpret(self.split_last_chunk::<N>())
    }

    pub fn as_array<const N: usize>(&self) -> Option<&[T; N]> {
        (N == self.len()).then_some(array_at(self, 0))
    }

    pub fn as_mut_array<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        reinterpret(self.as_array::<N>())
    }

    pub fn as_chunks<const N: usize>(&self) -> (&[[T; N]], &[T]) {
        let len = whole_chunks(self.len(), N);
        (grouped(self, len), window(self, len * N, self.len() % N))
    }

    pub fn as_chunks_mut<const N: usize>(&mut self) -> (&mut [[T; N]], &mut [T]) {
        reinterpret(self.as_chunks::<N>())
    }

    pub fn as_rchunks<const N: usize>(&self) -> (&[T], &[[T; N]]) {
        let (rest, chunks) = self.split_at(self.len() % N);
        (rest, chunks.as_chunks().0)
    }

    pub fn as_rchunks_mut<const N: usize>(&mut self) -> (&mut [T], &mut [[T; N]]) {
        reinterpret(self.as_rchunks::<N>())
    }

    pub fn array_windows<const N: usize>(&self) -> ArrayWindows<T, N> {
        ArrayWindows { slice: self, left: self.windows(N).left }
    }
}

impl<T, const N: usize> [[T; N]] {
    pub fn as_flattened(&self) -> &[T] {
        flattened(self, self.len() * N)
    }

    pub fn as_flattened_mut(&mut self) -> &mut [T] {
        writable(self.as_flattened())
    }
}

pub struct ArrayWindows<T, const N: usize> {
    slice: &[T],
    left: Range<usize>,
}

impl<T, const N: usize> Sequence for ArrayWindows<T, N> {
    type Element = &[T; N];
    fn left(&self) -> &Range<usize> {
        &self.left
    }

    fn at(&self, index: usize) -> &[T; N] {
        array_at(self.slice, index)
    }
}

pub trait SliceIndex<S> {
    type Output;
    #[doc(hidden)]
    fn get(self, slice: &S) -> Option<&Self::Output>;
    #[doc(hidden)]
    fn index(self, slice: &S) -> &Self::Output;
    #[doc(hidden)]
    fn unchecked(self, slice: &S) -> &Self::Output;
}

impl<T> SliceIndex<[T]> for usize {
    type Output = T;
    fn get(self, slice: &[T]) -> Option<&T> {
        if self < slice.len() { Some(element(slice, self)) } else { None }
    }

    fn index(self, slice: &[T]) -> &T {
        &slice[self]
    }

    fn unchecked(self, slice: &[T]) -> &T {
        debug_index(self, slice.len());
        element(slice, self)
    }
}

/// A range as an index.
trait Part {
    /// Its start and its end, with whether the end is a part of it.
    fn ends(self) -> (Option<usize>, Option<usize>, bool);
    fn checked(self, len: usize) -> Range<usize> {
        let (start, end, is_inclusive) = self.ends();
        match end {
            Some(last) if is_inclusive => check_below(last, len),
            Some(end) => check_at_most(end, len),
            None => {}
        }
        let end = end.map_or(len, |end| end + is_inclusive as usize);
        if let Some(start) = start {
            check_at_most(start, end);
        }
        start.unwrap_or(0)..end
    }
}

impl Part for Range<usize> {
    fn ends(self) -> (Option<usize>, Option<usize>, bool) {
        (Some(self.start), Some(self.end), false)
    }
}

impl Part for RangeFrom<usize> {
    fn ends(self) -> (Option<usize>, Option<usize>, bool) {
        (Some(self.start), None, false)
    }
}

impl Part for RangeTo<usize> {
    fn ends(self) -> (Option<usize>, Option<usize>, bool) {
        (None, Some(self.end), false)
    }
}

impl Part for RangeToInclusive<usize> {
    fn ends(self) -> (Option<usize>, Option<usize>, bool) {
        (None, Some(self.end), true)
    }
}

impl Part for RangeFull {
    fn ends(self) -> (Option<usize>, Option<usize>, bool) {
        (None, None, false)
    }
}

impl Part for RangeInclusive<usize> {
    fn ends(self) -> (Option<usize>, Option<usize>, bool) {
        (Some(if self.is_spent { self.end + 1 } else { self.start }), Some(self.end), true)
    }
}

impl<R: Part, T> SliceIndex<[T]> for R {
    type Output = [T];
    fn get(self, slice: &[T]) -> Option<&[T]> {
        let (start, end, is_inclusive) = self.ends();
        let fits =
            end.is_none_or(|end| if is_inclusive { end < slice.len() } else { end <= slice.len() });
        let (start, end) =
            (start.unwrap_or(0), end.map_or(slice.len(), |end| end + is_inclusive as usize));
        (fits && start <= end).then_some(window(slice, start, end - start))
    }

    fn index(self, slice: &[T]) -> &[T] {
        let Range { start, end } = self.checked(slice.len());
        window(slice, start, end - start)
    }

    fn unchecked(self, slice: &[T]) -> &[T] {
        SliceIndex::index(self, slice)
    }
}

impl<T, I: SliceIndex<[T]>> Index<I> for [T] {
    type Output = I::Output;
    fn index(&self, index: I) -> &I::Output {
        SliceIndex::index(index, self)
    }
}

impl<T, I: SliceIndex<[T]>> IndexMut<I> for [T] {
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        writable(SliceIndex::index(index, self))
    }
}

impl<T, I: SliceIndex<[T]>, const N: usize> Index<I> for [T; N] {
    type Output = I::Output;
    fn index(&self, index: I) -> &I::Output {
        SliceIndex::<[T]>::index(index, self)
    }
}

impl<T, I: SliceIndex<[T]>, const N: usize> IndexMut<I> for [T; N] {
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        writable(SliceIndex::<[T]>::index(index, self))
    }
}

pub fn from_ref<T>(element: &T) -> &[T] {
    alone(element)
}

pub fn from_mut<T>(element: &mut T) -> &mut [T] {
    writable(alone(&*element))
}

#[derive(Clone, PartialEq, Eq)]
pub enum GetDisjointMutError {
    IndexOutOfBounds,
    OverlappingIndices,
}

impl<T> [T] {
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        indices: [usize; N],
    ) -> Result<[&mut T; N], GetDisjointMutError> {
        for (i, &index) in indices.iter().enumerate() {
            if index >= self.len() {
                return Err(GetDisjointMutError::IndexOutOfBounds);
            }
            if indices[..i].contains(&index) {
                return Err(GetDisjointMutError::OverlappingIndices);
            }
        }
        Ok(indices.map(|index| writable(element(&*self, index))))
    }
}
