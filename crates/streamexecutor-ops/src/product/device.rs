//! Products and copies on the devices that run kernels.

use streamexecutor::bytemuck::Pod;
use streamexecutor::thread::WARP;
use streamexecutor::{DeviceKind, DeviceSlice, Dims, Float, Result, Scalar, Stream};

use super::kernels::device::{self as kernels, Layout, QUADRANT, Sizes, Strides, THREADS, TILE};
use super::slices::Slices;
use crate::element::Element;
use crate::matrix::{Product, Shape, View, ViewMut};
use crate::word::with_word_of;

/// The blocks that keep a large GPU busy.
const ENOUGH_BLOCKS: usize = 256;
/// Beyond this, each block takes several turns.
const MOST_BLOCKS: usize = 1 << 20;

/// Who computes what.
#[derive(Clone, Copy)]
enum Method {
    /// A block for each tile, of one quadrant or of four.
    Tiles { is_large: bool },
    /// A warp for each element.
    Warps,
    /// A thread for each element.
    Threads,
}

impl Method {
    fn of(stream: &Stream, a: Shape, b: Shape) -> Self {
        let (m, n, info) = (a.rows, b.columns, stream.device().info());
        if m.min(n) > 4 && m * n > 256 {
            let large = Self::Tiles { is_large: true };
            let is_large =
                m.min(n) > QUADRANT && large.blocks(a.batches, m, n) >= ENOUGH_BLOCKS / 2;
            // Large tiles take 17 KiB of shared memory, which Rusticl 22 counts twice.
            return Self::Tiles { is_large: is_large && info.max_shared_bytes > 32 << 10 };
        }
        // A CPU runs a warp's threads in turns, and reads fastest if each has a range of its own.
        let suits_warps = !is_cpu(stream) && is_along_depth(a, b) && a.columns >= 2 * WARP;
        if suits_warps { Self::Warps } else { Self::Threads }
    }

    fn blocks(self, matrices: usize, m: usize, n: usize) -> usize {
        match self {
            Self::Tiles { is_large } => {
                let side = QUADRANT << usize::from(is_large);
                matrices * m.div_ceil(side) * n.div_ceil(side)
            }
            Self::Warps => (matrices * m * n).div_ceil(THREADS / WARP),
            Self::Threads => (matrices * m * n).div_ceil(THREADS),
        }
    }
}

fn is_cpu(stream: &Stream) -> bool {
    stream.device().info().kind == DeviceKind::Cpu
}

/// Whether the larger factor is contiguous along the depth.
fn is_along_depth(a: Shape, b: Shape) -> bool {
    if a.rows >= b.columns { a.column_stride == 1 } else { b.row_stride == 1 }
}

/// Enough slices to fill a GPU, if the outputs alone cannot.
pub fn slices(stream: &Stream, a: Shape, b: Shape) -> Slices {
    let (method, k, outputs) =
        (Method::of(stream, a, b), a.columns, a.batches * a.rows * b.columns);
    let (wanted, least) = match method {
        Method::Tiles { .. } => (ENOUGH_BLOCKS / method.blocks(a.batches, a.rows, b.columns), 256),
        Method::Warps => (ENOUGH_BLOCKS * THREADS / WARP / outputs, 32 * WARP),
        // A CPU needs few threads, and each costs it several divisions.
        Method::Threads if is_cpu(stream) && is_along_depth(a, b) => (8 * THREADS / outputs, 256),
        Method::Threads => (ENOUGH_BLOCKS * THREADS / outputs, 32),
    };
    // One thread adds up the slices of an element, which should not take longer than making them.
    Slices::new(k, wanted.min(k.isqrt()), least)
}

