//! Every level of the Haar transform of 1,024 samples for each block, in shared memory.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    use std::f32::consts::FRAC_1_SQRT_2;

    pub const LEN: usize = 1024;

    #[kernel(block = LEN / 2)]
    pub fn haar_wavelet(out: &mut [f32], signal: &[f32]) {
        let mut smooth = shared::<[f32; LEN]>();
        let (t, base) = (thread_idx().x, block_idx().x * LEN);
        smooth[t] = signal[base + t];
        smooth[t + LEN / 2] = signal[base + t + LEN / 2];
        sync_threads();
        let (mut active, mut gap) = (LEN / 2, 1);
        while active > 0 {
            if t < active {
                let at = 2 * gap * t;
                let (a, b) = (smooth[at], smooth[at + gap]);
                out[base + active + t] = (a - b) * FRAC_1_SQRT_2;
                smooth[at] = (a + b) * FRAC_1_SQRT_2;
            }
            active /= 2;
            gap *= 2;
            sync_threads();
        }
        if t == 0 {
            out[base] = smooth[0];
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let rows = size.pick(4096, 2);
    let inputs = (Out(rows * device::LEN), Random::new(1).picture(device::LEN, rows));
    Workload::new(device::haar_wavelet(), Dims::grid(rows).block(device::LEN / 2), inputs)
}
