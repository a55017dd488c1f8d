//! The geometry of a copy with strides.

/// The bytes from one row of a box to the next, and from one plane to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pitch {
    /// At least a row's bytes.
    pub row: usize,
    /// A multiple of `row`, with room for the rows of a plane.
    pub plane: usize,
}

impl Pitch {
    /// That of a box without gaps.
    pub fn packed([width, rows, _]: [usize; 3]) -> Self {
        Self { row: width, plane: width * rows }
    }

    /// The bytes from the first of a box to just past its last.
    pub fn span(self, [width, rows, planes]: [usize; 3]) -> usize {
        self.offset(rows - 1, planes - 1) + width
    }

    /// Where a row starts.
    #[inline]
    pub fn offset(self, row: usize, plane: usize) -> usize {
        plane * self.plane + row * self.row
    }
}

/// A box that is not empty, and how it lies on each side of a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoxShape {
    /// The bytes of a row, the rows of a plane, and the planes.
    pub size: [usize; 3],
    /// In the source.
    pub from: Pitch,
    /// In the destination.
    pub to: Pitch,
}

impl BoxShape {
    /// The rows of all its planes.
    pub fn row_count(&self) -> usize {
        self.size[1] * self.size[2]
    }

    /// Where each row starts, in the source and in the destination.
    pub fn rows(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        self.rows_in(0..self.row_count())
    }

    /// The same for some of the rows, which are counted through all the planes.
    #[inline]
    pub fn rows_in(
        &self,
        rows: std::ops::Range<usize>,
    ) -> impl Iterator<Item = (usize, usize)> + use<> {
        let Self { size: [_, height, _], from, to } = *self;
        let (mut row, mut plane) = (rows.start % height, rows.start / height);
        rows.map(move |_| {
            let starts = (from.offset(row, plane), to.offset(row, plane));
            (row, plane) = if row + 1 < height { (row + 1, plane) } else { (0, plane + 1) };
            starts
        })
    }

    /// The same copy with the fewest axes and the longest rows.
    pub(crate) fn simplified(mut self) -> Self {
        let [width, rows, planes] = self.size;
        let is_packed = self.from.row == width && self.to.row == width;
        if rows == 1 || is_packed {
            self.size = [width * rows, planes, 1];
            (self.from.row, self.to.row) = (self.from.plane, self.to.plane);
            if planes > 1 && [self.from.row, self.to.row] == [width * rows; 2] {
                self.size = [width * rows * planes, 1, 1];
            }
        } else if [self.from, self.to].iter().all(|pitch| pitch.plane == pitch.row * rows) {
            self.size = [width, rows * planes, 1];
        }
        if let [width, rows, 1] = self.size {
            for pitch in [&mut self.from, &mut self.to] {
                pitch.row = if rows == 1 { width } else { pitch.row };
                pitch.plane = pitch.row * rows;
            }
        }
        self
    }

    /// Whether the boxes share a byte, if their pitches are equal and they start this far apart.
    pub(crate) fn overlaps_at(&self, distance: usize) -> bool {
        let [width, rows, planes] = self.size;
        // What is left of a distance after the whole steps that come nearest to it from either side.
        let rests = |distance: usize, step: usize, count: usize| {
            let steps =
                [distance / step, distance / step + 1].into_iter().filter(move |&n| n < count);
            steps.map(move |n| distance.abs_diff(n * step))
        };
        let in_plane = rests(distance, self.from.plane, planes);
        in_plane.flat_map(|rest| rests(rest, self.from.row, rows)).any(|rest| rest < width)
    }

    /// Boxes of at most `limit` bytes that make up this one, each with where it starts on both sides.
    pub(crate) fn pieces(self, limit: usize) -> impl Iterator<Item = (usize, usize, Self)> {
        let [width, rows, planes] = self.size;
        let step = [limit, limit / width, limit / (width * rows)].map(|step| step.max(1));
        let along = move |axis: usize, len: usize| {
            (0..len).step_by(step[axis]).map(move |at| (at, step[axis].min(len - at)))
        };
        let lines = along(2, planes).flat_map(move |z| along(1, rows).map(move |y| (y, z)));
        lines.flat_map(move |((y, rows), (z, planes))| {
            along(0, width).map(move |(x, width)| {
                let piece = Self { size: [width, rows, planes], ..self };
                (self.from.offset(y, z) + x, self.to.offset(y, z) + x, piece)
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shapes() -> impl Iterator<Item = BoxShape> {
        (0..27 * 16).map(|n| {
            let size = [n % 3 + 1, n / 3 % 3 + 1, n / 9 % 3 + 1];
            let pitch = |gaps: usize| {
                let row = size[0] + gaps % 2 * 3;
                Pitch { row, plane: row * (size[1] + gaps / 2 * 2) }
            };
            BoxShape { size, from: pitch(n / 27 % 4), to: pitch(n / 108) }
        })
    }

    fn bytes(shape: BoxShape) -> Vec<(usize, usize)> {
        shape
            .rows()
            .flat_map(|(from, to)| (0..shape.size[0]).map(move |x| (from + x, to + x)))
            .collect()
    }

    #[test]
    fn simplifying_and_cutting_keep_every_byte() {
        for shape in shapes() {
            let simple = shape.simplified();
            assert_eq!(bytes(simple), bytes(shape), "{shape:?}");
            assert_eq!(simple.simplified(), simple);
            for limit in [1, 2, 5, 20] {
                let pieces = shape.pieces(limit).flat_map(|(from, to, piece)| {
                    assert!(bytes(piece).len() <= limit);
                    bytes(piece).into_iter().map(move |(x, y)| (from + x, to + y))
                });
                assert_eq!(pieces.collect::<Vec<_>>(), bytes(shape), "{shape:?}");
            }
        }
    }

    #[test]
    fn boxes_overlap_only_if_they_share_a_byte() {
        for shape in shapes().filter(|shape| shape.from == shape.to) {
            let own: Vec<_> = bytes(shape).into_iter().map(|(from, _)| from).collect();
            for distance in 0..shape.from.span(shape.size) + 3 {
                let is_shared = own.iter().any(|byte| own.contains(&(byte + distance)));
                assert_eq!(shape.overlaps_at(distance), is_shared, "{shape:?} at {distance}");
            }
        }
    }
}
