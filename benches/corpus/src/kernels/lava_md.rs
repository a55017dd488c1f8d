//! Screened forces between charges in adjacent boxes. A block takes a box, and shares each neighbour.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const PER_BOX: usize = 100;

    pub struct Atom {
        pub x: f32,
        pub y: f32,
        pub z: f32,
        pub charge: f32,
    }

    /// A box, and those that touch it, itself included.
    pub struct Cell {
        pub count: u32,
        pub neighbours: [u32; 27],
    }

    #[kernel(block = 128)]
    pub fn lava_md(forces: &mut [[f32; 4]], atoms: &[Atom], cells: &[Cell], alpha: f32) {
        let mut others = shared::<[Atom; PER_BOX]>();
        let (t, home) = (thread_idx().x, block_idx().x);
        let cell = &cells[home];
        let me = atoms[home * PER_BOX + t.min(PER_BOX - 1)];
        let a2 = 2.0 * alpha * alpha;
        let (mut fx, mut fy, mut fz, mut potential) = (0.0f32, 0.0f32, 0.0f32, 0.0f32);
        for k in 0..cell.count as usize {
            if t < PER_BOX {
                others[t] = atoms[cell.neighbours[k] as usize * PER_BOX + t];
            }
            sync_threads();
            if t < PER_BOX {
                for other in others.iter() {
                    let (dx, dy, dz) = (me.x - other.x, me.y - other.y, me.z - other.z);
                    let energy = other.charge * (-a2 * (dx * dx + dy * dy + dz * dz)).exp();
                    let push = 2.0 * a2 * energy;
                    potential += energy;
                    fx += push * dx;
                    fy += push * dy;
                    fz += push * dz;
                }
            }
            sync_threads();
        }
        if t < PER_BOX {
            forces[home * PER_BOX + t] = [fx, fy, fz, potential];
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, side): (_, usize) = (Random::new(1), size.pick(5, 2));
    let boxes = side.pow(3);
    let place = |i: usize| [i % side, i / side % side, i / (side * side)];
    let (mut atoms, mut cells) = (Vec::new(), Vec::new());
    for home in 0..boxes {
        atoms.extend(random.many(device::PER_BOX, |random| {
            let [x, y, z] = place(home).map(|c| c as f32 + random.float(0.0..1.0));
            device::Atom { x, y, z, charge: random.float(0.1..1.0) }
        }));
        let mut cell = device::Cell { count: 0, neighbours: [0; 27] };
        for other in 0..boxes {
            if place(home).iter().zip(place(other)).all(|(a, b)| a.abs_diff(b) <= 1) {
                cell.neighbours[cell.count as usize] = other as u32;
                cell.count += 1;
            }
        }
        cells.push(cell);
    }
    let inputs = (Out(atoms.len()), atoms, cells, 0.5);
    Workload::new(device::lava_md(), Dims::grid(boxes).block(128), inputs).approximate()
}
