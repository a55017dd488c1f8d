//! Fourier transforms of 512 points, each by a block: Stockham's radix-2 passes in shared memory.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    use streamexecutor::Float2;

    pub const HALF: usize = 256;

    #[kernel(block = HALF)]
    pub fn fft(out: &mut [Float2], x: &[Float2], twiddles: &[Float2]) {
        let mut tile = shared::<[Float2; 2 * HALF]>();
        let t = thread_idx().x;
        let i = block_idx().x * 2 * HALF + t;
        let (mut a, mut b) = (x[i], x[i + HALF]);
        for pass in 0..9 {
            let span = 1usize << pass;
            let k = t & (span - 1);
            let w = twiddles[k << (8 - pass)];
            let turned = Float2::new(b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x);
            tile[2 * t - k] = a + turned;
            tile[2 * t - k + span] = a - turned;
            sync_threads();
            a = tile[t];
            b = tile[t + HALF];
            sync_threads();
        }
        out[i] = a;
        out[i + HALF] = b;
    }
}

pub fn workload(size: Size) -> Workload {
    use streamexecutor::Float2;

    let (batch, half) = (size.pick(2048, 2), device::HALF);
    let x =
        Random::new(1).many(batch * 2 * half, |random| Float2::new(random.bell(), random.bell()));
    let angles = (0..half).map(|k| -std::f32::consts::PI * k as f32 / half as f32);
    let twiddles: Vec<_> = angles.map(|angle| Float2::new(angle.cos(), angle.sin())).collect();
    Workload::new(device::fft(), Dims::grid(batch).block(half), (Out(x.len()), x, twiddles))
}
