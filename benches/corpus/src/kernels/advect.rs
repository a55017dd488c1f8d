//! Carries a fluid's velocity along itself on a torus, by tracing back from each cell in two steps.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    fn mix(a: [f32; 2], b: [f32; 2], t: f32) -> [f32; 2] {
        [a[0] + (b[0] - a[0]) * t, a[1] + (b[1] - a[1]) * t]
    }

    fn wrap(i: i32, n: i32) -> i32 {
        if i < 0 {
            i + n
        } else if i >= n {
            i - n
        } else {
            i
        }
    }

    fn sample(field: &[[f32; 2]], x: f32, y: f32, w: i32, h: i32) -> [f32; 2] {
        let (fx, fy) = (x.floor(), y.floor());
        let (x0, x1) = (wrap(fx as i32, w), wrap(fx as i32 + 1, w));
        let (y0, y1) = (wrap(fy as i32, h), wrap(fy as i32 + 1, h));
        let top = mix(field[(y0 * w + x0) as usize], field[(y0 * w + x1) as usize], x - fx);
        let bottom = mix(field[(y1 * w + x0) as usize], field[(y1 * w + x1) as usize], x - fx);
        mix(top, bottom, y - fy)
    }

    #[kernel(block = (32, 8))]
    pub fn advect(next: &mut [[f32; 2]], velocity: &[[f32; 2]], dt: f32, w: i32, h: i32) {
        let (x, y) = (global_idx().x as i32, global_idx().y as i32);
        if x < w && y < h {
            let (i, px, py) = ((y * w + x) as usize, x as f32, y as f32);
            let [u, v] = velocity[i];
            let [u, v] = sample(velocity, px - 0.5 * dt * u, py - 0.5 * dt * v, w, h);
            next[i] = sample(velocity, px - dt * u, py - dt * v, w, h);
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (w, h)) = (Random::new(1), size.pick((1400, 1000), (50, 20)));
    let swirl = |i: usize| {
        let (x, y) = ((i % w) as f32 * 0.018, (i / w) as f32 * 0.025);
        [x.sin() * y.cos(), -x.cos() * y.sin()].map(|c| 6.0 * c + 0.2 * random.bell())
    };
    let velocity: Vec<[f32; 2]> = (0..w * h).map(swirl).collect();
    let inputs = (Out(w * h), velocity, 0.8, w as i32, h as i32);
    Workload::new(device::advect(), Dims::cover((w, h)).block((32, 8)), inputs)
}
