//! GELU, a sigmoid and a softplus, with `fast_math`.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(fast_math)]
    pub fn fast_activations(out: &mut [f32], input: &[f32], n: u32) {
        let i = global_idx().x;
        if i < n as usize {
            let x = input[i];
            let gelu = 0.5 * x * (1.0 + (0.797_884_6 * (x + 0.044_715 * x * x * x)).tanh());
            out[i] = gelu + 1.0 / (1.0 + (-x).exp()) + (1.0 + x.exp()).ln();
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n) = (Random::new(1), size.pick(4 << 20, 300));
    let mut workload = Workload::new(
        device::fast_activations(),
        Dims::cover(n).block(256),
        (Out(n), random.bells(n), n as u32),
    );
    // The twin's `tanh` may have only 11 bits.
    workload.tolerance.epsilons *= 8.0;
    workload.approximate()
}
