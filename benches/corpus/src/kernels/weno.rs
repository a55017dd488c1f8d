//! Moves a level set with a flow, by fifth-order WENO slopes that are taken from upwind.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    use streamexecutor::Float2;

    fn square(x: f32) -> f32 {
        x * x
    }

    /// Blends three estimates from five differences, and favours the smoothest.
    fn blend([a, b, c, d, e]: [f32; 5]) -> f32 {
        let rough0 = 13.0 / 12.0 * square(a - 2.0 * b + c) + 0.25 * square(a - 4.0 * b + 3.0 * c);
        let rough1 = 13.0 / 12.0 * square(b - 2.0 * c + d) + 0.25 * square(b - d);
        let rough2 = 13.0 / 12.0 * square(c - 2.0 * d + e) + 0.25 * square(3.0 * c - 4.0 * d + e);
        let w0 = 0.1 / square(rough0 + 1e-6);
        let w1 = 0.6 / square(rough1 + 1e-6);
        let w2 = 0.3 / square(rough2 + 1e-6);
        let sum = w0 * (2.0 * a - 7.0 * b + 11.0 * c)
            + w1 * (5.0 * c - b + 2.0 * d)
            + w2 * (2.0 * c + 5.0 * d - e);
        sum / (6.0 * (w0 + w1 + w2))
    }

    fn slope(line: &[f32; 7], speed: f32) -> f32 {
        let mut gaps = [0.0; 5];
        for k in 0..5 {
            gaps[k] = if speed > 0.0 { line[k + 1] - line[k] } else { line[6 - k] - line[5 - k] };
        }
        blend(gaps)
    }

    #[kernel(block = (32, 8))]
    pub fn weno(
        next: &mut [f32],
        level: &[f32],
        flow: &[Float2],
        width: i32,
        height: i32,
        dt: f32,
    ) {
        let (x, y) = (global_idx().x as i32, global_idx().y as i32);
        if x >= width || y >= height {
            return;
        }
        let (mut across, mut down) = ([0.0; 7], [0.0; 7]);
        for k in -3..=3 {
            across[(k + 3) as usize] = level[(y * width + (x + k).clamp(0, width - 1)) as usize];
            down[(k + 3) as usize] = level[((y + k).clamp(0, height - 1) * width + x) as usize];
        }
        let i = (y * width + x) as usize;
        let v = flow[i];
        next[i] = across[3] - dt * (v.x * slope(&across, v.x) + v.y * slope(&down, v.y));
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (width, height)) = (Random::new(1), size.pick((1500, 1000), (45, 20)));
    let level: Vec<f32> = random.picture(width, height).iter().map(|x| x / 128.0 - 1.0).collect();
    let eddy = |i: usize| {
        let (x, y) = ((i % width) as f32 * 0.08, (i / width) as f32 * 0.09);
        streamexecutor::Float2::new(x.sin() * y.cos(), -x.cos() * y.sin())
    };
    let flow: Vec<_> = (0..width * height).map(eddy).collect();
    let inputs = (Out(width * height), level, flow, width as i32, height as i32, 0.4);
    Workload::new(device::weno(), Dims::cover((width, height)).block((32, 8)), inputs)
}
