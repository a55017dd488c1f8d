//! The second step of a product whose sums went to scratch memory.

use streamexecutor::bytemuck::{cast_slice, cast_slice_mut};
use streamexecutor::half::f16;
use streamexecutor::half::slice::HalfFloatSliceExt;
use streamexecutor::{DeviceSlice, In, InOut, Result, Scalar, Stream};

use super::block::{Block, Scale, Shared, pieces};
use super::share::Shares;
use crate::element::{Element, Format};
use crate::matrix::{Shape, ViewMut};

/// The columns that are worked on at once.
const CHUNK: usize = 256;

/// `c = alpha * sum + beta * c`. The rows of `c` are contiguous, and `sums` has the same number of
/// packed matrices, perhaps none, for each matrix of `c`.
pub fn finish<C: Element>(
    stream: &Stream,
    alpha: C::Sum,
    sums: DeviceSlice<'_, C::Sum>,
    beta: C::Sum,
    ViewMut { data, shape }: ViewMut<'_, C>,
) -> Result<()> {
    let Shape { batches, rows: m, columns: n, .. } = shape;
    let (slices, scale) = (sums.len() / (batches * m * n), Scale { alpha, beta });
    stream.run_on_host::<(In<C::Sum>, InOut<C>)>(
        "gemm_finish",
        (sums, data),
        move |cores, it| {
            let (sums, c) = (it.0, Shared::new(it.1));
            let shares = Shares::new(cores.count(), batches, [m, n, 8 * (slices + 1)], [1, CHUNK]);
            let task: &(dyn Fn(usize) + Sync) = &|task| {
                let [batches, rows, columns] = shares.task(task);
                let mut room = [[C::Sum::ZERO; CHUNK]; 2];
                for (batch, row) in
                    batches.flat_map(|batch| rows.clone().map(move |row| (batch, row)))
                {
                    let block = Block::of(&shape, batch).part(row..row + 1, columns.clone());
                    // SAFETY: each task runs once, no two have a position in common, and a destination
                    // has a different element for each position.
                    let mut c = unsafe { c.claim(block) };
                    for chunk in pieces(columns.len(), CHUNK) {
                        let [totals, values] = room.each_mut().map(|it| &mut it[..chunk.len()]);
                        totals.fill(C::Sum::ZERO);
                        for matrix in batch * slices..(batch + 1) * slices {
                            let sums =
                                &sums[(matrix * m + row) * n + columns.start + chunk.start..];
                            totals.iter_mut().zip(sums).for_each(|(total, &sum)| *total += sum);
                        }
                        merge(totals, scale, values, &mut c.row(0)[chunk]);
                    }
                }
            };
            cores.for_each(0..shares.len(), task);
        },
    )?;
    Ok(())
}

/// `half` converts an `f16` with vector instructions only in a slice.
fn merge<C: Element>(sums: &[C::Sum], scale: Scale<C::Sum>, values: &mut [C::Sum], c: &mut [C]) {
    let is_f16 = const { matches!(C::FORMAT, Format::F16) };
    if scale.beta != C::Sum::ZERO {
        match is_f16 {
            true => cast_slice::<C, f16>(c).convert_to_f32_slice(cast_slice_mut(values)),
            false => values.iter_mut().zip(&*c).for_each(|(value, c)| *value = c.to_sum()),
        }
    }
    values.iter_mut().zip(sums).for_each(|(value, &sum)| scale.merge(sum, value));
    match is_f16 {
        true => cast_slice_mut::<C, f16>(c).convert_from_f32_slice(cast_slice(values)),
        false => c.iter_mut().zip(values).for_each(|(c, value)| *c = C::from_sum(*value)),
    }
}
