//! Moves a vector of lines between an array and a buffer, where each line has a lane.

use std::ops::Range;

use streamexecutor::bytemuck::{cast_slice, cast_slice_mut};

use super::vector::{MAX_LANES, Vector};

/// Where the lines of an array lie, in floats. They do not overlap.
#[derive(Clone, Copy)]
pub struct Lines {
    /// The floats of one line.
    pub floats: usize,
    /// How many lines are interleaved, a complex number at a time.
    pub inner: usize,
}

/// As many lines as a vector has lanes. Past the end of the array, the last line is repeated.
#[derive(Clone, Copy)]
pub struct Tile {
    lines: Lines,
    starts: [usize; MAX_LANES],
    shape: Shape,
}

#[derive(Clone, Copy)]
enum Shape {
    /// Each line is contiguous, and fills a vector.
    Rows,
    /// The lines are neighbours.
    Columns,
    /// Columns of more than one array, or too few of them.
    Scattered,
    /// Each line is contiguous, and shorter than a vector.
    Short,
}

impl Tile {
    /// The lines from `first` on, of the array's `count`.
    #[inline(always)]
    pub fn new(lines: Lines, first: usize, count: usize, lanes: usize) -> Self {
        let (mut outer, mut column) = match lines.inner {
            1 => (first, 0),
            inner => (first / inner, first % inner),
        };
        let shape = match lines.inner {
            1 if lines.floats >= lanes => Shape::Rows,
            1 => Shape::Short,
            inner if column + lanes <= inner => Shape::Columns,
            _ => Shape::Scattered,
        };
        let mut starts = [0; MAX_LANES];
        for (line, start) in (first..).zip(&mut starts[..lanes]) {
            *start = outer * lines.floats * lines.inner + 2 * column;
            column += usize::from(line + 1 < count);
            if column == lines.inner {
                (outer, column) = (outer + 1, 0);
            }
        }
        Self { lines, starts, shape }
    }

    /// Reads these floats of each line to the vectors at `spread` times their numbers.
    ///
    /// # Safety
    ///
    /// The tile was made for `V`, `array` holds its lines, and no other thread writes them. The
    /// range is a whole line, or for interleaved lines a part with even ends.
    #[inline(always)]
    pub unsafe fn load<V: Vector>(
        &self,
        array: *const V::Lane,
        floats: Range<usize>,
        buffer: &mut [V],
        spread: usize,
    ) {
        match self.shape {
            Shape::Rows => {
                for square in 0..floats.end.div_ceil(V::LANES) {
                    // The last square overlaps the one before it.
                    let at = (square * V::LANES).min(floats.end - V::LANES);
                    let mut rows = [V::zeroed(); MAX_LANES];
                    for (row, start) in rows.iter_mut().zip(&self.starts).take(V::LANES) {
                        // SAFETY: The vector ends within the line.
                        *row = unsafe { array.add(start + at).cast::<V>().read_unaligned() };
                    }
                    V::transpose(&mut rows);
                    for (i, &row) in rows.iter().enumerate().take(V::LANES) {
                        buffer[(at + i) * spread] = row;
                    }
                }
            }
            Shape::Columns => {
                let mut at = self.starts[0] + floats.start * self.lines.inner;
                for element in buffer[floats].as_chunks_mut().0 {
                    // SAFETY: The two vectors are one complex number of each line.
                    *element = V::unzip(unsafe { array.add(at).cast::<[V; 2]>().read_unaligned() });
                    at += 2 * self.lines.inner;
                }
            }
            Shape::Scattered => {
                let mut at = floats.start * self.lines.inner;
                let elements: &mut [[V; 2]] = buffer[floats].as_chunks_mut().0;
                for element in &mut *elements {
                    let numbers = cast_slice_mut::<V, [V::Lane; 2]>(element);
                    for (number, start) in numbers.iter_mut().zip(&self.starts) {
                        // SAFETY: It is a complex number of the line.
                        *number = unsafe { array.add(start + at).cast::<[V::Lane; 2]>().read() };
                    }
                    at += 2 * self.lines.inner;
                }
                // In a loop of its own, since a vector is slow to load right after its parts are stored.
                for element in elements {
                    *element = V::unzip(*element);
                }
            }
            Shape::Short => {
                for float in floats {
                    let lanes = cast_slice_mut(std::slice::from_mut(&mut buffer[float * spread]));
                    for (lane, start) in lanes.iter_mut().zip(&self.starts) {
                        // SAFETY: It is a float of the line.
                        *lane = unsafe { *array.add(start + float) };
                    }
                }
            }
        }
    }

    /// Writes these floats of each line, from the vectors at their `slots` times `scale`.
    ///
    /// # Safety
    ///
    /// As for `load`, and no other thread reads the lines.
    #[inline(always)]
    pub unsafe fn store<V: Vector>(
        &self,
        array: *mut V::Lane,
        floats: Range<usize>,
        buffer: &[V],
        slots: &[u32],
        scale: V,
    ) {
        match self.shape {
            Shape::Rows => {
                for square in 0..floats.end.div_ceil(V::LANES) {
                    let at = (square * V::LANES).min(floats.end - V::LANES);
                    let mut rows = [V::zeroed(); MAX_LANES];
                    for (row, &slot) in rows.iter_mut().zip(&slots[at..][..V::LANES]) {
                        *row = buffer[slot as usize] * scale;
                    }
                    V::transpose(&mut rows);
                    for (&row, start) in rows.iter().zip(&self.starts).take(V::LANES) {
                        // SAFETY: The vector ends within the line.
                        unsafe { array.add(start + at).cast::<V>().write_unaligned(row) };
                    }
                }
            }
            Shape::Columns => {
                let mut at = self.starts[0] + floats.start * self.lines.inner;
                for &[re, im] in slots[floats].as_chunks().0 {
                    let pair = V::zip([buffer[re as usize] * scale, buffer[im as usize] * scale]);
                    // SAFETY: The two vectors are one complex number of each line.
                    unsafe { array.add(at).cast::<[V; 2]>().write_unaligned(pair) };
                    at += 2 * self.lines.inner;
                }
            }
            Shape::Scattered => {
                let mut at = floats.start * self.lines.inner;
                for &[re, im] in slots[floats].as_chunks().0 {
                    let pair = V::zip([buffer[re as usize] * scale, buffer[im as usize] * scale]);
                    for (&number, start) in cast_slice(&pair).iter().zip(&self.starts) {
                        // SAFETY: It is a complex number of the line.
                        unsafe { array.add(start + at).cast::<[V::Lane; 2]>().write(number) };
                    }
                    at += 2 * self.lines.inner;
                }
            }
            Shape::Short => {
                for float in floats {
                    let vector = [buffer[slots[float] as usize] * scale];
                    for (&lane, start) in cast_slice(&vector).iter().zip(&self.starts) {
                        // SAFETY: It is a float of the line.
                        unsafe { *array.add(start + float) = lane };
                    }
                }
            }
        }
    }
}
