//! The electrostatic potential of all atoms on one plane of a grid, four points to a thread.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    use streamexecutor::Float4;

    #[kernel(block = (16, 8))]
    pub fn coulomb(grid: &mut [f32], atoms: &[Float4], count: u32, spacing: f32, side: u32) {
        let (column, row) = (block_idx().x * 64 + thread_idx().x, global_idx().y);
        let (x, y) = (column as f32 * spacing, row as f32 * spacing);
        let mut energy = [0.0f32; 4];
        for atom in &atoms[..count as usize] {
            let dy = y - atom.y;
            let rest = dy * dy + atom.z * atom.z;
            for k in 0..4 {
                let dx = x + (16 * k) as f32 * spacing - atom.x;
                energy[k] += atom.w / (dx * dx + rest).sqrt();
            }
        }
        for k in 0..4 {
            grid[row * side as usize + column + 16 * k] += energy[k];
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (side, count)) = (Random::new(1), size.pick((256, 500), (64, 8)));
    let width = side as f32 * 0.25;
    let atoms = random.many(count, |random| {
        let [x, y, z, charge] =
            [0.0..width, 0.0..width, 0.5..20.0, -1.0..1.0].map(|range| random.float(range));
        streamexecutor::Float4::new(x, y, z, charge)
    });
    let inputs = (random.bells(side * side), atoms, count as u32, 0.25, side as u32);
    Workload::new(device::coulomb(), Dims::cover((side / 4, side)).block((16, 8)), inputs)
}
