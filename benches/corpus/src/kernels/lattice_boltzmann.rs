//! One step of a D2Q9 lattice-Boltzmann fluid on a torus: pull from the neighbours, then collide.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    const CX: [i32; 9] = [0, 1, 0, -1, 0, 1, -1, -1, 1];
    const CY: [i32; 9] = [0, 0, 1, 0, -1, 1, 1, -1, -1];
    const AXIS: f32 = 1.0 / 9.0;
    const CORNER: f32 = 1.0 / 36.0;
    pub const WEIGHTS: [f32; 9] =
        [4.0 / 9.0, AXIS, AXIS, AXIS, AXIS, CORNER, CORNER, CORNER, CORNER];

    #[kernel(block = (64, 2))]
    pub fn lattice_boltzmann(next: &mut [f32], cells: &[f32], omega: f32, nx: i32, ny: i32) {
        let (x, y) = (global_idx().x as i32, global_idx().y as i32);
        if x >= nx || y >= ny {
            return;
        }
        let mut f = [0.0f32; 9];
        let (mut density, mut ux, mut uy) = (0.0f32, 0.0f32, 0.0f32);
        for q in 0..9 {
            let (from_x, from_y) = ((x - CX[q] + nx) % nx, (y - CY[q] + ny) % ny);
            f[q] = cells[((q as i32 * ny + from_y) * nx + from_x) as usize];
            density += f[q];
            ux += CX[q] as f32 * f[q];
            uy += CY[q] as f32 * f[q];
        }
        ux /= density;
        uy /= density;
        let rest = 1.0 - 1.5 * (ux * ux + uy * uy);
        for q in 0..9 {
            let along = CX[q] as f32 * ux + CY[q] as f32 * uy;
            let settled = WEIGHTS[q] * density * (rest + 3.0 * along + 4.5 * along * along);
            next[((q as i32 * ny + y) * nx + x) as usize] = f[q] + omega * (settled - f[q]);
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (nx, ny)) = (Random::new(1), size.pick((1000, 500), (70, 6)));
    let cells = device::WEIGHTS.map(|weight| random.floats(nx * ny, 0.9 * weight..1.1 * weight));
    let inputs = (Out(9 * nx * ny), cells.concat(), 1.7, nx as i32, ny as i32);
    Workload::new(device::lattice_boltzmann(), Dims::cover((nx, ny)).block((64, 2)), inputs)
}
