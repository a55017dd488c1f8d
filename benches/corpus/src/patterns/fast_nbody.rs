//! The pull of every body on each, with `fast_math`.

use corpus::prelude::*;
use streamexecutor::Float4;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = 256, fast_math)]
    pub fn fast_nbody(pull: &mut [Float4], bodies: &[Float4], n: u32) {
        let (me, mut sum) = (bodies[global_idx().x], Float4::splat(0.0));
        for j in 0..n as usize {
            let other = bodies[j];
            let (dx, dy, dz) = (other.x - me.x, other.y - me.y, other.z - me.z);
            let square = dx * dx + dy * dy + dz * dz + 0.01;
            let scale = other.w / (square * square.sqrt());
            sum = Float4::new(
                sum.x + dx * scale,
                sum.y + dy * scale,
                sum.z + dz * scale,
                sum.w + scale,
            );
        }
        pull[global_idx().x] = sum;
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(8192, 256));
    let bodies =
        random.many(n, |random| Float4::new(random.bell(), random.bell(), random.bell(), 1.0));
    Workload::new(device::fast_nbody(), Dims::cover(n).block(256), (Out(n), bodies, n as u32))
        .approximate()
}
