//! Solves many small positive definite systems, a thread to each, by Cholesky's factorisation.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    pub const N: usize = 6;

    #[kernel(block = 64)]
    pub fn cholesky(out: &mut [[f32; N]], matrices: &[[[f32; N]; N]], rhs: &[[f32; N]], n: u32) {
        let system = global_idx().x;
        if system >= n as usize {
            return;
        }
        let a = &matrices[system];
        let mut l = [[0.0f32; N]; N];
        for i in 0..N {
            for j in 0..=i {
                let mut rest = a[i][j];
                for k in 0..j {
                    rest -= l[i][k] * l[j][k];
                }
                l[i][j] = if i == j { rest.sqrt() } else { rest / l[j][j] };
            }
        }
        let mut x = rhs[system];
        for i in 0..N {
            for k in 0..i {
                x[i] -= l[i][k] * x[k];
            }
            x[i] /= l[i][i];
        }
        for i in (0..N).rev() {
            for k in i + 1..N {
                x[i] -= l[k][i] * x[k];
            }
            x[i] /= l[i][i];
        }
        out[system] = x;
    }
}

pub fn workload(size: Size) -> Workload {
    use device::N;
    use std::array::from_fn;

    let (mut random, n) = (Random::new(1), size.pick(250_000, 100));
    let matrices: Vec<[[f32; N]; N]> = random.many(n, |random| {
        let noise: [[f32; N]; N] = from_fn(|_| from_fn(|_| random.float(-0.5..0.5)));
        from_fn(|i| from_fn(|j| noise[i][j] + noise[j][i] + if i == j { 7.0 } else { 0.0 }))
    });
    let rhs: Vec<[f32; N]> = random.many(n, |random| from_fn(|_| random.bell()));
    Workload::new(device::cholesky(), Dims::cover(n).block(64), (Out(n), matrices, rhs, n as u32))
}
