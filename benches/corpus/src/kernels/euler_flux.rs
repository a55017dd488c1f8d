//! The net flow of gas through each cell's four faces on an unstructured mesh, by Rusanov's scheme.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const WALL: i32 = -1;

    struct Gas {
        density: f32,
        mx: f32,
        my: f32,
        energy: f32,
        pressure: f32,
        speed: f32,
    }

    impl Gas {
        fn load(state: &[f32], cell: i32, n: i32) -> Gas {
            let density = state[cell as usize];
            let mx = state[(n + cell) as usize];
            let my = state[(2 * n + cell) as usize];
            let energy = state[(3 * n + cell) as usize];
            let squared = (mx * mx + my * my) / (density * density);
            let pressure = 0.4 * (energy - 0.5 * density * squared);
            let speed = squared.sqrt() + (1.4 * pressure / density).sqrt();
            Gas { density, mx, my, energy, pressure, speed }
        }

        fn flux(&self, nx: f32, ny: f32) -> [f32; 4] {
            let across = (self.mx * nx + self.my * ny) / self.density;
            [
                self.density * across,
                self.mx * across + self.pressure * nx,
                self.my * across + self.pressure * ny,
                (self.energy + self.pressure) * across,
            ]
        }
    }

    #[kernel(block = 192)]
    pub fn euler_flux(out: &mut [f32], state: &[f32], neighbours: &[i32], normals: &[f32], n: i32) {
        let cell = global_idx().x as i32;
        if cell >= n {
            return;
        }
        let here = Gas::load(state, cell, n);
        let mut total = [0.0f32; 4];
        for face in 0..4 {
            let other = neighbours[(face * n + cell) as usize];
            let nx = normals[(2 * face * n + cell) as usize];
            let ny = normals[((2 * face + 1) * n + cell) as usize];
            if other == WALL {
                total[1] += here.pressure * nx;
                total[2] += here.pressure * ny;
                continue;
            }
            let there = Gas::load(state, other, n);
            let damping = here.speed.max(there.speed) * (nx * nx + ny * ny).sqrt();
            let (f, g) = (here.flux(nx, ny), there.flux(nx, ny));
            let jump = [
                there.density - here.density,
                there.mx - here.mx,
                there.my - here.my,
                there.energy - here.energy,
            ];
            for k in 0..4 {
                total[k] += 0.5 * (f[k] + g[k] - damping * jump[k]);
            }
        }
        for k in 0..4 {
            out[(k * n + cell) as usize] = total[k as usize];
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(500_000, 300));
    let state =
        [0.8..1.2, 0.2..0.8, -0.3..0.3, 2.2..3.0].map(|range| random.floats(n, range)).concat();
    let neighbour = |i: usize| match random.below(50) {
        0 => device::WALL,
        _ => ((i % n) as i32 + (300.0 * random.bell()) as i32).rem_euclid(n as i32),
    };
    let neighbours: Vec<i32> = (0..4 * n).map(neighbour).collect();
    let inputs = (Out(4 * n), state, neighbours, random.floats(8 * n, -1.0..1.0), n as i32);
    Workload::new(device::euler_flux(), Dims::cover(n).block(192), inputs)
}
