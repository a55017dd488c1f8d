//! The iterators that cut a slice where its elements say.

impl<T> [T] {
    pub fn split<F: FnMut(&T) -> bool>(&self, test: F) -> Split<T, F> {
        Split(Parts::new(self, test))
    }

    pub fn split_mut<F: FnMut(&T) -> bool>(&mut self, test: F) -> SplitMut<T, F> {
        SplitMut(Parts::new(self, test))
    }

    pub fn rsplit<F: FnMut(&T) -> bool>(&self, test: F) -> RSplit<T, F> {
        RSplit(Parts::new(self, test))
    }

    pub fn rsplit_mut<F: FnMut(&T) -> bool>(&mut self, test: F) -> RSplitMut<T, F> {
        RSplitMut(Parts::new(self, test))
    }

    pub fn splitn<F: FnMut(&T) -> bool>(&self, n: usize, test: F) -> SplitN<T, F> {
        SplitN(Parts::new(self, test), n)
    }

    pub fn splitn_mut<F: FnMut(&T) -> bool>(&mut self, n: usize, test: F) -> SplitNMut<T, F> {
        SplitNMut(Parts::new(self, test), n)
    }

    pub fn rsplitn<F: FnMut(&T) -> bool>(&self, n: usize, test: F) -> RSplitN<T, F> {
        RSplitN(Parts::new(self, test), n)
    }

    pub fn rsplitn_mut<F: FnMut(&T) -> bool>(&mut self, n: usize, test: F) -> RSplitNMut<T, F> {
        RSplitNMut(Parts::new(self, test), n)
    }

    pub fn split_inclusive<F: FnMut(&T) -> bool>(&self, test: F) -> SplitInclusive<T, F> {
        SplitInclusive(Parts::new(self, test))
    }

    pub fn split_inclusive_mut<F: FnMut(&T) -> bool>(
        &mut self,
        test: F,
    ) -> SplitInclusiveMut<T, F> {
        SplitInclusiveMut(Parts::new(self, test))
    }

    pub fn chunk_by<F: FnMut(&T, &T) -> bool>(&self, belong: F) -> ChunkBy<T, F> {
        ChunkBy { rest: self, belong }
    }

    pub fn chunk_by_mut<F: FnMut(&T, &T) -> bool>(&mut self, belong: F) -> ChunkByMut<T, F> {
        ChunkByMut(self.chunk_by(belong))
    }
}

#[derive(Clone)]
struct Parts<T, F> {
    rest: Option<&[T]>,
    is_separator: F,
}

impl<T, F: FnMut(&T) -> bool> Parts<T, F> {
    fn new(slice: &[T], is_separator: F) -> Self {
        Parts { rest: Some(slice), is_separator }
    }

    fn first(&mut self) -> Option<&[T]> {
        let rest = self.rest?;
        let at = rest.iter().position(&mut self.is_separator);
        self.rest = at.map(|at| window(rest, at + 1, rest.len() - at - 1));
        Some(window(rest, 0, at.unwrap_or(rest.len())))
    }

    fn last(&mut self) -> Option<&[T]> {
        let rest = self.rest?;
        let at = rest.iter().rposition(&mut self.is_separator);
        self.rest = at.map(|at| window(rest, 0, at));
        let start = at.map_or(0, |at| at + 1);
        Some(window(rest, start, rest.len() - start))
    }

    /// The first part, with its separator. An empty last part is left out.
    fn ended(&mut self) -> Option<&[T]> {
        let rest = self.rest.filter(|rest| !rest.is_empty())?;
        self.first();
        Some(window(rest, 0, rest.len() - self.rest.map_or(0, |after| after.len())))
    }

    /// All that is left, if this is the last of the parts that are wanted.
    fn up_to(
        &mut self,
        wanted: &mut usize,
        part: impl FnOnce(&mut Self) -> Option<&[T]>,
    ) -> Option<&[T]> {
        *wanted = wanted.checked_sub(1)?;
        if *wanted == 0 { self.rest.take() } else { part(self) }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rest.map_or(exactly(0), |rest| (1, Some(rest.len() + 1)))
    }
}

#[derive(Clone)]
pub struct Split<T, F>(Parts<T, F>);

impl<T, F: FnMut(&T) -> bool> Iterator for Split<T, F> {
    type Item = &[T];

