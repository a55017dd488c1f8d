//! The assignment step of k-means. Each thread reads its own point, a short row.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel(block = 256)]
    pub fn kmeans(labels: &mut [u32], points: &[f32], centres: &[f32], n: u32, k: u32, dims: u32) {
        let (i, dims) = (global_idx().x, dims as usize);
        if i >= n as usize {
            return;
        }
        let (mut best, mut nearest) = (0, f32::MAX);
        for c in 0..k {
            let mut distance = 0.0f32;
            for d in 0..dims {
                let gap = points[i * dims + d] - centres[c as usize * dims + d];
                distance = gap.mul_add(gap, distance);
            }
            if distance < nearest {
                nearest = distance;
                best = c;
            }
        }
        labels[i] = best;
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, n, k, dims) = (Random::new(1), size.pick(200_000, 300), 12, 16);
    // Sixteenths make the distances exact, so that near ties go the same way on every side.
    let coarse = |x: f32| (x * 16.0).round() / 16.0;
    let centres = random.many(k * dims, |random| coarse(random.bell()));
    let mut points = Vec::new();
    for _ in 0..n {
        let centre = &centres[random.below(k) as usize * dims..][..dims];
        points.extend(centre.iter().map(|x| coarse(x + random.bell())));
    }
    let inputs = (Out(n), points, centres, n as u32, k as u32, dims as u32);
    Workload::new(device::kmeans(), Dims::cover(n).block(256), inputs)
        .ispc(include_str!("kmeans.ispc"), n)
}
