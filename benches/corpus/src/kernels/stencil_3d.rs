//! A seven-point stencil. Each thread marches along z with three planes' values in registers.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = (32, 4))]
    pub fn stencil_3d(out: &mut [f32], u: &[f32], nx: u32, ny: u32, nz: u32) {
        let (x, y) = (global_idx().x, global_idx().y);
        let (nx, ny, nz) = (nx as usize, ny as usize, nz as usize);
        if x == 0 || y == 0 || x >= nx - 1 || y >= ny - 1 {
            return;
        }
        let (plane, mut i) = (nx * ny, y * nx + x);
        let (mut below, mut here) = (u[i], u[i + plane]);
        for _ in 1..nz - 1 {
            i += plane;
            let above = u[i + plane];
            out[i] =
                0.1 * (below + above + u[i - 1] + u[i + 1] + u[i - nx] + u[i + nx]) + 0.4 * here;
            below = here;
            here = above;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (nx, ny, nz) = size.pick((300, 250, 64), (40, 10, 6));
    let u = Random::new(1).floats(nx * ny * nz, 0.0..1.0);
    let inputs = (u.clone(), u, nx as u32, ny as u32, nz as u32);
    Workload::new(device::stencil_3d(), Dims::cover((nx, ny)).block((32, 4)), inputs)
}
