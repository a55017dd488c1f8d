//! The symmetric update `C = alpha A Aᵀ + beta C` in `f64`, with a thread for each element.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn syrk(c: &mut [f64], a: &[f64], alpha: f64, beta: f64, n: u32, m: u32) {
        let (j, i) = (global_idx().x, global_idx().y);
        let (n, m) = (n as usize, m as usize);
        if i < n && j < n {
            let mut sum = 0.0;
            for k in 0..m {
                sum += a[i * m + k] * a[j * m + k];
            }
            c[i * n + j] = alpha * sum + beta * c[i * n + j];
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (n, m)) = (Random::new(1), size.pick((400, 200), (36, 10)));
    let [c, a] =
        [n * n, n * m].map(|len| random.many(len, |random| f64::from(random.bell()) / 3.0));
    let inputs = (c, a, 1.5, 1.2, n as u32, m as u32);
    Workload::new(device::syrk(), Dims::cover((n, n)).block((32, 8)), inputs)
}
