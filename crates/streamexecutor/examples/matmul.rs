//! A matrix product of any size, in tiles that pass through shared memory. It shows the
//! technique; for the product itself, `streamexecutor-ops` has `gemm`.

use streamexecutor::{Device, Dims, Result, kernels};

#[kernels]
mod matrix {
    use streamexecutor::thread::*;

    const TILE: usize = 16;

    /// An element of a row-major matrix, or zero outside it.
    fn element(matrix: &[f32], rows: usize, cols: usize, row: usize, col: usize) -> f32 {
        if row < rows && col < cols { matrix[row * cols + col] } else { 0.0 }
    }

    /// `c = a * b`, where `a` is `m` by `k` and `b` is `k` by `n`.
    #[kernel(block = (TILE, TILE))]
    pub fn matmul(c: &mut [f32], a: &[f32], b: &[f32], m: usize, k: usize, n: usize) {
        let mut tile_a = shared::<[[f32; TILE]; TILE]>();
        let mut tile_b = shared::<[[f32; TILE]; TILE]>();
        let (x, y) = (thread_idx().x, thread_idx().y);
        let (col, row) = (global_idx().x, global_idx().y);

        // Threads outside `c` stay: the whole block must reach each barrier.
        let mut sum = 0.0;
        for start in (0..k).step_by(TILE) {
            tile_a[y][x] = element(a, m, k, row, start + x);
            tile_b[y][x] = element(b, k, n, start + y, col);
            sync_threads();
            for i in 0..TILE {
                sum = tile_a[y][i].mul_add(tile_b[i][x], sum);
            }
            sync_threads();
        }
        if row < m && col < n {
            c[row * n + col] = sum;
        }
    }
}

fn main() -> Result<()> {
    let (m, k, n) = (300, 500, 700);
    let a: Vec<f32> = (0..m * k).map(|i| (i % 13) as f32 / 7.0).collect();
    let b: Vec<f32> = (0..k * n).map(|i| (i % 17) as f32 / 3.0 - 2.0).collect();

    let device = Device::best()?;
    let stream = device.create_stream()?;
    let matmul = device.load(matrix::matmul())?;
    let (device_a, device_b) = (device.upload(&a)?, device.upload(&b)?);
    let mut c = device.alloc::<f32>(m * n)?;

    let mut multiply = || {
        let args = (&mut c, &device_a, &device_b, m, k, n);
        stream.time(|stream| stream.launch(&matmul, Dims::cover((n, m)), args))
    };
    multiply()?; // Some drivers finish compiling during the first launch.
    let time = multiply()?;

    // Kernels round as Rust does, so the same sum in the same order has the same bits.
    for (i, got) in c.to_vec()?.into_iter().enumerate() {
        let (row, col) = (i / n, i % n);
        assert_eq!(got, (0..k).fold(0.0, |sum, j| a[row * k + j].mul_add(b[j * n + col], sum)));
    }
    let gflops = 2e-9 * (m * k * n) as f64 / time.as_secs_f64();
    println!("{m}x{k} times {k}x{n} on {device}: {time:.2?}, {gflops:.1} GFLOP/s");
    Ok(())
}
