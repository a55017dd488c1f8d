//! The iterators of `core::slice`.

impl<T> [T] {
    pub fn iter(&self) -> Iter<T> {
        Iter { slice: self, left: 0..self.len() }
    }

    pub fn iter_mut(&mut self) -> IterMut<T> {
        IterMut { slice: self, left: 0..self.len() }
    }

    pub fn windows(&self, size: usize) -> Windows<T> {
        assert!(size != 0);
        Windows { slice: self, size, left: 0..self.len().saturating_sub(size - 1) }
    }

    pub fn chunks(&self, size: usize) -> Chunks<T> {
        Chunks { slice: self, size, left: 0..all_chunks(self.len(), size) }
    }

    pub fn chunks_mut(&mut self, size: usize) -> ChunksMut<T> {
        ChunksMut { slice: self, size, left: 0..all_chunks(self.len(), size) }
    }

    pub fn chunks_exact(&self, size: usize) -> ChunksExact<T> {
        ChunksExact { slice: self, size, left: 0..whole_chunks(self.len(), size) }
    }

    pub fn chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<T> {
        ChunksExactMut { slice: self, size, left: 0..whole_chunks(self.len(), size) }
    }

    pub fn rchunks(&self, size: usize) -> RChunks<T> {
        RChunks { slice: self, size, left: 0..all_chunks(self.len(), size) }
    }

    pub fn rchunks_mut(&mut self, size: usize) -> RChunksMut<T> {
        RChunksMut { slice: self, size, left: 0..all_chunks(self.len(), size) }
    }

    pub fn rchunks_exact(&self, size: usize) -> RChunksExact<T> {
        RChunksExact { slice: self, size, left: 0..whole_chunks(self.len(), size) }
    }

    pub fn rchunks_exact_mut(&mut self, size: usize) -> RChunksExactMut<T> {
        RChunksExactMut { slice: self, size, left: 0..whole_chunks(self.len(), size) }
    }
}

impl<T> IntoIterator for &[T] {
    type Item = &T;
    type IntoIter = Iter<T>;
    fn into_iter(self) -> Iter<T> {
        self.iter()
    }
}

impl<T> IntoIterator for &mut [T] {
    type Item = &mut T;
    type IntoIter = IterMut<T>;
    fn into_iter(self) -> IterMut<T> {
        self.iter_mut()
    }
}

impl<T, const N: usize> IntoIterator for &[T; N] {
    type Item = &T;
    type IntoIter = Iter<T>;
    fn into_iter(self) -> Iter<T> {
        self.iter()
    }
}

impl<T, const N: usize> IntoIterator for &mut [T; N] {
    type Item = &mut T;
    type IntoIter = IterMut<T>;
    fn into_iter(self) -> IterMut<T> {
        self.iter_mut()
    }
}

fn whole_chunks(len: usize, size: usize) -> usize {
    assert!(size != 0);
    len / size
}

fn all_chunks(len: usize, size: usize) -> usize {
    let last = whole_chunks(len - 1, size);
    if len == 0 { 0 } else { last.saturating_add(1) }
}

fn chunk<T>(slice: &[T], size: usize, index: usize) -> &[T] {
    window(slice, index * size, size.min(slice.len() - index * size))
}

fn chunk_from_end<T>(slice: &[T], size: usize, index: usize) -> &[T] {
    let end = slice.len() - index * size;
    window(slice, end.saturating_sub(size), size.min(end))
}

pub struct Iter<T> {
    slice: &[T],
    left: Range<usize>,
}

impl<T> Sequence for Iter<T> {
    type Element = &T;
    fn left(&self) -> &Range<usize> {
        &self.left
    }

    fn at(&self, index: usize) -> &T {
        element(self.slice, index)
    }
}

impl<T> Iter<T> {
    pub fn as_slice(&self) -> &[T] {
        window(self.slice, self.left.start, self.items())
    }
}

pub struct IterMut<T> {
    slice: &[T],
    left: Range<usize>,
}

impl<T> Sequence for IterMut<T> {
    type Element = &mut T;
    fn left(&self) -> &Range<usize> {
        &self.left
    }

    fn at(&self, index: usize) -> &mut T {
        writable(element(self.slice, index))
    }
}

