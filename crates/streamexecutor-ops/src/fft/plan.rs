//! Turns a transform into a chain of steps, each of which reads what the one before it wrote.
//!
//! A [`Method`] says which lengths a device transforms directly. The others are reduced to those.

use super::pointwise::{Axis, Kind, Map};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    /// Scaled by one over the length.
    Inverse,
}

impl Direction {
    pub fn scale(self, len: usize) -> f64 {
        if self == Self::Inverse { 1.0 / len as f64 } else { 1.0 }
    }
}

/// What the lines along an axis hold before a forward transform, and after an inverse one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Domain {
    Complex,
    Real,
}

#[derive(Clone, Copy)]
pub enum Work<W> {
    Own(W),
    Pointwise { map: Map, direction: Direction, scale: f64 },
}

pub struct Step<W> {
    pub work: Work<W>,
    /// The floats that it writes.
    pub len: usize,
    /// Whether it may write over what it reads.
    pub in_place: bool,
}

/// One kind of device's own work.
pub trait Method: Sized {
    /// The steps along one axis, or `None` if it has none. It has them for any complex axis whose
    /// length has no prime factor above 5.
    fn direct(axis: Axis, domain: Domain, direction: Direction) -> Option<Vec<Step<Self>>>;
}

/// The steps for `batches` arrays of these extents. `domain` is that of the last axis.
pub fn steps<W: Method>(
    extents: &[usize],
    batches: usize,
    domain: Domain,
    direction: Direction,
) -> Vec<Step<W>> {
    let mut plan = Plan(Vec::new());
    let (&len, leading) = extents.split_last().expect("a shape has an extent");
    let rows = Axis { outer: batches * leading.iter().product::<usize>(), len, inner: 1 };
    match (domain, direction) {
        (Domain::Complex, _) => plan.complex(rows, direction),
        (Domain::Real, Direction::Forward) => plan.real(rows, direction),
        (Domain::Real, Direction::Inverse) => {}
    }
    let mut outer = rows.outer;
    let mut inner = if domain == Domain::Real { len / 2 + 1 } else { len };
    for &len in leading.iter().rev() {
        outer /= len;
        plan.complex(Axis { outer, len, inner }, direction);
        inner *= len;
    }
    if (domain, direction) == (Domain::Real, Direction::Inverse) {
        plan.real(rows, direction);
    }
    plan.0
}

/// The least length from `least` on that has no prime factor above 5, and is a multiple of 4.
pub fn smooth_len(least: usize) -> usize {
    let mut best = least.next_power_of_two().max(4);
    for odd in [3, 5, 9, 15, 25, 45, 75] {
        best = best.min(odd * least.div_ceil(odd).next_power_of_two().max(4));
    }
    best
}

struct Plan<W>(Vec<Step<W>>);

impl<W: Method> Plan<W> {
    fn complex(&mut self, axis: Axis, direction: Direction) {
        if axis.len == 1 {
            return;
        }
        if let Some(steps) = W::direct(axis, Domain::Complex, direction) {
            return self.0.extend(steps);
        }
        // Bluestein's convolution. Its filter is transformed along with the data, as one more
        // array or one more column, whichever is less, so no table as long as a line is kept.
        let padded = Axis { len: smooth_len(2 * axis.len - 1), ..axis };
        let with_filter = match axis.outer >= axis.inner {
            true => Axis { outer: axis.outer + 1, ..padded },
            false => Axis { inner: axis.inner + 1, ..padded },
        };
        self.map(Kind::Chirp, axis, with_filter, direction);
        self.complex(with_filter, Direction::Forward);
        self.map(Kind::Filter, with_filter, padded, direction);
        self.complex(padded, Direction::Inverse);
        self.map(Kind::Dechirp, padded, axis, direction);
    }

    fn real(&mut self, rows: Axis, direction: Direction) {
        if let Some(steps) = W::direct(rows, Domain::Real, direction) {
            return self.0.extend(steps);
        }
        // Two rows never share a complex transform: one's NaNs and rounding would reach the other.
        let pairs = Axis { len: rows.len / 2, ..rows };
        let spectrum = Axis { len: pairs.len + 1, ..rows };
        match (direction, rows.len.is_multiple_of(2)) {
            (Direction::Forward, true) => {
                self.complex(pairs, direction);
                self.map(Kind::Untangle, pairs, spectrum, direction);
            }
            (Direction::Inverse, true) => {
                self.map(Kind::Tangle, spectrum, pairs, direction);
                self.complex(pairs, direction);
            }
            (Direction::Forward, false) => {
                self.map(Kind::Widen, rows, rows, direction);
                self.complex(rows, direction);
                self.map(Kind::Halve, rows, spectrum, direction);
            }
            (Direction::Inverse, false) => {
                self.map(Kind::Mirror, spectrum, rows, direction);
                self.complex(rows, direction);
                self.map(Kind::Narrow, rows, rows, direction);
            }
        }
    }

    fn map(&mut self, kind: Kind, from: Axis, to: Axis, direction: Direction) {
        let map = Map::new(kind, from, to);
        let len = to.elements() * map.floats();
        let scale = if matches!(kind, Kind::Dechirp) { direction.scale(to.len) } else { 1.0 };
        self.0.push(Step { work: Work::Pointwise { map, direction, scale }, len, in_place: false });
    }
}