/// Queues a product whose `c` has a matrix for each slice of each batch.
pub fn multiply<S: Float + Element<Sum = S>, A: Element<Sum = S>, B: Element<Sum = S>>(
    stream: &Stream,
    Product { alpha, a, b, beta, c }: Product<'_, A, B, S>,
    slices: Slices,
) -> Result<()> {
    let (method, kernel) = match Method::of(stream, a.shape, b.shape) {
        // Four quadrants of `f64` would take too many registers, and too much shared memory.
        method @ Method::Tiles { is_large: true } if size_of::<S>() == 4 => {
            (method, kernels::gemm_tiles::<S, A::Bits, B::Bits, 2>())
        }
        Method::Tiles { .. } => {
            (Method::Tiles { is_large: false }, kernels::gemm_tiles::<S, A::Bits, B::Bits, 1>())
        }
        Method::Warps => (Method::Warps, kernels::gemm_elements::<S, A::Bits, B::Bits, WARP>()),
        Method::Threads => (Method::Threads, kernels::gemm_elements::<S, A::Bits, B::Bits, 1>()),
    };
    let layout = Layout {
        sizes: sizes(c.shape),
        k: a.shape.columns,
        slices: slices.count,
        slice_depth: slices.depth,
        a: strides(a.shape),
        b: strides(b.shape),
        c: strides(c.shape),
    };
    let dims = grid(method.blocks(c.shape.batches, c.shape.rows, c.shape.columns));
    let args = (c.data, a.data.cast::<A::Bits>()?, b.data.cast::<B::Bits>()?, alpha, beta, layout);
    stream.launch(&stream.device().load(kernel)?, dims, args).map(drop)
}

/// `c = alpha * sum + beta * c`. `sums` has the same number of packed matrices, perhaps none, for
/// each matrix of `c`.
pub fn finish<C: Element>(
    stream: &Stream,
    alpha: C::Sum,
    sums: DeviceSlice<'_, C::Sum>,
    beta: C::Sum,
    ViewMut { data, shape }: ViewMut<'_, C>,
) -> Result<()> {
    let kernel = stream.device().load(kernels::gemm_finish::<C::Sum, C::Bits>())?;
    let dims = grid(Method::Threads.blocks(shape.batches, shape.rows, shape.columns));
    let args = (data.cast::<C::Bits>()?, sums, alpha, beta, sizes(shape), strides(shape));
    stream.launch(&kernel, dims, args).map(drop)
}

/// Moves each element as the widest integers that its alignment allows.
pub fn copy<T: Pod>(stream: &Stream, from: View<'_, T>, to: ViewMut<'_, T>) -> Result<()> {
    with_word_of!(T as Word => copy_as::<T, Word>(stream, from, to))
}

fn copy_as<T: Pod, W: Scalar>(
    stream: &Stream,
    from: View<'_, T>,
    to: ViewMut<'_, T>,
) -> Result<()> {
    let (ViewMut { data, shape }, words) = (to, size_of::<T>() / size_of::<W>());
    // A tile is square, unless the matrix is thinner than that.
    let side = |len: usize| len.min(TILE.isqrt()).next_power_of_two();
    let height =
        if shape.rows <= shape.columns { side(shape.rows) } else { TILE / side(shape.columns) };
    let tiles = shape.batches * shape.rows.div_ceil(height) * shape.columns.div_ceil(TILE / height);
    let (to, from_strides, from) = (data.cast::<W>()?, strides(from.shape), from.data.cast::<W>()?);
    let args = (to, from, sizes(shape), words, height.ilog2(), strides(shape), from_strides);
    let kernel = stream.device().load(kernels::transpose::<W>())?;
    stream.launch(&kernel, grid(tiles * words), args).map(drop)
}

fn grid(blocks: usize) -> Dims {
    Dims::grid(blocks.min(MOST_BLOCKS))
}

fn sizes(Shape { batches, rows, columns, .. }: Shape) -> Sizes {
    Sizes { batches, rows, columns }
}

fn strides(shape: Shape) -> Strides {
    Strides { batch: shape.batch_stride, row: shape.row_stride, column: shape.column_stride }
}
