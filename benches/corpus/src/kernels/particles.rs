//! One step of particles that fall, slow down and bounce in a box, as an array of structs.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub struct Particle {
        pub position: [f32; 3],
        pub mass: f32,
        pub velocity: [f32; 3],
        pub age: f32,
    }

    #[kernel(block = 256)]
    pub fn particles(all: &mut [Particle], dt: f32, n: u32) {
        let i = global_idx().x;
        if i >= n as usize {
            return;
        }
        let mut p = all[i];
        let damping = 1.0 - 0.1 * dt / p.mass;
        p.velocity[1] -= 9.81 * dt;
        for axis in 0..3 {
            p.velocity[axis] *= damping;
            p.position[axis] += p.velocity[axis] * dt;
            if p.position[axis].abs() > 1.0 {
                p.position[axis] = p.position[axis].clamp(-1.0, 1.0);
                p.velocity[axis] *= -0.5;
            }
        }
        p.age += dt;
        all[i] = p;
    }
}

impl Element for device::Particle {
    const NUMBER: Number = Number::F32;
}

pub fn workload(size: Size) -> Workload {
    let n = size.pick(2_000_000, 1000);
    let all = Random::new(1).many(n, |random| device::Particle {
        position: [(); 3].map(|()| random.float(-1.0..1.0)),
        mass: random.float(0.5..2.0),
        velocity: [(); 3].map(|()| 2.0 * random.bell()),
        age: random.float(0.0..5.0),
    });
    Workload::new(device::particles(), Dims::cover(n).block(256), (all, 0.016, n as u32))
        .ispc(include_str!("particles.ispc"), n)
        .outliers(1e-6)
}
