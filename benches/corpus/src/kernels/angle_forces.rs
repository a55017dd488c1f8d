//! The forces on the two outer atoms of each bond angle, under a harmonic potential.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub struct Angle {
        pub left: u32,
        pub centre: u32,
        pub right: u32,
        pub kind: u32,
    }

    fn dot(a: Float4, b: Float4) -> f32 {
        a.x * b.x + a.y * b.y + a.z * b.z
    }

    #[kernel]
    pub fn angle_forces(
        forces: &mut [Float4],
        atoms: &[Float4],
        angles: &[Angle],
        kinds: &[[f32; 2]],
        n: u32,
    ) {
        let i = global_idx().x;
        if i < n as usize {
            let angle = angles[i];
            let [stiffness, rest] = kinds[angle.kind as usize];
            let centre = atoms[angle.centre as usize];
            let a = atoms[angle.left as usize] - centre;
            let b = atoms[angle.right as usize] - centre;
            let (aa, bb) = (dot(a, a), dot(b, b));
            let inverse = 1.0 / (aa * bb).sqrt();
            let cosine = (dot(a, b) * inverse).clamp(-0.999, 0.999);
            let pull = stiffness * (cosine.acos() - rest) / (1.0 - cosine * cosine).sqrt();
            forces[2 * i] = (b * inverse - a * (cosine / aa)) * pull;
            forces[2 * i + 1] = (a * inverse - b * (cosine / bb)) * pull;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(800_000, 300));
    // A zigzag chain, shaken by heat.
    let atom = |i: usize| {
        let [x, y, z] =
            [1.25 * i as f32, 0.85 * (i % 2) as f32, 0.0].map(|at| at + 0.08 * random.bell());
        streamexecutor::Float4::new(x, y, z, 0.0)
    };
    let atoms: Vec<_> = (0..n + 2).map(atom).collect();
    let angle = |i| device::Angle { left: i, centre: i + 1, right: i + 2, kind: random.below(24) };
    let angles: Vec<_> = (0..n as u32).map(angle).collect();
    let kinds = random.many(24, |random| [random.float(30.0..80.0), random.float(1.8..2.1)]);
    let inputs = (Out(2 * n), atoms, angles, kinds, n as u32);
    Workload::new(device::angle_forces(), Dims::cover(n).block(128), inputs).approximate()
}
