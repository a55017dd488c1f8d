//! The launches of a scan: the tiles' totals, a scan of those, and then each tile's prefixes.
//!
//! No block waits for another, which OpenCL would not allow.

use streamexecutor::bytemuck::Pod;
use streamexecutor::{DeviceSlice, DeviceSliceMut, Dims, In, InOut, Kernel, Result, Stream};

use super::Kind;
use super::tree::block::TOTALS;

/// The parameters `(x, prefixes, identity, kind, out)` of a kernel whose block `b` takes tile `b` of `x`.
///
/// If `kind` is [`TOTALS`], it writes the tile's total to `out[b]`. Otherwise it is a [`Kind`], and the
/// prefix of `i` elements goes to `out[i - kind]`, if there is such a place. `prefixes` has the one in
/// front of each tile, or is empty if there is only one tile.
pub type Signature<T> = (In<T>, In<T>, T, usize, InOut<T>);

pub struct Tiles<T: Pod> {
    pub kernel: Kernel<Signature<T>>,
    pub len: usize,
    pub identity: T,
}

impl<T: Pod> Tiles<T> {
    fn totals(
        &self,
        stream: &Stream,
        x: DeviceSlice<'_, T>,
        out: DeviceSliceMut<'_, T>,
    ) -> Result<()> {
        let dims = Dims::grid(out.len());
        stream.launch(&self.kernel, dims, (x, x.slice(..0)?, self.identity, TOTALS, out)).map(drop)
    }

    /// `x` is not empty, and `out` has one element.
    pub fn reduce(
        &self,
        stream: &Stream,
        x: DeviceSlice<'_, T>,
        out: DeviceSliceMut<'_, T>,
    ) -> Result<()> {
        if x.len() <= self.len {
            return self.totals(stream, x, out);
        }
        let mut totals = stream.alloc(x.len().div_ceil(self.len))?;
        self.totals(stream, x, totals.slice_mut(..)?)?;
        self.reduce(stream, totals.slice(..)?, out)
    }

    /// `out` is not empty. If it is exclusive, it may have one more element than `x`, for the total.
    pub fn scan(
        &self,
        stream: &Stream,
        kind: Kind,
        x: DeviceSlice<'_, T>,
        out: DeviceSliceMut<'_, T>,
    ) -> Result<()> {
        let tiles = (out.len() + kind as usize).div_ceil(self.len);
        let mut prefixes = stream.alloc(if tiles > 1 { tiles } else { 0 })?;
        if tiles > 1 {
            let mut totals = stream.alloc(tiles - 1)?;
            self.totals(stream, x, totals.slice_mut(..)?)?;
            self.scan(stream, Kind::Exclusive, totals.slice(..)?, prefixes.slice_mut(..)?)?;
        }
        stream
            .launch(
                &self.kernel,
                Dims::grid(tiles),
                (x, &prefixes, self.identity, kind as usize, out),
            )
            .map(drop)
    }
}
