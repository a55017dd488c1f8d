//! Copies between matrices of any strides.

use streamexecutor::bytemuck::{Pod, cast_slice};
use streamexecutor::{In, InOut, Result, Stream};

use super::block::{Block, Shared, Target, pieces};
use super::pack::transpose_quad;
use super::share::Shares;
use crate::matrix::{View, ViewMut};

/// The side of a tile. Its lines, on both sides, should be long enough to prefetch.
const SIDE: usize = 64;
/// The largest element that goes through a tile on the stack. Larger ones fill cache lines alone.
const MOST_BYTES: usize = 16;

pub fn copy<T: Pod>(stream: &Stream, from: View<'_, T>, to: ViewMut<'_, T>) -> Result<()> {
    let (source, shape) = match to.shape.column_stride {
        1 => (from.shape, to.shape),
        _ => (from.shape.transposed(), to.shape.transposed()),
    };
    let args = (from.data, to.data);
    stream.run_on_host::<(In<T>, InOut<T>)>("transpose", args, move |cores, (from, to)| {
        // A `Pod` need not be `Sync`, but its bytes are.
        let (from, to) = (cast_slice::<T, u8>(from), Shared::new(to));
        let sizes = [shape.rows, shape.columns, 4 * size_of::<T>()];
        let shares = Shares::new(cores.count(), shape.batches, sizes, [SIDE, SIDE]);
        let task: &(dyn Fn(usize) + Sync) = &|task| {
            let [batches, rows, columns] = shares.task(task);
            for batch in batches {
                let part = |shape| Block::of(shape, batch).part(rows.clone(), columns.clone());
                // SAFETY: each task runs once, no two have a position in common, and a destination
                // has a different element for each position.
                copy_block(cast_slice(from), part(&source), unsafe { to.claim(part(&shape)) });
            }
        };
        cores.for_each(0..shares.len(), task);
    })?;
    Ok(())
}

/// The rows of `to` are contiguous.
fn copy_block<T: Pod>(from: &[T], block: Block, mut to: Target<'_, T>) {
    if block.column_stride == 1 {
        for row in 0..block.rows {
            to.row(row).copy_from_slice(&from[block.index(row, 0)..][..block.columns]);
        }
        return;
    }
    for columns in pieces(block.columns, SIDE) {
        for rows in pieces(block.rows, SIDE) {
            let tile = block.part(rows.clone(), columns.clone());
            let to = to.part(rows, columns.clone());
            if const { size_of::<T>() <= MOST_BYTES } && tile.rows.min(tile.columns) >= 16 {
                through_stack(from, tile, to);
            } else {
                transpose(from, tile, to);
            }
        }
    }
}

/// With strides that are powers of two, a tile's lines evict each other. This way each is visited once.
fn through_stack<T: Pod>(from: &[T], tile: Block, mut to: Target<'_, T>) {
    let mut room = std::mem::MaybeUninit::<[[T; SIDE]; SIDE]>::uninit();
    let room = room.as_mut_ptr().cast::<T>();
    // SAFETY: the tile is in `from` and fits in `room`, of which only what was written is read.
    unsafe {
        turn(tile.first(from), tile, room, SIDE);
        for row in 0..tile.rows {
            to.row(row)
                .copy_from_slice(std::slice::from_raw_parts(room.add(row * SIDE), tile.columns));
        }
    }
}

fn transpose<T: Pod>(from: &[T], tile: Block, mut to: Target<'_, T>) {
    // SAFETY: `first` checks both, and they have one shape.
    unsafe { turn(tile.first(from), tile, to.first(), to.block().row_stride) }
}

/// # Safety
///
/// `from` has the tile, with contiguous columns, and `to` has as many rows, `stride` apart.
#[inline(never)]
unsafe fn turn<T: Pod>(from: *const T, tile: Block, to: *mut T, stride: usize) {
    let Block { rows, columns, column_stride, .. } = tile;
    let (quad_rows, quad_columns) = (rows - rows % 4, columns - columns % 4);
    // SAFETY: the caller's contract.
    unsafe {
        for column in (0..quad_columns).step_by(4) {
            for row in (0..quad_rows).step_by(4) {
                let from = from.add(column * column_stride + row);
                transpose_quad(from, column_stride, to.add(row * stride + column), stride);
            }
        }
        for row in 0..rows {
            for column in if row < quad_rows { quad_columns } else { 0 }..columns {
                to.add(row * stride + column).write(*from.add(column * column_stride + row));
            }
        }
    }
}
