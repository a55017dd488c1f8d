//! A state-space layer's recurrence over a prompt. A thread keeps one channel's 16 states.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const STATES: usize = 16;

    fn softplus(x: f32) -> f32 {
        if x > 20.0 { x } else { x.exp().ln_1p() }
    }

    #[kernel(block = 64)]
    pub fn selective_scan(
        y: &mut [f32],
        x: &[f32],
        steps: &[f32],
        decay: &[[f32; STATES]],
        b: &[[f32; STATES]],
        c: &[[f32; STATES]],
        gate: &[f32],
        tokens: u32,
        channels: u32,
    ) {
        let (channel, sequence) = (global_idx().x, block_idx().y);
        let (tokens, channels) = (tokens as usize, channels as usize);
        if channel >= channels {
            return;
        }
        let a = decay[channel];
        let mut state = [0.0f32; STATES];
        for token in sequence * tokens..(sequence + 1) * tokens {
            let i = token * channels + channel;
            let dt = softplus(steps[i]);
            let input = dt * x[i];
            let mut sum = 0.0;
            for (s, h) in state.iter_mut().enumerate() {
                *h = (dt * a[s]).exp() * *h + input * b[token][s];
                sum += *h * c[token][s];
            }
            let z = gate[i];
            y[i] = sum * z / (1.0 + (-z).exp());
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (sequences, tokens, channels) = size.pick((2, 256, 1536), (2, 10, 80));
    let (mut random, n) = (Random::new(1), sequences * tokens * channels);
    let (x, steps, gate) = (random.bells(n), random.floats(n, -5.0..-1.0), random.bells(n));
    let mut rows = |len, low, high| {
        random.many(len, |random| [(); device::STATES].map(|()| random.float(low..high)))
    };
    let decay = rows(channels, -16.0, -1.0);
    let (b, c) = (rows(sequences * tokens, -1.0, 1.0), rows(sequences * tokens, -1.0, 1.0));
    let inputs = (Out(n), x, steps, decay, b, c, gate, tokens as u32, channels as u32);
    let dims = Dims::cover((channels, sequences)).block((64, 1));
    Workload::new(device::selective_scan(), dims, inputs).approximate()
}
