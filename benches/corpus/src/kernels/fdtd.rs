//! The magnetic half of a finite-difference time-domain step on a Yee grid, with a thread for each cell.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn fdtd(
        hx: &mut [f32],
        hy: &mut [f32],
        hz: &mut [f32],
        ex: &[f32],
        ey: &[f32],
        ez: &[f32],
        c: f32,
        n: u32,
    ) {
        let (x, y, z, n) = (global_idx().x, global_idx().y, global_idx().z, n as usize);
        if x < n - 1 && y < n - 1 && z < n - 1 {
            let i = (z * n + y) * n + x;
            hx[i] += c * ((ey[i + n * n] - ey[i]) - (ez[i + n] - ez[i]));
            hy[i] += c * ((ez[i + 1] - ez[i]) - (ex[i + n * n] - ex[i]));
            hz[i] += c * ((ex[i + n] - ex[i]) - (ey[i + 1] - ey[i]));
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(150, 10));
    let [hx, hy, hz, ex, ey, ez] = [(); 6].map(|()| random.bells(n * n * n));
    let inputs = (hx, hy, hz, ex, ey, ez, 0.5, n as u32);
    Workload::new(device::fdtd(), Dims::cover((n, n, n)).block((32, 4, 2)), inputs)
}
