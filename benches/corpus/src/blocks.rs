//! Blocks chosen at launch, against the same blocks fixed by `#[kernel(block = ..)]`.

use corpus::prelude::*;
use corpus::side::{self, OnDevice};
use corpus::{Result, check};
use streamexecutor::Device;

type Block = (usize, usize);

/// One kernel and one block, as two workloads.
struct Case {
    name: &'static str,
    block: Block,
    chosen: fn(Size, Block) -> Workload,
    fixed: fn(Size, Block) -> Workload,
}

macro_rules! elementwise {
    ($attribute:meta) => {
        |size: Size, (block, _): Block| {
            #[kernels]
            mod device {
                use streamexecutor::thread::*;

                #[$attribute]
                pub fn elementwise(out: &mut [f32], x: &[f32], y: &[f32], a: f32) {
                    let i = block_idx().x * block_dim().x + thread_idx().x;
                    if i < out.len() {
                        out[i] = (a * x[i] + y[i]).max(0.0);
                    }
                }
            }

            let (mut random, n) = (Random::new(1), size.pick(4 << 20, 3000));
            let inputs = (Out(n), random.bells(n), random.bells(n), 0.75);
            Workload::new(device::elementwise(), Dims::cover(n).block(block), inputs)
        }
    };
}

macro_rules! stencil {
    ($attribute:meta) => {
        |size: Size, block: Block| {
            #[kernels]
            mod device {
                use streamexecutor::thread::*;

                #[$attribute]
                pub fn stencil(out: &mut [f32], u: &[f32], n: usize) {
                    let x = block_idx().x * block_dim().x + thread_idx().x;
                    let y = block_idx().y * block_dim().y + thread_idx().y;
                    if x >= n || y >= n {
                        return;
                    }
                    let i = y * n + x;
                    if x > 0 && y > 0 && x < n - 1 && y < n - 1 {
                        out[i] = 0.25 * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n]);
                    } else {
                        out[i] = u[i];
                    }
                }
            }

            let n = size.pick(2000, 50);
            let inputs = (Out(n * n), Random::new(2).picture(n, n), n);
            Workload::new(device::stencil(), Dims::cover((n, n)).block(block), inputs)
        }
    };
}

macro_rules! tree_sum {
    ($attribute:meta) => {
        |size: Size, (block, _): Block| {
            #[kernels]
            mod device {
                use streamexecutor::thread::*;

                #[$attribute]
                pub fn tree_sum(sums: &mut [f32], x: &[f32]) {
                    let mut tile = shared::<[f32; 1024]>();
                    let t = thread_idx().x;
                    let i = block_idx().x * block_dim().x + t;
                    tile[t] = if i < x.len() { x[i] } else { 0.0 };
                    sync_threads();
                    let mut gap = block_dim().x.next_power_of_two() / 2;
                    while gap > 0 {
                        if t < gap && t + gap < block_dim().x {
                            tile[t] += tile[t + gap];
                        }
                        sync_threads();
                        gap /= 2;
                    }
                    if t == 0 {
                        sums[block_idx().x] = tile[0];
                    }
                }
            }

            let n: usize = size.pick(4 << 20, 3000);
            let inputs = (Out(n.div_ceil(block)), Random::new(3).bells(n));
            Workload::new(device::tree_sum(), Dims::cover(n).block(block), inputs)
        }
    };
}

macro_rules! tile_loop {
    ($attribute:meta) => {
        |size: Size, (block, _): Block| {
            #[kernels]
            mod device {
                use streamexecutor::thread::*;

                /// A kernel density estimate at each of the points.
                #[$attribute]
                pub fn tile_loop(density: &mut [f32], points: &[f32]) {
                    let mut tile = shared::<[f32; 1024]>();
                    let (t, n) = (thread_idx().x, points.len());
                    let i = block_idx().x * block_dim().x + t;
                    let here = if i < n { points[i] } else { 0.0 };
                    let mut sum = 0.0f32;
                    for start in (0..n).step_by(block_dim().x) {
                        tile[t] = if start + t < n { points[start + t] } else { 1e9 };
                        sync_threads();
                        for j in 0..block_dim().x {
                            let distance = here - tile[j];
                            sum += (1.0 - distance * distance).max(0.0);
                        }
                        sync_threads();
                    }
                    if i < n {
                        density[i] = sum;
                    }
                }
            }

            let n = size.pick(8192, 100);
            let inputs = (Out(n), Random::new(4).bells(n));
            Workload::new(device::tile_loop(), Dims::cover(n).block(block), inputs)
        }
    };
}

macro_rules! cases {
    ($($name:ident: $(($x:tt, $y:tt))+;)+) => {
        [$({
            let chosen = $name!(kernel);
            let name = stringify!($name);
            vec![$(Case { name, block: ($x, $y), chosen, fixed: $name!(kernel(block = ($x, $y))) }),+]
        }),+]
    };
}

pub fn run(device: &Device, size: Size, runs: usize) -> Result {
    let cases = cases! {
        elementwise: (8, 1) (32, 1) (48, 1) (64, 1) (100, 1) (128, 1) (1024, 1);
        stencil: (8, 8) (32, 8) (4, 16) (16, 16) (64, 2);
        tree_sum: (8, 1) (32, 1) (48, 1) (64, 1) (100, 1) (128, 1) (1024, 1);
        tile_loop: (8, 1) (32, 1) (48, 1) (64, 1) (100, 1) (128, 1) (1024, 1);
    };
    println!("kernel        block  at launch, ms  fixed, ms  times as long");
    let mut ratios = Vec::new();
    for Case { name, block, chosen, fixed } in cases.into_iter().flatten() {
        let label = format!("{name:<11} {:>7}", format!("{}x{}", block.0, block.1));
        let (chosen, fixed) = (chosen(size, block), fixed(size, block));
        let (mut a, mut b) = (OnDevice::rust(&chosen, device)?, OnDevice::rust(&fixed, device)?);
        let times = side::time(&chosen, &mut [&mut a, &mut b], runs)?;
        check::agree(&chosen, &a, &b, None).map_err(|error| format!("{label}: {error}"))?;
        let ratio = times[0] / times[1];
        println!("{label} {:>14.2} {:>10.2} {ratio:>14.2}", times[0] * 1e3, times[1] * 1e3);
        ratios.push((ratio, format!("{name} {}x{}", block.0, block.1)));
    }
    let mean = ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / ratios.len() as f64;
    if let Some((highest, worst)) = ratios.iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
        println!("Geometric mean {:.2}, worst {highest:.2} ({worst})", mean.exp());
    }
    Ok(())
}
