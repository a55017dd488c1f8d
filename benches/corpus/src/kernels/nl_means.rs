//! Non-local means: a pixel becomes the mean of those nearby, weighted by how alike their
//! patches are.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    const PATCH: i32 = 1;

    fn pixel(image: &[f32], (width, height): (i32, i32), x: i32, y: i32) -> f32 {
        image[(y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize]
    }

    #[kernel]
    pub fn nl_means(
        out: &mut [f32],
        image: &[f32],
        width: i32,
        height: i32,
        reach: i32,
        falloff: f32,
    ) {
        let (x, y) = (global_idx().x as i32, global_idx().y as i32);
        if x < width && y < height {
            let size = (width, height);
            let (mut sum, mut weights) = (0.0f32, 0.0f32);
            for v in y - reach..=y + reach {
                for u in x - reach..=x + reach {
                    let mut unlike = 0.0f32;
                    for dy in -PATCH..=PATCH {
                        for dx in -PATCH..=PATCH {
                            let gap = pixel(image, size, x + dx, y + dy)
                                - pixel(image, size, u + dx, v + dy);
                            unlike += gap.powi(2);
                        }
                    }
                    let weight = (-unlike * falloff).exp();
                    sum += weight * pixel(image, size, u, v);
                    weights += weight;
                }
            }
            out[(y * width + x) as usize] = sum / weights;
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (width, height)) = (Random::new(1), size.pick((320, 240), (20, 12)));
    let image = random.picture(width, height);
    let inputs = (Out(width * height), image, width as i32, height as i32, 3i32, 0.001f32);
    let dims = Dims::cover((width, height)).block((16, 8));
    Workload::new(device::nl_means(), dims, inputs).approximate()
}
