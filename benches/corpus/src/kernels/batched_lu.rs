//! Solves many small dense systems, one to a thread, by elimination with partial pivoting.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    /// The systems are interleaved: element `e` of system `s` is at `e * batch + s`.
    #[kernel]
    pub fn batched_lu<const N: usize>(x: &mut [f64], matrices: &[f64], sides: &[f64], batch: u32) {
        let (system, batch) = (global_idx().x, batch as usize);
        if system >= batch {
            return;
        }
        let mut a = [[0.0f64; N]; N];
        let mut b = [0.0f64; N];
        for (r, row) in a.iter_mut().enumerate() {
            for (c, value) in row.iter_mut().enumerate() {
                *value = matrices[(r * N + c) * batch + system];
            }
            b[r] = sides[r * batch + system];
        }
        for k in 0..N {
            let mut pivot = k;
            for r in k + 1..N {
                if a[r][k].abs() > a[pivot][k].abs() {
                    pivot = r;
                }
            }
            if pivot != k {
                a.swap(k, pivot);
                b.swap(k, pivot);
            }
            let inverse = a[k][k].recip();
            for r in k + 1..N {
                let factor = a[r][k] * inverse;
                for c in k + 1..N {
                    a[r][c] -= factor * a[k][c];
                }
                b[r] -= factor * b[k];
            }
        }
        for r in (0..N).rev() {
            for c in r + 1..N {
                b[r] -= a[r][c] * b[c];
            }
            b[r] /= a[r][r];
            x[r * batch + system] = b[r];
        }
    }
}

pub fn workload(size: Size) -> Workload {
    const N: usize = 6;
    let (mut random, batch) = (Random::new(1), size.pick(100_000, 100));
    let matrices = random.many(N * N * batch, |random| f64::from(random.bell()));
    let sides = random.many(N * batch, |random| f64::from(random.bell()));
    let inputs = (Out(N * batch), matrices, sides, batch as u32);
    Workload::new(device::batched_lu::<N>(), Dims::cover(batch).block(64), inputs)
}