impl<T> IterMut<T> {
    pub fn into_slice(self) -> &mut [T] {
        writable(window(self.slice, self.left.start, self.items()))
    }
}

pub struct Windows<T> {
    slice: &[T],
    size: usize,
    left: Range<usize>,
}

impl<T> Sequence for Windows<T> {
    type Element = &[T];
    fn left(&self) -> &Range<usize> {
        &self.left
    }

    fn at(&self, index: usize) -> &[T] {
        window(self.slice, index, self.size)
    }
}

pub struct Chunks<T> {
    slice: &[T],
    size: usize,
    left: Range<usize>,
}

impl<T> Sequence for Chunks<T> {
    type Element = &[T];
    fn left(&self) -> &Range<usize> {
        &self.left
    }

    fn at(&self, index: usize) -> &[T] {
        chunk(self.slice, self.size, index)
    }
}

pub struct ChunksMut<T> {
    slice: &[T],
    size: usize,
    left: Range<usize>,
}

impl<T> Sequence for ChunksMut<T> {
    type Element = &mut [T];
    fn left(&self) -> &Range<usize> {
        &self.left
    }

    fn at(&self, index: usize) -> &mut [T] {
        writable(chunk(self.slice, self.size, index))
    }
}

pub struct ChunksExact<T> {
    slice: &[T],
    size: usize,
    left: Range<usize>,
}

impl<T> Sequence for ChunksExact<T> {
    type Element = &[T];
    fn left(&self) -> &Range<usize> {
        &self.left
    }

    fn at(&self, index: usize) -> &[T] {
        window(self.slice, index * self.size, self.size)
    }
}

pub struct ChunksExactMut<T> {
    slice: &[T],
    size: usize,
    left: Range<usize>,
}

impl<T> Sequence for ChunksExactMut<T> {
    type Element = &mut [T];
    fn left(&self) -> &Range<usize> {
        &self.left
    }

    fn at(&self, index: usize) -> &mut [T] {
        writable(window(self.slice, index * self.size, self.size))
    }
}

impl<T> ChunksExact<T> {
    pub fn remainder(&self) -> &[T] {
        &self.slice[self.slice.len() / self.size * self.size..]
    }
}

impl<T> ChunksExactMut<T> {
    pub fn into_remainder(self) -> &mut [T] {
        writable(&self.slice[self.slice.len() / self.size * self.size..])
    }
}

pub struct RChunks<T> {
    slice: &[T],
    size: usize,
    left: Range<usize>,
}

impl<T> Sequence for RChunks<T> {
    type Element = &[T];
    fn left(&self) -> &Range<usize> {
        &self.left
    }

    fn at(&self, index: usize) -> &[T] {
        chunk_from_end(self.slice, self.size, index)
    }
}

pub struct RChunksMut<T> {
    slice: &[T],
    size: usize,
    left: Range<usize>,
}

impl<T> Sequence for RChunksMut<T> {
    type Element = &mut [T];
    fn left(&self) -> &Range<usize> {
        &self.left
    }

    fn at(&self, index: usize) -> &mut [T] {
        writable(chunk_from_end(self.slice, self.size, index))
    }
}

pub struct RChunksExact<T> {
    slice: &[T],
    size: usize,
    left: Range<usize>,
}

impl<T> Sequence for RChunksExact<T> {
    type Element = &[T];
    fn left(&self) -> &Range<usize> {
        &self.left
    }

    fn at(&self, index: usize) -> &[T] {
        window(self.slice, self.slice.len() - (index + 1) * self.size, self.size)
    }
}

pub struct RChunksExactMut<T> {
    slice: &[T],
    size: usize,
    left: Range<usize>,
}

impl<T> Sequence for RChunksExactMut<T> {
    type Element = &mut [T];
    fn left(&self) -> &Range<usize> {
        &self.left
    }

    fn at(&self, index: usize) -> &mut [T] {
        writable(window(self.slice, self.slice.len() - (index + 1) * self.size, self.size))
    }
}

impl<T> RChunksExact<T> {
    pub fn remainder(&self) -> &[T] {
        window(self.slice, 0, self.slice.len() % self.size)
    }
}

impl<T> RChunksExactMut<T> {
    pub fn into_remainder(self) -> &mut [T] {
        writable(window(self.slice, 0, self.slice.len() % self.size))
    }
}
