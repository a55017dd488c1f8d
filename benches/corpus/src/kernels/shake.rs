//! Restores the three distances in each water molecule after a step, by SHAKE's repeated corrections.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    /// The two atoms of each constraint. Atom 0 is the oxygen.
    const ENDS: [[usize; 2]; 3] = [[0, 1], [0, 2], [1, 2]];
    const SQUARED_LENGTHS: [f32; 3] = [1.0, 1.0, 2.6667];
    const INVERSE_MASSES: [f32; 3] = [0.0625, 0.992, 0.992];

    fn minus(a: [f32; 3], b: [f32; 3]) -> [f32; 3] {
        [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
    }

    fn inner(a: [f32; 3], b: [f32; 3]) -> f32 {
        a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
    }

    #[kernel(block = 64)]
    pub fn shake(moved: &mut [[f32; 3]], before: &[[f32; 3]], tolerance: f32, molecules: u32) {
        let m = global_idx().x;
        if m >= molecules as usize {
            return;
        }
        let mut atoms = [moved[3 * m], moved[3 * m + 1], moved[3 * m + 2]];
        let mut bonds = [[0.0; 3]; 3];
        for (bond, [i, j]) in bonds.iter_mut().zip(ENDS) {
            *bond = minus(before[3 * m + i], before[3 * m + j]);
        }
        let (mut is_done, mut rounds) = (false, 0);
        while !is_done && rounds < 30 {
            is_done = true;
            for c in 0..3 {
                let [i, j] = ENDS[c];
                let now = minus(atoms[i], atoms[j]);
                let error = SQUARED_LENGTHS[c] - inner(now, now);
                if error.abs() > tolerance * SQUARED_LENGTHS[c] {
                    let weight = 2.0 * (INVERSE_MASSES[i] + INVERSE_MASSES[j]);
                    let push = error / (weight * inner(now, bonds[c]));
                    for axis in 0..3 {
                        atoms[i][axis] += push * INVERSE_MASSES[i] * bonds[c][axis];
                        atoms[j][axis] -= push * INVERSE_MASSES[j] * bonds[c][axis];
                    }
                    is_done = false;
                }
            }
            rounds += 1;
        }
        moved[3 * m..3 * m + 3].copy_from_slice(&atoms);
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(150_000, 150));
    let mut before = Vec::new();
    for _ in 0..n {
        let [x, y, z] = [(); 3].map(|()| random.float(-20.0..20.0));
        let (turn, tilt) = (random.float(0.0..6.3), random.float(0.0..6.3));
        let hydrogen = |a: f32| [x + a.cos(), y + a.sin() * tilt.cos(), z + a.sin() * tilt.sin()];
        before.extend([[x, y, z], hydrogen(turn), hydrogen(turn + 1.9107)]);
    }
    let moved: Vec<_> = before.iter().map(|at| at.map(|x| x + 0.02 * random.bell())).collect();
    Workload::new(device::shake(), Dims::cover(n).block(64), (moved, before, 1e-4, n as u32))
}
