//! The Q matrix of an MRI reconstruction: a sum of complex exponentials at each voxel.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub struct Sample {
        pub kx: f32,
        pub ky: f32,
        pub kz: f32,
        pub magnitude: f32,
    }

    #[kernel(block = 256)]
    pub fn mri_q(
        real: &mut [f32],
        imaginary: &mut [f32],
        xs: &[f32],
        ys: &[f32],
        zs: &[f32],
        samples: &[Sample],
        count: u32,
    ) {
        let i = global_idx().x;
        let (x, y, z) = (xs[i], ys[i], zs[i]);
        let (mut re, mut im) = (0.0f32, 0.0f32);
        for k in 0..count as usize {
            let s = samples[k];
            let angle = std::f32::consts::TAU * (s.kx * x + s.ky * y + s.kz * z);
            re += s.magnitude * angle.cos();
            im += s.magnitude * angle.sin();
        }
        real[i] = re;
        imaginary[i] = im;
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (n, count)) = (Random::new(1), size.pick((32_768, 512), (256, 12)));
    let [xs, ys, zs] = [(); 3].map(|()| random.floats(n, -0.5..0.5));
    let samples = random.many(count, |random| {
        let [kx, ky, kz] = [(); 3].map(|()| random.float(-16.0..16.0));
        device::Sample { kx, ky, kz, magnitude: random.float(0.0..1.0) }
    });
    let inputs = (Out(n), Out(n), xs, ys, zs, samples, count as u32);
    Workload::new(device::mri_q(), Dims::cover(n).block(256), inputs).approximate()
}
