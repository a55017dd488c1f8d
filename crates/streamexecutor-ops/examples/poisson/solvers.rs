//! Two ways to the `u` that has `-Δu = f` on a grid of `n` × `n` points, and is zero on the walls.

use streamexecutor::{DeviceMemory, Dims, Graph, Layout, Stream};
use streamexecutor_ops::Ops;
use streamexecutor_ops::num_complex::Complex;

use crate::{Result, kernels};

/// The iterations in the graph. The host looks at the residual only between replays. It is even,
/// so that the two buffers for `r · r` end a replay as they began it.
const ITERATIONS: usize = 32;
/// The residual at which to stop, relative to `f`.
const TOLERANCE: f32 = 1e-6;

/// Also gives the number of iterations.
pub fn conjugate_gradients(stream: &Stream, f: &[f32], n: usize) -> Result<(Vec<f32>, usize)> {
    let device = stream.device();
    let laplacian = device.load(kernels::laplacian())?;
    let (step, turn) = (device.load(kernels::step())?, device.load(kernels::turn())?);
    let (line, plane) = (Dims::cover(n * n), Dims::cover((n, n)).block((64, 4)));

    let start = f.iter().map(|&f| f64::from(f * f)).sum::<f64>() as f32;
    let (mut u, mut r, mut p) = (device.zeros::<f32>(n * n)?, device.upload(f)?, device.upload(f)?);
    let mut rr = device.upload(&[start])?;

    let graph = {
        let recording = Graph::record(device)?;
        let (mut q, mut terms) = (recording.alloc::<f32>(n * n)?, recording.alloc::<f32>(n * n)?);
        let (mut pq, mut old_rr) = (recording.alloc::<f32>(1)?, device.alloc::<f32>(1)?);
        for _ in 0..ITERATIONS {
            std::mem::swap(&mut rr, &mut old_rr);
            recording
                .launch(&laplacian, plane, (&mut q, &mut terms, &p, n))?
                .sum(&terms, &mut pq)?
                .launch(&step, line, (&mut u, &mut r, &mut terms, &p, &q, &old_rr, &pq))?
                .sum(&terms, &mut rr)?
                .launch(&turn, line, (&mut p, &r, &rr, &old_rr))?;
        }
        drop((q, terms, pq));
        recording.finish()?
    };

    // The condition number grows as n², so the iterations needed grow as n.
    for replays in 1..=(10 * n).div_ceil(ITERATIONS) {
        stream.replay(&graph)?;
        if rr.to_vec()?[0] <= TOLERANCE.powi(2) * start {
            return Ok((u.to_vec()?, replays * ITERATIONS));
        }
    }
    Err(format!("conjugate gradients did not converge in {} iterations", 10 * n).into())
}

/// With its mirror images the problem is periodic, and the stencil only scales each wave.
pub fn fourier(stream: &Stream, f: &[f32], n: usize) -> Result<Vec<f32>> {
    let device = stream.device();
    let (reflect, divide) = (device.load(kernels::reflect())?, device.load(kernels::divide())?);
    let (mut field, mut images) = (device.upload(f)?, device.alloc::<f32>(4 * n * n)?);
    let mut spectrum: DeviceMemory<Complex<f32>> = device.alloc(2 * n * (n + 1))?;
    stream
        .launch(&reflect, Dims::cover((2 * n, 2 * n)), (&mut images, &field, n))?
        .rfft(&images, &mut spectrum, [2 * n, 2 * n])?
        .launch(&divide, Dims::cover((n + 1, 2 * n)), (spectrum.slice_mut(..)?.cast()?, n))?
        .irfft(&spectrum, &mut images, [2 * n, 2 * n])?
        .copy_box((&images, Layout::new((2 * n, 2 * n))), (&mut field, Layout::PACKED), (n, n))?;
    Ok(field.to_vec()?)
}
