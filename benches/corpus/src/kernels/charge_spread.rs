//! The first stage of particle-mesh Ewald: each atom spreads its charge over a periodic grid with
//! cubic B-splines. The grid is in fixed point, so the order of the atomics does not matter.

use corpus::prelude::*;
use streamexecutor::Float4;

#[kernels]
mod device {
    use streamexecutor::Float4;
    use streamexecutor::thread::*;

    const ORDER: usize = 4;
    const UNIT: f32 = 1_048_576.0;

    /// The first grid point that a coordinate touches, and the weights from there on.
    fn spline(coordinate: f32) -> (i32, [f32; ORDER]) {
        let cell = coordinate.floor();
        let u = coordinate - cell;
        let mut w = [0.0f32; ORDER];
        w[0] = 1.0 - u;
        w[1] = u;
        for k in 2..ORDER {
            let share = 1.0 / k as f32;
            w[k] = share * u * w[k - 1];
            for j in (1..k).rev() {
                w[j] = share * ((u + (k - j) as f32) * w[j - 1] + ((j + 1) as f32 - u) * w[j]);
            }
            w[0] *= share * (1.0 - u);
        }
        (cell as i32, w)
    }

    fn wrap(i: i32, side: i32) -> i32 {
        if i >= side { i - side } else { i }
    }

    #[kernel(block = 128)]
    pub fn charge_spread(grid: &mut [i32], atoms: &[Float4], side: i32, scale: f32, n: u32) {
        let mut i = global_idx().x;
        while i < n as usize {
            let atom = atoms[i];
            let (x0, along_x) = spline(atom.x * scale);
            let (y0, along_y) = spline(atom.y * scale);
            let (z0, along_z) = spline(atom.z * scale);
            for (dz, wz) in along_z.into_iter().enumerate() {
                let z = wrap(z0 + dz as i32, side);
                for (dy, wy) in along_y.into_iter().enumerate() {
                    let row = (z * side + wrap(y0 + dy as i32, side)) * side;
                    let charge = atom.w * UNIT * wz * wy;
                    for (dx, wx) in along_x.into_iter().enumerate() {
                        let point = row + wrap(x0 + dx as i32, side);
                        atomic_add(&mut grid[point as usize], (charge * wx) as i32);
                    }
                }
            }
            i += grid_dim().x * block_dim().x;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (n, side, blocks)) =
        (Random::new(1), size.pick((40_000, 64, 80), (300, 8, 2)));
    let mut atoms = random.many(n, |random| {
        let [x, y, z] = [(); 3].map(|()| random.float(0.0..0.999));
        Float4::new(x, y, z, random.float(-1.0..1.0))
    });
    atoms.sort_by_key(|atom| [atom.z, atom.y, atom.x].map(|c| (c * 16.0) as u32));
    let inputs = (vec![0; side * side * side], atoms, side as i32, side as f32, n as u32);
    Workload::new(device::charge_spread(), Dims::grid(blocks).block(128), inputs)
}
