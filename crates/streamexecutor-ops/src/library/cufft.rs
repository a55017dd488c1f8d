//! Transforms by cuFFT, with what NumPy's conventions add to them.

use std::sync::Arc;

use streamexecutor::{
    ArgList, Device, DeviceSlice, DeviceSliceMut, Dims, Float, RawSlice, Result, Scalar, Stream,
    kernels,
};

use super::plans::{Key, Plan, Plans};
use super::shared::work_area;
use super::sys::cufft::*;
use crate::transform::{Kind, Transform};

#[kernels]
mod spectrum {
    use streamexecutor::thread::*;

    #[kernel(block = 256, no_host)]
    pub fn scale<T: Float>(x: &mut [T], factor: T) {
        let i = global_idx().x;
        if i < x.len() {
            x[i] *= factor;
        }
    }

    /// Copies and scales the half spectra of real arrays. Where a bin and its opposite are both
    /// stored, they become conjugates: the rest of them is what NumPy ignores.
    #[kernel(block = 256, no_host)]
    pub fn hermitian<T: Float>(from: &[[T; 2]], to: &mut [[T; 2]], extents: [usize; 3], factor: T) {
        let (i, [depth, height, n]) = (global_idx().x, extents);
        if i >= to.len() {
            return;
        }
        let width = n / 2 + 1;
        let (row, x) = (i / width, i % width);
        let (mut re, mut im) = (from[i][0] * factor, from[i][1] * factor);
        if x == 0 || 2 * x == n {
            let (y, z) = (row % height, row / height % depth);
            let opposite = (depth - z) % depth * height + (height - y) % height;
            let j = (row - z * height - y + opposite) * width + x;
            let half = 0.5_f32.cast::<T>();
            re = half * re + half * (from[j][0] * factor);
            im = if j == i { T::ZERO } else { half * im - half * (from[j][1] * factor) };
        }
        to[i] = [re, im];
    }
}

/// What to plan, if the transform suits cuFFT.
pub fn key<T: Float>(
    kind: Kind,
    transform: Transform,
    from: DeviceSlice<'_, T>,
    to: DeviceSlice<'_, T>,
) -> Option<Key> {
    let kinds = match kind {
        Kind::Forward | Kind::Inverse => [CUFFT_C2C, CUFFT_Z2Z],
        Kind::RealForward => [CUFFT_R2C, CUFFT_D2Z],
        Kind::RealInverse => [CUFFT_C2R, CUFFT_Z2D],
    };
    let (extents, rank, batches) = ([0; 3], 0, transform.batches as i64);
    let mut key = Key { kind: kinds[usize::from(size_of::<T>() == 8)], extents, rank, batches };
    for extent in transform.extents.into_iter().filter(|&extent| extent > 1) {
        key.extents[key.rank as usize] = extent as i64;
        key.rank += 1;
    }
    // Without its last axis, a real transform would halve another.
    let has_axes = key.rank > 0 && (kinds[0] == CUFFT_C2C || transform.extents[2] > 1);
    // Real data too must be aligned as a complex number is. The input of `irfft` is copied.
    let is_aligned = |it: DeviceSlice<'_, T>| {
        (it.raw_handle().as_u64() as usize + it.byte_offset()).is_multiple_of(2 * size_of::<T>())
    };
    (has_axes && is_aligned(to) && (kind == Kind::RealInverse || is_aligned(from))).then_some(key)
}

/// A plan in this thread's hands. The cache may let go of it meanwhile.
struct Held<'a>(&'a Device, Option<Arc<Plan>>);

impl Drop for Held<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(last) = self.1.take().and_then(Arc::into_inner) {
            _ = self.0.with_context(|| drop(last));
        }
    }
}

/// Queues a transform, unless cuFFT has no plan for it or there is no room for its work.
pub fn fft<T: Float>(
    stream: &Stream,
    (plans, key): (&Plans, Key),
    (kind, Transform { extents, .. }): (Kind, Transform),
    from: DeviceSlice<'_, T>,
    to: &mut DeviceSliceMut<'_, T>,
) -> Result<bool> {
    let device = stream.device();
    let held = Held(device, device.with_context(|| plans.get(key))??);
    let Some(plan) = &held.1 else { return Ok(false) };
    let copy_bytes = if kind == Kind::RealInverse { from.len() * size_of::<T>() } else { 0 };
    let (Some(mut work), Some(mut copy)) =
        (work_area(stream, plan.work_bytes)?, work_area(stream, copy_bytes)?)
    else {
        return Ok(false);
    };
    let factor = (1.0 / extents.iter().product::<usize>() as f64).cast::<T>();
    let scale = (kind == Kind::Inverse).then(|| device.load(spectrum::scale::<T>())).transpose()?;

    let mut list = ArgList::new();
    if kind == Kind::RealInverse {
        // cuFFT destroys this input, and its result is undefined unless that is Hermitian.
        let args = (from.cast()?, copy.slice_mut(..)?.cast()?, extents, factor);
        stream.launch(
            &device.load(spectrum::hermitian::<T>())?,
            Dims::cover(from.len() / 2),
            args,
        )?;
        list.in_out(&mut copy);
    } else {
        list.input(from);
    }
    list.in_out(to.slice_mut(..)?).in_out(&mut work);
    let (plan, sign) =
        (plan.clone(), if kind == Kind::Inverse { CUFFT_INVERSE } else { CUFFT_FORWARD });
    // SAFETY: the plan is for slices of these lengths, `key` has checked their alignment, and an
    // input that is written is listed so.
    unsafe {
        let enqueue = move |queue, slices: &[RawSlice]| plan.enqueue(sign, queue, slices);
        stream.call_library("cuFFT transform", &list, enqueue)?;
    }
    drop(list);
    if let Some(scale) = scale {
        stream.launch(&scale, Dims::cover(to.len()), (to.slice_mut(..)?, factor))?;
    }
    Ok(true)
}
