//! The shape of a Fourier transform.

use streamexecutor::Result;

use crate::operand::invalid;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Forward,
    Inverse,
    RealForward,
    RealInverse,
}

impl Kind {
    /// The method of `Ops`.
    pub fn call(self) -> &'static str {
        match self {
            Self::Forward => "fft",
            Self::Inverse => "ifft",
            Self::RealForward => "rfft",
            Self::RealInverse => "irfft",
        }
    }
}

/// Row-major arrays, one after the other, that are each transformed along all their axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transform {
    /// Those of the array in space, with ones in front for the axes that it lacks. None is zero.
    pub extents: [usize; 3],
    /// One or more.
    pub batches: usize,
}

impl Transform {
    /// Checks the lengths of the input and the output, in their own elements. It is `None` if there
    /// is nothing to do.
    pub fn new(kind: Kind, shape: &[usize], from: usize, to: usize) -> Result<Option<Self>> {
        let (call, mut extents) = (kind.call(), [1; 3]);
        if !(1..=3).contains(&shape.len()) {
            return Err(invalid!("{call}: a shape has 1 to 3 extents, unlike {shape:?}"));
        }
        if (from, to) == (0, 0) {
            return Ok(None);
        }
        extents[3 - shape.len()..].copy_from_slice(shape);
        let len = |last: usize| extents[0].saturating_mul(extents[1]).saturating_mul(last);
        let (whole, half) = (len(extents[2]), len(extents[2] / 2 + 1));
        let (each_from, each_to) = match kind {
            Kind::Forward | Kind::Inverse => (whole, whole),
            Kind::RealForward => (whole, half),
            Kind::RealInverse => (half, whole),
        };
        let batches = from.checked_div(each_from).unwrap_or(0);
        if whole == 0 || batches * each_from != from || batches.checked_mul(each_to) != Some(to) {
            return Err(invalid!(
                "{call}: each array of shape {shape:?} turns {each_from} elements into {each_to}, but the input \
                 has {from} and the output {to}"
            ));
        }
        Ok(Some(Self { extents, batches }))
    }
}
