//! Half a step of alternating-direction diffusion: a thread solves its column's tridiagonal system.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn adi_sweep(v: &mut [f64], ratios: &mut [f64], u: &[f64], r: f64, w: u32, h: u32) {
        let x = global_idx().x as u32;
        if x >= w {
            return;
        }
        let (left, right) = (x.saturating_sub(1), (x + 1).min(w - 1));
        let (mut ratio, mut value) = (0.0, 0.0);
        for y in 0..h {
            let (row, i) = (y * w, (y * w + x) as usize);
            let sides = u[(row + left) as usize] + u[(row + right) as usize];
            let known = (1.0 - 2.0 * r) * u[i] + r * sides;
            let scale = 1.0 / (1.0 + 2.0 * r - r * ratio);
            ratio = r * scale;
            value = (known + r * value) * scale;
            ratios[i] = ratio;
            v[i] = value;
        }
        for y in (0..h - 1).rev() {
            let i = (y * w + x) as usize;
            value = v[i] + ratios[i] * value;
            v[i] = value;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (w, h) = size.pick((2000, 600), (100, 20));
    let u: Vec<f64> = Random::new(1).picture(w, h).into_iter().map(f64::from).collect();
    let inputs = (Out(w * h), Out(w * h), u, 0.4, w as u32, h as u32);
    Workload::new(device::adi_sweep(), Dims::cover(w).block(64), inputs)
}
