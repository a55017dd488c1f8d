//! Lennard-Jones forces from lists of neighbours, which are stored by rank so that loads coalesce.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    use streamexecutor::Float4;

    #[kernel(block = 128)]
    pub fn lennard_jones(
        forces: &mut [Float4],
        atoms: &[Float4],
        neighbours: &[u32],
        count: u32,
        cutoff: f32,
        n: u32,
    ) {
        let (i, n) = (global_idx().x, n as usize);
        if i >= n {
            return;
        }
        let here = atoms[i];
        let mut force = Float4::splat(0.0);
        for j in 0..count as usize {
            let d = here - atoms[neighbours[j * n + i] as usize];
            let r2 = d.x * d.x + d.y * d.y + d.z * d.z;
            if r2 < cutoff * cutoff {
                let inverse2 = 1.0 / r2;
                let inverse6 = inverse2 * inverse2 * inverse2;
                let strength = inverse2 * inverse6 * (48.0 * inverse6 - 24.0);
                force.x += d.x * strength;
                force.y += d.y * strength;
                force.z += d.z * strength;
            }
        }
        forces[i] = force;
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, side) = (Random::new(1), size.pick(36, 6));
    let n = side * side * side;
    let cell = |i: usize| [i % side, i / side % side, i / side / side];
    let place = |i| {
        let [x, y, z] = cell(i).map(|at| 1.1 * at as f32 + random.float(-0.1..0.1));
        streamexecutor::Float4::new(x, y, z, 0.0)
    };
    let atoms: Vec<_> = (0..n).map(place).collect();
    // The 80 nearest sites of the lattice. Those that wrap round it are beyond the cutoff.
    let offsets = (0..125usize).map(|k| [k % 5, k / 5 % 5, k / 25]);
    let near =
        |d: &[usize; 3]| (1..=6).contains(&d.iter().map(|d| d.abs_diff(2).pow(2)).sum::<usize>());
    let mut neighbours = Vec::new();
    for offset in offsets.filter(near) {
        neighbours.extend((0..n).map(|i| {
            let [x, y, z] = [0, 1, 2].map(|axis| (cell(i)[axis] + side + offset[axis] - 2) % side);
            ((z * side + y) * side + x) as u32
        }));
    }
    let count = (neighbours.len() / n) as u32;
    let inputs = (Out(n), atoms, neighbours, count, 2.5, n as u32);
    Workload::new(device::lennard_jones(), Dims::cover(n).block(128), inputs)
}
