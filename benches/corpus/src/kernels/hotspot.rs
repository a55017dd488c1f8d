//! One step of a chip's temperature, from a tile with a halo in shared memory.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = (16, 16))]
    pub fn hotspot(next: &mut [f32], heat: &[f32], power: &[f32], n: u32) {
        let mut tile = shared::<[[f32; 18]; 18]>();
        let (tx, ty) = (thread_idx().x + 1, thread_idx().y + 1);
        let (x, y, n) = (global_idx().x, global_idx().y, n as usize);
        let i = y * n + x;
        let here = heat[i];
        tile[ty][tx] = here;
        if tx == 1 {
            tile[ty][0] = if x > 0 { heat[i - 1] } else { here };
        }
        if tx == 16 {
            tile[ty][17] = if x < n - 1 { heat[i + 1] } else { here };
        }
        if ty == 1 {
            tile[0][tx] = if y > 0 { heat[i - n] } else { here };
        }
        if ty == 16 {
            tile[17][tx] = if y < n - 1 { heat[i + n] } else { here };
        }
        sync_threads();
        let across = tile[ty][tx - 1] + tile[ty][tx + 1] - 2.0 * here;
        let down = tile[ty - 1][tx] + tile[ty + 1][tx] - 2.0 * here;
        next[i] = here + 0.5 * (power[i] + 0.2 * across + 0.25 * down + 0.01 * (80.0 - here));
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(2000, 32));
    let inputs = (Out(n * n), random.picture(n, n), random.floats(n * n, 0.0..2.0), n as u32);
    Workload::new(device::hotspot(), Dims::cover((n, n)).block((16, 16)), inputs)
}
