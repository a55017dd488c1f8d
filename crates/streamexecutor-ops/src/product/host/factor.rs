//! An operand of a product, with its element type hidden so that the loops over it compile once.

use streamexecutor::bytemuck::cast_slice;

use super::block::Block;
use super::line::Line;
use super::pack::{Pack, Panels};
use super::unit::Unit;
use crate::element::Element;

pub trait Factor<S>: Sync {
    /// The elements, if they need no widening.
    fn as_sums(&self) -> Option<&[S]>;
    /// See [`Pack`].
    fn pack(&self, block: Block, to: &mut [S], panels: Panels);
    /// `sums = x * block`.
    fn times_line(&self, x: &[S], block: Block, sums: &mut [S]);
}

impl<E: Element, U: Unit> Factor<E::Sum> for (&[E], U) {
    fn as_sums(&self) -> Option<&[E::Sum]> {
        (size_of::<E>() == size_of::<E::Sum>()).then(|| cast_slice(self.0))
    }

    fn pack(&self, block: Block, to: &mut [E::Sum], panels: Panels) {
        self.1.run(Pack { data: self.0, block, to, panels });
    }

    fn times_line(&self, x: &[E::Sum], block: Block, sums: &mut [E::Sum]) {
        self.1.run(Line { x, data: self.0, block, sums });
    }
}
