//! One step of Gram-Schmidt in `f64`: a thread takes a unit vector's share out of one later column.

use corpus::prelude::*;

#[kernels]
mod device {
    use streamexecutor::thread::*;

    #[kernel]
    pub fn gram_schmidt(a: &mut [f64], r: &mut [f64], q: &[f64], rows: i32, columns: i32, k: i32) {
        let j = global_idx().x as i32;
        if j > k && j < columns {
            let mut share = 0.0;
            for i in 0..rows {
                share += q[i as usize] * a[(i * columns + j) as usize];
            }
            r[j as usize] = share;
            for i in 0..rows {
                a[(i * columns + j) as usize] -= q[i as usize] * share;
            }
        }
    }
}

pub fn workload(size: Size) -> Workload {
    let (mut random, (rows, columns)) = (Random::new(1), size.pick((1200, 2600), (20, 300)));
    let a = random.many(rows * columns, |random| f64::from(random.bell()));
    let k = 10;
    let pivot = (0..rows).map(|i| a[i * columns + k]);
    let norm = pivot.clone().map(|x| x * x).sum::<f64>().sqrt();
    let q: Vec<f64> = pivot.map(|x| x / norm).collect();
    let inputs = (a, vec![0.0; columns], q, rows as i32, columns as i32, k as i32);
    Workload::new(device::gram_schmidt(), Dims::cover(columns).block(256), inputs)
}