    fn next(&mut self) -> Option<&[T]> {
        self.0.first()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<T, F: FnMut(&T) -> bool> DoubleEndedIterator for Split<T, F> {
    fn next_back(&mut self) -> Option<&[T]> {
        self.0.last()
    }
}

pub struct SplitMut<T, F>(Parts<T, F>);

impl<T, F: FnMut(&T) -> bool> Iterator for SplitMut<T, F> {
    type Item = &mut [T];

    fn next(&mut self) -> Option<&mut [T]> {
        self.0.first().map(writable)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<T, F: FnMut(&T) -> bool> DoubleEndedIterator for SplitMut<T, F> {
    fn next_back(&mut self) -> Option<&mut [T]> {
        self.0.last().map(writable)
    }
}

#[derive(Clone)]
pub struct RSplit<T, F>(Parts<T, F>);

impl<T, F: FnMut(&T) -> bool> Iterator for RSplit<T, F> {
    type Item = &[T];

    fn next(&mut self) -> Option<&[T]> {
        self.0.last()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<T, F: FnMut(&T) -> bool> DoubleEndedIterator for RSplit<T, F> {
    fn next_back(&mut self) -> Option<&[T]> {
        self.0.first()
    }
}

pub struct RSplitMut<T, F>(Parts<T, F>);

impl<T, F: FnMut(&T) -> bool> Iterator for RSplitMut<T, F> {
    type Item = &mut [T];

    fn next(&mut self) -> Option<&mut [T]> {
        self.0.last().map(writable)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<T, F: FnMut(&T) -> bool> DoubleEndedIterator for RSplitMut<T, F> {
    fn next_back(&mut self) -> Option<&mut [T]> {
        self.0.first().map(writable)
    }
}

pub struct SplitN<T, F>(Parts<T, F>, usize);

impl<T, F: FnMut(&T) -> bool> Iterator for SplitN<T, F> {
    type Item = &[T];

    fn next(&mut self) -> Option<&[T]> {
        self.0.up_to(&mut self.1, Parts::first)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        lesser(self.0.size_hint(), exactly(self.1))
    }
}

pub struct SplitNMut<T, F>(Parts<T, F>, usize);

impl<T, F: FnMut(&T) -> bool> Iterator for SplitNMut<T, F> {
    type Item = &mut [T];

    fn next(&mut self) -> Option<&mut [T]> {
        self.0.up_to(&mut self.1, Parts::first).map(writable)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        lesser(self.0.size_hint(), exactly(self.1))
    }
}

pub struct RSplitN<T, F>(Parts<T, F>, usize);

impl<T, F: FnMut(&T) -> bool> Iterator for RSplitN<T, F> {
    type Item = &[T];

    fn next(&mut self) -> Option<&[T]> {
        self.0.up_to(&mut self.1, Parts::last)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        lesser(self.0.size_hint(), exactly(self.1))
    }
}

pub struct RSplitNMut<T, F>(Parts<T, F>, usize);

impl<T, F: FnMut(&T) -> bool> Iterator for RSplitNMut<T, F> {
    type Item = &mut [T];

    fn next(&mut self) -> Option<&mut [T]> {
        self.0.up_to(&mut self.1, Parts::last).map(writable)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        lesser(self.0.size_hint(), exactly(self.1))
    }
}

#[derive(Clone)]
pub struct SplitInclusive<T, F>(Parts<T, F>);

impl<T, F: FnMut(&T) -> bool> Iterator for SplitInclusive<T, F> {
    type Item = &[T];

    fn next(&mut self) -> Option<&[T]> {
        self.0.ended()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.rest.map_or(exactly(0), |rest| (rest.len().min(1), Some(rest.len())))
    }
}

pub struct SplitInclusiveMut<T, F>(Parts<T, F>);

impl<T, F: FnMut(&T) -> bool> Iterator for SplitInclusiveMut<T, F> {
    type Item = &mut [T];

    fn next(&mut self) -> Option<&mut [T]> {
        self.0.ended().map(writable)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.rest.map_or(exactly(0), |rest| (rest.len().min(1), Some(rest.len())))
    }
}

#[derive(Clone)]
pub struct ChunkBy<T, F> {
    rest: &[T],
    belong: F,
}

impl<T, F: FnMut(&T, &T) -> bool> Iterator for ChunkBy<T, F> {
    type Item = &[T];

    fn next(&mut self) -> Option<&[T]> {
        if self.rest.is_empty() {
            return None;
        }
        let last = self.rest.windows(2).position(|pair| !(self.belong)(&pair[0], &pair[1]));
        let run;
        (run, self.rest) = self.rest.split_at(last.map_or(self.rest.len(), |last| last + 1));
        Some(run)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.rest.len().min(1), Some(self.rest.len()))
    }
}

pub struct ChunkByMut<T, F>(ChunkBy<T, F>);

impl<T, F: FnMut(&T, &T) -> bool> Iterator for ChunkByMut<T, F> {
    type Item = &mut [T];

    fn next(&mut self) -> Option<&mut [T]> {
        self.0.next().map(writable)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}
