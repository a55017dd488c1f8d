//! Where a box lies in an array, and the checks of a copy between two boxes.

use crate::Result;
use crate::backend::{BoxShape, Pitch};
use crate::error::error;
use crate::order::Span;

/// A size or a position along x and y, or along x, y and z, in elements. X changes fastest.
#[diagnostic::on_unimplemented(label = "expected a tuple of two or three `usize`")]
pub trait Axes: sealed::Axes {}

mod sealed {
    pub trait Axes {
        /// `z` is for two axes.
        fn or(self, z: usize) -> [usize; 3];
    }
}

impl Axes for (usize, usize) {}
impl Axes for (usize, usize, usize) {}

impl sealed::Axes for (usize, usize) {
    fn or(self, z: usize) -> [usize; 3] {
        [self.0, self.1, z]
    }
}

impl sealed::Axes for (usize, usize, usize) {
    fn or(self, _: usize) -> [usize; 3] {
        self.into()
    }
}

/// One side of a [`copy_box`](crate::Stream::copy_box): the shape of an array, and the box's corner in it.
///
/// Element `(x, y, z)` of an array of shape `(nx, ny, nz)` has the index `(z * ny + y) * nx + x`.
/// So `nx` is the stride of rows, padding included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias("pitch", "stride", "cudaPitchedPtr"))]
pub struct Layout {
    shape: Option<[usize; 3]>,
    corner: [usize; 3],
}

impl Layout {
    /// The array is the box, without gaps.
    pub const PACKED: Self = Self { shape: None, corner: [0; 3] };

    /// The box starts at the first element of an array of this shape.
    pub fn new(shape: impl Axes) -> Self {
        Self { shape: Some(shape.or(1)), corner: [0; 3] }
    }

    /// Moves the box's first element.
    #[must_use]
    pub fn at(self, corner: impl Axes) -> Self {
        Self { corner: corner.or(0), ..self }
    }

    fn check_fit(self, side: &str, size: [usize; 3]) -> Result<[usize; 3]> {
        let (shape, corner) = (self.shape.unwrap_or(size), self.corner);
        if (0..3)
            .any(|axis| corner[axis].checked_add(size[axis]).is_none_or(|end| end > shape[axis]))
        {
            return Err(error!(
                InvalidArgument,
                "a box of {size:?} at {corner:?} is not within the {side}'s shape of {shape:?}"
            ));
        }
        Ok(shape)
    }

    /// The bytes that a box spans, and its pitch. The box is not empty.
    fn place<'a, T>(
        self,
        side: &str,
        memory: Span<'a>,
        size: [usize; 3],
    ) -> Result<(Span<'a>, Pitch)> {
        let (shape, corner) = (self.check_fit(side, size)?, self.corner);
        let too_large =
            || error!(InvalidArgument, "the {side}'s shape of {shape:?} has over 2^63 bytes");
        let byte_len = shape.into_iter().try_fold(size_of::<T>(), usize::checked_mul);
        byte_len.filter(|&bytes| bytes <= isize::MAX as usize).ok_or_else(too_large)?;
        let pitch = Pitch::packed(in_bytes::<T>(shape));
        let start = pitch.offset(corner[1], corner[2]) + corner[0] * size_of::<T>();
        let end = start + pitch.span(in_bytes::<T>(size));
        if end > memory.byte_len {
            return Err(error!(
                InvalidArgument,
                "a box of {size:?} at {corner:?} in a shape of {shape:?} needs {} elements, and the {side} has {}",
                end / size_of::<T>(),
                memory.len::<T>()
            ));
        }
        Ok((memory.part(start..end), pitch))
    }
}

fn in_bytes<T>([x, y, z]: [usize; 3]) -> [usize; 3] {
    [x * size_of::<T>(), y, z]
}

/// The bytes that each box spans and the simplest shape of the copy, unless it is empty.
pub fn check_boxes<'a, T>(
    (from, source): (Span<'a>, Layout),
    (to, target): (Span<'a>, Layout),
    size: impl Axes,
) -> Result<Option<(Span<'a>, Span<'a>, BoxShape)>> {
    let size = size.or(1);
    if size.contains(&0) {
        return source
            .check_fit("source", size)
            .and(target.check_fit("destination", size))
            .map(|_| None);
    }
    let (from, from_pitch) = source.place::<T>("source", from, size)?;
    let (to, to_pitch) = target.place::<T>("destination", to, size)?;
    let shape = BoxShape { size: in_bytes::<T>(size), from: from_pitch, to: to_pitch }.simplified();
    let (first, second) = (from.range(), to.range());
    if from.parcel.slot == to.parcel.slot && first.start < second.end && second.start < first.end {
        if shape.from != shape.to {
            return Err(error!(
                InvalidArgument,
                "the boxes lie among each other in one allocation, so their arrays must have one shape"
            ));
        }
        if shape.overlaps_at(first.start.abs_diff(second.start)) {
            return Err(error!(InvalidArgument, "the boxes overlap; copy through other memory"));
        }
    }
    Ok(Some((from, to, shape)))
}
